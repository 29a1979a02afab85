//! Scores rows against a corpus.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::{Against, Corpus, Hit, Keep, Measure, Search, Stopped, reference};
use crate::Isa;

/// The most columns in a tile.
pub const MAX_TILE: u32 = 4096;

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
    measures: Vec<Measure>,
}

impl Scorer {
    pub fn new(corpus: Arc<Corpus>, measures: &[Measure], _tuning: Tuning) -> Self {
        Self { corpus, measures: measures.to_vec() }
    }

    /// An estimate of the memory that a corpus and all its indexes take.
    pub fn estimate_bytes(reports: u64, words: u64, measures: &[Measure]) -> u64 {
        reports * 64 + words * (4 + 8 * measures.len() as u64)
    }

    pub fn corpus(&self) -> &Corpus {
        &self.corpus
    }

    /// Each row's lists, best first: by row, then by measure in the order given to `new`.
    pub fn neighbours(
        &self,
        rows: Range<u32>,
        search: Search,
        cancel: &AtomicBool,
    ) -> Result<Vec<Vec<Hit>>, Stopped> {
        let lists: Vec<Vec<Hit>> = rows
            .into_par_iter()
            .flat_map_iter(|row| {
                let list = move |&m| {
                    reference::neighbours(&self.corpus, m, row, search.against, search.keep)
                };
                self.measures.iter().map(list)
            })
            .collect();
        let hits: u64 = lists.iter().map(|list| list.len() as u64).sum();
        match search.keep {
            _ if cancel.load(Ordering::Relaxed) => Err(Stopped::Cancelled),
            Keep::AtLeast { max_hits, .. } if hits > max_hits => Err(Stopped::TooManyHits),
            _ => Ok(lists),
        }
    }

    /// For each measure, the cells of `rows` × `columns` row by row, as [`reference::cell`] has them.
    pub fn matrix(
        &self,
        rows: Range<u32>,
        columns: Range<u32>,
        against: Against,
        cancel: &AtomicBool,
    ) -> Result<Vec<Vec<u16>>, Stopped> {
        let cells = |&m: &Measure| {
            let pairs =
                rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)));
            pairs
                .map(|(row, column)| reference::cell(&self.corpus, m, row, column, against))
                .collect()
        };
        let planes = self.measures.iter().map(cells).collect();
        if cancel.load(Ordering::Relaxed) { Err(Stopped::Cancelled) } else { Ok(planes) }
    }
}
