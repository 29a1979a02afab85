//! What `--json` prints: one object on one line.

use std::fmt::Write;
use std::io;

use serde_json::{Value, json};
use skerry_process::console::{say, steers_terminal};
use skerry_proto::v1::{Device, Job, Progress, Task, Worker};

use super::text;

pub fn print(value: &Value) -> io::Result<()> {
    say(escaped(value))
}

/// JSON allows some characters raw that a terminal would obey.
fn escaped(value: &Value) -> String {
    let mut line = String::new();
    for character in value.to_string().chars() {
        if steers_terminal(character) {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line
}

pub fn list<T>(key: &str, items: &[T], item: impl Fn(&T) -> Value) -> Value {
    json!({ key: Value::from_iter(items.iter().map(item)) })
}

pub fn job(job: &Job) -> Value {
    json!({
        "id": job.id,
        "name": job.name,
        "kind": job.kind,
        "state": text::state(job),
        "priority": job.priority,
        "message": Some(&job.message).filter(|message| !message.is_empty()),
        "warnings": job.warnings,
        "output": job.output,
        "submitted": text::submitted(job),
        "seconds": job.seconds,
        "progress": job.progress.as_ref().map(progress),
        "retried_tasks": job.retried_tasks,
        "highlights": job.highlights,
        "found_errors": job.found_errors,
        "result_files": job.result_files,
        "result_size": job.result_size,
    })
}

fn progress(progress: &Progress) -> Value {
    json!({
        "stage": progress.stage,
        "stage_number": progress.stage_number,
        "unit": progress.unit,
        "done": progress.done,
        "total": progress.total,
        "per_second": progress.per_second,
    })
}

pub fn worker(worker: &Worker) -> Value {
    json!({
        "id": worker.id,
        "host": worker.host,
        "pid": worker.pid,
        "memory_bytes": worker.memory_bytes,
        "draining": worker.draining,
        "allows_exec": worker.allows_exec,
        "devices": Value::from_iter(worker.devices.iter().map(device)),
    })
}

fn device(device: &Device) -> Value {
    json!({
        "backend": device.backend,
        "device": device.device,
        "name": Some(&device.name).filter(|name| !name.is_empty()),
        "retired": Some(&device.retired).filter(|cause| !cause.is_empty()),
        "threads": device.threads,
        "tasks": Value::from_iter(device.tasks.iter().map(task)),
        "finished_tasks": device.finished_tasks,
    })
}

fn task(task: &Task) -> Value {
    json!({
        "job_id": task.job_id,
        "stage": task.stage,
        "first_unit": task.first_unit,
        "units": task.units,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_and_read_back_the_same() {
        let value = json!(["a\x1b\x7f\u{9b}\u{202e}é"]);
        assert_eq!(escaped(&value), r#"["a\u001b\u007f\u009b\u202eé"]"#);
        assert_eq!(serde_json::from_str::<Value>(&escaped(&value)).unwrap(), value);
    }
}
