//! A manifest's bytes: `skerry job CHECKSUM`, and a line of JSON.
//!
//! Every later version must read these. So the types here are the format's own, and may gain only
//! fields that have a default.

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use skerry_api::{Blob, BlockRef, Failure, NamedBlob, Submission};

use super::{Ending, Manifest, Results, Ticket};
use crate::disk::Disk;
use crate::store::files::block_named;

const HEADER: &str = "skerry job ";
const FORMAT: u32 = 1;

pub enum Unreadable {
    Damaged,
    Later,
}

#[derive(Serialize, Deserialize)]
struct Job {
    format: u32,
    serial: u64,
    kind: String,
    name: String,
    text: String,
    key: Option<String>,
    output: String,
    /// Its name, and its free bytes.
    output_disk: Option<(String, u64)>,
    priority: i32,
    submitted_microseconds: i64,
    /// Each after the job key that named it.
    inputs: Vec<(String, File)>,
    restarts: u64,
    retried_tasks: u64,
    warnings: Vec<String>,
    /// With its time, in microseconds.
    ended: Option<(i64, Outcome)>,
}

#[derive(Serialize, Deserialize)]
struct File {
    name: String,
    /// The hash and size of each.
    blocks: Vec<(String, u32)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Done {
        files: Vec<File>,
        highlights: Vec<String>,
        removed: bool,
        #[serde(default)]
        found_errors: bool,
    },
    Refused(String),
    Failed(String),
    Cancelled,
}

impl File {
    fn of(NamedBlob { name, blob }: &NamedBlob) -> Self {
        let blocks = blob.0.iter().map(|block| (block.id.to_string(), block.bytes)).collect();
        Self { name: name.clone(), blocks }
    }

    fn into_blob(self) -> Option<NamedBlob> {
        let block =
            |(hash, bytes): (String, u32)| Some(BlockRef { id: block_named(&hash)?, bytes });
        let blob = Blob(self.blocks.into_iter().map(block).collect::<Option<_>>()?);
        Some(NamedBlob { name: self.name, blob })
    }
}

impl Outcome {
    fn of(ending: &Ending) -> Self {
        match &ending.outcome {
            Ok(Results { files, highlights, found_errors }) => Self::Done {
                files: files.iter().map(File::of).collect(),
                highlights: highlights.clone(),
                removed: ending.results_removed,
                found_errors: *found_errors,
            },
            Err(Failure::Input(message)) => Self::Refused(message.clone()),
            Err(Failure::Cancelled) => Self::Cancelled,
            Err(failure) => Self::Failed(failure.to_string()),
        }
    }

    fn into_ending(self, microseconds: i64) -> Option<Ending> {
        let results_removed = matches!(self, Self::Done { removed: true, .. });
        let outcome = match self {
            Self::Done { files, highlights, found_errors, .. } => {
                let files = files.into_iter().map(File::into_blob).collect::<Option<_>>()?;
                Ok(Results { files, highlights, found_errors })
            }
            Self::Refused(message) => Err(Failure::Input(message)),
            Self::Failed(message) => Err(Failure::Fatal(message)),
            Self::Cancelled => Err(Failure::Cancelled),
        };
        Some(Ending {
            at: Timestamp::from_microsecond(microseconds).ok()?,
            outcome,
            results_removed,
        })
    }
}

pub fn write(manifest: &Manifest) -> io::Result<Vec<u8>> {
    let (ticket, submission) = (&*manifest.ticket, &manifest.ticket.submission);
    let json = serde_json::to_string(&Job {
        format: FORMAT,
        serial: manifest.serial,
        kind: ticket.kind.clone(),
        name: submission.job_name.clone(),
        text: submission.job_text.clone(),
        key: ticket.key.clone(),
        output: ticket.output.clone(),
        output_disk: ticket.output_disk.clone().map(|disk| (disk.name, disk.free_bytes)),
        priority: ticket.priority,
        submitted_microseconds: ticket.submitted.as_microsecond(),
        inputs: submission.inputs.iter().map(|(key, file)| (key.clone(), File::of(file))).collect(),
        restarts: manifest.restarts,
        retried_tasks: manifest.retried_tasks,
        warnings: manifest.warnings.clone(),
        ended: manifest.ending.as_ref().map(|end| (end.at.as_microsecond(), Outcome::of(end))),
    })?;
    Ok(format!("{HEADER}{}\n{json}\n", blake3::hash(json.as_bytes())).into_bytes())
}

pub fn read(bytes: &[u8]) -> Result<Manifest, Unreadable> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let checked = || {
        let text = str::from_utf8(bytes).ok()?.strip_prefix(HEADER)?.strip_suffix('\n')?;
        let (checksum, json) = text.split_once('\n')?;
        (blake3::hash(json.as_bytes()).to_hex().as_str() == checksum).then_some(json)
    };
    let json = checked().ok_or(Unreadable::Damaged)?;
    // Past the checksum, what cannot be read was written that way.
    let known = serde_json::from_str(json).is_ok_and(|Head { format }| format <= FORMAT);
    let job = serde_json::from_str(json).ok().filter(|_| known);
    job.and_then(manifest_of).ok_or(Unreadable::Later)
}

fn manifest_of(job: Job) -> Option<Manifest> {
    let inputs = job.inputs.into_iter().map(|(key, file)| Some((key, file.into_blob()?)));
    let inputs = inputs.collect::<Option<_>>()?;
    let ticket = Ticket {
        kind: job.kind,
        submission: Submission { job_name: job.name, job_text: job.text, inputs },
        key: job.key,
        output: job.output,
        output_disk: job.output_disk.map(|(name, free_bytes)| Disk { name, free_bytes }),
        priority: job.priority,
        submitted: Timestamp::from_microsecond(job.submitted_microseconds).ok()?,
    };
    let ending = match job.ended {
        Some((at, outcome)) => Some(outcome.into_ending(at)?),
        None => None,
    };
    let Job { serial, restarts, retried_tasks, warnings, .. } = job;
    Some(Manifest { serial, ticket: Arc::new(ticket), restarts, retried_tasks, warnings, ending })
}
