//! The folder in which the compiles, links and runs of a whole build leave their results.
//!
//! Each writes a record of its own, so any number may go on at once. The reports are made from
//! those records that are still current.

mod gather;
mod launch;
mod records;

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use skerry_openacc_dynamic::Runtime;

pub use self::launch::{Launched, launch};
use crate::CheckError;
use crate::names::resolved;

const DEFAULT_NAME: &str = "skerry-check";
/// By this a launcher's folder is known.
const MARK: &str = ".skerry-launcher";
const RUNTIME: &str = "runtime";
/// Where the run-time writes, being the sibling of its own folder.
const RUNS: &str = "runs";
const RECORDS: &str = "records";
const INSTRUMENTED: &str = "instrumented";

pub struct Project {
    folder: PathBuf,
}

impl Project {
    /// The folder of a build that has been through the launcher.
    pub fn open(folder: &Path) -> Result<Self, CheckError> {
        let candidates = [folder.to_owned(), folder.join(DEFAULT_NAME)];
        match candidates.iter().find(|folder| folder.join(MARK).is_file()) {
            Some(folder) => Ok(Self { folder: resolved(folder) }),
            None => Err(CheckError::NothingBuilt(folder.to_owned())),
        }
    }

    /// At the top of the CMake build tree that holds `here`, or else in `here`.
    fn default_folder(here: &Path) -> PathBuf {
        let top = here.ancestors().find(|folder| folder.join("CMakeCache.txt").is_file());
        top.unwrap_or(here).join(DEFAULT_NAME)
    }

    /// Refuses a folder that holds anything else.
    fn create(folder: &Path) -> Result<Self, CheckError> {
        fs::create_dir_all(folder).map_err(CheckError::writing(folder))?;
        let project = Self { folder: resolved(folder) };
        let mark = project.folder.join(MARK);
        // In this order, since another launcher makes the mark before anything else.
        let mut entries = fs::read_dir(folder).map_err(CheckError::writing(folder))?;
        if entries.next().is_some() && !mark.is_file() {
            return Err(CheckError::Occupied(folder.to_owned()));
        }
        File::create(&mark).map_err(CheckError::writing(&mark))?;
        let runs = project.folder.join(RUNS);
        fs::create_dir_all(&runs).map_err(CheckError::writing(&runs))?;
        Ok(project)
    }

    /// `reporter` is the command that a program's end runs, less this folder and its events file.
    fn install(&self, reporter: &[PathBuf]) -> Result<Runtime, CheckError> {
        let folder = self.folder.join(RUNTIME);
        let runtime = Runtime::install(&folder).map_err(CheckError::writing(&folder))?;
        let words = reporter.iter().chain([&self.folder]).map(|word| word.as_os_str().as_bytes());
        let command = shlex::bytes::try_join(words)
            .map_err(|error| CheckError::writing(&folder)(std::io::Error::other(error)))?;
        let script = [b"#!/bin/sh\nexec ", &command[..], b" \"$1\"\n"].concat();
        let path = folder.join("report");
        if fs::read(&path).ok().as_ref() != Some(&script) {
            replace(&path, &script, 0o777)?;
        }
        Ok(runtime)
    }

    fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<(), CheckError> {
        replace(&self.folder.join(name), bytes, 0o666)
    }
}

/// A reader sees the old file or the new, never a part. All can be made again, so none is synced.
fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<(), CheckError> {
    let folder = path.with_file_name("");
    let write = || {
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(&folder)?;
        file.write_all(bytes)?;
        Ok(file.into_temp_path().persist(path)?)
    };
    write().map_err(CheckError::writing(path))
}
