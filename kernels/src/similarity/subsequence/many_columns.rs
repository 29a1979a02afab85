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

/// The longest row whose state stays in registers with a column in each lane.
const SHORT: usize = 256;

/// A long row would fill a [`WordFilter`](crate::simd::WordFilter), which vectors can search.
const MARKS: usize = 8192;

pub(super) struct ManyColumns<'a> {
    row: &'a [u32],
    /// The whole row if it is one section; otherwise empty between calls.
    matches: Matches<u64>,
    kept: Kept<CANDIDATES>,
    /// 1 for each of the row's words, by remainder. Unlike the masks, it stays in cache.
    marks: Box<[u8; MARKS]>,
    carries: Vec<[u64; CANDIDATES]>,
}

impl<'a> ManyColumns<'a> {
    pub fn new(corpus: &Corpus) -> Self {
        Self {
            row: &[],
            matches: Matches::new(corpus),
            kept: Kept::new(),
            marks: Box::new([0; MARKS]),
            carries: Vec::new(),
        }
    }

    fn load(&mut self, row: &'a [u32]) {
        let before = std::mem::replace(&mut self.row, row);
        before.iter().for_each(|&word| self.marks[word as usize % MARKS] = 0);
        row.iter().for_each(|&word| self.marks[word as usize % MARKS] = 1);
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
        let marked = |words: &[u32], kept: &mut [u32]| keep(&self.marks, words, kept);
        simd.vectorize(
            #[inline(always)]
            || {
                let kept = self.kept.fill(&self.matches, columns.into_iter(), marked);
                by_stripes(simd, &mut self.matches, kept, row, &mut self.carries)
            },
        )
    }
}

/// Copies the marked among `words` to `kept`, and counts them.
#[inline(always)]
fn keep(marks: &[u8; MARKS], words: &[u32], kept: &mut [u32]) -> usize {
    let (eights, rest) = words.as_chunks::<8>();
    let mut count = 0;
    for eight in eights {
        let (places, mut new) = (&mut kept[count..count + 8], 0);
        for &word in eight {
            places[new % 8] = word;
            new += usize::from(marks[word as usize % MARKS]);
        }
        count += new;
    }
    for &word in rest {
        kept[count] = word;
        count += usize::from(marks[word as usize % MARKS]);
    }
    count
}

/// Puts a section into the masks, or takes it out again.
fn toggle(matches: &mut Matches<u64>, section: &[u32]) {
    for (place, &word) in section.iter().enumerate() {
        matches.get_mut(word)[place / 64] ^= 1 << (place % 64);
    }
}

/// Goes stripe by stripe, passing each step's carry on to the next stripe.
#[inline(always)]
fn by_stripes<S: Simd>(
    simd: S,
    matches: &mut Matches<u64>,
    kept: [&[u32]; CANDIDATES],
    row: &[u32],
    carries: &mut Vec<[u64; CANDIDATES]>,
) -> [u32; CANDIDATES] {
    carries.clear();
    carries.resize(kept[0].len(), [0; CANDIDATES]);
    let (mut lengths, swapped) = ([0; CANDIDATES], row.len() > SECTION);
    let in_lanes = S::STEPS_IN_LANES || row.len() <= SHORT;
    for section in row.chunks(SECTION) {
        if swapped {
            toggle(matches, section);
        }
        let limbs = section.len().div_ceil(64);
        for first in (0..limbs).step_by(if in_lanes { 4 } else { STRIPE / 64 }) {
            let common = match limbs - first {
                _ if !in_lanes => by_limbs(simd, matches, first, kept, carries),
                ..=2 => by_columns::<2>(simd, matches, first, kept, carries),
                _ => by_columns::<4>(simd, matches, first, kept, carries),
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
fn by_columns<const N: usize>(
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

/// The stripe of eight limbs from `first`, with a limb in each lane.
#[inline(always)]
fn by_limbs(
    simd: impl Simd,
    matches: &Matches<u64>,
    first: usize,
    kept: [&[u32]; CANDIDATES],
    carries: &mut [[u64; CANDIDATES]],
) -> [u32; CANDIDATES] {
    let kept = kept.map(|kept| &kept[..carries.len()]);
    let (mask, mut states) = (matches.reader(first..first + 8), [[u64::MAX; 8]; CANDIDATES]);
    for (index, carries) in carries.iter_mut().enumerate() {
        for side in 0..CANDIDATES {
            let mask = &mask(kept[side][index]).as_chunks().0[0];
            carries[side] =
                simd.subsequence_step(&mut states[side], mask, carries[side] != 0).into();
        }
    }
    states.map(common)
}

#[inline(always)]
pub(super) fn common<const N: usize>(state: [u64; N]) -> u32 {
    state.iter().map(|limb| limb.count_zeros()).sum()
}
