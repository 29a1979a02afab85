//! Longest common substring: finds the word pairs where a shared run begins, and extends them.
//!
//! A column with no such run scores 1 if it shares any word at all.

mod index;

pub(super) use self::index::Index;
use self::index::{Pair, Reach, Start, pairs};
use super::batch::{Batch, Rows};
use super::columns::{COLUMNS, Columns, GROUP, PerColumn, zeroed};
use super::list::List;
use super::shared::{Bag, Counter};
use super::tile::Tile;
use super::{Corpus, Stopped};
use crate::simd::{Simd, ones};

pub(super) struct Substring<'a> {
    rows: Rows<'a>,
    prepared: Vec<(Vec<Pair>, Bag)>,
    counter: Counter,
    runs: Runs,
}

/// The longest run of two or more words found so far in each column.
struct Runs {
    longest: Box<PerColumn<u32>>,
    /// The columns where that is not zero, in the order found.
    columns: Box<[u16; COLUMNS + 1]>,
    count: usize,
}

impl Runs {
    fn columns(&self) -> impl Iterator<Item = usize> {
        self.columns[..self.count].iter().map(|&column| usize::from(column))
    }

    fn clear(&mut self) {
        for &column in &self.columns[..std::mem::take(&mut self.count)] {
            self.longest.0[usize::from(column)] = 0;
        }
    }

    /// Finds the longest run in each column where it is within `reach` or longer than 4. Elsewhere
    /// it may find a shorter run than the longest, or none.
    fn find(
        &mut self,
        simd: impl Simd,
        corpus: &Corpus,
        tile: &Tile,
        row: u32,
        pairs: &[Pair],
        reach: Reach,
    ) {
        let (index, words) = (tile.pairs(corpus), corpus.words(row));
        let extend = |starts: &[Start]| {
            simd.vectorize(
                #[inline(always)]
                || self.extend(simd, corpus, &tile.columns, words, starts),
            );
        };
        simd.vectorize(
            #[inline(always)]
            || index.starts(simd, pairs, reach, extend),
        );
    }

    #[inline(always)]
    fn extend(
        &mut self,
        simd: impl Simd,
        corpus: &Corpus,
        columns: &Columns,
        row: &[u32],
        starts: &[Start],
    ) {
        for start in starts {
            let column = start.column as usize % COLUMNS;
            let ours = &row[start.row_offset as usize..];
            let theirs = &corpus.words(columns.reports[column])[start.column_offset as usize..];
            let longest = &mut self.longest.0[column];
            // Keeps two long, repetitive reports from costing their lengths cubed.
            if *longest > 16
                && ours
                    .get(*longest as usize)
                    .is_none_or(|word| theirs.get(*longest as usize) != Some(word))
            {
                continue;
            }
            let run = simd.common_prefix(ours, theirs) as u32;
            let run = if run < 2 { 0 } else { run };
            self.columns[self.count] = column as u16;
            self.count += usize::from((*longest == 0) & (run > 0));
            *longest = run.max(*longest);
        }
    }
}

/// The number of columns, from the shortest, that a run of `run` words could put in `list`.
fn reach(list: &List, columns: &Columns, run: u32) -> usize {
    columns.lengths.partition_point(|&length| list.need(list.floor(), length) <= run)
}

impl<'a> Batch<'a> for Substring<'a> {
    fn new(rows: Rows<'a>) -> Self {
        let words = rows.range.clone().map(|row| rows.corpus.words(row));
        let prepared = words.map(|words| (pairs(words).collect(), Bag::new(words))).collect();
        let runs = Runs { longest: zeroed(), columns: Box::new([0; COLUMNS + 1]), count: 0 };
        Self { rows, prepared, counter: Counter::new(), runs }
    }

    fn score(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        mut take: impl FnMut(usize, &mut [u32]),
    ) -> Result<(), Stopped> {
        let (corpus, columns, runs) = (self.rows.corpus, &tile.columns, &mut self.runs);
        for ((index, row), (pairs, bag)) in self.rows.range.clone().enumerate().zip(&self.prepared)
        {
            if !self.rows.meets(index, columns)? {
                continue;
            }
            runs.find(simd, corpus, tile, row, pairs, [columns.len() as u32; 3]);
            let shared = self.counter.count(simd, tile.shared(corpus), bag, columns.len());
            let values = &mut runs.longest.0[..shared.len()];
            for (value, &shared) in values.iter_mut().zip(&*shared) {
                *value |= u32::from((*value == 0) & (shared > 0));
            }
            take(index, values);
            values.fill(0);
            runs.count = 0;
        }
        Ok(())
    }

    fn search(&mut self, simd: impl Simd, tile: &Tile, lists: &mut [List]) -> Result<(), Stopped> {
        let (corpus, columns, runs) = (self.rows.corpus, &tile.columns, &mut self.runs);
        for (index, (list, (pairs, bag))) in lists.iter_mut().zip(&self.prepared).enumerate() {
            if !self.rows.meets(index, columns)? {
                continue;
            }
            let offer = |list: &mut List, run, column: usize| {
                if list.against.includes(list.row, columns.reports[column]) {
                    list.offer(run, columns, column);
                }
            };
            // A cold list takes the runs of three or more first, which rules out most pairs.
            let mut offered = 0;
            if list.is_cold() {
                runs.find(
                    simd,
                    corpus,
                    tile,
                    list.row,
                    pairs,
                    [0, columns.len() as u32, columns.len() as u32],
                );
                let mut long = 0;
                for index in 0..runs.count {
                    let column = usize::from(runs.columns[index]);
                    if runs.longest.0[column] > 2 {
                        offer(list, runs.longest.0[column], column);
                        runs.columns.swap(index, long);
                        long += 1;
                    }
                }
                offered = long;
            }
            let within = [2, 3, 4].map(|run| reach(list, columns, run) as u32);
            runs.find(simd, corpus, tile, list.row, pairs, within);
            // A run that is not its column's longest is out of reach, so the list refuses it.
            runs.columns()
                .skip(offered)
                .for_each(|column| offer(list, runs.longest.0[column], column));

            let one_word = reach(list, columns, 1);
            if columns.lengths[..one_word].last().is_some_and(|&length| length > 0) {
                let shared = self.counter.count(simd, tile.shared(corpus), bag, one_word);
                for (start, group) in (0..).step_by(GROUP).zip(shared.as_chunks().0) {
                    if list.need(list.floor(), columns.lengths[start]) > 1 {
                        break;
                    }
                    let sharing = ones(simd.bytes_at_least(group, 1)).map(|lane| start + lane);
                    sharing
                        .filter(|&column| runs.longest.0[column] == 0)
                        .for_each(|column| offer(list, 1, column));
                }
            }
            runs.clear();
        }
        Ok(())
    }
}
