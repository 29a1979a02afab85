//! A made-up hub: it takes jobs from stage to stage, keeps a journal, and checks each action.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use rand::Rng;
use skerry_api::{Failure, Stage, UnitOutput};

use super::workers::SimulatedTask;
use super::{Happening, LATENCY, World};
use crate::ids::{DeviceId, JobId};
use crate::index::devices_of;
use crate::tests::{gpu_stage, stage};
use crate::{Action, Departure, Event};

#[derive(Default)]
pub struct SimulatedJob {
    pub stages: Vec<Stage>,
    pub priority: i32,
    /// A stage, its units that kill a worker, and how that looks.
    pub poison: Option<(usize, Range<u32>, Departure)>,
    /// The bytes that each unit fetches and stores, if they matter.
    pub traffic: Vec<(u64, u64)>,
    pub stages_done: usize,
    /// Whether a stage is under way.
    running: bool,
    /// That stage's first output for each unit, and who gave it.
    journal: BTreeMap<u32, (DeviceId, UnitOutput)>,
    /// The outputs of finished stages that were wrong.
    pub wrong_outputs: usize,
    pub ending: Option<(Duration, Result<(), Failure>)>,
}

impl SimulatedJob {
    /// Stages alternate, as in a search that evolves on any device and merges on a CPU.
    pub fn new(costs: Vec<Vec<u64>>) -> Self {
        let stages = costs.iter().enumerate().map(|(number, costs)| match number % 2 {
            0 => gpu_stage("evolve", costs),
            _ => stage("merge", costs),
        });
        Self::of(stages.collect())
    }

    pub fn of(stages: Vec<Stage>) -> Self {
        Self { stages, ..Self::default() }
    }

    /// What some units fetch and store.
    pub fn bytes(&self, units: Range<u32>) -> (u64, u64) {
        let each = self.traffic.get(units.start as usize..units.end as usize).unwrap_or_default();
        (each.iter().map(|bytes| bytes.0).sum(), each.iter().map(|bytes| bytes.1).sum())
    }
}

pub fn output(job: JobId, stage: usize, unit: u32) -> UnitOutput {
    let note = [job.0, stage as u32, unit].map(u32::to_le_bytes).concat();
    UnitOutput { note, ..UnitOutput::default() }
}

impl World {
    pub fn add_job(&mut self, delay: Duration, costs: Vec<Vec<u64>>) -> JobId {
        self.submit(delay, SimulatedJob::new(costs))
    }

    pub fn submit(&mut self, delay: Duration, job: SimulatedJob) -> JobId {
        let id = JobId(self.jobs.len() as u32);
        self.jobs.insert(id, job);
        self.plan(delay, Happening::Advance(id));
        id
    }

    pub fn job(&mut self, id: JobId) -> &mut SimulatedJob {
        self.jobs.get_mut(&id).unwrap()
    }

    pub fn advance(&mut self, id: JobId) {
        let job = self.jobs.get_mut(&id).unwrap();
        let event = match job.stages.get(job.stages_done) {
            _ if job.ending.is_some() => return,
            Some(stage) => {
                job.running = true;
                let done = job.journal.iter().map(|(&unit, (_, it))| (unit, vec![it.clone()]));
                let (priority, stage, done) = (job.priority, stage.clone(), done.collect());
                Event::StageStarted { job: id, priority, stage, done }
            }
            None => {
                job.ending = Some((self.now, Ok(())));
                Event::JobEnded { job: id }
            }
        };
        self.deliver(event);
    }

    pub fn damage(&mut self, id: JobId) {
        let job = self.jobs.get_mut(&id).unwrap();
        job.journal.retain(|_, _| !job.running || self.random.random_ratio(3, 4));
        self.restart(id);
    }

    fn restart(&mut self, id: JobId) {
        if self.job(id).running && self.job(id).ending.is_none() {
            self.note("restarted job");
            self.job(id).running = false;
            self.apply(Event::JobEnded { job: id }, None);
            self.plan(LATENCY, Happening::Advance(id));
        }
    }

    pub fn deliver(&mut self, event: Event) {
        match event {
            Event::JobEnded { job } => {
                let cancelled = (self.now, Err(Failure::Cancelled));
                self.job(job).ending.get_or_insert(cancelled);
            }
            Event::WorkerDraining { worker } => {
                self.devices.range_mut(devices_of(worker)).for_each(|(_, it)| it.draining = true);
            }
            _ => {}
        }
        self.apply(event, None);
    }

    pub fn report(&mut self, stage: usize, event: Event) {
        let outputs = match &event {
            Event::Offered { job, .. } if self.jobs[job].stages_done != stage => return,
            Event::Offered { outputs, .. } => {
                self.note("offer");
                Some(outputs.clone())
            }
            Event::TaskEnded { outcome, .. } => outcome.clone().ok(),
            _ => None,
        };
        self.apply(event, outputs);
    }

    fn apply(&mut self, event: Event, mut reported: Option<Vec<UnitOutput>>) {
        let kind = match event {
            Event::TaskEnded { .. } => "TaskEnded",
            Event::Tick => "Tick",
            Event::WorkerJoined { .. } => "WorkerJoined",
            Event::StageStarted { .. } => "StageStarted",
            _ => "other",
        };
        let began = Instant::now();
        let actions = self.scheduler.apply(self.now, event);
        if let Some(costs) = &mut self.costs {
            costs.entry(kind).or_default().push(began.elapsed());
        }
        if self.checked {
            self.scheduler.check_invariants();
        }
        let mut tainted = Vec::new();
        for action in actions {
            self.carry_out(action, &mut reported, &mut tainted);
        }
        tainted.into_iter().for_each(|job| self.restart(job));
    }

    fn carry_out(
        &mut self,
        action: Action,
        reported: &mut Option<Vec<UnitOutput>>,
        tainted: &mut Vec<JobId>,
    ) {
        match action {
            Action::Run { device, task: id, job, units } => {
                assert!(self.job(job).running && self.job(job).ending.is_none());
                assert!(self.devices.get(&device).is_none_or(|device| !device.draining));
                let (stage, bytes) =
                    (self.job(job).stages_done, self.job(job).bytes(units.clone()));
                let ready_at = self.now + self.transfer(bytes.0, false);
                let task = SimulatedTask { id, job, stage, units, cancelled: false, ready_at };
                self.note("task");
                self.plan(LATENCY, Happening::Run(device, task));
            }
            Action::Cancel { worker, task } => self.plan(LATENCY, Happening::Cancel(worker, task)),
            Action::Counted { job: id, device, units } => {
                let outputs = reported.take().expect("nothing was reported");
                let job = self.job(id);
                let before = job.journal.len();
                for given in outputs.into_iter().filter(|_| units > 0) {
                    let unit = u32::from_le_bytes(*given.note.last_chunk().unwrap());
                    assert_eq!(given.note, output(id, job.stages_done, unit).note);
                    job.journal.entry(unit).or_insert((device, given));
                }
                assert_eq!(job.journal.len() - before, units as usize, "a unit counted twice");
            }
            Action::Retried { .. } => self.note("retried task"),
            Action::GpusBarred { .. } => self.note("barred job"),
            Action::Disputed { .. } => {}
            Action::Faulty { device, .. } => {
                assert!(self.models[&device].error_rate > 0.0, "a sound device was called faulty");
                self.note("faulty device");
                self.devices.remove(&device);
                for (&id, job) in &mut self.jobs {
                    let discarded = job.journal.extract_if(.., |_, (by, _)| *by == device).count();
                    tainted.extend((discarded > 0).then_some(id));
                }
            }
            Action::StageDone { job: id, outputs } => {
                let job = self.job(id);
                assert_eq!(
                    outputs.len(),
                    job.stages[job.stages_done].costs.len(),
                    "a unit is lost"
                );
                let journal = std::mem::take(&mut job.journal).into_values();
                assert!(journal.map(|(_, output)| output).eq(outputs.iter().cloned()));
                job.wrong_outputs += outputs.iter().filter(|output| output.tally != 0).count();
                (job.stages_done, job.running) = (job.stages_done + 1, false);
                self.plan(LATENCY, Happening::Advance(id));
            }
            Action::JobFailed { job, failure } => {
                let now = self.now;
                assert!(
                    self.job(job).ending.replace((now, Err(failure))).is_none(),
                    "it ended twice"
                );
            }
        }
    }
}
