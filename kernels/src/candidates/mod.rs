//! Every value of one report with each of a list of others, which lie anywhere in memory.
//!
//! The report is spread over tables, so that a pair costs one pass over the candidate.

mod head;

pub use self::head::HEAD_WORDS;
use self::head::Places;
use crate::Isa;
use crate::simd::{Kernel, Simd, dispatch};
use crate::similarity::Common;
use crate::vectors::ONE;

/// The length of a hashed vector.
pub const BUCKETS: usize = 1 << 16;
/// Where a word's entry has its slot among the [`Places`], after its three weights.
const SLOT: usize = 3;
const CACHE_LINE: usize = 64;

/// All that is compared of a report.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// Only the first [`HEAD_WORDS`] count.
    pub words: &'a [u32],
    /// Distinct words with their weights.
    pub sparse: [&'a [(u32, u16)]; 3],
    /// Distinct buckets with their weights.
    pub hashed: &'a [(u16, u16)],
    pub dense: [&'a [i16]; 2],
}

/// What two reports have in common, and the dot products of their vectors, from 0 to [`ONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Values {
    pub common: Common,
    pub sparse: [u32; 3],
    pub hashed: u32,
    pub dense: [u32; 2],
}

/// Room for one report at a time. All is zero between them.
pub struct Tables {
    isa: Isa,
    words: Vec<[u16; 4]>,
    buckets: Box<[u16; BUCKETS]>,
}

/// [`Tables`] that hold a report.
pub struct Held<'a> {
    tables: &'a mut Tables,
    row: Report<'a>,
    places: Places<'a>,
}

impl Tables {
    /// A word whose id is `vocabulary` or more matches nothing.
    pub fn new(vocabulary: usize, isa: Isa) -> Self {
        Self { isa, words: vec![[0; 4]; vocabulary], buckets: Box::new([0; BUCKETS]) }
    }

    pub fn hold<'a>(&'a mut self, row: Report<'a>) -> Held<'a> {
        self.spread(row, u16::MAX);
        let places = Places::new(row.words, |word, free| {
            let Some(entry) = self.words.get_mut(word as usize) else { return 0 };
            if entry[SLOT] == 0 {
                entry[SLOT] = free.into();
            }
            entry[SLOT] as u8
        });
        Held { tables: self, row, places }
    }

    fn spread(&mut self, row: Report<'_>, mask: u16) {
        for (table, vector) in row.sparse.into_iter().enumerate() {
            vector.iter().for_each(|&(word, weight)| self.set(word, table, weight & mask));
        }
        for &(bucket, weight) in row.hashed {
            self.buckets[usize::from(bucket)] = weight & mask;
        }
    }

    fn set(&mut self, word: u32, table: usize, value: u16) {
        if let Some(entry) = self.words.get_mut(word as usize) {
            entry[table] = value;
        }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.tables.spread(self.row, 0);
        head::of(self.row.words).iter().for_each(|&word| self.tables.set(word, SLOT, 0));
    }
}

impl Held<'_> {
    /// A word's weight in one of the report's sparse vectors.
    #[inline]
    pub fn weight(&self, word: u32, vector: usize) -> u16 {
        self.tables.words.get(word as usize).map_or(0, |entry| entry[vector])
    }

    /// The report's values with each candidate.
    pub fn values(&self, candidates: &[Report<'_>]) -> Vec<Values> {
        dispatch(self.tables.isa, Comparison { held: self, candidates })
    }

    #[inline(always)]
    fn compare(&self, simd: impl Simd, column: &Report<'_>, next: &Report<'_>) -> Values {
        // The next candidate is asked for in parts, since only so many misses can wait at once.
        prefetch(simd, head::of(next.words));
        next.dense.iter().for_each(|vector| prefetch(simd, vector));
        let common = self.places.compare(column.words, |word| self.weight(word, SLOT) as u8);
        let mut sparse = [0; 3];
        for (vector, value) in sparse.iter_mut().enumerate() {
            prefetch(simd, next.sparse[vector]);
            *value = dot(column.sparse[vector], |word| self.weight(word, vector));
        }
        prefetch(simd, next.hashed);
        let hashed = dot(column.hashed, |bucket| self.tables.buckets[usize::from(bucket)]);
        let mut dense = [0; 2];
        for ((value, row), column) in dense.iter_mut().zip(self.row.dense).zip(column.dense) {
            *value = simd.dot(row, column).clamp(0, ONE as i32) as u32;
        }
        Values { common, sparse, hashed, dense }
    }
}

struct Comparison<'a> {
    held: &'a Held<'a>,
    candidates: &'a [Report<'a>],
}

impl Kernel for Comparison<'_> {
    type Output = Vec<Values>;

    fn run(self, simd: impl Simd) -> Vec<Values> {
        let Self { held, candidates } = self;
        let mut values = Vec::with_capacity(candidates.len());
        simd.vectorize(
            #[inline(always)]
            || {
                for (at, column) in candidates.iter().enumerate() {
                    values.push(held.compare(
                        simd,
                        column,
                        candidates.get(at + 1).unwrap_or(column),
                    ));
                }
            },
        );
        values
    }
}

#[inline(always)]
fn dot<K: Copy>(vector: &[(K, u16)], weight: impl Fn(K) -> u16) -> u32 {
    let products = vector.iter().map(|&(key, own)| u32::from(own) * u32::from(weight(key)));
    products.fold(0, u32::wrapping_add).min(ONE)
}

#[inline(always)]
fn prefetch<T>(simd: impl Simd, items: &[T]) {
    let (start, bytes) = (items.as_ptr().cast::<u8>(), size_of_val(items));
    if bytes > 0 {
        for line in 0..(start.addr() % CACHE_LINE + bytes).div_ceil(CACHE_LINE) {
            simd.prefetch(start.wrapping_add(line * CACHE_LINE));
        }
    }
}
