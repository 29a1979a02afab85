//! What each measure offers the scorer: a batch of rows, made ready once and run against many tiles.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::columns::Columns;
use super::list::List;
use super::sweep::Sweep;
use super::tile::Tile;
use super::{Against, Corpus, Stopped};
use crate::simd::Simd;

/// The rows that one thread scores together.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    pub corpus: &'a Corpus,
    pub range: Range<u32>,
    pub against: Against,
    pub cancel: &'a AtomicBool,
}

impl Rows<'_> {
    pub fn check_cancel(&self) -> Result<(), Stopped> {
        if self.cancel.load(Ordering::Relaxed) { Err(Stopped::Cancelled) } else { Ok(()) }
    }

    /// Whether the row at `index` in the batch can score above zero against any of `columns`.
    pub fn meets(&self, index: usize, columns: &Columns) -> Result<bool, Stopped> {
        self.check_cancel()?;
        let row = self.range.start + index as u32;
        Ok(columns.reach(row, self.against) && self.corpus.length(row) > 0)
    }
}

/// One measure's state for a batch of rows.
pub(super) trait Batch<'a> {
    fn new(rows: Rows<'a>) -> Self;

    /// Scores every pair in full. `take` gets the index of each row that meets the tile, and a value
    /// for each column, padded to whole groups. Padding and pairs that are not scored hold anything.
    fn score(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped>;

    /// Offers each row's list every column that could enter it.
    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped> {
        self.search_exhaustively(simd, tile, lists)
    }

    fn search_exhaustively(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        lists: &mut [List],
    ) -> Result<(), Stopped> {
        let mut sweep = Sweep::new();
        self.score(simd, tile, |index, values| {
            lists[index].offer_all(simd, &mut sweep, values, &tile.columns)
        })
    }
}
