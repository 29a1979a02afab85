//! Takes a fuzzer's bytes apart into the choices and files that a target needs.

use skerry_reports::Source;

/// Stands between the files of one input.
const BETWEEN: &[u8] = b"\n--8<--\n";

/// The first byte, which makes a target's choices, and the rest. The digit 0 gives 0.
pub fn choice(bytes: &[u8]) -> (usize, &[u8]) {
    bytes.split_first().map_or((0, bytes), |(first, rest)| (first.wrapping_sub(b'0').into(), rest))
}

/// Reverses [`choice`].
pub fn with_choice(choice: usize, rest: &[u8]) -> Vec<u8> {
    [&[(choice as u8).wrapping_add(b'0')], rest].concat()
}

/// The first `N` files. Missing ones are empty.
pub fn files<const N: usize>(mut bytes: &[u8]) -> [&[u8]; N] {
    std::array::from_fn(|_| {
        let end = bytes.windows(BETWEEN.len()).position(|window| window == BETWEEN);
        let (file, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
        bytes = rest.get(BETWEEN.len()..).unwrap_or_default();
        file
    })
}

/// Reverses [`files`].
pub fn joined(files: &[impl AsRef<[u8]>]) -> Vec<u8> {
    Vec::from_iter(files.iter().map(AsRef::as_ref)).join(BETWEEN)
}

/// Those of the files that are not empty, for a reader.
pub fn sources<'a>(files: &[&'a [u8]]) -> Vec<Source<'a>> {
    let source = |(at, &bytes): (usize, &&'a [u8])| Source {
        name: format!("cov/test{at}.txt"),
        open: Box::new(move || Ok(Box::new(bytes))),
    };
    files.iter().enumerate().filter(|(_, bytes)| !bytes.is_empty()).map(source).collect()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Calls `work` on a file that holds `bytes`, alone in a fresh folder.
pub fn as_file<T>(name: &str, bytes: &[u8], work: impl FnOnce(&std::path::Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    work(&path)
}
