//! Blocks as they travel and rest: compressed where that helps, chunked, and checked on receipt.

use std::sync::Arc;

use bytes::Bytes;
use skerry_api::{BlockId, BlockRef};
use tonic::{Status, Streaming};

use crate::Malformed;
use crate::internal::{BlockAddress, BlockPart};

/// The bytes in one message: few enough that a chunk stays in cache from one copy to the next.
pub const CHUNK_BYTES: usize = 128 << 10;

/// Whether to try to make blocks smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Lz4,
}

/// Bytes that are not the block that they claim to be.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("block {0} is damaged: its bytes do not match its name.")]
pub struct Damaged(pub BlockId);

/// A block's bytes, never longer than the block itself.
#[derive(Clone, Debug)]
pub struct Packed {
    pub lz4: bool,
    pub payload: Bytes,
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Packed {
    pub fn new(bytes: Arc<Vec<u8>>, compression: Compression) -> Self {
        if compression == Compression::Lz4 {
            let compressed = lz4_flex::block::compress(&bytes);
            if compressed.len() < bytes.len() {
                return Self { lz4: true, payload: compressed.into() };
            }
        }
        Self { lz4: false, payload: Bytes::from_owner(Shared(bytes)) }
    }

    /// The bytes of `block`, if that is what this holds. At most the block's size is allocated.
    pub fn unpack(&self, block: BlockRef) -> Result<Bytes, Damaged> {
        let bytes = if self.lz4 {
            let mut bytes = vec![0; block.bytes as usize];
            let length = lz4_flex::block::decompress_into(&self.payload, &mut bytes);
            bytes.truncate(length.map_err(|_| Damaged(block.id))?);
            bytes.into()
        } else {
            self.payload.clone()
        };
        if BlockRef::of(&bytes) == block { Ok(bytes) } else { Err(Damaged(block.id)) }
    }

    /// The messages that carry this block. There is at least one.
    pub fn into_parts(self, address: BlockAddress) -> Vec<BlockPart> {
        let mut parts: Vec<_> =
            chunks(self.payload).map(|data| BlockPart { data, ..BlockPart::default() }).collect();
        if parts.is_empty() {
            parts.push(BlockPart::default());
        }
        parts[0].address = Some(address);
        parts[0].lz4 = self.lz4;
        parts
    }

    /// Reverses [`Self::into_parts`].
    pub async fn receive(mut parts: Streaming<BlockPart>) -> Result<(BlockAddress, Self), Status> {
        let first = parts.message().await?.ok_or(Malformed("a block has no parts"))?;
        let address = first.address.ok_or(Malformed("a block has no address"))?;
        let most = address.checked_block()?.bytes as usize;
        let mut payload = Vec::with_capacity(most);
        let mut next = Some(first.data);
        while let Some(data) = next {
            if payload.len() + data.len() > most {
                return Err(Malformed("a block is longer than it says").into());
            }
            payload.extend_from_slice(&data);
            drop(data);
            next = parts.message().await?.map(|part| part.data);
        }
        Ok((address, Self { lz4: first.lz4, payload: payload.into() }))
    }
}

/// Cuts bytes into pieces that fit a message, without copying them.
pub fn chunks(mut bytes: Bytes) -> impl Iterator<Item = Bytes> {
    std::iter::from_fn(move || {
        (!bytes.is_empty()).then(|| bytes.split_to(bytes.len().min(CHUNK_BYTES)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_comes_back_as_it_went_in() {
        for bytes in [vec![], vec![7], vec![7; 3 * CHUNK_BYTES + 1]] {
            for compression in [Compression::None, Compression::Lz4] {
                let packed = Packed::new(Arc::new(bytes.clone()), compression);
                assert!(packed.payload.len() <= bytes.len());
                assert_eq!(packed.unpack(BlockRef::of(&bytes)).unwrap(), bytes);
            }
        }
    }

    #[test]
    fn other_bytes_are_damage() {
        let block = BlockRef::of(&[1; 1000]);
        for other in [vec![2; 1000], vec![1; 999], vec![1; 1 << 20]] {
            for compression in [Compression::None, Compression::Lz4] {
                let packed = Packed::new(Arc::new(other.clone()), compression);
                assert_eq!(packed.unpack(block), Err(Damaged(block.id)));
            }
        }
    }
}
