//! The common subsequence and substring of two reports' first words, whose places fit one integer.

use crate::similarity::Common;

/// The words of a report that are compared.
pub const HEAD_WORDS: usize = u128::BITS as usize;

#[inline(always)]
pub(super) fn of(words: &[u32]) -> &[u32] {
    &words[..words.len().min(HEAD_WORDS)]
}

/// Where each word is in a row. A word is known by its slot, which is 0 if the row lacks it.
pub(super) struct Places<'a> {
    /// The slot of each of the row's words.
    slots: Vec<u8>,
    row: &'a [u32],
    masks: [u128; HEAD_WORDS + 1],
}

impl<'a> Places<'a> {
    /// `slot` takes a word and a free slot. It gives the word's earlier slot, or else that one,
    /// or 0 for a word that must match nothing.
    pub fn new(row: &'a [u32], mut slot: impl FnMut(u32, u8) -> u8) -> Self {
        let slots = Vec::from_iter(of(row).iter().zip(1..).map(|(&word, free)| slot(word, free)));
        let mut masks = [0; HEAD_WORDS + 1];
        for (place, &slot) in slots.iter().enumerate() {
            masks[usize::from(slot)] |= 1 << place;
        }
        Self { slots, row: of(row), masks }
    }

    #[inline(always)]
    pub fn compare(&self, column: &[u32], slot: impl Fn(u32) -> u8) -> Common {
        let column = of(column);
        // Every word is written down, and counted only if it is shared: a branch would miss often.
        let (mut shared, mut count) = ([[0; 2]; HEAD_WORDS], 0);
        for (place, &word) in column.iter().enumerate() {
            let slot = slot(word);
            shared[count % HEAD_WORDS] = [place as u8, slot];
            count += usize::from(slot != 0);
        }
        let Some(&[first, slot]) = shared[..count].first() else { return Common::default() };
        let row_start = self.masks[usize::from(slot)].trailing_zeros();
        let mut common =
            Common { subsequence: 0, substring: 1, row_start, column_start: first.into() };

        // `pairs` are the row's places that end the same two words as the column's place does.
        let (mut state, mut pairs, mut last_mask, mut last_place) = (u128::MAX, 0_u128, 0_u128, 0);
        for &[place, slot] in &shared[..count] {
            let mask = self.masks[usize::from(slot)];
            state = state.wrapping_add(state & mask) | (state & !mask);
            let continued = pairs << 1;
            pairs = mask & last_mask << 1 & u128::from(place == last_place + 1).wrapping_neg();
            (last_mask, last_place) = (mask, place);
            let mut new = pairs & !continued;
            while new != 0 {
                self.follow(new.trailing_zeros() - 1, column, u32::from(place) - 1, &mut common);
                new &= new - 1;
            }
        }
        Common { subsequence: state.count_zeros(), ..common }
    }

    /// Measures the run that starts at two places, and keeps it if it is the longest so far.
    #[inline(always)]
    fn follow(&self, row_start: u32, column: &[u32], column_start: u32, common: &mut Common) {
        let row = self.row.iter().zip(&self.slots).skip(row_start as usize);
        let words = row.zip(&column[column_start as usize..]);
        let substring = words.take_while(|&((a, &slot), b)| a == b && slot != 0).count() as u32;
        if substring > common.substring {
            *common = Common { substring, row_start, column_start, ..*common };
        }
    }
}
