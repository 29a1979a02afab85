//! One name for each file, however the preprocessor or the debug information spells its path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use skerry_openacc_findings::Finding;

/// The default names every file by its absolute path.
#[derive(Debug, Default)]
pub struct Names {
    /// Files under it are named from there.
    folder: PathBuf,
    given: HashMap<PathBuf, String>,
}

impl Names {
    /// Each of `given` keeps the name that the user wrote.
    pub fn new<'a>(folder: &Path, given: impl IntoIterator<Item = &'a str>) -> Self {
        let mut names = Self { folder: resolved(folder), given: HashMap::new() };
        for name in given {
            names.given.entry(resolved(&folder.join(name))).or_insert_with(|| name.to_owned());
        }
        names
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn of(&self, path: impl AsRef<Path>) -> String {
        let path = resolved(&self.folder.join(path));
        let short = || path.strip_prefix(&self.folder).unwrap_or(&path).display().to_string();
        self.given.get(&path).cloned().unwrap_or_else(short)
    }

    pub fn apply(&self, findings: &mut [Finding]) {
        for finding in findings {
            let notes = finding.notes.iter_mut().map(|note| &mut note.place);
            for place in notes.chain([&mut finding.place]) {
                place.file = self.of(&place.file);
            }
        }
    }
}

/// Without links and detours, if it exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.components().collect())
}
