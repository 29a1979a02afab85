//! Dot products with a tile's columns, from an inverted index whose common words are dense rows.

use std::ops::Range;

use super::columns::{COLUMNS, GROUP};
use super::postings::{Postings, by_word};
use super::weights::COSINE_ONE;
use crate::simd::{Aligned, Simd, paired_place};

/// A word in more than one column in this many is cheaper as a dense row than as a list.
const DENSE_SHARE: usize = 12;

/// The words of a row that are looked up before any of their lists is added.
const AT_ONCE: usize = 32;

/// A column and its weight, which is not negative.
pub(crate) type Entry = (u16, i16);

pub(crate) struct Products {
    postings: Postings<Entry>,
    /// For each group of columns in turn, every dense row's weights, in [`paired_place`] order.
    dense: Vec<Aligned<[i16; GROUP]>>,
    columns: usize,
}

/// Room for a row's dense words, each as its row in the index and its weight.
pub(crate) type DenseWords = Vec<(u32, i16)>;

impl Products {
    /// `terms` are words with their entries, column by column.
    pub fn new(terms: &[(u32, Entry)], columns: usize) -> Self {
        let (mut postings, mut rows) = (Postings::default(), Vec::new());
        by_word(terms, |word, entries| {
            if entries.len() * DENSE_SHARE > columns && postings.has_dense_room() {
                postings.insert(word, true, []);
                rows.push(entries.to_vec());
            } else {
                postings.insert(word, false, entries.iter().copied());
            }
        });
        postings.pad(0);
        let mut dense = vec![Aligned([0; GROUP]); columns.div_ceil(GROUP) * rows.len()];
        for (row, entries) in rows.iter().enumerate() {
            for &(column, weight) in entries {
                let column = usize::from(column);
                dense[column / GROUP * rows.len() + row].0[paired_place(column % GROUP)] = weight;
            }
        }
        Self { postings, dense, columns }
    }

    #[inline(always)]
    fn dense_group(&self, group: usize) -> &[Aligned<[i16; GROUP]>] {
        &self.dense[group * self.postings.dense_rows()..][..self.postings.dense_rows()]
    }

    /// Visits each column that has `word`, with its weight, and perhaps others with zero.
    pub fn for_each_column(&self, word: u32, mut visit: impl FnMut(usize, i16)) {
        let Some(found) = self.postings.find(word) else { return };
        if let Some(row) = found.dense_row {
            for column in 0..self.columns {
                let weights = &self.dense_group(column / GROUP)[row].0;
                visit(column, weights[paired_place(column % GROUP)]);
            }
        }
        found.listed.iter().for_each(|&(column, weight)| visit(column.into(), weight));
    }

    /// Sets the `values` of the `wanted` columns to their dot products with `row`, summed in 32
    /// bits and capped at a cosine of 1. Other values may change.
    #[inline(always)]
    pub fn multiply(
        &self,
        simd: impl Simd,
        row: impl Iterator<Item = (u32, i16)>,
        wanted: Range<usize>,
        dense: &mut DenseWords,
        values: &mut [u32; COLUMNS],
    ) {
        let groups = wanted.start / GROUP..wanted.end.div_ceil(GROUP);
        values[groups.start * GROUP..groups.end * GROUP].fill(0);
        dense.clear();
        // Finding the wanted part of a list costs more than adding a little too much of it.
        let narrow = 2 * wanted.len() < self.columns;
        let mut row = row.peekable();
        while row.peek().is_some() {
            // Looked up ahead, so that their cache misses overlap.
            let (mut lists, mut count) = ([(&[][..], 0); AT_ONCE], 0);
            for (word, weight) in row.by_ref().take(AT_ONCE) {
                let Some(found) = self.postings.find(word) else { continue };
                if let Some(row) = found.dense_row {
                    dense.push((row as u32, weight));
                } else {
                    simd.prefetch(found.listed.as_ptr());
                    lists[count % AT_ONCE] = (found.listed, weight);
                    count += 1;
                }
            }
            for &(listed, weight) in &lists[..count] {
                for &(column, other) in if narrow { within(listed, &wanted) } else { listed } {
                    let value = &mut values[usize::from(column) % COLUMNS];
                    *value = value.wrapping_add((i32::from(weight) * i32::from(other)) as u32);
                }
            }
        }
        dense.resize(dense.len().next_multiple_of(2), (0, 0));
        for group in groups {
            let (rows, values) = (self.dense_group(group), &mut values.as_chunks_mut().0[group]);
            let mut sums = *values;
            for &[(a, a_weight), (b, b_weight)] in dense.as_chunks().0 {
                for row in [a, b] {
                    let next = rows.as_ptr().wrapping_add(rows.len() + row as usize).cast::<u8>();
                    simd.prefetch(next);
                    simd.prefetch(next.wrapping_add(64));
                }
                simd.add_products(
                    &mut sums,
                    [&rows[a as usize].0, &rows[b as usize].0],
                    [a_weight, b_weight],
                );
            }
            for (value, sum) in values.iter_mut().zip(sums) {
                *value = sum.min(COSINE_ONE);
            }
        }
    }
}

/// The entries of some columns.
#[inline(always)]
fn within<'a>(entries: &'a [Entry], columns: &Range<usize>) -> &'a [Entry] {
    let before = |end| entries.partition_point(|&(column, _)| usize::from(column) < end);
    &entries[before(columns.start)..before(columns.end)]
}
