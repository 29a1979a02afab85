//! Seeded reports, and the comparison of every way of scoring them with the reference.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use skerry_kernels::Isa;
use skerry_kernels::similarity::{
    Against, Corpus, Hit, Keep, Measure, Scorer, Search, Tuning, Weighting, reference,
};

pub static RUNNING: AtomicBool = AtomicBool::new(false);

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn corpus(reports: &[Vec<u32>], weighting: Weighting) -> Arc<Corpus> {
    Arc::new(Corpus::from_reports(reports, weighting).unwrap())
}

pub fn at_least(min_score: f64) -> Keep {
    Keep::AtLeast { min_score, max_hits: u64::MAX }
}

/// Reports of the given lengths, with skewed word frequencies and passages copied from each other.
pub fn reports(
    seed: u64,
    vocabulary: u32,
    lengths: impl IntoIterator<Item = usize>,
) -> Vec<Vec<u32>> {
    let mut rng = rng(seed);
    let mut reports: Vec<Vec<u32>> = Vec::new();
    for length in lengths {
        let mut words = Vec::new();
        while words.len() < length {
            match reports.get(rng.random_range(0..8 * reports.len() + 1)) {
                Some(source) if !source.is_empty() => {
                    let longest = 2 << rng.random_range(0..6);
                    let passage = source.iter().skip(rng.random_range(0..source.len()));
                    words.extend(passage.take(rng.random_range(1..=longest)));
                }
                _ => words.push(f64::from(vocabulary + 1).powf(rng.random()) as u32 - 1),
            }
        }
        words.truncate(length);
        reports.push(words);
    }
    reports
}

/// The reference's full lists for some rows, from which every search's answer follows.
pub struct Expected {
    corpus: Arc<Corpus>,
    rows: std::ops::Range<u32>,
    lists: Vec<(u32, Measure, Vec<Hit>)>,
}

impl Expected {
    pub fn all_rows(reports: &[Vec<u32>]) -> Self {
        Self::new(corpus(reports, Weighting::TfIdf), 0..reports.len() as u32)
    }

    pub fn new(corpus: Arc<Corpus>, rows: std::ops::Range<u32>) -> Self {
        let list = |row, measure| {
            (
                row,
                measure,
                reference::neighbours(&corpus, measure, row, Against::All, at_least(0.0)),
            )
        };
        let lists =
            rows.clone().flat_map(|row| Measure::ALL.map(|measure| list(row, measure))).collect();
        Self { corpus, rows, lists }
    }

    /// Checks pruned and exhaustive lists, and the matrix, on every instruction set.
    pub fn check(&self, tiles: &[u32], keeps: &[Keep]) {
        for isa in Isa::available() {
            for &tile in tiles {
                let tuning = Tuning { isa, tile: Some(tile) };
                let scorer = Scorer::new(self.corpus.clone(), &Measure::ALL, tuning);
                for against in [Against::Earlier, Against::All] {
                    self.check_matrix(&scorer, against, tuning);
                    for &keep in keeps {
                        for exhaustive in [false, true] {
                            self.check_lists(&scorer, Search { against, keep, exhaustive }, tuning);
                        }
                    }
                }
            }
        }
    }

    fn check_lists(&self, scorer: &Scorer, search: Search, tuning: Tuning) {
        let found = scorer.neighbours(self.rows.clone(), search, &RUNNING).unwrap();
        assert_eq!(found.len(), self.lists.len());
        for (found, (row, measure, all)) in found.iter().zip(&self.lists) {
            let scored =
                all.iter().copied().filter(|hit| search.against.includes(*row, hit.neighbour));
            let expected: Vec<Hit> = match search.keep {
                Keep::Top(k) => scored.take(k as usize).collect(),
                Keep::AtLeast { min_score, .. } => scored
                    .filter(|&hit| self.corpus.score(*measure, *row, hit).to_f64() >= min_score)
                    .collect(),
            };
            assert_eq!(*found, expected, "row {row}, {measure:?}, {search:?}, {tuning:?}");
        }
    }

    fn check_matrix(&self, scorer: &Scorer, against: Against, tuning: Tuning) {
        let width = self.corpus.reports() as usize;
        let planes = scorer.matrix(self.rows.clone(), 0..width as u32, against, &RUNNING).unwrap();
        for (index, (row, measure, all)) in self.lists.iter().enumerate() {
            let mut expected = vec![0; width];
            for &hit in all.iter().filter(|hit| against.includes(*row, hit.neighbour)) {
                expected[hit.neighbour as usize] =
                    self.corpus.score(*measure, *row, hit).scaled(65_535) as u16;
            }
            let found = &planes[index % 3][index / 3 * width..][..width];
            assert_eq!(found, expected, "row {row}, {measure:?}, {against:?}, {tuning:?}");
        }
    }
}
