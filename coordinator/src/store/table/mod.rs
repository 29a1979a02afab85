//! The journal's SQLite database.
//!
//! One connection has it to itself under the folder's own lock. So SQLite takes no locks, and its
//! write-ahead log needs no shared memory, which is what fails on NFS and Lustre.

mod rescue;

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, OpenFlags, ffi, params};

pub use self::rescue::rescue;
use super::row::{Row, Sealed};
use super::{StoreError, at, files};
use crate::ids::{JobId, StageKey};

const NAME: &str = "journal.db";
const RESCUED: &str = "journal.new";
const PROBE: &str = "journal.probe";
pub const VERSION: u32 = 1;
/// "Skry".
const APPLICATION: u32 = 0x536b_7279;

#[derive(Debug)]
pub enum TableError {
    Damaged(String),
    Sqlite(rusqlite::Error),
    Io(io::Error),
}

impl From<rusqlite::Error> for TableError {
    fn from(error: rusqlite::Error) -> Self {
        let is_unreadable =
            |failure: &ffi::Error| failure.extended_code.get() == ffi::SQLITE_IOERR_READ;
        match error.sqlite_error_code() {
            _ if error.sqlite_error().is_some_and(is_unreadable) => {
                Self::Damaged(error.to_string())
            }
            Some(
                ErrorCode::CannotOpen
                | ErrorCode::DiskFull
                | ErrorCode::OutOfMemory
                | ErrorCode::PermissionDenied
                | ErrorCode::ReadOnly
                | ErrorCode::SystemIoFailure,
            ) => Self::Sqlite(error),
            // Our statements are fixed, so any other complaint is about the file.
            _ => Self::Damaged(error.to_string()),
        }
    }
}

impl From<io::Error> for TableError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl TableError {
    pub fn in_folder(self, root: &Path) -> StoreError {
        at(&path(root))(match self {
            Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DiskFull) => {
                io::ErrorKind::StorageFull.into()
            }
            // SQLite hides the cause, which on NFS or under a quota may be lack of room too.
            Self::Sqlite(error) => {
                let probed = files::write(&root.join(PROBE), &[&[1; 1 << 16]], true);
                let _ = fs::remove_file(root.join(PROBE));
                probed.err().unwrap_or_else(|| io::Error::other(error))
            }
            Self::Damaged(cause) => io::Error::other(cause),
            Self::Io(error) => error,
        })
    }
}

type Result<T> = std::result::Result<T, TableError>;

pub fn path(root: &Path) -> PathBuf {
    root.join(NAME)
}

pub fn exists_in(root: &Path) -> bool {
    path(root).exists()
}

/// The version in SQLite's header, if the journal is there and is Skerry's.
pub fn version_in(root: &Path) -> Option<u32> {
    let mut header = [0; 72];
    fs::File::open(path(root)).and_then(|mut file| file.read_exact(&mut header)).ok()?;
    let word = |at: usize| u32::from_be_bytes([0, 1, 2, 3].map(|byte| header[at + byte]));
    (word(68) == APPLICATION).then(|| word(60))
}

pub fn remove(root: &Path) {
    for name in [NAME, RESCUED] {
        let _ = remove_logs(root, name);
        let _ = fs::remove_file(root.join(name));
    }
}

fn remove_logs(root: &Path, name: &str) -> io::Result<()> {
    ["-wal", "-journal"].iter().try_for_each(|end| remove_file(&root.join(format!("{name}{end}"))))
}

fn remove_file(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// A change to the table.
pub enum Change {
    Append(Sealed),
    Remove(JobId),
    /// Removes the rows of every other job.
    Retain(HashSet<JobId>),
}

pub struct Table(Connection);

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_CREATE
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags_and_vfs(path, flags, "unix-none")?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

/// Reads the columns `job, stage, body`, from the second on.
fn sealed(row: &rusqlite::Row<'_>) -> rusqlite::Result<Sealed> {
    let stage = StageKey(row.get::<_, i64>(2)?.cast_unsigned());
    Ok(Sealed { job: JobId(row.get(1)?), stage, body: row.get(3)? })
}

fn whole(row: Sealed) -> Result<Sealed> {
    if row.is_whole() { Ok(row) } else { Err(TableError::Damaged("a checksum is wrong".into())) }
}

impl Table {
    pub fn open(root: &Path, sync: bool) -> Result<Self> {
        Self::open_file(&path(root), sync)
    }

    fn open_file(path: &Path, sync: bool) -> Result<Self> {
        let connection = connect(path)?;
        connection.pragma_update(None, "synchronous", if sync { "FULL" } else { "OFF" })?;
        connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON")?;
        if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
            connection.execute_batch(&format!(
                "PRAGMA auto_vacuum = FULL;
                 BEGIN;
                 CREATE TABLE tasks (id INTEGER PRIMARY KEY, job INTEGER, stage INTEGER, body BLOB);
                 CREATE INDEX by_stage ON tasks (job, stage);
                 CREATE TABLE counts (commits INTEGER);
                 INSERT INTO counts VALUES (0);
                 PRAGMA application_id = {APPLICATION};
                 PRAGMA user_version = {VERSION};
                 COMMIT"
            ))?;
        }
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608")?;
        Ok(Self(connection))
    }

    /// Checks every page and row, and gives the number of commits so far.
    pub fn check(&self) -> Result<u64> {
        let verdict: String =
            self.0.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(TableError::Damaged("its pages do not fit together".into()));
        }
        let mut all = self.0.prepare("SELECT id, job, stage, body FROM tasks")?;
        all.query_map([], sealed)?.try_for_each(|row| whole(row?).map(drop))?;
        let commits: i64 = self.0.query_row("SELECT commits FROM counts", [], |row| row.get(0))?;
        Ok(commits.cast_unsigned())
    }

    /// Makes all the changes or none, as the commit of that number.
    pub fn commit(&mut self, changes: &[Change], number: u64) -> Result<()> {
        let transaction = self.0.transaction()?;
        let remove = |job: u32| transaction.execute("DELETE FROM tasks WHERE job = ?", [job]);
        let mut insert = transaction.prepare("INSERT INTO tasks VALUES (NULL, ?, ?, ?)")?;
        for change in changes {
            match change {
                Change::Append(Sealed { job, stage, body }) => {
                    insert.execute(params![job.0, stage.0.cast_signed(), body])?;
                }
                Change::Remove(job) => _ = remove(job.0)?,
                Change::Retain(kept) => {
                    let mut jobs = transaction.prepare("SELECT DISTINCT job FROM tasks")?;
                    let jobs: rusqlite::Result<Vec<u32>> =
                        jobs.query_map([], |row| row.get(0))?.collect();
                    for job in jobs?.into_iter().filter(|&job| !kept.contains(&JobId(job))) {
                        remove(job)?;
                    }
                }
            }
        }
        drop(insert);
        transaction.execute("UPDATE counts SET commits = ?", [number.cast_signed()])?;
        Ok(transaction.commit()?)
    }

    pub fn stages(&self, job: JobId) -> Result<HashSet<StageKey>> {
        let mut keys = self.0.prepare("SELECT DISTINCT stage FROM tasks WHERE job = ?")?;
        let key = |row: &rusqlite::Row<'_>| Ok(StageKey(row.get::<_, i64>(0)?.cast_unsigned()));
        Ok(keys.query_map([job.0], key)?.collect::<rusqlite::Result<_>>()?)
    }

    /// In the order of their coming.
    pub fn rows(&self, job: JobId, stage: StageKey) -> Result<Vec<Row>> {
        let sql = "SELECT id, job, stage, body FROM tasks WHERE job = ? AND stage = ? ORDER BY id";
        let mut found = self.0.prepare(sql)?;
        let found = found.query_map(params![job.0, stage.0.cast_signed()], sealed)?;
        let mut rows = Vec::new();
        for row in found {
            rows.extend(whole(row?)?.open());
        }
        Ok(rows)
    }

    /// Removes a job's rows that are `unwanted`, and says how many those were.
    pub fn discard(
        &mut self,
        job: JobId,
        unwanted: impl Fn(StageKey, &Row) -> bool,
    ) -> Result<u64> {
        let transaction = self.0.transaction()?;
        let mut ids: Vec<i64> = Vec::new();
        let mut all =
            transaction.prepare("SELECT id, job, stage, body FROM tasks WHERE job = ?")?;
        for found in all.query_map([job.0], |row| Ok((row.get::<_, i64>(0)?, sealed(row)?)))? {
            let (id, row) = found?;
            let row = whole(row)?;
            ids.extend(row.open().is_some_and(|found| unwanted(row.stage, &found)).then_some(id));
        }
        drop(all);
        for id in &ids {
            transaction.execute("DELETE FROM tasks WHERE id = ?", [id])?;
        }
        transaction.commit()?;
        Ok(ids.len() as u64)
    }
}
