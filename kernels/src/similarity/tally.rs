//! Bounds a row's score with every column of a tile, in one byte for each.
//!
//! Both bounds, the words shared and the cosine, add an amount for each word of the row that
//! depends only on how often the column has that word. So one index of counts serves both. A
//! common word is a row of three-bit counts, which a byte shuffle turns into amounts 64 at a time;
//! a rare word, or a higher count, is in a list.

use super::bags::{Bag, Bags, MANY};
use super::columns::{COLUMNS, Columns, GROUP};
use super::postings::{Postings, by_word};
use super::weights::Weighting;
use crate::simd::{Aligned, Amounts, COUNT_ROWS, Simd};

/// A word in more than one column in this many is cheaper as a dense row than as a list.
const DENSE_SHARE: usize = 64;

/// The columns whose counts share one vector.
const STRIP: usize = 2 * GROUP;

/// The words of a row that are looked up together.
const WORDS: usize = 16 * COUNT_ROWS;

/// The entries of a list that are weighed at once.
const CHUNK: usize = 16;

/// The bytes between two arrays of sums.
const GAP: usize = 1024;

/// A column's count of a word, and the weight of that count, above the column's number.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry(u32);

impl Entry {
    /// The bits of fraction in [`weight`](Self::weight).
    pub const FRACTION: u32 = 4;

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0 >> 24
    }

    /// [`Weighting::of_count`], rounded up.
    #[inline(always)]
    pub fn weight(self) -> u32 {
        self.0 >> 12 & 0xfff
    }

    #[inline(always)]
    fn column(self) -> u32 {
        self.0 % COLUMNS as u32
    }
}

/// What one word of a row adds to each of a column's `S` sums.
pub(super) trait Gain<const S: usize = 1>: Copy {
    fn by_count(self) -> [Amounts; S];
    fn by_entry(self, entry: Entry) -> [u32; S];

    /// Each entry's amounts, from the highest byte down, above its column.
    #[inline(always)]
    fn by_entries(self, entries: [Entry; CHUNK]) -> [u32; CHUNK] {
        let mut listed = [0; CHUNK];
        for lane in 0..CHUNK {
            listed[lane] = entries[lane].column();
            for (number, amount) in self.by_entry(entries[lane]).into_iter().enumerate() {
                listed[lane] |= amount.min(MANY.into()) << (24 - 8 * number);
            }
        }
        listed
    }
}

/// A row's own count of a word. Its sums are the words shared, with repeats: a bound on any
/// common length.
impl Gain for u8 {
    #[inline(always)]
    fn by_count(self) -> [Amounts; 1] {
        const LEVELLED: [Amounts; 8] = {
            let mut table = [[0; 8]; 8];
            let mut cell = 0;
            while cell < 64 {
                let (own, count) = (cell / 8, cell % 8);
                table[own][count] = if own < count { own } else { count } as u8;
                cell += 1;
            }
            table
        };
        [LEVELLED[usize::from(self.min(7))]]
    }

    #[inline(always)]
    fn by_entry(self, entry: Entry) -> [u32; 1] {
        [entry.count().min(u32::from(self))]
    }
}

impl<A: Gain, B: Gain> Gain<2> for (A, B) {
    #[inline(always)]
    fn by_count(self) -> [Amounts; 2] {
        [self.0.by_count()[0], self.1.by_count()[0]]
    }

    #[inline(always)]
    fn by_entry(self, entry: Entry) -> [u32; 2] {
        [self.0.by_entry(entry)[0], self.1.by_entry(entry)[0]]
    }
}

pub(super) struct Index {
    /// Its lists are padded by a chunk.
    postings: Postings<Entry>,
    /// Every dense row, and then an empty one.
    counts: Vec<Aligned<[u8; GROUP]>>,
    strips: usize,
}

impl Index {
    pub fn new(bags: &Bags, columns: &Columns, weighting: Weighting) -> Self {
        let high_bits: [u32; 256] = std::array::from_fn(|count| {
            let weight = weighting.of_count(count as u32) * f64::from(1 << Entry::FRACTION);
            (count as u32) << 24 | (weight.ceil() as u32) << 12
        });
        let mut terms = Vec::with_capacity(bags.words().len());
        for (column, &report) in (0..).zip(&columns.reports) {
            let bag = bags.get((report - columns.span.start) as usize);
            let entry = |&count| Entry(high_bits[usize::from(count)] | column);
            terms.extend(bag.words.iter().copied().zip(bag.counts.iter().map(entry)));
        }
        let strips = columns.len().div_ceil(STRIP);
        let (mut postings, mut counts) = (Postings::default(), Vec::new());
        let empty_row = std::iter::repeat_n(Aligned([0; GROUP]), strips);
        by_word(&terms, |word, entries| {
            if entries.len() * DENSE_SHARE <= strips * STRIP || !postings.has_dense_room() {
                return postings.insert(word, false, entries.iter().copied());
            }
            let first = counts.len();
            counts.extend(empty_row.clone());
            let fits = |entry: &Entry| (entry.count() as usize) < size_of::<Amounts>();
            for entry in entries.iter().copied().filter(fits) {
                let column = entry.column() as usize;
                counts[first + column / STRIP].0[column % GROUP] |=
                    (entry.count() as u8) << (column / GROUP % 2 * 4);
            }
            postings.insert(word, true, entries.iter().copied().filter(|entry| !fits(entry)));
        });
        postings.pad(CHUNK);
        counts.extend(empty_row);
        counts.shrink_to_fit();
        Self { postings, counts, strips }
    }
}

/// Room for one or two sums for each column. Two cost far less than twice one.
pub(super) struct Tally<const S: usize = 1> {
    /// With a gap, since a load waits for any store that is a whole number of pages away.
    sums: Box<[Aligned<[u8; COLUMNS + GAP]>; S]>,
    /// Amounts above their columns, from all the row's lists: one loop adds them, so that the
    /// lists' lengths cost few missed branches.
    listed: Box<[u32; COLUMNS + CHUNK]>,
}

impl Tally {
    /// The words that `bag` shares with each of the first `columns` columns, up to [`MANY`],
    /// padded to whole groups.
    pub fn shared(
        &mut self,
        simd: impl Simd,
        index: &Index,
        bag: Bag<'_>,
        columns: usize,
    ) -> &mut [u8] {
        let [shared] = self.sum(simd, index, bag.words, |place| bag.counts[place], columns);
        shared
    }
}

impl<const S: usize> Tally<S> {
    pub fn new() -> Self {
        const { assert!(S <= 2, "a listed entry has room for two amounts") };
        Self {
            sums: Box::new([Aligned([0; COLUMNS + GAP]); S]),
            listed: Box::new([0; COLUMNS + CHUNK]),
        }
    }

    /// As [`shared`](Tally::shared), for the `gain` of each place in `words`. A sum may be too
    /// high, unless it is zero.
    pub fn sum<G: Gain<S>>(
        &mut self,
        simd: impl Simd,
        index: &Index,
        words: &[u32],
        gain: impl Fn(usize) -> G,
        columns: usize,
    ) -> [&mut [u8]; S] {
        simd.vectorize(
            #[inline(always)]
            || {
                let strips = columns.div_ceil(STRIP);
                self.sums.iter_mut().for_each(|sums| sums.0[..strips * STRIP].fill(0));
                let empty = (index.counts.len() - index.strips, [Amounts::default(); S]);
                for (first, words) in (0..).step_by(WORDS).zip(words.chunks(WORDS)) {
                    // All are looked up first, so that the lists arrive while the rows are added.
                    let (mut dense, mut rows) = ([(0, 0); WORDS], 0);
                    let (mut lists, mut count) = ([(&[][..], 0, 0); WORDS], 0);
                    for (place, &word) in (first..).zip(words) {
                        let Some(found) = index.postings.find(word) else { continue };
                        dense[rows % WORDS] = (found.dense_row.unwrap_or(0), place as u32);
                        rows += usize::from(found.dense_row.is_some());
                        simd.prefetch(found.listed.as_ptr());
                        simd.prefetch(found.listed.as_ptr().wrapping_add(CHUNK - 1));
                        lists[count % WORDS] =
                            (found.onwards, found.listed.len() as u32, place as u32);
                        count += usize::from(!found.listed.is_empty());
                    }
                    for dense in dense[..rows].chunks(COUNT_ROWS) {
                        let mut pass = [empty; COUNT_ROWS];
                        for (word, &(row, place)) in pass.iter_mut().zip(dense) {
                            *word = (row * index.strips, gain(place as usize).by_count());
                        }
                        self.add_dense(simd, index, pass, strips);
                    }
                    self.add_lists(&lists[..count], &gain);
                }
            },
        );
        self.sums.each_mut().map(|sums| &mut sums.0[..columns.next_multiple_of(GROUP)])
    }

    /// Each word is where its counts start, and what they add.
    #[inline(always)]
    fn add_dense(
        &mut self,
        simd: impl Simd,
        index: &Index,
        words: [(usize, [Amounts; S]); COUNT_ROWS],
        strips: usize,
    ) {
        let row = |word: usize| &index.counts[words[word].0..][..strips];
        let rows = row(0).iter().zip(row(1)).zip(row(2).iter().zip(row(3)));
        let (sums, amounts) = (&mut *self.sums, words.map(|(_, amounts)| amounts));
        for (strip, ((a, b), (c, d))) in (0..COLUMNS / STRIP).zip(rows) {
            let sums = sums.each_mut().map(|sums| &mut sums.0.as_chunks_mut().0[strip]);
            simd.add_amounts(sums, [&a.0, &b.0, &c.0, &d.0], &amounts);
        }
    }

    /// Each list is its entries and those that follow them, their number, and its word's place.
    #[inline(always)]
    fn add_lists<G: Gain<S>>(&mut self, lists: &[(&[Entry], u32, u32)], gain: impl Fn(usize) -> G) {
        let (sums, listed) = (&mut *self.sums, &mut *self.listed);
        let mut add = |listed: &[u32]| {
            for &one in listed {
                for (sums, amount) in sums.iter_mut().zip(one.to_be_bytes()) {
                    let sum = &mut sums.0[one as usize % COLUMNS];
                    *sum = sum.saturating_add(amount);
                }
            }
        };
        let mut count = 0;
        for &(onwards, length, place) in lists {
            let length = length as usize;
            if count + length > COLUMNS {
                add(&listed[..std::mem::take(&mut count)]);
            }
            let (gain, chunks) = (gain(place as usize), length.div_ceil(CHUNK));
            let places = &mut listed[count..].as_chunks_mut::<CHUNK>().0[..chunks];
            for (places, &entries) in places.iter_mut().zip(onwards.as_chunks::<CHUNK>().0) {
                *places = gain.by_entries(entries);
            }
            count += length;
        }
        add(&listed[..count]);
    }
}
