//! Gives each term a number while many threads read.

use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use foldhash::fast::RandomState;

/// Enough that threads seldom wait for each other.
const SHARDS: u32 = 64;

/// A term's number until the final ones are given. It depends on how the threads ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TermId(u32);

impl TermId {
    /// Stands for any stop word.
    pub const STOP: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Dictionary {
    shards: Vec<Mutex<HashMap<Box<str>, TermId>>>,
    hasher: RandomState,
}

impl Dictionary {
    pub fn new() -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, hasher: RandomState::default() }
    }

    pub fn id(&self, term: impl AsRef<str> + Into<Box<str>>) -> TermId {
        let shard = self.hasher.hash_one(term.as_ref()) as u32 % SHARDS;
        let mut terms = self.shards[shard as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let next = TermId(terms.len() as u32 * SHARDS + shard);
        *terms.entry(term.into()).or_insert(next)
    }

    /// Each term at the index of its id. Shards differ in size, so a few places are empty.
    pub fn into_terms(self) -> Vec<Box<str>> {
        let unlock = |shard: Mutex<_>| shard.into_inner().unwrap_or_else(PoisonError::into_inner);
        let shards: Vec<HashMap<_, _>> = self.shards.into_iter().map(unlock).collect();
        let places = shards.iter().map(HashMap::len).max().unwrap_or(0) * SHARDS as usize;
        let mut terms = vec![Box::default(); places];
        for (term, id) in shards.into_iter().flatten() {
            terms[id.index()] = term;
        }
        terms
    }
}
