//! A linear model of a choice among options, whose chances are the softmax of their scores.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// An option: `D` numbers, and `K` keys that name its categories.
#[derive(Clone, Copy, Debug)]
pub struct Features<const D: usize, const K: usize> {
    pub values: [f32; D],
    pub keys: [u64; K],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    pub weights: Vec<f64>,
    /// What each known key adds, in the keys' order.
    pub keyed: Vec<(u64, f64)>,
}

impl Linear {
    /// From a table of features' names and weights.
    pub fn built_in(table: &[(&str, f64)]) -> Self {
        Self { weights: table.iter().map(|&(_, weight)| weight).collect(), keyed: Vec::new() }
    }

    fn keyed_weight(&self, key: u64) -> f64 {
        let place = self.keyed.binary_search_by_key(&key, |&(key, _)| key);
        place.map_or(0.0, |place| self.keyed[place].1)
    }

    pub fn chances<const D: usize, const K: usize>(&self, options: &[Features<D, K>]) -> Vec<f64> {
        // The options of one choice have few distinct keys.
        let mut recent = [(0, self.keyed_weight(0)); 256];
        let mut keyed = |&key: &u64| {
            let held = &mut recent[(key >> 56) as usize];
            if held.0 != key {
                *held = (key, self.keyed_weight(key));
            }
            held.1
        };
        let weights = std::array::from_fn(|at| self.weights.get(at).copied().unwrap_or(0.0));
        let score = |option: &Features<D, K>| {
            dot(&weights, &option.values) + option.keys.iter().map(&mut keyed).sum::<f64>()
        };
        let mut scores = Vec::from_iter(options.iter().map(score));
        softmax(&mut scores);
        scores
    }
}

/// Sums in four strands, in an order that no instruction set changes.
#[inline(always)]
pub fn dot<const D: usize>(weights: &[f64; D], values: &[f32; D]) -> f64 {
    let mut sums = [0.0; 4];
    for at in 0..D {
        sums[at % 4] += weights[at] * f64::from(values[at]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Turns scores into chances.
pub fn softmax(scores: &mut [f64]) {
    let best = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = libm::exp(*score - best));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

/// The places of the `most` greatest values, the greatest first. On a tie the first wins.
pub fn best(values: &[f64], most: usize) -> Vec<usize> {
    let mut places = Vec::from_iter(0..values.len());
    let order = |a: &usize, b: &usize| values[*b].total_cmp(&values[*a]).then(a.cmp(b));
    if most < places.len() {
        places.select_nth_unstable_by(most, order);
        places.truncate(most);
    }
    places.sort_unstable_by(order);
    places
}

/// ln(1 + x).
pub fn ln1p(x: f32) -> f32 {
    libm::logf(1.0 + x)
}

/// [`ln1p`] of a count, from a table if it is small.
#[inline]
pub fn ln1p_of(count: usize) -> f32 {
    static SMALL: LazyLock<[f32; 1025]> =
        LazyLock::new(|| std::array::from_fn(|it| ln1p(it as f32)));
    SMALL.get(count).copied().unwrap_or_else(|| ln1p(count as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_are_the_start_of_a_stable_sort() {
        let values = Vec::from_iter((0..90).map(|at| f64::from(at * 37 % 11)));
        let mut sorted = Vec::from_iter(0..values.len());
        sorted.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        for most in [0, 1, 20, 90, 91] {
            assert_eq!(best(&values, most), sorted[..most.min(90)]);
        }
    }

    #[test]
    fn keys_that_share_a_place_in_the_cache_keep_their_own_weights() {
        let model = Linear { weights: vec![2.0], keyed: vec![(1, 0.5), (2, -1.0)] };
        let options = [1, 2, 0, 1, 3].map(|key| Features { values: [1.0], keys: [key] });
        let mut expected = [2.5, 1.0, 2.0, 2.5, 2.0];
        softmax(&mut expected);
        assert_eq!(model.chances(&options), expected);
    }
}
