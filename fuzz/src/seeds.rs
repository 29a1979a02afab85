//! Finds seeds among the project's fixtures, and in `fuzz/seeds`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

/// A path from the top of the repository.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(relative)
}

pub fn file(relative: &str) -> Vec<u8> {
    fs::read(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

/// The entries of a folder, in order.
pub fn paths(relative: &str) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"));
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

/// The first lines of a file.
pub fn head(relative: &str, lines: usize) -> Vec<u8> {
    file(relative).split_inclusive(|&byte| byte == b'\n').take(lines).flatten().copied().collect()
}

/// The seeds in `fuzz/seeds/NAME.txt`, which has a line of `====` between them.
pub fn written(name: &str) -> Vec<Vec<u8>> {
    let text = String::from_utf8(file(&format!("fuzz/seeds/{name}.txt"))).unwrap();
    text.split("\n====\n").map(Vec::from).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
