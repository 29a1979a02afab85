//! Files of embeddings give the right vectors, or a message that says what is wrong.

mod npy;
mod parquet;

use skerry_api::{Blob, Blocks, Context, Device, Failure, Memo, MemoryBlocks, NamedBlob};
use skerry_kernels::Isa;
use skerry_tracker::embeddings;

/// The vectors of reports 10, 11 and 12. Half precision holds each number exactly.
const VECTORS: [[f64; 2]; 3] = [[3.0, -4.0], [1.0, 1.0], [0.0, 0.5]];

/// Those of reports 12 and 10, which are the ones that the job keeps.
const KEPT: [i16; 4] = [0, 32767, 19660, -26214];

/// Reads a file from blocks so small that every number and header straddles some.
fn read_or_cancel(bytes: &[u8], cancel: bool) -> Result<(Vec<i16>, Vec<String>), Failure> {
    let (blocks, memo) = (&MemoryBlocks::default(), &Memo::default());
    let blob = Blob(bytes.chunks(7).map(|chunk| blocks.put(chunk.to_vec()).unwrap()).collect());
    let device = Device::Cpu { isa: Isa::best(), tile: None };
    let context =
        Context { blocks, device, memo, shared: memo, cancel: &cancel.into(), exec: None };
    let file = NamedBlob { name: "vectors".into(), blob };
    let (vectors, warnings) = embeddings::read(&file, ["12", "10"], &[2, 0], 3, context)?;
    Ok((vectors.values().to_vec(), warnings))
}

fn read(bytes: &[u8]) -> Result<(Vec<i16>, Vec<String>), Failure> {
    read_or_cancel(bytes, false)
}

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    match read(bytes) {
        Err(Failure::Input(it)) => assert!(it.starts_with("vectors") && it.contains(words), "{it}"),
        other => panic!("{words:?} was expected, not {other:?}"),
    }
}

/// Every start of a good file is refused, and no change of one byte is worse than bad input.
fn assert_survives_damage(good: &[u8]) {
    for at in 0..good.len() {
        assert_refused(&good[..at], "");
        let mut changed = good.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert!(matches!(read(&changed), Ok(_) | Err(Failure::Input(_))), "byte {at}");
    }
    assert_eq!(read_or_cancel(good, true), Err(Failure::Cancelled));
}

#[test]
fn other_formats_are_named() {
    assert_refused(b"", "is empty");
    assert_refused(b"PK\x03\x04", "is a zip archive");
    assert_refused(b"\x80\x04\x95", "is a pickle");
    assert_refused(b"\x1f\x8b\x08", "is compressed");
    assert_refused(b"version https://git-lfs.github.com/spec/v1", "Git LFS");
    assert_refused(b"id,x\n10,0.5\n", "is neither a .npy file nor a Parquet file");
}

#[test]
fn one_vector_may_be_json() {
    let utf16: Vec<u8> = "\u{feff}[3, -4]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for json in [b"[3, -4]", &b"\xef\xbb\xbf [[0.6, -8e-1]]\r\n"[..], &utf16] {
        assert_eq!(embeddings::one("q", json).unwrap(), KEPT[2..]);
    }
    for json in ["", "[[1], [2]]", "[NaN]", "[1e999]", "{}", "[\"1\"]"] {
        let message = embeddings::one("q", json.as_bytes()).unwrap_err();
        assert!(message.starts_with("q is neither"), "{message}");
    }
    assert!(embeddings::one("q", b"[]").unwrap_err().contains("has 0 numbers"));
}
