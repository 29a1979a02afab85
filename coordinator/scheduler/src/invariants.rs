//! What must hold after every event.

use std::collections::BTreeSet;

use skerry_proto::JOBS_KEPT;

use super::choice::Work;
use super::device::{Pace, Purpose, QUEUE, Standing, Task};
use super::index::Index;
use super::job::Job;
use super::kind::Kind;
use super::stage::{StageRun, weight};
use super::turns::place_of;
use super::{ATTEMPTS, Scheduler};

impl Scheduler {
    /// Panics if the state is not sound.
    pub(super) fn check_invariants(&self) {
        let ids: BTreeSet<_> = self.all_tasks().map(|task| task.id).collect();
        assert_eq!(ids.len(), self.all_tasks().count(), "a task is held twice");
        for task in self.all_tasks().filter(|task| !task.is_cancelled()) {
            let stage = self.jobs.get(&task.job).and_then(|job| job.stage.as_ref());
            let stage = stage.filter(|stage| stage.serial == task.stage);
            let stage = stage.expect("a task has outlived its stage");
            assert!(
                task.is_check() || !stage.has_done(task.units.clone()),
                "a beaten task runs on"
            );
        }
        self.check_devices();
        self.check_queues();
        for job in self.jobs.values() {
            let mut measured = job.all_speeds().flat_map(|speeds| speeds.checked_devices());
            assert!(measured.all(|id| job.hosts.contains(&id)), "a speed has outlived its host");
            assert!(job.hosts.iter().all(|id| self.devices[id].recent.contains(&job.id)));
            assert!(job.clearing.is_none_or(|worker| self.reserved[&worker] == job.id));
            let gpus = self.devices.values().filter(|device| device.is_gpu());
            let mut on_gpus = gpus.flat_map(|gpu| &gpu.queue).filter(|task| task.job == job.id);
            assert!(
                job.barred.is_none() || on_gpus.all(Task::is_cancelled),
                "a barred job is on a GPU"
            );
            if let Some(stage) = &job.stage {
                self.check_units(stage);
                self.check_trials(stage);
                self.check_exec(stage);
                self.check_no_device_waits(job, stage);
            }
        }
    }

    /// Panics unless every trace of every job, and of every worker that has gone, is forgotten.
    pub(super) fn check_nothing_is_left(&self) {
        assert!(self.jobs.is_empty() && self.reviews.is_empty() && self.reserved.is_empty());
        assert!(self.absences.is_empty() && self.absences.deadlines.is_empty());
        assert!(self.devices.values().all(|device| device.live_tasks().next().is_none()));
        self.check_invariants();
    }

    fn all_tasks(&self) -> impl Iterator<Item = &Task> {
        self.devices.values().flat_map(|device| &device.queue)
    }

    fn check_devices(&self) {
        let mut index = Index::default();
        for (&id, device) in &self.devices {
            index.add(id, device);
            assert!(device.queue.len() <= QUEUE && device.recent.len() <= JOBS_KEPT);
            assert!(device.recent.iter().all(|job| self.jobs[job].hosts.contains(&id)));
            let is_watched = device.alarm.is_some() || device.pace == Pace::Stuck;
            assert_eq!(is_watched, !device.queue.is_empty(), "a task may hang unseen");
            for task in device.live_tasks().filter(|task| task.purpose == Purpose::Suspect) {
                // A task that was stuck may come back to life after its worker has moved on.
                let kept = self.reserved.get(&id.worker) == Some(&task.job);
                assert!(kept || task.is_cancelled(), "a suspect's worker is open to other jobs");
            }
        }
        assert!(index == self.index, "the index is stale");
        assert!(
            self.reserved.keys().all(|&worker| self.devices.keys().any(|id| id.worker == worker))
        );
    }

    fn check_queues(&self) {
        assert_eq!(self.turns.jobs(), self.jobs.len());
        assert!(self.jobs.values().all(|job| job.queued == place_of(job)), "a job is out of turn");
        for kind in Kind::ALL {
            let queues = |job: &&Job| job.queued.is_some_and(|it| it.1[kind.index()].is_some());
            assert_eq!(self.turns.queue(kind).count(), self.jobs.values().filter(queues).count());
        }
        let reviews = self.jobs.values().filter_map(|job| Some((job.review_at?, job.id)));
        assert_eq!(self.reviews, reviews.collect());
    }

    fn check_units(&self, stage: &StageRun) {
        let mut places = vec![0u8; stage.costs.len()];
        for task in self.all_tasks().filter(|task| task.answers() && task.stage == stage.serial) {
            assert!(!task.units.is_empty());
            task.units.clone().for_each(|unit| places[unit as usize] += 1);
        }
        let (mut waiting, mut units_done, mut cost_done) = (0, 0, 0);
        for unit in stage.waiting_units() {
            assert!(!stage.is_done(unit), "unit {unit} is done, and waits");
            places[unit as usize] += 1;
            waiting += weight(stage.costs[unit as usize]);
        }
        for (unit, places) in places.into_iter().enumerate() {
            if stage.outputs[unit].is_some() {
                (units_done, cost_done) = (units_done + 1, cost_done + stage.costs[unit]);
            } else {
                assert_eq!(places, 1, "unit {unit} is lost or doubled");
            }
            assert!(stage.attempts[unit] < ATTEMPTS);
        }
        let counted = (stage.waiting_weight, stage.units_done, stage.cost_done_and_total().0);
        assert_eq!(counted, (waiting, units_done, cost_done));
        assert!(!stage.is_complete() && stage.over_limit().is_none());
        for (unit, suspicion) in &stage.suspicions {
            assert!(
                !stage.is_done(*unit) && !stage.pending.contains(unit),
                "a suspect is at large"
            );
            assert!(suspicion.guilt().is_none(), "a guilty unit's job goes on");
            assert!(!suspicion.detains() || !stage.isolated.contains(unit));
        }
        assert!(!stage.paused || !self.absences.is_empty(), "a pause has no end");
    }

    fn check_trials(&self, stage: &StageRun) {
        assert!(stage.trials.waiting.iter().all(|at| stage.trials.open.contains_key(at)));
        for (&at, trial) in &stage.trials.open {
            let is_its = |task: &&Task| {
                (task.stage, task.purpose, task.standing)
                    == (stage.serial, Purpose::Check(at), Standing::Wanted)
            };
            let runners = self.devices.iter().filter(|(_, it)| it.queue.iter().any(|t| is_its(&t)));
            assert!(runners.clone().all(|(&id, _)| !trial.has_heard(id)), "a device checks itself");
            let waits = usize::from(stage.trials.waiting.contains(&at));
            assert_eq!(runners.count() + waits, 1, "a check is lost or doubled");
        }
    }

    fn check_exec(&self, stage: &StageRun) {
        if !stage.runs_code() {
            return assert!(stage.set_aside.is_empty());
        }
        let barred = self.devices.values().filter(|device| !device.kind.allows_exec);
        let mut tasks = barred.flat_map(|device| &device.queue);
        assert!(tasks.all(|task| task.stage != stage.serial), "code runs without permission");
        assert!(stage.trials.is_empty(), "runs of a program are compared");
    }

    /// Only a slow device may have room while units are pending, or one that is kept for suspects.
    fn check_no_device_waits(&self, job: &Job, stage: &StageRun) {
        for (&id, device) in self.devices.iter().filter(|(_, device)| device.has_room()) {
            let is_slow = job.speeds.of(id).is_some_and(|speed| speed < job.speeds.least_fast());
            let has_units = !stage.pending.is_empty() && self.may_run(job, id, device);
            assert!(is_slow || !has_units, "work was held back from {id:?}");
            let work = self.work_for(job, id, device);
            assert!(!matches!(work, Some(Work::Check(_))), "a check was held back");
        }
    }
}
