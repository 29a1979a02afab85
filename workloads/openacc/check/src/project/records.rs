//! What each compile and run leaves behind, and whether that still holds.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{INSTRUMENTED, Project, RECORDS, RUNS};
use crate::run::files_in;
use crate::{CheckError, FileReport, RunReport};

#[derive(Serialize, Deserialize)]
pub enum Record {
    File { report: FileReport, content: Option<String>, output: String },
    Run { report: RunReport, binaries: Vec<Stamp> },
}

/// A file as it once was.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    path: String,
    bytes: u64,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(path: &str) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let modified = (file.mtime(), file.mtime_nsec());
        Some(Self { path: path.to_owned(), bytes: file.len(), modified })
    }

    pub fn holds(&self) -> bool {
        Self::of(&self.path).as_ref() == Some(self)
    }
}

/// A hash of a source and of the headers that define its functions. `None` if the source is gone.
pub fn content_of(file: &FileReport) -> Option<String> {
    let read = |name: &String| Path::new(name).is_file().then(|| fs::read(name).ok()).flatten();
    let mut hasher = blake3::Hasher::new();
    hasher.update(&read(&file.name)?);
    for header in file.own_files.iter().filter(|&name| *name != file.name) {
        hasher.update(blake3::hash(&read(header).unwrap_or_default()).as_bytes());
    }
    Some(hasher.finalize().to_string())
}

/// The program and the process that the run-time named a file after.
pub fn process_of(events: &Path) -> Option<(&str, u32)> {
    let (program, pid) = events.file_stem()?.to_str()?.rsplit_once('-')?;
    Some((program, pid.parse().ok()?))
}

pub fn remove_with_history(path: &Path) {
    // Whoever came first has removed them already.
    let _ = fs::remove_file(path);
    let _ = fs::remove_file(path.with_extension("history"));
}

fn record_name(identity: impl Serialize) -> PathBuf {
    let hash = blake3::hash(serde_json::json!(identity).to_string().as_bytes()).to_hex();
    Path::new(RECORDS).join(&hash[..24]).with_extension("json")
}

impl Project {
    /// Takes the place of the last compile of this source to this output.
    pub(super) fn record_file(&self, file: &FileReport, output: &Path) -> Result<(), CheckError> {
        let instrumented = self.instrumented(&file.name);
        match &file.instrumented {
            Some(source) => self.write(instrumented, source)?,
            None => drop(fs::remove_file(instrumented)),
        }
        let output = output.display().to_string();
        let name = record_name((&file.name, &output));
        let report = FileReport { instrumented: None, ..file.clone() };
        self.record(&name, &Record::File { report, content: content_of(file), output })
    }

    /// Takes the place only of a run that found the same, since one with the same arguments may
    /// have had another input.
    pub(super) fn record_run(
        &self,
        run: &RunReport,
        binaries: Vec<Stamp>,
    ) -> Result<(), CheckError> {
        let found = run.findings.iter().map(|finding| (&finding.rule, &finding.place));
        let name = record_name((&binaries, &run.arguments, Vec::from_iter(found)));
        self.write(name.with_extension("history"), &run.history)?;
        self.record(&name, &Record::Run { report: run.clone(), binaries })
    }

    fn record(&self, name: &Path, record: &Record) -> Result<(), CheckError> {
        self.write(name, serde_json::json!(record).to_string().as_bytes())
    }

    /// Each record's path, and what it says if this version can read it.
    pub(super) fn records(&self) -> impl Iterator<Item = (PathBuf, Option<Record>)> {
        files_in(&self.folder.join(RECORDS), "json").into_iter().map(|path| {
            let record = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            (path, record)
        })
    }

    /// A source's whole path is repeated, since a project has no one root.
    pub(super) fn instrumented(&self, source: &str) -> PathBuf {
        self.folder.join(INSTRUMENTED).join(source.trim_start_matches('/').replace("../", "__/"))
    }

    /// Removes what was left by those runs of a program that were killed.
    pub(super) fn forget_killed_runs(&self, program: &Path) {
        for events in files_in(&self.folder.join(RUNS), "events") {
            if process_of(&events).is_some_and(|(name, _)| program.ends_with(name)) {
                remove_with_history(&events);
            }
        }
    }
}
