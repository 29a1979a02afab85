//! The thread that feeds a device: it runs tasks one after another, and keeps each job's memo.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use skerry_api::{Blob, Blocks, Context, Failure, Memo, Workload, encode};
use skerry_proto::internal::task_report::Outcome;
use tokio::sync::{mpsc, oneshot};

use crate::Cpu;
use crate::transfer::TaskBlocks;

/// Larger outputs travel as a blob, so that no control message grows with the units.
const INLINE_BYTES: usize = 64 << 10;
/// As many as the scheduler runs at once, so that jobs taking turns do not evict each other.
const JOBS_KEPT: usize = 4;
/// The coordinator sends two tasks at most; the rest is room for jobs that end meanwhile.
const QUEUE: usize = 64;

/// A checked task.
pub struct Task {
    pub job: u32,
    pub workload: &'static dyn Workload,
    pub params: Blob,
    pub units: Range<u32>,
    pub cancel: Arc<AtomicBool>,
    pub blocks: TaskBlocks,
}

/// A task that has left the device. Its uploads may still be under way.
pub struct Computed {
    pub outcome: Result<Outcome, Failure>,
    pub busy: Duration,
    pub blocks: TaskBlocks,
}

pub enum Order {
    Run(Box<Task>, oneshot::Sender<Computed>),
    Forget { job: u32 },
    ForgetAll,
}

/// What a job keeps on the device between tasks.
#[derive(Default)]
struct Kept {
    job: u32,
    memo: Memo,
    params_blob: Blob,
    params: Vec<u8>,
}

/// Starts the thread, which ends once every sender is gone.
pub fn start(cpu: Cpu) -> std::io::Result<mpsc::Sender<Order>> {
    let (orders, mut queue) = mpsc::channel(QUEUE);
    std::thread::Builder::new().name("device".into()).spawn(move || {
        // The most recently used is last.
        let mut jobs: Vec<Kept> = Vec::new();
        while let Some(order) = queue.blocking_recv() {
            match order {
                Order::Run(task, reply) => {
                    let started = Instant::now();
                    let outcome = run(&cpu, &task, &mut jobs);
                    // Nobody listens once the session is over.
                    let _ = reply.send(Computed {
                        outcome,
                        busy: started.elapsed(),
                        blocks: task.blocks,
                    });
                }
                Order::Forget { job } => jobs.retain(|kept| kept.job != job),
                Order::ForgetAll => jobs.clear(),
            }
        }
    })?;
    Ok(orders)
}

fn run(cpu: &Cpu, task: &Task, jobs: &mut Vec<Kept>) -> Result<Outcome, Failure> {
    if task.cancel.load(Ordering::Relaxed) {
        return Err(Failure::Cancelled);
    }
    let mut kept = match jobs.iter().position(|kept| kept.job == task.job) {
        Some(index) => jobs.remove(index),
        None => Kept { job: task.job, ..Kept::default() },
    };
    if jobs.len() == JOBS_KEPT {
        jobs.remove(0);
    }
    let outcome = execute(cpu, task, &mut kept);
    jobs.push(kept);
    outcome
}

fn execute(cpu: &Cpu, task: &Task, kept: &mut Kept) -> Result<Outcome, Failure> {
    let blocks: &dyn Blocks = &task.blocks;
    if kept.params_blob != task.params {
        kept.params = blocks.get_blob(&task.params)?;
        kept.params_blob = task.params.clone();
    }
    let outputs = cpu.run(|device| {
        let context = Context { blocks, device, memo: &kept.memo, cancel: &task.cancel };
        task.workload.execute(&kept.params, task.units.clone(), context)
    })?;
    let encoded = encode(&outputs)?;
    Ok(if encoded.len() <= INLINE_BYTES {
        Outcome::Outputs(encoded.into())
    } else {
        Outcome::StoredOutputs((&blocks.put_blob(&encoded)?).into())
    })
}
