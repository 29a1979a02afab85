//! The reference's top lists for a tracker so large that a table for every pair would take hours.
//!
//! It still looks at every pair, and shares no index with the fast paths. It only leaves out a
//! table where a plain count shows that the pair cannot enter the list.

use std::cmp::Reverse;

use super::{subsequence, substring};
use crate::similarity::weights::{Term, cosine_value};
use crate::similarity::{Against, Corpus, Hit, Measure};

/// A corpus with every report's vector.
pub struct Sieve<'a> {
    corpus: &'a Corpus,
    vectors: Vec<Vec<Term>>,
}

impl<'a> Sieve<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let vectors = (0..corpus.reports()).map(|report| corpus.vector(report).terms).collect();
        Self { corpus, vectors }
    }

    /// A row's best `k`, by each of [`Measure::ALL`].
    pub fn neighbours(&self, row: u32, against: Against, k: usize) -> [Vec<Hit>; 3] {
        let (corpus, ours) = (self.corpus, self.corpus.words(row));
        let mut own = vec![(0, 0); corpus.vocabulary()];
        for term in &self.vectors[row as usize] {
            own[term.word as usize] = (term.occurrences, term.weight);
        }
        let mut lists = [const { Vec::new() }; 3];
        for neighbour in (0..corpus.reports()).filter(|&column| against.includes(row, column)) {
            let (theirs, mut shared, mut product) = (corpus.words(neighbour), 0, 0);
            for term in &self.vectors[neighbour as usize] {
                let (occurrences, weight) = own[term.word as usize];
                shared += occurrences.min(term.occurrences);
                product += u64::from(weight) * u64::from(term.weight);
            }
            // The most words in a row that the other report has somewhere.
            let stretch = || {
                let grow = |(run, most): (u32, u32), &word: &u32| {
                    let run = (run + 1) * u32::from(own[word as usize].0 > 0);
                    (run, most.max(run))
                };
                theirs.iter().fold((0, 0), grow).1
            };
            for (measure, list) in Measure::ALL.into_iter().zip(&mut lists) {
                let score = |hit| corpus.score(measure, row, hit);
                // Columns come in order, so one that only ties has lost.
                let enters = |value| {
                    let beats = |&last| score(Hit { neighbour, value }) > score(last);
                    value > 0 && (list.len() < k || list.last().is_some_and(beats))
                };
                let value = match measure {
                    Measure::Cosine => cosine_value(product),
                    Measure::Subsequence if enters(shared) => subsequence(ours, theirs),
                    Measure::Substring if enters(shared) && enters(stretch()) => {
                        substring(ours, theirs)
                    }
                    Measure::Subsequence | Measure::Substring => 0,
                };
                if enters(value) {
                    list.push(Hit { neighbour, value });
                    list.sort_by_key(|&hit| Reverse(score(hit)));
                    list.truncate(k);
                }
            }
        }
        lists
    }
}
