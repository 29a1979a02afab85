//! `coordinator submit`.

use std::path::Path;
use std::time::Instant;

use skerry_api::{Failure, Workloads};
use skerry_process::console::{note, say};
use skerry_proto::Link;
use skerry_proto::v1::Job;
use worker::{DeviceChoice, DeviceOptions, Devices};

use super::arguments::Remote;
use super::following::Submitting;
use super::{Error, jobs, json};
use crate::client::{Client, JobFile};
use crate::embedded::{Embedded, Scratch};

pub async fn submit(
    path: &Path,
    remote: &Remote,
    detach: bool,
    flags: &Submitting,
    device: &DeviceOptions,
    workloads: Workloads,
) -> Result<(), Error> {
    let link = remote.link()?;
    if detach && link.is_none() {
        return Err(Error::NoServer);
    }
    let file = open(path, workloads).await?;
    if let Some(link) = link {
        let unused = [
            ("--device", device.hardware.device != DeviceChoice::Auto),
            ("--threads", device.hardware.threads.is_some()),
        ];
        for (flag, _) in unused.into_iter().filter(|&(_, given)| given) {
            note(format_args!(
                "warning: {flag} has no effect with a server; each worker has its own."
            ));
        }
        return jobs::verdict(&run(&link, &file, flags, detach, remote.json).await?);
    }
    let devices = open_devices(device).await?;
    note(format_args!("Running {} on {devices}.", file.name));
    let embedded =
        Embedded::start::<Error>(Scratch::of_job(path, &file.folder)?, devices, workloads)?;
    let link = embedded.link.clone();
    jobs::verdict(&embedded.serve(run(&link, &file, flags, false, remote.json)).await??)
}

/// Starts the chosen devices, and says why any GPU is not among them.
pub async fn open_devices(options: &DeviceOptions) -> Result<Devices, Error> {
    // On a thread of its own, so that Ctrl-C is heard while a driver starts.
    let options = options.clone();
    let opening = tokio::task::spawn_blocking(move || options.open());
    let devices = opening.await.map_err(|_| Failure::Cancelled)??;
    devices.absence.iter().for_each(|cause| note(format_args!("No GPU: {cause}")));
    devices.left_out.iter().for_each(|line| note(format_args!("warning: {line}")));
    Ok(devices)
}

/// Opens a job file, and prints its warnings.
pub async fn open(path: &Path, workloads: Workloads) -> Result<JobFile, Error> {
    // On a thread of its own, so that Ctrl-C is heard during a long search for inputs.
    let path = path.to_owned();
    let opening = tokio::task::spawn_blocking(move || JobFile::open(&path, workloads));
    let file = opening.await.map_err(|_| Failure::Cancelled)??;
    file.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    Ok(file)
}

async fn run(
    link: &Link,
    file: &JobFile,
    flags: &Submitting,
    detach: bool,
    as_json: bool,
) -> Result<Job, Error> {
    let started = Instant::now();
    let mut client = Client::connect(link).await?;
    if !link.is_in_process() {
        client.patience = flags.following.patience();
    }
    let mut job = client.submit(file, flags.priority).await?;
    if detach {
        job.warnings.extend_from_slice(&file.warnings);
        if as_json { json::print(&json::job(&job)) } else { say(&job.id) }?;
        return Ok(job);
    }
    if !link.is_in_process() {
        note(format_args!("Submitted job {}. It goes on if this command is stopped.", job.id));
    }
    let job = jobs::follow(&mut client, &job.id, &[]).await?;
    jobs::deliver(&mut client, job, &file.warnings, &file.output, started, as_json).await
}
