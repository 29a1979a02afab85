//! The rows that many columns cover, written out in full so that vector instructions take them.
//!
//! In a real suite a goal is often covered by a third of the tests. Opening such a row is then
//! one sweep over 16-bit sums, which is several times faster than a visit to each of its columns.

use super::Matrix;
use crate::minimise::genomes::set;

/// A row is long if it has one column in this many.
const SHARE: usize = 16;
/// In a wider matrix the sums would no longer stay in the nearest cache.
const MOST_COLUMNS: usize = 1 << 13;
/// Each island has a matrix of its own, so it cannot share these with the others.
const MOST_BYTES: usize = 64 << 20;
const SHORT: u32 = u32::MAX;

type Lanes = [u16; 32];

/// About the most memory that one island's long rows take, for a problem with so many entries.
pub fn long_row_bytes(entries: u64) -> u64 {
    // A weight and a bit for each column.
    let each = (SHARE * size_of::<u16>() + SHARE / 8) as u64;
    entries.saturating_mul(each).min(MOST_BYTES as u64)
}

/// By default there are none.
#[derive(Default)]
pub struct LongRows {
    /// For each row, its place among the long ones.
    places: Vec<u32>,
    /// For each long row in turn, its weight in each column that covers it, and otherwise 0.
    weights: Vec<Lanes>,
    /// The same as bits, in `words` words each.
    bits: Vec<u64>,
    words: usize,
    /// For each column, the weight of the long rows that it covers and that are open.
    sums: Vec<Lanes>,
}

impl LongRows {
    /// All start open. A row stays a list if it would let a sum overflow, or there is no more room.
    pub fn new(matrix: &Matrix, weights: &[u64]) -> Self {
        let width = matrix.width();
        if width > MOST_COLUMNS || matrix.height() == 0 {
            return Self::default();
        }
        let (groups, words) = (width.div_ceil(32), width.div_ceil(64));
        let mut long = Self { words, sums: vec![[0; 32]; groups], ..Self::default() };
        let room = MOST_BYTES / (groups * size_of::<Lanes>() + words * size_of::<u64>()).max(1);
        for (columns, &weight) in matrix.rows.iter().zip(weights) {
            let sums = long.sums.as_flattened_mut();
            let fits = |&column: &u32| weight <= u64::from(u16::MAX - sums[column as usize]);
            let is_full = long.bits.len() == room * words;
            if columns.len() * SHARE <= width || is_full || !columns.iter().all(fits) {
                long.places.push(SHORT);
                continue;
            }
            let place = long.bits.len() / words;
            long.places.push(place as u32);
            long.weights.resize((place + 1) * groups, [0; 32]);
            long.bits.resize((place + 1) * words, 0);
            for &column in columns {
                long.weights[place * groups..].as_flattened_mut()[column as usize] = weight as u16;
                set(&mut long.bits[place * words..], column);
                sums[column as usize] += weight as u16;
            }
        }
        long
    }

    #[inline]
    fn place(&self, row: u32) -> Option<usize> {
        self.places.get(row as usize).filter(|&&place| place != SHORT).map(|&place| place as usize)
    }

    /// The weight of a column's open long rows.
    #[inline]
    pub fn sum(&self, column: u32) -> u64 {
        self.sums.as_flattened().get(column as usize).map_or(0, |&sum| sum.into())
    }

    /// A row's columns as bits, if it is long.
    #[inline]
    pub fn bits(&self, row: u32) -> Option<&[u64]> {
        Some(&self.bits[self.place(row)? * self.words..][..self.words])
    }

    /// Combines each sum with a row's weight there, if the row is long. Says whether it is.
    #[inline(always)]
    pub fn apply(&mut self, row: u32, combine: impl Fn(u16, u16) -> u16) -> bool {
        let Some(place) = self.place(row) else { return false };
        let weights = &self.weights[place * self.sums.len()..];
        for (sums, &weights) in self.sums.iter_mut().zip(weights) {
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum = combine(*sum, weight);
            }
        }
        true
    }
}
