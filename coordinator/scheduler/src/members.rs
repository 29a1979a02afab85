//! Workers and devices that join, drain and go.

use skerry_proto::internal::Role;

use super::device::{Device, Purpose, Standing};
use super::index::devices_of;
use super::kind::Kind;
use super::{Departure, Scheduler};
use crate::ids::{DeviceId, TaskId, WorkerId};

/// The most memory that there is for each kind of device.
pub type Largest = [Option<u64>; Kind::ALL.len()];

impl Scheduler {
    fn ids_of(&self, worker: WorkerId) -> Vec<DeviceId> {
        self.devices.range(devices_of(worker)).map(|(&id, _)| id).collect()
    }

    pub(super) fn largest_workers(&self) -> Largest {
        Kind::ALL.map(|kind| self.index.most_memory(kind))
    }

    pub(super) fn add_worker(
        &mut self,
        worker: WorkerId,
        own: &[(u32, Role, u32)],
        memory: u64,
        allows_exec: bool,
    ) {
        if !self.ids_of(worker).is_empty() {
            return;
        }
        let has_gpu = own.iter().any(|&(_, role, _)| role == Role::Gpu);
        for &(index, role, threads) in own {
            let (id, kind) = (DeviceId { worker, index }, Kind::of(role, has_gpu, allows_exec));
            self.devices.entry(id).or_insert_with(|| {
                let device = Device::new(role, kind, threads, memory, TaskId(self.tasks_made));
                self.index.add(id, &device);
                device
            });
        }
        self.wake_worker(worker);
    }

    /// Running tasks go on, and those that wait go elsewhere.
    pub(super) fn drain_worker(&mut self, worker: WorkerId) {
        let (devices, largest) = (self.ids_of(worker), self.largest_workers());
        for &id in &devices {
            self.change(id, |device| device.draining = true);
            self.free(id, 1);
        }
        devices.into_iter().for_each(|id| self.write_off(id, largest));
    }

    pub(super) fn remove_worker(&mut self, worker: WorkerId, how: Departure) {
        let devices = self.ids_of(worker);
        let Some(first) = devices.first().and_then(|id| self.devices.get(id)) else { return };
        // One that is killed while it drains has only run out of the time that it was given.
        let how = if first.draining { Departure::Left } else { how };
        let cause = match how {
            Departure::Left => "its worker left.",
            Departure::Died => "its worker died, or its link was cut.",
            Departure::Silent => "its worker fell silent.",
        };
        if how != Departure::Left {
            self.suspect_tasks_of(worker, how == Departure::Silent);
            self.arrivals_at_last_loss = self.turns.arrivals;
        }
        for id in devices {
            self.remove_device(id, cause, how == Departure::Died);
        }
    }

    /// `suspect` says whether the tasks that it holds may be why it is lost.
    pub(super) fn remove_device(&mut self, id: DeviceId, cause: &str, suspect: bool) {
        let largest = self.largest_workers();
        let Some(device) = self.devices.remove(&id) else { return };
        self.index.remove(id, &device);
        device.recent.iter().for_each(|&job| self.forget_device_in(job, id));
        for task in device.queue.iter().filter(|task| task.standing == Standing::Wanted) {
            match task.purpose {
                Purpose::Check(trial) => self.requeue_check(task.job, task.stage, trial, suspect),
                _ => self.retry(task, false, cause.to_owned()),
            }
        }
        self.write_off(id, largest);
    }

    /// Stops counting on a device that has gone, drains or is stuck. `largest` is from before.
    pub(super) fn write_off(&mut self, id: DeviceId, largest: Largest) {
        let jobs = self.devices.get_mut(&id).map(|device| std::mem::take(&mut device.recent));
        jobs.into_iter().flatten().for_each(|job| self.forget_device_in(job, id));
        if let Some(&owner) = self.reserved.get(&id.worker) {
            if self.jobs.get(&owner).is_some_and(|job| job.clearing == Some(id.worker)) {
                self.stop_clearing(owner);
            }
            self.release(id.worker);
        }
        self.regroup(id.worker, largest);
    }

    /// Sets the kinds of a worker's devices, after it has lost a GPU or has one back.
    pub(super) fn regroup(&mut self, worker: WorkerId, largest: Largest) {
        let own = || self.devices.range(devices_of(worker));
        let has_gpu = own().any(|(_, device)| device.is_gpu() && device.is_usable());
        let kind = |device: &Device| Kind::of(device.role, has_gpu, device.kind.allows_exec);
        let changed = own().filter(|(_, device)| device.kind != kind(device));
        for id in changed.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.change(id, |device| device.kind = kind(device));
        }
        self.wake_worker(worker);
        // Smaller workers may now try the stages that none has the memory for.
        if self.largest_workers().into_iter().zip(largest).any(|(now, before)| now < before) {
            self.woken.devices.extend(self.index.devices_with_room());
        }
    }
}
