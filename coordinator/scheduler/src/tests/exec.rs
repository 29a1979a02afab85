//! Stages that run submitted code.

use super::*;

const LIMIT: Duration = Duration::from_secs(600);

fn programs(units: usize) -> Stage {
    let needs = Needs { exec_time: Some(LIMIT), ..Needs::default() };
    Stage { needs, single_threaded: true, ..stage("check", &vec![1; units]) }
}

impl Bench {
    fn join_allowing(&mut self, worker: u64, threads: u32) {
        let (worker, devices) = (WorkerId(worker), vec![(0, Role::Cpu, threads)]);
        self.apply(Event::WorkerJoined { worker, devices, memory_bytes: 0, allows_exec: true });
    }

    fn wait(&mut self, time: Duration) {
        for _ in 0..time.as_secs() {
            self.now += Duration::from_secs(1);
            self.apply(Event::Tick);
        }
    }

    fn fail(&mut self, given: usize) -> Vec<Action> {
        self.end(given, Err(Failure::Transient("it has no compiler.".into())))
    }
}

#[test]
fn code_waits_for_a_worker_that_allows_it_however_large_the_others_are() {
    let mut bench = Bench::default();
    bench.join_with(1, 100, &[Role::Cpu, Role::Gpu]);
    let mut large = programs(1);
    large.needs.memory_bytes = 50;
    bench.start(large);
    bench.wait(2 * LIMIT);
    assert!(bench.given.is_empty());
    bench.join_allowing(2, 1);
    bench.finish(0);
    bench.start(stage("write", &[1, 1]));
    assert_eq!(bench.workers_given_tasks(), [2, 1, 2]);
}

#[test]
fn runs_of_programs_are_never_compared() {
    for (stage, is_checked) in [(stage("a", &[1]), true), (programs(1), false)] {
        let scheduler = Scheduler::new(Settings { verify: 1.0, ..Settings::default() });
        let mut bench = Bench { scheduler, ..Bench::default() };
        (1..=2).for_each(|worker| bench.join_allowing(worker, 1));
        bench.start(stage);
        let is_done = matches!(bench.finish(0)[..], [_, Action::StageDone { .. }]);
        assert_eq!((bench.given.len() == 2, !is_done), (is_checked, is_checked));
    }
}

#[test]
fn a_long_program_runs_again_only_past_its_limit_but_holds_up_nothing_behind_it() {
    let mut bench = Bench::default();
    (1..=2).for_each(|worker| bench.join_allowing(worker, 1));
    bench.start(programs(3));
    assert_eq!(bench.workers_given_tasks(), [1, 2, 1]);
    bench.finish(1);
    bench.wait(Duration::from_secs(10));
    assert_eq!((bench.given[3].0, &bench.given[3].2), (WorkerId(2), &bench.given[2].2));
    bench.finish(3);
    bench.wait(LIMIT - Duration::from_secs(11));
    assert_eq!(bench.given.len(), 4);
    bench.wait(Duration::from_secs(2));
    assert_eq!((bench.given[4].0, &bench.given[4].2), (WorkerId(2), &bench.given[0].2));
}

#[test]
fn a_task_has_a_few_programs_for_each_thread() {
    let mut bench = Bench::default();
    bench.join_allowing(1, 2);
    bench.start(programs(1000));
    assert_eq!(bench.given[0].2, 0..8);
}

#[test]
fn a_worker_that_fails_is_set_aside_while_another_is_left() {
    let mut bench = Bench::default();
    (1..=2).for_each(|worker| bench.join_allowing(worker, 1));
    bench.start(programs(9));
    bench.fail(0);
    bench.fail(2);
    bench.wait(Duration::from_secs(5));
    assert_eq!(bench.workers_given_tasks(), [1, 2, 1, 2]);

    bench.apply(Event::WorkerLeft { worker: WorkerId(2), how: Departure::Left });
    bench.wait(Duration::from_secs(1));
    let failed = (4..20).find_map(|given| failure(&bench.fail(given)).cloned());
    assert!(failed.unwrap().to_string().ends_with("4 times. The last time, it has no compiler."));
}
