//! Admits a job: holds its upload, checks it, and starts it once for each idempotency key.

use std::sync::Arc;
use std::time::Duration;

use skerry_api::{Failure, JobPaths, NamedBlob, Submission, Workload};
use skerry_proto::{clip, v1};

use super::driver::Driver;
use super::record::Record;
use super::{Hub, HubError, blocking};
use crate::disk::Disk;
use crate::ids::JobId;
use crate::store::Space;

const UPLOAD_LIFETIME: Duration = Duration::from_secs(3600);
const PATH_BYTES: usize = 4096;

/// Input files that wait for their job, which will take the id of their space.
pub struct Upload {
    space: Arc<Space>,
    inputs: Vec<(String, NamedBlob)>,
    hash: blake3::Hash,
}

impl Upload {
    pub fn new(space: Arc<Space>, inputs: Vec<(String, NamedBlob)>) -> Result<Self, Failure> {
        let hash = blake3::hash(&skerry_api::encode(&inputs)?);
        Ok(Self { space, inputs, hash })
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
}

/// What never changes about an admitted job.
pub struct Ticket {
    pub name: String,
    pub workload: &'static dyn Workload,
    pub output: String,
    key: Option<String>,
    text_hash: blake3::Hash,
    inputs_hash: blake3::Hash,
}

impl Hub {
    /// Keeps an upload until a job claims it, or for an hour.
    pub(crate) fn hold(self: &Arc<Self>, upload: Upload) -> JobId {
        let (id, hub) = (upload.space.id(), Arc::downgrade(self));
        self.core().uploads.insert(id, upload);
        tokio::spawn(async move {
            tokio::time::sleep(UPLOAD_LIFETIME).await;
            discard(hub.upgrade().and_then(|hub| hub.core().uploads.remove(&id)));
        });
        id
    }

    pub(crate) async fn submit(self: &Arc<Self>, request: Request) -> Result<v1::Job, HubError> {
        let Request { key, job_name, job_text, upload: id, output, output_disk } = request;
        let (workloads, name, text) = (self.workloads, job_name.clone(), job_text.clone());
        let (workload, paths) = blocking(move || {
            let workload = workloads.of_job(&name, &text)?;
            Ok((workload, workload.check(&name, &text)?))
        })
        .await?;
        let text_hash = blake3::hash(job_text.as_bytes());

        let mut core = self.core();
        let no_upload = || HubError::NoUpload(id.to_string());
        let same_key = core.jobs.iter().find(|(_, job)| key.is_some() && job.ticket.key == key);
        if let Some((&first, Record { ticket, .. })) = same_key {
            // The upload of a repeated request has been claimed, or discarded below.
            let same_inputs =
                core.uploads.get(&id).is_none_or(|upload| upload.hash == ticket.inputs_hash);
            if ticket.text_hash != text_hash || !same_inputs {
                return Err(HubError::KeyReused(first.to_string()));
            }
            discard(core.uploads.remove(&id));
            return core.job(first);
        }
        core.check_room_for_job()?;
        check_keys(&job_name, &paths, &core.uploads.get(&id).ok_or_else(no_upload)?.inputs)?;
        let Upload { space, inputs, hash } = core.uploads.remove(&id).ok_or_else(no_upload)?;

        let name = job_name.clone();
        let output = clip(&output.unwrap_or(paths.output), PATH_BYTES);
        let ticket = Ticket { name, workload, output, key, text_hash, inputs_hash: hash };
        core.add_job(Record::new(ticket, space.clone()));
        let driver = Driver { hub: self.clone(), workload, space, output_disk };
        tokio::spawn(driver.run(Submission { job_name, job_text, inputs }));
        core.job(id)
    }
}

fn discard(upload: Option<Upload>) {
    if upload.is_some() {
        tokio::task::spawn_blocking(|| drop(upload));
    }
}

/// Every key that names files must have some, and every file must belong to such a key.
fn check_keys(
    job_name: &str,
    paths: &JobPaths,
    inputs: &[(String, NamedBlob)],
) -> Result<(), Failure> {
    let mut named: Vec<_> = paths.inputs.iter().map(|(key, _)| key).collect();
    named.dedup();
    if let Some((key, file)) = inputs.iter().find(|(key, _)| !named.contains(&key)) {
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
