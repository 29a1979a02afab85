//! A few columns' words side by side, without those that the rows in hand lack.

use std::array::from_fn;

use super::matches::Matches;
use crate::simd::{KEEP_SLACK, Simd};

/// Starts fetching a column's first words, ahead of [`Kept::fill`].
#[inline(always)]
pub(super) fn prefetch(simd: impl Simd, words: &[u32]) {
    for line in 0..5 {
        simd.prefetch(words.as_ptr().wrapping_add(16 * line));
    }
}

/// Room for `N` columns. Stepping them together hides the latency of each one's steps.
pub(super) struct Kept<const N: usize>([Vec<u32>; N]);

impl<const N: usize> Kept<N> {
    pub fn new() -> Self {
        Self(from_fn(|_| Vec::new()))
    }

    /// What is left of up to `N` columns, padded to one length with a word that matches nothing.
    /// `keep` copies what is left of one, and counts it.
    #[inline(always)]
    pub fn fill<'a>(
        &mut self,
        matches: &Matches<impl Copy + Default>,
        columns: impl Iterator<Item = &'a [u32]> + Clone,
        keep: impl Fn(&[u32], &mut [u32]) -> usize,
    ) -> [&[u32]; N] {
        let room = columns.clone().map(<[u32]>::len).max().unwrap_or(0) + 2 * KEEP_SLACK;
        if self.0[0].len() < room {
            self.0.iter_mut().for_each(|kept| kept.resize(room, 0));
        }
        let mut counts = [0; N];
        for ((count, kept), words) in counts.iter_mut().zip(&mut self.0).zip(columns) {
            *count = keep(words, kept);
        }
        let steps = counts.into_iter().max().unwrap_or(0);
        for (kept, mut end) in self.0.iter_mut().zip(counts) {
            // Padding by a generous fixed amount nearly always suffices, so the branch predicts.
            loop {
                kept[end..][..2 * KEEP_SLACK].fill(matches.absent_word());
                end += 2 * KEEP_SLACK;
                if end >= steps {
                    break;
                }
            }
        }
        from_fn(|side| &self.0[side][..steps])
    }
}
