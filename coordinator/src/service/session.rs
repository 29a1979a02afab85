//! One worker's control stream: it checks what the worker says, and acknowledges its reports.

use std::collections::VecDeque;
use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use skerry_api::{Blob, BlockId, Blocks, Failure, decode};
use skerry_process::console::printable;
use skerry_proto::internal::task_report::Outcome;
use skerry_proto::internal::to_worker::Message::Acknowledged;
use skerry_proto::internal::{FromWorker, Retirement, TaskReport, from_worker::Message};
use skerry_proto::{Malformed, clip, explain};
use skerry_scheduler::Departure;
use tonic::{Status, Streaming};

use crate::hub::{Hub, Outputs, Report, blocking};
use crate::ids::{DeviceId, JobId, StageKey, TaskId, WorkerId};
use crate::store::Mark;

pub const CAUSE_BYTES: usize = 1000;
/// Of one task, encoded. Bulk belongs in blocks.
const OUTPUT_BYTES: u64 = 256 << 20;

/// Takes a worker's messages until it says goodbye, or is lost.
pub async fn attend(hub: Arc<Hub>, worker: WorkerId, messages: Streaming<FromWorker>) {
    let how = listen(&hub, worker, messages).await.unwrap_or_else(|lost| {
        tracing::debug!("worker {}'s stream ended: {}", worker.0, printable(&explain(&lost)));
        departure(&lost)
    });
    hub.core().leave(worker, how);
}

/// The system closes a dead process's sockets. Whatever HTTP/2 itself says comes from a live peer,
/// or from this end when it gives up on pings.
fn departure(lost: &Status) -> Departure {
    let mut causes = std::iter::successors(lost.source(), |&error| error.source());
    match causes.find_map(|cause| cause.downcast_ref()).map(h2::Error::get_io) {
        Some(None) => Departure::Silent,
        Some(Some(error)) if error.kind() == io::ErrorKind::TimedOut => Departure::Silent,
        _ => Departure::Died,
    }
}

async fn listen(
    hub: &Hub,
    worker: WorkerId,
    mut messages: Streaming<FromWorker>,
) -> Result<Departure, Status> {
    let journal = hub.store().journal();
    // For each count of reports, how far the journal must be on disk before they are safe.
    let (mut reports, mut owed) = (0, VecDeque::<(Mark, u64)>::new());
    loop {
        let next_owed = owed.front().map(|&(mark, _)| mark);
        let message = tokio::select! {
            biased;
            reached = journal.reached(next_owed.unwrap_or_default()), if next_owed.is_some() => {
                reached?;
                let committed = journal.committed();
                let safe = owed.partition_point(|&(mark, _)| mark <= committed);
                if let Some((_, count)) = owed.drain(..safe).next_back() {
                    hub.core().send(worker, Acknowledged(count));
                }
                continue;
            }
            message = messages.message() => message?,
        };
        let Some(FromWorker { message }) = message else { return Ok(Departure::Silent) };
        match message.ok_or(Malformed("a worker's message is empty"))? {
            Message::Report(report) => {
                let report = checked(hub, worker, report).await?;
                journal.room().await?;
                hub.core().report(report);
                reports += 1;
                let mark = journal.appended();
                owed.pop_back_if(|(last, _)| *last == mark);
                owed.push_back((mark, reports));
            }
            Message::Retirement(Retirement { device: index, cause, suspect }) => {
                let cause = clip(&cause, CAUSE_BYTES);
                hub.core().retire(DeviceId { worker, index }, cause, suspect.map(TaskId));
            }
            Message::Draining(_) => hub.core().drain(worker),
            Message::Goodbye(_) => return Ok(Departure::Left),
            Message::Hello(_) => return Err(Malformed("a worker greeted twice").into()),
        }
    }
}

async fn checked(hub: &Hub, worker: WorkerId, report: TaskReport) -> Result<Report, Malformed> {
    let TaskReport { task, busy_nanoseconds, outcome, work, device: index, blocks } = report;
    let work = work.ok_or(Malformed("a report names no work"))?;
    let (hashes, []) = blocks.as_chunks() else { return Err(Malformed("a hash is not 32 bytes")) };
    let encoded = match outcome.ok_or(Malformed("a report has no outcome"))? {
        Outcome::Outputs(bytes) => Ok(bytes.to_vec()),
        Outcome::StoredOutputs(blob) => stored(hub, JobId(work.job), Blob::try_from(&blob)?).await,
        Outcome::Failure(failure) => Err(failure.into()),
    };
    let outcome = encoded.and_then(|encoded| {
        let blocks = hashes.iter().copied().map(BlockId).collect();
        Ok(Outputs { decoded: decode(&encoded)?, encoded, blocks })
    });
    Ok(Report {
        task: task.map(TaskId),
        device: DeviceId { worker, index },
        job: JobId(work.job),
        stage: StageKey(work.stage),
        first_unit: work.first_unit,
        busy: Duration::from_nanos(busy_nanoseconds),
        outcome,
    })
}

async fn stored(hub: &Hub, job: JobId, blob: Blob) -> Result<Vec<u8>, Failure> {
    if blob.bytes() > OUTPUT_BYTES {
        return Err(Failure::Fatal(format!("a task's outputs are over {OUTPUT_BYTES} bytes.")));
    }
    let space = hub.core().space(job).map_err(|_| Failure::Cancelled)?;
    blocking(move || (&*space as &dyn Blocks).get_blob(&blob)).await
}
