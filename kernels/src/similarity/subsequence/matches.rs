//! The match masks of the rows in hand, by word.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::similarity::Corpus;

/// Gives each distinct word of the rows a run of limbs, so that the masks make a small table.
/// Every other word shares the first run, which stays empty.
pub(super) struct Matches<Limb> {
    /// By word, where its limbs start. The length is a power of two, with room past the vocabulary
    /// for a guest's new words and then for the absent one.
    starts: Vec<u32>,
    /// The words whose start is not zero.
    words: Vec<u32>,
    /// Every start is at least `width` short of the end of this.
    limbs: Vec<Limb>,
    width: usize,
}

impl<Limb: Copy + Default> Matches<Limb> {
    pub fn new(corpus: &Corpus) -> Self {
        let starts = vec![0; (corpus.vocabulary() + 2).next_power_of_two()];
        Self { starts, words: Vec::new(), limbs: Vec::new(), width: 0 }
    }

    /// Starts afresh, with `width` empty limbs for each word of `rows`.
    pub fn reset<'a>(&mut self, width: usize, rows: impl Iterator<Item = &'a [u32]> + Clone) {
        for word in self.words.drain(..) {
            self.starts[word as usize] = 0;
        }
        self.words.resize(rows.clone().map(<[u32]>::len).sum(), 0);
        let mut count = 0;
        for &word in rows.flatten() {
            // Whether a word is new is as good as random, so this does not branch on it.
            let start = &mut self.starts[word as usize];
            let new = *start == 0;
            self.words[count] = word;
            count += usize::from(new);
            *start += u32::from(new) * (count * width) as u32;
        }
        self.words.truncate(count);
        self.limbs.clear();
        self.limbs.resize((count + 1) * width, Limb::default());
        self.width = width;
    }

    /// The limbs of one of the rows' own words.
    #[inline(always)]
    pub fn get_mut(&mut self, word: u32) -> &mut [Limb] {
        &mut self.limbs[self.starts[word as usize] as usize..][..self.width]
    }

    /// A function from any word to `part` of its limbs.
    #[inline(always)]
    pub fn reader<'a>(&'a self, part: Range<usize>) -> impl Fn(u32) -> &'a [Limb] + Copy {
        assert!(part.start <= part.end && part.end <= self.width);
        let count = part.len();
        let (starts, limbs, last) =
            (&self.starts[..], &self.limbs[part.start..], self.absent_word());
        #[inline(always)]
        move |word| {
            // SAFETY: `last` is the last index of `starts`, and masking gives no more than it.
            // `reset` leaves `width` limbs after every start, and `part` lies within them.
            // Checks here would double the instructions in a step.
            unsafe {
                let start = *starts.get_unchecked((word & last) as usize) as usize;
                limbs.get_unchecked(start..start + count)
            }
        }
    }

    /// A word past the vocabulary, so one that no row has.
    #[inline(always)]
    pub fn absent_word(&self) -> u32 {
        (self.starts.len() - 1) as u32
    }
}
