//! How tasks end: with outputs, with a failure, or cancelled.

use std::ops::Range;
use std::time::Duration;

use skerry_api::{Failure, UnitOutput};

use super::alarms::least_patience;
use super::device::{Device, Pace, Purpose, Standing, Task, UNKNOWN};
use super::index::devices_of;
use super::{ATTEMPTS, Action, Scheduler};
use crate::ids::{DeviceId, JobId, TaskId, WorkerId};

impl Scheduler {
    /// The one way to change what the index knows of a device.
    pub(super) fn change<T>(
        &mut self,
        id: DeviceId,
        how: impl FnOnce(&mut Device) -> T,
    ) -> Option<T> {
        let device = self.devices.get_mut(&id)?;
        self.index.remove(id, device);
        let result = how(device);
        let mut due = device.busy_since;
        for task in &mut device.queue {
            let expected = match task.standing {
                Standing::Cancelled => Some(Duration::ZERO),
                _ => self.jobs.get(&task.job).and_then(|job| job.speeds.expected(id, task.weight)),
            };
            due = due.saturating_add(expected.unwrap_or(UNKNOWN));
            task.due = due;
            if device.alarm.is_none() && device.pace == Pace::OnTime {
                device.alarm = Some(device.busy_since.saturating_add(least_patience(expected)));
            }
        }
        self.index.add(id, device);
        Some(result)
    }

    fn take_task(&mut self, worker: WorkerId, task: TaskId) -> Option<(DeviceId, Task)> {
        let (id, place, pace) =
            self.devices.range(devices_of(worker)).find_map(|(&id, device)| {
                Some((id, device.queue.iter().position(|held| held.id == task)?, device.pace))
            })?;
        let now = self.now;
        let task = self.change(id, |device| {
            if place == 0 {
                device.start_clock(now);
            }
            device.queue.remove(place)
        })??;
        if pace == Pace::Stuck {
            self.regroup(worker, self.largest_workers());
        }
        self.release(worker);
        self.woken.devices.push(id);
        Some((id, task))
    }

    pub(super) fn end_task(
        &mut self,
        worker: WorkerId,
        task: TaskId,
        busy: Duration,
        outcome: Result<Vec<UnitOutput>, Failure>,
    ) {
        let Some((device, task)) = self.take_task(worker, task) else { return };
        let Some(job) = self.jobs.get_mut(&task.job) else { return };
        job.turn.served = job.turn.served.saturating_add(busy).saturating_sub(task.charged);
        let is_current = job.stage.as_ref().is_some_and(|stage| stage.serial == task.stage);
        let is_draining = self.devices.get(&device).is_some_and(|device| device.draining);
        match (task.purpose, outcome) {
            _ if !is_current => {}
            (Purpose::Check(_), _) if task.is_cancelled() => {}
            (Purpose::Check(trial), Ok(outputs)) if outputs.len() == task.units.len() => {
                self.actions.push(Action::Counted { job: task.job, device, units: 0 });
                self.measure(device, task.job, task.weight, busy);
                self.compare(device, &task, trial, outputs);
            }
            (Purpose::Check(trial), _) => {
                self.requeue_check(task.job, task.stage, trial, !is_draining);
                self.review_trials(task.job);
            }
            // Units are pure, so even a cancelled task's outputs are good.
            (_, Ok(outputs)) if outputs.len() == task.units.len() => {
                self.sample(device, task.job, task.units.start, &outputs);
                self.complete(device, task.job, task.units.clone(), busy, outputs);
            }
            _ if !task.answers() => {}
            (_, Ok(outputs)) => {
                let (got, units) = (outputs.len(), task.units.len());
                let message = format!("a task of {units} units gave {got} outputs.");
                self.fail_job(task.job, Failure::Fatal(message));
            }
            (_, Err(failure @ (Failure::Input(_) | Failure::Fatal(_)))) => {
                self.fail_job(task.job, failure);
            }
            (_, Err(failure @ (Failure::Transient(_) | Failure::Cancelled))) => {
                let to_blame = !is_draining && !self.set_aside(device, &task);
                self.retry(&task, to_blame, failure.to_string());
            }
            // This cannot go on for ever, since a worker retires a device that keeps failing.
            (_, Err(Failure::Device { message, .. })) => self.retry(&task, false, message),
        }
        self.requeue(task.job);
    }

    /// An offer is never checked: its worker would answer the check with the same outputs.
    pub(super) fn take_offer(
        &mut self,
        device: DeviceId,
        job: JobId,
        first: u32,
        busy: Duration,
        outputs: Vec<UnitOutput>,
    ) {
        let stage = self.jobs.get(&job).and_then(|job| job.stage.as_ref());
        let units = stage.and_then(|stage| stage.span(first, outputs.len()));
        if let Some(units) = units.filter(|_| self.devices.contains_key(&device)) {
            self.host(device, job);
            self.wake_worker(device.worker);
            self.complete(device, job, units, busy, outputs);
        }
    }

    /// Takes in the outputs of some units of a job's current stage.
    fn complete(
        &mut self,
        device: DeviceId,
        id: JobId,
        units: Range<u32>,
        busy: Duration,
        outputs: Vec<UnitOutput>,
    ) -> Option<()> {
        let job = self.jobs.get_mut(&id)?;
        let is_slow = job.speeds.of(device).is_some_and(|speed| speed < job.speeds.least_fast());
        let stage = job.stage.as_mut()?;
        let counted = stage.record(Some(device), units.start, outputs);
        self.actions.push(Action::Counted { job: id, device, units: counted });
        if let Some(message) = stage.over_limit() {
            self.fail_job(id, Failure::Input(message));
            return None;
        }
        if counted > 0 && !is_slow {
            stage.advanced_at = self.now;
        }
        // Not every unit of the stage kills its worker, then.
        if std::mem::take(&mut stage.paused) {
            self.woken.jobs.push(id);
        }
        let near = units.start.saturating_sub(stage.longest_task)..units.end;
        let beaten = (self.index.spans(stage.serial, near))
            .filter(|(_, _, theirs)| theirs.end > units.start && stage.has_done(theirs.clone()));
        let (beaten, weight) = (beaten.collect::<Vec<_>>(), stage.weight_of(units));
        self.measure(device, id, weight, busy);
        for (holder, task, _) in beaten {
            if self.task(holder, task).is_some_and(|task| !task.is_check()) {
                self.recall(holder, task);
            }
        }
        self.requeue(id);
        self.end_stage_if_complete(id);
        Some(())
    }

    fn measure(&mut self, id: DeviceId, job: JobId, weight: f64, busy: Duration) -> Option<()> {
        let (device, job) = (self.devices.get(&id)?, self.jobs.get_mut(&job)?);
        let stage = job.stage.as_ref()?;
        if !device.recent.contains(&job.id) || !self.index.suits(device, stage) {
            return None;
        }
        let was_warm = job.speeds.is_warm(id);
        job.speeds.measure(id, device.is_gpu(), stage.serial, weight, busy);
        let job = job.id;
        if !was_warm {
            // Its next task's due time is new, and a CPU may have been waiting for this.
            self.change(id, |_| ());
            self.wake_worker(id.worker);
        }
        self.woken.devices.push(id);
        self.recall_benched(job);
        Some(())
    }

    pub(super) fn retry(&mut self, task: &Task, to_blame: bool, cause: String) {
        let Some(stage) = self.stage_mut(task.job, task.stage) else { return };
        stage.give_back(task.units.clone());
        if to_blame && stage.count_failure(task.units.clone()) >= ATTEMPTS {
            let message = format!(
                "a task of stage {} was tried {ATTEMPTS} times. The last time, {cause}",
                stage.name
            );
            self.fail_job(task.job, Failure::Fatal(message));
        } else {
            self.actions.push(Action::Retried { job: task.job, cause });
            self.wake_job(task.job);
        }
    }

    pub(super) fn task(&self, holder: DeviceId, task: TaskId) -> Option<&Task> {
        self.devices.get(&holder)?.queue.iter().find(|held| held.id == task)
    }

    /// Cancels a task, and hands out again whatever it answered for.
    pub(super) fn recall(&mut self, holder: DeviceId, id: TaskId) -> Option<()> {
        let task = self.task(holder, id).filter(|task| !task.is_cancelled())?;
        let (job, serial, units) = (task.job, task.stage, task.units.clone());
        let (purpose, answers) = (task.purpose, task.answers());
        self.change(holder, |device| {
            let tasks = device.queue.iter_mut().filter(|task| task.id == id);
            tasks.for_each(|task| task.standing = Standing::Cancelled);
        });
        self.actions.push(Action::Cancel { worker: holder.worker, task: id });
        let stage = self.stage_mut(job, serial)?;
        if let Purpose::Check(trial) = purpose {
            self.requeue_check(job, serial, trial, false);
        } else if answers && !stage.has_done(units.clone()) {
            stage.give_back(units);
            self.wake_job(job);
        }
        Some(())
    }

    /// Recalls a stage's tasks from the devices that `from` picks.
    pub(super) fn recall_tasks(&mut self, stage: u64, from: impl Fn(&Device) -> bool) {
        let tasks = self.index.spans(stage, 0..u32::MAX);
        let tasks = tasks.filter(|(holder, ..)| self.devices.get(holder).is_some_and(&from));
        for (holder, task, _) in tasks.collect::<Vec<_>>() {
            self.recall(holder, task);
        }
    }
}
