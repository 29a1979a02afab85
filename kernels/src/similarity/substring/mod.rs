//! Longest common substring, a tile at a time: finds the word pairs where a shared run begins, and
//! extends them. A column with no such run scores 1 if it shares any word at all.
//!
//! This scores every pair, and searches for guests. [`walk`] searches for the corpus's own rows.

mod automaton;
mod index;
mod runs;
mod suffixes;
mod walk;

pub(super) use self::automaton::Automaton;
pub(super) use self::index::Index;
use self::index::{Pair, Reach, pairs};
use self::runs::{Row, Runs};
pub(super) use self::suffixes::Suffixes;
pub(super) use self::walk::Walk;
use super::Stopped;
use super::batch::{Batch, Rows};
use super::columns::{Columns, GROUP, PerColumn, zeroed};
use super::list::List;
use super::tally::Tally;
use super::tile::Tile;
use crate::simd::{Simd, ones};

/// The columns that a cold list tries first.
const WARM_UP_COLUMNS: u32 = 512;

pub(super) struct Substring<'a> {
    rows: Rows<'a>,
    /// Each row's pairs.
    prepared: Vec<Vec<Pair>>,
    tally: Tally,
    runs: Runs,
    /// 1 for columns known to share a pair of words with the row. All zero between rows.
    marks: Box<PerColumn<u8>>,
    values: Box<PerColumn<u32>>,
}

/// The number of columns, from the shortest, that a run of `run` words could put in `list`.
fn reach(list: &List, columns: &Columns, run: u32) -> u32 {
    columns.no_longer_than(list.longest_admitted(run))
}

impl<'a> Batch<'a> for Substring<'a> {
    fn new(rows: Rows<'a>) -> Self {
        let words = rows.range.clone().map(|row| rows.words(row));
        let prepared = words.map(|words| pairs(words).collect()).collect();
        Self {
            rows,
            prepared,
            tally: Tally::new(),
            runs: Runs::new(),
            marks: zeroed(),
            values: zeroed(),
        }
    }

    fn score(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        mut take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped> {
        let (corpus, columns, runs) = (self.rows.corpus, &tile.columns, &mut self.runs);
        let (all, index, marks) = (columns.len() as u32, tile.pairs(corpus), &mut self.marks.0);
        for ((number, row), pairs) in self.rows.range.clone().enumerate().zip(&self.prepared) {
            if !self.rows.meets(number, columns)? {
                continue;
            }
            let words = corpus.words(row);
            let bag = self.rows.bag(row);
            runs.find(simd, tile, Row { corpus, words, pairs }, |offset| {
                let marked = index.mark(
                    corpus,
                    columns,
                    pairs[offset],
                    &[words[offset], words[offset + 1]],
                    marks,
                );
                Reach { short: [if marked { 0 } else { all }, all, all], long: all }
            });
            let shared = self.tally.shared(simd, tile.tally(corpus), bag, columns.len());
            let values = &mut self.values.0[..shared.len()];
            simd.vectorize(
                #[inline(always)]
                || {
                    let known = shared.iter().zip(&mut *marks).zip(runs.longest());
                    for (value, ((&shared, mark), &run)) in values.iter_mut().zip(known) {
                        *value = run.max((shared.min(1) + std::mem::take(mark)).into());
                    }
                },
            );
            runs.clear();
            take(number, values);
        }
        Ok(())
    }

    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped> {
        let (corpus, columns, runs) = (self.rows.corpus, &tile.columns, &mut self.runs);
        let all = columns.len() as u32;
        for (number, (list, pairs)) in lists.iter_mut().zip(&self.prepared).enumerate() {
            if !self.rows.meets(number, columns)? {
                continue;
            }
            let row = Row { corpus, words: self.rows.words(list.row), pairs };
            let offer = |list: &mut List, column: usize, run| {
                if list.against.includes(list.row, columns.reports[column]) {
                    list.offer(run, columns.get(column));
                }
            };
            // A cold list first takes the runs of three or more in the shortest columns, where they
            // score best. That rules out most short runs elsewhere.
            let mut done = 0;
            while list.is_cold() && done < all {
                done = (3 * done).max(WARM_UP_COLUMNS).min(all);
                runs.find(simd, tile, row, |_| Reach { short: [0, done, done], long: done });
                runs.take(3, |column, run| offer(list, column, run));
            }
            let short = [2, 3, 4].map(|run| reach(list, columns, run));
            let wanted = Reach { short, long: if done == all { short[0] } else { all } };
            if wanted.long > 0 {
                runs.find(simd, tile, row, |_| wanted);
            }
            // A run that is not its column's longest is out of reach, so the list refuses it.
            runs.take(2, |column, run| offer(list, column, run));

            let one_word = reach(list, columns, 1) as usize;
            if columns.lengths[..one_word].last().is_some_and(|&length| length > 0) {
                let bag = self.rows.bag(list.row);
                let shared = self.tally.shared(simd, tile.tally(corpus), bag, one_word);
                for (start, group) in (0..).step_by(GROUP).zip(shared.as_chunks().0) {
                    if columns.lengths[start] > list.longest_admitted(1) {
                        break;
                    }
                    let sharing = simd.vectorize(|| simd.bytes_at_least(group, &[1; GROUP]));
                    for column in ones(sharing).map(|lane| start + lane) {
                        if runs.longest()[column] == 0 {
                            offer(list, column, 1);
                        }
                    }
                }
            }
            runs.clear();
        }
        Ok(())
    }
}
