//! `coordinator plan`.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use serde_json::json;
use skerry_api::{
    BlobWriter, Blocks, Context, Device, Estimate, Failure, Memo, NamedBlob, Plan, Submission,
    Workloads,
};
use skerry_process::console::{note, say};
use skerry_process::machine;
use worker::{DeviceOptions, Devices, Gpu};

use super::scaling::Scaling;
use super::{Error, json, submit, text};
use crate::client::{ClientError, Input, JobFile};
use crate::disk::{self, Disk};
use crate::embedded::Scratch;
use crate::units::{count, size, time, work};

pub async fn plan(
    path: &Path,
    as_json: bool,
    device: &DeviceOptions,
    workloads: Workloads,
) -> Result<(), Error> {
    let file = submit::open(path, workloads).await?;
    let devices = submit::open_devices(device).await?;
    let (name, kind) = (file.name.clone(), file.workload.kind());
    let (cpu, threads) = (&devices.cpu, devices.cpu.threads());
    let (described, backend) = match devices.gpus.first() {
        Some(gpu) => (format!("{gpu} and {cpu}"), Gpu::BACKEND.to_owned()),
        None => (cpu.to_string(), cpu.backend()),
    };
    let gpus = devices.gpus.len();
    let file_warnings = file.warnings.clone();
    let scratch = Scratch::beside(&file.folder)?;
    let disks = [Disk::of(scratch.store().root()), Disk::of(&file.output)];
    let space = scratch.store().create_space()?;
    let estimating = tokio::task::spawn_blocking(move || estimate(&file, &devices, &*space));
    let Plan { stages, mut warnings } = estimating.await.map_err(|_| Failure::Cancelled)??;

    let seconds: f64 = stages.iter().map(|stage| stage.seconds).sum();
    let scaling = Scaling { stages: &stages, threads: threads as u64 };
    warnings.extend(shortages(&stages, &disks));
    if as_json {
        return Ok(json::print(&json!({
            "kind": kind,
            "backend": backend,
            "threads": threads,
            "seconds": seconds,
            "useful_workers": scaling.useful_workers(),
            "scaling": Vec::from_iter(scaling.steps().map(step_json)),
            "stages": Vec::from_iter(stages.iter().map(stage_json)),
            "warnings": ([file_warnings, warnings].concat()),
        }))?);
    }
    say(format_args!("{name} is a valid {kind} job. Estimates for {described}:"))?;
    stage_table(&stages).iter().try_for_each(say)?;
    say(format_args!("About {} in all.", time(seconds)))?;
    if gpus > 1 {
        say(format_args!("That is with one GPU. A job would use all {gpus}."))?;
    }
    scaling.advice().iter().try_for_each(say)?;
    warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    Ok(())
}

/// Runs the samples on the first GPU, or else on the CPU.
fn estimate(file: &JobFile, devices: &Devices, blocks: &dyn Blocks) -> Result<Plan, ClientError> {
    let inputs = file.inputs.iter().map(|input| store(input, blocks)).collect::<Result<_, _>>()?;
    let job = Submission { job_name: file.name.clone(), job_text: file.text.clone(), inputs };
    let (memo, shared, cancel) = (&Memo::default(), &Memo::default(), &AtomicBool::new(false));
    let plan = |device: Device<'_>| {
        file.workload.plan(&job, Context { blocks, device, memo, shared, cancel, exec: None })
    };
    Ok(devices.gpus.first().map_or_else(|| devices.cpu.run(plan), |gpu| gpu.run(plan))?)
}

fn store(input: &Input, blocks: &dyn Blocks) -> Result<(String, NamedBlob), ClientError> {
    let mut writer = BlobWriter::new(blocks);
    File::open(&input.path)
        .and_then(|file| io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut writer))
        .map_err(ClientError::reading(&input.path))?;
    Ok((input.key.clone(), NamedBlob { name: input.name.clone(), blob: writer.finish()? }))
}

/// What would go wrong on this machine. A cluster may have more room, so these are not errors.
fn shortages(stages: &[Estimate], [store, output]: &[Option<Disk>; 2]) -> Vec<String> {
    let mut refusals = (stages.iter())
        .filter_map(|stage| disk::check_room(&stage.needs, store.as_ref(), output.as_ref()).err());
    let refusal = refusals.next().map(|why| format!("submit would be refused here: {why}"));
    let memory = machine::memory_bytes();
    let too_large = stages.iter().filter(|stage| (1..stage.needs.memory_bytes).contains(&memory));
    let too_large = too_large.map(|Estimate { stage, needs, .. }| {
        let (needed, held) = (size(needs.memory_bytes), size(memory));
        format!("stage {stage} needs about {needed} of memory, but this machine has {held}.")
    });
    refusal.into_iter().chain(too_large).collect()
}

fn step_json((workers, seconds): (u64, f64)) -> serde_json::Value {
    json!({ "workers": workers, "seconds": seconds })
}

fn stage_json(stage: &Estimate) -> serde_json::Value {
    json!({
        "name": stage.stage,
        "units": stage.units,
        "cost": stage.cost,
        "cost_unit": stage.cost_unit,
        "seconds": stage.seconds,
        "memory_bytes": stage.needs.memory_bytes,
        "store_bytes": stage.needs.store_bytes,
        "output_bytes": stage.needs.output_bytes,
    })
}

fn stage_table(stages: &[Estimate]) -> Vec<String> {
    let heading = ["STAGE", "UNITS", "WORK", "TIME", "MEMORY", "STATE DISK", "RESULTS"];
    let bytes = |bytes| if bytes == 0 { "-".to_owned() } else { size(bytes) };
    let rows = stages.iter().map(|stage| {
        [
            stage.stage.clone(),
            count(stage.units),
            work(stage.cost, &stage.cost_unit),
            time(stage.seconds),
            bytes(stage.needs.memory_bytes),
            bytes(stage.needs.store_bytes),
            bytes(stage.needs.output_bytes),
        ]
    });
    text::table([heading.map(String::from)].into_iter().chain(rows))
}
