//! Runs a sample of tasks on a second device, and settles a disagreement by a third.

use std::ops::Range;

use skerry_api::{Failure, UnitOutput};

use super::device::Task;
use super::sizing::LONGEST_TASK_SECONDS;
use super::stage::StageRun;
use super::trials::{Trial, Witness};
use super::{ATTEMPTS, Action, Scheduler};
use crate::ids::{DeviceId, JobId, TaskId};

/// A job fails once so many devices have run the same units, and no two agree.
const MOST_WITNESSES: usize = 4;
/// Or once so many runs that would have settled a disagreement have come to nothing.
const MOST_SETBACKS: u8 = 10;

fn name(id: DeviceId) -> String {
    format!("device {} of worker {}", id.index, id.worker.0)
}

impl Scheduler {
    /// Opens a trial of a task that gave new outputs, if it is its device's turn. That is its
    /// first task, and then gaps are drawn evenly around their mean, so none goes long unchecked.
    pub(super) fn sample(&mut self, id: DeviceId, job: JobId, first: u32, outputs: &[UnitOutput]) {
        let share = self.settings.verify.min(1.0);
        let stage = self.jobs.get_mut(&job).and_then(|job| job.stage.as_mut());
        // Two runs of a program may differ on sound devices.
        let stage = stage.filter(|stage| !stage.runs_code());
        let (Some(stage), Some(device)) = (stage, self.devices.get_mut(&id)) else { return };
        let units = first..first + outputs.len() as u32;
        if self.settings.verify.is_nan() || share <= 0.0 || stage.has_done(units.clone()) {
            return;
        }
        device.tasks_to_check -= 1.0;
        if device.tasks_to_check > 0.0 {
            return;
        }
        let itself = usize::from(self.index.suits(device, stage));
        if self.index.suited(stage).all.devices <= itself || !stage.trials.has_room() {
            device.tasks_to_check = 1.0;
            return;
        }
        let draw = fastrand::Rng::with_seed(self.tasks_made ^ id.worker.0.rotate_left(32)).f64();
        device.tasks_to_check += 1.0 + 2.0 * draw * (1.0 / share - 1.0);
        let (newest_task, outputs) = (TaskId(self.tasks_made), outputs.to_vec());
        stage.trials.begin(units, Witness { device: id, newest_task, outputs });
        self.wake_job(job);
    }

    /// Takes a waiting trial for a device. A far slower one repeats only the start of the task.
    pub(super) fn take_check(&mut self, id: DeviceId, job: JobId, at: u64) -> Option<Range<u32>> {
        let job = self.jobs.get_mut(&job)?;
        let stage = job.stage.as_mut()?;
        stage.trials.waiting.remove(&at);
        let trial = stage.trials.open.get_mut(&at)?;
        if !trial.is_disputed() {
            let is_gpu = |id| self.devices.get(&id).is_some_and(|device| device.is_gpu());
            let outclassed = !is_gpu(id) && is_gpu(trial.witnesses.first()?.device);
            let unmeasured = if outclassed { 0.0 } else { f64::MAX };
            let speed =
                Some(id).filter(|&id| job.speeds.is_warm(id)).and_then(|id| job.speeds.of(id));
            let mut left = speed.map_or(unmeasured, |speed| 2.0 * LONGEST_TASK_SECONDS * speed);
            let fitting = trial.units.clone().take_while(|&unit| {
                left -= stage.costs[unit as usize] as f64;
                left >= 0.0
            });
            trial.shorten(fitting.count().max(1) as u32);
        }
        trial.stranded_since = None;
        Some(trial.units.clone())
    }

    /// Makes a trial wait again, after a check that gave nothing.
    pub(super) fn requeue_check(&mut self, job: JobId, serial: u64, at: u64, is_setback: bool) {
        let Some(trials) = self.stage_mut(job, serial).map(|stage| &mut stage.trials) else {
            return;
        };
        if let Some(trial) = trials.open.get_mut(&at) {
            trial.setbacks = trial.setbacks.saturating_add(is_setback.into());
            trials.waiting.insert(at);
            self.wake_job(job);
        }
    }

    /// Compares a check's outputs with those that its trial has heard.
    pub(super) fn compare(&mut self, id: DeviceId, task: &Task, at: u64, outputs: Vec<UnitOutput>) {
        let new = Witness { device: id, newest_task: TaskId(self.tasks_made), outputs };
        let joined_after = self.devices.get(&id).map_or(new.newest_task, |it| it.joined_after);
        let stage = self.jobs.get_mut(&task.job).and_then(|job| job.stage.as_mut());
        let Some(stage) = stage else { return };
        let Some(trial) = stage.trials.open.get_mut(&at) else { return };
        self.checks_made += 1;
        // A device that joined after another had gone may be the same card, come back.
        let is_distinct = |old: &Witness| {
            self.devices.contains_key(&old.device) || joined_after < old.newest_task
        };
        let seconder = (trial.witnesses.iter())
            .find(|old| old.agrees_with(&new) && (!trial.is_disputed() || is_distinct(old)));
        let Some(seconder) = seconder.map(|old| old.device) else {
            let is_repeat = trial.witnesses.iter().any(|old| old.agrees_with(&new));
            trial.setbacks = trial.setbacks.saturating_add(is_repeat.into());
            trial.witnesses.push(new);
            self.actions.push(Action::Disputed { job: task.job, first_unit: trial.units.start });
            self.requeue_check(task.job, task.stage, at, false);
            return self.review_trials(task.job);
        };
        let Some(trial) = stage.trials.close(at) else { return };
        let cause = format!(
            "its results for stage {} of job {} differ from those of {} and {}, which agree. Test \
             it with `worker check`, and its memory with its maker's tools.",
            stage.name,
            task.job,
            name(seconder),
            name(id)
        );
        for wrong in trial.witnesses.iter().filter(|old| !old.agrees_with(&new)) {
            self.expel(wrong.device, cause.clone());
        }
        self.end_stage_if_complete(task.job);
    }

    /// Drops a faulty device, and all that it gave to the stages under way.
    fn expel(&mut self, device: DeviceId, cause: String) {
        self.remove_device(device, "its device gave wrong results.", false);
        let is_tainted = |stage: &&StageRun| {
            stage.trials.have_heard(device) || stage.authors.contains(&Some(device))
        };
        let tainted = (self.jobs.values())
            .filter_map(|job| Some((job.id, job.stage.as_ref().filter(is_tainted)?.serial)));
        for (job, serial) in tainted.collect::<Vec<_>>() {
            self.recall_tasks(serial, |_| true);
            if let Some(stage) = self.stage_mut(job, serial) {
                stage.discard(device);
                stage.trials.disregard(device);
            }
            self.wake_job(job);
        }
        self.actions.push(Action::Faulty { device, cause });
    }

    /// Ends the waiting trials that cannot go on. A check is then left out, but a disagreement
    /// fails the job, since either result may be wrong.
    pub(super) fn review_trials(&mut self, id: JobId) {
        let (now, lease) = (self.now, self.settings.lease);
        let Some(stage) = self.jobs.get_mut(&id).and_then(|job| job.stage.as_mut()) else { return };
        let suited = self.index.suited(stage).all.devices;
        for at in stage.trials.waiting.clone() {
            let Some(trial) = stage.trials.open.get(&at) else { continue };
            let heard = trial.witnesses.iter().filter_map(|it| self.devices.get(&it.device));
            let is_stranded = suited <= heard.filter(|it| self.index.suits(it, stage)).count();
            let Some(trial) = stage.trials.open.get_mut(&at) else { continue };
            // With no device at all, a job waits for workers, as any does.
            let since = trial.stranded_since.or(Some(now)).filter(|_| is_stranded && suited > 0);
            trial.stranded_since = since;
            if !trial.is_disputed() {
                if is_stranded || trial.setbacks >= ATTEMPTS {
                    let author = trial.witnesses.first().map(|witness| witness.device);
                    if let Some(author) = author.and_then(|id| self.devices.get_mut(&id)) {
                        author.tasks_to_check = 1.0;
                    }
                    stage.trials.close(at);
                }
            } else if let Some(message) =
                deadlock(trial, since.is_some_and(|since| now - since >= lease), &stage.name)
            {
                return self.fail_job(id, Failure::Fatal(message));
            }
        }
        self.end_stage_if_complete(id);
    }

    /// The trials of a stage that is given up will never end, so their devices are checked next.
    pub(super) fn check_again(&mut self, stage: &StageRun) {
        for witness in stage.trials.open.values().flat_map(|trial| &trial.witnesses) {
            if let Some(device) = self.devices.get_mut(&witness.device) {
                device.tasks_to_check = 1.0;
            }
        }
    }
}

/// Why a disagreement will not be settled, if that is so.
fn deadlock(trial: &Trial, no_device_came: bool, stage: &str) -> Option<String> {
    let witnesses = &trial.witnesses;
    let is_new = |at: &usize| !witnesses[..*at].iter().any(|it| it.agrees_with(&witnesses[*at]));
    let why = if (0..witnesses.len()).filter(is_new).count() >= MOST_WITNESSES {
        "The stage may not be repeatable. Run it on a coordinator without --verify."
    } else if no_device_came || trial.setbacks >= MOST_SETBACKS {
        "No other device could tell which is right. Test them with `worker check`, and submit the \
         job again with one more worker."
    } else {
        return None;
    };
    let devices: Vec<_> = witnesses.iter().map(|witness| name(witness.device)).collect();
    Some(format!(
        "{} gave different results for a task of stage {stage}. {why}",
        devices.join(" and ")
    ))
}
