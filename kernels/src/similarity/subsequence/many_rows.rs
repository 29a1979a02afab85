//! Sixteen rows at once, one to a vector lane, against every column of a tile.

use super::kept::{Kept, prefetch};
use super::matches::Matches;
use crate::simd::{Aligned, Simd, WordFilter};
use crate::similarity::columns::{COLUMNS, Columns};
use crate::similarity::{Against, Corpus};

/// The rows in one call. With more, their masks would not fit the L1 cache.
pub(super) const ROWS: usize = 16;

/// The most words in a row. The table of masks grows with the square of this.
pub(super) const LONGEST: u32 = 2048;

/// The distance between two rows' values; not a power of two, lest they all share a cache set.
const STRIDE: usize = COLUMNS + 16;

/// One limb of each row.
type Limb = Aligned<[u32; ROWS]>;

pub(super) struct ManyRows<'a> {
    corpus: &'a Corpus,
    matches: Matches<Limb>,
    /// The words of the rows, with a few others.
    filter: WordFilter,
    /// The columns to score, and their words.
    columns: Vec<(usize, &'a [u32])>,
    values: Box<[[u32; STRIDE]; ROWS]>,
}

impl<'a> ManyRows<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        Self {
            corpus,
            matches: Matches::new(corpus),
            filter: WordFilter::default(),
            columns: Vec::new(),
            values: Box::new([[0; STRIDE]; ROWS]),
        }
    }

    /// For each of up to [`ROWS`] rows, its common length with each column that it is scored against.
    pub fn lengths<S: Simd>(
        &mut self,
        simd: S,
        rows: &[u32],
        columns: &Columns,
        against: Against,
    ) -> impl Iterator<Item = &mut [u32]> {
        let corpus = self.corpus;
        let limbs =
            rows.iter().fold(1, |limbs, &row| corpus.words(row).len().div_ceil(32).max(limbs));
        self.matches.reset(limbs, rows.iter().map(|&row| corpus.words(row)));
        self.filter = WordFilter::default();
        for (lane, &row) in rows.iter().enumerate() {
            for (place, &word) in corpus.words(row).iter().enumerate() {
                self.matches.get_mut(word)[place / 32].0[lane] |= 1 << (place % 32);
                self.filter[word as usize / 32 % 32] |= 1 << (word % 32);
            }
        }
        let last = rows.iter().copied().max().unwrap_or(0);
        let scored = |&column: &usize| against == Against::All || columns.reports[column] < last;
        self.columns.clear();
        self.columns.extend(
            (0..columns.len())
                .filter(scored)
                .map(|column| (column, corpus.span(&columns.spans[column]))),
        );
        // As many columns side by side as the registers can hold the states of.
        match S::LANES {
            8.. => self.by_limbs::<4>(simd, limbs),
            _ => self.by_limbs::<1>(simd, limbs),
        }
        self.values.iter_mut().map(|values| &mut values[..COLUMNS])
    }

    fn by_limbs<const SIDE: usize>(&mut self, simd: impl Simd, limbs: usize) {
        let start = [Aligned([u32::MAX; ROWS]); SIDE];
        match limbs {
            1 => self.run(simd, || [start; 1]),
            2 => self.run(simd, || [start; 2]),
            3 => self.run(simd, || [start; 3]),
            4 => self.run(simd, || [start; 4]),
            _ => self.run(simd, || vec![start; limbs]),
        }
    }

    /// The state goes by limb, then column. One of fixed size stays in registers.
    fn run<const SIDE: usize, State: AsMut<[[Limb; SIDE]]>>(
        &mut self,
        simd: impl Simd,
        start: impl Fn() -> State,
    ) {
        let (columns, matches, values) = (&self.columns, &self.matches, &mut *self.values);
        let mut kept = Kept::<SIDE>::new();
        simd.vectorize(
            #[inline(always)]
            || {
                for (first, together) in (0..).step_by(SIDE).zip(columns.chunks(SIDE)) {
                    for (_, words) in columns.iter().skip(first + 2 * SIDE).take(SIDE) {
                        prefetch(simd, words);
                    }
                    let kept = kept.fill(
                        matches,
                        together.iter().map(|&(_, words)| words),
                        #[inline(always)]
                        |words, kept| simd.keep_marked(words, &self.filter, kept),
                    );
                    let mut state = start();
                    let state = state.as_mut();
                    let (mask, steps) = (matches.reader(0..state.len()), kept[0].len());
                    let kept = kept.map(|kept| &kept[..steps]);
                    for index in 0..steps {
                        let mut found = [&[][..]; SIDE];
                        for (found, kept) in found.iter_mut().zip(kept) {
                            *found = mask(kept[index]);
                        }
                        step(state, found);
                    }
                    let mut lengths = [[0; ROWS]; SIDE];
                    for (side, lengths) in lengths.iter_mut().enumerate() {
                        for limb in &*state {
                            for (length, bits) in lengths.iter_mut().zip(limb[side].0) {
                                *length += bits.count_zeros();
                            }
                        }
                    }
                    for (&(column, _), lengths) in together.iter().zip(&lengths) {
                        for (values, &length) in values.iter_mut().zip(lengths) {
                            values[column % COLUMNS] = length;
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn step<const SIDE: usize>(state: &mut [[Limb; SIDE]], masks: [&[Limb]; SIDE]) {
    let mut carries = [[0; ROWS]; SIDE];
    for (index, limb) in state.iter_mut().enumerate() {
        for side in 0..SIDE {
            let (bits, mask, carries) = (limb[side].0, masks[side][index].0, &mut carries[side]);
            let mut next = [0; ROWS];
            for lane in 0..ROWS {
                let matched = bits[lane] & mask[lane];
                let sum = bits[lane].wrapping_add(matched).wrapping_add(carries[lane]);
                carries[lane] = (matched | (bits[lane] & !sum)) >> 31;
                next[lane] = sum | (bits[lane] & !mask[lane]);
            }
            limb[side].0 = next;
        }
    }
}
