//! Saves the rows that are still whole from a damaged journal.

use std::path::Path;
use std::{fs, mem};

use super::{
    Change, NAME, RESCUED, Result, Table, connect, path, remove_file, remove_logs, sealed,
};
use crate::store::files;
use crate::store::row::Sealed;

/// The rescue stops looking past damage after this many misses in a row.
const MOST_MISSES: i64 = 10_000;

/// Replaces a damaged journal by one of its whole rows, and says how many those are.
pub fn rescue(root: &Path, sync: bool, commits: u64) -> Result<u64> {
    remove_logs(root, RESCUED)?;
    remove_file(&root.join(RESCUED))?;
    let mut new = Table::open_file(&root.join(RESCUED), sync)?;
    let (mut batch, mut kept) = (Vec::new(), 0);
    for_each_whole_row(root, |row| {
        kept += 1;
        batch.push(Change::Append(row));
        if batch.len() < 1024 { Ok(()) } else { new.commit(&mem::take(&mut batch), commits) }
    })?;
    new.commit(&batch, commits)?;
    // Only the main file is renamed, so all must be in it.
    new.0.execute_batch("PRAGMA journal_mode = DELETE")?;
    drop(new);
    remove_logs(root, NAME)?;
    fs::rename(root.join(RESCUED), path(root))?;
    remove_logs(root, RESCUED)?;
    files::sync_folder(root)?;
    Ok(kept)
}

/// Walks the table by id, and seeks past each page that cannot be read.
fn for_each_whole_row(root: &Path, mut keep: impl FnMut(Sealed) -> Result<()>) -> Result<()> {
    let old = connect(&path(root))?;
    // With this, SQLite reads a file that is shorter than its header says.
    let _ = old.execute_batch("PRAGMA writable_schema = ON");
    let sql = "SELECT id, job, stage, body FROM tasks WHERE id > ? ORDER BY id";
    let Ok(mut later) = old.prepare(sql) else { return Ok(()) };
    let (mut last, mut misses) = (0_i64, 0);
    while misses < MOST_MISSES {
        let mut rows = later.query([last])?;
        loop {
            let row = match rows.next() {
                Ok(Some(row)) => row,
                Ok(None) => return Ok(()),
                Err(_) => break,
            };
            // The id of a row that is not whole may be wrong too.
            if let Some(whole) = sealed(row).ok().filter(Sealed::is_whole) {
                (last, misses) = (last.max(row.get(0)?), 0);
                keep(whole)?;
            }
        }
        misses += 1;
        last = last.saturating_add(1 + misses / 64);
    }
    Ok(())
}
