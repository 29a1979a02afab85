//! What a job is and how it ended, kept as two checksummed files of which either is enough.

pub mod format;

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use jiff::Timestamp;
use skerry_api::{BlockId, Failure, NamedBlob, Submission};

use self::format::Unreadable;
use super::{Health, StoreError, at, files, space};
use crate::disk::Disk;

const COPIES: [&str; 2] = ["job", "job.copy"];

/// What never changes about an admitted job.
#[derive(Clone, Debug, PartialEq)]
pub struct Ticket {
    pub kind: String,
    pub submission: Submission,
    pub key: Option<String>,
    pub output: String,
    pub output_disk: Option<Disk>,
    pub priority: i32,
    pub submitted: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub files: Arc<[NamedBlob]>,
    pub highlights: Vec<String>,
    pub found_errors: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub at: Timestamp,
    pub outcome: Result<Results, Failure>,
    /// Whether the results have made way for another job.
    pub results_removed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// Grows with each change that is to be saved, from 1.
    pub serial: u64,
    pub ticket: Arc<Ticket>,
    /// How often a new process has taken the job up.
    pub restarts: u64,
    pub retried_tasks: u64,
    pub warnings: Vec<String>,
    pub ending: Option<Ending>,
}

impl Ticket {
    pub fn input_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.submission.inputs.iter().flat_map(|(_, file)| &file.blob.0).map(|block| block.id)
    }
}

impl Manifest {
    pub fn new(ticket: Ticket) -> Self {
        let (ticket, warnings) = (Arc::new(ticket), Vec::new());
        Self { serial: 1, ticket, restarts: 0, retried_tasks: 0, warnings, ending: None }
    }

    /// The results, if the job is done and they have not been removed.
    pub fn results(&self) -> Option<&Results> {
        self.ending.as_ref().filter(|ending| !ending.results_removed)?.outcome.as_ref().ok()
    }

    /// What an ended job keeps: its results, and the inputs from which to compute them again.
    pub fn kept_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.results().into_iter().flat_map(|results| {
            let blocks = results.files.iter().flat_map(|file| &file.blob.0);
            blocks.map(|block| block.id).chain(self.ticket.input_blocks())
        })
    }

    /// Stands for a job of which only the id is left, so that its user learns why.
    fn lost(message: String) -> Self {
        let (job_name, job_text, inputs) = Default::default();
        let (kind, key, output, output_disk, priority) = Default::default();
        let (submission, submitted) = (Submission { job_name, job_text, inputs }, Timestamp::now());
        let ticket = Ticket { kind, submission, key, output, output_disk, priority, submitted };
        let outcome = Err(Failure::Fatal(message));
        let ending = Some(Ending { at: submitted, outcome, results_removed: false });
        Self { ending, ..Self::new(ticket) }
    }
}

pub(super) fn exists_in(folder: &Path) -> bool {
    COPIES.iter().any(|name| folder.join(name).exists())
}

/// The blocks that it names reach the disk before it does.
pub(super) fn save(folder: &Path, manifest: &Manifest, sync: bool) -> io::Result<()> {
    let text = format::write(manifest)?;
    let sync_folder = |folder: &Path| if sync { files::sync_folder(folder) } else { Ok(()) };
    sync_folder(&space::blocks_in(folder))?;
    sync_folder(&space::spare_in(folder))?;
    COPIES.iter().try_for_each(|name| files::write(&folder.join(name), &[&text], sync))?;
    folder.ancestors().take(3).try_for_each(sync_folder)
}

/// The later of the whole copies, or `None` if there never was one. It mends the other.
pub(super) fn load(
    folder: &Path,
    sync: bool,
    health: &Health,
) -> Result<Option<Manifest>, StoreError> {
    let (mut whole, mut damaged, mut unread) = (Vec::new(), Vec::new(), None);
    for path in COPIES.map(|name| folder.join(name)) {
        match fs::read(&path).map(|bytes| format::read(&bytes)) {
            Ok(Ok(manifest)) => whole.push(manifest),
            Ok(Err(Unreadable::Damaged)) => damaged.push(path.display().to_string()),
            Ok(Err(Unreadable::Later)) => return Err(StoreError::Later(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                damaged.push(path.display().to_string());
                unread = Some(at(&path)(error));
            }
        }
    }
    // The disk may yet give that copy, so the job is not written off.
    unread.filter(|_| whole.is_empty()).map_or(Ok(()), Err)?;
    let agree = matches!(&whole[..], [one, other] if one.serial == other.serial);
    let (latest, names) = (whole.into_iter().max_by_key(|one| one.serial), damaged.join(" and "));
    let manifest = match latest {
        None if damaged.is_empty() => return Ok(None),
        None => {
            let message = format!("every copy of the job is damaged: {names}. Submit it again.");
            health.found_damage(message.clone());
            Manifest::lost(message)
        }
        Some(manifest) if damaged.is_empty() => manifest,
        Some(manifest) => {
            health.found_damage(format!("{names} was damaged, and is restored from its copy."));
            manifest
        }
    };
    if !agree {
        // On a full disk, the next save mends it.
        let _ = save(folder, &manifest, sync);
    }
    Ok(Some(manifest))
}

pub(super) fn remove(folder: &Path) {
    for name in files::names(folder) {
        if COPIES.contains(&files::partial_of(&name).unwrap_or(&name)) {
            let _ = fs::remove_file(folder.join(name));
        }
    }
}
