//! Immutable blocks named by their hash, and byte streams made of them.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::Failure;

/// The most bytes that one block holds, before compression.
pub const BLOCK_BYTES: usize = 4 << 20;

/// The BLAKE3 hash of a block's uncompressed bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BlockId(pub [u8; 32]);

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Debug for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A block's name and uncompressed size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockRef {
    pub id: BlockId,
    pub bytes: u32,
}

impl BlockRef {
    /// Names `bytes`, which must be at most [`BLOCK_BYTES`] long.
    pub fn of(bytes: &[u8]) -> Self {
        Self { id: BlockId(*blake3::hash(bytes).as_bytes()), bytes: bytes.len() as u32 }
    }
}

/// A byte stream of any length: its blocks, in order. Joining lists joins the streams.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob(pub Vec<BlockRef>);

impl Blob {
    /// The stream's length.
    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|block| u64::from(block.bytes)).sum()
    }
}

/// Where a workload gets and puts blocks. Calls may wait, and may come from any thread.
pub trait Blocks: Send + Sync {
    /// The bytes of a block.
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure>;
    /// Hints that a block will soon be asked for.
    fn prefetch(&self, _block: BlockRef) {}
    /// Stores at most [`BLOCK_BYTES`] bytes.
    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure>;
}

impl dyn Blocks + '_ {
    /// Stores bytes of any length.
    pub fn put_blob(&self, bytes: &[u8]) -> Result<Blob, Failure> {
        let blocks = bytes.chunks(BLOCK_BYTES).map(|chunk| self.put(chunk.to_vec()));
        blocks.collect::<Result<_, _>>().map(Blob)
    }

    /// The whole of a blob that is known to fit in memory.
    pub fn get_blob(&self, blob: &Blob) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        for &block in &blob.0 {
            bytes.extend_from_slice(&self.get(block)?);
        }
        Ok(bytes)
    }
}

/// The blocks that a reader asks for ahead of time.
const READ_AHEAD: usize = 2;

/// Reads a blob, holding one block at a time.
pub struct BlobReader<'a> {
    blocks: &'a dyn Blocks,
    rest: std::slice::Iter<'a, BlockRef>,
    current: Arc<Vec<u8>>,
    position: usize,
}

impl<'a> BlobReader<'a> {
    pub fn new(blocks: &'a dyn Blocks, blob: &'a Blob) -> Self {
        Self { blocks, rest: blob.0.iter(), current: Arc::default(), position: 0 }
    }
}

impl Read for BlobReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.position == self.current.len() {
            let Some(&next) = self.rest.next() else { return Ok(0) };
            self.rest.clone().take(READ_AHEAD).for_each(|&later| self.blocks.prefetch(later));
            self.current = self.blocks.get(next)?;
            self.position = 0;
        }
        let count = (&self.current[self.position..]).read(buffer)?;
        self.position += count;
        Ok(count)
    }
}

/// Writes a blob, holding one block at a time.
pub struct BlobWriter<'a> {
    blocks: &'a dyn Blocks,
    blob: Blob,
    pending: Vec<u8>,
}

impl<'a> BlobWriter<'a> {
    pub fn new(blocks: &'a dyn Blocks) -> Self {
        Self { blocks, blob: Blob::default(), pending: Vec::new() }
    }

    /// Stores the last block and returns the whole stream.
    pub fn finish(mut self) -> Result<Blob, Failure> {
        if !self.pending.is_empty() {
            self.blob.0.push(self.blocks.put(self.pending)?);
        }
        Ok(self.blob)
    }
}

impl Write for BlobWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == BLOCK_BYTES {
            let full = std::mem::replace(&mut self.pending, Vec::with_capacity(BLOCK_BYTES));
            self.blob.0.push(self.blocks.put(full)?);
        }
        let count = bytes.len().min(BLOCK_BYTES - self.pending.len());
        self.pending.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Blocks held in memory, for running a workload without a coordinator.
#[derive(Default)]
pub struct MemoryBlocks(Mutex<HashMap<BlockId, Arc<Vec<u8>>>>);

impl Blocks for MemoryBlocks {
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure> {
        let held = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&block.id).cloned();
        held.ok_or_else(|| Failure::Fatal(format!("block {} was never stored.", block.id)))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure> {
        let block = BlockRef::of(&bytes);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(block.id, Arc::new(bytes));
        Ok(block)
    }
}
