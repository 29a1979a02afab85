//! Finds the reports that share a run of words, counted with repeats.

use foldhash::HashMap;

/// The indexes of single words and of word pairs.
pub(super) struct Indexes {
    pub words: Index,
    pub pairs: Index,
}

impl Indexes {
    pub fn new(reports: &[Vec<u32>]) -> Self {
        Self { words: Index::new(reports, 1), pairs: Index::new(reports, 2) }
    }
}

/// A report's second use of a run has another key than its first, so two reports share as many
/// keys as the one with fewer uses has.
pub(super) struct Index {
    run: usize,
    /// Keys and their reports, sorted.
    entries: Vec<(u64, u32)>,
}

impl Index {
    /// Indexes every `run` consecutive words.
    pub fn new(reports: &[Vec<u32>], run: usize) -> Self {
        let mut entries = Vec::with_capacity(reports.iter().map(Vec::len).sum());
        for (words, report) in reports.iter().zip(0..) {
            entries.extend(keys(words, run).map(|key| (key, report)));
        }
        entries.sort_unstable_by_key(|&(key, report)| u128::from(key) << 32 | u128::from(report));
        Self { run, entries }
    }

    /// The runs shared, summed over all pairs of reports.
    pub fn total_shared(&self) -> f64 {
        self.entries.chunk_by(|a, b| a.0 == b.0).map(|group| pairs(group.len())).sum()
    }

    /// How many runs of `words` each of the first `columns` reports shares.
    pub fn shared(&self, words: &[u32], columns: usize) -> Vec<u32> {
        let mut shared = vec![0; columns];
        for key in keys(words, self.run) {
            let place = |report| self.entries.partition_point(|&entry| entry < (key, report));
            for &(_, report) in &self.entries[place(0)..place(columns as u32)] {
                shared[report as usize] += 1;
            }
        }
        shared
    }
}

/// The pairs among `count` things.
pub(super) fn pairs(count: usize) -> f64 {
    count as f64 * (count as f64 - 1.0) / 2.0
}

/// 64-bit hashes, whose collisions are too few to show in a mean.
fn keys(words: &[u32], run: usize) -> impl Iterator<Item = u64> {
    let mix = |hash: u64, word: &u32| {
        (hash.rotate_left(29) ^ u64::from(*word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let mut uses = HashMap::with_capacity_and_hasher(words.len(), Default::default());
    words.windows(run).map(move |run| {
        let hash = run.iter().fold(1, mix);
        mix(hash, uses.entry(hash).and_modify(|uses| *uses += 1).or_insert(0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_count_as_often_as_both_reports_have_them() {
        let reports = [vec![0, 1, 0, 1, 2], vec![0, 1, 0], vec![], vec![2, 2, 0, 1]];
        let Indexes { words, pairs } = Indexes::new(&reports);
        assert_eq!(words.shared(&reports[3], 3), [3, 2, 0]);
        assert_eq!(pairs.shared(&reports[1], 1), [2]);
        assert_eq!((words.total_shared(), pairs.total_shared()), (8.0, 4.0));
    }
}
