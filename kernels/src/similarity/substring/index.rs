//! Where each pair of consecutive words stands in a tile, by the pair's hash.
//!
//! An entry also carries the word before it and fingerprints of the three after it, so that a
//! vector test rejects, without reading any text, the runs that began earlier or end too soon.

use std::array::from_fn;
use std::ops::Range;

use crate::simd::{Simd, ones};
use crate::similarity::Corpus;
use crate::similarity::columns::{COLUMNS, Columns, MAX_TILE};

/// The entries tested at once.
const CHUNK: usize = 16;

/// Meeting an entry this many times costs about as much as one step of an automaton.
const SWAMPED: usize = 8;

const COLUMN_MASK: u32 = MAX_TILE - 1;

/// The bits of a tag that fingerprint the third, fourth and fifth words of a run.
const PRINTS: [u32; 3] = [0xfe00_0000, 0x01fc_0000, 0x0003_e000];

/// The bit of a tag which says that the entry's pair is the same as its bucket's first.
const LIKE_FIRST: u32 = MAX_TILE;

/// The size from which a bucket is worth a look at the text of its first entry.
const CROWDED: usize = 8;

/// A place is the word before the pair, above the pair's offset in its report.
const OFFSET_BITS: u32 = 20;

/// Stands for the word before a pair where there is none, or where it is too rare to fit.
const UNKNOWN: u32 = u32::MAX >> OFFSET_BITS;

const _: () = assert!(
    crate::similarity::MAX_WORDS < 1 << OFFSET_BITS && PRINTS[2] & (LIKE_FIRST | COLUMN_MASK) == 0
);

/// The pair of words at some offset of a report.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    hash: u32,
    prints: u32,
    before: u32,
}

/// Each pair of consecutive words, in order.
pub(super) fn pairs(words: &[u32]) -> impl Iterator<Item = Pair> {
    (0..words.len().saturating_sub(1)).map(move |offset| {
        let both = u64::from(words[offset]) << 32 | u64::from(words[offset + 1]);
        let mixed = both.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32;
        let print = |index: usize| {
            let word = words.get(offset + 2 + index).copied().unwrap_or(u32::MAX);
            // Mixing the hash in also tells apart the pairs that share a bucket.
            (word ^ hash).wrapping_mul(0x9e37_79b1) >> PRINTS[index].leading_zeros() & PRINTS[index]
        };
        let before = offset.checked_sub(1).map_or(UNKNOWN, |before| words[before].min(UNKNOWN));
        Pair { hash, prints: print(0) | print(1) | print(2), before }
    })
}

/// Which runs are of use. Each field is a number of columns, from the shortest.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// Where runs of 2, 3 and 4 words are.
    pub short: [u32; 3],
    /// Where longer ones are.
    pub long: u32,
}

/// A place where a run of use may begin.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub row_offset: u32,
    pub column: u32,
    pub column_offset: u32,
}

pub(in crate::similarity) struct Index {
    /// Where each bucket's entries begin, and the last one's end.
    bounds: Vec<u32>,
    /// Each entry's fingerprints and column. Padded by a chunk, as `places` is.
    tags: Vec<u32>,
    places: Vec<u32>,
    largest_bucket: usize,
}

impl Index {
    pub fn new(corpus: &Corpus, columns: &Columns) -> Self {
        let total: usize =
            columns.lengths.iter().map(|&length| length.saturating_sub(1) as usize).sum();
        let buckets = total / 2 + 1;
        let mut bounds = vec![0u32; buckets + 2];
        for &report in &columns.reports {
            pairs(corpus.words(report)).for_each(|pair| bounds[bucket(pair, buckets) + 2] += 1);
        }
        let largest_bucket = bounds.iter().copied().max().unwrap_or(0) as usize;
        for index in 1..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let (mut tags, mut places) = (vec![0; total + CHUNK], vec![0; total + CHUNK]);
        let mut firsts = vec![[u32::MAX; 2]; buckets];
        for (column, &report) in (0..).zip(&columns.reports) {
            let words = corpus.words(report);
            for ((offset, pair), &both) in (0..).zip(pairs(words)).zip(words.array_windows()) {
                let first = &mut firsts[bucket(pair, buckets)];
                *first = if first[0] == u32::MAX { both } else { *first };
                // Filling a bucket moves this bound from the bucket's start to its end.
                let next = &mut bounds[bucket(pair, buckets) + 1];
                tags[*next as usize] =
                    pair.prints | if *first == both { LIKE_FIRST } else { 0 } | column;
                places[*next as usize] = pair.before << OFFSET_BITS | offset;
                *next += 1;
            }
        }
        bounds.pop();
        Self { bounds, tags, places, largest_bucket }
    }

    /// Whether `row` would meet each entry several times over, as happens when it and some columns
    /// repeat the same few words: recursion in a stack trace, or a dump of numbers.
    pub(super) fn is_swamped_by(&self, row: &[Pair]) -> bool {
        let affordable = SWAMPED * self.tags.len();
        row.len() * self.largest_bucket > affordable
            && row.iter().map(|&pair| self.entries(pair).len()).sum::<usize>() > affordable
    }

    /// Marks the columns that hold the pair `words`, if that takes no reading of their text, and
    /// says whether it did.
    #[inline(always)]
    pub(super) fn mark(
        &self,
        corpus: &Corpus,
        columns: &Columns,
        pair: Pair,
        words: &[u32; 2],
        marks: &mut [u8; COLUMNS],
    ) -> bool {
        let entries = self.entries(pair);
        if entries.len() < CROWDED {
            return false;
        }
        let first = corpus.span(&columns.spans[(self.tags[entries.start] & COLUMN_MASK) as usize]);
        if first[offset(self.places[entries.start]) as usize..].first_chunk() != Some(words) {
            return false;
        }
        for &tag in &self.tags[entries] {
            if tag & LIKE_FIRST != 0 {
                marks[(tag & COLUMN_MASK) as usize] = 1;
            }
        }
        true
    }

    #[inline(always)]
    fn entries(&self, pair: Pair) -> Range<usize> {
        let bounds = &self.bounds[bucket(pair, self.bounds.len() - 1)..][..2];
        bounds[0] as usize..bounds[1] as usize
    }

    /// Visits, among other places, the start of every run that `row` shares with a column and that
    /// is within the `reach` of its offset in the row.
    #[inline(always)]
    pub(super) fn starts(
        &self,
        simd: impl Simd,
        row: &[Pair],
        mut reach: impl FnMut(usize) -> Reach,
        mut visit: impl FnMut(&[Start]),
    ) {
        const AT_ONCE: usize = 64;
        const FOUND: usize = 64;
        let mut found = [Start { row_offset: 0, column: 0, column_offset: 0 }; FOUND + CHUNK];
        let mut count = 0;
        for (first, pairs) in (0..).step_by(AT_ONCE).zip(row.chunks(AT_ONCE)) {
            // Looked up ahead, so that their cache misses overlap.
            let mut spans = [const { 0..0 }; AT_ONCE];
            for (span, &pair) in spans.iter_mut().zip(pairs) {
                *span = self.entries(pair);
                simd.prefetch(self.tags.as_ptr().wrapping_add(span.start));
                simd.prefetch(self.places.as_ptr().wrapping_add(span.start));
            }
            for ((row_offset, pair), span) in (first..).zip(pairs).zip(&spans) {
                let (reach, mut entry) = (reach(row_offset as usize), span.start);
                // An unknown word must equal no other.
                let before = pair.before + u32::from(pair.before == UNKNOWN);
                while let Some(tags) = self.tags[entry..].first_chunk::<CHUNK>()
                    && let Some(places) = self.places[entry..].first_chunk::<CHUNK>()
                {
                    let faults = from_fn(|lane| {
                        let beyond = |reach: u32| (tags[lane] & COLUMN_MASK) as i32 >= reach as i32;
                        let mut tested = 0;
                        for (print, reach) in PRINTS.into_iter().zip(reach.short) {
                            tested |= if beyond(reach) { print } else { 0 };
                        }
                        let began_earlier = places[lane] >> OFFSET_BITS == before;
                        (tags[lane] ^ pair.prints) & tested
                            | u32::from(began_earlier | beyond(reach.long))
                    });
                    let present = (1 << (span.end - entry).min(CHUNK)) - 1;
                    for lane in ones(u64::from(simd.zeros(&faults)) & present) {
                        let (column, column_offset) =
                            (tags[lane % CHUNK] & COLUMN_MASK, offset(places[lane % CHUNK]));
                        found[count] = Start { row_offset, column, column_offset };
                        count += 1;
                    }
                    if count >= FOUND {
                        visit(&found[..std::mem::take(&mut count)]);
                    }
                    entry += CHUNK;
                    // A bucket's entries go by column.
                    if (entry >= span.end) | (tags[CHUNK - 1] & COLUMN_MASK >= reach.long) {
                        break;
                    }
                }
            }
        }
        visit(&found[..count]);
    }
}

#[inline(always)]
fn offset(place: u32) -> u32 {
    place % (1 << OFFSET_BITS)
}

#[inline(always)]
fn bucket(pair: Pair, buckets: usize) -> usize {
    ((u64::from(pair.hash) * buckets as u64) >> 32) as usize
}
