//! Scores only the columns that share enough words with a row to enter its list.

use std::array::from_fn;

use super::brief::{AT_ONCE, Brief, Head, LONGEST_ROW, Text};
use super::kept::prefetch;
use super::many_columns::{CANDIDATES, ManyColumns};
use crate::simd::{Simd, ones};
use crate::similarity::bags::MANY;
use crate::similarity::batch::Rows;
use crate::similarity::columns::{Columns, GROUP};
use crate::similarity::list::{Bar, List};
use crate::similarity::sweep::Sweep;
use crate::similarity::tile::Tile;
use crate::similarity::{Corpus, Stopped};

/// How many columns before its turn a column's words are fetched.
const AHEAD: usize = 8;

pub(in crate::similarity) struct Verifier<'a> {
    sweep: Sweep,
    brief: Brief<'a>,
    /// The picked columns that `brief` leaves.
    left: Vec<u32>,
    pub(super) many_columns: ManyColumns<'a>,
}

impl<'a> Verifier<'a> {
    pub fn new(corpus: &Corpus) -> Self {
        let many_columns = ManyColumns::new(corpus);
        Self { sweep: Sweep::new(), brief: Brief::new(), left: Vec::new(), many_columns }
    }

    /// Offers `list` every column that could enter it, and spoils `counts`, the words shared.
    pub fn offer(
        &mut self,
        simd: impl Simd,
        rows: &Rows<'a>,
        tile: &Tile,
        counts: &mut [u8],
        list: &mut List,
    ) -> Result<(), Stopped> {
        let (columns, row, text) = (&tile.columns, rows.words(list.row), tile.codes(rows.corpus));
        let brief_columns = if row.len() <= LONGEST_ROW { text.heads.len() as u32 } else { 0 };
        simd.vectorize(
            #[inline(always)]
            || {
                columns.blank(counts, list.row, list.against);
                let mut next = Some(list.first_floor());
                while let Some(floor) = next {
                    let need = list.need(floor);
                    let needs = need.by_group(columns).map(|need| need.min(MANY.into()) as u8);
                    let masks = counts.as_chunks().0.iter().zip(&needs).map(
                        #[inline(always)]
                        |(group, &need)| simd.bytes_at_least(group, &[need; GROUP]),
                    );
                    let picked = self.sweep.pick(columns, masks);
                    if !picked.is_empty() {
                        list.prefetch(simd);
                        let (short, long) =
                            picked.split_at(picked.partition_point(|&it| it < brief_columns));
                        let mut meeting = Meeting { row, columns, counts, list };
                        self.left.clear();
                        meeting.briefly(simd, text, short, &mut self.brief, &mut self.left);
                        self.left.extend(long);
                        meeting.in_full(simd, rows, &self.left, &mut self.many_columns)?;
                    }
                    next = list.next_floor(floor);
                }
                Ok(())
            },
        )
    }
}

/// A row and a tile. A column's count is zeroed once it is settled, so no later sweep picks it.
struct Meeting<'a, 'm> {
    row: &'a [u32],
    columns: &'m Columns,
    counts: &'m mut [u8],
    list: &'m mut List,
}

impl<'a> Meeting<'a, '_> {
    /// Settles a column, and says whether its count could still get it past `bar`.
    #[inline(always)]
    fn take(&mut self, column: u32, bar: Bar) -> bool {
        let other = self.columns.get(column as usize);
        let bound = match std::mem::take(&mut self.counts[column as usize]) {
            MANY => (self.row.len() as u32).min(other.length),
            count => count.into(),
        };
        bar.may_admit(bound, other)
    }

    /// Offers the list each of the `picked` columns, or else adds it to `left` with a new count.
    #[inline(always)]
    fn briefly(
        &mut self,
        simd: impl Simd,
        text: &Text,
        picked: &[u32],
        brief: &mut Brief<'a>,
        left: &mut Vec<u32>,
    ) {
        for picked in picked.chunks(AT_ONCE) {
            let (bar, mut count) = (self.list.bar(), 0);
            let (mut chosen, mut heads) = ([0; AT_ONCE], [Head::default(); AT_ONCE]);
            for &column in picked {
                let head = text.heads[column as usize];
                text.prefetch(simd, head);
                (chosen[count % AT_ONCE], heads[count % AT_ONCE]) = (column, head);
                // Even `MANY` is a bound for so short a row.
                let bound = std::mem::take(&mut self.counts[column as usize]);
                count += usize::from(bar.may_admit(bound.into(), head.column()));
            }
            let bounds = simd.vectorize(
                #[inline(always)]
                || brief.bounds(simd, self.row, text, &heads[..count]),
            );
            let reaching = heads[..count].iter().zip(&bounds).rfold(0, |mask, (head, &bound)| {
                mask << 1 | u64::from(bar.may_admit(bound, head.column()))
            });
            for place in ones(reaching).map(|place| place % AT_ONCE) {
                if brief.is_exact(place) {
                    self.list.offer(bounds[place], heads[place].column());
                } else {
                    self.counts[chosen[place] as usize] = bounds[place] as u8;
                    left.push(chosen[place]);
                }
            }
        }
    }

    /// Offers the list each of the `picked` columns.
    #[inline(always)]
    fn in_full(
        &mut self,
        simd: impl Simd,
        rows: &Rows<'a>,
        picked: &[u32],
        many_columns: &mut ManyColumns<'a>,
    ) -> Result<(), Stopped> {
        let columns = self.columns;
        let words = |column: u32| rows.corpus.span(&columns.spans[column as usize]);
        picked.iter().take(AHEAD).for_each(|&column| prefetch(simd, words(column)));
        let mut next = 0;
        while next < picked.len() {
            let (bar, mut chosen, mut count) = (self.list.bar(), [0; CANDIDATES], 0);
            while count < CANDIDATES && next < picked.len() {
                prefetch(simd, words(picked[(next + AHEAD).min(picked.len() - 1)]));
                chosen[count] = picked[next];
                count += usize::from(self.take(picked[next], bar));
                next += 1;
            }
            if count > 0 {
                rows.check_cancel()?;
                // Spare lanes repeat the last column, which takes no longer.
                let lanes = from_fn(|side| words(chosen[side.min(count - 1)]));
                let lengths = many_columns.lengths(simd, self.row, lanes);
                for (&column, length) in chosen[..count].iter().zip(lengths) {
                    self.list.offer(length, columns.get(column as usize));
                }
            }
        }
        Ok(())
    }
}
