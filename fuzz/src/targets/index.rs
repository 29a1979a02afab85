//! A triage index, behind its checksums, and the reports that are put to one.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::Timestamp;
use skerry_triage::{DigestOptions, Index, Question, digest};

use crate::input::{choice, text, with_choice};
use crate::{Target, frames, seeds};

const FIXTURE: &str = "workloads/triage/tests/fixtures/version-1";
/// The magic number, the version, the part and the stamp. The length of the frames follows.
const HEADER_BYTES: usize = 12 + 4 + 1 + 32;

struct File {
    path: PathBuf,
    bytes: Vec<u8>,
    frames: Vec<Vec<u8>>,
}

static FILES: LazyLock<Vec<File>> = LazyLock::new(|| {
    let file = |path| {
        let bytes = fs::read(&path).unwrap();
        File { frames: frames::open(&bytes[HEADER_BYTES + 8..]).unwrap(), path, bytes }
    };
    seeds::paths(&format!("{FIXTURE}/index")).into_iter().map(file).collect()
});

/// Each frame of each file.
fn places() -> Vec<(&'static File, usize)> {
    FILES.iter().flat_map(|file| (0..file.frames.len()).map(move |frame| (file, frame))).collect()
}

pub const INDEX: Target = Target { name: "index", run: open, seeds: plain_frames };

fn plain_frames() -> Vec<Vec<u8>> {
    let places = places().into_iter().enumerate();
    places.map(|(at, (file, frame))| with_choice(at, &file.frames[frame])).collect()
}

fn open(bytes: &[u8]) -> bool {
    let ((choice, bytes), places) = (choice(bytes), places());
    let (changed, frame) = places[choice % places.len()];
    let folder = tempfile::tempdir().unwrap();
    let index = folder.path().join("index");
    fs::create_dir(&index).unwrap();
    for file in FILES.iter() {
        fs::write(index.join(file.path.file_name().unwrap()), &file.bytes).unwrap();
    }
    let body = frames::seal(&changed.frames, frame, bytes);
    let sealed = [&changed.bytes[..HEADER_BYTES], &(body.len() as u64).to_le_bytes(), &body];
    fs::write(index.join(changed.path.file_name().unwrap()), sealed.concat()).unwrap();

    let all =
        DigestOptions { since: Timestamp::MIN, limit: 9, least_probability: 0., candidates: 3 };
    let digest = digest(folder.path(), &all).map(|digest| (digest.markdown(), digest.json()));
    let answers = Index::open(folder.path()).is_ok_and(|index| answers(&index, &KNOWN));
    answers && digest.is_ok()
}

/// A question in the fixture's own words.
static KNOWN: LazyLock<Question> = LazyLock::new(|| {
    let words = FILES.iter().find(|file| file.path.ends_with("cards.bin")).unwrap();
    Question::from_text(&text(&words.frames[0][..300]))
});

fn answers(index: &Index, question: &Question) -> bool {
    index.answer(question, 20).map(|answer| (answer.json(), answer.table(80))).is_ok()
}

pub const QUERIES: Target = Target { name: "queries", run: ask, seeds: questions };

fn questions() -> Vec<Vec<u8>> {
    let known = format!("{}\n{}", KNOWN.title, KNOWN.description);
    let hook = br#"{"issue": {"number": 7, "title": "Crane", "body": null}, "embedding": null}"#;
    vec![known.into(), hook.into(), seeds::head("examples/triage/reports.jsonl", 1)]
}

fn ask(bytes: &[u8]) -> bool {
    static OPEN: LazyLock<Index> = LazyLock::new(|| Index::open(&seeds::path(FIXTURE)).unwrap());
    let text = text(bytes);
    let question = if Question::is_json(&text) {
        Question::from_json("query", &text)
    } else {
        Ok(Question::from_text(&text))
    };
    question.is_ok_and(|question| answers(&OPEN, &question))
}
