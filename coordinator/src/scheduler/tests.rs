//! The scheduler's rules, one at a time.

use skerry_api::{Needs, TallyLimit};

use super::*;

const JOB: JobId = JobId(7);

pub fn stage(name: &str, costs: &[u64]) -> Stage {
    Stage {
        name: name.into(),
        params: Vec::new(),
        costs: costs.to_vec(),
        cost_unit: "steps".into(),
        needs: Needs::default(),
        limit: None,
    }
}

/// A task as its worker was given it.
#[derive(Clone, Debug)]
struct Given(WorkerId, TaskId, Range<u32>);

#[derive(Default)]
struct Bench {
    scheduler: Scheduler,
    given: Vec<Given>,
}

impl Bench {
    /// Gives the actions other than `Run`, which go to `given`.
    fn apply(&mut self, event: Event) -> Vec<Action> {
        let mut actions = self.scheduler.apply(Duration::ZERO, event);
        self.scheduler.check_invariants();
        for run in actions.extract_if(.., |action| matches!(action, Action::Run { .. })) {
            let Action::Run { device, task, units, .. } = run else { unreachable!() };
            self.given.push(Given(device.worker, task, units));
        }
        actions
    }

    fn join(&mut self, worker: u64, memory_bytes: u64) -> Vec<Action> {
        self.apply(Event::WorkerJoined { worker: WorkerId(worker), devices: 1, memory_bytes })
    }

    fn start(&mut self, stage: Stage) -> Vec<Action> {
        self.apply(Event::StageStarted { job: JOB, stage })
    }

    fn end(&mut self, given: usize, outcome: Result<Vec<UnitOutput>, Failure>) -> Vec<Action> {
        let Given(worker, task, _) = self.given[given];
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
fn a_waiting_task_moves_to_an_idle_worker_and_counts_once() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.start(stage("a", &[1, 1]));
    assert_eq!(bench.join(2, 0), [Action::Cancel { worker: WorkerId(1), task: bench.given[1].1 }]);
    assert_eq!((bench.given[2].0, bench.given[2].2.clone()), (WorkerId(2), 1..2));

    // The first worker had finished the task before it heard.
    assert!(matches!(bench.finish(1)[..], [Action::Counted { units: 1, .. }]));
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
        let left = Event::WorkerLeft { worker: WorkerId(worker), on_purpose: worker < 10 };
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
    bench.apply(Event::WorkerLeft { worker: WorkerId(3), on_purpose: true });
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
