//! The columns of one tile: consecutive reports, reordered by length.

use std::ops::Range;

use super::{Against, Corpus};
use crate::simd::Aligned;

/// The most columns in a tile. One 32-bit value for each takes half of a small L1 cache.
pub const MAX_TILE: u32 = 4096;

pub(crate) const COLUMNS: usize = MAX_TILE as usize;

/// The columns whose values are compared at once.
pub(super) const GROUP: usize = 64;
pub(super) const GROUPS: usize = COLUMNS / GROUP;

/// One value for each column of a tile.
pub(crate) type PerColumn<T> = Aligned<[T; COLUMNS]>;

pub(crate) fn zeroed<T: Copy + Default>() -> Box<PerColumn<T>> {
    Box::new(Aligned([T::default(); COLUMNS]))
}

/// What a list needs to know of a report.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub report: u32,
    pub length: u32,
}

/// Shortest first, so that a group's columns need about the same common length to enter a list.
pub(super) struct Columns {
    pub span: Range<u32>,
    pub reports: Vec<u32>,
    pub lengths: Vec<u32>,
    /// The length of each group's first.
    pub shortest: [u32; GROUPS],
    /// Each one's report, counted from the start of the span.
    ages: Vec<u16>,
    /// Where each column's words are, for [`Corpus::span`].
    pub spans: Vec<Range<usize>>,
    /// For each of the usual lengths, the number of columns that are no longer.
    no_longer: [u16; 256],
}

impl Columns {
    pub fn new(corpus: &Corpus, span: Range<u32>) -> Self {
        let mut reports: Vec<u32> = span.clone().collect();
        reports.sort_by_key(|&report| corpus.length(report));
        let lengths: Vec<u32> = reports.iter().map(|&report| corpus.length(report)).collect();
        let spans = reports.iter().map(|&report| corpus.place(report)).collect();
        let no_longer = std::array::from_fn(|most| {
            lengths.partition_point(|&length| length as usize <= most) as u16
        });
        let shortest = std::array::from_fn(|group| *lengths.get(group * GROUP).unwrap_or(&0));
        let ages = reports.iter().map(|report| (report - span.start) as u16).collect();
        Self { span, reports, lengths, shortest, ages, spans, no_longer }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.reports.len()
    }

    #[inline(always)]
    pub fn get(&self, column: usize) -> Column {
        Column { report: self.reports[column], length: self.lengths[column] }
    }

    /// The number of columns that have `most` words or fewer.
    #[inline]
    pub fn no_longer_than(&self, most: u32) -> u32 {
        match self.no_longer.get(most as usize) {
            Some(&count) => count.into(),
            None => self.lengths.partition_point(|&length| length <= most) as u32,
        }
    }

    /// Whether `row` is scored against any of these.
    #[inline]
    pub fn reach(&self, row: u32, against: Against) -> bool {
        against == Against::All || self.span.start < row
    }

    /// Zeroes the values of the columns that `row` is not scored against. This is
    /// [`Against::includes`] in 16 bits, so that a vector holds twice the columns.
    #[inline(always)]
    pub fn blank<T: Copy + Default>(&self, values: &mut [T], row: u32, against: Against) {
        if self.span.contains(&row) {
            let own = (row - self.span.start) as u16;
            let others = if against == Against::All { 0 } else { MAX_TILE as u16 };
            for (value, &age) in values.iter_mut().zip(&self.ages) {
                *value = if age.wrapping_sub(own) <= others { T::default() } else { *value };
            }
        }
    }
}
