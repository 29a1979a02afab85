//! The devices and their tasks, sorted in each way that an event needs, so that none visits all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range, RangeInclusive};
use std::time::Duration;

use super::device::{Device, QUEUE};
use super::kind::Kind;
use super::stage::StageRun;
use crate::ids::{DeviceId, JobId, TaskId, WorkerId};

const KINDS: usize = Kind::ALL.len();
pub const FIRST_DEVICE: DeviceId = DeviceId { worker: WorkerId(0), index: 0 };
pub const LAST_DEVICE: DeviceId = DeviceId { worker: WorkerId(u64::MAX), index: u32::MAX };

/// A device with room. Those with the most memory come first.
pub type Vacancy = (Reverse<u64>, DeviceId);

/// Follows from the devices alone. Each is taken out before it changes, and put back after.
#[derive(Debug, Default, PartialEq)]
pub struct Index {
    /// The usable devices of each kind, by their worker's memory.
    census: [BTreeMap<u64, Count>; KINDS],
    totals: [Count; KINDS],
    /// By the number of tasks held, and then by kind.
    vacancies: [[BTreeSet<Vacancy>; KINDS]; QUEUE],
    /// The tasks that answer for units, with their due times and places.
    held: BTreeSet<(JobId, Duration, DeviceId, usize)>,
    /// Those of them that have not begun: first of stages for CPUs, then of those for any device.
    waiting: [BTreeSet<(Duration, DeviceId)>; 2],
    /// The tasks that are not cancelled, by stage and first unit, with the end of their units.
    spans: BTreeMap<(u64, u32, TaskId), (u32, DeviceId)>,
    pub alarms: BTreeSet<(Duration, DeviceId)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Count {
    pub devices: usize,
    pub lanes: usize,
}

impl Count {
    fn plus(self, other: Self) -> Self {
        Self { devices: self.devices + other.devices, lanes: self.lanes + other.lanes }
    }

    fn minus(self, other: Self) -> Self {
        Self { devices: self.devices - other.devices, lanes: self.lanes - other.lanes }
    }
}

/// The usable devices that suit a stage.
#[derive(Clone, Copy)]
pub struct Suited {
    pub gpus: usize,
    pub all: Count,
}

fn set<T: Ord>(items: &mut BTreeSet<T>, item: T, present: bool) {
    _ = if present { items.insert(item) } else { items.remove(&item) };
}

impl Index {
    pub fn add(&mut self, id: DeviceId, device: &Device) {
        self.list(id, device, true);
    }

    pub fn remove(&mut self, id: DeviceId, device: &Device) {
        self.list(id, device, false);
    }

    fn list(&mut self, id: DeviceId, device: &Device, present: bool) {
        let (kind, memory) = (device.kind.index(), device.memory_bytes);
        if device.is_usable() {
            let one = Count { devices: 1, lanes: device.lanes() };
            let change = if present { Count::plus } else { Count::minus };
            self.totals[kind] = change(self.totals[kind], one);
            let count = self.census[kind].entry(memory).or_default();
            *count = change(*count, one);
            if count.devices == 0 {
                self.census[kind].remove(&memory);
            }
        }
        if device.has_room() {
            set(&mut self.vacancies[device.queue.len()][kind], (Reverse(memory), id), present);
        }
        if let Some(alarm) = device.alarm {
            set(&mut self.alarms, (alarm, id), present);
        }
        for (place, task) in device.queue.iter().enumerate() {
            let span = (task.stage, task.units.start, task.id);
            if !present {
                self.spans.remove(&span);
            } else if !task.is_cancelled() {
                self.spans.insert(span, (task.units.end, id));
            }
            if task.answers() {
                set(&mut self.held, (task.job, task.due, id, place), present);
                if place > 0 {
                    set(&mut self.waiting[usize::from(task.suits_gpu)], (task.due, id), present);
                }
            }
        }
    }

    pub fn has_usable_device(&self) -> bool {
        self.totals.iter().any(|count| count.devices > 0)
    }

    /// The most memory that the worker of a usable device of one kind has.
    pub fn most_memory(&self, kind: Kind) -> Option<u64> {
        self.census[kind.index()].last_key_value().map(|(&memory, _)| memory)
    }

    /// The memory with which a device of one kind may run a stage. Needs are estimates, so where
    /// no worker has enough, those with the most may try.
    pub fn least_memory(&self, kind: Kind, stage: &StageRun) -> Option<u64> {
        let needed = kind.needs(stage)?;
        // A second index adds too little speed to be worth any risk.
        if kind.only_helps(stage) || self.most_memory(kind) >= Some(needed) {
            return Some(needed);
        }
        let able = Kind::ALL.into_iter().filter(|other| other.needs(stage).is_some());
        Some(able.filter_map(|other| self.most_memory(other)).max()?.min(needed))
    }

    pub fn suits(&self, device: &Device, stage: &StageRun) -> bool {
        let least = self.least_memory(device.kind, stage);
        device.is_usable() && least.is_some_and(|least| device.memory_bytes >= least)
    }

    pub fn suited(&self, stage: &StageRun) -> Suited {
        let count = |kind: Kind| {
            let total = Some(self.totals[kind.index()]).filter(|total| total.devices > 0)?;
            let too_small = self.census[kind.index()].range(..self.least_memory(kind, stage)?);
            Some(too_small.fold(total, |left, (_, &count)| left.minus(count)))
        };
        let counts = Kind::ALL.map(|kind| count(kind).unwrap_or_default());
        let all = counts.into_iter().fold(Count::default(), Count::plus);
        Suited { gpus: counts[Kind::GPU.index()].devices, all }
    }

    /// The next device of a kind that holds so many tasks, and may have another.
    pub fn vacancy(&self, held: usize, kind: Kind, after: Option<Vacancy>) -> Option<Vacancy> {
        let from = after.map_or(Bound::Unbounded, Bound::Excluded);
        self.vacancies[held][kind.index()].range((from, Bound::Unbounded)).next().copied()
    }

    pub fn devices_with_room(&self) -> impl Iterator<Item = DeviceId> {
        self.vacancies.iter().flatten().flatten().map(|&(_, id)| id)
    }

    /// Where a job's units are held, from the task that is due first.
    pub fn held(
        &self,
        job: JobId,
        due: RangeInclusive<Duration>,
    ) -> impl DoubleEndedIterator<Item = (DeviceId, usize)> + Clone {
        let range = (job, *due.start(), FIRST_DEVICE, 0)..=(job, *due.end(), LAST_DEVICE, QUEUE);
        self.held.range(range).map(|&(_, _, holder, place)| (holder, place))
    }

    /// The devices that hold a task which has not begun, from the one that is due last.
    pub fn waiting(&self, suits_gpu: bool) -> impl Iterator<Item = DeviceId> {
        let waiting = self.waiting[usize::from(suits_gpu)].iter();
        waiting.rev().map(|&(_, holder)| holder)
    }

    /// A stage's tasks that are not cancelled, and whose first unit lies in `starts`.
    pub fn spans(
        &self,
        stage: u64,
        starts: Range<u32>,
    ) -> impl Iterator<Item = (DeviceId, TaskId, Range<u32>)> {
        let range = (stage, starts.start, TaskId(0))..(stage, starts.end, TaskId(0));
        self.spans.range(range).map(|(&(_, start, task), &(end, id))| (id, task, start..end))
    }
}

pub fn devices_of(worker: WorkerId) -> RangeInclusive<DeviceId> {
    DeviceId { worker, index: 0 }..=DeviceId { worker, index: u32::MAX }
}
