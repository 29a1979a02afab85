//! Hands out work: which job a device serves next, how much it gets, and when a task moves.

use std::time::Duration;

use super::job::Job;
use super::{Action, Device, Scheduler, Task};
use crate::ids::{DeviceId, TaskId};

/// A device holds its running task and the next, so that it never waits for the network.
pub const QUEUE: usize = 2;
/// The oldest so many jobs with work to hand out take turns. Each keeps an index on a device.
pub const JOBS_AT_ONCE: usize = 4;
const SHORTEST_TASK_SECONDS: f64 = 0.02;
const LONGEST_TASK_SECONDS: f64 = 5.0;
/// A task is this part of its device's share of the work left, so tasks shrink toward the end.
const PART_OF_SHARE: f64 = 0.25;
/// How long a new job, or one that had nothing to run, may have the devices to itself.
const HEAD_START: Duration = Duration::from_secs(10);

impl Scheduler {
    pub(super) fn dispatch(&mut self, now: Duration, actions: &mut Vec<Action>) {
        if self.jobs.is_empty() {
            return;
        }
        let most_memory = self.most_memory();
        let mut idle = self.devices_holding(0);
        idle.retain(|&device| !self.assign(now, device, most_memory, actions));
        if !idle.is_empty() {
            let mut holders = self.devices_holding(QUEUE);
            for device in idle {
                if !self.assign(now, device, most_memory, actions)
                    && self.take_back_for(now, device, &mut holders, most_memory, actions)
                {
                    self.assign(now, device, most_memory, actions);
                }
            }
        }
        for held in 0..QUEUE {
            for device in self.devices_holding(held) {
                self.assign(now, device, most_memory, actions);
            }
        }
    }

    pub(super) fn most_memory(&self) -> u64 {
        self.devices.values().map(|device| device.memory_bytes).max().unwrap_or(0)
    }

    fn devices_holding(&self, tasks: usize) -> Vec<DeviceId> {
        let holding = self.devices.iter().filter(|(_, device)| device.queue.len() == tasks);
        holding.map(|(&id, _)| id).collect()
    }

    /// Gives a device one more task, if there is work that suits it.
    fn assign(
        &mut self,
        now: Duration,
        id: DeviceId,
        most_memory: u64,
        actions: &mut Vec<Action>,
    ) -> bool {
        let devices = self.devices.len();
        let Some(device) = self.devices.get_mut(&id) else { return false };
        let Some(job) = next_job(&mut self.jobs, device, most_memory) else { return false };
        let budget = budget(job, id, devices);
        let Some(stage) = &mut job.stage else { return false };
        let Some(units) = stage.take(budget) else { return false };
        let stage = stage.serial;
        let expected = job.expected(id, units.clone());
        job.served = job.served.saturating_add(expected.unwrap_or_default());
        self.tasks_made += 1;
        let (task, job) = (TaskId(self.tasks_made), job.id);
        if device.queue.is_empty() {
            device.busy_since = now;
        }
        actions.push(Action::Run { device: id, task, job, units: units.clone() });
        device.queue.push_back(Task { id: task, job, stage, units, expected, wanted: true });
        true
    }

    /// Takes back the waiting task that would end last, of those that `idle` could help with.
    fn take_back_for(
        &mut self,
        now: Duration,
        idle: DeviceId,
        holders: &mut Vec<DeviceId>,
        most_memory: u64,
        actions: &mut Vec<Action>,
    ) -> bool {
        let helped = holders.iter().enumerate().filter_map(|(place, holder)| {
            let device = self.devices.get(holder)?;
            let waiting = device.queue.back().filter(|task| task.wanted)?;
            let job = self.jobs.iter().find(|job| job.id == waiting.job)?;
            let one_unit = job.expected(idle, waiting.units.start..waiting.units.start + 1);
            let left = device.time_left(now);
            let helps = one_unit.is_none_or(|one_unit| one_unit <= left);
            (helps && self.devices.get(&idle)?.suits(job, most_memory)).then_some((left, place))
        });
        let Some((_, place)) = helped.max() else { return false };
        let holder = holders.swap_remove(place);
        let device = self.devices.get_mut(&holder);
        let Some(task) = device.and_then(|device| device.queue.back_mut()) else { return false };
        task.wanted = false;
        actions.push(Action::Cancel { worker: holder.worker, task: task.id });
        let job = self.jobs.iter_mut().find(|job| job.id == task.job);
        if let Some(stage) = job.and_then(|job| job.stage.as_mut()) {
            stage.give_back(task.units.clone());
        }
        true
    }
}

impl Device {
    /// Whether this has the memory for a job's stage. Needs are estimates, so where no worker
    /// has enough, those with the most may try.
    pub(super) fn suits(&self, job: &Job, most_memory: u64) -> bool {
        let needed = job.stage.as_ref().map_or(0, |stage| stage.memory_bytes);
        self.memory_bytes >= needed.min(most_memory)
    }

    /// How long until the queue is empty. An overdue task is taken to need as long again.
    fn time_left(&self, now: Duration) -> Duration {
        let mut spent = now.saturating_sub(self.busy_since);
        self.queue.iter().fold(Duration::ZERO, |left, task| {
            let expected = task.expected.unwrap_or(Duration::MAX);
            left.saturating_add(expected.abs_diff(std::mem::take(&mut spent)))
        })
    }
}

/// The job that has had the least device time, of those whose turn it may be.
fn next_job<'a>(jobs: &'a mut [Job], device: &Device, most_memory: u64) -> Option<&'a mut Job> {
    let ready = jobs.iter_mut().filter(|job| {
        job.stage.as_ref().is_some_and(|stage| stage.has_pending())
            && device.suits(job, most_memory)
    });
    let mut ready: Vec<_> = ready.take(JOBS_AT_ONCE).collect();
    let least = ready.iter().map(|job| job.served).max()?.saturating_sub(HEAD_START);
    for job in &mut ready {
        job.served = job.served.max(least);
    }
    ready.into_iter().min_by_key(|job| job.served)
}

/// The weight of a device's next task. An unmeasured device gets one unit.
fn budget(job: &Job, device: DeviceId, devices: usize) -> f64 {
    let (Some(speed), Some(stage)) = (job.speed(device), &job.stage) else { return 0.0 };
    let (measured, sum) = job.speeds().fold((0, 0.0), |(count, sum), one| (count + 1, sum + one));
    let all_devices = sum + speed * devices.saturating_sub(measured) as f64;
    let seconds_left = stage.pending_weight as f64 / all_devices;
    let seconds = (seconds_left * PART_OF_SHARE).clamp(SHORTEST_TASK_SECONDS, LONGEST_TASK_SECONDS);
    speed * seconds
}
