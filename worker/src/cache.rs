//! Recently used blocks, kept in memory up to a number of bytes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use skerry_api::BlockId;

/// Charged for each block's bookkeeping, so that tiny blocks are bounded too.
const ENTRY_BYTES: usize = 256;

/// Drops the least recently used block first.
pub struct Cache {
    free: usize,
    clock: u64,
    blocks: HashMap<BlockId, (u64, Arc<Vec<u8>>)>,
    by_last_use: BTreeMap<u64, BlockId>,
}

fn weight(bytes: &Arc<Vec<u8>>) -> usize {
    bytes.capacity() + ENTRY_BYTES
}

impl Cache {
    pub fn new(bytes: usize) -> Self {
        Self { free: bytes, clock: 0, blocks: HashMap::new(), by_last_use: BTreeMap::new() }
    }

    pub fn get(&mut self, id: BlockId) -> Option<Arc<Vec<u8>>> {
        let (last_use, bytes) = self.blocks.get_mut(&id)?;
        self.by_last_use.remove(last_use);
        self.clock += 1;
        *last_use = self.clock;
        self.by_last_use.insert(self.clock, id);
        Some(bytes.clone())
    }

    pub fn insert(&mut self, id: BlockId, bytes: Arc<Vec<u8>>) {
        if self.get(id).is_some() {
            return;
        }
        while self.free < weight(&bytes) {
            let Some((_, oldest)) = self.by_last_use.pop_first() else { return };
            self.free += self.blocks.remove(&oldest).map_or(0, |(_, bytes)| weight(&bytes));
        }
        self.free -= weight(&bytes);
        self.clock += 1;
        self.by_last_use.insert(self.clock, id);
        self.blocks.insert(id, (self.clock, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_block_makes_room() {
        let id = |number| BlockId([number; 32]);
        let mut cache = Cache::new(2 * (1000 + ENTRY_BYTES));
        cache.insert(id(1), Arc::new(vec![1; 1000]));
        cache.insert(id(2), Arc::new(vec![2; 1000]));
        assert_eq!(cache.get(id(1)).unwrap()[0], 1);
        cache.insert(id(3), Arc::new(vec![3; 1000]));
        let held = [1, 2, 3].map(|number| cache.get(id(number)).is_some());
        assert_eq!(held, [true, false, true]);
    }

    #[test]
    fn a_block_larger_than_the_cache_is_not_kept() {
        let mut cache = Cache::new(500);
        cache.insert(BlockId([0; 32]), Arc::new(vec![0; 1000]));
        assert!(cache.get(BlockId([0; 32])).is_none());
    }
}
