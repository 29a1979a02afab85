//! Finds a row's best substrings in a sorted list of all the corpus's suffixes.
//!
//! The suffixes that share the most words with one of the row's stand beside it. So a cursor walks
//! away from each of the row's suffixes, both ways, and all the cursors go down together, from the
//! longest runs to the shortest. A report is then first met at its longest run, no text is read,
//! and the search ends at the length that can no longer enter the list.

use std::array::from_fn;
use std::sync::atomic::AtomicBool;

use libsais::SuffixArrayConstruction;

use super::Automaton;
use crate::simd::{Simd, ones};
use crate::similarity::columns::Column;
use crate::similarity::list::List;
use crate::similarity::{Against, Corpus, Stopped, check_cancel};

/// The suffixes tested at once. The arrays have as many more at each end.
const CHUNK: usize = 16;

/// A length that stands for itself or any greater one.
const LONG: u32 = u16::MAX as u32;

/// Ends a chain of cursors.
const NONE: u32 = u32::MAX;

pub(in crate::similarity) struct Suffixes {
    /// Where the suffix from each word stands. Each report has one more, from its end.
    ranks: Vec<u32>,
    /// The report of each suffix.
    reports: Vec<u32>,
    /// The words that each suffix shares with the one before, above its report's length.
    sizes: Vec<u32>,
    /// The least of each of those in each chunk, so that a cursor can leap over the thousands of
    /// reports that share a template. Padded as the others are.
    least: Vec<u32>,
}

impl Suffixes {
    /// `None` for a corpus of two billion words or more. Cancelling is seen between the passes.
    pub fn new(corpus: &Corpus, cancel: &AtomicBool) -> Result<Option<Self>, Stopped> {
        check_cancel(cancel)?;
        let total = corpus.total_words() + corpus.reports() as usize;
        if i32::try_from(total + 2 * CHUNK).is_err() {
            return Ok(None);
        }
        let mut text: Vec<i32> = Vec::with_capacity(total);
        for report in 0..corpus.reports() {
            text.extend(corpus.words(report).iter().map(|&word| word as i32 + 1));
            text.push(0);
        }
        let sorter = SuffixArrayConstruction::for_text_mut(&mut text).in_owned_buffer32();
        let Ok(sorted) = sorter.single_threaded().run() else { return Ok(None) };
        check_cancel(cancel)?;
        let Ok(linked) = sorted.plcp_construction().single_threaded().run() else {
            return Ok(None);
        };
        let (order, shared, _) = linked.into_parts();
        check_cancel(cancel)?;

        // Each array is overwritten by what takes its place, which halves the peak of memory.
        let [mut owners, mut reports, mut ranks]: [Vec<u32>; 3] =
            [text, order, shared].map(bytemuck::cast_vec);
        for report in 0..corpus.reports() {
            let (place, ends) = (corpus.place(report), report as usize);
            let (place, length) = (place.start + ends..=place.end + ends, place.len() as u32);
            owners[place.clone()].fill(report);
            for size in &mut ranks[place] {
                *size = (*size).min(LONG) << 16 | length.min(LONG);
            }
        }
        let mut sizes = Vec::with_capacity(total + 2 * CHUNK);
        sizes.extend([0; CHUNK]);
        sizes.extend((CHUNK as u32..).zip(&mut reports).map(|(rank, report)| {
            let start = *report as usize;
            *report = owners[start];
            std::mem::replace(&mut ranks[start], rank)
        }));
        sizes.extend([0; CHUNK]);
        drop(owners);
        reports.reserve_exact(2 * CHUNK);
        reports.extend([0; 2 * CHUNK]);
        reports.rotate_right(CHUNK);
        let mut least = vec![0; CHUNK];
        least.extend((0..sizes.len()).step_by(CHUNK).map(|first| {
            // Walking backwards into a chunk takes the link of the suffix after it.
            let sizes = &sizes[first..sizes.len().min(first + CHUNK + 1)];
            let lowest = |mask: u32| sizes.iter().fold(mask, |least, size| least.min(size & mask));
            lowest(LONG << 16) | lowest(LONG)
        }));
        least.extend([0; CHUNK]);
        Ok(Some(Self { ranks, reports, sizes, least }))
    }

    fn ranks(&self, corpus: &Corpus, row: u32) -> &[u32] {
        &self.ranks[row as usize..][corpus.place(row)]
    }
}

/// Stands at the last suffix that it visited.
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
    /// The row's ranks in order, once a cursor has leapt.
    own: Vec<u32>,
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
            own: Vec::new(),
            automaton: None,
        }
    }

    /// Offers `list` every report that could enter it.
    #[inline(always)]
    pub fn search(&mut self, simd: impl Simd, list: &mut List) {
        let Suffixes { sizes, reports, .. } = self.suffixes;
        let ranks = self.suffixes.ranks(self.corpus, list.row);
        if list.row + 1 < self.corpus.reports() {
            for &rank in self.suffixes.ranks(self.corpus, list.row + 1) {
                for array in [sizes, reports] {
                    simd.prefetch(array.as_ptr().wrapping_add(rank as usize - CHUNK / 2));
                    simd.prefetch(array.as_ptr().wrapping_add(rank as usize + CHUNK / 2));
                }
            }
        }
        self.cursors.clear();
        self.waiting.clear();
        self.waiting.resize(ranks.len().min(LONG as usize) + 1, NONE);
        for (offset, &rank) in ranks.iter().enumerate() {
            for forwards in [false, true] {
                // Equal reports go on sharing words past their ends.
                let shared = sizes[rank as usize + usize::from(forwards)] as usize >> 16;
                let waiting = &mut self.waiting[shared.min(ranks.len() - offset)];
                let next = std::mem::replace(waiting, self.cursors.len() as u32);
                self.cursors.push(Cursor { rank, forwards, next });
            }
        }
        for run in (1..self.waiting.len() as u32).rev() {
            let mut number = self.waiting[run as usize];
            if number == NONE {
                continue;
            }
            let mut longest = longest_admitted(list, run);
            if longest < run {
                break;
            }
            while let Some(&Cursor { rank, forwards, next }) = self.cursors.get(number as usize) {
                let (rank, shared) = match forwards {
                    true => self.advance::<true>(simd, rank, run, &mut longest, list),
                    false => self.advance::<false>(simd, rank, run, &mut longest, list),
                };
                let behind = std::mem::replace(&mut self.waiting[shared as usize], number);
                self.cursors[number as usize] = Cursor { rank, forwards, next: behind };
                number = next;
            }
        }
        self.met_reports.drain(..).for_each(|report| self.met[report as usize / 64] = 0);
        self.own.clear();
        self.automaton = None;
    }

    /// Visits the suffixes past `rank` that share `run` words. Gives the last, and the words that
    /// the next one shares.
    ///
    /// A suffix of the row's own ends a cursor, since that suffix's cursor sees all that lies
    /// beyond. So however a row repeats itself, it visits no suffix more than twice.
    #[inline(always)]
    fn advance<const FORWARDS: bool>(
        &mut self,
        simd: impl Simd,
        mut rank: u32,
        run: u32,
        longest: &mut u32,
        list: &mut List,
    ) -> (u32, u32) {
        let (suffixes, row) = (self.suffixes, list.row);
        let end = if list.against == Against::Earlier { row } else { u32::MAX };
        loop {
            let first = if FORWARDS { rank as usize + 1 } else { rank as usize - CHUNK };
            let (reports, sizes) = (chunk(&suffixes.reports, first), chunk(&suffixes.sizes, first));
            let links = chunk(&suffixes.sizes, first + usize::from(!FORWARDS));
            let stops = simd.zeros(&from_fn(|lane| {
                u32::from((links[lane] >> 16 >= run) & (reports[lane] != row))
            }));
            let most = *longest;
            let wanted = simd.zeros(&from_fn(|lane| {
                u32::from((sizes[lane] & LONG > most) | (reports[lane] >= end))
            }));
            let steps = if FORWARDS { stops.trailing_zeros() } else { stops.leading_zeros() };
            let passed = if FORWARDS { (1 << steps) - 1 } else { 0xffff_0000 >> steps };
            for lane in ones(u64::from(wanted) & passed) {
                let (report, length) = (reports[lane % CHUNK], sizes[lane % CHUNK] & LONG);
                let (word, bit) = (&mut self.met[report as usize / 64], 1 << (report % 64));
                if *word & bit == 0 {
                    *word |= bit;
                    self.met_reports.push(report);
                    match length {
                        LONG => self.offer_long(run, report, list),
                        _ => list.offer(run, Column { report, length }),
                    }
                    *longest = longest_admitted(list, run);
                }
            }
            rank = if FORWARDS { rank + steps } else { rank - steps };
            if stops != 0 {
                let lane = if FORWARDS { steps } else { 15 - steps } as usize % CHUNK;
                return (rank, if reports[lane] == row { 0 } else { links[lane] >> 16 });
            }
            rank = self.leap::<FORWARDS>(simd, row, rank, run, *longest);
        }
    }

    /// Goes on from `rank` past whole chunks that neither stop a cursor nor hold a short report.
    #[inline(always)]
    fn leap<const FORWARDS: bool>(
        &mut self,
        simd: impl Simd,
        row: u32,
        rank: u32,
        run: u32,
        longest: u32,
    ) -> u32 {
        if self.own.is_empty() {
            self.own.extend([0, u32::MAX].iter().chain(self.suffixes.ranks(self.corpus, row)));
            self.own.sort_unstable();
        }
        let later = self.own.partition_point(|&own| own < rank);
        let eventful = |first: usize| {
            let least = chunk(&self.suffixes.least, first);
            simd.zeros(&from_fn(|lane| {
                u32::from((least[lane] >> 16 >= run) & (least[lane] & LONG > longest))
            }))
        };
        let mut far = rank as usize;
        if FORWARDS {
            let last = self.own[later] as usize - 1;
            while far < last {
                let next = (far + 1) / CHUNK;
                let quiet = eventful(CHUNK + next).trailing_zeros() as usize;
                far = far.max((next + quiet) * CHUNK - 1);
                if quiet < CHUNK {
                    break;
                }
            }
            far.min(last) as u32
        } else {
            let last = self.own[later - 1] as usize + 1;
            while far > last {
                let after = far.div_ceil(CHUNK);
                let quiet = eventful(after).leading_zeros() as usize;
                far = far.min((after - quiet) * CHUNK);
                if quiet < CHUNK {
                    break;
                }
            }
            far.max(last) as u32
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

#[inline(always)]
fn chunk(values: &[u32], first: usize) -> &[u32; CHUNK] {
    &values[first..first + CHUNK].as_chunks().0[0]
}
