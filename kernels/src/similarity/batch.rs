//! What each measure offers the scorer: a batch of rows, made ready once and run against many tiles.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::bags::Bag;
use super::columns::Columns;
use super::list::List;
use super::sweep::Sweep;
use super::tile::Tile;
use super::{Against, Corpus, Stopped};
use crate::simd::Simd;

/// The fewest and most rows in a batch. Bringing a tile's index into cache costs a batch about
/// as much as 60 rows do.
const BATCH_ROWS: (usize, usize) = (32, 2048);

/// Batches of equal size but for the last: as few as give each thread the same number.
pub(crate) fn batches(rows: Range<u32>) -> Vec<Range<u32>> {
    let (fewest, most) = BATCH_ROWS;
    let count = rows.len().div_ceil(most).max(1).next_multiple_of(rayon::current_num_threads());
    let size = rows.len().div_ceil(count).max(fewest);
    rows.clone().step_by(size).map(|start| start..rows.end.min(start + size as u32)).collect()
}

#[inline]
pub(crate) fn check_cancel(cancel: &AtomicBool) -> Result<(), Stopped> {
    if cancel.load(Ordering::Relaxed) { Err(Stopped::Cancelled) } else { Ok(()) }
}

/// The rows that one thread scores together.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    pub corpus: &'a Corpus,
    /// All of the corpus's.
    pub tiles: &'a [Tile],
    /// The only row, if that is not in the corpus. It is only ever searched for.
    pub guest: Option<(&'a [u32], Bag<'a>)>,
    pub range: Range<u32>,
    pub against: Against,
    pub cancel: &'a AtomicBool,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn words(&self, row: u32) -> &'a [u32] {
        self.guest.map_or_else(|| self.corpus.words(row), |(words, _)| words)
    }

    /// The tile that has `row` among its columns.
    #[inline(always)]
    pub fn home(&self, row: u32) -> &'a Tile {
        &self.tiles[(row / self.tiles[0].columns.span.end) as usize]
    }

    #[inline(always)]
    pub fn bag(&self, row: u32) -> Bag<'a> {
        if let Some((_, bag)) = self.guest {
            return bag;
        }
        let home = self.home(row);
        home.bags(self.corpus).get((row - home.columns.span.start) as usize)
    }

    pub fn check_cancel(&self) -> Result<(), Stopped> {
        check_cancel(self.cancel)
    }

    /// Whether the row at `index` in the batch can score above zero against any of `columns`.
    pub fn meets(&self, index: usize, columns: &Columns) -> Result<bool, Stopped> {
        self.check_cancel()?;
        let row = self.range.start + index as u32;
        Ok(columns.reach(row, self.against) && !self.words(row).is_empty())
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
    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped>;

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
