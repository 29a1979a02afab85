//! An inverted index: for each word of a tile, the columns that hold it.

use foldhash::HashMap;

/// Groups `entries` by word, keeping their order within a word.
pub(super) fn by_word<T: Copy + Default>(entries: &[(u32, T)], mut visit: impl FnMut(u32, &[T])) {
    let mut numbers = HashMap::<u32, usize>::default();
    // Each word with, in turn, its count, its next free place and its end.
    let mut words: Vec<(u32, usize)> = Vec::new();
    let numbered: Vec<usize> = entries
        .iter()
        .map(|&(word, _)| {
            let number = *numbers.entry(word).or_insert_with(|| {
                words.push((word, 0));
                words.len() - 1
            });
            words[number].1 += 1;
            number
        })
        .collect();
    let mut total = 0;
    for (_, count) in &mut words {
        total += std::mem::replace(count, total);
    }
    let mut grouped = vec![T::default(); total];
    for (&(_, entry), number) in entries.iter().zip(numbered) {
        grouped[words[number].1] = entry;
        words[number].1 += 1;
    }
    let mut start = 0;
    for (word, end) in words {
        visit(word, &grouped[start..end]);
        start = end;
    }
}

/// A word's place in an index that stores common words as dense rows and the rest as lists.
#[derive(Clone, Copy, Default)]
struct Place {
    start: u32,
    listed: u16,
    dense_rows: u16,
    first_dense_row: u32,
}

/// The commonest words are looked up by number, and only the rest by hash.
const COMMON: usize = 4096;

/// What a tile holds of one word.
pub(super) struct Found<'a, T> {
    pub dense_rows: std::ops::Range<u32>,
    pub listed: &'a [T],
}

/// The dictionary and lists of one tile. The owner keeps the dense rows.
#[derive(Default)]
pub(super) struct Postings<T> {
    common: Vec<Place>,
    rare: HashMap<u32, Place>,
    lists: Vec<T>,
    dense_rows: u32,
}

impl<T> Postings<T> {
    /// Adds a word, giving it the next `dense_rows` rows and at most one entry a column.
    pub fn insert(&mut self, word: u32, dense_rows: u16, entries: impl IntoIterator<Item = T>) {
        let start = self.lists.len();
        self.lists.extend(entries);
        let listed = (self.lists.len() - start) as u16;
        let first_dense_row = self.dense_rows;
        let place = Place { start: start as u32, listed, dense_rows, first_dense_row };
        if (word as usize) < COMMON {
            self.common.resize(self.common.len().max(word as usize + 1), Place::default());
            self.common[word as usize] = place;
        } else {
            self.rare.insert(word, place);
        }
        self.dense_rows += u32::from(dense_rows);
    }

    pub fn dense_rows(&self) -> usize {
        self.dense_rows as usize
    }

    pub fn shrink_to_fit(&mut self) {
        self.lists.shrink_to_fit();
    }

    #[inline(always)]
    pub fn find(&self, word: u32) -> Option<Found<'_, T>> {
        let place = self.common.get(word as usize).or_else(|| self.rare.get(&word))?;
        Some(Found {
            dense_rows: place.first_dense_row..place.first_dense_row + u32::from(place.dense_rows),
            listed: &self.lists[place.start as usize..][..usize::from(place.listed)],
        })
    }
}
