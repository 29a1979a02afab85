//! Made-up workers: how they run tasks, and how they come and go.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use rand::Rng;
use skerry_api::{Failure, UnitOutput};
use skerry_proto::JOBS_KEPT;
use skerry_proto::internal::Role;

use super::hub::output;
use super::{Happening, LATENCY, LEASE, World, seconds};
use crate::ids::{DeviceId, JobId, TaskId, WorkerId};
use crate::index::devices_of;
use crate::{Departure, Event};

/// How long a running task takes to notice that it is cancelled.
const STOPPING: Duration = Duration::from_millis(5);

/// How a made-up device behaves.
#[derive(Clone, Copy)]
pub struct Model {
    pub role: Role,
    pub threads: u32,
    /// The first device's is its worker's.
    pub memory_bytes: u64,
    /// Likewise.
    pub allows_exec: bool,
    pub cost_per_second: f64,
    /// Added to a task of a job whose blocks it does not hold, as for building an index.
    pub setup_seconds: f64,
    /// Added to every task.
    pub task_seconds: f64,
    /// A task of fewer units leaves part of the device idle, and takes as long as so many.
    pub width: usize,
    /// Each task's time varies by this part, either way.
    pub spread: f64,
    /// The share of its tasks that give wrong outputs.
    pub error_rate: f64,
    pub hang: Option<Hang>,
}

#[derive(Clone, Copy)]
pub struct Hang {
    /// The share of tasks that hang.
    pub rate: f64,
    /// `None` is for ever.
    pub lasts: Option<Duration>,
    pub heeds_cancel: bool,
}

impl Model {
    pub const fn cpu(cost_per_second: f64) -> Self {
        Self {
            role: Role::Cpu,
            threads: 1,
            memory_bytes: 0,
            allows_exec: false,
            cost_per_second,
            setup_seconds: 0.0,
            task_seconds: 1e-4,
            width: 1,
            spread: 0.1,
            error_rate: 0.0,
            hang: None,
        }
    }

    pub const fn gpu(cost_per_second: f64) -> Self {
        Self { role: Role::Gpu, task_seconds: 2e-3, width: 4, ..Self::cpu(cost_per_second) }
    }
}

/// What may befall a worker.
#[derive(Clone, Copy)]
pub enum Fate {
    /// It is gone at once, and perhaps another starts in its place.
    Goes { how: Departure, replaced: bool },
    /// It finishes its tasks, and goes after a while.
    Drains(Duration, Departure),
    /// It goes on working, and connects again after a while.
    Cut(Duration),
}

pub struct SimulatedTask {
    pub id: TaskId,
    pub job: JobId,
    pub stage: usize,
    pub units: Range<u32>,
    pub cancelled: bool,
    /// When its blocks will have come.
    pub ready_at: Duration,
}

pub struct SimulatedDevice {
    model: Model,
    queue: VecDeque<SimulatedTask>,
    busy_since: Duration,
    /// From the least recently used.
    set_up_for: Vec<JobId>,
    /// Whether the running task will not stop.
    deaf: bool,
    /// When its latest report arrives.
    reported_at: Duration,
    pub draining: bool,
}

impl World {
    pub fn add_worker(&mut self, delay: Duration, models: &[Model]) -> WorkerId {
        let worker = self.connect(delay, (0..).zip(models.iter().copied()).collect());
        self.processes.insert(worker, worker);
        worker
    }

    fn connect(&mut self, delay: Duration, models: Vec<(u32, Model)>) -> WorkerId {
        let worker = WorkerId(self.planned);
        for &(index, model) in &models {
            let (queue, busy_since, set_up_for, deaf, reported_at, draining) = Default::default();
            let device = SimulatedDevice {
                model,
                queue,
                busy_since,
                set_up_for,
                deaf,
                reported_at,
                draining,
            };
            self.devices.insert(DeviceId { worker, index }, device);
            self.models.insert(DeviceId { worker, index }, model);
        }
        let memory_bytes = models.first().map_or(0, |(_, model)| model.memory_bytes);
        let allows_exec = models.first().is_some_and(|(_, model)| model.allows_exec);
        let devices = models.iter().map(|(index, it)| (*index, it.role, it.threads)).collect();
        self.plan(
            delay,
            Happening::Event(Event::WorkerJoined { worker, devices, memory_bytes, allows_exec }),
        );
        worker
    }

    pub fn queue_task(&mut self, id: DeviceId, task: SimulatedTask) {
        let Some(device) = self.devices.get_mut(&id) else { return };
        device.queue.push_back(task);
        if device.queue.len() == 1 {
            self.start_task(id);
        }
    }

    fn start_task(&mut self, id: DeviceId) {
        let device = self.devices.get_mut(&id).unwrap();
        let (Some(task), model) = (device.queue.front(), device.model) else { return };
        let (job, name) = (&self.jobs[&task.job], task.id);
        let stage = &job.stages[task.stage];
        let barred = if stage.gpu.is_some() { Role::Host } else { Role::Gpu };
        assert_ne!(model.role, barred, "a device was given a stage that it may not run");
        assert!(model.allows_exec || stage.needs.exec_time.is_none(), "code ran without leave");
        (device.busy_since, device.deaf) = (self.now, false);
        if task.cancelled {
            return self
                .plan(Duration::ZERO, Happening::End { device: id, task: name, whole: false });
        }
        let cost: u64 = task.units.clone().map(|unit| stage.costs[unit as usize]).sum();
        let waste = (model.width as f64 / task.units.len() as f64).max(1.0);
        let pace = 1.0 + model.spread * self.random.random_range(-1.0..1.0);
        let mut time =
            seconds(model.task_seconds + waste * cost as f64 / model.cost_per_second * pace);
        time += task.ready_at.saturating_sub(self.now);
        let is_set_up = device.set_up_for.extract_if(.., |job| *job == task.job).count() > 0;
        device.set_up_for.push(task.job);
        device.set_up_for.drain(..device.set_up_for.len().saturating_sub(JOBS_KEPT));
        if !is_set_up {
            time += seconds(model.setup_seconds);
        }
        let poison = job.poison.as_ref().filter(|(stage, units, _)| {
            *stage == task.stage && task.units.clone().any(|unit| units.contains(&unit))
        });
        let hang = model.hang.filter(|hang| self.random.random_bool(hang.rate));
        device.deaf = hang.is_some_and(|hang| !hang.heeds_cancel);
        let end = Happening::End { device: id, task: name, whole: true };
        match (poison, hang) {
            (Some(_), _) => self.plan(time / 2, Happening::Poison(id, name)),
            (_, Some(hang)) => {
                self.note("hung task");
                hang.lasts.into_iter().zip([end]).for_each(|(it, end)| self.plan(time + it, end));
            }
            _ => self.plan(time, end),
        }
        if !is_set_up {
            self.note("setup");
        }
    }

    pub fn cancel_task(&mut self, worker: WorkerId, task: TaskId) {
        let found = self.devices.range_mut(devices_of(worker)).find_map(|(&id, device)| {
            let place = device.queue.iter().position(|held| held.id == task)?;
            device.queue[place].cancelled = true;
            Some((id, place, device.deaf))
        });
        if let Some((device, 0, false)) = found {
            self.note("stopped task");
            self.plan(STOPPING, Happening::End { device, task, whole: false });
        }
    }

    fn outputs(&mut self, id: DeviceId, task: &SimulatedTask) -> Vec<UnitOutput> {
        let error_rate = self.models[&id].error_rate;
        let is_wrong = error_rate > 0.0 && self.random.random_bool(error_rate);
        let tally = if is_wrong { self.random.random_range(1..u64::MAX >> 20) } else { 0 };
        let output = |unit| UnitOutput { tally, ..output(task.job, task.stage, unit) };
        task.units.clone().map(output).collect()
    }

    pub fn end_task(&mut self, id: DeviceId, task: TaskId, whole: bool) {
        let Some(device) = self.devices.get_mut(&id) else { return };
        let Some(task) = device.queue.pop_front_if(|front| front.id == task) else { return };
        let (busy, earlier) = (self.now - device.busy_since, device.reported_at);
        self.longest_task = self.longest_task.max(busy);
        let mut delay = Duration::ZERO;
        let outcome = if !whole {
            Err(Failure::Cancelled)
        } else if self.random.random_bool(self.failure_rate) {
            Err(Failure::Transient("a disk failed.".into()))
        } else {
            delay = self.transfer(self.jobs[&task.job].bytes(task.units.clone()).1, true);
            Ok(self.outputs(id, &task))
        };
        let reported_at = earlier.max(self.now + delay + LATENCY);
        self.devices.get_mut(&id).unwrap().reported_at = reported_at;
        let event = Event::TaskEnded { worker: id.worker, task: task.id, busy, outcome };
        self.plan(reported_at - self.now, Happening::Report(task.stage, event));
        self.start_task(id);
    }

    pub fn retire(&mut self, device: DeviceId) {
        let Some(lost) = self.devices.remove(&device) else { return };
        let suspect = lost.queue.front().map(|task| task.id);
        let event = Event::DeviceRetired { device, suspect, cause: String::new() };
        self.plan(LATENCY, Happening::Event(event));
    }

    pub fn poison(&mut self, id: DeviceId, task: TaskId) {
        let running = self.devices.get(&id).and_then(|device| device.queue.front());
        let Some(running) = running.filter(|running| running.id == task) else { return };
        let how = self.jobs[&running.job].poison.as_ref().unwrap().2;
        let (&process, _) = self.processes.iter().find(|(_, now)| **now == id.worker).unwrap();
        self.note("poisoned worker");
        self.befall(process, Fate::Goes { how, replaced: self.restarts });
    }

    pub fn befall(&mut self, process: WorkerId, fate: Fate) {
        let worker = self.processes[&process];
        if self.scheduler.devices.range(devices_of(worker)).next().is_none() {
            return;
        }
        if let Fate::Drains(time, how) = fate {
            self.note("draining worker");
            self.plan(LATENCY, Happening::Event(Event::WorkerDraining { worker }));
            return self.plan(time, Happening::Fate(process, Fate::Goes { how, replaced: false }));
        }
        let lost: Vec<_> = self.devices.extract_if(devices_of(worker), |_, _| true).collect();
        let models: Vec<_> = lost.iter().map(|(id, device)| (id.index, device.model)).collect();
        // A worker that falls silent is given tasks until its lease runs out.
        let (what, how, noticed) = match fate {
            _ if lost.is_empty() => return,
            Fate::Goes { how: how @ Departure::Silent, .. } => ("silent worker", how, LEASE),
            Fate::Goes { how: how @ Departure::Left, .. } => ("worker that left", how, LATENCY),
            Fate::Goes { how, .. } => {
                ("dead worker", how, LATENCY * self.random.random_range(1..50))
            }
            _ => ("cut link", Departure::Died, LATENCY * self.random.random_range(1..2000)),
        };
        self.note(what);
        self.plan(noticed, Happening::Event(Event::WorkerLeft { worker, how }));
        let next = match fate {
            Fate::Goes { replaced: true, .. } => self.connect(noticed + seconds(1.0), models),
            Fate::Cut(time) => {
                self.plan(time, Happening::Event(Event::WorkerReturned { earlier: worker }));
                let next = self.connect(time, models);
                lost.into_iter().for_each(|(id, device)| self.offer(time, id, next, device));
                next
            }
            _ => return,
        };
        self.processes.insert(process, next);
    }

    /// Offers what a device was running when its link was cut.
    fn offer(&mut self, delay: Duration, id: DeviceId, worker: WorkerId, old: SimulatedDevice) {
        let is_harmless =
            |task: &&SimulatedTask| self.offers && self.jobs[&task.job].poison.is_none();
        let Some(task) = old.queue.front().filter(is_harmless) else { return };
        let (device, outputs) = (DeviceId { worker, ..id }, self.outputs(id, task));
        let (job, first_unit, busy) =
            (task.job, task.units.start, self.now - old.busy_since + delay);
        let event = Event::Offered { job, device, first_unit, busy, outputs };
        self.plan(delay, Happening::Report(task.stage, event));
    }
}
