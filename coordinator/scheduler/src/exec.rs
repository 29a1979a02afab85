//! What is special to stages that run submitted code.
//!
//! One program says nothing of the next one's time, so a task is overdue only past its units' own
//! limits. And a program's faults are findings, so a task that fails speaks of its worker.

use std::time::Duration;

use super::Scheduler;
use super::device::Task;
use super::stage::StageRun;
use crate::ids::{DeviceId, JobId};

impl StageRun {
    pub fn runs_code(&self) -> bool {
        self.exec_time.is_some()
    }

    /// Whether a task that has run for so long may still be within its limits.
    pub fn may_still_run(&self, task: &Task, spent: Duration) -> bool {
        let units = task.units.end - task.units.start;
        self.exec_time.is_some_and(|each| spent < each.saturating_mul(units))
    }
}

impl Scheduler {
    /// Keeps a device that failed a task from the rest of its stage, if another can run that.
    /// Says whether it did. One that lacks a compiler would fail every unit in a moment.
    pub(super) fn set_aside(&mut self, id: DeviceId, task: &Task) -> bool {
        let Some(stage) = self.stage_mut(task.job, task.stage).filter(|it| it.runs_code()) else {
            return false;
        };
        stage.set_aside.insert(id);
        !self.recall_set_aside(task.job)
    }

    /// Lets those devices try again if no other is left, and says whether that was so.
    pub(super) fn recall_set_aside(&mut self, id: JobId) -> bool {
        let stage = self.jobs.get_mut(&id).and_then(|job| job.stage.as_mut());
        let Some(stage) = stage.filter(|stage| !stage.set_aside.is_empty()) else { return false };
        let aside = stage.set_aside.iter().filter_map(|id| self.devices.get(id));
        let aside = aside.filter(|device| self.index.suits(device, stage)).count();
        let is_stranded = self.index.suited(stage).all.devices == aside;
        if is_stranded {
            stage.set_aside.clear();
            self.wake_job(id);
        }
        is_stranded
    }
}
