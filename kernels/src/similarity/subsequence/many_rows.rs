//! Many rows at once, one to a vector lane, against every column of a tile.

use super::slots::Slots;
use crate::simd::{Aligned, KEEP_SLACK, Simd};
use crate::similarity::Corpus;
use crate::similarity::columns::{COLUMNS, Columns};

/// The most words in a row. The table of masks grows with the square of this.
pub(super) const LONGEST: u32 = 1024;

/// The distance between two rows' values; not a power of two, lest they all share a cache set.
const STRIDE: usize = COLUMNS + 16;

/// One limb of each of eight rows.
type Limbs = Aligned<[u64; 8]>;

/// The rows in one call: four registers' worth, which hides a step's latency.
pub(super) fn lanes<S: Simd>(_: S) -> usize {
    4 * S::LANES
}

pub(super) struct ManyRows<'a> {
    corpus: &'a Corpus,
    slots: Slots,
    /// By slot, then limb, then row.
    masks: Vec<Limbs>,
    kept: Vec<u32>,
    values: Vec<u32>,
}

impl<'a> ManyRows<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        Self {
            corpus,
            slots: Slots::new(corpus.vocabulary()),
            masks: Vec::new(),
            kept: Vec::new(),
            values: Vec::new(),
        }
    }

    /// For each of up to [`lanes`] rows, its common length with each column.
    pub fn lengths(
        &mut self,
        simd: impl Simd,
        rows: &[u32],
        columns: &Columns,
    ) -> impl Iterator<Item = &mut [u32]> {
        match lanes(simd) / 8 {
            4 => self.run::<4>(simd, rows, columns),
            2 => self.run::<2>(simd, rows, columns),
            _ => self.run::<1>(simd, rows, columns),
        }
        self.values.chunks_mut(STRIDE).map(|values| &mut values[..COLUMNS])
    }

    /// Scores `8 * WIDE` lanes.
    fn run<const WIDE: usize>(&mut self, simd: impl Simd, rows: &[u32], columns: &Columns) {
        let corpus = self.corpus;
        let limbs =
            rows.iter().map(|&row| corpus.words(row).len().div_ceil(64)).max().unwrap_or(0).max(1);
        self.slots.clear();
        rows.iter().for_each(|&row| self.slots.add(corpus.words(row)));
        self.masks.clear();
        self.masks.resize(self.slots.len() * limbs * WIDE, Aligned([0; 8]));
        for (lane, &row) in rows.iter().enumerate() {
            for (place, &word) in corpus.words(row).iter().enumerate() {
                let limb = self.slots.get(word) * limbs + place / 64;
                self.masks[limb * WIDE + lane / 8].0[lane % 8] |= 1 << (place % 64);
            }
        }
        self.values.resize(8 * WIDE * STRIDE, 0);
        self.kept
            .resize(columns.lengths.last().map_or(0, |&longest| longest as usize) + KEEP_SLACK, 0);
        let start = [Aligned([u64::MAX; 8]); WIDE];
        match limbs {
            1 => self.each_column(simd, columns, || [start; 1]),
            2 => self.each_column(simd, columns, || [start; 2]),
            _ => self.each_column(simd, columns, || vec![start; limbs]),
        }
    }

    /// A state of fixed size stays in registers.
    fn each_column<const WIDE: usize, State: AsMut<[[Limbs; WIDE]]>>(
        &mut self,
        simd: impl Simd,
        columns: &Columns,
        start: impl Fn() -> State,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let masks = self.masks.as_chunks::<WIDE>().0;
                for (column, &report) in columns.reports.iter().enumerate() {
                    let count = self.slots.keep(simd, self.corpus.words(report), &mut self.kept);
                    let mut state = start();
                    let state = state.as_mut();
                    for &word in &self.kept[..count] {
                        step(state, &masks[self.slots.get(word) * state.len()..][..state.len()]);
                    }
                    let mut lengths = [[0; 8]; WIDE];
                    for limb in &*state {
                        for (lengths, part) in lengths.iter_mut().zip(limb) {
                            for (length, bits) in lengths.iter_mut().zip(part.0) {
                                *length += bits.count_zeros();
                            }
                        }
                    }
                    for (lane, &length) in lengths.as_flattened().iter().enumerate() {
                        self.values[lane * STRIDE + column] = length;
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn step<const WIDE: usize>(state: &mut [[Limbs; WIDE]], masks: &[[Limbs; WIDE]]) {
    let mut carries = [[0; 8]; WIDE];
    for (limb, mask) in state.iter_mut().zip(masks) {
        for part in 0..WIDE {
            let (bits, mask, carries) = (limb[part].0, mask[part].0, &mut carries[part]);
            let mut next = [0; 8];
            for lane in 0..8 {
                let matched = bits[lane] & mask[lane];
                let sum = bits[lane].wrapping_add(matched).wrapping_add(carries[lane]);
                carries[lane] = (matched | (bits[lane] & !sum)) >> 63;
                next[lane] = sum | (bits[lane] & !mask[lane]);
            }
            limb[part].0 = next;
        }
    }
}
