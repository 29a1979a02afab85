//! Every pair's cosine: 32-bit products of coarse weights, and 64-bit ones for the few reports
//! with fine ones.

use crate::simd::Simd;
use crate::similarity::batch::Rows;
use crate::similarity::columns::{COLUMNS, Columns, GROUP, PerColumn, zeroed};
use crate::similarity::postings::{Postings, by_word};
use crate::similarity::products::{DenseWords, Products};
use crate::similarity::tile::Tile;
use crate::similarity::weights::{FINE_BITS, Vector, cosine_value};
use crate::similarity::{Corpus, Stopped};

pub(in crate::similarity) struct Index {
    coarse: Products,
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
        let mut fine = Postings::default();
        by_word(&fine_terms, |word, entries| fine.insert(word, false, entries.iter().copied()));
        Self { coarse: Products::new(&coarse_terms, columns.len()), fine, fine_columns }
    }

    /// A fine row against the coarse columns, in 64 bits.
    fn wide_products(&self, row: &Vector, sums: &mut [u64]) {
        for term in &row.terms {
            self.coarse.for_each_column(term.word, |column, other| {
                sums[column] += u64::from(term.weight) * ((other as u64) << FINE_BITS);
            });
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

/// One batch's state.
pub(super) struct Exact {
    vectors: Vec<Vector>,
    dense: DenseWords,
    values: Box<PerColumn<u32>>,
    /// All zero between rows.
    sums: Vec<u64>,
}

impl Exact {
    pub fn new(rows: &Rows<'_>) -> Self {
        let vectors = rows.range.clone().map(|row| rows.corpus.vector(row)).collect();
        Self { vectors, dense: Vec::new(), values: zeroed(), sums: vec![0; COLUMNS] }
    }

    pub fn score(
        &mut self,
        simd: impl Simd,
        rows: &Rows<'_>,
        tile: &Tile,
        mut take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped> {
        let (index, groups) = (tile.cosine(rows.corpus), tile.columns.len().div_ceil(GROUP));
        let (values, sums) = (&mut self.values.0, &mut self.sums);
        for (number, row) in self.vectors.iter().enumerate() {
            if !rows.meets(number, &tile.columns)? {
                continue;
            }
            if row.fine {
                index.wide_products(row, sums);
                for (value, sum) in values.iter_mut().zip(&mut *sums) {
                    *value = cosine_value(std::mem::take(sum));
                }
            } else {
                let terms =
                    row.terms.iter().map(|term| (term.word, (term.weight >> FINE_BITS) as i16));
                let all = 0..tile.columns.len();
                simd.vectorize(
                    #[inline(always)]
                    || index.coarse.multiply(simd, terms, all, &mut self.dense, values),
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
