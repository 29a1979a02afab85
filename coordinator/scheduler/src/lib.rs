//! Decides which device runs which units. A pure state machine: it does no I/O, is told the
//! time, and knows of a job only the costs of its current stage's units. `docs/scheduler.md` has
//! its rules.

mod alarms;
mod barring;
mod blame;
mod checks;
mod choice;
mod device;
mod dispatch;
mod events;
mod exec;
pub mod ids;
mod index;
#[cfg(test)]
mod invariants;
mod isolation;
mod job;
mod kind;
mod members;
mod relief;
#[cfg(test)]
mod simulation;
mod sizing;
mod speeds;
mod stage;
mod suspicion;
mod tasks;
#[cfg(test)]
mod tests;
mod trials;
mod turns;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use skerry_api::{Failure, Stage, UnitOutput};
use skerry_proto::JOBS_KEPT;

use self::blame::Absences;
use self::device::Device;
use self::dispatch::Woken;
pub use self::events::{Action, Departure, Event};
use self::index::Index;
use self::job::Job;
use self::stage::StageRun;
use self::turns::Turns;
use crate::ids::{DeviceId, JobId, WorkerId};

/// A job fails once one of its units has failed this many times.
pub const ATTEMPTS: u8 = 4;

/// How far a stage has come, in its units of cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    /// Zero until it has been measured.
    pub per_second: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitState {
    Pending,
    Running,
    Done,
}

/// What an operator chooses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The share of tasks that a second device runs too, to compare.
    pub verify: f64,
    /// How long a worker whose connection broke may take to come back.
    pub lease: Duration,
}

#[derive(Default)]
pub struct Scheduler {
    settings: Settings,
    jobs: BTreeMap<JobId, Job>,
    turns: Turns,
    /// When each job that waits for more than room on a device is looked at again.
    reviews: BTreeSet<(Duration, JobId)>,
    devices: BTreeMap<DeviceId, Device>,
    index: Index,
    /// The workers that take only one job's tasks, for the sake of its suspects.
    reserved: BTreeMap<WorkerId, JobId>,
    absences: Absences,
    /// How many jobs had come when a worker last died or fell silent.
    arrivals_at_last_loss: u64,
    tasks_made: u64,
    stages_started: u64,
    checks_made: u64,
    /// The time of the event in hand.
    now: Duration,
    woken: Woken,
    actions: Vec<Action>,
}

impl Scheduler {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Takes in an event at `now`, which counts from any fixed moment.
    pub fn apply(&mut self, now: Duration, event: Event) -> Vec<Action> {
        self.now = self.now.max(now);
        match event {
            Event::WorkerJoined { worker, devices, memory_bytes, allows_exec } => {
                self.add_worker(worker, &devices, memory_bytes, allows_exec);
            }
            Event::WorkerLeft { worker, how } => self.remove_worker(worker, how),
            Event::WorkerReturned { earlier } => {
                // A half-open link is noticed only later.
                self.remove_worker(earlier, Departure::Died);
                self.forgive(earlier);
            }
            Event::WorkerDraining { worker } => self.drain_worker(worker),
            Event::DeviceRetired { device, suspect, cause } => {
                self.retire_device(device, suspect, &cause);
            }
            Event::StageStarted { job, priority, stage, done } => {
                self.start_stage(job, priority, stage, done);
            }
            Event::Offered { job, device, first_unit, busy, outputs } => {
                self.take_offer(device, job, first_unit, busy, outputs);
            }
            Event::TaskEnded { worker, task, busy, outcome } => {
                self.end_task(worker, task, busy, outcome);
            }
            Event::JobEnded { job } => self.remove_job(job),
            Event::Tick => self.tick(),
        }
        self.pass_verdicts();
        self.dispatch();
        // The owner answers this one with events, which the other actions must not come after.
        self.actions.sort_by_key(|action| matches!(action, Action::Faulty { .. }));
        std::mem::take(&mut self.actions)
    }

    /// The progress of a job's current stage.
    pub fn progress(&self, id: JobId) -> Option<Progress> {
        let job = self.jobs.get(&id)?;
        let (done, total) = job.stage.as_ref()?.cost_done_and_total();
        // The devices that it was measured on take turns among the jobs that they hold.
        let sharing = self.turns.equals(job.turn).min(JOBS_KEPT);
        Some(Progress { done, total, per_second: job.speeds.together(0.0) / sharing as f64 })
    }

    /// A device's speed on a job's current stage, in cost a second, once it has been measured.
    pub fn speed(&self, job: JobId, device: DeviceId) -> Option<f64> {
        self.jobs.get(&job)?.speeds.of(device)
    }

    /// What has become of each unit of a job's current stage.
    pub fn unit_states(&self, id: JobId) -> Option<Vec<UnitState>> {
        let stage = self.jobs.get(&id)?.stage.as_ref()?;
        let state = |done: bool| if done { UnitState::Done } else { UnitState::Running };
        let mut states: Vec<_> = stage.outputs.iter().map(|it| state(it.is_some())).collect();
        stage.waiting_units().for_each(|unit| states[unit as usize] = UnitState::Pending);
        Some(states)
    }

    /// How many units, of all jobs, wait for a device.
    pub fn pending_units(&self) -> u64 {
        let stages = self.jobs.values().filter_map(|job| job.stage.as_ref());
        stages.map(|it| (it.pending.len() + it.isolated.len() + it.detained.len()) as u64).sum()
    }

    /// How many times a device's outputs have been compared with another's.
    pub fn checks_made(&self) -> u64 {
        self.checks_made
    }

    /// The tasks that a device is to run, in order.
    pub fn tasks_on(&self, device: DeviceId) -> impl Iterator<Item = (JobId, Range<u32>)> {
        let tasks = self.devices.get(&device).into_iter().flat_map(|device| &device.queue);
        tasks.filter(|task| !task.is_cancelled()).map(|task| (task.job, task.units.clone()))
    }

    /// A job's stage of this serial, unless that is over.
    fn stage_mut(&mut self, job: JobId, serial: u64) -> Option<&mut StageRun> {
        self.jobs.get_mut(&job)?.stage.as_mut().filter(|stage| stage.serial == serial)
    }

    fn start_stage(
        &mut self,
        id: JobId,
        priority: i32,
        stage: Stage,
        done: Vec<(u32, Vec<UnitOutput>)>,
    ) {
        if stage.costs.is_empty() || u32::try_from(stage.costs.len()).is_err() {
            let message = format!("stage {} has {} units.", stage.name, stage.costs.len());
            return self.fail_job(id, Failure::Fatal(message));
        }
        let job = self.jobs.entry(id).or_insert_with(|| Job::new(id, self.turns.admit(priority)));
        if job.stage.is_some() {
            return;
        }
        self.stages_started += 1;
        let mut stage = StageRun::new(self.stages_started, self.now, stage);
        for (first, outputs) in done {
            if stage.span(first, outputs.len()).is_some() {
                stage.record(None, first, outputs);
            }
        }
        if let Some(message) = stage.over_limit() {
            return self.fail_job(id, Failure::Input(message));
        }
        job.start(stage);
        self.turns.catch_up(&mut job.turn);
        self.wake_job(id);
        self.end_stage_if_complete(id);
        self.fail_if_stranded(id);
    }

    fn end_stage_if_complete(&mut self, id: JobId) {
        let job = self.jobs.get_mut(&id);
        let job = job.filter(|job| job.stage.as_ref().is_some_and(StageRun::is_complete));
        if let Some(stage) = job.and_then(Job::finish) {
            self.recall_tasks(stage.serial, |_| true);
            self.stop_clearing(id);
            self.requeue(id);
            self.actions.push(Action::StageDone { job: id, outputs: stage.into_outputs() });
        }
    }

    fn fail_job(&mut self, job: JobId, failure: Failure) {
        self.remove_job(job);
        self.actions.push(Action::JobFailed { job, failure });
    }

    fn remove_job(&mut self, id: JobId) {
        self.stop_clearing(id);
        let Some(mut job) = self.jobs.remove(&id) else { return };
        self.turns.dismiss(&mut job);
        if let Some(at) = job.review_at {
            self.reviews.remove(&(at, id));
        }
        for &host in &job.hosts {
            self.devices.entry(host).and_modify(|device| device.recent.retain(|&job| job != id));
        }
        if let Some(stage) = &job.stage {
            self.recall_tasks(stage.serial, |_| true);
            self.check_again(stage);
        }
    }
}
