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
use super::bags::MANY;
use super::batch::{Batch, Rows};
use super::columns::{COLUMNS, Columns, GROUP};
use super::list::List;
use super::sweep::Sweep;
use super::tally::Tally;
use super::tile::Tile;
use crate::simd::Simd;

pub(super) struct Subsequence<'a> {
    rows: Rows<'a>,
    tally: Tally,
    sweep: Sweep,
    many_columns: ManyColumns<'a>,
    many_rows: ManyRows<'a>,
}

impl<'a> Batch<'a> for Subsequence<'a> {
    fn new(rows: Rows<'a>) -> Self {
        Self {
            tally: Tally::new(),
            sweep: Sweep::new(),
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
            let (sweep, verifier) = (&mut self.sweep, &mut self.many_columns);
            simd.vectorize(
                #[inline(always)]
                || {
                    columns.blank(counts, list.row, list.against);
                    let mut floor = list.next_floor(None);
                    while let Some(need) = floor.map(|floor| list.need(floor)) {
                        let masks = counts.as_chunks().0.iter().zip(need.by_group(columns)).map(
                            #[inline(always)]
                            |(group, need)| {
                                simd.bytes_at_least(group, &[need.min(MANY.into()) as u8; GROUP])
                            },
                        );
                        let picked = sweep.pick(columns, masks);
                        verify(simd, &self.rows, columns, picked, counts, verifier, list)?;
                        floor = list.next_floor(floor);
                    }
                    Ok::<_, Stopped>(())
                },
            )?;
        }
        Ok(())
    }
}

/// Offers `list` each of the `picked` columns that its count could still get in, and zeroes the
/// counts of them all.
#[inline(always)]
fn verify<'a>(
    simd: impl Simd,
    rows: &Rows<'a>,
    columns: &Columns,
    picked: &[u32],
    counts: &mut [u8],
    verifier: &mut ManyColumns<'a>,
    list: &mut List,
) -> Result<(), Stopped> {
    const AHEAD: usize = 8;
    let (corpus, row) = (rows.corpus, rows.words(list.row));
    let words = |column: usize| corpus.span(&columns.spans[column]);
    picked.iter().take(AHEAD).for_each(|&column| kept::prefetch(simd, words(column as usize)));
    if !picked.is_empty() {
        list.prefetch(simd);
    }
    let mut next = 0;
    while next < picked.len() {
        let (mut chosen, mut count) = ([0; CANDIDATES], 0);
        while count < CANDIDATES && next < picked.len() {
            let column = picked[next] as usize;
            kept::prefetch(simd, words(picked[(next + AHEAD).min(picked.len() - 1)] as usize));
            let bound = match std::mem::take(&mut counts[column]) {
                MANY => (row.len() as u32).min(columns.lengths[column]),
                count => count.into(),
            };
            chosen[count] = column;
            count += usize::from(list.admits(bound, columns.get(column)));
            next += 1;
        }
        if count > 0 {
            rows.check_cancel()?;
            let chosen = chosen[..count].iter().copied();
            let lengths = verifier.lengths(simd, row, chosen.clone().map(words));
            for (column, length) in chosen.zip(lengths) {
                list.offer(length, columns.get(column));
            }
        }
    }
    Ok(())
}
