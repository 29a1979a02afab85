//! Scores only the columns that share enough words with a row to enter its list.

use std::array::from_fn;

use super::kept::prefetch;
use super::many_columns::{CANDIDATES, ManyColumns};
use crate::simd::Simd;
use crate::similarity::bags::MANY;
use crate::similarity::batch::Rows;
use crate::similarity::columns::{Columns, GROUP};
use crate::similarity::list::List;
use crate::similarity::sweep::Sweep;
use crate::similarity::{Corpus, Stopped};

/// How many columns before its turn a column's words are fetched.
const AHEAD: usize = 8;

pub(in crate::similarity) struct Verifier<'a> {
    sweep: Sweep,
    pub(super) many_columns: ManyColumns<'a>,
}

impl<'a> Verifier<'a> {
    pub fn new(corpus: &Corpus) -> Self {
        Self { sweep: Sweep::new(), many_columns: ManyColumns::new(corpus) }
    }

    /// Offers `list` every column that could enter it, and spoils `counts`, the words shared.
    pub fn offer(
        &mut self,
        simd: impl Simd,
        rows: &Rows<'a>,
        columns: &Columns,
        counts: &mut [u8],
        list: &mut List,
    ) -> Result<(), Stopped> {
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
                    let picked = self.sweep.pick(columns, masks);
                    verify(simd, rows, columns, picked, counts, &mut self.many_columns, list)?;
                    floor = list.next_floor(floor);
                }
                Ok(())
            },
        )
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
    many_columns: &mut ManyColumns<'a>,
    list: &mut List,
) -> Result<(), Stopped> {
    let (corpus, row) = (rows.corpus, rows.words(list.row));
    let words = |column: usize| corpus.span(&columns.spans[column]);
    picked.iter().take(AHEAD).for_each(|&column| prefetch(simd, words(column as usize)));
    if !picked.is_empty() {
        list.prefetch(simd);
    }
    let mut next = 0;
    while next < picked.len() {
        let (mut chosen, mut count) = ([0; CANDIDATES], 0);
        while count < CANDIDATES && next < picked.len() {
            let column = picked[next] as usize;
            prefetch(simd, words(picked[(next + AHEAD).min(picked.len() - 1)] as usize));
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
            // Spare lanes repeat the last column, which takes no longer.
            let lanes = from_fn(|side| words(chosen[side.min(count - 1)]));
            for (&column, length) in
                chosen[..count].iter().zip(many_columns.lengths(simd, row, lanes))
            {
                list.offer(length, columns.get(column));
            }
        }
    }
    Ok(())
}
