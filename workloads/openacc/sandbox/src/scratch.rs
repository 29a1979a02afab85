//! A private folder that goes, whatever a program leaves in it.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::undertaker::Undertaker;

/// A program may have locked a folder, and one that is being killed may write for a moment yet.
const REMOVAL: &str = r#"for pause in 0 0 1; do
    command -p sleep $pause; command -p rm -rf -- "$1" && break; command -p chmod -R u+rwx -- "$1"
done"#;

/// A new folder of mode 0700. It is removed when this is dropped, or this process is killed.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _remover: Undertaker,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("skerry-exec-").permissions(Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(parent.canonicalize()?)?;
        let remover = Undertaker::start(REMOVAL, folder.path())?;
        Ok(Self { path: folder.keep(), _remover: remover })
    }

    /// Absolute, and through no link.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
