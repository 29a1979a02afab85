//! Numbers the distinct words of the rows in hand, so that their match masks fit a small table.

use crate::simd::{KEEP_SLACK, Simd, WordFilter};

/// Slot 0 stands for every word that the rows lack.
pub(super) struct Slots {
    /// By word; its length is a power of two, so that a masked index needs no bounds check.
    slots: Vec<u32>,
    words: Vec<u32>,
    filter: WordFilter,
}

impl Slots {
    pub fn new(vocabulary: usize) -> Self {
        Self {
            slots: vec![0; vocabulary.next_power_of_two()],
            words: Vec::new(),
            filter: WordFilter::default(),
        }
    }

    pub fn clear(&mut self) {
        for word in self.words.drain(..) {
            self.slots[word as usize] = 0;
        }
        self.filter = WordFilter::default();
    }

    /// The number of slots, slot 0 included.
    pub fn len(&self) -> usize {
        self.words.len() + 1
    }

    pub fn add(&mut self, words: &[u32]) {
        let mut count = self.words.len();
        self.words.resize(count + words.len(), 0);
        for &word in words {
            // Whether a word is new is as good as random, so this does not branch on it.
            let slot = &mut self.slots[word as usize];
            let new = *slot == 0;
            self.words[count] = word;
            count += usize::from(new);
            *slot += u32::from(new) * count as u32;
            self.filter[word as usize / 32 % 32] |= 1 << (word % 32);
        }
        self.words.truncate(count);
    }

    #[inline(always)]
    pub fn get(&self, word: u32) -> usize {
        self.slots[word as usize & (self.slots.len() - 1)] as usize
    }

    /// Copies to the start of `kept` the words that have a slot, with a few others, and counts them.
    #[inline(always)]
    pub fn keep(&self, simd: impl Simd, words: &[u32], kept: &mut [u32]) -> usize {
        debug_assert!(kept.len() >= words.len() + KEEP_SLACK);
        simd.keep_marked(words, &self.filter, kept)
    }
}
