//! What the summary says about a job's words.

use serde::{Deserialize, Serialize};

/// Counts over the reports as they are scored: filtered and cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextStatistics {
    pub reports: usize,
    /// Reports with no word left.
    pub empty_reports: usize,
    /// Reports that had more than `max_words`.
    pub cut_reports: usize,
    pub words: usize,
    pub dictionary_size: usize,
    pub dropped: Dropped,
    pub length: Lengths,
}

/// Words filtered out. Where `min_count` is 1, text past the cut is neither read nor counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    pub stop_words: u64,
    /// Occurrences of words seen under `min_count` times.
    pub rare_words: u64,
    pub distinct_rare_words: u64,
}

/// Words in a report. Percentiles are by nearest rank; all are zero without reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lengths {
    pub mean: f64,
    pub min: usize,
    pub p25: usize,
    pub median: usize,
    pub p75: usize,
    pub p90: usize,
    pub p99: usize,
    pub max: usize,
}

impl Lengths {
    pub(crate) fn of(mut lengths: Vec<usize>) -> Self {
        if lengths.is_empty() {
            return Self::default();
        }
        lengths.sort_unstable();
        let percentile = |percent: usize| lengths[(lengths.len() * percent).div_ceil(100) - 1];
        Self {
            mean: lengths.iter().sum::<usize>() as f64 / lengths.len() as f64,
            min: lengths[0],
            p25: percentile(25),
            median: percentile(50),
            p75: percentile(75),
            p90: percentile(90),
            p99: percentile(99),
            max: percentile(100),
        }
    }
}
