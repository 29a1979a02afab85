//! What a batch of rows is run for: lists of neighbours, or cells of the matrix.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::batch::{Batch, Rows};
use super::cosine::Cosine;
use super::list::List;
use super::subsequence::Subsequence;
use super::substring::Substring;
use super::tile::Tile;
use super::{Keep, Measure, Search, Stopped};
use crate::Isa;
use crate::simd::{Kernel, Simd, dispatch};

/// What is wanted of one measure for one batch.
pub(super) trait Goal: Sized {
    type Output;
    fn reach<'a, B: Batch<'a>>(
        self,
        simd: impl Simd,
        measure: Measure,
        rows: &Rows<'a>,
    ) -> Self::Output;

    /// Reaches it with the measure's own [`Batch`].
    fn run(self, isa: Isa, measure: Measure, rows: &Rows<'_>) -> Self::Output {
        struct Work<'a, G>(Measure, &'a Rows<'a>, G);
        impl<G: Goal> Kernel for Work<'_, G> {
            type Output = G::Output;
            fn run(self, simd: impl Simd) -> G::Output {
                let Work(measure, rows, goal) = self;
                match measure {
                    Measure::Cosine => goal.reach::<Cosine>(simd, measure, rows),
                    Measure::Subsequence => goal.reach::<Subsequence>(simd, measure, rows),
                    Measure::Substring => goal.reach::<Substring>(simd, measure, rows),
                }
            }
        }
        dispatch(isa, Work(measure, rows, self))
    }
}

pub(super) struct Neighbours<'a> {
    pub tiles: &'a [&'a Tile],
    pub search: Search,
    /// The hits in every batch's lists so far.
    pub hits: &'a AtomicU64,
}

impl Neighbours<'_> {
    pub fn lists(&self, measure: Measure, rows: &Rows<'_>) -> Vec<List> {
        let list = |row| List::new(measure, row, rows.corpus.length(row), self.search);
        rows.range.clone().map(list).collect()
    }

    /// Counts `new` hits against a threshold's limit.
    pub fn count(&self, new: impl FnOnce() -> u64) -> Result<(), Stopped> {
        let Keep::AtLeast { max_hits, .. } = self.search.keep else { return Ok(()) };
        let new = new();
        let total = self.hits.fetch_add(new, Ordering::Relaxed) + new;
        if total > max_hits { Err(Stopped::TooManyHits) } else { Ok(()) }
    }

    /// Has `search` add each tile to the lists of `measures`.
    pub fn by_tiles<const M: usize>(
        &self,
        measures: [Measure; M],
        rows: &Rows<'_>,
        mut search: impl FnMut(&Tile, &mut [Vec<List>; M]) -> Result<(), Stopped>,
    ) -> Result<[Vec<List>; M], Stopped> {
        let mut lists = measures.map(|measure| self.lists(measure, rows));
        // Reports resemble those of their own time most, so near tiles raise the floors soonest.
        let mut tiles = self.tiles.to_vec();
        tiles.sort_by_key(|tile| {
            tile.columns.span.start.midpoint(tile.columns.span.end).abs_diff(rows.range.start)
        });
        let mut counted = 0;
        for tile in tiles {
            search(tile, &mut lists)?;
            self.count(|| {
                let total = lists.iter().flatten().map(|list| list.len() as u64).sum();
                total - std::mem::replace(&mut counted, total)
            })?;
        }
        Ok(lists)
    }
}

impl Goal for Neighbours<'_> {
    type Output = Result<Vec<List>, Stopped>;

    fn reach<'a, B: Batch<'a>>(
        self,
        simd: impl Simd,
        measure: Measure,
        rows: &Rows<'a>,
    ) -> Self::Output {
        let mut batch = B::new(rows.clone());
        let [lists] =
            self.by_tiles([measure], rows, |tile, [lists]| match self.search.exhaustive {
                true => batch.search_exhaustively(simd, tile, lists),
                false => batch.search(simd, tile, lists),
            })?;
        Ok(lists)
    }
}

pub(super) struct Cells<'a> {
    pub tiles: &'a [&'a Tile],
    pub columns: Range<u32>,
    pub cells: &'a mut [u16],
}

impl Goal for Cells<'_> {
    type Output = Result<(), Stopped>;

    fn reach<'a, B: Batch<'a>>(
        self,
        simd: impl Simd,
        measure: Measure,
        rows: &Rows<'a>,
    ) -> Self::Output {
        let mut batch = B::new(rows.clone());
        for tile in self.tiles {
            batch.score(simd, tile, |index, values| {
                let row = rows.range.start + index as u32;
                let (length, cells) =
                    (rows.corpus.length(row), &mut self.cells[index * self.columns.len()..]);
                tile.columns.blank(values, row, rows.against);
                for ((&value, report), other) in
                    values.iter().zip(&tile.columns.reports).zip(&tile.columns.lengths)
                {
                    if self.columns.contains(report) {
                        let score = measure.score(value, length + other).scaled(u16::MAX.into());
                        cells[(report - self.columns.start) as usize] = score as u16;
                    }
                }
            })?;
        }
        Ok(())
    }
}
