//! What the passing of time brings: late tasks run again, and waiting jobs are looked at afresh.

use std::time::Duration;

use super::Scheduler;
use super::device::{Device, Pace, Purpose, Standing, Task};
use crate::ids::{DeviceId, JobId};

/// A task is late at twice its expected time, and this much more.
const GRACE: Duration = Duration::from_secs(2);
/// Or after this long, if no device has been measured on its stage.
const BLIND_PATIENCE: Duration = Duration::from_secs(60);
/// Each further copy of a late task gets this many times as long, so that a long one has few.
const BACKING_OFF: u32 = 4;
/// A device is stuck if it has not stopped a late task this long after being told to.
const STOPPING: Duration = Duration::from_secs(60);
/// How often a late device is looked at, and a job that waits for more than room on a device.
const REVIEW: Duration = Duration::from_secs(1);

/// How long a task may take before it is late, at the least.
pub fn least_patience(expected: Option<Duration>) -> Duration {
    expected.unwrap_or_default().saturating_mul(2).saturating_add(GRACE)
}

impl Scheduler {
    pub(super) fn tick(&mut self) {
        while let Some(&(_, device)) = self.index.alarms.first().filter(|at| at.0 <= self.now) {
            self.look_at(device);
        }
        while let Some(&(at, job)) = self.reviews.first().filter(|at| at.0 <= self.now) {
            self.reviews.remove(&(at, job));
            self.jobs.entry(job).and_modify(|job| job.review_at = None);
            self.review(job);
        }
    }

    /// The earliest time at which a tick would do anything.
    #[cfg(test)]
    pub(super) fn next_alarm(&self) -> Option<Duration> {
        let device = self.index.alarms.first().map(|at| at.0);
        let verdict = self.absences.deadlines.front().map(|at| at.0);
        [device, verdict, self.reviews.first().map(|at| at.0)].into_iter().flatten().min()
    }

    /// Puts a job where it belongs in the queues, and has it reviewed if it may need that.
    pub(super) fn requeue(&mut self, id: JobId) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        self.turns.requeue(job);
        let waits = job.stage.as_ref().is_some_and(|stage| {
            let has_suspects = !stage.isolated.is_empty() || !stage.detained.is_empty();
            let has_benched = job.speeds.fastest_benched().is_some();
            let is_restricted = stage.gpus_barred || !stage.set_aside.is_empty();
            has_suspects || has_benched || stage.trials.any_waits() || is_restricted
        });
        if job.review_at.is_none() && (waits || job.clearing.is_some()) {
            let at = *job.review_at.insert(self.now.saturating_add(REVIEW));
            self.reviews.insert((at, id));
        }
    }

    fn review(&mut self, id: JobId) {
        self.end_rests(id);
        self.review_clearing(id);
        self.review_trials(id);
        self.recall_benched(id);
        self.recall_set_aside(id);
        self.fail_if_stranded(id);
        let stage = self.jobs.get(&id).and_then(|job| job.stage.as_ref());
        if stage.is_some_and(|stage| !stage.isolated.is_empty()) {
            self.woken.jobs.push(id);
        }
        self.requeue(id);
    }

    fn patience(&self, id: DeviceId, device: &Device, task: &Task) -> Option<Duration> {
        let job = self.jobs.get(&task.job).filter(|_| !task.is_cancelled())?;
        let (stage, speeds) = (job.stage.as_ref()?, &job.speeds);
        let of_peer = || speeds.expected_of_peer(device.is_gpu(), task.weight);
        let expected = (speeds.expected(id, task.weight))
            .or_else(|| Some(of_peer()?.saturating_add(speeds.setup)));
        let copies = match task.purpose {
            Purpose::Check(trial) => stage.trials.open.get(&trial)?.setbacks,
            _ => task.units.clone().map(|unit| stage.copies[unit as usize]).max()?,
        };
        let once = expected.map_or(BLIND_PATIENCE, |_| least_patience(expected));
        Some(once.saturating_mul(BACKING_OFF.saturating_pow(copies.into())))
    }

    /// Judges a device's pace, and sets its alarm for later.
    fn look_at(&mut self, id: DeviceId) -> Option<()> {
        let (now, device) = (self.now, self.devices.get(&id)?);
        let (running, before) = (device.queue.front(), device.pace);
        let spent = now.saturating_sub(device.busy_since);
        let patience = running.and_then(|task| self.patience(id, device, task)).unwrap_or(GRACE);
        let (pace, wait) = match before {
            // Others may be measured meanwhile, and tell more of how long it should take.
            Pace::OnTime if spent < patience => (before, (patience - spent).min(spent.max(GRACE))),
            Pace::Unanswering(since) if now - since >= STOPPING => (Pace::Stuck, REVIEW),
            Pace::Unanswering(_) => (before, REVIEW),
            _ if running.is_some_and(Task::is_cancelled) => (Pace::Unanswering(now), REVIEW),
            _ => (Pace::Late, REVIEW),
        };
        let alarm = (pace != Pace::Stuck).then(|| now.saturating_add(wait));
        let largest = self.largest_workers();
        self.change(id, |device| (device.pace, device.alarm) = (pace, alarm));
        if pace != Pace::OnTime {
            (0..self.devices.get(&id)?.queue.len()).for_each(|at| _ = self.hand_on(id, at));
        }
        if pace == Pace::Stuck {
            self.write_off(id, largest);
        } else if pace != before {
            self.wake_worker(id.worker);
        }
        Some(())
    }

    /// Frees a task of a late device, once its stage has nothing else for another to do.
    fn hand_on(&mut self, id: DeviceId, place: usize) -> Option<()> {
        let device = self.devices.get(&id)?;
        let task = device.queue.get(place).filter(|task| task.standing == Standing::Wanted)?;
        let stage = self.jobs.get_mut(&task.job)?.stage.as_mut()?;
        if place == 0 && stage.may_still_run(task, self.now.saturating_sub(device.busy_since)) {
            return None;
        }
        let others =
            self.index.suited(stage).all.devices - usize::from(self.index.suits(device, stage));
        if device.pace != Pace::Stuck && (others == 0 || !stage.pending.is_empty()) {
            return None;
        }
        match task.purpose {
            _ if place > 0 => {}
            Purpose::Check(trial) => {
                let trial = stage.trials.open.get_mut(&trial)?;
                trial.setbacks = trial.setbacks.saturating_add(1);
            }
            _ => {
                let copies = &mut stage.copies[task.units.start as usize..task.units.end as usize];
                copies.iter_mut().for_each(|copies| *copies = copies.saturating_add(1));
            }
        }
        self.free(id, place)
    }
}
