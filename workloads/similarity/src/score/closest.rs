//! The few closest pairs of a job, for its closing summary.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

const SHOWN: usize = 5;

/// Two reports, by index, and their score in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair {
    pub later: u32,
    pub earlier: u32,
    pub millionths: u32,
}

/// The best pairs offered, best first, whatever order they came in. An earlier report has only its
/// best pair, so that one group of copies does not take every place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Closest(Vec<Pair>);

impl Closest {
    pub fn offer(&mut self, a: u32, b: u32, millionths: u32) {
        let order = |pair: &Pair| (Reverse(pair.millionths), pair.later, pair.earlier);
        let pair = Pair { later: a.max(b), earlier: a.min(b), millionths };
        let place = self.0.partition_point(|held| order(held) <= order(&pair));
        if place < SHOWN && self.0[..place].iter().all(|held| held.earlier != pair.earlier) {
            self.0.retain(|held| held.earlier != pair.earlier);
            self.0.insert(place, pair);
            self.0.truncate(SHOWN);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for pair in &other.0 {
            self.offer(pair.later, pair.earlier, pair.millionths);
        }
    }

    pub fn pairs(&self) -> &[Pair] {
        &self.0
    }
}
