//! Cosine, for every pair or only for the columns whose bound could enter a list.

mod bounded;
mod exact;
mod terms;

pub(super) use self::bounded::{Bounded, Weights};
use self::exact::Exact;
pub(super) use self::exact::Index;
use super::Stopped;
use super::batch::{Batch, Rows};
use super::list::List;
use super::tally::Tally;
use super::tile::Tile;
use crate::simd::Simd;

/// A batch takes one path, so each is made ready on first use.
pub(super) struct Cosine<'a> {
    rows: Rows<'a>,
    exact: Option<Exact>,
    bounded: Option<(Bounded, Tally)>,
}

impl<'a> Batch<'a> for Cosine<'a> {
    fn new(rows: Rows<'a>) -> Self {
        Self { rows, exact: None, bounded: None }
    }

    fn score(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped> {
        let exact = self.exact.get_or_insert_with(|| Exact::new(&self.rows));
        exact.score(simd, &self.rows, tile, take)
    }

    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped> {
        let (rows, corpus, columns) = (&self.rows, self.rows.corpus, &tile.columns);
        let (bounded, tally) =
            self.bounded.get_or_insert_with(|| (Bounded::new(rows), Tally::new()));
        for (index, list) in lists.iter_mut().enumerate() {
            if rows.meets(index, columns)? {
                let (words, gains) =
                    (rows.bag(list.row).words, bounded.gains(corpus, tile, index, list));
                let [sums] = tally.sum(simd, tile.tally(corpus), words, gains, columns.len());
                bounded.begin(simd, corpus, tile, sums, list);
                bounded.finish(simd, rows, tile, sums, list);
            }
        }
        Ok(())
    }
}
