//! The coordinator's jobs, workers and devices, counted by state.

use std::collections::BTreeMap;

use skerry_proto::internal::Role;
use skerry_proto::v1::{self, JobState};

use crate::hub::Core;
use crate::hub::history::Counters;
use crate::ids::DeviceId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceState {
    Idle,
    Busy,
    Draining,
    Retired,
}

impl DeviceState {
    pub const ALL: [Self; 4] = [Self::Idle, Self::Busy, Self::Draining, Self::Retired];

    pub fn of(worker: &v1::Worker, device: &v1::Device, has_task: bool) -> Self {
        match (device.retired.is_empty(), worker.draining, has_task) {
            (false, ..) => Self::Retired,
            (_, true, _) => Self::Draining,
            (.., true) => Self::Busy,
            _ => Self::Idle,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Busy => "busy",
            Self::Draining => "draining",
            Self::Retired => "retired",
        }
    }
}

#[derive(Default)]
pub struct Census {
    jobs: BTreeMap<JobState, u64>,
    devices: BTreeMap<(DeviceKind, DeviceState), u64>,
    pub workers: u64,
    pub draining_workers: u64,
    pub pending_units: u64,
    /// Why nothing can be written, while that lasts.
    pub trouble: Option<String>,
    pub counters: Counters,
    pub checks: u64,
    pub committed_rows: u64,
    pub uncommitted_rows: u64,
}

impl Census {
    pub fn jobs(&self, state: JobState) -> u64 {
        self.jobs.get(&state).copied().unwrap_or(0)
    }

    pub fn unfinished_jobs(&self) -> u64 {
        self.jobs(JobState::Waiting) + self.jobs(JobState::Running)
    }

    pub fn devices(&self, kind: DeviceKind, state: DeviceState) -> u64 {
        self.devices.get(&(kind, state)).copied().unwrap_or(0)
    }
}

impl Core {
    pub fn census(&self) -> Census {
        let journal = self.store.journal();
        let committed_rows = journal.committed().rows;
        let mut census = Census {
            workers: self.members.len() as u64,
            pending_units: self.scheduler.pending_units(),
            trouble: self.trouble.clone(),
            counters: self.history.counters,
            checks: self.scheduler.checks_made(),
            committed_rows,
            uncommitted_rows: journal.appended().rows.saturating_sub(committed_rows),
            ..Census::default()
        };
        for record in self.jobs.values() {
            *census.jobs.entry(record.state(self.obstacle(record).is_some())).or_default() += 1;
        }
        for (&worker, member) in &self.members {
            census.draining_workers += u64::from(member.view.draining);
            for ((index, role), device) in (0..).zip(&member.roles).zip(&member.view.devices) {
                let kind = if *role == Role::Gpu { DeviceKind::Gpu } else { DeviceKind::Cpu };
                let has_task = self.scheduler.tasks_on(DeviceId { worker, index }).next().is_some();
                let state = DeviceState::of(&member.view, device, has_task);
                *census.devices.entry((kind, state)).or_default() += 1;
            }
        }
        census
    }
}
