//! The statistics that decide how well pruning works, from a sample of rows.

use rayon::prelude::*;
use skerry_text::Weights;

use super::index::Indexes;
use super::query::Query;
use super::{Profile, mean, percentile, sorted};

const K: usize = 20;
/// Each row is scored in full against this many columns, for the mean lengths.
const SAMPLED_COLUMNS: usize = 100;

/// One report against all earlier ones.
struct Row {
    columns: usize,
    cosine: Best,
    subsequence: Common,
    substring: Common,
}

/// A row by one of the two measures that have a common length.
struct Common {
    best: Best,
    /// The columns whose bound reaches the last place.
    reached: usize,
    mean_length: f64,
}

/// The `K` best scores, best first.
#[derive(Default)]
struct Best([f64; K]);

impl Best {
    fn last(&self) -> f64 {
        self.0[K - 1]
    }

    fn offer(&mut self, score: f64) {
        if score > self.last() {
            let place = self.0.partition_point(|&better| better >= score);
            self.0[place..].rotate_right(1);
            self.0[place] = score;
        }
    }
}

pub(super) fn measure(
    reports: &[Vec<u32>],
    indexes: &Indexes,
    weights: Weights,
    rows: usize,
) -> Profile {
    let vectors = Vectors::new(reports, weights);
    let row = |row: usize| {
        let words = &reports[row];
        let query = Query::new(words, vectors.postings.len());
        let shared_words = indexes.words.shared(words, row);
        let shared_pairs = indexes.pairs.shared(words, row);
        let longest_run = |(&words, pairs): (&u32, u32)| words.min(pairs + 1);
        let longest_runs: Vec<u32> =
            shared_words.iter().zip(shared_pairs).map(longest_run).collect();
        Row {
            columns: row,
            cosine: vectors.best(row),
            subsequence: common(reports, &shared_words, |other| query.subsequence(other)),
            substring: common(reports, &longest_runs, |other| query.substring(other)),
        }
    };
    let step = (reports.len() / rows.max(1)).max(1);
    let rows: Vec<Row> = (K..reports.len()).into_par_iter().step_by(step).map(row).collect();
    summarise(&rows)
}

/// Scores the report that follows the `bounds.len()` columns, whose lengths `bounds` limits.
fn common(reports: &[Vec<u32>], bounds: &[u32], length: impl Fn(&[u32]) -> u32) -> Common {
    let (columns, row) = (&reports[..bounds.len()], &reports[bounds.len()]);
    let score = |length: u32, other: &[u32]| {
        2.0 * f64::from(length) / (row.len() + other.len()).max(1) as f64
    };
    let limits: Vec<f64> =
        bounds.iter().zip(columns).map(|(&bound, other)| score(bound, other)).collect();
    let mut best = Best::default();
    for (&limit, other) in limits.iter().zip(columns).rev() {
        if limit > best.last() {
            best.offer(score(length(other), other));
        }
    }
    let sample = columns.iter().rev().step_by(columns.len().div_ceil(SAMPLED_COLUMNS));
    Common {
        reached: limits.iter().filter(|&&limit| limit > 0.0 && limit >= best.last()).count(),
        // The column next to the row is often its near copy, so it is not typical.
        mean_length: mean(sample.skip(1).map(|other| length(other).into())),
        best,
    }
}

fn summarise(rows: &[Row]) -> Profile {
    let mut profile = Profile::default();
    let pairs: f64 = rows.iter().map(|row| row.columns as f64).sum();
    let last_places = |profile: &mut Profile, name: &str, best: &dyn Fn(&Row) -> &Best| {
        let scores = sorted(rows.iter().map(|row| best(row).last()));
        for (percent, tolerance) in [(10, 0.2), (50, 0.1), (90, 0.2)] {
            let name = format!("{name}: 20th-best score, percentile {percent}");
            profile.add(name, percentile(&scores, percent), tolerance);
        }
    };
    last_places(&mut profile, "cosine", &|row| &row.cosine);
    type Pick = fn(&Row) -> &Common;
    let measures: [(&str, Pick); 2] =
        [("subsequence", |row| &row.subsequence), ("substring", |row| &row.substring)];
    for (name, of) in measures {
        last_places(&mut profile, name, &|row| &of(row).best);
        let lengths: f64 = rows.iter().map(|row| of(row).mean_length * row.columns as f64).sum();
        profile.add(format!("{name}: mean length"), lengths / pairs, 0.1);
        let reached: f64 = rows.iter().map(|row| of(row).reached as f64).sum();
        let name = format!("{name}: percentage of pairs whose bound reaches the 20th-best");
        profile.add_work(name, 100.0 * reached / pairs, 0.15);
    }
    for least in [0.5, 0.9] {
        let share = mean(rows.iter().map(|row| f64::from(row.subsequence.best.0[0] >= least)));
        profile.add(
            format!("share of reports with a subsequence score of {least} or more"),
            share,
            0.3,
        );
    }
    profile
}

/// Each report's unit vector, by report and by word.
struct Vectors {
    terms: Vec<Vec<(u32, f32)>>,
    postings: Vec<Vec<(u32, f32)>>,
}

impl Vectors {
    fn new(reports: &[Vec<u32>], weights: Weights) -> Self {
        let count = |words: &Vec<u32>| -> Vec<(u32, f32)> {
            let mut words = words.clone();
            words.sort_unstable();
            words.chunk_by(|a, b| a == b).map(|uses| (uses[0], uses.len() as f32)).collect()
        };
        let mut terms: Vec<_> = reports.iter().map(count).collect();
        let dictionary = reports.iter().flatten().max().map_or(0, |&word| word as usize + 1);
        let mut df = vec![0.0_f32; dictionary];
        terms.iter().flatten().for_each(|&(word, _)| df[word as usize] += 1.0);

        let mut postings = vec![Vec::new(); dictionary];
        for (terms, report) in terms.iter_mut().zip(0..) {
            if weights == Weights::TfIdf {
                for (word, weight) in terms.iter_mut() {
                    let idf =
                        1.0 + ((1.0 + reports.len() as f32) / (1.0 + df[*word as usize])).ln();
                    *weight = (1.0 + weight.ln()) * idf;
                }
            }
            let norm = terms.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            for (word, weight) in terms {
                *weight /= norm;
                postings[*word as usize].push((report, *weight));
            }
        }
        Self { terms, postings }
    }

    fn best(&self, row: usize) -> Best {
        let mut scores = vec![0.0; row];
        for &(word, weight) in &self.terms[row] {
            let earlier =
                self.postings[word as usize].iter().take_while(|other| other.0 < row as u32);
            earlier.for_each(|&(report, other)| scores[report as usize] += weight * other);
        }
        let mut best = Best::default();
        scores.into_iter().for_each(|score: f32| best.offer(score.into()));
        best
    }
}
