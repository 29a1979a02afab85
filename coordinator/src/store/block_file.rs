//! The file that holds one block.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use skerry_api::{BLOCK_BYTES, BlockId, BlockRef};
use skerry_proto::{Damaged, Packed};

use super::{StoreError, at, files};

/// A block file starts with these, then 1 for lz4 or 0 for plain bytes.
const BLOCK_MAGIC: [u8; 7] = *b"SKERRY\x01";

pub fn write(path: &Path, packed: &Packed, sync: bool) -> io::Result<()> {
    let header = [&BLOCK_MAGIC[..], &[u8::from(packed.lz4)]].concat();
    files::write(path, &[&header, &packed.payload], sync)
}

/// A file that is missing or cut short, or that the disk cannot give, counts as damaged.
pub fn read(path: &Path, id: BlockId) -> Result<Packed, StoreError> {
    let load = || {
        let (mut file, mut header) = (File::open(path)?, [0; BLOCK_MAGIC.len() + 1]);
        file.read_exact(&mut header)?;
        let mut payload = Vec::with_capacity(BLOCK_BYTES.min(file.metadata()?.len() as usize));
        file.take(BLOCK_BYTES as u64).read_to_end(&mut payload)?;
        io::Result::Ok((header, payload))
    };
    match load() {
        Ok(([magic @ .., lz4], payload)) if magic == BLOCK_MAGIC => {
            Ok(Packed { lz4: lz4 == 1, payload: payload.into() })
        }
        Err(error) if !is_loss(&error) => Err(at(path)(error)),
        _ => Err(Damaged(id).into()),
    }
}

fn is_loss(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::UnexpectedEof)
        || error.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error())
}

/// A block file, checked against its name alone.
pub fn read_whole(path: &Path, id: BlockId) -> Result<Packed, StoreError> {
    let packed = read(path, id)?;
    let unpacked = packed.lz4.then(|| lz4_flex::block::decompress(&packed.payload, BLOCK_BYTES));
    let unpacked = unpacked.transpose().map_err(|_| Damaged(id))?;
    let found = BlockRef::of(unpacked.as_deref().unwrap_or(&packed.payload));
    if found.id == id { Ok(packed) } else { Err(Damaged(id).into()) }
}
