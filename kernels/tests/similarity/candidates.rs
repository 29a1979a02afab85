//! One report against a list of candidates, by every measure at once.

use std::collections::BTreeMap;

use skerry_kernels::Isa;
use skerry_kernels::candidates::{HEAD_WORDS, Report, Tables, Values};
use skerry_kernels::vectors::reference;

use crate::guests::expected;
use crate::support::{around, reports};

/// A report with vectors that are made up from its words.
struct Owned {
    words: Vec<u32>,
    sparse: [Vec<(u32, u16)>; 3],
    hashed: Vec<(u16, u16)>,
    dense: [Vec<i16>; 2],
}

impl Owned {
    fn new(words: Vec<u32>) -> Self {
        let weighed = |step| {
            Vec::from_iter(BTreeMap::from_iter(words.iter().copied().zip(1..).step_by(step)))
        };
        let sparse = [1, 2, 5].map(weighed);
        let hashed = weighed(3).into_iter().map(|(word, weight)| (word as u16, weight)).collect();
        let signed = words.iter().map(|&word| (word % 41) as i16 - 15);
        let dense = [70, 5].map(|length| signed.clone().cycle().take(length).collect());
        Self { words, sparse, hashed, dense }
    }

    fn report(&self) -> Report<'_> {
        Report {
            words: &self.words,
            sparse: self.sparse.each_ref().map(Vec::as_slice),
            hashed: &self.hashed,
            dense: self.dense.each_ref().map(Vec::as_slice),
        }
    }

    fn values(&self, other: &Self) -> Values {
        let [row, column] = [self, other].map(|it| &it.words[..it.words.len().min(HEAD_WORDS)]);
        let wide = |it: &Self| Vec::from_iter(it.hashed.iter().map(|&(key, it)| (key.into(), it)));
        Values {
            common: expected(row, column),
            sparse: [0, 1, 2].map(|at| reference::sparse(&self.sparse[at], &other.sparse[at])),
            hashed: reference::sparse(&wide(self), &wide(other)),
            dense: [0, 1].map(|at| reference::dense(&self.dense[at], &other.dense[at])),
        }
    }
}

#[test]
fn values_equal_the_references() {
    for vocabulary in [1, 2, 30, 5000] {
        let lengths = around(&[1, 5, 64, 128]).into_iter().chain([300]);
        let texts = reports(vocabulary.into(), vocabulary, lengths);
        let all = Vec::from_iter(texts.into_iter().map(Owned::new));
        let candidates = Vec::from_iter(all.iter().map(Owned::report));
        let mut tables = Vec::from_iter(Isa::available().map(|it| Tables::new(5000, it)));
        for row in &all {
            let expected = Vec::from_iter(all.iter().map(|column| row.values(column)));
            for tables in &mut tables {
                assert_eq!(tables.hold(row.report()).values(&candidates), expected);
            }
        }
    }
}

#[test]
fn a_word_past_the_vocabulary_matches_nothing() {
    let (text, mut tables) = (Owned::new(vec![1, 2, 10, 3]), Tables::new(10, Isa::best()));
    let Values { common, sparse, .. } = tables.hold(text.report()).values(&[text.report()])[0];
    assert_eq!((common.subsequence, common.substring, sparse[0]), (3, 2, 1 + 4 + 16));
}
