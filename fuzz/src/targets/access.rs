//! Access files, and the certificates in them.

use skerry_proto::{Access, Role};

use crate::input::{as_file, text};
use crate::{Target, seeds};

pub const ACCESS: Target = Target { name: "access", run, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let files = seeds::written("access").into_iter();
    files.flat_map(|file| [seeds::utf16(&text(&file)), file]).collect()
}

/// What is read can be written, and is then read the same.
fn run(bytes: &[u8]) -> bool {
    let read = |bytes: &[u8]| {
        let (access, _) = as_file("access", bytes, |path| Access::read(path, Role::Client)).ok()?;
        access.ca.iter().for_each(|ca| _ = ca.names());
        Some(access.to_text(Role::Client))
    };
    let Some(written) = read(bytes) else { return false };
    assert_eq!(read(written.as_bytes()), Some(written));
    true
}
