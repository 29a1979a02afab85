//! Spells numbered words as made-up English, with what a tokeniser must take away again: stop
//! words, endings, capitals and punctuation. The text is ready to stand in a JSON string.

use crate::random::Random;

const CONSONANTS: &[u8; 16] = b"bcdfghjklmnprstv";
const VOWELS: &[u8; 4] = b"aiou";
/// Neither stemmer changes a word that ends so, and both take the endings off it cleanly.
const CODAS: [&str; 8] = ["nk", "mp", "rb", "sk", "lf", "rg", "lp", "rm"];
const ENDINGS: [&str; 3] = ["s", "ed", "ing"];
const STOP_WORDS: [&str; 8] = ["the ", "to ", "a ", "in ", "is ", "and ", "of ", "when "];
/// Gives about as many bytes for each word as real reports have.
#[rustfmt::skip]
const GAPS: [&str; 16] = [
    " ", " ", " ", " ", " ", " ", " ", " ", ".", ".", ", ", ": \\\"", "/", " = {",
    ");\\r\\n", "\\r\\n        ",
];

pub(super) fn title(words: &[u32], random: &mut Random) -> String {
    text(words, &[" "], random)
}

pub(super) fn description(words: &[u32], random: &mut Random) -> String {
    text(words, &GAPS, random)
}

fn text(words: &[u32], gaps: &[&str], random: &mut Random) -> String {
    let mut text = String::with_capacity(words.len() * 10);
    for &word in words {
        let [gap, stop, ending, capital, ..] = random.bits().to_le_bytes().map(usize::from);
        if !text.is_empty() {
            text.push_str(gaps[gap % gaps.len()]);
        }
        if stop < 64 {
            text.push_str(STOP_WORDS[stop % STOP_WORDS.len()]);
        }
        let start = text.len();
        spell(word, &mut text);
        if capital < 48 {
            text[start..=start].make_ascii_uppercase();
        }
        if ending < 24 {
            text.push_str(ENDINGS[ending % ENDINGS.len()]);
        }
    }
    text
}

/// Different numbers get different words, and larger ones longer words.
fn spell(word: u32, text: &mut String) {
    let mut rest = word as usize / CODAS.len() + CONSONANTS.len() * VOWELS.len();
    loop {
        text.push(CONSONANTS[rest % CONSONANTS.len()].into());
        rest /= CONSONANTS.len();
        text.push(VOWELS[rest % VOWELS.len()].into());
        rest /= VOWELS.len();
        if rest == 0 {
            break;
        }
    }
    text.push_str(CODAS[word as usize % CODAS.len()]);
}
