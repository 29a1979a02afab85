//! One report's best neighbours so far, and what a column needs to join them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::columns::{Column, Columns};
use super::sweep::{Need, Sweep};
use super::{Against, Hit, Keep, Measure, Search};
use crate::simd::Simd;

/// A hit as one number that is greater the better the hit: score, then earliness.
///
/// The score is its nearest `f64`. That ranks exactly, because unequal fractions with denominators
/// as small as ours differ by far more than rounding.
type Rank = u128;

/// The floor of a cold list's first sweep.
const FIRST_FLOOR: f64 = 0.5;

/// The most entries that are made room for at once, and that are fetched ahead.
const PREFETCHED: usize = 32;

/// What a common length must beat to enter a list, in a form that takes no division to test.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    /// The last entry's common length, over the words of both reports.
    common: u64,
    words: u64,
    report: u32,
    row_length: u32,
}

impl Bar {
    /// False only if `column` cannot enter with a common length of `value`.
    #[inline(always)]
    pub fn may_admit(self, value: u32, column: Column) -> bool {
        u64::from(value) * self.words + u64::from(column.report < self.report)
            > self.common * u64::from(self.row_length + column.length)
    }
}

pub(super) struct List {
    pub row: u32,
    pub against: Against,
    pub measure: Measure,
    length: u32,
    capacity: usize,
    ranks: BinaryHeap<Reverse<Rank>>,
    /// What a hit must beat.
    bar: Rank,
    /// Whether the list is a top list with free places, which gives no floor to prune by.
    cold: bool,
}

impl List {
    pub fn new(measure: Measure, row: u32, length: u32, search: Search) -> Self {
        let (capacity, floor) = match search.keep {
            Keep::Top(0) => (0, f64::INFINITY),
            Keep::Top(k) => (k as usize, 0.0),
            Keep::AtLeast { min_score, .. } => (usize::MAX, min_score.max(0.0).abs()),
        };
        Self {
            row,
            against: search.against,
            measure,
            length,
            capacity,
            ranks: BinaryHeap::with_capacity(if capacity <= PREFETCHED { capacity } else { 0 }),
            bar: Rank::from(floor.to_bits()) << 64,
            cold: matches!(search.keep, Keep::Top(1..)),
        }
    }

    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    pub fn is_cold(&self) -> bool {
        self.cold
    }

    /// Hints that columns will be offered soon.
    #[inline(always)]
    pub fn prefetch(&self, simd: impl Simd) {
        let ranks = self.ranks.as_slice();
        ranks.iter().take(PREFETCHED).step_by(4).for_each(|rank| simd.prefetch(rank));
    }

    /// The score below which nothing enters.
    #[inline(always)]
    pub fn floor(&self) -> f64 {
        f64::from_bits((self.bar >> 64) as u64)
    }

    /// What a column needs to enter with a score of `floor` or more.
    #[inline(always)]
    pub fn need(&self, floor: f64) -> Need {
        Need::new(self.measure, self.length, floor.max(self.floor()))
    }

    /// For a measure whose values are common lengths.
    #[inline(always)]
    pub fn bar(&self) -> Bar {
        let (common, report) = (self.bar as u32, !((self.bar >> 32) as u32));
        let (common, words) = match common {
            // No entry sets this floor, so a fraction that is no higher will do.
            0 => ((self.floor().min(2.0) * f64::from(1 << 29)) as u32, 1 << 30),
            _ => (common, (f64::from(2 * common) / self.floor() + 0.5) as u32),
        };
        Bar { common: common.into(), words: words.into(), report, row_length: self.length }
    }

    /// A length above which no column enters with a common length of `value`.
    #[inline(always)]
    pub fn longest_admitted(&self, value: u32) -> u32 {
        ((f64::from(2 * value) / self.floor() + 0.0001) as u32).saturating_sub(self.length)
    }

    /// The floor to sweep a tile with first.
    ///
    /// A warm list sweeps once, by its own floor. A cold one sweeps by falling floors, so that it
    /// meets its best columns first and has no use for most of the others.
    #[inline(always)]
    pub fn first_floor(&self) -> f64 {
        if self.cold { FIRST_FLOOR } else { self.floor() }
    }

    /// The floor of the sweep after one by `previous`, or `None` if that was the last.
    #[inline(always)]
    pub fn next_floor(&self, previous: f64) -> Option<f64> {
        (previous > self.floor()).then_some(if previous > 0.05 { previous * 0.8 } else { 0.0 })
    }

    #[inline(always)]
    fn rank(&self, value: u32, column: Column) -> Rank {
        let score = self.measure.score(value, self.length + column.length).to_f64();
        Rank::from(score.to_bits()) << 64 | Rank::from(!column.report) << 32 | Rank::from(value)
    }

    /// Whether `column` would enter with this value, which is not zero. For common lengths it
    /// divides, which a [`Bar`] avoids.
    #[inline(always)]
    pub fn admits(&self, value: u32, column: Column) -> bool {
        self.rank(value, column) > self.bar
    }

    /// Takes `column` if it is good enough. No column may be offered twice, nor with a zero.
    #[inline(always)]
    pub fn offer(&mut self, value: u32, column: Column) {
        let rank = self.rank(value, column);
        if rank > self.bar {
            self.insert(rank);
        }
    }

    fn insert(&mut self, rank: Rank) {
        if self.ranks.len() < self.capacity {
            self.ranks.push(Reverse(rank));
        } else if let Some(mut last) = self.ranks.peek_mut() {
            last.0 = rank;
        }
        if self.ranks.len() == self.capacity
            && let Some(last) = self.ranks.peek()
        {
            (self.bar, self.cold) = (last.0, false);
        }
    }

    /// Offers a value for each column, and spoils `values`, whose length is whole groups.
    pub fn offer_all(
        &mut self,
        simd: impl Simd,
        sweep: &mut Sweep,
        values: &mut [u32],
        columns: &Columns,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                columns.blank(values, self.row, self.against);
                let mut next = Some(self.first_floor());
                while let Some(floor) = next {
                    let need = self.need(floor);
                    let masks = values.as_chunks().0.iter().zip(need.by_group(columns)).map(
                        #[inline(always)]
                        |(group, need)| simd.at_least(group, need),
                    );
                    for column in sweep.pick(columns, masks).iter().map(|&column| column as usize) {
                        self.offer(std::mem::take(&mut values[column]), columns.get(column));
                    }
                    next = self.next_floor(floor);
                }
            },
        );
    }

    /// Joins the lists that one row has over different columns.
    pub fn join(mut self, other: Self) -> Self {
        for Reverse(rank) in other.ranks {
            if rank > self.bar {
                self.insert(rank);
            }
        }
        self
    }

    /// The hits, best first.
    pub fn finish(self) -> Vec<Hit> {
        let mut ranks = self.ranks.into_vec();
        ranks.sort_unstable();
        ranks
            .iter()
            .map(|&Reverse(rank)| Hit { neighbour: !((rank >> 32) as u32), value: rank as u32 })
            .collect()
    }
}
