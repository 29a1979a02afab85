//! One row of any length against a few chosen columns.

use super::kept::Kept;
use super::matches::Matches;
use crate::simd::Simd;
use crate::similarity::Corpus;

/// The columns in one call.
pub(super) const CANDIDATES: usize = 4;

/// The words of a row that one pass over the columns takes, as eight limbs.
const STRIPE: usize = 512;

/// The words of a row whose masks are held at once. A longer row swaps its sections in and out,
/// since masks for all of it would take memory that grows with the square of its length.
const SECTION: usize = 8 * STRIPE;

/// The longest row that goes faster with a column in each lane than with a limb in each.
const SHORT: usize = 256;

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
            row.len().next_multiple_of(128)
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
        let (kept, _) = self.kept.fill(simd, matches, columns);
        match row.len() {
            ..=64 => short_row::<1>(simd, matches, kept),
            65..=128 => short_row::<2>(simd, matches, kept),
            129..=SHORT => short_row::<4>(simd, matches, kept),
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
fn short_row<const N: usize>(
    simd: impl Simd,
    matches: &Matches<u64>,
    [a, b, c, d]: [&[u32]; CANDIDATES],
) -> [u32; CANDIDATES] {
    // A function of its own keeps the loop's pointers in registers.
    simd.vectorize(
        #[inline(always)]
        move || {
            let (mask, mut states) = (matches.reader(0..N), [[u64::MAX; CANDIDATES]; N]);
            for ((&a, &b), (&c, &d)) in a.iter().zip(b).zip(c.iter().zip(d)) {
                let masks = [a, b, c, d].map(
                    #[inline(always)]
                    |word| &mask(word).as_chunks::<N>().0[0],
                );
                simd.four_subsequence_steps(&mut states, masks);
            }
            std::array::from_fn(|side| common(states.map(|limbs| limbs[side])))
        },
    )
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
