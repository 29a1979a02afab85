//! Which candidate is the original, if the report is a duplicate.

use super::choice::{Features, ln1p, ln1p_of};
use crate::history::{DAY, Earlier, Situation};
use crate::text::{Measure, Pair};

/// Each feature, and its weight for a tracker that has no links to learn from.
///
/// The weights are rounded from a fit to the first 70% of Titanium in which likeness could only
/// help and age only harm, and then spread over the measures, so that no one of them decides.
pub const BUILT_IN: [(&str, f64); 30] = [
    ("cosine", 0.5),
    ("subsequence", 0.0),
    ("substring", 0.0),
    ("bm25f", 0.5),
    ("topic", 0.3),
    ("embedding", 3.0),
    ("title", 0.3),
    ("opening", 3.3),
    ("cosine_to_best", 0.4),
    ("subsequence_to_best", 0.1),
    ("substring_to_best", 0.2),
    ("bm25f_to_best", 0.5),
    ("topic_to_best", 0.6),
    ("embedding_to_best", 3.0),
    ("title_to_best", 0.3),
    ("opening_to_best", 2.8),
    ("bm25f_rank", -0.4),
    ("age_in_days", -0.18),
    ("age_in_hours", 0.0),
    ("reports_between", -0.4),
    ("same_product", 0.3),
    ("same_component", 1.0),
    ("same_type", 0.2),
    ("same_priority", 0.3),
    ("other_component", -1.0),
    ("group_size", 0.2),
    ("group_matches_better", 4.0),
    ("group_is_fresher", 0.5),
    ("title_length", -0.3),
    ("length_difference", 0.0),
];

pub type Candidate = Features<{ BUILT_IN.len() }, 3>;

/// `length` is the report's number of own words.
pub fn features(situation: &Situation<'_>, pairs: &[Pair], length: usize) -> Vec<Candidate> {
    let most = Measure::ALL.map(|it| pairs.iter().map(|pair| pair[it]).fold(1e-9, f64::max));
    let mut sorted = Vec::from_iter(pairs.iter().map(|pair| pair[Measure::Bm25f]));
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let mut best_of_group = vec![0.0_f64; pairs.len()];
    for (earlier, pair) in situation.candidates.iter().zip(pairs) {
        let held = &mut best_of_group[earlier.group as usize];
        *held = held.max(pair[Measure::Bm25f]);
    }
    let length = ln1p(length as f32);

    let one = |(earlier, pair): (&Earlier, &Pair)| {
        let (score, days) = (pair[Measure::Bm25f], earlier.age_seconds as f32 / DAY as f32);
        // Neighbours in time count alike.
        let far = |distance: u32| ln1p(distance as f32 / 30.0);
        let own_far = far(earlier.distance);
        let is_latest = earlier.group_distance == earlier.distance;
        let [product, component, kind, priority] = earlier.same.map(f32::from);
        let others = [
            ln1p_of(sorted.partition_point(|&better| better > score)),
            ln1p(days),
            ln1p(24.0 * days),
            own_far,
            product,
            component,
            kind,
            priority,
            f32::from(earlier.other_component),
            ln1p_of(earlier.group_size as usize - 1),
            ((best_of_group[earlier.group as usize] - score) / most[Measure::Bm25f as usize])
                as f32,
            if is_latest { 0.0 } else { own_far - far(earlier.group_distance) },
            ln1p_of(pair.title_length as usize),
            (ln1p_of(pair.length as usize) - length).abs(),
        ];
        let values = std::array::from_fn(|at| match at {
            0..8 => pair.scores[at].sqrt() as f32,
            8..16 => (pair.scores[at - 8] / most[at - 8]) as f32,
            _ => others[at - 16],
        });
        Features { values, keys: earlier.pairings }
    };
    situation.candidates.iter().zip(pairs).map(one).collect()
}

/// A candidate as it is for a report that comes without an embedding.
pub fn without_embedding(mut candidate: Candidate) -> Candidate {
    candidate.values[Measure::Embedding as usize] = 0.0;
    candidate.values[Measure::ALL.len() + Measure::Embedding as usize] = 0.0;
    candidate
}
