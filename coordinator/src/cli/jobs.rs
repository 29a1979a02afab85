//! The commands on a coordinator's jobs: `jobs`, `workers`, `status`, `watch`, `cancel`, `fetch`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use skerry_api::Failure;
use skerry_process::console::{note, say};
use skerry_proto::v1::{Job, JobState};

use super::arguments::Remote;
use super::following::Following;
use super::progress::Reporter;
use super::{Error, json, text};
use crate::client::{Client, ClientError, OutputFolder, paths};
use crate::hub::HubError;
use crate::units::{counted, size, time};

/// Results that are damaged so many times in a row point to a disk that cannot be trusted.
const MOST_DOWNLOADS: usize = 10;

pub async fn list_jobs(remote: &Remote) -> Result<(), Error> {
    let jobs = remote.connect().await?.jobs().await?;
    if remote.json {
        return Ok(json::print(&json::list("jobs", &jobs, json::job))?);
    }
    Ok(text::jobs(&jobs).iter().try_for_each(say)?)
}

pub async fn list_workers(remote: &Remote) -> Result<(), Error> {
    let workers = remote.connect().await?.workers().await?;
    if remote.json {
        return Ok(json::print(&json::list("workers", &workers, json::worker))?);
    }
    Ok(text::workers(&workers).iter().try_for_each(say)?)
}

pub async fn status(id: &str, remote: &Remote) -> Result<(), Error> {
    let job = remote.connect().await?.status(id).await?;
    if remote.json {
        return Ok(json::print(&json::job(&job))?);
    }
    Ok(text::status(&job).iter().try_for_each(say)?)
}

pub async fn cancel(id: &str, remote: &Remote) -> Result<(), Error> {
    let job = remote.connect().await?.cancel(id).await?;
    Ok(match job.state() {
        _ if remote.json => json::print(&json::job(&job)),
        JobState::Cancelled => say(format_args!("Job {} is cancelled.", job.id)),
        _ => say(format_args!("Job {} had ended already: {}.", job.id, text::state(&job))),
    }?)
}

async fn connect_patiently(remote: &Remote, following: &Following) -> Result<Client, Error> {
    let mut client = remote.connect().await?;
    client.patience = following.patience();
    client.greet().await?;
    Ok(client)
}

pub async fn watch(id: &str, remote: &Remote, following: &Following) -> Result<(), Error> {
    let job = follow(&mut connect_patiently(remote, following).await?, id, &[]).await?;
    require_done(&job, remote.json)?;
    let next = format!("For the results, run: coordinator fetch {}{}", job.id, remote.flags());
    close(&job, job.seconds, &next, remote.json)?;
    verdict(&job)
}

pub async fn fetch(
    id: &str,
    output: Option<PathBuf>,
    remote: &Remote,
    following: &Following,
) -> Result<(), Error> {
    let mut client = connect_patiently(remote, following).await?;
    let job = client.patient_status(id).await?;
    require_done(&job, remote.json)?;
    let folder = output.unwrap_or_else(|| PathBuf::from(&job.output));
    let folder = paths::resolve(Path::new(""), &folder).map_err(ClientError::from)?;
    let folder = OutputFolder::check(&folder)?;
    job.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    verdict(&deliver(&mut client, job, &[], folder.path(), Instant::now(), remote.json).await?)
}

/// Shows a job's progress until it ends, and the warnings that are not in `seen`.
pub async fn follow(client: &mut Client, id: &str, seen: &[String]) -> Result<Job, Error> {
    let mut reporter = Reporter::new(client.is_in_process(), seen);
    let plain = std::mem::replace(&mut client.patience.notice, reporter.notice());
    let job = client.watch(id, |job| reporter.show(job)).await;
    client.patience.notice = plain;
    Ok(job?)
}

/// Writes an ended job's results to a folder that has been checked, and prints its summary, with
/// the client's `own_warnings` added.
pub async fn deliver(
    client: &mut Client,
    mut job: Job,
    own_warnings: &[String],
    folder: &Path,
    started: Instant,
    as_json: bool,
) -> Result<Job, Error> {
    let mut downloads = 1;
    let set_aside = loop {
        job.warnings.extend_from_slice(own_warnings);
        require_done(&job, as_json)?;
        match client.fetch(&job, folder).await {
            Err(redone @ ClientError::Redone) if downloads < MOST_DOWNLOADS => {
                note(format_args!("warning: {redone}"));
                downloads += 1;
                job = follow(client, &job.id, &job.warnings).await?;
            }
            fetched => break fetched?,
        }
    };
    for (old, new) in set_aside {
        let (old, new) = (old.display(), new.display());
        let warning = format!("{old} was not Skerry's and was in the way. It is now {new}.");
        note(format_args!("warning: {warning}"));
        job.warnings.push(warning);
    }
    job.output = std::path::absolute(folder)?.display().to_string();
    let (files, bytes) = (counted(job.result_files, "file"), size(job.result_size));
    let place = format!("Results are in {} ({files}, {bytes}).", folder.display());
    close(&job, started.elapsed().as_secs_f64(), &place, as_json)?;
    Ok(job)
}

/// A check that found errors has done its work, and yet its command must not succeed.
pub fn verdict(job: &Job) -> Result<(), Error> {
    if job.found_errors { Err(Error::JobFoundErrors) } else { Ok(()) }
}

fn close(job: &Job, seconds: f64, last_words: &str, as_json: bool) -> Result<(), Error> {
    if as_json {
        return Ok(json::print(&json::job(job))?);
    }
    job.highlights.iter().try_for_each(say)?;
    Ok(say(format_args!("Done in {}. {last_words}", time(seconds)))?)
}

/// Turns a job that is not done into the command's error. JSON output still describes the job.
fn require_done(job: &Job, as_json: bool) -> Result<(), Error> {
    let error = match job.state() {
        JobState::Done => return Ok(()),
        JobState::Refused => Failure::Input(job.message.clone()).into(),
        JobState::Failed => Failure::Fatal(job.message.clone()).into(),
        JobState::Cancelled => Error::Cancelled(job.id.clone()),
        JobState::Waiting | JobState::Running | JobState::Unspecified => {
            ClientError::Refused(HubError::NotFinished(job.id.clone()).to_string()).into()
        }
    };
    if as_json {
        json::print(&json::job(job))?;
    }
    Err(error)
}
