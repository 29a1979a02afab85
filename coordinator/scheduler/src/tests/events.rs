//! Draining, offers, resumed stages and checks, event by event.

use super::*;

fn outputs(units: usize) -> Vec<UnitOutput> {
    vec![UnitOutput { tally: 1, ..UnitOutput::default() }; units]
}

fn verifying() -> Bench {
    let settings = Settings { verify: 1.0, lease: Duration::from_secs(30) };
    Bench { scheduler: Scheduler::new(settings), ..Bench::default() }
}

impl Bench {
    fn offer(&mut self, worker: u64, first_unit: u32, units: usize) -> Vec<Action> {
        let device = DeviceId { worker: WorkerId(worker), index: 0 };
        let (busy, outputs) = (Duration::from_secs(1), outputs(units));
        self.apply(Event::Offered { job: JOB, device, first_unit, busy, outputs })
    }

    fn units_given(&self) -> Vec<Range<u32>> {
        self.given.iter().map(|given| given.2.clone()).collect()
    }
}

#[test]
fn a_draining_worker_finishes_its_running_task_and_gets_no_other() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.start(stage("a", &[1; 3]));
    let cancel = Action::Cancel { worker: WorkerId(1), task: bench.given[1].1 };
    assert_eq!(bench.apply(Event::WorkerDraining { worker: WorkerId(1) }), [cancel]);
    assert!(matches!(bench.finish(0)[..], [Action::Counted { units: 1, .. }]));
    assert!(bench.end(1, Err(Failure::Cancelled)).is_empty());
    bench.join(2, 0);
    assert_eq!(bench.workers_given_tasks(), [1, 1, 2, 2]);
    assert_eq!(bench.units_given()[2..], [1..2, 2..3]);
}

#[test]
fn a_worker_that_is_killed_while_it_drains_is_held_against_no_unit() {
    let mut bench = Bench::default();
    bench.start(stage("a", &[1]));
    for worker in 0..20 {
        bench.join(worker, 0);
        bench.apply(Event::WorkerDraining { worker: WorkerId(worker) });
        let died = Event::WorkerLeft { worker: WorkerId(worker), how: Departure::Died };
        assert!(matches!(bench.apply(died)[..], [Action::Retried { .. }]));
    }
}

#[test]
fn an_offer_counts_once_and_stops_the_task_that_it_beats() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.start(stage("a", &[1; 4]));
    let nonsense = [(1, 3, 2), (1, u32::MAX, 2), (1, 0, 0), (2, 0, 1)];
    assert!(
        nonsense.into_iter().all(|(by, first, units)| bench.offer(by, first, units).is_empty())
    );
    assert!(matches!(
        bench.offer(1, 1, 2)[..],
        [Action::Counted { units: 2, .. }, Action::Cancel { .. }]
    ));
    assert!(matches!(bench.offer(1, 1, 3)[..], [Action::Counted { units: 1, .. }]));
    assert!(matches!(bench.finish(0)[..], [_, Action::StageDone { .. }]));
}

#[test]
fn a_restarted_stage_runs_only_what_it_lacks_and_ignores_the_earlier_runs_tasks() {
    let mut bench = Bench::default();
    bench.join(1, 0);
    bench.start(stage("a", &[1; 4]));
    bench.apply(Event::JobEnded { job: JOB });
    let done = vec![(1, outputs(2)), (2, outputs(2)), (3, outputs(9))];
    bench.apply(Event::StageStarted { job: JOB, priority: 0, stage: stage("a", &[1; 4]), done });
    assert!(bench.finish(0).is_empty() && bench.finish(1).is_empty());
    assert_eq!(bench.units_given(), [0..1, 1..2, 0..1]);
    assert!(matches!(bench.finish(2)[..], [_, Action::StageDone { .. }]));
}

#[test]
fn a_unit_of_a_recurring_stage_goes_to_the_device_that_ran_it_last() {
    let mut bench = Bench::default();
    (1..=3).for_each(|worker| _ = bench.join(worker, worker));
    for run in 0..3 {
        bench.start(stage("a", &[1; 3]));
        (3 * run..3 * run + 3).for_each(|given| _ = bench.finish(given));
    }
    assert_eq!(bench.given.len(), 9);
    assert!(bench.given.iter().all(|given| given.0.0 == u64::from(3 - given.2.start)));
}

#[test]
fn a_stage_ends_only_when_its_check_has_or_no_device_is_left_for_it() {
    for leaves in [false, true] {
        let mut bench = verifying();
        (1..=2).for_each(|worker| _ = bench.join(worker, 0));
        bench.start(stage("a", &[1]));
        assert!(matches!(bench.finish(0)[..], [Action::Counted { units: 1, .. }]));
        assert_eq!(bench.workers_given_tasks(), [1, 2]);
        let actions = if leaves {
            bench.apply(Event::WorkerLeft { worker: WorkerId(2), how: Departure::Left });
            bench.scheduler.apply(Duration::from_secs(1), Event::Tick)
        } else {
            bench.finish(1)
        };
        assert!(matches!(actions.last(), Some(Action::StageDone { .. })));
        assert_eq!(bench.scheduler.checks_made(), u64::from(!leaves));
    }
}

#[test]
fn a_card_that_comes_back_under_a_new_name_cannot_second_itself() {
    let mut bench = verifying();
    (1..=2).for_each(|worker| _ = bench.join(worker, 0));
    bench.start(stage("a", &[1]));
    let wrong = || Ok(vec![UnitOutput::default()]);
    bench.end(0, wrong());
    bench.finish(1);
    bench.apply(Event::WorkerReturned { earlier: WorkerId(1) });
    bench.join(3, 0);
    assert!(matches!(bench.end(2, wrong())[..], [Action::Counted { .. }, Action::Disputed { .. }]));
    bench.join(4, 0);
    let faulty = bench.finish(3).into_iter().filter_map(|action| match action {
        Action::Faulty { device, .. } => Some(device.worker.0),
        _ => None,
    });
    assert_eq!(Vec::from_iter(faulty), [1, 3]);
}
