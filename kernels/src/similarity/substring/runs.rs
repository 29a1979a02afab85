//! Extends the starts that the index finds, and keeps each column's longest run.

use super::automaton::Automaton;
use super::index::{Pair, Reach, Start};
use crate::simd::Simd;
use crate::similarity::Corpus;
use crate::similarity::columns::{COLUMNS, Columns, PerColumn, zeroed};
use crate::similarity::tile::Tile;

/// One row, as the search needs it.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub corpus: &'a Corpus,
    pub words: &'a [u32],
    pub pairs: &'a [Pair],
}

/// The longest run of two or more words found so far in each column.
pub(super) struct Runs {
    longest: Box<PerColumn<u32>>,
    /// The columns where that is not zero come first.
    columns: Box<[u16; COLUMNS + 1]>,
    count: usize,
    /// How many of those `take` has given out.
    taken: usize,
    /// Whether every column's longest run is known.
    complete: bool,
}

impl Runs {
    pub fn new() -> Self {
        Self {
            longest: zeroed(),
            columns: Box::new([0; COLUMNS + 1]),
            count: 0,
            taken: 0,
            complete: false,
        }
    }

    pub fn longest(&self) -> &[u32; COLUMNS] {
        &self.longest.0
    }

    /// Gives out, once each, the columns with a run of `least` words or more, and those runs.
    #[inline(always)]
    pub fn take(&mut self, least: u32, mut visit: impl FnMut(usize, u32)) {
        for index in self.taken..self.count {
            let column = usize::from(self.columns[index]);
            if self.longest.0[column] >= least {
                visit(column, self.longest.0[column]);
                self.columns.swap(index, self.taken);
                self.taken += 1;
            }
        }
    }

    pub fn clear(&mut self) {
        for &column in &self.columns[..self.count] {
            self.longest.0[usize::from(column)] = 0;
        }
        (self.count, self.taken, self.complete) = (0, 0, false);
    }

    /// Finds each column's longest run if that is within `reach`; if not, perhaps a shorter one.
    pub fn find(
        &mut self,
        simd: impl Simd,
        tile: &Tile,
        row: Row<'_>,
        reach: impl FnMut(usize) -> Reach,
    ) {
        let index = tile.pairs(row.corpus);
        if self.complete {
            return;
        }
        if index.is_swamped_by(row.pairs) {
            return self.find_all(&tile.columns, row);
        }
        let extend = |starts: &[Start]| {
            simd.vectorize(
                #[inline(always)]
                || self.extend(simd, &tile.columns, row, starts),
            );
        };
        simd.vectorize(
            #[inline(always)]
            || index.starts(simd, row.pairs, reach, extend),
        );
    }

    /// Finds every column's longest run, in time that grows only with the columns' words.
    fn find_all(&mut self, columns: &Columns, row: Row<'_>) {
        let automaton = Automaton::new(row.words);
        for (column, span) in columns.spans.iter().enumerate() {
            if let run @ 2.. = automaton.longest_run(row.corpus.span(span)) {
                self.longest.0[column] = run;
                self.columns[self.count] = column as u16;
                self.count += 1;
            }
        }
        self.complete = true;
    }

    #[inline(always)]
    fn extend(&mut self, simd: impl Simd, columns: &Columns, row: Row<'_>, starts: &[Start]) {
        let theirs = |start: &Start| {
            &row.corpus.span(&columns.spans[start.column as usize])[start.column_offset as usize..]
        };
        for start in starts {
            simd.prefetch(theirs(start).as_ptr());
            simd.prefetch(theirs(start).as_ptr().wrapping_add(15));
        }
        let mut count = self.count;
        for start in starts {
            let (ours, theirs) = (&row.words[start.row_offset as usize..], theirs(start));
            let longest = &mut self.longest.0[start.column as usize % COLUMNS];
            // Keeps two long, repetitive reports from costing their length cubed.
            let past = *longest as usize;
            if past > 16 && ours.get(past).is_none_or(|word| theirs.get(past) != Some(word)) {
                continue;
            }
            let run = simd.common_prefix(ours, theirs) as u32;
            let run = if run < 2 { 0 } else { run };
            self.columns[count] = start.column as u16;
            count += usize::from((*longest == 0) & (run > 0));
            *longest = run.max(*longest);
        }
        self.count = count;
    }
}
