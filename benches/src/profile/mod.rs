//! Measures the properties of a tracker that decide how much work the kernels have.
//!
//! It shares no code with the tuned kernels, so a change to them does not move the figures.

mod counts;
mod index;
mod neighbours;
mod query;

use std::fmt::Write;

use skerry_text::Weights;

/// The fewest reports whose statistics mean anything.
pub const FEWEST_REPORTS: usize = 200;

/// One measured property.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistic {
    pub name: String,
    pub value: f64,
    /// The share by which a generated tracker may differ from a real one.
    pub tolerance: f64,
    /// Whether the kernels' time grows with it.
    pub is_work: bool,
}

impl Statistic {
    /// How far this is from `real`, in tolerances; positive if it is above.
    pub fn error(&self, real: &Self) -> f64 {
        // Keeps the logarithm of an empty share finite.
        const TINY: f64 = 1e-4;
        ((self.value + TINY) / (real.value + TINY)).ln() / real.tolerance.ln_1p()
    }
}

/// A tracker's statistics, always in the same order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile(pub Vec<Statistic>);

impl Profile {
    /// Lengths, vocabulary and what pairs share, exactly, over all pairs. Word ids must be dense.
    pub fn of_counts(reports: &[Vec<u32>]) -> Self {
        counts::measure(reports, &index::Indexes::new(reports))
    }

    /// The few longest reports, which a cut hides.
    pub fn of_tail(lengths: impl Iterator<Item = usize>) -> Self {
        let lengths = sorted(lengths.map(|length| length as f64));
        let mut profile = Self::default();
        profile.add("uncut length, mean", mean(lengths.iter().copied()), 0.1);
        profile.add("uncut length, percentile 99", percentile(&lengths, 99), 0.2);
        profile
    }

    /// The counts, and scores from `rows` evenly spaced reports against those before them.
    pub fn of(reports: &[Vec<u32>], weights: Weights, rows: usize) -> Self {
        let indexes = index::Indexes::new(reports);
        let mut profile = counts::measure(reports, &indexes);
        profile.0.extend(neighbours::measure(reports, &indexes, weights, rows).0);
        profile
    }

    fn add(&mut self, name: impl Into<String>, value: f64, tolerance: f64) {
        self.0.push(Statistic { name: name.into(), value, tolerance, is_work: false });
    }

    fn add_work(&mut self, name: String, value: f64, tolerance: f64) {
        self.0.push(Statistic { name, value, tolerance, is_work: true });
    }

    /// A Markdown table of this profile, and beside it the `other`, if any.
    pub fn table(&self, other: Option<&Self>) -> String {
        let mut table = String::from(match other {
            Some(_) => {
                "| Statistic | Tracker | Other | Ratio | Tolerance |\n|---|--:|--:|--:|---|\n"
            }
            None => "| Statistic | Tracker |\n|---|--:|\n",
        });
        let figure = |value: f64| format!("{value:.*}", if value < 100.0 { 3 } else { 0 });
        for (i, ours) in self.0.iter().enumerate() {
            _ = write!(table, "| {} | {} |", ours.name, figure(ours.value));
            if let Some(theirs) = other.map(|other| &other.0[i]) {
                let (value, ratio) = (figure(theirs.value), theirs.value / ours.value);
                let verdict = if theirs.error(ours).abs() <= 1.0 { "within" } else { "outside" };
                let percent = ours.tolerance * 100.0;
                _ = write!(table, " {value} | {ratio:.2} | {verdict} {percent:.0}% |");
            }
            table.push('\n');
        }
        table
    }
}

/// The mean of the values ranked within half a point of `percent`, which is steadier than one value.
fn percentile(sorted: &[f64], percent: usize) -> f64 {
    let rank = |per_mille: usize| (sorted.len() - 1) * per_mille / 1000;
    mean(sorted[rank(percent * 10 - 5)..=rank(percent * 10 + 5)].iter().copied())
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}
