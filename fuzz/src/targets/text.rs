//! Bytes to text, and text to words.

use skerry_selection::list_text;
use skerry_text::{Locator, Preset, Tokeniser, reference};

use crate::Target;
use crate::input::{choice, files, joined, text, with_choice};
use crate::seeds::{self, gzip, utf16, zstd};

const SAMPLE: &str = "Crane's NSObject_v3.1 C++ crashed: generalisations, hopping & agreed\r\n\
                      relational café İß ﬁx ３．１ 中文字 한글 ผู้ใช้ 😀 0x1f /usr/lib/a.so\r";
const MOST_TEXT: usize = 1 << 20;

pub const ENCODINGS: Target = Target { name: "encodings", run: decode, seeds: encoded };

fn encoded() -> Vec<Vec<u8>> {
    let plain = SAMPLE.as_bytes();
    let members = [gzip(plain), vec![0; 3], gzip(plain)].concat();
    let legacy = b"caf\xe9 \x93x\x94".into();
    vec![plain.into(), utf16(SAMPLE), legacy, members, zstd(plain), gzip(&zstd(&utf16(SAMPLE)))]
}

/// Text comes out the same, however it is saved again.
fn decode(bytes: &[u8]) -> bool {
    _ = coordinator::decode_text(bytes);
    let read = |bytes: &[u8]| list_text("file", bytes, MOST_TEXT).ok().flatten();
    let Some(text) = read(bytes) else { return false };
    assert!(!text.contains('\r'));
    // Zeros are what tells UTF-16, UTF-32 and archives from other text.
    if !text.contains('\0') {
        let windows = utf16(&text.replace('\n', "\r\n"));
        assert_eq!(read(&windows).as_ref(), Some(&text));
        assert_eq!(read(&zstd(format!("\u{feff}{text}").as_bytes())), Some(text));
    }
    true
}

pub const WORDS: Target = Target { name: "words", run: tokenise, seeds: prose };

fn prose() -> Vec<Vec<u8>> {
    let report = joined(&[SAMPLE.into(), seeds::head("examples/triage/reports.jsonl", 1)]);
    (0..3).map(|preset| with_choice(preset, &report)).collect()
}

/// The tokeniser gives the reference's words.
fn tokenise(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let mut settings = [Preset::Default, Preset::Paper, Preset::Verbatim][choice % 3].settings();
    settings.min_count = 1;
    let [title, description] = files(bytes).map(text);
    let tokeniser = Tokeniser::new(&settings);
    let draft = tokeniser.draft(&title, &description);
    let fast = tokeniser.finish(vec![draft]);
    let ids = fast.reports().next().unwrap();
    let words = Vec::from_iter(ids.iter().map(|&id| &*fast.dictionary[id as usize]));
    Locator::new(&settings).locate(&title, &description);
    assert_eq!(words, reference::tokenise(&settings, &[(title, description)])[0]);
    !words.is_empty()
}
