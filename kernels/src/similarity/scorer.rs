//! Cuts a corpus into tiles and rows into batches, and runs each measure over them on all threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

use super::batch::Rows;
use super::columns::MAX_TILE;
use super::goals::{Cells, Goal, Neighbours};
use super::list::List;
use super::passes::Pass;
use super::substring::Suffixes;
use super::tile::Tile;
use super::{Against, Corpus, Hit, Measure, Search, Stopped};
use crate::Isa;

/// Choices that change the speed and never the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    pub isa: Isa,
    /// Columns in a tile, brought within 1 to [`MAX_TILE`]; `None` for the tuned size.
    pub tile: Option<u32>,
}

/// A corpus with the indexes of its tiles, each built on first use and then kept.
pub struct Scorer {
    corpus: Arc<Corpus>,
    pub(super) measures: Vec<Measure>,
    pub(super) isa: Isa,
    pub(super) tiles: Vec<Tile>,
    suffixes: OnceLock<Option<Suffixes>>,
    /// Held while those are sorted, which may be cancelled and leave them unset.
    sorting: Mutex<()>,
}

impl Scorer {
    /// No measure may be given twice.
    pub fn new(corpus: Arc<Corpus>, measures: &[Measure], tuning: Tuning) -> Self {
        let size = tuning.tile.unwrap_or(MAX_TILE).clamp(1, MAX_TILE);
        let tile = |number: u32| {
            Tile::new(&corpus, number * size..corpus.reports().min((number + 1) * size))
        };
        let tiles = (0..corpus.reports().div_ceil(size)).into_par_iter().map(tile).collect();
        Self {
            corpus,
            measures: measures.to_vec(),
            isa: tuning.isa,
            tiles,
            suffixes: OnceLock::new(),
            sorting: Mutex::new(()),
        }
    }

    /// An estimate of the memory that a corpus and all its indexes take.
    pub fn estimate_bytes(reports: u64, words: u64, measures: &[Measure]) -> u64 {
        let has = |measure| u64::from(measures.contains(&measure));
        let tally = u64::from(!measures.is_empty());
        let indexes = 8 * tally
            + 3 * has(Measure::Cosine)
            + 2 * has(Measure::Subsequence)
            + 13 * has(Measure::Substring);
        reports * (16 + 80 * tally) + words * (4 + indexes)
    }

    pub fn corpus(&self) -> &Corpus {
        &self.corpus
    }

    /// Each row's lists, best first: by row, then by measure in the order given to `new`.
    ///
    /// # Panics
    /// If a row is not in the corpus.
    pub fn neighbours(
        &self,
        rows: Range<u32>,
        search: Search,
        cancel: &AtomicBool,
    ) -> Result<Vec<Vec<Hit>>, Stopped> {
        let rows = self.rows(rows, search.against, cancel);
        let by_suffixes = |measure| measure == Measure::Substring && !search.exhaustive;
        let sort = || match self.measures.iter().copied().any(by_suffixes) {
            true => self.suffixes(cancel),
            false => Ok(None),
        };
        let prepare = || {
            let by_tiles = self.measures.iter().copied().filter(|&measure| !by_suffixes(measure));
            let measures: Vec<Measure> = by_tiles.collect();
            self.prepared_tiles(&rows, 0..self.corpus.reports(), &measures, search.exhaustive)
        };
        let (suffixes, tiles) = rayon::join(sort, prepare);
        let (suffixes, tiles, hits) = (suffixes?, tiles?, AtomicU64::new(0));
        let (passes, batches) = (Pass::plan(&self.measures, search, suffixes), batches(&rows));
        // A batch's passes are separate pieces of work, which balances the threads at no cost.
        let pieces: Vec<_> =
            passes.iter().flat_map(|&pass| batches.iter().map(move |rows| (pass, rows))).collect();
        let search = |&(pass, rows): &(Pass<'_>, _)| {
            let goal = Neighbours { tiles: &tiles, search, hits: &hits };
            let finish = |list: List| (list.row, list.measure, list.finish());
            Ok::<_, Stopped>(Vec::from_iter(
                pass.run(self.isa, rows, goal)?.into_iter().map(finish),
            ))
        };
        let found: Vec<_> =
            pieces.par_iter().with_max_len(1).map(search).collect::<Result<_, _>>()?;
        let mut lists = vec![Vec::new(); rows.range.len() * self.measures.len()];
        for (row, measure, hits) in found.into_iter().flatten() {
            let place = self.measures.iter().take_while(|&&other| other != measure).count();
            lists[(row - rows.range.start) as usize * self.measures.len() + place] = hits;
        }
        Ok(lists)
    }

    /// For each measure, the cells of `rows` × `columns` row by row, as
    /// [`reference::cell`](super::reference::cell) has them.
    ///
    /// # Panics
    /// If a row is not in the corpus.
    pub fn matrix(
        &self,
        rows: Range<u32>,
        columns: Range<u32>,
        against: Against,
        cancel: &AtomicBool,
    ) -> Result<Vec<Vec<u16>>, Stopped> {
        let rows = self.rows(rows, against, cancel);
        let tiles = self.prepared_tiles(&rows, columns.clone(), &self.measures, true)?;
        let batches = batches(&rows);
        let plane = |&measure: &Measure| {
            let mut cells = vec![0; rows.range.len() * columns.len()];
            let batch_cells = batches.first().map_or(0, |batch| batch.range.len() * columns.len());
            cells.par_chunks_mut(batch_cells.max(1)).zip(&batches).try_for_each(
                |(cells, rows)| {
                    Cells { tiles: &tiles, columns: columns.clone(), cells }
                        .run(self.isa, measure, rows)
                },
            )?;
            Ok(cells)
        };
        self.measures.iter().map(plane).collect()
    }

    fn suffixes(&self, cancel: &AtomicBool) -> Result<Option<&Suffixes>, Stopped> {
        let _alone = self.sorting.lock().unwrap_or_else(PoisonError::into_inner);
        if self.suffixes.get().is_none() {
            _ = self.suffixes.set(Suffixes::new(&self.corpus, cancel)?);
        }
        Ok(self.suffixes.get().and_then(Option::as_ref))
    }

    fn rows<'a>(&'a self, range: Range<u32>, against: Against, cancel: &'a AtomicBool) -> Rows<'a> {
        Rows { corpus: &self.corpus, tiles: &self.tiles, guest: None, range, against, cancel }
    }

    /// The tiles among `columns` that `rows` are scored against, with their indexes built.
    fn prepared_tiles(
        &self,
        rows: &Rows<'_>,
        columns: Range<u32>,
        measures: &[Measure],
        exhaustive: bool,
    ) -> Result<Vec<&Tile>, Stopped> {
        let wanted = |tile: &&Tile| {
            let span = &tile.columns.span;
            let reached = rows
                .range
                .clone()
                .next_back()
                .is_some_and(|last| tile.columns.reach(last, rows.against));
            reached && span.start < columns.end && columns.start < span.end
        };
        let tiles: Vec<&Tile> = self.tiles.iter().filter(wanted).collect();
        tiles.par_iter().try_for_each(|tile| {
            measures.iter().for_each(|&measure| tile.prepare(&self.corpus, measure, exhaustive));
            rows.check_cancel()
        })?;
        Ok(tiles)
    }
}

fn batches<'a>(rows: &Rows<'a>) -> Vec<Rows<'a>> {
    let batch = |range| Rows { range, ..rows.clone() };
    super::batches(rows.range.clone()).into_iter().map(batch).collect()
}
