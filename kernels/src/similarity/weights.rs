//! Cosine weights, quantised so that every back end sums the same integers.

/// How much a word counts in a report's cosine vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weighting {
    /// tf.
    Counts,
    /// (1 + ln tf) × (1 + ln((1 + n) / (1 + df))).
    TfIdf,
}

impl Weighting {
    /// What it counts for that a report has a word so many times.
    #[inline]
    pub(super) fn of_count(self, count: u32) -> f64 {
        match (self, count) {
            (Self::Counts, _) | (_, 0 | 1) => count.into(),
            (Self::TfIdf, _) => 1.0 + libm::log(count.into()),
        }
    }
}

/// The length of a unit vector of coarse weights, each of which fits an `i16`.
const COARSE_ONE: u32 = i16::MAX as u32;

/// The bits that a fine weight has below a coarse one.
pub(super) const FINE_BITS: u32 = 15;

/// The length of a unit vector of fine weights.
pub(super) const FINE_ONE: u32 = COARSE_ONE << FINE_BITS;

/// The dot product that means a cosine of 1.
pub(super) const COSINE_ONE: u32 = COARSE_ONE * COARSE_ONE;

/// How far rounding may move a unit vector. Two such errors keep a cosine within 0.001.
const MAX_ERROR: f64 = 0.00049;

/// A distinct word of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub word: u32,
    /// On the fine scale.
    pub weight: u32,
    pub occurrences: u32,
}

/// A report's unit vector, sorted by word.
///
/// Weights are rounded up, so equal ones stay equal and no cosine falls below its exact value.
/// Dot products are capped at 1, so equal reports score exactly 1.
#[derive(Clone, Debug, Default)]
pub(super) struct Vector {
    pub terms: Vec<Term>,
    /// Whether some weight needs its fine bits, which takes hundreds of distinct words.
    pub fine: bool,
    /// The length of the vector before it was made a unit.
    pub norm: f64,
}

impl Vector {
    /// Weighs `words`; by counts if there is no `idf`.
    pub fn new(words: &[u32], idf: Option<&[f64]>) -> Self {
        let mut sorted = words.to_vec();
        sorted.sort_unstable();
        Self::from_counts(sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)), idf)
    }

    /// The same from the distinct words in order, with their counts.
    pub fn from_counts(counts: impl Iterator<Item = (u32, u32)>, idf: Option<&[f64]>) -> Self {
        let mut exact = Vec::with_capacity(counts.size_hint().1.unwrap_or(0));
        exact.extend(counts.map(|(word, count)| {
            let tf_idf = |idf: &[f64]| Weighting::TfIdf.of_count(count) * idf[word as usize];
            ((word, count), idf.map_or(count.into(), tf_idf))
        }));
        let norm = exact.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        for (_, weight) in &mut exact {
            *weight = *weight / norm * f64::from(COARSE_ONE);
        }
        let off = |&(_, weight): &(_, f64)| f64::from(round_up(weight)) - weight;
        let error = exact.iter().map(off).map(|off| off * off).sum::<f64>().sqrt();
        let fine = error > MAX_ERROR * f64::from(COARSE_ONE);
        let term = |&((word, occurrences), weight): &(_, f64)| {
            let weight = match fine {
                true => round_up(weight * f64::from(1 << FINE_BITS)),
                false => round_up(weight) << FINE_BITS,
            };
            Term { word, weight, occurrences }
        };
        Self { terms: exact.iter().map(term).collect(), fine, norm }
    }
}

/// `ceil`, which is a library call on baseline x86-64.
#[inline]
fn round_up(weight: f64) -> u32 {
    let down = weight as u32;
    down + u32::from(f64::from(down) < weight)
}

/// The value of a cosine, from the sum of products of fine weights.
#[inline]
pub(super) fn cosine_value(sum: u64) -> u32 {
    sum.div_ceil(1 << (2 * FINE_BITS)).min(u64::from(COSINE_ONE)) as u32
}

/// The inverse document frequency of each word below `vocabulary`.
pub(super) fn idf<'a>(reports: impl Iterator<Item = &'a [u32]>, vocabulary: usize) -> Vec<f64> {
    // For each word, its number of reports, and the last of them, counted from 1.
    let mut seen = vec![(0u32, 0u32); vocabulary];
    let mut total = 0;
    for words in reports {
        total += 1;
        for &word in words {
            let (count, last) = &mut seen[word as usize];
            *count += u32::from(*last != total);
            *last = total;
        }
    }
    let smooth = |count: u32| 1.0 + f64::from(count);
    seen.iter().map(|&(count, _)| 1.0 + libm::log(smooth(total) / smooth(count))).collect()
}
