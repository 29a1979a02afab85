//! What the state folder holds behind its checksums: manifests, and the journal's rows.

use std::fs;

use coordinator::{Row, manifest_format};
use skerry_api::{Blob, BlockRef, UnitOutput, decode, encode};
use skerry_proto::Packed;

use crate::{Target, seeds};

pub const STATE: Target = Target { name: "state", run, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let manifest = |folder: std::path::PathBuf| {
        fs::read_to_string(folder.join("job")).unwrap().lines().nth(1).unwrap().into()
    };
    let block = BlockRef::of(b"block");
    let output = UnitOutput { blobs: vec![Blob(vec![block])], ..UnitOutput::default() };
    let outputs = encode(&vec![output]).unwrap();
    let row = encode(&Row { outputs, blocks: vec![block.id], ..Row::default() }).unwrap();
    let jobs = seeds::paths("tests/fixtures/state-2/state/jobs");
    jobs.into_iter().map(manifest).chain([row]).collect()
}

/// A manifest that is read can be written, and is then read the same.
fn run(bytes: &[u8]) -> bool {
    // Stored and cached blocks are checked against their hashes, and nothing is behind that.
    _ = Packed { lz4: true, payload: bytes.to_vec().into() }.unpack(BlockRef::of(&[0; 512]));
    _ = manifest_format::read(bytes);
    let sealed =
        [format!("skerry job {}\n", blake3::hash(bytes)).as_bytes(), bytes, b"\n"].concat();
    let Ok(manifest) = manifest_format::read(&sealed) else {
        return decode::<Row>(bytes).is_ok_and(|row| row.decode_outputs().is_ok());
    };
    let again = manifest_format::read(&manifest_format::write(&manifest).unwrap());
    assert_eq!(again.ok(), Some(manifest));
    true
}
