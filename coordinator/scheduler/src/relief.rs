//! Finds work for an idle device among the tasks that others hold.

use std::time::Duration;

use super::Scheduler;
use super::device::{Device, Purpose, QUEUE, Standing, UNKNOWN};
use super::job::Job;
use super::kind::Duty;
use crate::ids::DeviceId;

/// Tasks are looked at from the likeliest, and the search ends when so many were no good.
const MISSES: usize = 4;

/// A task that answers for units: its holder, and its place in that device's queue.
type Held = (DeviceId, usize);

impl Scheduler {
    /// Frees units for an idle device, and says whether there were any.
    pub(super) fn relieve_others(&mut self, idle: DeviceId) -> bool {
        let Some(device) = self.devices.get(&idle) else { return false };
        let mut freed = self.to_overtake(idle, device);
        if freed.is_empty() {
            freed.extend(self.to_take_back(idle, device));
        }
        freed.iter().for_each(|&(holder, place)| _ = self.free(holder, place));
        !freed.is_empty()
    }

    /// The tasks that `idle` would finish sooner, all of them together, than their holders will.
    fn to_overtake(&self, idle: DeviceId, device: &Device) -> Vec<Held> {
        let (mut taken_on, mut overtaken) = (Duration::ZERO, Vec::new());
        let jobs = device.recent.iter().rev().filter_map(|job| self.jobs.get(job));
        let jobs = jobs.filter(|job| job.stage.as_ref().is_some_and(|it| !it.runs_code()));
        for job in
            jobs.filter(|job| job.speeds.of(idle).is_some() && self.may_run(job, idle, device))
        {
            let mut search = |tasks: &mut dyn Iterator<Item = Held>| {
                let mut misses = 0;
                while misses < MISSES
                    && let Some(held) = tasks.next()
                {
                    match self.sooner_end(job, idle, held, taken_on) {
                        None => misses += 1,
                        Some(would_end) => {
                            taken_on = would_end;
                            overtaken.push(held);
                        }
                    }
                }
            };
            if device.is_gpu() {
                search(&mut self.index.held(job.id, UNKNOWN..=UNKNOWN));
            }
            // Those that are due last, and those that are most overdue.
            let mut timed =
                self.index.held(job.id, Duration::ZERO..=UNKNOWN - Duration::from_nanos(1));
            search(&mut timed.by_ref().rev());
            search(&mut timed);
        }
        overtaken
    }

    /// When `idle` would end a task after what it has `taken_on`, if that beats the holder.
    fn sooner_end(
        &self,
        job: &Job,
        idle: DeviceId,
        held: Held,
        taken_on: Duration,
    ) -> Option<Duration> {
        let (holder, is_gpu) = (self.devices.get(&held.0)?, self.is_gpu(idle));
        // A suspect runs twice only when it is late, since each run may cost a worker.
        let task = holder.queue.get(held.1).filter(|task| task.purpose == Purpose::Work)?;
        let would_end = taken_on.saturating_add(job.speeds.expected(idle, task.weight)?);
        // Where a measurement is missing or spoilt by building an index, bet on the GPU.
        let sooner = self.time_left(held.0, held.1 + 1).map_or(is_gpu, |end| would_end < end)
            || (is_gpu && !holder.is_gpu() && !job.speeds.is_warm(idle));
        sooner.then_some(would_end)
    }

    /// The waiting task that would end last, of those that `idle` could help with.
    fn to_take_back(&self, idle: DeviceId, device: &Device) -> Option<Held> {
        let helped = |id: DeviceId| {
            let holder = self.devices.get(&id)?;
            let task = holder.queue.get(QUEUE - 1)?;
            let job = self.jobs.get(&task.job).filter(|job| self.may_run(job, idle, device))?;
            let unit = job.stage.as_ref()?.weight_of(task.units.start..task.units.start + 1);
            let times = job.speeds.expected(idle, unit).zip(self.time_left(id, QUEUE));
            let helps =
                times.map_or(device.is_gpu() || !holder.is_gpu(), |(unit, all)| unit <= all);
            let may_have = task.purpose == Purpose::Work || self.is_clear_for(idle.worker, job.id);
            (helps && may_have && !self.would_hold_up(job, idle)).then_some((task.due, id))
        };
        let stages: &[bool] = match device.kind.duty {
            Duty::Gpu => &[true],
            Duty::Host => &[false],
            _ => &[false, true],
        };
        let last = |&suits_gpu| self.index.waiting(suits_gpu).take(2 * MISSES).find_map(helped);
        stages.iter().filter_map(last).max().map(|(_, holder)| (holder, QUEUE - 1))
    }

    pub(super) fn is_gpu(&self, id: DeviceId) -> bool {
        self.devices.get(&id).is_some_and(Device::is_gpu)
    }

    /// Hands a task's work out again. One that has begun runs on, since it may still win.
    pub(super) fn free(&mut self, holder: DeviceId, place: usize) -> Option<()> {
        let task = self.devices.get(&holder)?.queue.get(place)?;
        let (id, job, serial, units) = (task.id, task.job, task.stage, task.units.clone());
        if place > 0 || !task.answers() {
            return self.recall(holder, id);
        }
        self.change(holder, |device| device.queue[place].standing = Standing::Overtaken);
        self.stage_mut(job, serial)?.give_back(units);
        self.wake_job(job);
        Some(())
    }
}
