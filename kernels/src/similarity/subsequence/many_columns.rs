//! One row of any length against a few chosen columns.

use super::kept::Kept;
use super::matches::Matches;
use crate::simd::{Simd, subsequence_step};
use crate::similarity::Corpus;

/// The columns in one call.
pub(super) const CANDIDATES: usize = 4;

/// The words of a row that one pass over the columns takes, as eight limbs.
const STRIPE: usize = 512;

/// The words of a row whose masks are held at once. A longer row swaps its sections in and out,
/// since masks for all of it would take memory that grows with the square of its length.
const SECTION: usize = 8 * STRIPE;

/// The longest row that goes faster through scalar registers than through a vector.
const SHORT: usize = 128;

pub(super) struct ManyColumns<'a> {
    row: &'a [u32],
    /// The whole row if it is one section; otherwise empty between calls.
    matches: Matches<u64>,
    kept: Kept<CANDIDATES>,
    carries: Vec<[bool; CANDIDATES]>,
}

impl<'a> ManyColumns<'a> {
    pub fn new(corpus: &Corpus) -> Self {
        Self { row: &[], matches: Matches::new(corpus), kept: Kept::new(), carries: Vec::new() }
    }

    fn load(&mut self, row: &'a [u32]) {
        self.row = row;
        let held = if row.len() <= SHORT {
            SHORT
        } else {
            row.len().next_multiple_of(STRIPE).min(SECTION)
        };
        self.matches.reset(held / 64, std::iter::once(row));
        if row.len() <= SECTION {
            toggle(&mut self.matches, row);
        }
    }

    /// The common length of `row`, which is not empty, with each of up to [`CANDIDATES`] columns.
    #[inline(always)]
    pub fn lengths(
        &mut self,
        simd: impl Simd,
        row: &'a [u32],
        columns: impl Iterator<Item = &'a [u32]> + Clone,
    ) -> [u32; CANDIDATES] {
        if !std::ptr::eq(row, self.row) {
            self.load(row);
        }
        let matches = &mut self.matches;
        let (kept, counts) = self.kept.fill(simd, matches, columns);
        // As many columns side by side as the registers can hold the states of.
        match row.len() {
            ..=64 => simd.vectorize(
                #[inline(always)]
                || short_row::<1, 4>(matches, kept, counts),
            ),
            65..=SHORT => simd.vectorize(
                #[inline(always)]
                || short_row::<2, 2>(matches, kept, counts),
            ),
            _ => simd.vectorize(
                #[inline(always)]
                || long_row(simd, matches, kept, row, &mut self.carries),
            ),
        }
    }
}

/// Puts a section into the masks, or takes it out again.
fn toggle(matches: &mut Matches<u64>, section: &[u32]) {
    for (place, &word) in section.iter().enumerate() {
        matches.get_mut(word)[place / 64] ^= 1 << (place % 64);
    }
}

#[inline(always)]
fn short_row<const N: usize, const SIDE: usize>(
    matches: &Matches<u64>,
    kept: [&[u32]; CANDIDATES],
    counts: [usize; CANDIDATES],
) -> [u32; CANDIDATES] {
    let (mask, mut lengths) = (matches.reader(0..N), [0; CANDIDATES]);
    let groups = kept.as_chunks::<SIDE>().0.iter().zip(counts.as_chunks::<SIDE>().0);
    for (lengths, (kept, counts)) in lengths.as_chunks_mut::<SIDE>().0.iter_mut().zip(groups) {
        let steps = counts.iter().copied().max().unwrap_or(0);
        let kept = kept.map(|kept| &kept[..steps]);
        let mut states = [[u64::MAX; N]; SIDE];
        for index in 0..steps {
            for (state, kept) in states.iter_mut().zip(kept) {
                subsequence_step(state, mask(kept[index]), false);
            }
        }
        for (length, state) in lengths.iter_mut().zip(states) {
            *length = common(state);
        }
    }
    lengths
}

/// Goes stripe by stripe, passing each step's carry on to the next stripe.
#[inline(always)]
fn long_row(
    simd: impl Simd,
    matches: &mut Matches<u64>,
    kept: [&[u32]; CANDIDATES],
    row: &[u32],
    carries: &mut Vec<[bool; CANDIDATES]>,
) -> [u32; CANDIDATES] {
    carries.clear();
    carries.resize(kept[0].len(), [false; CANDIDATES]);
    let kept = kept.map(|kept| &kept[..carries.len()]);
    let (mut lengths, swapped) = ([0; CANDIDATES], row.len() > SECTION);
    for section in row.chunks(SECTION) {
        if swapped {
            toggle(matches, section);
        }
        for stripe in 0..section.len().div_ceil(STRIPE) {
            let (mask, mut states) =
                (matches.reader(8 * stripe..8 * stripe + 8), [[u64::MAX; 8]; CANDIDATES]);
            for (index, carries) in carries.iter_mut().enumerate() {
                for side in 0..CANDIDATES {
                    let mask = &mask(kept[side][index]).as_chunks().0[0];
                    carries[side] = simd.subsequence_step(&mut states[side], mask, carries[side]);
                }
            }
            for (length, state) in lengths.iter_mut().zip(states) {
                *length += common(state);
            }
        }
        if swapped {
            toggle(matches, section);
        }
    }
    lengths
}

#[inline(always)]
fn common<const N: usize>(state: [u64; N]) -> u32 {
    state.iter().map(|limb| limb.count_zeros()).sum()
}
