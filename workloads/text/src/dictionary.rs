//! Gives each term a number while many threads read.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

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
    shards: Vec<Mutex<Shard>>,
    hasher: RandomState,
}

/// Terms end to end in one string, since most are seen once and not worth an allocation.
#[derive(Default)]
struct Shard {
    text: String,
    ends: Vec<usize>,
    /// Each term's hash, which saves reading the term again when the table grows, and its place.
    table: HashTable<(u32, u32)>,
}

impl Shard {
    fn term(&self, place: u32) -> &str {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start..self.ends[place as usize]]
    }

    fn place(&mut self, term: &str, hash: u32) -> u32 {
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let same = |&(other, place): &(u32, u32)| other == hash && self.term(place) == term;
        if let Some(&(_, place)) = self.table.find(widen(hash), same) {
            return place;
        }
        let place = self.ends.len() as u32;
        self.text.push_str(term);
        self.ends.push(self.text.len());
        self.table.insert_unique(widen(hash), (hash, place), |&(hash, _)| widen(hash));
        place
    }
}

impl Dictionary {
    pub fn new() -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, hasher: RandomState::default() }
    }

    pub fn id(&self, term: &str) -> TermId {
        let hash = self.hasher.hash_one(term);
        let shard = (hash >> 32) as u32 % SHARDS;
        TermId(self.shard(shard).place(term, hash as u32) * SHARDS + shard)
    }

    pub fn term(&self, id: TermId) -> String {
        self.shard(id.0 % SHARDS).term(id.0 / SHARDS).to_owned()
    }

    /// A number above every id's index. Shards differ in size, so a few indexes are unused.
    pub fn index_limit(&self) -> usize {
        (0..SHARDS).map(|shard| self.shard(shard).ends.len()).max().unwrap_or(0) * SHARDS as usize
    }

    fn shard(&self, shard: u32) -> MutexGuard<'_, Shard> {
        self.shards[shard as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
