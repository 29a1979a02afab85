//! Finds the real data sets, which are not part of the repository.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The path of a file in `$SKERRY_DATA`, or else in `../shared/data` beside the checkout.
///
/// Without the file this says that the test is skipped, and gives `None`.
///
/// # Panics
/// If the file is missing and `SKERRY_REQUIRE_DATA` is 1.
pub fn real_data(relative_path: &str) -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let path =
        std::env::var_os("SKERRY_DATA").map_or_else(beside, PathBuf::from).join(relative_path);
    if path.exists() {
        return Some(path);
    }
    let required = std::env::var_os("SKERRY_REQUIRE_DATA").is_some_and(|value| value == "1");
    assert!(!required, "{} is missing, and SKERRY_REQUIRE_DATA is set", path.display());
    // The test harness captures `eprintln!`, which would hide the skip.
    let _ = writeln!(std::io::stderr(), "skipped: {relative_path} is missing; set SKERRY_DATA");
    None
}
