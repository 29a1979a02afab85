//! `coordinator select`.

mod account;
mod git;
mod options;

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use skerry_process::console::{note, say};
use skerry_workloads::selection::{
    self, ReadError, Request, STORED_FILE, SelectError, Selection, Stored, StoredError,
};

pub use self::options::Options;
use super::{Error, json};
use crate::client::ClientError;
use crate::names::{SUMMARY, SUMMARY_VERSION, SUMMARY_VERSION_KEY};
use crate::units::size;

/// Of the stored results, and of a list of tests. A million tests list in about 100 MB.
const LARGEST_FILE: u64 = 1_000_000_000;

#[derive(Debug, thiserror::Error)]
pub enum SelectFailure {
    #[error("{} has no {STORED_FILE}. Give the output folder of a minimise job.", .0.display())]
    NoResults(PathBuf),
    #[error("{} holds results of a later version of Skerry. Use that version.", .0.display())]
    LaterResults(PathBuf),
    #[error("{} was left half written. Run the job again.", .0.display())]
    Incomplete(PathBuf),
    #[error("cannot use {}: {}", .0.display(), .1)]
    Stored(PathBuf, StoredError),
    #[error("{} is larger than {}, the most that select reads.", .0.display(), size(LARGEST_FILE))]
    TooLarge(PathBuf),
    #[error(transparent)]
    Unreadable(ReadError),
    #[error("cannot use the list of tests in {0}: {1}")]
    List(String, SelectError),
    #[error(transparent)]
    Select(SelectError),
    #[error("there is no shard {0} of {1}. Shards are numbered from 1.")]
    NoShard(u32, u32),
    #[error(transparent)]
    Git(#[from] git::GitError),
}

pub fn select(options: &Options) -> Result<(), Error> {
    let shards = options.shards.unwrap_or(0);
    if let Some(shard) = options.shard.filter(|shard| !(1..=shards).contains(shard)) {
        return Err(SelectFailure::NoShard(shard, shards).into());
    }
    let stored = open(&options.results)?;
    let changes = options.changed_since.as_deref().map(git::changes_since).transpose();
    let request = Request {
        pick: options.pick(),
        runner: options.runner,
        changes: changes.map_err(SelectFailure::from)?,
        list: options.tests.as_deref().map(read_list).transpose()?,
        shards: shards as usize,
    };
    let selection = selection::select(&stored, &request).map_err(|error| match &options.tests {
        Some(path) if matches!(error, SelectError::List(_) | SelectError::Strangers { .. }) => {
            SelectFailure::List(list_name(path), error)
        }
        _ => SelectFailure::Select(error),
    })?;

    let only = options.shard.map(|shard| shard as usize - 1);
    let warnings = account::warnings(&selection, only);
    if let Some(folder) = &options.output {
        write_shards(&selection, folder)?;
    }
    if options.json {
        json::print(&account::json(&selection, &request, only, &warnings))?;
    } else if options.output.is_none() {
        print(&selection, only)?;
    }
    account::summary(&selection, &request, only).iter().for_each(note);
    warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    Ok(())
}

/// Takes an output folder, or the one file of it that is needed.
fn open(results: &Path) -> Result<Stored, Error> {
    let mut path = results.to_owned();
    if results.is_dir() {
        check_summary(results)?;
        path.push(STORED_FILE);
        if !path.exists() {
            return Err(SelectFailure::NoResults(results.to_owned()).into());
        }
    }
    let bytes = read(&path, File::open(&path))?;
    Ok(Stored::from_bytes(&bytes).map_err(|error| SelectFailure::Stored(path, error))?)
}

/// The summary is not needed, but where it can be read it may show the folder to be unfit.
fn check_summary(folder: &Path) -> Result<(), SelectFailure> {
    let bytes = fs::read(folder.join(SUMMARY)).unwrap_or_default();
    let summary: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if summary[SUMMARY_VERSION_KEY].as_u64() > Some(SUMMARY_VERSION) {
        return Err(SelectFailure::LaterResults(folder.to_owned()));
    }
    if summary["incomplete"] == true {
        return Err(SelectFailure::Incomplete(folder.to_owned()));
    }
    Ok(())
}

fn read(path: &Path, source: io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let length = source
        .and_then(|source| source.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(ClientError::reading(path))?;
    if length as u64 > LARGEST_FILE {
        return Err(SelectFailure::TooLarge(path.to_owned()).into());
    }
    Ok(bytes)
}

fn read_list(path: &Path) -> Result<String, Error> {
    let bytes =
        if path == "-" { read(path, Ok(io::stdin())) } else { read(path, File::open(path)) }?;
    let text = selection::list_text(&list_name(path), &bytes, LARGEST_FILE as usize);
    Ok(text.map_err(SelectFailure::Unreadable)?.ok_or(SelectFailure::TooLarge(path.to_owned()))?)
}

fn list_name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// The whole selection or one shard as its runner takes it, or else which test is in which shard.
fn print(selection: &Selection, only: Option<usize>) -> io::Result<()> {
    let text = match only {
        Some(shard) => &selection.shards[shard].text,
        None if selection.shards.is_empty() => &selection.text,
        None => &account::shard_table(selection),
    };
    if io::stdout().is_terminal() {
        return text.lines().try_for_each(say);
    }
    // A runner needs each name exactly.
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// No result of a job has such a name, and the count in it keeps different splits apart.
fn write_shards(selection: &Selection, folder: &Path) -> Result<(), ClientError> {
    fs::create_dir_all(folder).map_err(ClientError::writing(folder))?;
    for (shard, number) in selection.shards.iter().zip(1..) {
        let stem = format!("shard-{number}-of-{}", selection.shards.len());
        let path = folder.join(selection.runner.file_name(&stem));
        // A file cut short would be a shorter selection, or an empty one.
        let partial = path.with_added_extension(format!("partial-{}", std::process::id()));
        let written = File::create_new(&partial).and_then(|mut file| {
            file.write_all(shard.text.as_bytes())?;
            file.sync_data()?;
            fs::rename(&partial, &path)
        });
        written
            .inspect_err(|_| drop(fs::remove_file(&partial)))
            .map_err(ClientError::writing(&path))?;
    }
    Ok(())
}
