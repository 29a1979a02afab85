//! Seeded runs of the scheduler against made-up workers, in made-up time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use skerry_api::{Failure, UnitOutput};

use super::tests::stage;
use super::{Action, Event, Scheduler};
use crate::ids::{DeviceId, JobId, TaskId, WorkerId};

/// Each way, and in order.
const LATENCY: Duration = Duration::from_millis(1);

enum Happening {
    /// An event reaches the scheduler.
    Event(Event),
    /// An action reaches a worker.
    Run(DeviceId, SimulatedTask),
    Cancel(TaskId),
    /// A device finishes the task at the front of its queue.
    Finish(DeviceId, Duration),
    Death(WorkerId),
}

struct SimulatedTask {
    id: TaskId,
    job: JobId,
    stage: usize,
    units: Range<u32>,
    cancelled: bool,
}

struct SimulatedDevice {
    cost_per_second: f64,
    queue: VecDeque<SimulatedTask>,
}

#[derive(Default)]
struct SimulatedJob {
    /// Each stage's costs.
    stages: Vec<Vec<u64>>,
    stages_done: usize,
    units_counted: usize,
    ending: Option<(Duration, Result<(), Failure>)>,
}

struct World {
    random: ChaCha8Rng,
    now: Duration,
    agenda: BTreeMap<(Duration, u64), Happening>,
    planned: u64,
    scheduler: Scheduler,
    devices: BTreeMap<DeviceId, SimulatedDevice>,
    jobs: BTreeMap<JobId, SimulatedJob>,
    failure_rate: f64,
    retried: usize,
    longest_task: Duration,
}

fn output(job: JobId, stage: usize, unit: u32) -> UnitOutput {
    UnitOutput { note: format!("{job} {stage} {unit}").into_bytes(), ..UnitOutput::default() }
}

impl World {
    fn new(seed: u64) -> Self {
        Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            now: Duration::ZERO,
            agenda: BTreeMap::new(),
            planned: 0,
            scheduler: Scheduler::default(),
            devices: BTreeMap::new(),
            jobs: BTreeMap::new(),
            failure_rate: 0.0,
            retried: 0,
            longest_task: Duration::ZERO,
        }
    }

    fn plan(&mut self, delay: Duration, happening: Happening) {
        self.planned += 1;
        self.agenda.insert((self.now + delay, self.planned), happening);
    }

    fn add_worker(&mut self, delay: Duration, speeds: &[f64]) -> WorkerId {
        let worker = WorkerId(self.planned);
        for (index, &cost_per_second) in (0..).zip(speeds) {
            let device = SimulatedDevice { cost_per_second, queue: VecDeque::new() };
            self.devices.insert(DeviceId { worker, index }, device);
        }
        let event = Event::WorkerJoined { worker, devices: speeds.len() as u32, memory_bytes: 0 };
        self.plan(delay, Happening::Event(event));
        worker
    }

    fn add_job(&mut self, delay: Duration, stages: Vec<Vec<u64>>) -> JobId {
        let job = JobId(self.jobs.len() as u32);
        self.jobs.insert(job, SimulatedJob { stages, ..SimulatedJob::default() });
        self.next_stage(delay, job);
        job
    }

    /// Stage names alternate, as in a search that evolves and merges by turns.
    fn next_stage(&mut self, delay: Duration, id: JobId) {
        let job = self.jobs.get_mut(&id).unwrap();
        let event = match job.stages.get(job.stages_done) {
            Some(costs) => {
                let name = ["evolve", "merge"][job.stages_done % 2];
                Event::StageStarted { job: id, stage: stage(name, costs) }
            }
            None => {
                job.ending = Some((self.now, Ok(())));
                Event::JobEnded { job: id }
            }
        };
        self.plan(delay, Happening::Event(event));
    }

    fn run(&mut self) {
        while let Some(((now, _), happening)) = self.agenda.pop_first() {
            self.now = now;
            match happening {
                Happening::Event(event) => self.deliver(event),
                Happening::Run(id, task) => {
                    let Some(device) = self.devices.get_mut(&id) else { continue };
                    device.queue.push_back(task);
                    if device.queue.len() == 1 {
                        self.start_task(id);
                    }
                }
                Happening::Cancel(id) => {
                    let tasks = self.devices.values_mut().flat_map(|device| &mut device.queue);
                    tasks.for_each(|task| task.cancelled |= task.id == id);
                }
                Happening::Finish(device, busy) => self.finish_task(device, busy),
                Happening::Death(worker) => {
                    self.devices.retain(|device, _| device.worker != worker);
                    // A worker that falls silent is given tasks until its keepalive runs out.
                    let noticed = LATENCY * self.random.random_range(1..5000);
                    let on_purpose = self.random.random_ratio(1, 3);
                    self.plan(noticed, Happening::Event(Event::WorkerLeft { worker, on_purpose }));
                }
            }
        }
        assert!(self.jobs.values().all(|job| job.ending.is_some()), "a job hangs");
        assert!(self.scheduler.jobs.is_empty());
        assert!(self.scheduler.devices.values().all(|device| device.queue.is_empty()));
    }

    fn start_task(&mut self, id: DeviceId) {
        let device = &self.devices[&id];
        let Some(task) = device.queue.front() else { return };
        let costs = &self.jobs[&task.job].stages[task.stage];
        let cost: u64 = task.units.clone().map(|unit| costs[unit as usize]).sum();
        let seconds = cost as f64 / device.cost_per_second * self.random.random_range(0.9..1.1);
        let busy = match task.cancelled {
            true => Duration::ZERO,
            false => Duration::from_secs_f64(seconds + 1e-4),
        };
        self.longest_task = self.longest_task.max(busy);
        self.plan(busy, Happening::Finish(id, busy));
    }

    fn finish_task(&mut self, id: DeviceId, busy: Duration) {
        let Some(device) = self.devices.get_mut(&id) else { return };
        let task = device.queue.pop_front().unwrap();
        // A task that was cancelled while it ran may not have noticed.
        let outcome = if task.cancelled && (busy.is_zero() || self.random.random()) {
            Err(Failure::Cancelled)
        } else if self.random.random_bool(self.failure_rate) {
            Err(Failure::Transient("a disk failed.".into()))
        } else {
            Ok(task.units.map(|unit| output(task.job, task.stage, unit)).collect())
        };
        let event = Event::TaskEnded { worker: id.worker, task: task.id, busy, outcome };
        self.plan(LATENCY, Happening::Event(event));
        self.start_task(id);
    }

    fn deliver(&mut self, event: Event) {
        match &event {
            Event::StageStarted { job, .. } if self.jobs[job].ending.is_some() => return,
            Event::JobEnded { job } => {
                let cancelled = (self.now, Err(Failure::Cancelled));
                self.jobs.get_mut(job).unwrap().ending.get_or_insert(cancelled);
            }
            _ => {}
        }
        let actions = self.scheduler.apply(self.now, event);
        self.scheduler.check_invariants();
        actions.into_iter().for_each(|action| self.carry_out(action));
    }

    fn carry_out(&mut self, action: Action) {
        match action {
            Action::Run { device, task: id, job, units } => {
                assert!(self.jobs[&job].ending.is_none(), "an ended job was given a device");
                let stage = self.jobs[&job].stages_done;
                let task = SimulatedTask { id, job, stage, units, cancelled: false };
                self.plan(LATENCY, Happening::Run(device, task));
            }
            Action::Cancel { task, .. } => self.plan(LATENCY, Happening::Cancel(task)),
            Action::Counted { job, units, .. } => {
                self.jobs.get_mut(&job).unwrap().units_counted += units as usize;
            }
            Action::Retried { .. } => self.retried += 1,
            Action::StageDone { job: id, outputs } => {
                let job = self.jobs.get_mut(&id).unwrap();
                let units = job.stages[job.stages_done].len();
                let expected = (0..units as u32).map(|unit| output(id, job.stages_done, unit));
                assert_eq!(outputs, Vec::from_iter(expected));
                assert_eq!(std::mem::take(&mut job.units_counted), units);
                job.stages_done += 1;
                self.next_stage(LATENCY, id);
            }
            Action::JobFailed { job, failure } => {
                assert!(failure.to_string().contains("was tried 4 times"), "{failure}");
                let ending = &mut self.jobs.get_mut(&job).unwrap().ending;
                assert!(ending.replace((self.now, Err(failure))).is_none(), "a job ended twice");
            }
        }
    }

    fn seconds_taken(&self, job: JobId) -> f64 {
        let (ended, outcome) = self.jobs[&job].ending.as_ref().unwrap();
        assert_eq!(*outcome, Ok(()));
        ended.as_secs_f64()
    }
}

/// Workers come and go, tasks fail, and jobs of few or many stages overlap or are cancelled.
fn stormy_world(seed: u64) -> World {
    let mut world = World::new(seed);
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    let moment = |random: &mut ChaCha8Rng| Duration::from_millis(random.random_range(0..20_000));
    world.failure_rate = [0.0, 0.02, 0.2][random.random_range(0..3)];
    for survives in (0..random.random_range(1..8)).map(|worker| worker == 0) {
        let speeds = [1e3, 1e4, 1e5][random.random_range(0..3)..].to_vec();
        let joins = moment(&mut random);
        let worker = world.add_worker(joins, &speeds);
        if !survives {
            world.plan(joins + moment(&mut random), Happening::Death(worker));
        }
    }
    for _ in 0..random.random_range(1..7) {
        let (stages, units) = if random.random_ratio(1, 3) { (40, 8) } else { (3, 150) };
        let mut costs = || {
            let units = random.random_range(1..units);
            (0..units).map(|_| random.random_range(0..4000)).collect()
        };
        let stages = (0..stages).map(|_| costs()).collect();
        let starts = moment(&mut random);
        let job = world.add_job(starts, stages);
        if random.random_ratio(1, 6) {
            world.plan(starts + moment(&mut random), Happening::Event(Event::JobEnded { job }));
        }
    }
    world
}

#[test]
fn no_unit_is_lost_or_counted_twice_whatever_happens() {
    let (mut done, mut looped, mut cancelled, mut gave_up, mut retried) = (0, 0, 0, 0, 0);
    for seed in 0..300 {
        let mut world = stormy_world(seed);
        world.run();
        retried += world.retried;
        for job in world.jobs.values() {
            match job.ending.as_ref().unwrap().1 {
                Ok(()) if job.stages_done == 40 => looped += 1,
                Ok(()) => done += 1,
                Err(Failure::Cancelled) => cancelled += 1,
                Err(_) => gave_up += 1,
            }
        }
    }
    let seen = [done, looped, cancelled, gave_up, retried];
    assert!(seen.iter().all(|&count| count >= 20), "some fate was hardly tried: {seen:?}");
}

#[test]
fn devices_stay_busy_to_the_end_of_a_stage() {
    let even = vec![1000; 600];
    let growing: Vec<u64> = (0..120).map(|unit| 42 * (2 * unit + 1)).collect();
    for costs in [even, growing] {
        for speeds in [&[5e3, 5e3][..], &[1e3; 8], &[9e3, 2e3]] {
            let mut world = World::new(1);
            speeds.iter().for_each(|&speed| _ = world.add_worker(Duration::ZERO, &[speed]));
            let job = world.add_job(Duration::ZERO, vec![costs.clone()]);
            world.run();
            let ideal = costs.iter().sum::<u64>() as f64 / speeds.iter().sum::<f64>();
            let efficiency = ideal / world.seconds_taken(job);
            assert!(efficiency > 0.97, "{efficiency} on {speeds:?}");
        }
    }
}

#[test]
fn tasks_grow_to_about_five_seconds_and_no_further() {
    let mut world = World::new(1);
    world.add_worker(Duration::ZERO, &[1e3]);
    world.add_job(Duration::ZERO, vec![vec![100; 2000]]);
    world.run();
    assert!((4.0..6.5).contains(&world.longest_task.as_secs_f64()), "{:?}", world.longest_task);
}

#[test]
fn a_small_job_does_not_wait_for_a_large_one_and_equal_jobs_share() {
    let mut world = World::new(1);
    world.add_worker(Duration::ZERO, &[1e3]);
    let large = [(); 2].map(|()| world.add_job(Duration::ZERO, vec![vec![500; 1000]]));
    let small = world.add_job(Duration::from_secs(100), vec![vec![100; 20]]);
    world.run();
    assert!(world.seconds_taken(small) < 130.0, "{}", world.seconds_taken(small));
    assert!(large.iter().all(|&job| world.seconds_taken(job) > 950.0));
}
