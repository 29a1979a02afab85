//! Finds a row's best substrings in a sorted list of all the corpus's suffixes.
//!
//! The suffixes that share the most words with one of the row's stand beside it. So a cursor walks
//! away from each of the row's suffixes, both ways, and all the cursors go down together, from the
//! longest runs to the shortest. A report is then first met at its longest run, no text is read,
//! and the search ends at the length that can no longer enter the list.

use std::array::from_fn;

use super::Automaton;
use super::suffixes::{CHUNK, Chunk, LONG, Suffixes};
use crate::simd::{Simd, ones};
use crate::similarity::columns::Column;
use crate::similarity::list::List;
use crate::similarity::{Against, Corpus};

/// For each word of a row, the leaps that may pass its own suffixes, which saves looking for those.
const FREE_LEAPS: usize = 4;

/// Ends a chain of cursors.
const NONE: u32 = u32::MAX;

/// Stands at the next suffix to visit.
#[derive(Clone, Copy)]
struct Cursor {
    rank: u32,
    forwards: bool,
    /// The next cursor that waits for the same length of run.
    next: u32,
}

/// Room for searching, one row after another.
pub(in crate::similarity) struct Walk<'a> {
    corpus: &'a Corpus,
    suffixes: &'a Suffixes,
    cursors: Vec<Cursor>,
    /// For each length of run, the first cursor whose next suffix shares that many words.
    waiting: Vec<u32>,
    /// A bit for each report that the row has met, and those reports.
    met: Vec<u64>,
    met_reports: Vec<u32>,
    /// What is left of the row's.
    free_leaps: usize,
    /// The chunks of the row's own suffixes, in order, once its free leaps are used up.
    own: Vec<usize>,
    /// The row's, once it has met a run too long for the index to measure.
    automaton: Option<Automaton>,
}

impl<'a> Walk<'a> {
    pub fn new(corpus: &'a Corpus, suffixes: &'a Suffixes) -> Self {
        Self {
            corpus,
            suffixes,
            cursors: Vec::new(),
            waiting: Vec::new(),
            met: vec![0; corpus.reports().div_ceil(u64::BITS) as usize],
            met_reports: Vec::new(),
            free_leaps: 0,
            own: Vec::new(),
            automaton: None,
        }
    }

    /// Offers `list` every report that could enter it.
    #[inline(always)]
    pub fn search(&mut self, simd: impl Simd, list: &mut List) {
        let (suffixes, corpus) = (self.suffixes, self.corpus);
        let ranks = suffixes.ranks(corpus, list.row);
        self.cursors.clear();
        self.waiting.clear();
        self.waiting.resize(ranks.len().min(LONG as usize) + 1, NONE);
        for (offset, &rank) in ranks.iter().enumerate() {
            for (rank, forwards) in [(rank - 1, false), (rank + 1, true)] {
                // Equal reports go on sharing words past their ends.
                let shared = suffixes.link(rank + u32::from(!forwards)) as usize;
                let waiting = &mut self.waiting[shared.min(ranks.len() - offset)];
                let next = std::mem::replace(waiting, self.cursors.len() as u32);
                self.cursors.push(Cursor { rank, forwards, next });
            }
        }
        let is_last = list.row + 1 == corpus.reports();
        let mut coming = if is_last { &[] } else { suffixes.ranks(corpus, list.row + 1) }.iter();
        self.free_leaps = FREE_LEAPS * ranks.len();
        let mut run = self.waiting.len() as u32 - 1;
        while run > 0 {
            // The cursors take turns, a chunk at a time, so each one's next is fetched meanwhile.
            let mut number = std::mem::replace(&mut self.waiting[run as usize], NONE);
            if number == NONE {
                run -= 1;
                continue;
            }
            let mut longest = longest_admitted(list, run);
            if longest < run {
                break;
            }
            while let Some(&Cursor { rank, forwards, next }) = self.cursors.get(number as usize) {
                // The next row's chunks are fetched one at a time, since few of a burst arrive in time.
                coming.next().inspect(|&&rank| suffixes.prefetch(simd, rank));
                let (rank, shared) = match forwards {
                    true => self.advance::<true>(simd, rank, run, &mut longest, list),
                    false => self.advance::<false>(simd, rank, run, &mut longest, list),
                };
                let behind = std::mem::replace(&mut self.waiting[shared as usize], number);
                self.cursors[number as usize] = Cursor { rank, forwards, next: behind };
                number = next;
            }
        }
        coming.for_each(|&rank| suffixes.prefetch(simd, rank));
        self.met_reports.drain(..).for_each(|report| self.met[report as usize / 64] = 0);
        self.own.clear();
        self.automaton = None;
    }

    /// Visits the suffixes from `rank` to the end of its chunk, while they share `run` words. Gives
    /// the next to visit, and the words that it shares, or `run` if that is yet to be seen.
    ///
    /// A suffix of the row's own ends a cursor, since that suffix's cursor sees all that lies
    /// beyond. So however a row repeats itself, it visits no suffix more than twice, but for its
    /// free leaps.
    #[inline(always)]
    fn advance<const FORWARDS: bool>(
        &mut self,
        simd: impl Simd,
        rank: u32,
        run: u32,
        longest: &mut u32,
        list: &mut List,
    ) -> (u32, u32) {
        let (number, lane) = (rank as usize / CHUNK, rank % CHUNK as u32);
        let (Chunk { sizes, reports }, row, most) =
            (&self.suffixes.chunks[number], list.row, *longest);
        let end = if list.against == Against::Earlier { row } else { u32::MAX };
        let ahead: u32 = if FORWARDS { 0xffff << lane & 0xffff } else { (2 << lane) - 1 };
        let cuts = ahead & mask(simd, |lane| sizes[lane] >> 16 < run);
        let own = ahead & mask(simd, |lane| reports[lane] == row);
        let wanted =
            ahead & mask(simd, |lane| (sizes[lane] & LONG <= most) & (reports[lane] < end));
        // A link stands between its suffix and the one before. `edge` is such a place too.
        let (edge, passed) = if FORWARDS {
            let edge = (cuts | own | 1 << CHUNK).trailing_zeros();
            (edge, (1 << edge) - 1)
        } else {
            let edge = (cuts | own << 1 | 1).ilog2();
            (edge, u32::MAX << edge)
        };
        for lane in ones((wanted & passed).into()) {
            let (report, length) = (reports[lane % CHUNK], sizes[lane % CHUNK] & LONG);
            let (word, bit) = (&mut self.met[report as usize / 64], 1 << (report % 64));
            if *word & bit == 0 {
                *word |= bit;
                self.met_reports.push(report);
                match length {
                    LONG => self.offer_long(run, report, list),
                    _ => list.offer(run, Column { report, length }),
                }
            }
        }
        *longest = longest_admitted(list, run);
        if cuts | own != 0 {
            let is_own = (if FORWARDS { own } else { own << 1 }) >> edge & 1 != 0;
            let next = (number * CHUNK) as u32 + edge - u32::from(!FORWARDS);
            return (next, if is_own { 0 } else { sizes[edge as usize % CHUNK] >> 16 });
        }
        let next = self.leap::<FORWARDS>(simd, row, number, run, *longest) * CHUNK;
        let next = (if FORWARDS { next } else { next + CHUNK - 1 }) as u32;
        self.suffixes.prefetch(simd, next);
        (next, run)
    }

    /// The next chunk after `number` that may stop a cursor or hold a short report.
    #[inline(always)]
    fn leap<const FORWARDS: bool>(
        &mut self,
        simd: impl Simd,
        row: u32,
        mut number: usize,
        run: u32,
        longest: u32,
    ) -> usize {
        let mut last = None;
        loop {
            if self.free_leaps > 0 {
                self.free_leaps -= 1;
            } else if last.is_none() {
                last = Some(self.own_chunk::<FORWARDS>(row, number));
            }
            let first = if FORWARDS { CHUNK + number + 1 } else { number };
            let least = &self.suffixes.least[first..][..CHUNK];
            let eventful =
                mask(simd, |lane| (least[lane] >> 16 < run) | (least[lane] & LONG <= longest))
                    as u16;
            let quiet = if FORWARDS { eventful.trailing_zeros() } else { eventful.leading_zeros() };
            let steps = quiet as usize + usize::from(eventful != 0);
            number = if FORWARDS { number + steps } else { number - steps };
            match last {
                Some(last) if if FORWARDS { number >= last } else { number <= last } => {
                    return last;
                }
                _ if eventful != 0 => return number,
                _ => {}
            }
        }
    }

    /// The next chunk after `number` that has a suffix of the row's, or else one past all others.
    #[cold]
    fn own_chunk<const FORWARDS: bool>(&mut self, row: u32, number: usize) -> usize {
        if self.own.is_empty() {
            let ranks = self.suffixes.ranks(self.corpus, row).iter();
            self.own.extend(ranks.map(|&rank| rank as usize / CHUNK).chain([0, usize::MAX]));
            self.own.sort_unstable();
        }
        match FORWARDS {
            true => self.own[self.own.partition_point(|&own| own <= number)],
            false => self.own[self.own.partition_point(|&own| own < number) - 1],
        }
    }

    #[cold]
    fn offer_long(&mut self, mut run: u32, report: u32, list: &mut List) {
        let corpus = self.corpus;
        if run == LONG {
            let automaton =
                self.automaton.get_or_insert_with(|| Automaton::new(corpus.words(list.row)));
            run = automaton.longest_run(corpus.words(report));
        }
        list.offer(run, Column { report, length: corpus.length(report) });
    }
}

#[inline(always)]
fn longest_admitted(list: &List, run: u32) -> u32 {
    if run == LONG { LONG } else { list.longest_admitted(run) }
}

/// The lanes of a chunk that pass a test.
#[inline(always)]
fn mask(simd: impl Simd, test: impl Fn(usize) -> bool) -> u32 {
    simd.zeros(&from_fn(|lane| u32::from(!test(lane)))).into()
}
