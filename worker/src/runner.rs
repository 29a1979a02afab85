//! The thread that feeds a device: it runs tasks one after another, and retires a GPU that fails.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skerry_api::{Blob, Blocks, Context, Device, ExecLimits, Failure, Workload, encode};
use skerry_proto::internal::TaskReport;
use skerry_proto::internal::task_report::Outcome;
use tokio::sync::{mpsc, oneshot, watch};

use crate::cancel::Cancel;
use crate::console::printable;
use crate::crew::Roster;
use crate::inheritance::Inheritance;
use crate::ledger::Serial;
use crate::memos::Memos;
use crate::streak::{FAILURES_IN_A_ROW, Streak};
use crate::transfer::TaskBlocks;
use crate::{Cpu, Gpu};

/// Larger outputs travel as a blob, so that no control message grows with the units.
const INLINE_BYTES: usize = 64 << 10;

/// A checked task.
pub struct Task {
    pub serial: Serial,
    /// The device's place in the roster.
    pub device: usize,
    pub job: u32,
    pub workload: &'static dyn Workload,
    pub params: Blob,
    pub units: Range<u32>,
    pub suits_gpu: bool,
    pub exec: Option<ExecLimits>,
    /// Reports of an earlier connection's tasks that have some of these units.
    pub earlier: Vec<TaskReport>,
    pub cancel: Arc<Cancel>,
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
    Forget(u32),
}

/// What a runner computes on.
pub enum Engine {
    Cpu { whole: Cpu, spare: Option<Cpu> },
    Gpu { gpu: Gpu, streak: Streak },
}

pub struct Runner {
    /// The device's place in the roster.
    pub index: usize,
    pub roster: watch::Sender<Roster>,
    pub memos: Memos,
    /// Or else why it was retired.
    pub engine: Result<Engine, String>,
}

impl Runner {
    /// Carries out orders until every sender is gone.
    pub fn serve(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        while let Some(order) = orders.blocking_recv() {
            match order {
                Order::Run(task, reply) => {
                    self.prepare(&task);
                    let (started, mut inherited) = (Instant::now(), Duration::ZERO);
                    let outcome = self.run(&task, &mut inherited);
                    let busy = started.elapsed().saturating_sub(task.blocks.stalled()) + inherited;
                    self.review(&task, &outcome);
                    // Nobody listens once the worker is leaving.
                    let _ = reply.send(Computed { outcome, busy, blocks: task.blocks });
                }
                Order::Forget(job) => _ = self.memos.forget(|kept| kept == job),
            }
        }
    }

    fn run(&mut self, task: &Task, inherited: &mut Duration) -> Result<Outcome, Failure> {
        let mut outcome = self.execute(task, inherited);
        if matches!(outcome, Err(Failure::Device { out_of_memory: true, .. }))
            && self.memos.forget(|job| job != task.job)
        {
            tracing::info!("a GPU is out of memory, so it drops what it keeps for other jobs");
            outcome = self.execute(task, inherited);
        }
        outcome
    }

    /// Sets `inherited` to the time that earlier tasks spent on these units.
    fn execute(&mut self, task: &Task, inherited: &mut Duration) -> Result<Outcome, Failure> {
        if task.cancel.is_set() {
            return Err(Failure::Cancelled);
        }
        let retired =
            |cause: &String| Failure::Device { message: cause.clone(), out_of_memory: false };
        let engine = self.engine.as_ref().map_err(retired)?;
        let (blocks, kept): (&dyn Blocks, _) = (&task.blocks, self.memos.of(task.job));
        if kept.params_blob != task.params {
            kept.params = blocks.get_blob(&task.params)?;
            kept.params_blob = task.params.clone();
        }
        let mut inheritance = Inheritance::default();
        for earlier in &task.earlier {
            if inheritance.take(earlier, &task.units, blocks) {
                task.blocks.adopt(&earlier.blocks);
            }
        }
        *inherited = inheritance.busy;
        let work = |device: Device<'_>| {
            let (memo, shared, cancel) = (&kept.memo, &*kept.shared, task.cancel.flag());
            let context = Context { blocks, device, memo, shared, cancel, exec: task.exec };
            let compute = |units| task.workload.execute(&kept.params, units, context);
            inheritance.complete(task.units.clone(), compute)
        };
        let beside_gpus = task.suits_gpu && self.roster.borrow().has_gpu();
        let outputs = match engine {
            Engine::Cpu { spare: Some(spare), .. } if beside_gpus => spare.run(work),
            Engine::Cpu { whole, .. } => whole.run(work),
            Engine::Gpu { gpu, .. } => gpu.run(work),
        };
        // The next try starts afresh, whatever state the failed call left on the device.
        if matches!(outputs, Err(Failure::Device { .. })) {
            kept.memo.clear();
        }
        let encoded = encode(&outputs?)?;
        Ok(if encoded.len() <= INLINE_BYTES {
            Outcome::Outputs(encoded.into())
        } else {
            Outcome::StoredOutputs((&blocks.put_blob(&encoded)?).into())
        })
    }

    /// Lets a GPU rest if it should, and retires one that was lost while idle. That is not the
    /// task's doing: a fault on one GPU may take all of this process's.
    fn prepare(&mut self, task: &Task) {
        let Ok(Engine::Gpu { gpu, streak }) = &self.engine else { return };
        streak.rest(task.cancel.flag());
        if let Some(sticky) = gpu.card.probe() {
            self.retire(sticky.to_string(), None);
        }
    }

    /// Retires a GPU that is lost or keeps failing.
    fn review(&mut self, task: &Task, outcome: &Result<Outcome, Failure>) {
        let Ok(Engine::Gpu { gpu, streak }) = &mut self.engine else { return };
        match (gpu.card.lost(), outcome) {
            (Some(sticky), _) => self.retire(sticky.to_string(), Some(task.serial)),
            (None, Err(Failure::Device { message, out_of_memory })) => {
                if streak.fail(Instant::now(), *out_of_memory) {
                    let cause = format!(
                        "it failed {FAILURES_IN_A_ROW} tasks in a row. The last time, {message}"
                    );
                    // A task shrinks to fit, so a card with no room at all is another's doing.
                    self.retire(cause, (!out_of_memory).then_some(task.serial));
                } else {
                    tracing::warn!("{}", printable(&format!("{gpu} failed a task: {message}")));
                }
            }
            (None, Ok(_)) => *streak = Streak::default(),
            (None, Err(_)) => {}
        }
    }

    fn retire(&mut self, cause: String, suspect: Option<Serial>) {
        let Ok(Engine::Gpu { gpu, .. }) = &self.engine else { return };
        tracing::warn!("{}", printable(&format!("{gpu} is retired: {cause}")));
        self.roster.send_modify(|roster| {
            roster.devices[self.index].retired.clone_from(&cause);
            roster.suspects.extend(suspect.map(|task| (self.index, task)));
        });
        self.memos.forget(|_| true);
        self.engine = Err(cause);
    }
}
