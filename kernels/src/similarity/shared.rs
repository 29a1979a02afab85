//! Counts the words, with repeats, that a row shares with each column: a bound on any common length.
//!
//! "Holds this word at least n times" is a bitmap over the columns, so the count is a sum of
//! bitmaps. Carry-save adders take that sum 512 columns at a time; rare words come from lists.

use std::array::from_fn;

use super::Corpus;
use super::columns::{COLUMNS, Columns, GROUP, PerColumn, zeroed};
use super::postings::{Postings, by_word};
use crate::simd::{Aligned, Simd};

/// A count that stands for itself or any greater one.
pub(super) const MANY: u8 = u8::MAX;

/// A bitmap pays once more than one column in this many is in it.
const DENSE_SHARE: usize = 192;

/// The columns in one [`Bits`].
const STRIP: usize = 512;

type Bits = [u64; STRIP / GROUP];

/// A report's distinct words, each with its count up to [`MANY`].
pub(super) struct Bag(Vec<(u32, u8)>);

impl Bag {
    pub fn new(words: &[u32]) -> Self {
        let mut sorted = words.to_vec();
        sorted.sort_unstable();
        let mut bag = Vec::with_capacity(sorted.len());
        bag.extend(
            sorted
                .chunk_by(|a, b| a == b)
                .map(|run| (run[0], u8::try_from(run.len()).unwrap_or(MANY))),
        );
        Self(bag)
    }
}

pub(super) struct Index {
    /// A word's dense rows are its bitmaps for 1, 2, … occurrences. Each entry is a column and its
    /// occurrences beyond those.
    postings: Postings<(u16, u8)>,
    /// For each strip of columns in turn, every dense row and then an empty one.
    bitmaps: Vec<Aligned<Bits>>,
}

impl Index {
    pub fn new(corpus: &Corpus, columns: &Columns) -> Self {
        let mut terms = Vec::new();
        for (column, &report) in (0u16..).zip(&columns.reports) {
            terms.extend(
                Bag::new(corpus.words(report))
                    .0
                    .iter()
                    .map(|&(word, count)| (word, (column, count))),
            );
        }
        let (mut postings, mut rows) = (Postings::default(), Vec::<[u64; COLUMNS / GROUP]>::new());
        by_word(&terms, |word, entries| {
            let beyond = |level: u8| entries.iter().filter(move |&&(_, count)| count > level);
            let is_dense =
                |&level: &u8| beyond(level).count() * DENSE_SHARE > columns.len().max(STRIP);
            let levels = (0..MANY).take_while(is_dense).count() as u8;
            for level in 0..levels {
                let mut row = [0; COLUMNS / GROUP];
                for column in beyond(level).map(|&(column, _)| usize::from(column)) {
                    row[column / GROUP] |= 1 << (column % GROUP);
                }
                rows.push(row);
            }
            postings.insert(
                word,
                levels.into(),
                beyond(levels).map(|&(column, count)| (column, count - levels)),
            );
        });
        postings.shrink_to_fit();
        rows.push([0; COLUMNS / GROUP]);
        let strip = |strip: usize| rows.iter().map(move |row| Aligned(row.as_chunks().0[strip]));
        Self { postings, bitmaps: (0..columns.len().div_ceil(STRIP)).flat_map(strip).collect() }
    }
}

/// Room for counting.
pub(super) struct Counter {
    counts: Box<PerColumn<u8>>,
    dense: Vec<u32>,
}

impl Counter {
    pub fn new() -> Self {
        Self { counts: zeroed(), dense: Vec::new() }
    }

    /// The words that `bag` shares with each of the first `columns` columns, up to [`MANY`],
    /// padded to whole groups.
    pub fn count(
        &mut self,
        simd: impl Simd,
        index: &Index,
        bag: &Bag,
        columns: usize,
    ) -> &mut [u8] {
        let (counts, dense) = (&mut self.counts.0, &mut self.dense);
        simd.vectorize(
            #[inline(always)]
            || {
                let strips = columns.div_ceil(STRIP);
                counts[..strips * STRIP].fill(0);
                dense.clear();
                for &(word, count) in &bag.0 {
                    let Some(found) = index.postings.find(word) else { continue };
                    let levels = found.dense_rows.len().min(count.into());
                    for row in found.dense_rows.take(levels) {
                        dense.push(row);
                    }
                    let rest = count - levels as u8;
                    for &(column, other) in if rest > 0 { found.listed } else { &[] } {
                        let sum = &mut counts[usize::from(column) % COLUMNS];
                        *sum = sum.saturating_add(rest.min(other));
                    }
                }
                let empty_row = index.postings.dense_rows();
                dense.resize(dense.len().next_multiple_of(8), empty_row as u32);
                let bitmaps = index.bitmaps.chunks_exact(empty_row + 1).take(strips);
                for (bitmaps, counts) in bitmaps.zip(counts.as_chunks_mut::<STRIP>().0) {
                    let planes = sum_planes(simd, bitmaps, dense);
                    for (group, counts) in counts.as_chunks_mut::<GROUP>().0.iter_mut().enumerate()
                    {
                        let sums = simd.bytes_from_planes(from_fn(|bit| planes[bit][group]));
                        for (count, sum) in counts.iter_mut().zip(sums) {
                            *count = count.saturating_add(sum);
                        }
                    }
                }
            },
        );
        &mut counts[..columns.next_multiple_of(GROUP)]
    }
}

/// The saturated sum of the chosen bitmaps, which come in eights, as bit planes from the lowest.
#[inline(always)]
fn sum_planes(simd: impl Simd, bitmaps: &[Aligned<Bits>], chosen: &[u32]) -> [Bits; 8] {
    let (mut planes, mut overflow) = ([Bits::default(); 8], Bits::default());
    for eight in chosen.as_chunks::<8>().0 {
        let input = |index: usize| bitmaps[eight[index] as usize].0;
        let [ones, twos, fours, higher @ ..] = &mut planes;
        let pairs =
            (simd.add_bits(ones, input(0), input(1)), simd.add_bits(ones, input(2), input(3)));
        let first_four = simd.add_bits(twos, pairs.0, pairs.1);
        let pairs =
            (simd.add_bits(ones, input(4), input(5)), simd.add_bits(ones, input(6), input(7)));
        let second_four = simd.add_bits(twos, pairs.0, pairs.1);
        let mut carry = simd.add_bits(fours, first_four, second_four);
        for plane in higher {
            carry = simd.add_bits(plane, carry, Bits::default());
        }
        overflow = from_fn(|i| overflow[i] | carry[i]);
    }
    for plane in &mut planes {
        *plane = from_fn(|i| plane[i] | overflow[i]);
    }
    planes
}
