//! The plain definition of each measure and list, which every fast path is tested against.

mod sieve;

use std::cmp::Reverse;

pub use self::sieve::Sieve;
use super::weights::cosine_value;
use super::{Against, Corpus, Hit, Keep, Measure};

/// The dot product of two reports' quantised unit vectors.
pub fn cosine(corpus: &Corpus, a: u32, b: u32) -> u32 {
    let (a, b) = (corpus.vector(a).terms, corpus.vector(b).terms);
    let products = a.iter().filter_map(|term| {
        let other = b.binary_search_by_key(&term.word, |other| other.word).ok()?;
        Some(u64::from(term.weight) * u64::from(b[other].weight))
    });
    cosine_value(products.sum())
}

/// The length of the longest common subsequence.
pub fn subsequence(a: &[u32], b: &[u32]) -> u32 {
    let (mut above, mut row) = (vec![0; b.len() + 1], vec![0; b.len() + 1]);
    for x in a {
        for (j, y) in b.iter().enumerate() {
            row[j + 1] = if x == y { above[j] + 1 } else { row[j].max(above[j + 1]) };
        }
        std::mem::swap(&mut above, &mut row);
    }
    above[b.len()]
}

/// The length of the longest run of consecutive words in both.
pub fn substring(a: &[u32], b: &[u32]) -> u32 {
    let (mut above, mut row) = (vec![0; b.len() + 1], vec![0; b.len() + 1]);
    let mut longest = 0;
    for x in a {
        for (j, y) in b.iter().enumerate() {
            row[j + 1] = if x == y { above[j] + 1 } else { 0 };
            longest = longest.max(row[j + 1]);
        }
        std::mem::swap(&mut above, &mut row);
    }
    longest
}

/// [`Hit::value`] for one pair.
pub fn value(corpus: &Corpus, measure: Measure, a: u32, b: u32) -> u32 {
    match measure {
        Measure::Cosine => cosine(corpus, a, b),
        Measure::Subsequence => subsequence(corpus.words(a), corpus.words(b)),
        Measure::Substring => substring(corpus.words(a), corpus.words(b)),
    }
}

/// One report's list, best first. It does not apply `max_hits`.
pub fn neighbours(
    corpus: &Corpus,
    measure: Measure,
    row: u32,
    against: Against,
    keep: Keep,
) -> Vec<Hit> {
    let mut hits: Vec<Hit> = (0..corpus.reports())
        .filter(|&column| against.includes(row, column))
        .map(|neighbour| Hit { neighbour, value: value(corpus, measure, row, neighbour) })
        .filter(|hit| hit.value > 0)
        .collect();
    hits.sort_by_key(|&hit| (Reverse(corpus.score(measure, row, hit)), hit.neighbour));
    match keep {
        Keep::Top(k) => hits.truncate(k as usize),
        Keep::AtLeast { min_score, .. } => {
            hits.retain(|&hit| corpus.score(measure, row, hit).to_f64() >= min_score);
        }
    }
    hits
}

/// One cell of the matrix: the score times 65,535, or zero where the pair is not scored.
pub fn cell(corpus: &Corpus, measure: Measure, row: u32, column: u32, against: Against) -> u16 {
    if !against.includes(row, column) {
        return 0;
    }
    let hit = Hit { neighbour: column, value: value(corpus, measure, row, column) };
    corpus.score(measure, row, hit).scaled(u16::MAX.into()) as u16
}
