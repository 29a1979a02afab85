//! The statistics that counting gives exactly: lengths, vocabulary and what a pair shares.

use super::index::{Index, Indexes, pairs};
use super::{Profile, mean, percentile, sorted};

/// The share of reports above which a word is cheaper as a column than as a posting list.
const COMMON: f64 = 0.03;

#[derive(Clone, Default)]
struct Usage {
    uses: usize,
    reports: usize,
    /// Pairs of uses within one report.
    own_pairs: f64,
    first_report: usize,
}

pub(super) fn measure(reports: &[Vec<u32>], indexes: &Indexes) -> Profile {
    let mut profile = Profile::default();
    let lengths = sorted(reports.iter().map(|words| words.len() as f64));
    profile.add("length, mean", mean(lengths.iter().copied()), 0.05);
    for percent in [10, 25, 50, 75, 95] {
        profile.add(format!("length, percentile {percent}"), percentile(&lengths, percent), 0.2);
    }

    let mut usage = usage(reports);
    usage.retain(|word| word.uses > 0);
    usage.sort_by_key(|word| std::cmp::Reverse(word.uses));
    let total = |of: &dyn Fn(&Usage) -> f64| usage.iter().map(of).sum::<f64>();
    let count = reports.len() as f64;
    let early = total(&|word| f64::from(word.first_report < reports.len() / 10));
    profile.add("dictionary", usage.len() as f64, 0.25);
    profile.add(
        "Heaps exponent, from a tenth of the reports",
        (usage.len() as f64 / early).log10(),
        0.2,
    );
    for top in [10, 100, 1000] {
        let uses: usize = usage.iter().take(top).map(|word| word.uses).sum();
        let share = uses as f64 / total(&|word| word.uses as f64);
        profile.add(format!("share of the {top} commonest words"), share, 0.2);
    }
    let common = total(&|word| f64::from(word.reports as f64 > COMMON * count));
    profile.add("words in over 3% of reports", common, 0.2);
    profile.add("distinct words in a report", total(&|word| word.reports as f64) / count, 0.1);

    let mut per_pair = |name: &str, total: f64, tolerance: f64| {
        profile.add_work(format!("{name}, per pair"), total / pairs(reports.len()), tolerance);
    };
    per_pair("matching positions", total(&|word| pairs(word.uses) - word.own_pairs), 0.15);
    per_pair("shared distinct words", total(&|word| pairs(word.reports)), 0.1);
    per_pair("shared words", indexes.words.total_shared(), 0.1);
    per_pair("shared word pairs", indexes.pairs.total_shared(), 0.15);
    per_pair("shared word triples", Index::new(reports, 3).total_shared(), 0.2);
    profile
}

fn usage(reports: &[Vec<u32>]) -> Vec<Usage> {
    let dictionary = reports.iter().flatten().max().map_or(0, |&word| word as usize + 1);
    let mut usage = vec![Usage::default(); dictionary];
    let mut in_report = vec![0; dictionary];
    for (report, words) in reports.iter().enumerate() {
        words.iter().for_each(|&word| in_report[word as usize] += 1);
        for &word in words {
            let (uses, word) =
                (std::mem::take(&mut in_report[word as usize]), &mut usage[word as usize]);
            if word.uses == 0 {
                word.first_report = report;
            }
            word.uses += uses;
            word.reports += usize::from(uses > 0);
            word.own_pairs += pairs(uses);
        }
    }
    usage
}
