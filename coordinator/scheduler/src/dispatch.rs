//! Hands out work. An event wakes the devices and jobs that it touches, and only those are matched.

use std::ops::Bound;
use std::time::Duration;

use skerry_proto::JOBS_KEPT;

use super::choice::{Choice, Work};
use super::device::{Device, Purpose, Standing, Task, UNKNOWN};
use super::index::devices_of;
use super::job::Job;
use super::kind::Kind;
use super::{Action, Scheduler};
use crate::ids::{DeviceId, JobId, TaskId, WorkerId};

/// What a task is charged until it ends, if its device has not been measured.
const UNMEASURED_TASK: Duration = Duration::from_secs(1);
/// GPUs come first, so that they get the work when there is too little for all.
const GROUPS: [&[Kind]; 2] = [&[Kind::GPU], Kind::ALL.split_at(1).1];

/// Empty between events.
#[derive(Default)]
pub struct Woken {
    /// Those that may have found room, or come to suit a job.
    pub devices: Vec<DeviceId>,
    /// Those that may have more to hand out.
    pub jobs: Vec<JobId>,
}

fn drain<T: Ord>(items: &mut Vec<T>) -> Vec<T> {
    let mut items = std::mem::take(items);
    items.sort_unstable();
    items.dedup();
    items
}

impl Scheduler {
    pub(super) fn wake_job(&mut self, job: JobId) {
        self.requeue(job);
        self.woken.jobs.push(job);
    }

    pub(super) fn wake_worker(&mut self, worker: WorkerId) {
        self.woken.devices.extend(self.devices.range(devices_of(worker)).map(|(&id, _)| id));
    }

    /// No device gets a second task while one that is idle could have it.
    pub(super) fn dispatch(&mut self) {
        while !self.woken.devices.is_empty() || !self.woken.jobs.is_empty() {
            let (mut devices, mut jobs) =
                (drain(&mut self.woken.devices), drain(&mut self.woken.jobs));
            let woken = devices.len();
            self.fill(0, &mut devices, &jobs);
            devices[..woken].sort_by_key(|&id| !self.is_gpu(id));
            for at in 0..woken {
                if self.holds(devices[at], 0) && self.relieve_others(devices[at]) {
                    self.assign(devices[at]);
                    let (freed, mut takers) = (drain(&mut self.woken.jobs), Vec::new());
                    self.fill(0, &mut takers, &freed);
                    devices.extend(takers);
                    jobs.extend(freed);
                }
            }
            self.fill(1, &mut devices, &drain(&mut jobs));
        }
    }

    fn holds(&self, id: DeviceId, tasks: usize) -> bool {
        self.devices.get(&id).is_some_and(|it| it.has_room() && it.queue.len() == tasks)
    }

    /// Gives a task to each of `devices` that holds so many, and offers the jobs' work to all the
    /// others that do. Those that take any are added to `devices`.
    fn fill(&mut self, held: usize, devices: &mut Vec<DeviceId>, jobs: &[JobId]) {
        let woken = devices.len();
        for kinds in GROUPS {
            for &id in &devices[..woken] {
                if self.devices.get(&id).is_some_and(|device| kinds.contains(&device.kind))
                    && self.holds(id, held)
                {
                    self.assign(id);
                }
            }
            jobs.iter().for_each(|&job| self.offer(job, held, kinds, devices));
        }
    }

    /// Offers a job's work to the devices of some kinds that hold so many tasks: first to those
    /// that had its units last time, then to those that have run the stage, and then to the rest.
    fn offer(&mut self, id: JobId, held: usize, kinds: &[Kind], takers: &mut Vec<DeviceId>) {
        if kinds.iter().all(|&kind| self.index.vacancy(held, kind, None).is_none()) {
            return;
        }
        let mut try_one = |this: &mut Self, taker: DeviceId| {
            let device = this.devices.get(&taker).filter(|device| kinds.contains(&device.kind));
            let pair = this.jobs.get(&id).zip(device).filter(|_| this.holds(taker, held));
            if pair.is_some_and(|(job, device)| this.work_for(job, taker, device).is_some())
                && this.assign(taker)
            {
                takers.push(taker);
            }
        };
        let mut from = Bound::Unbounded;
        while let Some(job) = self.job_with_work(id)
            && let Some(stage) = &job.stage
            && let Some(&(home, _)) = stage.homes.range((from, Bound::Unbounded)).next()
        {
            from = Bound::Excluded((home, u32::MAX));
            if job.speeds.of(home) >= Some(job.speeds.least_fast()) {
                try_one(self, home);
            }
        }
        let mut last = None;
        while let Some(next) = self.job_with_work(id).and_then(|job| job.speeds.next_fastest(last))
        {
            last = Some(next);
            try_one(self, next.1);
        }
        for &kind in kinds {
            let mut last = None;
            while let Some(next) = self.index.vacancy(held, kind, last)
                && let Some(stage) = self.job_with_work(id).and_then(|job| job.stage.as_ref())
                && self.index.least_memory(kind, stage).is_some_and(|least| next.0.0 >= least)
            {
                last = Some(next);
                try_one(self, next.1);
            }
        }
    }

    fn job_with_work(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(&id).filter(|job| job.has_work())
    }

    /// Gives a device one more task, if there is work that suits it.
    fn assign(&mut self, id: DeviceId) -> bool {
        let mut denied = Vec::new();
        let mut choice = self.choose(id, &mut denied);
        if let Some(Choice { job, work: Work::Clearing, .. }) = choice {
            self.start_clearing(id.worker, job);
            choice = self.choose(id, &mut denied);
        }
        for job in denied {
            self.jobs.entry(job).and_modify(|job| job.speeds.bench(id));
            self.requeue(job);
        }
        choice.and_then(|choice| self.give(id, choice)).is_some()
    }

    fn give(&mut self, id: DeviceId, Choice { job: job_id, work, first }: Choice) -> Option<()> {
        let (purpose, units) = if let Work::Check(trial) = work {
            (Purpose::Check(trial), self.take_check(id, job_id, trial)?)
        } else {
            let portion = self.portion(self.jobs.get(&job_id)?, id)?;
            let stage = self.jobs.get_mut(&job_id)?.stage.as_mut()?;
            let purpose = if work == Work::Suspects { Purpose::Suspect } else { Purpose::Work };
            (purpose, stage.take(id, work == Work::Suspects, portion)?)
        };
        let job = self.jobs.get_mut(&job_id)?;
        let stage = job.stage.as_ref()?;
        let weight = stage.weight_of(units.clone());
        let charged = job.speeds.expected(id, weight).unwrap_or(UNMEASURED_TASK);
        self.turns.charge(&mut job.turn, first, charged);
        self.tasks_made += 1;
        let task = Task {
            id: TaskId(self.tasks_made),
            job: job_id,
            stage: stage.serial,
            suits_gpu: stage.gpu.is_some(),
            units: units.clone(),
            weight,
            purpose,
            charged,
            standing: Standing::Wanted,
            due: UNKNOWN,
        };
        self.actions.push(Action::Run { device: id, task: task.id, job: job_id, units });
        let now = self.now;
        self.change(id, |device: &mut Device| {
            if device.queue.is_empty() {
                device.start_clock(now);
            }
            device.queue.push_back(task);
        });
        if purpose == Purpose::Suspect {
            self.reserved.insert(id.worker, job_id);
            self.stop_clearing(job_id);
        }
        self.host(id, job_id);
        self.requeue(job_id);
        Some(())
    }

    /// Notes that a device holds a job's blocks, which may be in place of another's.
    pub(super) fn host(&mut self, id: DeviceId, job: JobId) {
        let Some(Device { recent, .. }) = self.devices.get_mut(&id) else { return };
        if recent.last() == Some(&job) {
            return;
        }
        recent.retain(|&other| other != job);
        recent.push(job);
        let evicted = (recent.len() > JOBS_KEPT).then(|| recent.remove(0));
        self.jobs.entry(job).and_modify(|job| _ = job.hosts.insert(id));
        evicted.into_iter().for_each(|job| self.forget_device_in(job, id));
    }

    pub(super) fn forget_device_in(&mut self, job: JobId, device: DeviceId) {
        self.jobs.entry(job).and_modify(|job| job.forget_device(device));
        self.recall_benched(job);
    }
}
