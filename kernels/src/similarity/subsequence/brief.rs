//! A short row against short columns, whose words are held in 16 bits.
//!
//! Only about a third of a candidate's words are in the row. At this width a vector finds those
//! for much less than stepping through the others would cost, and each indexes its mask directly.

use std::array::from_fn;
use std::ops::Range;

use super::many_columns::{CANDIDATES, common};
use crate::simd::{Aligned, CODES, CodeFilter, Simd};
use crate::similarity::Corpus;
use crate::similarity::columns::{COLUMNS, Column, Columns};

/// The most words in a row: two limbs.
pub(super) const LONGEST_ROW: usize = 128;

/// The most words in a column. Longer ones seldom enter the list of so short a row.
const LONGEST_COLUMN: usize = BLOCKS * CODES;
const BLOCKS: usize = 8;

/// The columns in one call.
pub(super) const AT_ONCE: usize = 8 * CANDIDATES;

/// The commonest so many words have a code each. All the others share the codes that are left.
const OWN_CODES: u32 = (1 << 15) - 1 - SHARED_CODES;
const SHARED_CODES: u32 = 1 << 10;

/// Where a word's two limbs are among the masks. No word has 0, which pads.
#[inline(always)]
fn code(word: u32) -> u16 {
    2 * (word.min(OWN_CODES + word % SHARED_CODES) as u16 + 1)
}

/// All that a candidate needs but its words, in one read from memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Head {
    report: u32,
    first_block: u16,
    length: u16,
}

impl Head {
    #[inline(always)]
    pub fn column(self) -> Column {
        Column { report: self.report, length: self.length.into() }
    }
}

/// A tile's short columns, which are its first, as codes.
pub(in crate::similarity) struct Text {
    blocks: Vec<Aligned<[u16; CODES]>>,
    pub(super) heads: Vec<Head>,
}

impl Text {
    pub fn new(corpus: &Corpus, columns: &Columns) -> Self {
        const { assert!(COLUMNS * BLOCKS <= u16::MAX as usize) };
        let short = &columns.spans[..columns.no_longer_than(LONGEST_COLUMN as u32) as usize];
        let mut blocks = Vec::with_capacity(short.iter().map(|it| it.len().div_ceil(CODES)).sum());
        let head = |(span, &report): (&Range<usize>, _)| {
            let first_block = blocks.len() as u16;
            blocks.extend(corpus.span(span).chunks(CODES).map(|words| {
                let mut block = [0; CODES];
                block.iter_mut().zip(words).for_each(|(place, &word)| *place = code(word));
                Aligned(block)
            }));
            Head { report, first_block, length: span.len() as u16 }
        };
        let heads = short.iter().zip(&columns.reports).map(head).collect();
        Self { blocks, heads }
    }

    #[inline(always)]
    fn blocks(&self, head: Head) -> &[Aligned<[u16; CODES]>] {
        let first = usize::from(head.first_block);
        &self.blocks[first..first + usize::from(head.length).div_ceil(CODES)]
    }

    /// Starts fetching a column's first words.
    #[inline(always)]
    pub(super) fn prefetch(&self, simd: impl Simd, head: Head) {
        for block in 0..3 {
            simd.prefetch(self.blocks.as_ptr().wrapping_add(usize::from(head.first_block) + block));
        }
    }
}

/// A column's codes that the row may have, and room for padding.
type Kept = [u16; LONGEST_COLUMN + CODES];

pub(super) struct Brief<'a> {
    row: &'a [u32],
    codes: [u16; LONGEST_ROW],
    /// The row's. Any code can index it.
    masks: Box<[u64; (1 << 16) + 1]>,
    filter: CodeFilter,
    kept: Box<[Kept; AT_ONCE]>,
    counts: [usize; AT_ONCE],
}

impl<'a> Brief<'a> {
    pub fn new() -> Self {
        Self {
            row: &[],
            codes: [0; LONGEST_ROW],
            masks: bytemuck::zeroed_box(),
            filter: CodeFilter::default(),
            kept: bytemuck::zeroed_box(),
            counts: [0; AT_ONCE],
        }
    }

    #[inline(always)]
    fn load(&mut self, simd: impl Simd, row: &'a [u32]) {
        let masks = &mut *self.masks;
        self.codes[..self.row.len()].iter().for_each(|&code| masks[code.into()..][..2].fill(0));
        self.codes.iter_mut().zip(row).for_each(|(place, &word)| *place = code(word));
        for (limb, codes) in self.codes[..row.len()].chunks(64).enumerate() {
            for (bit, &code) in codes.iter().enumerate() {
                masks[usize::from(code) + limb % 2] |= 1 << bit;
            }
        }
        (self.row, self.filter) = (row, CodeFilter::new(simd, &self.codes[..row.len()]));
    }

    /// A bound on the common length of `row` with each of up to [`AT_ONCE`] columns of `text`.
    #[inline(always)]
    pub fn bounds(
        &mut self,
        simd: impl Simd,
        row: &'a [u32],
        text: &Text,
        columns: &[Head],
    ) -> [u32; AT_ONCE] {
        if !std::ptr::eq(row, self.row) {
            self.load(simd, row);
        }
        // Two passes, since one would wait for each mask before it could look at the next block.
        let (filter, mut passed) = (self.filter, [[0; BLOCKS]; AT_ONCE]);
        for (passed, &column) in passed.iter_mut().zip(columns) {
            for (passed, block) in passed.iter_mut().zip(text.blocks(column)) {
                *passed = simd.filtered(&block.0, &filter);
            }
        }
        self.counts = [0; AT_ONCE];
        let lanes = self.kept.iter_mut().zip(&mut self.counts);
        for ((kept, total), (passed, &column)) in lanes.zip(passed.iter().zip(columns)) {
            let mut count = 0;
            for (&passed, block) in passed.iter().zip(text.blocks(column)) {
                let room = &mut kept[count % LONGEST_COLUMN..].as_chunks_mut().0[0];
                simd.compress(&block.0, passed, room);
                count += passed.count_ones() as usize;
            }
            kept[count..][..CODES].fill(0);
            *total = count;
        }
        let mut bounds = [0; AT_ONCE];
        for first in (0..columns.len()).step_by(2 * CANDIDATES) {
            let (kept, counts) = (&mut self.kept[first..], &self.counts[first..]);
            let (masks, bounds) = (&self.masks, &mut bounds[first..]);
            match (row.len(), columns.len() - first) {
                (..=64, ..=CANDIDATES) => steps::<1, 1>(simd, masks, kept, counts, bounds),
                (..=64, _) => steps::<1, 2>(simd, masks, kept, counts, bounds),
                (_, ..=CANDIDATES) => steps::<2, 1>(simd, masks, kept, counts, bounds),
                (_, _) => steps::<2, 2>(simd, masks, kept, counts, bounds),
            }
        }
        bounds
    }

    /// Whether the last call's bound at `place` is the common length itself, as it is unless words
    /// that share a code may have matched.
    #[inline(always)]
    pub fn is_exact(&self, place: usize) -> bool {
        // Whole blocks, since padding follows, and their number is easier to predict.
        let blocks = &self.kept[place].as_chunks::<CODES>().0[..self.counts[place].div_ceil(CODES)];
        blocks.iter().all(|codes| codes.iter().fold(0, |most, &it| most.max(it)) < code(OWN_CODES))
    }
}

/// Bounds the first `V` vectors of columns, for a row of `N` limbs. Each step waits for the one
/// before, and a second vector fills that wait.
///
/// A lane with no column holds stale codes, and gives anything.
#[inline(always)]
fn steps<const N: usize, const V: usize>(
    simd: impl Simd,
    masks: &[u64; (1 << 16) + 1],
    kept: &mut [Kept],
    counts: &[usize],
    bounds: &mut [u32],
) {
    let (kept, counts) = (&mut kept[..V * CANDIDATES], &counts[..V * CANDIDATES]);
    let steps = counts.iter().copied().fold(0, usize::max).next_multiple_of(2).min(LONGEST_COLUMN);
    if steps > counts.iter().copied().fold(usize::MAX, usize::min) + CODES {
        kept.iter_mut().zip(counts).for_each(|(kept, &count)| kept[count..steps].fill(0));
    }
    let mut states = [[[u64::MAX; CANDIDATES]; N]; V];
    for first in (0..steps).step_by(2) {
        for step in [first, first + 1] {
            for (states, kept) in states.iter_mut().zip(kept.as_chunks::<CANDIDATES>().0) {
                let mask = |side: usize| &masks[kept[side][step].into()..][..N].as_chunks().0[0];
                simd.four_subsequence_steps(states, from_fn(mask), &mut [0; CANDIDATES]);
            }
        }
    }
    for (bounds, states) in bounds.as_chunks_mut::<CANDIDATES>().0.iter_mut().zip(states) {
        *bounds = from_fn(|side| common(states.map(|limbs| limbs[side])));
    }
}
