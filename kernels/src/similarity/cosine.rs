//! Cosine, from an inverted index whose common words are dense rows of weights.

use super::batch::{Batch, Rows};
use super::columns::{COLUMNS, Columns, GROUP, PerColumn, zeroed};
use super::postings::{Postings, by_word};
use super::tile::Tile;
use super::weights::{COSINE_ONE, FINE_BITS, Vector, cosine_value};
use super::{Corpus, Stopped};
use crate::simd::{Aligned, Simd, paired_place};

/// A word in more than one column in this many is cheaper as a dense row than as a list.
const DENSE_SHARE: usize = 12;

pub(super) struct Index {
    /// Each entry is a column and its coarse weight.
    coarse: Postings<(u16, i16)>,
    /// For each group of columns in turn, every dense row's weights, in [`paired_place`] order.
    dense: Vec<Aligned<[i16; GROUP]>>,
    /// The rare columns whose weights need more than 15 bits, which `coarse` leaves out.
    fine: Postings<(u16, u32)>,
    fine_columns: Vec<u16>,
}

impl Index {
    pub fn new(corpus: &Corpus, columns: &Columns) -> Self {
        let (mut coarse_terms, mut fine_terms, mut fine_columns) =
            (Vec::new(), Vec::new(), Vec::new());
        for (column, &report) in (0u16..).zip(&columns.reports) {
            let vector = corpus.vector(report);
            let terms = vector.terms.iter();
            if vector.fine {
                fine_columns.push(column);
                fine_terms.extend(terms.map(|term| (term.word, (column, term.weight))));
            } else {
                coarse_terms.extend(
                    terms.map(|term| (term.word, (column, (term.weight >> FINE_BITS) as i16))),
                );
            }
        }
        let (mut coarse, mut fine, mut rows) =
            (Postings::default(), Postings::default(), Vec::new());
        by_word(&fine_terms, |word, entries| fine.insert(word, 0, entries.iter().copied()));
        by_word(&coarse_terms, |word, entries| {
            if entries.len() * DENSE_SHARE > columns.len() {
                coarse.insert(word, 1, []);
                rows.push(entries.to_vec());
            } else {
                coarse.insert(word, 0, entries.iter().copied());
            }
        });
        coarse.shrink_to_fit();
        let mut dense = vec![Aligned([0; GROUP]); columns.len().div_ceil(GROUP) * rows.len()];
        for (row, entries) in rows.iter().enumerate() {
            for &(column, weight) in entries {
                let column = usize::from(column);
                dense[column / GROUP * rows.len() + row].0[paired_place(column % GROUP)] = weight;
            }
        }
        Self { coarse, dense, fine, fine_columns }
    }

    fn dense_group(&self, group: usize) -> &[Aligned<[i16; GROUP]>] {
        &self.dense[group * self.coarse.dense_rows()..][..self.coarse.dense_rows()]
    }

    /// A coarse row against the coarse columns, in 32 bits.
    #[inline(always)]
    fn coarse_products(
        &self,
        simd: impl Simd,
        row: &Vector,
        groups: usize,
        dense: &mut Vec<(u32, i16)>,
        values: &mut [u32; COLUMNS],
    ) {
        values[..groups * GROUP].fill(0);
        dense.clear();
        for term in &row.terms {
            let Some(found) = self.coarse.find(term.word) else { continue };
            let weight = term.weight >> FINE_BITS;
            if !found.dense_rows.is_empty() {
                dense.push((found.dense_rows.start, weight as i16));
            }
            for &(column, other) in found.listed {
                values[usize::from(column) % COLUMNS] += weight * other as u32;
            }
        }
        dense.resize(dense.len().next_multiple_of(2), (0, 0));
        for (group, values) in values.as_chunks_mut::<GROUP>().0[..groups].iter_mut().enumerate() {
            let rows = self.dense_group(group);
            let mut sums = *values;
            for &[(a, a_weight), (b, b_weight)] in dense.as_chunks().0 {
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

    /// A fine row against the coarse columns, in 64 bits.
    fn wide_products(&self, row: &Vector, groups: usize, sums: &mut [u64]) {
        for term in &row.terms {
            let Some(found) = self.coarse.find(term.word) else { continue };
            let product = |other: i16| u64::from(term.weight) * ((other as u64) << FINE_BITS);
            for row in found.dense_rows {
                for (column, sum) in sums[..groups * GROUP].iter_mut().enumerate() {
                    *sum += product(
                        self.dense_group(column / GROUP)[row as usize].0
                            [paired_place(column % GROUP)],
                    );
                }
            }
            for &(column, other) in found.listed {
                sums[usize::from(column)] += product(other);
            }
        }
    }

    /// Any row against the fine columns, in 64 bits.
    fn fine_products(&self, row: &Vector, sums: &mut [u64]) {
        for term in &row.terms {
            for &(column, other) in self.fine.find(term.word).map_or(&[][..], |found| found.listed)
            {
                sums[usize::from(column)] += u64::from(term.weight) * u64::from(other);
            }
        }
    }
}

pub(super) struct Cosine<'a> {
    rows: Rows<'a>,
    vectors: Vec<Vector>,
    /// The current row's dense words, each as its row in the index and its weight.
    dense: Vec<(u32, i16)>,
    values: Box<PerColumn<u32>>,
    /// All zero between rows.
    sums: Vec<u64>,
}

impl<'a> Batch<'a> for Cosine<'a> {
    fn new(rows: Rows<'a>) -> Self {
        let vectors = rows.range.clone().map(|row| rows.corpus.vector(row)).collect();
        Self { rows, vectors, dense: Vec::new(), values: zeroed(), sums: vec![0; COLUMNS] }
    }

    fn score(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        mut take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped> {
        let (index, groups) = (tile.cosine(self.rows.corpus), tile.columns.len().div_ceil(GROUP));
        let (values, sums) = (&mut self.values.0, &mut self.sums);
        for (number, row) in self.vectors.iter().enumerate() {
            if !self.rows.meets(number, &tile.columns)? {
                continue;
            }
            if row.fine {
                index.wide_products(row, groups, sums);
                for (value, sum) in values.iter_mut().zip(&mut *sums) {
                    *value = cosine_value(std::mem::take(sum));
                }
            } else {
                simd.vectorize(
                    #[inline(always)]
                    || index.coarse_products(simd, row, groups, &mut self.dense, values),
                );
            }
            if !index.fine_columns.is_empty() {
                index.fine_products(row, sums);
                for column in index.fine_columns.iter().map(|&column| usize::from(column)) {
                    values[column] = cosine_value(std::mem::take(&mut sums[column]));
                }
            }
            take(number, &mut values[..groups * GROUP]);
        }
        Ok(())
    }
}
