//! The scheduler's rules, one at a time.

mod barring;
mod events;
mod exec;

use skerry_api::{GpuUse, Needs, TallyLimit};
use skerry_proto::internal::Role;

use super::*;
use crate::ids::TaskId;

const JOB: JobId = JobId(7);

pub fn stage(name: &str, costs: &[u64]) -> Stage {
    Stage {
        name: name.into(),
        costs: costs.to_vec(),
        cost_unit: "steps".into(),
        ..Stage::default()
    }
}

pub fn gpu_stage(name: &str, costs: &[u64]) -> Stage {
    Stage { gpu: Some(GpuUse { memory_bytes: 0, batch_units: 16 }), ..stage(name, costs) }
}

/// A task as its worker was given it, with the index of its device.
#[derive(Clone, Debug)]
struct Given(WorkerId, TaskId, Range<u32>, u32);

#[derive(Default)]
struct Bench {
    scheduler: Scheduler,
    given: Vec<Given>,
    now: Duration,
}

impl Bench {
    /// Gives the actions other than `Run`, which go to `given`.
    fn apply(&mut self, event: Event) -> Vec<Action> {
        let mut actions = self.scheduler.apply(self.now, event);
        self.scheduler.check_invariants();
        for run in actions.extract_if(.., |action| matches!(action, Action::Run { .. })) {
            let Action::Run { device, task, units, .. } = run else { unreachable!() };
            self.given.push(Given(device.worker, task, units, device.index));
        }
        actions
    }

    fn join(&mut self, worker: u64, memory_bytes: u64) -> Vec<Action> {
        self.join_with(worker, memory_bytes, &[Role::Cpu])
    }

    fn join_with(&mut self, worker: u64, memory_bytes: u64, roles: &[Role]) -> Vec<Action> {
        let devices = (0..).zip(roles).map(|(index, &role)| (index, role, 1)).collect();
        self.apply(Event::WorkerJoined {
            worker: WorkerId(worker),
            devices,
            memory_bytes,
            allows_exec: false,
        })
    }

    fn retire(&mut self, worker: u64, index: u32) -> Vec<Action> {
        let device = DeviceId { worker: WorkerId(worker), index };
        self.apply(Event::DeviceRetired { device, suspect: None, cause: String::new() })
    }

    fn devices_given_tasks(&self) -> Vec<u32> {
        self.given.iter().map(|given| given.3).collect()
    }

    fn start(&mut self, stage: Stage) -> Vec<Action> {
        self.apply(Event::StageStarted { job: JOB, priority: 0, stage, done: Vec::new() })
    }

    fn end(&mut self, given: usize, outcome: Result<Vec<UnitOutput>, Failure>) -> Vec<Action> {
        let Given(worker, task, ..) = self.given[given];
        self.apply(Event::TaskEnded { worker, task, busy: Duration::from_secs(1), outcome })
    }

    /// Every unit has a tally of 1.
    fn finish(&mut self, given: usize) -> Vec<Action> {
        let output = UnitOutput { tally: 1, ..UnitOutput::default() };
        self.end(given, Ok(vec![output; self.given[given].2.len()]))
    }

    fn workers_given_tasks(&self) -> Vec<u64> {
        self.given.iter().map(|given| given.0.0).collect()
    }
}

fn failure(actions: &[Action]) -> Option<&Failure> {
    actions.iter().find_map(|action| match action {
        Action::JobFailed { failure, .. } => Some(failure),
        _ => None,
    })
}

#[test]
fn a_job_waits_for_a_worker_which_then_holds_two_tasks() {
    let mut bench = Bench::default();
    assert!(bench.start(stage("a", &[1; 9])).is_empty() && bench.given.is_empty());
    bench.join(1, 0);
    assert_eq!(bench.workers_given_tasks(), [1, 1]);
}

#[test]
fn single_threaded_units_are_shared_out_by_threads() {
    let mut bench = Bench::default();
    for (worker, threads) in [(WorkerId(1), 6), (WorkerId(2), 2)] {
        let devices = vec![(0, Role::Cpu, threads)];
        bench.apply(Event::WorkerJoined { worker, devices, memory_bytes: 0, allows_exec: false });
    }
    bench.start(Stage { single_threaded: true, ..stage("a", &[1; 4]) });
    assert_eq!(Vec::from_iter(bench.given.iter().map(|given| given.2.clone())), [0..3, 3..4]);
}

#[test]
fn a_waiting_task_moves_to_an_idle_worker_and_counts_once() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.start(stage("a", &[1, 1]));
    assert_eq!(bench.join(2, 0), [Action::Cancel { worker: WorkerId(1), task: bench.given[1].1 }]);
    assert_eq!((bench.given[2].0, bench.given[2].2.clone()), (WorkerId(2), 1..2));

    // The first worker had finished the task before it heard.
    assert!(matches!(
        bench.finish(1)[..],
        [Action::Counted { units: 1, .. }, Action::Cancel { worker: WorkerId(2), .. }]
    ));
    assert!(matches!(bench.finish(2)[..], [Action::Counted { units: 0, .. }]));
    assert!(bench.finish(2).is_empty());
    assert!(matches!(bench.finish(0)[..], [_, Action::StageDone { .. }]));
}

#[test]
fn a_unit_that_kills_workers_fails_its_job_but_leaving_on_purpose_never_does() {
    let mut bench = Bench::default();
    bench.start(stage("a", &[1]));
    for worker in 0..10 + u64::from(ATTEMPTS) {
        bench.join(worker, 0);
        let left = Event::WorkerLeft {
            worker: WorkerId(worker),
            how: if worker < 10 { Departure::Left } else { Departure::Died },
        };
        let is_last = worker == 9 + u64::from(ATTEMPTS);
        assert_eq!(failure(&bench.apply(left)).is_some(), is_last);
    }
}

#[test]
fn bad_input_is_not_retried_and_stops_the_other_tasks() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.start(stage("a", &[1; 5]));
    let bad = Failure::Input("bad.".into());
    let cancel = Action::Cancel { worker: WorkerId(1), task: bench.given[1].1 };
    assert_eq!(
        bench.end(0, Err(bad.clone())),
        [cancel, Action::JobFailed { job: JOB, failure: bad }]
    );
    assert!(bench.finish(1).is_empty());
    assert_eq!(bench.given.len(), 2);
}

#[test]
fn a_job_ends_as_soon_as_its_tally_is_over_the_limit() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    let limit = Some(TallyLimit { most: 1, message: "too many.".into() });
    bench.start(Stage { limit, ..stage("a", &[1; 5]) });
    assert_eq!(failure(&bench.finish(0)), None);
    assert_eq!(failure(&bench.finish(1)), Some(&Failure::Input("too many.".into())));
}

#[test]
fn a_workload_that_breaks_its_contract_fails_its_job() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    assert!(matches!(failure(&bench.start(stage("a", &[]))), Some(Failure::Fatal(_))));
    bench.start(stage("a", &[1]));
    assert!(matches!(failure(&bench.end(0, Ok(Vec::new()))), Some(Failure::Fatal(_))));
}

#[test]
fn a_stage_goes_to_workers_with_enough_memory_or_else_to_the_largest() {
    let mut bench = Bench::default();
    for (worker, memory) in [(1, 10), (2, 20), (3, 40)] {
        bench.join(worker, memory);
    }
    let needs = Needs { memory_bytes: 30, ..Needs::default() };
    bench.start(Stage { needs, ..stage("a", &[1; 9]) });
    bench.apply(Event::WorkerLeft { worker: WorkerId(3), how: Departure::Left });
    assert_eq!(bench.workers_given_tasks(), [3, 3, 2, 2]);
}

#[test]
fn a_stage_that_recurs_starts_at_its_known_speed() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    for (name, costs, first_task) in [("a", &[1000][..], 1), ("b", &[1], 1), ("a", &[10; 400], 100)]
    {
        bench.given.clear();
        bench.start(stage(name, costs));
        assert_eq!(bench.given[0].2.len(), first_task);
        bench.finish(0);
    }
}

#[test]
fn a_stage_runs_only_on_devices_whose_role_allows_it() {
    for (cpu, beside_gpu, alone) in
        [(Role::Cpu, true, true), (Role::Standby, false, true), (Role::Host, false, false)]
    {
        let mut bench = Bench::default();
        bench.join_with(1, 0, &[cpu, Role::Gpu]);
        bench.start(stage("read", &[1]));
        bench.finish(0);
        bench.start(gpu_stage("score", &[1; 999]));
        assert_eq!(bench.devices_given_tasks(), [0, 1, 1], "the GPU goes first");
        bench.finish(1);
        assert_eq!(bench.devices_given_tasks()[1..].contains(&0), beside_gpu);
        bench.retire(1, 1);
        assert_eq!(bench.devices_given_tasks()[1..].contains(&0), alone);
    }
}

#[test]
fn a_gpu_starts_on_a_batch_of_costly_units_and_a_cpu_on_one_cheap_unit() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.join_with(2, 0, &[Role::Host, Role::Gpu]);
    bench.start(gpu_stage("a", &Vec::from_iter(0..1000)));
    let units: Vec<_> = bench.given.iter().map(|given| given.2.clone()).collect();
    assert_eq!(units, [984..1000, 0..1, 968..984, 1..2]);
}

#[test]
fn a_cpu_beside_a_gpu_needs_the_memory_for_both() {
    for (memory, cpu_scores) in [(49, false), (50, true)] {
        let mut bench = Bench::default();
        bench.join_with(1, memory, &[Role::Cpu, Role::Gpu]);
        let needs = Needs { memory_bytes: 20, ..Needs::default() };
        let gpu = Some(GpuUse { memory_bytes: 30, batch_units: 1 });
        bench.start(Stage { needs, gpu, ..stage("a", &[1; 9]) });
        bench.finish(0);
        assert_eq!(bench.devices_given_tasks().contains(&0), cpu_scores);
    }
}

#[test]
fn an_idle_gpu_runs_a_cpus_unit_again_and_either_may_win() {
    for winner in [1, 2] {
        let mut bench = Bench::default();
        bench.join(1, 0);
        bench.join_with(2, 0, &[Role::Host, Role::Gpu]);
        bench.start(gpu_stage("a", &[1, 1]));
        assert!(matches!(bench.finish(0)[..], [Action::Counted { .. }]), "the CPU runs on");
        assert_eq!(bench.workers_given_tasks(), [2, 1, 2]);
        assert_eq!(bench.given[1].2, bench.given[2].2);
        let Given(worker, task, ..) = bench.given[3 - winner];
        let actions = bench.finish(winner);
        assert_eq!(actions[1], Action::Cancel { worker, task });
        assert!(matches!(actions[2], Action::StageDone { .. }));
    }
}

#[test]
fn devices_that_fail_and_retire_use_up_none_of_a_jobs_attempts() {
    let mut bench = Bench::default();
    let gpus = 2 * u32::from(ATTEMPTS);
    bench.join_with(1, 0, &[vec![Role::Gpu; gpus as usize], vec![Role::Standby]].concat());
    bench.start(gpu_stage("a", &[1]));
    for gpu in 0..gpus {
        let broken = Failure::Device { message: "it broke.".into(), out_of_memory: false };
        assert!(matches!(
            bench.end(bench.given.len() - 1, Err(broken))[..],
            [Action::Retried { .. }]
        ));
        assert!(matches!(bench.retire(1, gpu)[..], [Action::Retried { .. }]));
    }
    assert!(matches!(bench.finish(bench.given.len() - 1)[..], [_, Action::StageDone { .. }]));
}
