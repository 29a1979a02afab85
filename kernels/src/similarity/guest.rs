//! The neighbours of a report that is not in the corpus, with the tiles shared among threads.

use std::sync::atomic::AtomicBool;

use rayon::prelude::*;

use super::bags::Bags;
use super::batch::{Batch, Rows};
use super::goals::Goal;
use super::list::List;
use super::scorer::Scorer;
use super::tile::Tile;
use super::{Against, Hit, Keep, MAX_WORDS, Measure, Search};
use crate::simd::Simd;

impl Scorer {
    /// Builds whatever guests need, ahead of time.
    pub fn prepare(&self) {
        self.tiles.par_iter().for_each(|tile| {
            for &measure in self.measures.iter().filter(|&&measure| measure != Measure::Cosine) {
                tile.prepare(self.corpus(), measure, false);
            }
        });
    }

    /// The best `k` by each measure for a report that is not in the corpus, as if it came just
    /// before report `place`, or last.
    ///
    /// `words` are ids as [`Corpus::new`](super::Corpus::new) took them, and may be new. Only the
    /// first [`MAX_WORDS`] count. Cosine's list is empty, since a new report changes every weight.
    pub fn guest(&self, words: &[u32], k: u32, place: u32) -> Vec<Vec<Hit>> {
        let (corpus, running) = (self.corpus(), AtomicBool::new(false));
        let words = corpus.renumbered(&words[..words.len().min(MAX_WORDS)]);
        let place = place.min(corpus.reports());
        let (range, against) = (place..place + 1, Against::Earlier);
        let bags = Bags::new(std::iter::once(&words[..]));
        let guest = Some((&words[..], bags.get(0)));
        let rows = Rows { corpus, tiles: &self.tiles, guest, range, against, cancel: &running };
        // A list prunes better the more it has seen, so there is only one for each thread.
        let shares = rayon::current_num_threads().min(self.tiles.len());
        let search = |&measure: &Measure| {
            let share = |first| {
                let tiles = self.tiles.iter().rev().skip(first).step_by(shares).collect();
                Share { tiles, k }.run(self.isa, measure, &rows)
            };
            let wanted = if measure == Measure::Cosine { 0 } else { shares };
            let list = (0..wanted).into_par_iter().map(share).reduce_with(List::join);
            list.map_or(Vec::new(), List::finish)
        };
        self.measures.par_iter().map(search).collect()
    }
}

/// A guest's list over some tiles.
struct Share<'a> {
    tiles: Vec<&'a Tile>,
    k: u32,
}

impl Goal for Share<'_> {
    type Output = List;

    fn reach<'a, B: Batch<'a>>(self, simd: impl Simd, measure: Measure, rows: &Rows<'a>) -> List {
        let search = Search { against: rows.against, keep: Keep::Top(self.k), exhaustive: false };
        let row = rows.range.start;
        let mut list = List::new(measure, row, rows.words(row).len() as u32, search);
        let mut batch = B::new(rows.clone());
        for tile in self.tiles {
            // Only cancelling can stop a search, and nothing cancels a guest's.
            let _ = batch.search(simd, tile, std::slice::from_mut(&mut list));
        }
        list
    }
}
