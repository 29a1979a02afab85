//! Jobs and workers as lines and tables for people.

use skerry_process::console::printable;
use skerry_proto::v1::{Job, JobState, Progress, Worker};

use crate::units::{counted, size, time, work};

pub fn state(job: &Job) -> &'static str {
    match job.state() {
        JobState::Unspecified => "unknown",
        JobState::Waiting => "waiting",
        JobState::Running => "running",
        JobState::Done => "done",
        JobState::Refused => "refused",
        JobState::Failed => "failed",
        JobState::Cancelled => "cancelled",
    }
}

pub fn submitted(job: &Job) -> String {
    jiff::Timestamp::from_second(job.submitted_unix_seconds).unwrap_or_default().to_string()
}

pub fn percent(progress: &Progress) -> u128 {
    u128::from(progress.done) * 100 / u128::from(progress.total.max(1))
}

/// Such as `61.0 million pairs a second, 12 s left`, once a speed is known.
pub fn pace(progress: &Progress) -> Option<String> {
    (progress.per_second > 0.0).then(|| {
        let left = progress.total.saturating_sub(progress.done) as f64 / progress.per_second;
        let speed = match progress.per_second {
            slow @ ..0.995 => format!("{slow:.2} {}", progress.unit),
            fast => work(fast.round() as u64, &progress.unit),
        };
        format!("{speed} a second, {} left", time(left))
    })
}

/// Such as `score: 40% of 422 million pairs, 61.0 million pairs a second, 4.2 s left`.
pub fn progress(progress: &Progress) -> String {
    let total = work(progress.total, &progress.unit);
    let pace = pace(progress).map(|pace| format!(", {pace}")).unwrap_or_default();
    format!("{}: {}% of {total}{pace}", progress.stage, percent(progress))
}

pub fn status(job: &Job) -> Vec<String> {
    let mut rows = vec![
        ("job", job.id.clone()),
        ("file", format!("{} ({})", job.name, job.kind)),
        ("state", state(job).to_owned()),
    ];
    rows.extend(job.message.lines().map(|line| ("why", line.to_owned())));
    rows.extend(job.progress.iter().map(|stage| ("stage", progress(stage))));
    rows.extend([("submitted", submitted(job)), ("time", time(job.seconds))]);
    if job.priority != 0 {
        rows.push(("priority", job.priority.to_string()));
    }
    if job.retried_tasks > 0 {
        rows.push(("retried", counted(job.retried_tasks, "task")));
    }
    rows.extend(job.warnings.iter().map(|warning| ("warning", warning.clone())));
    if job.found_errors {
        rows.push(("found", "errors".to_owned()));
    }
    if job.state() == JobState::Done {
        let files = counted(job.result_files, "file");
        rows.push(("results", format!("{files}, {}", size(job.result_size))));
    }
    rows.push(("output", job.output.clone()));
    table(rows.into_iter().map(|(name, value)| [name.to_owned(), value]))
}

pub fn jobs(jobs: &[Job]) -> Vec<String> {
    if jobs.is_empty() {
        return vec!["There are no jobs.".to_owned()];
    }
    let heading = ["JOB", "KIND", "STATE", "STAGE", "TIME", "SUBMITTED", "PRIORITY", "FILE"];
    let rows = jobs.iter().map(|job| {
        let stage = job.progress.as_ref().map(|at| format!("{} {}%", at.stage, percent(at)));
        [
            job.id.clone(),
            job.kind.clone(),
            state(job).to_owned(),
            stage.unwrap_or_else(|| "-".to_owned()),
            time(job.seconds),
            submitted(job),
            job.priority.to_string(),
            job.name.clone(),
        ]
    });
    table([heading.map(String::from)].into_iter().chain(rows))
}

pub fn workers(workers: &[Worker]) -> Vec<String> {
    if workers.is_empty() {
        return vec!["No worker is connected.".to_owned()];
    }
    let heading = [
        "WORKER",
        "HOST",
        "PID",
        "MEMORY",
        "EXEC",
        "DEVICE",
        "THREADS",
        "TASKS DONE",
        "DOING",
        "NAME",
    ];
    let devices = workers.iter().flat_map(|worker| worker.devices.iter().map(move |d| (worker, d)));
    let rows = devices.map(|(worker, device)| {
        let doing = device.tasks.first().map(|task| format!("{} of {}", task.stage, task.job_id));
        let idle = if device.retired.is_empty() { "-" } else { "retired" };
        let doing = match (doing, worker.draining) {
            (Some(task), true) => format!("{task}, draining"),
            (None, true) => "draining".to_owned(),
            (doing, false) => doing.unwrap_or_else(|| idle.to_owned()),
        };
        [
            worker.id.to_string(),
            worker.host.clone(),
            worker.pid.to_string(),
            size(worker.memory_bytes),
            if worker.allows_exec { "yes" } else { "no" }.to_owned(),
            device.backend.clone(),
            device.threads.to_string(),
            device.finished_tasks.to_string(),
            doing,
            format!("{} {}", device.device, device.name),
        ]
    });
    table([heading.map(String::from)].into_iter().chain(rows))
}

/// Lines up the columns.
pub fn table<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count() + 2)));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
