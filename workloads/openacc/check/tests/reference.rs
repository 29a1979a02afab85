//! The rule reference is what the rules say.

use std::{env, fs};

#[test]
fn the_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/openacc-rules.md");
    let current = skerry_openacc_check::reference();
    if env::var_os("SKERRY_UPDATE_DOCS").is_some_and(|value| value == "1") {
        fs::write(path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|written| written == current),
        "docs/openacc-rules.md is stale. Run this test with SKERRY_UPDATE_DOCS=1 to rewrite it."
    );
}
