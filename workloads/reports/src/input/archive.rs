//! Undoes gzip and zstd, and tells a damaged archive from a failure of the source.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::GzDecoder;

use super::{Bytes, Source};
use crate::{FileFault, ReadError, limits};

const BUFFER: usize = 128 << 10;
/// What `zstd --long=31` writes. The decoder allocates only the window that a frame asks for.
const ZSTD_WINDOW_LOG: u32 = 31;

/// The plain bytes of a source.
pub struct Plain<'a> {
    name: String,
    bytes: Bytes<'a>,
    /// The outermost layer.
    pub compression: &'static str,
}

impl<'a> Plain<'a> {
    pub fn open(source: &Source<'a>) -> Result<Self, ReadError> {
        let packed = Arc::new(AtomicU64::new(0));
        let bytes = Box::new(Marked((source.open)()?, packed.clone()));
        let mut plain = Self { name: source.name.clone(), bytes, compression: "none" };
        for layer in 0..limits::COMPRESSION_LAYERS {
            let mut magic = Vec::new();
            plain.read(&mut magic, 4)?;
            let whole = Cursor::new(magic.clone()).chain(plain.bytes);
            let (compression, bytes) = match magic[..] {
                [0x1f, 0x8b, ..] => ("gzip", Box::new(Members::new(Box::new(whole))) as Bytes),
                // The second is a skippable frame, with which parallel compressors begin.
                [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                    let mut decoder = zstd::Decoder::new(whole)?;
                    decoder.window_log_max(ZSTD_WINDOW_LOG.min(usize::BITS - 2))?;
                    ("zstd", Box::new(decoder) as Bytes)
                }
                _ => return Ok(Self { bytes: Box::new(whole), ..plain }),
            };
            plain.bytes = Box::new(Bounded { bytes, given: 0, packed: packed.clone() });
            if layer == 0 {
                plain.compression = compression;
            }
        }
        Ok(plain)
    }

    /// Appends `count` bytes: fewer at the end of the file, or before an error.
    pub fn read(&mut self, to: &mut Vec<u8>, count: usize) -> Result<usize, ReadError> {
        to.reserve(count);
        (&mut self.bytes).take(count as u64).read_to_end(to).map_err(|error| {
            match error.downcast::<SourceError>() {
                Ok(SourceError(original)) => ReadError::Io(original),
                Err(error) if error.get_ref().is_some_and(|inner| inner.is::<Bomb>()) => {
                    ReadError::File { file: self.name.clone(), fault: FileFault::Expansion }
                }
                Err(error) => ReadError::File {
                    file: self.name.clone(),
                    fault: FileFault::Archive {
                        compression: self.compression,
                        cause: error.to_string(),
                    },
                },
            }
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct SourceError(io::Error);

/// Marks the source's own errors, so that they are known again after a decoder has passed them on.
/// It also counts the source's bytes.
struct Marked<'a>(Bytes<'a>, Arc<AtomicU64>);

impl Read for Marked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(io::Error::other(SourceError(error))),
                Ok(count) => {
                    self.1.fetch_add(count as u64, Ordering::Relaxed);
                    return Ok(count);
                }
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("it unpacks to too much")]
struct Bomb;

/// One layer's output. Each layer is bounded, since the next may swallow padding without end.
struct Bounded<'a> {
    bytes: Bytes<'a>,
    given: u64,
    packed: Arc<AtomicU64>,
}

impl Read for Bounded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.given += count as u64;
        let earned = self.packed.load(Ordering::Relaxed).saturating_mul(limits::EXPANSION);
        if self.given > earned.max(limits::FREE_EXPANSION_BYTES) {
            return Err(io::Error::other(Bomb));
        }
        Ok(count)
    }
}

/// All the members of a gzip file. Unlike `MultiGzDecoder`, and like `gzip`, it allows the zeros
/// that pad a file to a whole block.
struct Members<'a>(Option<GzDecoder<BufReader<Bytes<'a>>>>);

impl<'a> Members<'a> {
    fn new(bytes: Bytes<'a>) -> Self {
        Self(Some(GzDecoder::new(BufReader::with_capacity(BUFFER, bytes))))
    }
}

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| more).map(|done| GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}

/// Whether anything follows the zeros.
fn skip_zeros(input: &mut impl io::BufRead) -> io::Result<bool> {
    loop {
        let buffered = input.fill_buf()?;
        match buffered.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffered.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}
