//! A report's title and first lines, as runs of three letters.
//!
//! People say what is wrong at the start and paste code and logs after it. Runs of letters match
//! where words do not: `ScrollView` with `scroll view`, or a word with its misspelling.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_kernels::candidates::BUCKETS;
use skerry_kernels::models::{Text, unit_vector};

/// The most words that are read of the title, and of the description.
const WORDS: usize = 60;
/// A longer word is a hash or a path.
const LONGEST_WORD: usize = 40;
/// The weight of the description's first word. A title's words weigh three times that.
const FULL: u32 = 1024;
/// The place in the description where a word weighs half.
const HALF_AT: u32 = 20;

/// The inverse document frequency of each bucket.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Openings(Vec<f32>);

/// Each bucket that a report has, with its summed weight, in order.
fn counts<'a>(text: Text<'_>, term: impl Fn(u32) -> &'a str) -> Vec<(u16, u32)> {
    let (title, description) = text.words.split_at(text.title_length as usize);
    let title = title.iter().take(WORDS).map(|&word| (word, 3 * FULL));
    let description = description.iter().take(WORDS).zip(HALF_AT..);
    let description = description.map(|(&word, place)| (word, FULL * HALF_AT / place));
    let mut runs: Vec<u32> = Vec::with_capacity(6 * text.words.len().min(2 * WORDS));
    for (word, weight) in title.chain(description) {
        let term = term(word);
        if term.len() > LONGEST_WORD {
            continue;
        }
        // Three characters fill 63 bits. Zeros mark the word's ends.
        let mut run = 0_u64;
        for (at, character) in term.chars().chain(['\0']).enumerate() {
            run = (run << 21 | u64::from(character)) & (u64::MAX >> 1);
            if at > 0 {
                runs.push((crate::keys::mix(0, run) >> 48 << 16) as u32 | weight);
            }
        }
    }
    runs.sort_unstable();
    let sum = |same: &[u32]| ((same[0] >> 16) as u16, same.iter().map(|run| run & 0xffff).sum());
    runs.chunk_by(|a, b| a >> 16 == b >> 16).map(sum).collect()
}

impl Openings {
    pub fn fit(reports: &[Text<'_>], terms: &[String]) -> Self {
        let count = |reports: &[Text<'_>]| {
            let mut with = vec![0_u32; BUCKETS];
            let all = reports.iter().flat_map(|&text| counts(text, |word| &terms[word as usize]));
            all.for_each(|(bucket, _)| with[bucket as usize] += 1);
            with
        };
        let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let with = reports.par_chunks(4096).map(count).reduce(|| vec![0; BUCKETS], add);
        let idf = |with: u32| 1.0 + libm::log((1 + reports.len()) as f64 / f64::from(1 + with));
        Self(with.into_iter().map(|with| idf(with) as f32).collect())
    }

    pub fn is_sound(&self) -> bool {
        self.0.len() == BUCKETS
    }

    /// The unit vector of each bucket's idf times the root of its summed weight.
    pub fn vector<'a>(&self, text: Text<'_>, term: impl Fn(u32) -> &'a str) -> Box<[(u16, u16)]> {
        let counts = counts(text, term);
        let weight = |&(bucket, sum): &(u16, u32)| (sum as f32).sqrt() * self.0[bucket as usize];
        let weights = unit_vector(&Vec::from_iter(counts.iter().map(weight)));
        counts.iter().zip(weights).map(|(&(bucket, _), weight)| (bucket, weight as u16)).collect()
    }
}
