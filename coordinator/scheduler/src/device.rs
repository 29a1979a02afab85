//! A device as the scheduler sees it: what it may run, and the tasks that it holds.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use skerry_proto::internal::Role;

use super::kind::Kind;
use crate::ids::{JobId, TaskId};

/// A device holds its running task and the next, so that it never waits for the network.
pub const QUEUE: usize = 2;

pub struct Device {
    pub role: Role,
    pub kind: Kind,
    pub threads: u32,
    /// Its worker's.
    pub memory_bytes: u64,
    /// The newest task, of any job, when it joined.
    pub joined_after: TaskId,
    pub draining: bool,
    /// The running task, then the one that waits behind it.
    pub queue: VecDeque<Task>,
    /// When the first task in the queue reached the front.
    pub busy_since: Duration,
    pub pace: Pace,
    /// When to look at its pace again.
    pub alarm: Option<Duration>,
    /// The jobs whose blocks it holds, from the least recently given.
    pub recent: Vec<JobId>,
    /// Its next task is checked once this is down to zero.
    pub tasks_to_check: f64,
}

/// How the running task is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    OnTime,
    /// It should have ended long ago, so the device gets no more until it does.
    Late,
    /// It is late, and has been cancelled since this time at least.
    Unanswering(Duration),
    /// It has not stopped when told to, so the device is not counted on.
    Stuck,
}

pub struct Task {
    pub id: TaskId,
    pub job: JobId,
    /// The [`StageRun::serial`] of its stage.
    pub stage: u64,
    pub suits_gpu: bool,
    pub units: Range<u32>,
    pub weight: f64,
    pub purpose: Purpose,
    /// The device time that its job was charged in advance.
    pub charged: Duration,
    pub standing: Standing,
    /// When it should end, or [`UNKNOWN`].
    pub due: Duration,
}

/// The end of a task on a device that has not been measured.
pub const UNKNOWN: Duration = Duration::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Work,
    /// Its units were on a worker that was lost, so no other job may share its worker.
    Suspect,
    /// It repeats finished units, for the trial of this number.
    Check(u64),
}

/// Whatever its standing, a task keeps its place until its device reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Wanted,
    /// Its units have been handed out again, but it runs on and may yet finish first.
    Overtaken,
    Cancelled,
}

impl Device {
    pub fn new(role: Role, kind: Kind, threads: u32, memory_bytes: u64, after: TaskId) -> Self {
        Self {
            role,
            kind,
            threads,
            memory_bytes,
            joined_after: after,
            draining: false,
            queue: VecDeque::with_capacity(QUEUE),
            busy_since: Duration::ZERO,
            pace: Pace::OnTime,
            alarm: None,
            recent: Vec::new(),
            tasks_to_check: 1.0,
        }
    }

    pub fn is_gpu(&self) -> bool {
        self.role == Role::Gpu
    }

    /// Its weight when single-threaded units are shared out.
    pub fn lanes(&self) -> usize {
        if self.is_gpu() { 1 } else { self.threads.max(1) as usize }
    }

    /// Whether it can be expected to take tasks, now or later.
    pub fn is_usable(&self) -> bool {
        !self.draining && self.pace != Pace::Stuck
    }

    pub fn has_room(&self) -> bool {
        !self.draining && self.pace == Pace::OnTime && self.queue.len() < QUEUE
    }

    /// The tasks that may yet do harm. One that has hung for so long is taken to do none.
    pub fn live_tasks(&self) -> impl Iterator<Item = &Task> {
        self.queue.iter().filter(|_| self.pace != Pace::Stuck)
    }

    /// Starts the clock on whichever task is at the front of the queue, or comes next.
    pub fn start_clock(&mut self, now: Duration) {
        (self.busy_since, self.pace, self.alarm) = (now, Pace::OnTime, None);
    }
}

impl Task {
    pub fn is_cancelled(&self) -> bool {
        self.standing == Standing::Cancelled
    }

    pub fn is_check(&self) -> bool {
        matches!(self.purpose, Purpose::Check(_))
    }

    /// Whether this is the one task that answers for its units.
    pub fn answers(&self) -> bool {
        self.standing == Standing::Wanted && !self.is_check()
    }
}
