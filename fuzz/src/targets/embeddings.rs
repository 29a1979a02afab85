//! Files of vectors: `.npy`, Parquet, and a query's JSON.

use skerry_api::{Blocks, MemoryBlocks, NamedBlob};
use skerry_tracker::embeddings;

use crate::runner::with_context;
use crate::{Target, seeds};

pub const EMBEDDINGS: Target = Target { name: "embeddings", run: read, seeds: files };

fn files() -> Vec<Vec<u8>> {
    let npy = |kind: &str, fortran: &str, shape: &str, bytes: usize| {
        let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}}}");
        let header = format!("{header:63}\n");
        [b"\x93NUMPY\x01\x00\x40\x00", header.as_bytes(), &vec![0x3c; bytes]].concat()
    };
    vec![
        npy("<f4", "False", "(3, 2)", 24),
        npy(">f8", "True", "(3, 2)", 48),
        npy("<f2", "False", "(4,)", 8),
        b"[[0.12, -0.5, 3e-2]]".into(),
        seeds::file("fuzz/seeds/embeddings.parquet"),
    ]
}

/// As the vectors of reports 10, 11 and 12, of which a job keeps two, and as a query's vector.
fn read(bytes: &[u8]) -> bool {
    let blocks: &dyn Blocks = &MemoryBlocks::default();
    let file = NamedBlob { name: "vectors".into(), blob: blocks.put_blob(bytes).unwrap() };
    let read = with_context(blocks, |it| embeddings::read(&file, ["12", "10"], &[2, 0], 3, it));
    let read = read.inspect(|(vectors, _)| assert_eq!(vectors.len(), 2));
    embeddings::one("vector", bytes).is_ok() || read.is_ok()
}
