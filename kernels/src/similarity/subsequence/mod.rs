//! Longest common subsequence, bit-parallel: a row's words are bits, and a column's are steps.
//!
//! The state has a one for each word of the row at first. With `m` the places where the row holds
//! the column's next word, a step is `v = (v + (v & m)) | (v & !m)`, and the zeros left at the end
//! count the common words. A word that the row lacks changes nothing, so it may be dropped first.

mod brief;
mod kept;
mod many_columns;
mod many_rows;
mod matches;
mod verifier;

pub(super) use self::brief::Text;
use self::many_columns::CANDIDATES;
use self::many_rows::ManyRows;
pub(super) use self::verifier::Verifier;
use super::Stopped;
use super::batch::{Batch, Rows};
use super::columns::COLUMNS;
use super::list::List;
use super::tally::Tally;
use super::tile::Tile;
use crate::simd::Simd;

pub(super) struct Subsequence<'a> {
    rows: Rows<'a>,
    tally: Tally,
    verifier: Verifier<'a>,
    many_rows: ManyRows<'a>,
}

impl<'a> Batch<'a> for Subsequence<'a> {
    fn new(rows: Rows<'a>) -> Self {
        Self {
            tally: Tally::new(),
            verifier: Verifier::new(rows.corpus),
            many_rows: ManyRows::new(rows.corpus),
            rows,
        }
    }

    fn score(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        mut take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped> {
        let (corpus, first, columns) = (self.rows.corpus, self.rows.range.start, &tile.columns);
        let mut short = Vec::new();
        for (index, row) in self.rows.range.clone().enumerate() {
            if !self.rows.meets(index, columns)? {
                continue;
            }
            if corpus.length(row) <= many_rows::LONGEST {
                short.push(row);
                continue;
            }
            let mut values = vec![0; COLUMNS];
            // Long rows are slow enough that the pairs not scored, above all the row's own, matter.
            let scored = |&report: &u32| {
                if self.rows.against.includes(row, report) { corpus.words(report) } else { &[] }
            };
            for (reports, values) in
                columns.reports.chunks(CANDIDATES).zip(values.as_chunks_mut().0)
            {
                self.rows.check_cancel()?;
                let words = std::array::from_fn(|side| reports.get(side).map_or(&[][..], scored));
                *values = simd.vectorize(
                    #[inline(always)]
                    || self.verifier.many_columns.lengths(simd, corpus.words(row), words),
                );
            }
            take(index, &mut values);
        }
        // Lanes run as long as their longest row.
        short.sort_by_key(|&row| corpus.length(row));
        for rows in short.chunks(many_rows::ROWS) {
            self.rows.check_cancel()?;
            for (row, values) in
                rows.iter().zip(self.many_rows.lengths(simd, rows, columns, self.rows.against))
            {
                take((row - first) as usize, values);
            }
        }
        Ok(())
    }

    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped> {
        let (corpus, columns) = (self.rows.corpus, &tile.columns);
        for (index, list) in lists.iter_mut().enumerate() {
            if !self.rows.meets(index, columns)? {
                continue;
            }
            let bag = self.rows.bag(list.row);
            let counts = self.tally.shared(simd, tile.tally(corpus), bag, columns.len());
            self.verifier.offer(simd, &self.rows, tile, counts, list)?;
        }
        Ok(())
    }
}
