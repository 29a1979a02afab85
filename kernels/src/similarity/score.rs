//! The measures, and their scores as exact fractions.

use std::cmp::Ordering;

use super::weights::COSINE_ONE;

/// A way to score a pair of reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Measure {
    Cosine,
    Subsequence,
    Substring,
}

impl Measure {
    /// Every measure, in the order of the results.
    pub const ALL: [Self; 3] = [Self::Cosine, Self::Subsequence, Self::Substring];

    /// The name that users type and read.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cosine => "cosine",
            Self::Subsequence => "subsequence",
            Self::Substring => "substring",
        }
    }

    /// The score of two reports that have `words` words between them, from [`Hit::value`].
    #[inline]
    pub fn score(self, value: u32, words: u32) -> Score {
        match self {
            Self::Cosine => Score { numerator: value, denominator: COSINE_ONE },
            Self::Subsequence | Self::Substring => {
                Score { numerator: value.saturating_mul(2), denominator: words.max(1) }
            }
        }
    }
}

/// One entry of a report's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The other report's index.
    pub neighbour: u32,
    /// The common length in words or, for cosine, the quantised dot product. Never zero.
    pub value: u32,
}

/// A score from 0 to 1, compared exactly.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub(super) numerator: u32,
    pub(super) denominator: u32,
}

impl Score {
    /// The nearest `f64`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        f64::from(self.numerator) / f64::from(self.denominator)
    }

    /// The score times `scale`, to the nearest integer, halves up.
    #[inline]
    pub fn scaled(self, scale: u32) -> u32 {
        let denominator = u64::from(self.denominator);
        ((u64::from(self.numerator) * u64::from(scale) + denominator / 2) / denominator) as u32
    }
}

impl Ord for Score {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let cross = |a: &Self, b: &Self| u64::from(a.numerator) * u64::from(b.denominator);
        cross(self, other).cmp(&cross(other, self))
    }
}

impl PartialOrd for Score {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Score {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Score {}
