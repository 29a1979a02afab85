//! A state folder: all that a coordinator must find again after its process has died.
//!
//! ```text
//! skerry-state   names the format, and is locked        jobs/ID/job, job.copy  the manifest, twice
//! owner          a heartbeat, for where locks fail      jobs/ID/blocks/HASH
//! journal.db     a row for each finished task           jobs/ID/spare/HASH     the inputs again
//! ```
//!
//! What cannot be computed again is there twice. The store deletes only names of its own pattern,
//! and only in a folder that it has marked.

mod block_file;
mod files;
mod health;
mod journal;
mod lock;
mod manifest;
mod row;
mod space;
mod table;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;
use std::{fs, io};

use skerry_api::Failure;
use skerry_proto::{Compression, Damaged};

pub use self::health::Health;
pub use self::journal::{Journal, Mark};
use self::lock::Lock;
pub use self::manifest::{Ending, Manifest, Results, Ticket, format as manifest_format};
pub use self::row::{Maker, Row};
pub use self::space::Space;
use crate::ids::JobId;

const JOBS: &str = "jobs";
/// SQLite opens no path over 512 bytes.
const LONGEST_PATH: usize = 480;
/// How long a write that failed waits for its next try.
pub const RETRY_WAIT: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {source}.", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the coordinator's disk is full, at {}. Free some space there.", .0.display())]
    Full(PathBuf),
    #[error("{} is in use by another coordinator. Give each its own --state.", .0.display())]
    InUse(PathBuf),
    #[error("{} was not made by Skerry. Give --state a new folder.", .0.display())]
    Foreign(PathBuf),
    #[error("{} was written by a later version of Skerry. Run that version.", .0.display())]
    Later(PathBuf),
    #[error("{} is longer than {LONGEST_PATH} bytes. Give --state a shorter path.", .0.display())]
    LongPath(PathBuf),
    #[error(transparent)]
    Damaged(#[from] Damaged),
    #[error("the job has ended.")]
    Sealed,
    #[error("the coordinator is stopping.")]
    Closed,
}

impl StoreError {
    /// Whether the same call may succeed later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Io { .. } | Self::Full(_))
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Transient(error.to_string())
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |source| match source.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            StoreError::Full(path.to_owned())
        }
        _ => StoreError::Io { path: path.to_owned(), source },
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a state folder serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Writes are synced, and blocks compressed.
    Standing,
    /// One `submit`, which brings its inputs again when it resumes. Nothing is synced: what a
    /// power cut spoils is found by its checksum and computed again.
    Embedded,
}

/// A state folder, held against other coordinators.
pub struct Store {
    root: PathBuf,
    purpose: Purpose,
    health: Arc<Health>,
    journal: Journal,
    /// Writers hold this for reading, so that no file appears after it is closed.
    open: RwLock<bool>,
    lock: Lock,
}

impl Store {
    /// Opens or makes a state folder.
    pub fn open(root: &Path, purpose: Purpose) -> Result<Arc<Self>, StoreError> {
        fs::create_dir_all(root).map_err(at(root))?;
        let root = root.canonicalize().map_err(at(root))?;
        if root.as_os_str().len() > LONGEST_PATH {
            return Err(StoreError::LongPath(root));
        }
        let health = Arc::new(Health::default());
        if table::version_in(&root).is_some_and(|version| version > table::VERSION) {
            return Err(StoreError::Later(table::path(&root)));
        }
        let lock = Lock::take(&root, purpose, &health)?;
        let journal = Journal::start(&root, purpose, health.clone(), lock.commits())?;
        Ok(Arc::new(Self { root, purpose, health, journal, open: true.into(), lock }))
    }

    /// Removes a state folder whose process has died, unless it holds a job that was last worked
    /// on within `patience`. Any other folder is left alone.
    pub fn remove_if_abandoned(root: &Path, patience: Duration) {
        let Some(idle) = lock::idle_time(root) else { return };
        let has_job = files::job_folders(&root.join(JOBS)).any(|(_, at)| manifest::exists_in(&at));
        if (idle >= patience || !has_job)
            && let Ok(store) = Self::open(root, Purpose::Embedded)
        {
            store.remove();
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    pub fn health(&self) -> &Arc<Health> {
        &self.health
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    fn syncs(&self) -> bool {
        self.purpose == Purpose::Standing
    }

    fn compression(&self) -> Compression {
        match self.purpose {
            Purpose::Standing => Compression::Lz4,
            Purpose::Embedded => Compression::None,
        }
    }

    fn keep_open(&self) -> Result<RwLockReadGuard<'_, bool>, StoreError> {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        if *open { Ok(open) } else { Err(StoreError::Closed) }
    }

    /// The stored jobs, oldest first. Uploads that never became one are removed.
    pub fn recover(self: &Arc<Self>) -> Result<Vec<(Arc<Space>, Manifest)>, StoreError> {
        let jobs = self.root.join(JOBS);
        if jobs.try_exists().map_err(at(&jobs))? {
            fs::read_dir(&jobs).map_err(at(&jobs))?;
        }
        let mut found = Vec::new();
        for (id, folder) in files::job_folders(&jobs) {
            let manifest = manifest::load(&folder, self.syncs(), &self.health)?;
            let saved = manifest.as_ref().map_or(0, |manifest| manifest.serial);
            let space = Space::new(id, folder, self.clone(), saved);
            found.extend(manifest.map(|manifest| (space, manifest)));
        }
        found.sort_by_key(|(_, manifest)| manifest.ticket.submitted);
        let unfinished = found.iter().filter(|(_, manifest)| manifest.ending.is_none());
        self.journal.retain(unfinished.map(|(space, _)| space.id()).collect());
        Ok(found)
    }

    /// Makes an empty space, with a new job id.
    pub fn create_space(self: &Arc<Self>) -> Result<Arc<Space>, StoreError> {
        let _open = self.keep_open()?;
        let jobs = self.root.join(JOBS);
        fs::create_dir_all(&jobs).map_err(at(&jobs))?;
        loop {
            let id = JobId(fastrand::u32(..));
            let folder = jobs.join(id.to_string());
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                made => made.map_err(at(&jobs))?,
            }
            return Ok(Space::new(id, folder, self.clone(), 0));
        }
    }

    /// Commits what waits, accepts no more, and lets another coordinator have the folder.
    pub fn close(&self) {
        self.stop_writing(true);
        self.lock.release();
    }

    /// Closes the folder, and removes it.
    pub fn remove(&self) {
        self.stop_writing(false);
        let jobs = self.root.join(JOBS);
        files::job_folders(&jobs).for_each(|(_, folder)| space::remove_folder(&folder));
        let _ = fs::remove_dir(jobs);
        table::remove(&self.root);
        self.lock.remove();
        let _ = fs::remove_dir(&self.root);
    }

    fn stop_writing(&self, commit: bool) {
        *self.open.write().unwrap_or_else(PoisonError::into_inner) = false;
        self.journal.stop(commit);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}
