//! The set-cover search, at full coverage and along the front.
//!
//! Work is counted in steps, each about one visit to an entry of a matrix, and never by a clock.

mod band;
mod branch;
mod dominance;
mod exhaustive;
mod front;
mod full;
mod long_rows;
mod matrix;
mod neighbours;
mod prices;
mod prize;
mod regions;
mod tally;
#[cfg(test)]
mod tests;
mod trail;
mod walker;
mod weighting;

use std::sync::atomic::{AtomicBool, Ordering};

pub use band::{Grain, Scope};
pub use exhaustive::enumerate;
pub use front::FrontSearch;
pub use full::FullCover;
pub use long_rows::long_row_bytes;
pub use matrix::{Matrix, Rows};
pub use trail::{Trail, Waypoint};

const LEAST_SHARE: u64 = 1_000_000;

/// An allowance of steps, which also runs out when the work is cancelled.
pub struct Effort<'a> {
    allowed: u64,
    spent: u64,
    cancel: &'a AtomicBool,
}

impl<'a> Effort<'a> {
    pub fn new(allowed: u64, cancel: &'a AtomicBool) -> Self {
        Self { allowed, spent: 0, cancel }
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Lets `work` use one part in `parts` of what is left, or enough to settle a tiny problem.
    pub fn share<T>(&mut self, parts: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut share = Self::new((self.left() / parts).max(LEAST_SHARE), self.cancel);
        let result = work(&mut share);
        self.spend(share.spent);
        result
    }

    fn left(&self) -> u64 {
        self.allowed.saturating_sub(self.spent)
    }

    fn is_left(&self) -> bool {
        self.left() > 0 && !self.is_cancelled()
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    fn spend(&mut self, steps: u64) {
        self.spent += steps;
    }
}
