//! An inverted index: for each word of a tile, the columns that hold it.

use foldhash::HashMap;

/// Groups `entries` by word, keeping their order within a word.
pub(super) fn by_word<T: Copy + Default>(entries: &[(u32, T)], mut visit: impl FnMut(u32, &[T])) {
    // Each word with, in turn, its count, its next free place and its end.
    let mut words: Vec<(u32, usize)> = Vec::new();
    // Each word's place there, counted from 1.
    let (mut common, mut rare) = (Vec::new(), HashMap::<u32, u32>::default());
    common.resize((8 * entries.len()).min(1 << 16), 0);
    let numbered: Vec<u32> = entries
        .iter()
        .map(|&(word, _)| {
            let number =
                common.get_mut(word as usize).unwrap_or_else(|| rare.entry(word).or_default());
            if *number == 0 {
                words.push((word, 0));
                *number = words.len() as u32;
            }
            words[*number as usize - 1].1 += 1;
            *number - 1
        })
        .collect();
    let mut total = 0;
    for (_, count) in &mut words {
        total += std::mem::replace(count, total);
    }
    let mut grouped = vec![T::default(); total];
    for (&(_, entry), number) in entries.iter().zip(numbered) {
        let (_, next) = &mut words[number as usize];
        grouped[*next] = entry;
        *next += 1;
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
    /// Counted from 1, and 0 if it has none.
    dense_row: u16,
}

/// The commonest words are looked up by number, and only the rest by hash.
const COMMON: usize = 4096;

/// What a tile holds of one word.
pub(super) struct Found<'a, T> {
    pub dense_row: Option<usize>,
    pub listed: &'a [T],
    /// The same, and then whatever follows it in the index.
    pub onwards: &'a [T],
}

/// The dictionary and lists of one tile. The owner keeps the dense rows.
#[derive(Default)]
pub(super) struct Postings<T> {
    common: Vec<Place>,
    rare: HashMap<u32, Place>,
    lists: Vec<T>,
    dense_rows: u16,
}

impl<T> Postings<T> {
    /// Adds a word, with at most one entry a column, and the next dense row if it is `dense`.
    pub fn insert(&mut self, word: u32, dense: bool, entries: impl IntoIterator<Item = T>) {
        let start = self.lists.len();
        self.lists.extend(entries);
        let listed = (self.lists.len() - start) as u16;
        self.dense_rows += u16::from(dense);
        let place =
            Place { start: start as u32, listed, dense_row: self.dense_rows * u16::from(dense) };
        if (word as usize) < COMMON {
            self.common.resize(self.common.len().max(word as usize + 1), Place::default());
            self.common[word as usize] = place;
        } else {
            self.rare.insert(word, place);
        }
    }

    /// Whether another word can have a dense row.
    pub fn has_dense_room(&self) -> bool {
        self.dense_rows < u16::MAX
    }

    pub fn dense_rows(&self) -> usize {
        self.dense_rows as usize
    }

    /// Ends the index, with `spare` entries past the last list.
    pub fn pad(&mut self, spare: usize)
    where
        T: Clone + Default,
    {
        self.lists.resize(self.lists.len() + spare, T::default());
        self.lists.shrink_to_fit();
    }

    #[inline(always)]
    pub fn find(&self, word: u32) -> Option<Found<'_, T>> {
        let place = self.common.get(word as usize).or_else(|| self.rare.get(&word))?;
        let onwards = &self.lists[place.start as usize..];
        Some(Found {
            dense_row: usize::from(place.dense_row).checked_sub(1),
            listed: &onwards[..usize::from(place.listed)],
            onwards,
        })
    }
}
