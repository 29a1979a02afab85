//! One row of any length against a few chosen columns, interleaved to hide each step's latency.

use std::array::from_fn;

use super::slots::Slots;
use crate::simd::{KEEP_SLACK, Simd};
use crate::similarity::Corpus;

/// The columns in one call.
pub(super) const CANDIDATES: usize = 4;

/// The 64-bit limbs in a stripe. A longer row goes stripe by stripe, passing carries on.
const LIMBS: usize = 4;
const STRIPE: usize = 64 * LIMBS;

pub(super) struct ManyColumns<'a> {
    corpus: &'a Corpus,
    row: Option<u32>,
    slots: Slots,
    /// By slot: where the stripe in hand holds that word.
    masks: Vec<[u64; LIMBS]>,
    kept: [Vec<u32>; CANDIDATES],
    carries: [Vec<bool>; CANDIDATES],
}

impl<'a> ManyColumns<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        Self {
            corpus,
            row: None,
            // The word past the vocabulary is in no row, and pads the shorter columns.
            slots: Slots::new(corpus.vocabulary() + 1),
            masks: Vec::new(),
            kept: Default::default(),
            carries: Default::default(),
        }
    }

    #[inline]
    pub fn set_row(&mut self, row: u32) {
        if self.row.replace(row) != Some(row) {
            self.load(self.corpus.words(row));
        }
    }

    fn load(&mut self, words: &[u32]) {
        self.slots.clear();
        self.slots.add(words);
        self.masks.clear();
        self.masks.resize(self.slots.len(), [0; LIMBS]);
        if words.len() <= STRIPE {
            self.toggle(words);
        }
    }

    /// Puts a stripe into the masks, or takes it out again.
    fn toggle(&mut self, stripe: &[u32]) {
        for (place, &word) in stripe.iter().enumerate() {
            self.masks[self.slots.get(word)][place / 64 % LIMBS] ^= 1 << (place % 64);
        }
    }

    /// The row's common length with each of up to [`CANDIDATES`] reports.
    pub fn lengths(&mut self, simd: impl Simd, reports: &[u32]) -> [u32; CANDIDATES] {
        simd.vectorize(
            #[inline(always)]
            || {
                let counts = self.keep(simd, reports);
                let row = self.row.map_or(&[][..], |row| self.corpus.words(row));
                match row.len() {
                    ..=64 => self.interleaved::<1>(counts),
                    65..=128 => self.interleaved::<2>(counts),
                    129..=STRIPE => self.interleaved::<LIMBS>(counts),
                    _ => self.striped(row, counts),
                }
            },
        )
    }

    /// Drops from each report the words that the row lacks, and counts what is left.
    #[inline(always)]
    fn keep(&mut self, simd: impl Simd, reports: &[u32]) -> [usize; CANDIDATES] {
        let longest =
            reports.iter().map(|&report| self.corpus.words(report).len()).max().unwrap_or(0);
        if self.kept[0].len() < longest + KEEP_SLACK {
            self.kept.iter_mut().for_each(|kept| kept.resize(longest + KEEP_SLACK, 0));
        }
        let mut counts = [0; CANDIDATES];
        for ((count, kept), &report) in counts.iter_mut().zip(&mut self.kept).zip(reports) {
            *count = self.slots.keep(simd, self.corpus.words(report), kept);
        }
        counts
    }

    #[inline(always)]
    fn interleaved<const N: usize>(&mut self, counts: [usize; CANDIDATES]) -> [u32; CANDIDATES] {
        let steps = counts.into_iter().max().unwrap_or(0);
        let padding = [self.corpus.vocabulary() as u32; KEEP_SLACK];
        for (kept, count) in self.kept.iter_mut().zip(counts) {
            let mut end = count;
            loop {
                kept[end..][..KEEP_SLACK].copy_from_slice(&padding);
                end += KEEP_SLACK;
                if end >= steps {
                    break;
                }
            }
        }
        let kept: [&[u32]; CANDIDATES] = from_fn(|lane| &self.kept[lane][..steps]);
        let mut states = [[u64::MAX; N]; CANDIDATES];
        for index in 0..steps {
            for (state, kept) in states.iter_mut().zip(kept) {
                step(state, &self.masks[self.slots.get(kept[index])], false);
            }
        }
        from_fn(|lane| common(&states[lane]))
    }

    #[inline(always)]
    fn striped(&mut self, row: &[u32], counts: [usize; CANDIDATES]) -> [u32; CANDIDATES] {
        for ((kept, carries), count) in self.kept.iter_mut().zip(&mut self.carries).zip(counts) {
            kept[..count].iter_mut().for_each(|word| *word = self.slots.get(*word) as u32);
            carries.clear();
            carries.resize(count, false);
        }
        let mut lengths = [0; CANDIDATES];
        for stripe in row.chunks(STRIPE) {
            self.toggle(stripe);
            for ((length, slots), carries) in
                lengths.iter_mut().zip(&self.kept).zip(&mut self.carries)
            {
                let mut state = [u64::MAX; LIMBS];
                for (carry, &slot) in carries.iter_mut().zip(slots) {
                    *carry = step(&mut state, &self.masks[slot as usize], *carry);
                }
                *length += common(&state);
            }
            self.toggle(stripe);
        }
        lengths
    }
}

#[inline(always)]
fn step<const N: usize>(state: &mut [u64; N], mask: &[u64; LIMBS], mut carry: bool) -> bool {
    for (limb, &mask) in state.iter_mut().zip(mask) {
        let (matched, sum);
        matched = *limb & mask;
        (sum, carry) = limb.carrying_add(matched, carry);
        *limb = sum | (*limb ^ matched);
    }
    carry
}

#[inline(always)]
fn common(state: &[u64]) -> u32 {
    state.iter().map(|limb| limb.count_zeros()).sum()
}
