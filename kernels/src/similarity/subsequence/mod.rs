//! Longest common subsequence, bit-parallel: a row's words are bits, and a column's are steps.
//!
//! The state has a one for each word of the row at first. With `m` the places where the row holds
//! the column's next word, a step is `v = (v + (v & m)) | (v & !m)`, and the zeros left at the end
//! count the common words. A word that the row lacks changes nothing, so it is dropped first.

mod kept;
mod many_columns;
mod many_rows;
mod matches;

use self::many_columns::{CANDIDATES, ManyColumns};
use self::many_rows::ManyRows;
use super::Stopped;
use super::batch::{Batch, Rows};
use super::columns::{COLUMNS, GROUP};
use super::list::List;
use super::shared::{Bag, Counter, MANY};
use super::tile::Tile;
use crate::simd::{Simd, ones};

pub(super) struct Subsequence<'a> {
    rows: Rows<'a>,
    bags: Vec<Bag>,
    counter: Counter,
    /// Columns to verify, each with its bound.
    candidates: Vec<(usize, u32)>,
    many_columns: ManyColumns<'a>,
    many_rows: ManyRows<'a>,
}

impl<'a> Batch<'a> for Subsequence<'a> {
    fn new(rows: Rows<'a>) -> Self {
        Self {
            bags: rows.range.clone().map(|row| Bag::new(rows.corpus.words(row))).collect(),
            counter: Counter::new(),
            candidates: Vec::new(),
            many_columns: ManyColumns::new(rows.corpus),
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
                let words = reports.iter().map(scored);
                *values = simd.vectorize(
                    #[inline(always)]
                    || self.many_columns.lengths(simd, corpus.words(row), words),
                );
            }
            take(index, &mut values);
        }
        // Lanes run as long as their longest row.
        short.sort_by_key(|&row| corpus.length(row));
        for rows in short.chunks(many_rows::ROWS) {
            self.rows.check_cancel()?;
            for (row, values) in rows.iter().zip(self.many_rows.lengths(simd, rows, columns)) {
                take((row - first) as usize, values);
            }
        }
        Ok(())
    }

    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped> {
        let (corpus, columns) = (self.rows.corpus, &tile.columns);
        for (index, (list, bag)) in lists.iter_mut().zip(&self.bags).enumerate() {
            if !self.rows.meets(index, columns)? {
                continue;
            }
            let counts = self.counter.count(simd, tile.shared(corpus), bag, columns.len());
            let (candidates, verifier) = (&mut self.candidates, &mut self.many_columns);
            let row = corpus.words(list.row);
            let words = |column: usize| corpus.span(&columns.spans[column]);
            simd.vectorize(
                #[inline(always)]
                || {
                    columns.blank(counts, list.row, list.against);
                    let mut sweep = list.next_sweep(None);
                    while let Some(floor) = sweep {
                        candidates.clear();
                        let groups = counts.as_chunks_mut::<GROUP>().0.iter_mut();
                        for (start, group) in (0..).step_by(GROUP).zip(groups) {
                            let need = list.need(floor.max(list.floor()), columns.lengths[start]);
                            for lane in
                                ones(simd.bytes_at_least(group, u8::try_from(need).unwrap_or(MANY)))
                            {
                                let bound = match std::mem::take(&mut group[lane]) {
                                    MANY => (row.len() as u32).min(columns.lengths[start + lane]),
                                    count => count.into(),
                                };
                                candidates.push((start + lane, bound));
                                kept::prefetch(simd, words(start + lane));
                            }
                        }
                        let mut rest = &candidates[..];
                        while !rest.is_empty() {
                            let (mut chosen, mut count) = ([0; CANDIDATES], 0);
                            while count < CANDIDATES
                                && let Some(&(column, bound)) = rest.split_off_first()
                            {
                                chosen[count] = column;
                                count += usize::from(list.admits(bound, columns, column));
                            }
                            if count > 0 {
                                let chosen = chosen[..count].iter().copied();
                                let lengths =
                                    verifier.lengths(simd, row, chosen.clone().map(words));
                                for (column, length) in chosen.zip(lengths) {
                                    list.offer(length, columns, column);
                                }
                            }
                        }
                        sweep = list.next_sweep(sweep);
                    }
                },
            );
        }
        Ok(())
    }
}
