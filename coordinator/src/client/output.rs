//! The output folder: which ones may be used, and which earlier results they hold.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{ClientError, paths};
use crate::names::{STAGING, SUMMARY, SUMMARY_VERSION, is_result_name};

/// A folder that is new, is empty, or holds earlier results.
pub struct OutputFolder {
    path: PathBuf,
    /// The names of the earlier results, the summary among them.
    earlier: BTreeSet<String>,
}

#[derive(Deserialize)]
struct EarlierSummary {
    skerry_summary: u64,
    #[serde(default)]
    result_files: Vec<String>,
}

impl OutputFolder {
    /// Fails unless results could be written here. It leaves nothing behind.
    pub fn check(path: &Path) -> Result<Self, ClientError> {
        let path = &paths::without_detours(path);
        let unwritable = |source| ClientError::Unwritable { path: path.to_owned(), source };
        let absolute = std::path::absolute(path).map_err(unwritable)?;
        let nearest = absolute.ancestors().find(|path| path.symlink_metadata().is_ok());
        tempfile::tempfile_in(nearest.unwrap_or(&absolute))
            .map_err(|error| unwritable(error.kind().into()))?;

        let folder = Self { path: path.to_owned(), earlier: earlier_results(path)? };
        let is_occupied = || match fs::read_dir(path) {
            Ok(mut entries) => Ok(entries.any(|e| !e.is_ok_and(|e| e.file_name() == STAGING))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(unwritable(error)),
        };
        if folder.earlier.is_empty() && is_occupied()? {
            return Err(ClientError::Occupied(path.to_owned()));
        }
        Ok(folder)
    }

    /// The path that was checked, and so the one to write to.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether `file` is one of the earlier results, by whatever path it is reached.
    pub fn would_replace(&self, file: &Path) -> bool {
        let name = || {
            let (file, folder) = (file.canonicalize().ok()?, self.path.canonicalize().ok()?);
            Some(file.strip_prefix(folder).ok()?.to_str()?.to_owned())
        };
        !self.earlier.is_empty() && name().is_some_and(|name| self.earlier.contains(&name))
    }
}

pub(super) fn earlier_results(folder: &Path) -> Result<BTreeSet<String>, ClientError> {
    let file = Some(folder.join(SUMMARY)).filter(|path| path.is_file()).map(File::open);
    let summary = file.and_then(|file| serde_json::from_reader(BufReader::new(file.ok()?)).ok());
    match summary {
        None => Ok(BTreeSet::new()),
        Some(EarlierSummary { skerry_summary: SUMMARY_VERSION, result_files }) => {
            let names = result_files.into_iter().filter(|name| is_result_name(name));
            Ok(names.chain([SUMMARY.to_owned()]).collect())
        }
        Some(_) => Err(ClientError::LaterResults(folder.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_or_empty_folder_or_one_of_results_passes() {
        let root = tempfile::tempdir().unwrap();
        let out = root.path();
        assert!(OutputFolder::check(out).is_ok() && OutputFolder::check(&out.join("a/b")).is_ok());
        fs::write(out.join(SUMMARY), r#"{"made_by": "another tool"}"#).unwrap();
        assert!(matches!(OutputFolder::check(out), Err(ClientError::Occupied(_))));
        let file = OutputFolder::check(&out.join(SUMMARY));
        assert!(matches!(file, Err(ClientError::Unwritable { .. })));
        fs::write(out.join(SUMMARY), r#"{"skerry_summary": 2}"#).unwrap();
        assert!(matches!(OutputFolder::check(out), Err(ClientError::LaterResults(_))));
    }
}
