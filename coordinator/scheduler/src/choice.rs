//! Chooses what a device does next: of which job, and whether units, suspects or a check.

use std::time::Duration;

use super::Scheduler;
use super::device::{Device, Pace};
use super::index::devices_of;
use super::job::Job;
use super::kind::Duty;
use super::turns::Turn;
use crate::ids::{DeviceId, JobId};

/// A device stays with the jobs whose blocks it holds until another is this far behind them.
const LOYALTY: Duration = Duration::from_secs(5);
/// And further by this many times what it costs to set that job up, so that little goes on setup.
const SETUPS: u32 = 8;
const MOST_LOYALTY: Duration = Duration::from_secs(600);

/// What a job has for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Units,
    Suspects,
    /// Suspects, once its worker has been cleared of other jobs.
    Clearing,
    Check(u64),
    /// Units that the device is too slow for.
    Denied,
}

pub struct Choice {
    pub job: JobId,
    pub work: Work,
    /// The turn of the job that would have been chosen but for loyalty.
    pub first: Turn,
}

impl Scheduler {
    /// Whether a device may be given units of a job's stage now.
    pub(super) fn may_run(&self, job: &Job, id: DeviceId, device: &Device) -> bool {
        self.is_open_to(job, id, device) && !self.gives_way(job, id, device)
    }

    fn is_open_to(&self, job: &Job, id: DeviceId, device: &Device) -> bool {
        job.stage.as_ref().is_some_and(|stage| {
            !stage.paused && !stage.set_aside.contains(&id) && self.index.suits(device, stage)
        }) && !self.is_kept_from(id.worker, job.id)
    }

    /// A CPU lets the GPUs beside it finish a task first, or be late with it, since building its
    /// index would take the cores that build theirs.
    fn gives_way(&self, job: &Job, id: DeviceId, device: &Device) -> bool {
        let has_begun = |(&other, beside): (&DeviceId, &Device)| {
            job.speeds.of(other).is_some()
                || (beside.pace != Pace::OnTime && beside.recent.contains(&job.id))
        };
        job.stage.as_ref().is_some_and(|stage| device.kind.only_helps(stage))
            && !self.devices.range(devices_of(id.worker)).any(has_begun)
    }

    pub(super) fn work_for(&self, job: &Job, id: DeviceId, device: &Device) -> Option<Work> {
        let stage = job.stage.as_ref().filter(|stage| stage.has_work())?;
        if !self.is_open_to(job, id, device) {
            return None;
        }
        if let Some(trial) = stage.trials.next_for(id) {
            return Some(Work::Check(trial));
        }
        if self.gives_way(job, id, device) {
            return None;
        }
        let work = if stage.isolated.is_empty() || self.spares_last_worker(stage) {
            None
        } else if self.is_clear_for(id.worker, job.id) {
            Some(Work::Suspects)
        } else {
            (job.clearing.is_none() && self.can_be_cleared(id.worker)).then_some(Work::Clearing)
        };
        let work = work.or((!stage.pending.is_empty()).then_some(Work::Units))?;
        Some(if self.would_hold_up(job, id) { Work::Denied } else { work })
    }

    /// Also lists in `denied` the jobs that the device was found too slow for.
    pub(super) fn choose(&self, id: DeviceId, denied: &mut Vec<JobId>) -> Option<Choice> {
        let device = self.devices.get(&id).filter(|device| device.has_room())?;
        let mut with_work = |job: JobId| {
            let job = self.jobs.get(&job)?;
            let work = self.work_for(job, id, device)?;
            denied.extend((work == Work::Denied).then_some(job.id));
            (work != Work::Denied).then_some((job, work))
        };
        let choice = |(job, work): (&Job, Work), first| Choice { job: job.id, work, first };
        if let Some(&owner) = self.reserved.get(&id.worker) {
            return with_work(owner).map(|own| choice(own, own.0.turn));
        }
        let hosts = match device.kind.duty {
            Duty::Helper => devices_of(id.worker),
            _ => id..=id,
        };
        let held = self.devices.range(hosts).flat_map(|(_, host)| &host.recent);
        let mut held: Vec<_> =
            held.filter_map(|job| Some((self.jobs.get(job)?.turn, *job))).collect();
        held.sort_unstable();
        held.dedup();
        let near = held.iter().find_map(|&(_, job)| with_work(job));

        let is_largest = self.index.most_memory(device.kind) == Some(device.memory_bytes);
        let head = (self.turns.queue(device.kind))
            .take_while(|&(job, _)| near.is_none_or(|(near, _)| near.id != job))
            .filter(|&(_, needs)| is_largest || needs <= device.memory_bytes)
            .find_map(|(job, _)| with_work(job));
        let (Some(near), Some(head)) = (near, head) else {
            return near.or(head).map(|only| choice(only, only.0.turn));
        };
        let loyalty = LOYALTY.saturating_add(head.0.speeds.setup.saturating_mul(SETUPS));
        let served = head.0.turn.served.saturating_add(loyalty.min(MOST_LOYALTY));
        let stays = near.0.turn <= Turn { served, ..head.0.turn };
        Some(choice(if stays { near } else { head }, near.0.turn.min(head.0.turn)))
    }
}
