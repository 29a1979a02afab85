//! Whether a device gets work from a job, and how much, going by the speeds measured so far.

use std::time::Duration;

use super::Scheduler;
use super::device::Device;
use super::index::Suited;
use super::job::Job;
use super::stage::{End, Portion, StageRun};
use crate::ids::{DeviceId, JobId};

const SHORTEST_TASK_SECONDS: f64 = 0.02;
pub const LONGEST_TASK_SECONDS: f64 = 5.0;
/// The longest where there are other jobs, each of whose stages may have to wait for two.
const LONGEST_SHARED_SECONDS: f64 = 1.0;
/// A task is this part of its device's share of the work left, so tasks shrink toward the end.
const PART_OF_SHARE: f64 = 0.25;
/// However near to its expected end a task is, it may need this part of its time yet.
const DOUBT: f64 = 0.25;
/// The fast devices are not relied on once they have given a stage nothing for this long, beyond
/// the time that a slow one would need. They may hang, or be taken by other jobs.
const STANDSTILL_SECONDS: f64 = 5.0;
/// Enough of users' programs in a task to even out their times, and few enough to share out well.
const PROGRAMS_PER_THREAD: usize = 4;

/// Where GPUs run a stage, CPUs start from its cheap end. Those units need the least index, make
/// the worst use of a GPU, and are the quickest to run again.
fn end_for(device: &Device, suited: Suited) -> End {
    if !device.is_gpu() && suited.gpus > 0 { End::Cheap } else { End::Costly }
}

/// A device with several threads, as a GPU has on its host, takes its whole share of
/// single-threaded units at once, since no thread starts a task until the last one is done.
fn share_by_lanes(stage: &StageRun, device: &Device, suited: Suited) -> usize {
    if !stage.single_threaded || (device.lanes() == 1 && !device.is_gpu()) {
        return 1;
    }
    let share = stage.costs.len().saturating_mul(device.lanes()).div_ceil(suited.all.lanes.max(1));
    if stage.runs_code() { share.min(PROGRAMS_PER_THREAD * device.lanes()) } else { share }
}

/// A smaller task leaves part of a GPU idle, so it is only for a stage with too few to go round.
fn batch(stage: &StageRun, device: &Device, gpus: usize) -> usize {
    let Some(gpu) = stage.gpu.filter(|_| device.is_gpu()) else { return 1 };
    let (full, gpus) = (gpu.batch_units as usize, gpus.max(1));
    if stage.costs.len() / gpus >= full {
        return full;
    }
    full.min((stage.pending.len() as f64 / gpus as f64 * PART_OF_SHARE) as usize)
}

impl Scheduler {
    /// Whether a device is slow, and would still be on its next unit when the fast ones had
    /// finished the whole stage.
    pub(super) fn would_hold_up(&self, job: &Job, id: DeviceId) -> bool {
        let (Some(stage), Some(device)) = (&job.stage, self.devices.get(&id)) else { return false };
        let least_fast = job.speeds.least_fast();
        let slow = job.speeds.proven(id, stage.serial).filter(|&speed| speed < least_fast);
        // It may only have had the longer programs.
        let Some(speed) = slow.filter(|_| !stage.runs_code()) else { return false };
        let queued = self.time_left(id, usize::MAX).unwrap_or_default().as_secs_f64();
        let unit = stage.next_weight(end_for(device, self.index.suited(stage))) / speed;
        let stood_still = self.now.saturating_sub(stage.advanced_at).as_secs_f64();
        queued + unit > stage.weight_left() / job.speeds.together(least_fast)
            && stood_still < unit + STANDSTILL_SECONDS
    }

    /// Wakes the devices that were too slow for a job, fastest first, until one still is.
    pub(super) fn recall_benched(&mut self, id: JobId) {
        while let Some(job) = self.jobs.get(&id)
            && let Some(device) = job.speeds.fastest_benched()
            && !self.would_hold_up(job, device)
        {
            self.jobs.entry(id).and_modify(|job| job.speeds.recall_fastest_benched());
            self.woken.devices.push(device);
        }
    }

    /// The size of a device's next task. Unmeasured, a CPU gets one unit and a GPU one batch.
    pub(super) fn portion(&self, job: &Job, id: DeviceId) -> Option<Portion> {
        let (stage, device) = (job.stage.as_ref()?, self.devices.get(&id)?);
        let suited = self.index.suited(stage);
        let least_units =
            batch(stage, device, suited.gpus).max(share_by_lanes(stage, device, suited));
        let weight = job.speeds.of(id).map_or(0.0, |speed| {
            // Otherwise the first of eight GPUs to warm up would take the others' shares too.
            let presumed = |on_gpu: bool, devices: usize| {
                let ((warm, measured), (_, cold)) =
                    (job.speeds.group(on_gpu, true), job.speeds.group(on_gpu, false));
                let outclassed = device.is_gpu() && !on_gpu;
                measured + if outclassed { cold } else { cold.max((devices as f64 - warm) * speed) }
            };
            let cpus = suited.all.devices - suited.gpus;
            let together = presumed(true, suited.gpus) + presumed(false, cpus);
            let seconds = stage.waiting_weight as f64 / together * PART_OF_SHARE;
            let is_alone = self.jobs.len() == 1;
            let longest = if is_alone { LONGEST_TASK_SECONDS } else { LONGEST_SHARED_SECONDS };
            speed * seconds.clamp(SHORTEST_TASK_SECONDS, longest)
        });
        Some(Portion { end: end_for(device, suited), least_units, weight })
    }

    /// How long until a device has finished its first so many `tasks`, if its speed on them is
    /// known. An overdue task is taken to need as long again.
    pub(super) fn time_left(&self, id: DeviceId, tasks: usize) -> Option<Duration> {
        let device = self.devices.get(&id)?;
        let (mut spent, mut left) = (self.now.saturating_sub(device.busy_since), Duration::ZERO);
        for task in device.queue.iter().take(tasks) {
            let spent = std::mem::take(&mut spent);
            if !task.is_cancelled() {
                let expected = self.jobs.get(&task.job)?.speeds.expected(id, task.weight)?;
                left = left.saturating_add(expected.abs_diff(spent).max(expected.mul_f64(DOUBT)));
            }
        }
        Some(left)
    }
}
