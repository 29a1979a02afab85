//! What goes into the scheduler, and what comes out.

use std::ops::Range;
use std::time::Duration;

use skerry_api::{Failure, Stage, UnitOutput};
use skerry_proto::internal::Role;

use crate::ids::{DeviceId, JobId, TaskId, WorkerId};

/// Something that happened. One that names an unknown worker, task or job is ignored.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "an event is applied at once, and never stored")]
pub enum Event {
    WorkerJoined {
        worker: WorkerId,
        /// Each with its [`DeviceId::index`] before it, and its threads after it.
        devices: Vec<(u32, Role, u32)>,
        memory_bytes: u64,
        /// Whether it runs submitted code.
        allows_exec: bool,
    },
    WorkerLeft {
        worker: WorkerId,
        how: Departure,
    },
    /// The process that was this worker has connected again, so it was only its link that broke.
    WorkerReturned {
        earlier: WorkerId,
    },
    /// The worker is to get no more tasks, and its death is blamed on none.
    WorkerDraining {
        worker: WorkerId,
    },
    /// The device will finish none of its tasks.
    DeviceRetired {
        device: DeviceId,
        /// The task that may have caused it.
        suspect: Option<TaskId>,
        /// A sentence that names the device.
        cause: String,
    },
    /// A job's first stage, or its next after [`Action::StageDone`].
    StageStarted {
        job: JobId,
        /// A higher one is served first. A job keeps that of its first stage.
        priority: i32,
        stage: Stage,
        /// Outputs that are known already, each run after the number of its first unit. They lie
        /// within the stage, may overlap, and leave some unit undone.
        done: Vec<(u32, Vec<UnitOutput>)>,
    },
    /// Outputs for the job's current stage, from a task that was given on an earlier connection.
    Offered {
        job: JobId,
        device: DeviceId,
        first_unit: u32,
        busy: Duration,
        outputs: Vec<UnitOutput>,
    },
    TaskEnded {
        worker: WorkerId,
        task: TaskId,
        busy: Duration,
        outcome: Result<Vec<UnitOutput>, Failure>,
    },
    /// The job is done, was cancelled, or failed outside the scheduler.
    JobEnded {
        job: JobId,
    },
    /// Time has passed. This comes a few times a second.
    Tick,
}

/// How a worker's connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// It said goodbye.
    Left,
    /// The connection was closed or reset, as happens when a process dies.
    Died,
    /// Its lease ran out, as happens when a machine freezes or is taken away.
    Silent,
}

/// Something that the scheduler's owner must do or note.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// The device is to run this after what it holds, and must report it even if it is cancelled.
    Run {
        device: DeviceId,
        task: TaskId,
        job: JobId,
        units: Range<u32>,
    },
    Cancel {
        worker: WorkerId,
        task: TaskId,
    },
    /// A device finished so many units that nobody had finished before. A check counts none.
    Counted {
        job: JobId,
        device: DeviceId,
        units: u32,
    },
    /// A task failed or lost its worker, and its units will be handed out again.
    Retried {
        job: JobId,
        cause: String,
    },
    /// The job goes on with CPUs alone.
    GpusBarred {
        job: JobId,
        warning: String,
    },
    /// A second device contradicts the task that began at this unit of the job's current stage.
    Disputed {
        job: JobId,
        first_unit: u32,
    },
    /// The device gave outputs that others contradict. The scheduler has dropped it; the owner
    /// must discard all that it gave, and start those jobs' stages again. It may have left already.
    Faulty {
        device: DeviceId,
        /// Ends the sentence "The device was retired: ".
        cause: String,
    },
    /// The outputs are in unit order.
    StageDone {
        job: JobId,
        outputs: Vec<UnitOutput>,
    },
    /// The scheduler has forgotten the job.
    JobFailed {
        job: JobId,
        failure: Failure,
    },
}
