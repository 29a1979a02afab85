//! Keeps a second coordinator out of a state folder, and says which format the folder has.
//!
//! `flock` does that at once where it works. Some network mounts have no locks, or only ones that
//! each machine keeps to itself, so the owner also rewrites a small file every second.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Health, JOBS, Purpose, StoreError, at, files, lock, table};

const MARKER: &str = "skerry-state";
const OWNER: &str = "owner";
const FORMAT_PREFIX: &str = "skerry state, format ";
const FORMAT: u32 = 2;
/// Format 1 kept its blocks here, and no job outlived its process.
const OLD_BLOCKS: &str = "blocks";
const BEAT: Duration = Duration::from_secs(1);
/// An owner that no lock vouches for is dead once its file has been still for this long.
const SILENCE: Duration = Duration::from_secs(8);
/// The file is padded to this and overwritten in place, which a full disk allows.
const OWNER_BYTES: usize = 512;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Owner {
    host: String,
    pid: u32,
    beats: u64,
    /// The journal has had at least so many, so one with fewer has lost its end.
    commits: u64,
    stopped: bool,
}

impl Owner {
    fn read(root: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(root.join(OWNER)).ok()?).ok()
    }

    /// Opens the file each time, since NFS shows a write to others only once it is closed.
    fn write(&self, root: &Path) -> io::Result<()> {
        let text = format!("{:OWNER_BYTES$}\n", serde_json::to_string(self)?);
        open_or_create(&root.join(OWNER))?.write_all_at(text.as_bytes(), 0)
    }

    fn is_beating(&self, root: &Path) -> bool {
        let started = Instant::now();
        while started.elapsed() < SILENCE {
            thread::sleep(BEAT / 10);
            if let Some(now) = Self::read(root).filter(|now| now != self) {
                return !now.stopped;
            }
        }
        false
    }
}

fn open_or_create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

pub struct Lock {
    root: PathBuf,
    commits: Arc<AtomicU64>,
    held: Mutex<Option<Held>>,
}

struct Held {
    marker: File,
    stop: mpsc::Sender<()>,
    heart: JoinHandle<()>,
}

impl Lock {
    pub fn take(root: &Path, purpose: Purpose, health: &Health) -> Result<Self, StoreError> {
        let path = root.join(MARKER);
        if !path.exists() {
            refuse_strangers(root)?;
        }
        let marker = open_or_create(&path).map_err(at(&path))?;
        let is_locked = match marker.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(root.to_owned())),
            locked => locked.is_ok(),
        };
        let (host, last) = (skerry_process::machine::host_name(), Owner::read(root));
        let unvouched = |last: &&Owner| !(last.stopped || is_locked && last.host == host);
        if let Some(last) = last.as_ref().filter(unvouched) {
            tracing::info!("checking that the last owner of {} is gone", root.display());
            if last.is_beating(root) {
                return Err(StoreError::InUse(root.to_owned()));
            }
        }
        settle_format(root, &marker, purpose, health)?;

        let commits = Arc::new(AtomicU64::new(last.map_or(0, |last| last.commits)));
        let mut owner = Owner { host, pid: std::process::id(), ..Owner::default() };
        let (folder, counted) = (root.to_owned(), commits.clone());
        let mut beat = move |stopped| {
            (owner.commits, owner.stopped) = (counted.load(Ordering::Relaxed), stopped);
            owner.beats += 1;
            // A disk that refuses this refuses blocks too, and those report it.
            let _ = owner.write(&folder);
        };
        beat(false);
        let (stop, stopping) = mpsc::channel();
        let heart = thread::Builder::new().name("heartbeat".into()).spawn(move || {
            while stopping.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
                beat(false);
            }
            beat(true);
        });
        let held = Held { marker, stop, heart: heart.map_err(at(root))? };
        Ok(Self { root: root.to_owned(), commits, held: Mutex::new(Some(held)) })
    }

    /// The journal's commits as last noted. The heartbeat notes whatever is put here.
    pub fn commits(&self) -> Arc<AtomicU64> {
        self.commits.clone()
    }

    pub fn release(&self) {
        drop(self.stop_beating());
    }

    /// Removes the lock's files, and only then lets go.
    pub fn remove(&self) {
        if let Some(_marker) = self.stop_beating() {
            let _ = fs::remove_file(self.root.join(OWNER));
            let _ = fs::remove_file(self.root.join(MARKER));
        }
    }

    fn stop_beating(&self) -> Option<File> {
        let held = lock(&self.held).take();
        let Held { marker, stop, heart } = held?;
        drop(stop);
        let _ = heart.join();
        Some(marker)
    }
}

/// In a folder without the mark, nothing may bear one of the store's names unless it is Skerry's.
fn refuse_strangers(root: &Path) -> Result<(), StoreError> {
    let (has_journal, has_owner) = (table::version_in(root).is_some(), Owner::read(root).is_some());
    let names = [
        (table::path(root), has_journal),
        (root.join(OWNER), has_owner),
        (root.join(JOBS), has_journal || has_owner),
    ];
    let strange = names.into_iter().find(|(path, ours)| !ours && path.symlink_metadata().is_ok());
    strange.map_or(Ok(()), |(path, _)| Err(StoreError::Foreign(path)))
}

/// Marks a new folder, migrates an old one, and mends a damaged mark.
fn settle_format(
    root: &Path,
    marker: &File,
    purpose: Purpose,
    health: &Health,
) -> Result<(), StoreError> {
    let (path, mut text) = (root.join(MARKER), Vec::new());
    marker.take(256).read_to_end(&mut text).map_err(at(&path))?;
    let number = |text: &str| text.strip_prefix(FORMAT_PREFIX)?.strip_suffix('\n')?.parse().ok();
    match number(&String::from_utf8_lossy(&text)) {
        Some(FORMAT) => return Ok(()),
        Some(1) => {
            let blocks = root.join(OLD_BLOCKS);
            files::job_folders(&blocks).for_each(|(_, job)| files::remove_block_folder(&job));
            let _ = fs::remove_dir(blocks);
        }
        Some(_) => return Err(StoreError::Later(path)),
        None if root.join(JOBS).exists() => {
            health.found_damage(format!("{} was damaged, and is written again.", path.display()));
        }
        None => {}
    }
    let text = format!("{FORMAT_PREFIX}{FORMAT}\n");
    let write = || {
        marker.write_all_at(text.as_bytes(), 0)?;
        marker.set_len(text.len() as u64)?;
        if purpose == Purpose::Standing {
            marker.sync_all()?;
            files::sync_folder(root)?;
        }
        Ok(())
    };
    write().map_err(at(&path))
}

/// How long ago a state folder's owner was last alive, or `None` if this is no state folder.
pub fn idle_time(root: &Path) -> Option<Duration> {
    // The format is written under the lock, so a folder that is being made is not touched.
    let marker = fs::metadata(root.join(MARKER)).ok().filter(|marker| marker.len() > 0)?;
    let latest = fs::metadata(root.join(OWNER)).unwrap_or(marker);
    Some(latest.modified().ok()?.elapsed().unwrap_or_default())
}
