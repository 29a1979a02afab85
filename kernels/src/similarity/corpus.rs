//! A whole tracker as word ids, in time order.

use std::ops::Range;

use super::bags::{Bag, MANY};
use super::weights::{self, Vector};
use super::{Hit, Measure, Score, Weighting};

/// The most words in one report.
pub const MAX_WORDS: usize = 1_000_000;

/// Word ids and report indices stay below this, which leaves higher values free as markers.
const MAX_INDEX: usize = 1 << 30;

/// Every report's words. A report is known by its index.
///
/// Words are renumbered from the commonest, which keeps the busy part of any table of words small.
#[derive(Clone, Debug)]
pub struct Corpus {
    words: Vec<u32>,
    offsets: Vec<usize>,
    /// The new number of each of the caller's word ids.
    numbers: Vec<u32>,
    idf: Option<Vec<f64>>,
}

/// Why arrays do not make a corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CorpusError {
    #[error("the reports' offsets do not run from 0 to the number of words")]
    Offsets,
    #[error("a report has more than {MAX_WORDS} words")]
    LongReport,
    #[error("there are more than {MAX_INDEX} reports or distinct words")]
    TooLarge,
}

impl Corpus {
    /// Report `i` is `words[offsets[i]..offsets[i + 1]]`. Memory grows with the largest word id.
    pub fn new(
        mut words: Vec<u32>,
        offsets: Vec<usize>,
        weighting: Weighting,
    ) -> Result<Self, CorpusError> {
        if offsets.first() != Some(&0)
            || offsets.last() != Some(&words.len())
            || !offsets.is_sorted()
        {
            return Err(CorpusError::Offsets);
        }
        if offsets.windows(2).any(|ends| ends[1] - ends[0] > MAX_WORDS) {
            return Err(CorpusError::LongReport);
        }
        let vocabulary = words.iter().copied().max().map_or(0, |word| word as usize + 1);
        if vocabulary > MAX_INDEX || offsets.len() > MAX_INDEX {
            return Err(CorpusError::TooLarge);
        }
        let numbers = renumber(&mut words, vocabulary);
        let reports = offsets.windows(2).map(|ends| &words[ends[0]..ends[1]]);
        let idf = (weighting == Weighting::TfIdf).then(|| weights::idf(reports, vocabulary));
        Ok(Self { words, offsets, numbers, idf })
    }

    /// A corpus of separately held reports.
    pub fn from_reports(reports: &[Vec<u32>], weighting: Weighting) -> Result<Self, CorpusError> {
        let mut offsets = vec![0];
        offsets.extend(reports.iter().scan(0, |end, report| {
            *end += report.len();
            Some(*end)
        }));
        Self::new(reports.concat(), offsets, weighting)
    }

    /// The number of reports.
    pub fn reports(&self) -> u32 {
        (self.offsets.len() - 1) as u32
    }

    /// A report's words, renumbered.
    #[inline]
    pub fn words(&self, report: u32) -> &[u32] {
        self.span(&self.place(report))
    }

    /// Where a report's words are.
    #[inline]
    pub(super) fn place(&self, report: u32) -> Range<usize> {
        self.offsets[report as usize]..self.offsets[report as usize + 1]
    }

    /// The words at a [`place`](Self::place).
    #[inline]
    pub(super) fn span(&self, place: &Range<usize>) -> &[u32] {
        &self.words[place.clone()]
    }

    /// A report's number of words.
    #[inline]
    pub fn length(&self, report: u32) -> u32 {
        self.words(report).len() as u32
    }

    /// The score of an entry in `report`'s list.
    #[inline]
    pub fn score(&self, measure: Measure, report: u32, hit: Hit) -> Score {
        measure.score(hit.value, self.length(report) + self.length(hit.neighbour))
    }

    pub(super) fn total_words(&self) -> usize {
        self.words.len()
    }

    /// One more than the largest word id.
    pub(super) fn vocabulary(&self) -> usize {
        self.numbers.len()
    }

    /// A report from outside as [`words`](Self::words) would give it. Every word that is past the
    /// vocabulary becomes the first such.
    pub fn renumbered(&self, words: &[u32]) -> Vec<u32> {
        let unseen = self.vocabulary() as u32;
        words.iter().map(|&word| self.numbers.get(word as usize).map_or(unseen, |&n| n)).collect()
    }

    pub(super) fn weighting(&self) -> Weighting {
        if self.idf.is_some() { Weighting::TfIdf } else { Weighting::Counts }
    }

    /// 1 where words are weighed by their counts alone.
    #[inline]
    pub(super) fn idf(&self, word: u32) -> f64 {
        self.idf.as_ref().map_or(1.0, |idf| idf[word as usize])
    }

    /// [`vector`](Self::vector), as a rule without sorting the words again.
    pub(super) fn vector_from(&self, report: u32, bag: Bag<'_>) -> Vector {
        if bag.counts.contains(&MANY) {
            return self.vector(report);
        }
        let counts = bag.words.iter().zip(bag.counts).map(|(&word, &count)| (word, count.into()));
        Vector::from_counts(counts, self.idf.as_deref())
    }

    pub(super) fn vector(&self, report: u32) -> Vector {
        Vector::new(self.words(report), self.idf.as_deref())
    }
}

fn renumber(words: &mut [u32], vocabulary: usize) -> Vec<u32> {
    let mut counts = vec![0u32; vocabulary];
    for &word in &*words {
        counts[word as usize] = counts[word as usize].saturating_add(1);
    }
    let mut commonest: Vec<u32> = (0..vocabulary as u32).collect();
    commonest.sort_by_key(|&word| std::cmp::Reverse(counts[word as usize]));
    let mut numbers = counts;
    for (number, word) in (0..).zip(commonest) {
        numbers[word as usize] = number;
    }
    for word in words {
        *word = numbers[*word as usize];
    }
    numbers
}
