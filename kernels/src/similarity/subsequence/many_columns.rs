//! One row of any length against a few chosen columns.

use super::kept::Kept;
use super::matches::Matches;
use crate::simd::{Marks, Simd};
use crate::similarity::Corpus;

/// The columns in one call.
pub(super) const CANDIDATES: usize = 4;

/// The limbs of a row that one pass over the columns takes. Their states stay in registers.
const STRIPE: usize = 4;

/// The words of a row whose masks are held at once. A longer row swaps its sections in and out,
/// since masks for all of it would take memory that grows with the square of its length.
const SECTION: usize = 4096;

pub(super) struct ManyColumns<'a> {
    row: &'a [u32],
    /// The whole row if it is one section; otherwise empty between calls.
    matches: Matches<u64>,
    kept: Kept<CANDIDATES>,
    /// The row's words.
    marks: Box<Marks>,
    carries: Vec<[u64; CANDIDATES]>,
}

impl<'a> ManyColumns<'a> {
    pub fn new(corpus: &Corpus) -> Self {
        Self {
            row: &[],
            matches: Matches::new(corpus),
            kept: Kept::new(),
            marks: Box::new(Marks::new()),
            carries: Vec::new(),
        }
    }

    fn load(&mut self, row: &'a [u32]) {
        self.marks.replace(std::mem::replace(&mut self.row, row), row);
        // A stripe has an even number of limbs.
        let held = row.len().next_multiple_of(128).min(SECTION);
        self.matches.reset(held / 64, std::iter::once(row));
        if row.len() <= SECTION {
            toggle(&mut self.matches, row);
        }
    }

    /// The common length of `row`, which is not empty, with each column.
    #[inline(always)]
    pub fn lengths(
        &mut self,
        simd: impl Simd,
        row: &'a [u32],
        columns: [&[u32]; CANDIDATES],
    ) -> [u32; CANDIDATES] {
        if !std::ptr::eq(row, self.row) {
            self.load(row);
        }
        simd.vectorize(
            #[inline(always)]
            || {
                let kept = self.kept.fill(
                    &self.matches,
                    columns.into_iter(),
                    #[inline(always)]
                    |words, kept| simd.keep_members(words, &self.marks, kept),
                );
                by_stripes(simd, &mut self.matches, kept, row, &mut self.carries)
            },
        )
    }
}

/// Puts a section into the masks, or takes it out again.
fn toggle(matches: &mut Matches<u64>, section: &[u32]) {
    for (place, &word) in section.iter().enumerate() {
        matches.get_mut(word)[place / 64] ^= 1 << (place % 64);
    }
}

/// Goes stripe by stripe, passing each step's carry on to the next stripe.
#[inline(always)]
fn by_stripes(
    simd: impl Simd,
    matches: &mut Matches<u64>,
    kept: [&[u32]; CANDIDATES],
    row: &[u32],
    carries: &mut Vec<[u64; CANDIDATES]>,
) -> [u32; CANDIDATES] {
    carries.clear();
    carries.resize(kept[0].len(), [0; CANDIDATES]);
    let (mut lengths, swapped) = ([0; CANDIDATES], row.len() > SECTION);
    for section in row.chunks(SECTION) {
        if swapped {
            toggle(matches, section);
        }
        let limbs = section.len().div_ceil(64);
        for first in (0..limbs).step_by(STRIPE) {
            let common = match limbs - first {
                ..=2 => stripe::<2>(simd, matches, first, kept, carries),
                _ => stripe::<STRIPE>(simd, matches, first, kept, carries),
            };
            lengths.iter_mut().zip(common).for_each(|(length, common)| *length += common);
        }
        if swapped {
            toggle(matches, section);
        }
    }
    lengths
}

/// The stripe of `N` limbs from `first`, with a column in each lane.
#[inline(always)]
fn stripe<const N: usize>(
    simd: impl Simd,
    matches: &Matches<u64>,
    first: usize,
    [a, b, c, d]: [&[u32]; CANDIDATES],
    carries: &mut [[u64; CANDIDATES]],
) -> [u32; CANDIDATES] {
    // A function of its own keeps the loop's pointers in registers.
    simd.vectorize(
        #[inline(always)]
        move || {
            let (reader, mut states) =
                (matches.reader(first..first + N), [[u64::MAX; CANDIDATES]; N]);
            let mask = |word| &reader(word).as_chunks::<N>().0[0];
            for (((&a, &b), (&c, &d)), carries) in a.iter().zip(b).zip(c.iter().zip(d)).zip(carries)
            {
                simd.four_subsequence_steps(
                    &mut states,
                    [mask(a), mask(b), mask(c), mask(d)],
                    carries,
                );
            }
            std::array::from_fn(|side| common(states.map(|limbs| limbs[side])))
        },
    )
}

#[inline(always)]
pub(super) fn common<const N: usize>(state: [u64; N]) -> u32 {
    state.iter().map(|limb| limb.count_zeros()).sum()
}
