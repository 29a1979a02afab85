//! A value of a known type, kept in a blob.

use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use skerry_api::{Blob, BlobReader, BlockId, BlockRef, Blocks, Failure, decode, encode};

/// Neighbours on a front share most of their tests, which zstd sees and the blocks' LZ4, with its
/// 64 KiB window, does not. Below this size it is not worth the time.
const COMPRESSED_FROM: u64 = 256 << 10;

/// Above any suite within the limits, and small enough that no stage's needs overflow.
const MOST_SIZE: u64 = 1 << 38;

/// Reads a count that the coordinator works out a stage's needs from.
pub fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let size = u64::deserialize(deserializer)?;
    if size <= MOST_SIZE { Ok(size) } else { Err(D::Error::custom("a size is too large")) }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Stored<T> {
    blob: Blob,
    /// Before compression.
    #[serde(deserialize_with = "size")]
    pub bytes: u64,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Stored<T> {
    fn clone(&self) -> Self {
        Self { blob: self.blob.clone(), ..*self }
    }
}

impl<T: Serialize + DeserializeOwned> Stored<T> {
    pub fn new(value: &T, blocks: &dyn Blocks) -> Result<Self, Failure> {
        let encoded = encode(value)?;
        let bytes = encoded.len() as u64;
        let packed = match bytes {
            COMPRESSED_FROM.. => zstd::bulk::compress(&encoded, 1)?,
            _ => encoded,
        };
        Ok(Self { blob: blocks.put_blob(&packed)?, bytes, value: PhantomData })
    }

    pub fn load(&self, blocks: &dyn Blocks) -> Result<T, Failure> {
        match self.bytes {
            COMPRESSED_FROM.. => decode(&zstd::decode_all(BlobReader::new(blocks, &self.blob))?),
            _ => decode(&blocks.get_blob(&self.blob)?),
        }
    }

    /// What it takes in the store, at most.
    pub fn stored_bytes(&self) -> u64 {
        self.blob.bytes()
    }

    /// A name for the value, for a memo.
    pub fn key(&self) -> BlockId {
        BlockRef::of(&Vec::from_iter(self.blob.0.iter().flat_map(|block| block.id.0))).id
    }
}

#[cfg(test)]
mod tests {
    use skerry_api::MemoryBlocks;

    use super::*;

    #[test]
    fn small_and_large_values_come_back() {
        let blocks = MemoryBlocks::default();
        for (length, is_compressed) in [(0, false), (1000, false), (1_000_000, true)] {
            let value = Vec::from_iter((0..length).map(|n: u32| n % 50_000));
            let stored = Stored::new(&value, &blocks).unwrap();
            assert_eq!(stored.stored_bytes() < stored.bytes, is_compressed);
            assert_eq!(stored.load(&blocks).unwrap(), value);
        }
    }
}
