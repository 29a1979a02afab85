//! Workers as they join, drain, leave and lose devices.

use std::collections::{BTreeMap, HashMap};

use skerry_process::console::printable;
use skerry_proto::internal::to_worker::Message;
use skerry_proto::v1;
use skerry_scheduler::{Departure, Event};

use super::{Core, HubError, Member};
use crate::ids::{DeviceId, TaskId, WorkerId};

const CONNECTIONS_REMEMBERED: usize = 20_000;

/// Which worker process made which of the latest connections.
#[derive(Default)]
pub struct Processes {
    of_connection: BTreeMap<WorkerId, u64>,
    latest: HashMap<u64, WorkerId>,
}

impl Processes {
    fn add(&mut self, worker: WorkerId, instance: u64) {
        self.of_connection.insert(worker, instance);
        self.latest.insert(instance, worker);
        if self.of_connection.len() > CONNECTIONS_REMEMBERED
            && let Some((oldest, instance)) = self.of_connection.pop_first()
            && self.latest.get(&instance) == Some(&oldest)
        {
            self.latest.remove(&instance);
        }
    }
}

impl Core {
    pub fn join(&mut self, mut member: Member) -> Result<WorkerId, HubError> {
        if self.stopping {
            return Err(HubError::Stopping);
        }
        if let Some(&earlier) = self.processes.latest.get(&member.instance) {
            // It may have noticed a half-open link before this end did.
            self.leave(earlier, Departure::Silent);
            self.apply(Event::WorkerReturned { earlier });
        }
        self.members_ever += 1;
        let worker = WorkerId(self.members_ever);
        self.processes.add(worker, member.instance);
        member.view.id = worker.0;
        for (index, device) in (0..).zip(&mut member.view.devices) {
            if let Some(cause) = self.distrusted.get(&(member.instance, index)) {
                device.retired.clone_from(cause);
            }
        }
        let v1::Worker { host, pid, memory_bytes, allows_exec, .. } = &member.view;
        tracing::info!("worker {} joined: process {pid} on {}", worker.0, printable(host));
        let devices = member.working_devices().collect();
        let event = Event::WorkerJoined {
            worker,
            devices,
            memory_bytes: *memory_bytes,
            allows_exec: *allows_exec,
        };
        self.members.insert(worker, member);
        self.apply(event);
        self.review_all();
        Ok(worker)
    }

    pub fn drain(&mut self, worker: WorkerId) {
        if let Some(member) = self.members.get_mut(&worker) {
            tracing::info!("worker {} is draining", worker.0);
            member.view.draining = true;
            self.apply(Event::WorkerDraining { worker });
        }
    }

    pub fn leave(&mut self, worker: WorkerId, how: Departure) {
        let Some(Member { view, .. }) = self.members.remove(&worker) else { return };
        let cause = match how {
            _ if self.stopping => return,
            Departure::Left => None,
            Departure::Died => Some("its process died, or its connection was cut"),
            Departure::Silent => Some("it fell silent"),
        };
        if let Some(cause) = cause {
            self.history.counters.workers_lost += 1;
            let v1::Worker { id, pid, host, .. } = view;
            self.history
                .note(None, format!("worker {id} was lost: {cause} (process {pid} on {host})."));
        } else {
            tracing::info!("worker {} left", worker.0);
        }
        self.apply(Event::WorkerLeft { worker, how });
        self.review_all();
    }

    pub fn send(&mut self, worker: WorkerId, message: Message) {
        if let Some(member) = self.members.get_mut(&worker) {
            member.send(message);
        }
    }

    /// Gives a device no more work, and warns every job that is under way.
    pub fn retire(&mut self, device: DeviceId, cause: String, suspect: Option<TaskId>) {
        let member = self.members.get_mut(&device.worker);
        let Some(warning) = member.and_then(|member| member.retire(device.index, cause)) else {
            return;
        };
        self.history.counters.devices_retired += 1;
        self.history.note(None, warning.clone());
        self.warn_all(&warning);
        self.apply(Event::DeviceRetired { device, suspect, cause: warning });
        self.review_all();
    }

    /// Retires a device that gave wrong outputs, and has all that it gave computed again.
    pub(super) fn distrust(&mut self, device: DeviceId, cause: String) {
        let present = self.members.get(&device.worker).map(|member| &member.instance);
        let Some(&instance) = present.or(self.processes.of_connection.get(&device.worker)) else {
            return;
        };
        let worker = self.processes.latest.get(&instance).copied().unwrap_or(device.worker);
        let (key, device) = ((instance, device.index), DeviceId { worker, ..device });
        self.distrusted.insert(key, cause.clone());
        let mut ended = Vec::new();
        for (&job, record) in &mut self.jobs {
            match &record.manifest.ending {
                // One that is replaying may have rows of the device that it has not counted yet.
                None => record.space.raise_alarm(),
                Some(ending)
                    if ending.outcome.is_ok() && record.effort.devices.contains_key(&key) =>
                {
                    record.warn(format!(
                        "a device that worked on this job was later retired: {cause} \
                         The results may be wrong, so submit the job again."
                    ));
                    record.manifest.serial += 1;
                    ended.push(job);
                }
                Some(_) => {}
            }
        }
        self.retire(device, cause, None);
        for job in ended {
            self.unsaved.push(job);
            self.history.note(Some(job), format!("job {job} is done, but used a faulty device."));
        }
    }

    pub fn all_workers(&self) -> Vec<v1::Worker> {
        self.members.iter().map(|(&worker, member)| self.worker_view(worker, member)).collect()
    }
}
