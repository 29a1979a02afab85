//! Admits a job: holds its upload, checks it, and stores it once for each idempotency key.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use skerry_api::{Failure, INCLUDED_KEY, JobPaths, NamedBlob, Submission};
use skerry_process::console::printable;
use skerry_proto::{clip, v1};

use super::record::Record;
use super::{Core, Hub, HubError, blocking, on_disk};
use crate::disk::Disk;
use crate::ids::JobId;
use crate::store::{Manifest, Purpose, Space, StoreError, Ticket};

const PATH_BYTES: usize = 4096;
const MOST_UNFINISHED_JOBS: usize = 1000;
const MOST_UPLOADS: usize = 1000;

type Inputs = Vec<(String, NamedBlob)>;

/// Input files that wait for their job, which will take the id of their space.
#[derive(Clone)]
pub struct Upload {
    space: Arc<Space>,
    inputs: Arc<Inputs>,
    finished: Instant,
}

impl Upload {
    pub fn new(space: Arc<Space>, inputs: Inputs) -> Self {
        Self { space, inputs: Arc::new(inputs), finished: Instant::now() }
    }

    pub(super) fn age(&self) -> Duration {
        self.finished.elapsed()
    }
}

/// A request to run a job.
pub struct Request {
    pub key: Option<String>,
    pub job_name: String,
    pub job_text: String,
    pub upload: JobId,
    pub output: Option<String>,
    pub output_disk: Option<Disk>,
    pub priority: i32,
}

impl Hub {
    /// Keeps an upload until a job claims it, or for an hour.
    pub(crate) fn hold(&self, upload: Upload) -> Result<JobId, HubError> {
        let (id, mut core) = (upload.space.id(), self.core());
        if core.uploads.len() == MOST_UPLOADS {
            discard(Some(upload));
            return Err(HubError::Full(MOST_UPLOADS, "uploads that no job has claimed"));
        }
        core.uploads.insert(id, upload);
        Ok(id)
    }

    /// Answers once the job is on disk. It goes through even if the caller goes away.
    pub(crate) async fn submit(self: &Arc<Self>, request: Request) -> Result<v1::Job, HubError> {
        let job = tokio::spawn(self.clone().admit(request)).await;
        self.core().job(job.unwrap_or(Err(HubError::Stopping))?)
    }

    async fn admit(self: Arc<Self>, request: Request) -> Result<JobId, HubError> {
        let Request { key, job_name, job_text, upload: id, output, output_disk, priority } =
            request;
        let (workloads, name, text) = (self.workloads, job_name.clone(), job_text.clone());
        let (workload, paths) = blocking(move || {
            let workload = workloads.of_job(&name, &text)?;
            Ok((workload, workload.check(&name, &text)?))
        })
        .await?;
        let permitted = self.core().settings.permit(workload);
        permitted.inspect_err(|_| discard(self.core().uploads.remove(&id)))?;

        let _admitting = self.admitting.lock().await;
        if let Some(first) = self.core().first_with_key(key.as_deref(), &job_text, id)? {
            return Ok(first);
        }
        let Upload { space, inputs, .. } = self.core().upload_for_job(id)?;
        check_keys(&job_name, &paths, &inputs)?;
        let manifest = Manifest::new(Ticket {
            kind: workload.kind().to_owned(),
            submission: Submission { job_name, job_text, inputs: inputs.to_vec() },
            key,
            output: clip(&output.unwrap_or(paths.output), PATH_BYTES),
            output_disk,
            priority,
            submitted: Timestamp::now(),
        });
        let hub = self.clone();
        let stored = on_disk(move || hub.store_job(space, manifest)).await;
        // If the disk is full, this upload may be why.
        discard(self.core().uploads.remove(&id));
        let (space, manifest) = stored?;

        let job = space.id();
        if job != id {
            self.resume(vec![(space, manifest)]);
            return Ok(job);
        }
        tracing::info!("job {job} submitted: {}", printable(&manifest.ticket.submission.job_name));
        let (record, mut core) = (Record::new(manifest, space), self.core());
        self.drive(&record);
        core.history.counters.jobs_submitted += 1;
        core.add_job(record);
        Ok(job)
    }

    /// Gives the job as it is stored: this one, or the same one from an interrupted run.
    fn store_job(
        &self,
        space: Arc<Space>,
        manifest: Manifest,
    ) -> Result<(Arc<Space>, Manifest), StoreError> {
        let (new, dormant) = (&manifest.ticket, self.core().dormant.clone());
        let (same, stale): (Vec<_>, Vec<_>) = dormant.into_iter().partition(|(_, old)| {
            let (then, now) = (&old.ticket.submission, &new.submission);
            (&then.job_text, &then.inputs) == (&now.job_text, &now.inputs)
                && (old.ending.is_none() || old.results().is_some())
        });
        for (space, _) in stale {
            self.store.journal().remove(space.id());
            space.remove();
        }
        if let Some((old_space, mut old)) = same.into_iter().next() {
            old_space.take_blocks_of(&space)?;
            let Ticket { submission, submitted, .. } = Ticket::clone(&old.ticket);
            old.ticket = Arc::new(Ticket { submission, submitted, ..Ticket::clone(new) });
            return Ok((old_space, old));
        }
        if self.store.purpose() == Purpose::Standing {
            new.input_blocks().try_for_each(|block| space.keep_spare(block))?;
        }
        space.save(&manifest)?;
        Ok((space, manifest))
    }
}

impl Core {
    /// The job that has this key, if it is the same job.
    fn first_with_key(
        &mut self,
        key: Option<&str>,
        job_text: &str,
        upload: JobId,
    ) -> Result<Option<JobId>, HubError> {
        let mut keyed = self.jobs.iter().filter(|_| key.is_some());
        let Some((&first, record)) = keyed.find(|(_, job)| job.ticket().key.as_deref() == key)
        else {
            return Ok(None);
        };
        // The upload of a repeated request has been claimed, or discarded below.
        let Submission { job_text: text, inputs, .. } = &record.ticket().submission;
        let same_inputs = self.uploads.get(&upload).is_none_or(|upload| *upload.inputs == *inputs);
        if text != job_text || !same_inputs {
            return Err(HubError::KeyReused(first.to_string()));
        }
        discard(self.uploads.remove(&upload));
        Ok(Some(first))
    }

    fn upload_for_job(&self, id: JobId) -> Result<Upload, HubError> {
        match self.submitted.len() - self.ended.len() {
            _ if self.stopping => Err(HubError::Stopping),
            MOST_UNFINISHED_JOBS.. => Err(HubError::Full(MOST_UNFINISHED_JOBS, "unfinished jobs")),
            _ => self.uploads.get(&id).cloned().ok_or_else(|| HubError::NoUpload(id.to_string())),
        }
    }
}

fn discard(upload: Option<Upload>) {
    if upload.is_some() {
        tokio::task::spawn_blocking(|| drop(upload));
    }
}

/// Every key that names files must have some, and every file must belong to such a key, or be
/// included by one that does.
fn check_keys(
    job_name: &str,
    paths: &JobPaths,
    inputs: &[(String, NamedBlob)],
) -> Result<(), Failure> {
    let mut named: Vec<_> = paths.inputs.iter().map(|(key, _)| key).collect();
    named.dedup();
    if let Some((key, file)) =
        inputs.iter().find(|(key, _)| key != INCLUDED_KEY && !named.contains(&key))
    {
        let name = &file.name;
        return Err(Failure::Input(format!(
            "{name} was uploaded for the key \"{key}\", but {job_name} names no files by that key."
        )));
    }
    match named.iter().find(|&&named| !inputs.iter().any(|(key, _)| key == named)) {
        Some(key) => Err(Failure::Input(format!(
            "{job_name} names files under \"{key}\", but none was uploaded with that key."
        ))),
        None => Ok(()),
    }
}
