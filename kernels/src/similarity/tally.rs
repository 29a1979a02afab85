//! Bounds a row's score with every column of a tile, in one byte for each.
//!
//! Both bounds, the words shared and the cosine, add an amount for each word of the row that
//! depends only on how often the column has that word. So one index of counts serves both. A
//! common word is a row of three-bit counts, which a byte shuffle turns into amounts 64 at a time;
//! a rare word, or a higher count, is in a list.

use super::bags::{Bag, Bags, MANY};
use super::columns::{COLUMNS, Columns, GROUP, PerColumn, zeroed};
use super::postings::{Postings, by_word};
use super::weights::Weighting;
use crate::simd::{Aligned, Amounts, Simd};

/// A word in more than one column in this many is cheaper as a dense row than as a list.
const DENSE_SHARE: usize = 64;

/// The columns whose counts share one vector.
const STRIP: usize = 2 * GROUP;

/// The dense rows that one pass over the sums adds.
const AT_ONCE: usize = 4;

/// The words of a row that are looked up together.
const WORDS: usize = 16 * AT_ONCE;

/// The entries of a list that are weighed at once.
const CHUNK: usize = 16;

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

/// What one word of a row adds to a column's sum.
pub(super) trait Gain: Copy {
    fn by_count(self) -> Amounts;
    fn by_entry(self, entry: Entry) -> u32;
}

/// A row's own count of a word. Its sums are the words shared, with repeats: a bound on any
/// common length.
impl Gain for u8 {
    #[inline(always)]
    fn by_count(self) -> Amounts {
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
        LEVELLED[usize::from(self.min(7))]
    }

    #[inline(always)]
    fn by_entry(self, entry: Entry) -> u32 {
        entry.count().min(self.into())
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
        let mut terms = Vec::with_capacity(bags.terms());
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

/// Room for summing.
pub(super) struct Tally {
    sums: Box<PerColumn<u8>>,
    /// Amounts above their columns, from all the row's lists: one loop adds them, so that the
    /// lists' lengths cost few missed branches.
    listed: Box<[u32; COLUMNS + CHUNK]>,
}

impl Tally {
    pub fn new() -> Self {
        Self { sums: zeroed(), listed: Box::new([0; COLUMNS + CHUNK]) }
    }

    /// The words that `bag` shares with each of the first `columns` columns, up to [`MANY`],
    /// padded to whole groups.
    pub fn shared(
        &mut self,
        simd: impl Simd,
        index: &Index,
        bag: Bag<'_>,
        columns: usize,
    ) -> &mut [u8] {
        self.sum(simd, index, bag.words, bag.counts, |count| count, columns)
    }

    /// The same for the `gain` of each word's value. A sum may be too high, unless it is zero.
    pub fn sum<T: Copy, G: Gain>(
        &mut self,
        simd: impl Simd,
        index: &Index,
        words: &[u32],
        values: &[T],
        gain: impl Fn(T) -> G,
        columns: usize,
    ) -> &mut [u8] {
        simd.vectorize(
            #[inline(always)]
            || {
                let strips = columns.div_ceil(STRIP);
                self.sums.0[..strips * STRIP].fill(0);
                let empty = (index.counts.len() - index.strips, Amounts::default());
                for (words, values) in words.chunks(WORDS).zip(values.chunks(WORDS)) {
                    // All are looked up first, so that the lists arrive while the rows are added.
                    let (mut dense, mut rows) = ([empty; WORDS], 0);
                    let (mut lists, mut count) = ([(&[][..], 0, values[0]); WORDS], 0);
                    for (&word, &value) in words.iter().zip(values) {
                        let Some(found) = index.postings.find(word) else { continue };
                        if let Some(row) = found.dense_row {
                            dense[rows % WORDS] = (row * index.strips, gain(value).by_count());
                            rows += 1;
                        }
                        simd.prefetch(found.listed.as_ptr());
                        simd.prefetch(found.listed.as_ptr().wrapping_add(CHUNK - 1));
                        lists[count % WORDS] = (found.onwards, found.listed.len(), value);
                        count += usize::from(!found.listed.is_empty());
                    }
                    let passes = &dense.as_chunks().0[..rows.div_ceil(AT_ONCE)];
                    self.add_dense(simd, index, passes, strips);
                    self.add_lists(&lists[..count], &gain);
                }
            },
        );
        &mut self.sums.0[..columns.next_multiple_of(GROUP)]
    }

    /// Each word is where its counts start, and what they add.
    #[inline(always)]
    fn add_dense(
        &mut self,
        simd: impl Simd,
        index: &Index,
        passes: &[[(usize, Amounts); AT_ONCE]],
        strips: usize,
    ) {
        let sums = &mut self.sums.0.as_chunks_mut::<STRIP>().0[..strips];
        for (pass, &words) in passes.iter().enumerate() {
            let [a, b, c, d] = words.map(|(first, _)| &index.counts[first..][..strips]);
            let next = passes.get(pass + 1).unwrap_or(&words);
            let next = next.map(|(first, _)| index.counts.as_ptr().wrapping_add(first));
            let rows = a.iter().zip(b).zip(c.iter().zip(d));
            for (strip, (sums, ((a, b), (c, d)))) in sums.iter_mut().zip(rows).enumerate() {
                let mut held = *sums;
                for (word, counts) in [a, b, c, d].into_iter().enumerate() {
                    simd.prefetch(next[word].wrapping_add(strip));
                    simd.add_amounts(&mut held, &counts.0, words[word].1);
                }
                *sums = held;
            }
        }
    }

    /// Each list is its entries and those that follow them, their number, and its word's value.
    #[inline(always)]
    fn add_lists<T: Copy, G: Gain>(
        &mut self,
        lists: &[(&[Entry], usize, T)],
        gain: impl Fn(T) -> G,
    ) {
        let (sums, listed) = (&mut self.sums.0, &mut *self.listed);
        let mut add = |listed: &[u32]| {
            for &one in listed {
                let sum = &mut sums[one as usize % COLUMNS];
                *sum = sum.saturating_add((one >> 24) as u8);
            }
        };
        let mut count = 0;
        for &(onwards, length, value) in lists {
            if count + length > COLUMNS {
                add(&listed[..std::mem::take(&mut count)]);
            }
            let (gain, chunks) = (gain(value), length.div_ceil(CHUNK));
            let places = &mut listed[count..].as_chunks_mut::<CHUNK>().0[..chunks];
            for (place, &entries) in places.iter_mut().zip(onwards.as_chunks::<CHUNK>().0) {
                *place = entries.map(
                    #[inline(always)]
                    |entry| gain.by_entry(entry).min(MANY.into()) << 24 | entry.column(),
                );
            }
            count += length;
        }
        add(&listed[..count]);
    }
}
