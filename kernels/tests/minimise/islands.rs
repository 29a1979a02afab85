//! Whole searches: their fronts, their bounds, when they stop, and that they repeat.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use skerry_kernels::Isa;
use skerry_kernels::minimise::{
    Archive, Breeding, Evaluator, Island, Migration, Problem, Progress, Random, Reductions, Score,
    Settings, Solution, Stop, Stopped, Wanted, final_front, greedy_front, reduce, search,
};

use crate::support::{Run, brute_force, random_problem, scores};

fn run(problem: &Arc<Problem>, settings: &Settings) -> Progress {
    let evaluator = Evaluator::cpu(problem.clone(), Isa::best());
    let progress = search(&evaluator, settings, &AtomicBool::new(false)).unwrap();
    for point in progress.archive().solutions() {
        assert_eq!(*point, problem.solution(point.tests.clone()));
    }
    progress
}

/// One generation in each of so many epochs, so that little but the set-cover search is at work.
fn epochs(count: u64, islands: u32) -> Settings {
    let (generations, epoch_generations) = (Some(count), Some(1));
    Settings {
        islands,
        population: 4,
        generations,
        epoch_generations,
        exhaustive_tests: 0,
        ..Settings::default()
    }
}

/// Each goal has `depth` tests, at most `reach` apart, so that little reduces and greedy does badly.
fn knotted(seed: u64, tests: usize, goals: usize, depth: usize, reach: usize) -> Arc<Problem> {
    let mut random = Random::new(seed, 1, 0);
    let mut covers = vec![Vec::new(); tests];
    for goal in 0..goals as u32 {
        let first = random.below(tests);
        (0..depth).for_each(|_| covers[(first + random.below(reach)) % tests].push(goal));
    }
    let base = [1, 10, 1 << 50][seed as usize % 3].min((1 << 60) / tests);
    let costs = (0..tests).map(|_| (base + random.below(base)) as u64).collect();
    Arc::new(Problem::without_faults(costs, covers, vec![1; goals]).unwrap())
}

#[test]
fn small_fronts_equal_brute_force() {
    for seed in 0..90 {
        let (tests, faults) = (seed as usize % 14, seed as usize % 3 * 3);
        let problem = random_problem(seed, tests, seed as usize % 31, faults);
        let expected = brute_force(&problem);
        let optimum = expected.iter().min_by_key(|score| (!score.covered, score.cost)).unwrap();
        for (exact, exhaustive_tests) in [(false, 0), (true, 0), (false, 16), (true, 16)] {
            let reductions = if exact { Reductions::All } else { Reductions::None };
            let reduced = reduce(&problem, &[], &[], reductions);
            let settings = Settings { seed, exhaustive_tests, ..Settings::default() };
            let progress = run(&Arc::new(reduced.problem.clone()), &settings);
            let front = final_front(&reduced.problem, &settings, progress.archive(), &[]);
            let front: Archive = front.iter().map(|point| reduced.expand(point)).collect();
            assert_eq!(scores(&front), expected, "seed {seed}, {exact}, {exhaustive_tests}");
            assert!(
                front.solutions().iter().all(|point| problem.score(&point.tests) == point.score)
            );
            assert_eq!(progress.lower_bound(), Some(optimum.cost), "seed {seed}");
            assert!(exhaustive_tests == 0 || progress.stop(&settings) == Some(Stop::Exact));
        }
    }
}

/// The least cost of covering each set of goals, up to all of them.
fn cheapest_full_cover(problem: &Problem) -> u64 {
    let mask = |test| problem.covers(test).iter().fold(0, |mask, goal| mask | 1 << goal);
    let masks: Vec<usize> = (0..problem.tests() as u32).map(mask).collect();
    let mut least = vec![0; 1 << problem.goals()];
    for goals in 1..least.len() {
        let with = |&test: &u32| problem.cost(test) + least[goals & !masks[test as usize]];
        least[goals] = problem.covered_by(goals.trailing_zeros()).iter().map(with).min().unwrap();
    }
    least[least.len() - 1]
}

#[test]
fn the_bound_never_exceeds_the_optimum_and_branching_closes_the_gap() {
    let (mut proven, mut greedy_missed) = (0, 0);
    for seed in 0..150 {
        let problem = knotted(seed, 24, 17, 3 + seed as usize % 5, 24);
        let (optimum, progress) = (cheapest_full_cover(&problem), run(&problem, &epochs(1, 1)));
        assert!(progress.lower_bound().unwrap() <= optimum, "seed {seed}");
        assert_eq!(progress.archive().fullest().unwrap().score.cost, optimum, "seed {seed}");
        proven += usize::from(progress.lower_bound() == Some(optimum));
        greedy_missed += usize::from(greedy_front(&problem).full().cost > optimum);
    }
    assert!(proven > 120 && greedy_missed > 30, "{proven} proven, greedy missed {greedy_missed}");
}

#[test]
fn a_thinned_front_still_dominates_greedy() {
    let problem = knotted(1, 120, 900, 4, 120);
    let greedy = greedy_front(&problem);
    let max_front = greedy.scores.len() + 2;
    for set_cover in [true, false] {
        let settings = Settings {
            max_front,
            set_cover,
            population: 64,
            epoch_generations: Some(20),
            ..epochs(20, 1)
        };
        let progress = run(&problem, &settings);
        assert!(progress.archive().len() > max_front);
        assert_eq!(progress.lower_bound().is_some(), set_cover);
        let front = final_front(&problem, &settings, progress.archive(), &[]);
        assert_eq!(front.len(), max_front);
        assert!(front.is_sorted_by_key(|point| point.score.cost));
        for &score in &greedy.scores {
            assert!(front.iter().any(|point| point.score.is_as_good_as(score)), "{score:?}");
        }
    }
}

#[test]
fn a_long_cover_is_improved_and_its_archive_stays_small() {
    let problem = knotted(1, 12_000, 30_000, 4, 12);
    let (greedy, progress) = (greedy_front(&problem), run(&problem, &epochs(1, 1)));
    let entries: usize = progress.archive().solutions().iter().map(|point| point.tests.len()).sum();
    assert!(progress.archive().len() < greedy.order.len() / 2 && entries < 6_000_000, "{entries}");
    let (fullest, bound) = (progress.archive().fullest().unwrap().score, progress.lower_bound());
    assert_eq!(fullest.covered, problem.whole().covered);
    assert!(fullest.cost < greedy.full().cost * 95 / 100, "{fullest:?}, {:?}", greedy.full());
    assert!((fullest.cost * 3 / 4..=fullest.cost).contains(&bound.unwrap()), "{bound:?}");
}

#[test]
fn a_front_too_long_to_keep_is_evenly_spaced_and_answers_what_is_wanted_as_well_as_greedy() {
    // The last hundredth of the coverage takes most of the cost.
    let mut random = Random::new(1, 0, 0);
    let tests = 0..6000u32;
    let cost = |test| (1 + random.below(99) as u64) << if test % 50 == 0 { 7 } else { 0 };
    let costs: Vec<u64> = tests.clone().map(cost).collect();
    let covers = tests.map(|test| [test, 6000 + test / 2, 9000 + test % 999]);
    for faults in [0, 3] {
        let catches = (0..6000).map(|test| Vec::from_iter((test < faults).then_some(test)));
        let weights = vec![1; faults as usize];
        let problem =
            Problem::new(costs.clone(), covers.clone(), vec![1; 9999], catches, weights).unwrap();
        let settings = Settings { max_front: 300, set_cover: false, ..epochs(1, 1) };
        let (greedy, progress) =
            (greedy_front(&problem), run(&Arc::new(problem.clone()), &settings));
        let (full, asked) = (greedy.full(), [1234, 5950].map(|count| greedy.scores[count]));
        let wanted = [Wanted::Within(asked[0].cost), Wanted::Covering(asked[1].covered)];
        let front = final_front(&problem, &settings, progress.archive(), &wanted);
        assert!((140..=300).contains(&front.len()), "{}", front.len());
        assert!(front.iter().all(|point| *point == problem.solution(point.tests.clone())));
        assert_eq!(front.iter().map(|point| point.score.faults).max(), Some(faults.into()));
        let reaches = |cost: u64, covered: u64| {
            front.iter().any(|point| point.score.cost <= cost && point.score.covered >= covered)
        };
        assert!(asked.iter().all(|score| reaches(score.cost, score.covered)));
        for score in &greedy.scores {
            assert!(reaches(score.cost, score.covered.saturating_sub(full.covered / 100)));
            assert!(reaches(score.cost + full.cost / 15, score.covered), "{score:?}");
        }
    }
}

#[test]
fn a_wide_problem_is_searched_on_cores() {
    let problem = knotted(1, 2600, 60, 120, 2600);
    let (greedy, progress) = (greedy_front(&problem), run(&problem, &epochs(1, 1)));
    let fullest = progress.archive().fullest().unwrap().score;
    assert!((progress.lower_bound().unwrap()..greedy.full().cost).contains(&fullest.cost));
}

#[test]
fn threads_evaluators_and_storing_change_no_byte() {
    for problem in [knotted(1, 45, 100, 4, 45), random_problem(3, 40, 60, 6)] {
        let settings = Settings { population: 16, epoch_generations: Some(3), ..epochs(9, 3) };
        let on_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            postcard::to_stdvec(&pool.install(|| run(&problem, &settings))).unwrap()
        };
        let expected = on_threads(1);
        assert_eq!(on_threads(3), expected);

        let (evaluator, cancel) = (Evaluator::reference(problem.clone()), AtomicBool::new(false));
        let mut stored = [0, 1, 2].map(|number| postcard::to_stdvec(&Island::new(number)).unwrap());
        let mut progress = Progress::default();
        while progress.stop(&settings).is_none() {
            let mut reports = Vec::new();
            for (number, bytes) in (0..).zip(&mut stored) {
                let mut island: Island = postcard::from_bytes(bytes).unwrap();
                let (epoch, immigrants) =
                    (progress.epochs(), progress.immigrants(&settings, number));
                island
                    .run_epoch(
                        &evaluator,
                        &settings,
                        epoch,
                        &immigrants,
                        progress.archive(),
                        &cancel,
                    )
                    .unwrap();
                reports.push(island.report());
                *bytes = postcard::to_stdvec(&island).unwrap();
            }
            progress.absorb(&settings, &reports);
        }
        assert_eq!(postcard::to_stdvec(&progress).unwrap(), expected);
    }
}

#[test]
fn the_paper_preset_is_plain_nsga_for_64_000_evaluations() {
    let (problem, settings) = (knotted(1, 60, 80, 4, 60), Settings::paper());
    let progress = run(&problem, &settings);
    assert_eq!((progress.epochs(), progress.evaluations()), (1, 64_000));
    assert_eq!(progress.lower_bound(), None);
    let evaluator = Evaluator::cpu(problem.clone(), Isa::best());
    let plain = Run::new(&problem, 256, settings.seed).evolve(&evaluator, Breeding::PAPER, 0..250);
    assert_eq!(*progress.archive(), plain.archive);
}

#[test]
fn each_stop_is_reached_and_named() {
    let problem = knotted(1, 20, 30, 3, 20);
    let stop = |settings: Settings| {
        let progress = run(&problem, &settings);
        assert_eq!(progress.epochs_left(&settings), Some(0));
        (progress.stop(&settings).unwrap(), progress)
    };
    let (why, progress) = stop(Settings { epoch_generations: Some(4), ..epochs(10, 2) });
    assert_eq!((why, progress.epochs(), progress.generations()), (Stop::Generations, 3, 10));
    let (why, progress) = stop(Settings { patience: Some(2), ..Settings::default() });
    assert_eq!((why, progress.stale_epochs()), (Stop::NoProgress, 2));
    let (why, progress) = stop(Settings { effort: Some(1), ..Settings::default() });
    assert_eq!((why, progress.epochs()), (Stop::Effort, 1));
    assert_eq!(progress.stop(&Settings::default().unhurried()), None);
}

#[test]
fn migrants_go_where_the_topology_says() {
    let settings = Settings {
        set_cover: false,
        migrants: 4,
        population: 20,
        epoch_generations: Some(5),
        ..epochs(5, 3)
    };
    let progress = run(&knotted(1, 60, 200, 4, 60), &settings);
    let into = |island, migration| {
        progress.immigrants(&Settings { migration, ..settings.clone() }, island)
    };
    let [from_2, from_0, from_1] = [0, 1, 2].map(|island| into(island, Migration::Ring));
    assert!(from_0.len() == 4 && from_0 != from_1 && from_1 != from_2);
    assert_eq!(into(1, Migration::All), [from_0, from_2].concat());
    assert_eq!(into(1, Migration::None), []);
}

#[test]
fn an_island_stops_when_cancelled_or_given_another_problem() {
    let [large, small] = [30, 20].map(|tests| Evaluator::reference(knotted(1, tests, 30, 3, 20)));
    let mut island = Island::new(0);
    let mut epoch = |evaluator, cancel| {
        island.run_epoch(
            evaluator,
            &epochs(9, 1),
            0,
            &[],
            &Archive::new(),
            &AtomicBool::new(cancel),
        )
    };
    assert_eq!(epoch(&large, false), Ok(()));
    assert_eq!(epoch(&small, false), Err(Stopped::Mismatch));
    assert_eq!(epoch(&large, true), Err(Stopped::Cancelled));
}

#[test]
fn an_island_refuses_an_immigrant_that_the_problem_cannot_have() {
    let problem = knotted(1, 30, 30, 3, 20);
    let (good, whole) = (problem.solution(vec![2, 5]), problem.whole());
    let evaluator = Evaluator::reference(problem);
    let epoch = |immigrant| {
        let (settings, running) = (&epochs(1, 1), &AtomicBool::new(false));
        Island::new(0).run_epoch(&evaluator, settings, 0, &[immigrant], &Archive::new(), running)
    };
    assert_eq!(epoch(good.clone()), Ok(()));
    let score = good.score;
    for (tests, score) in [
        ([5, 2], score),
        ([2, 30], score),
        ([2, 5], Score { cost: score.cost + 1, ..score }),
        ([2, 5], Score { covered: whole.covered + 1, ..score }),
        ([2, 5], Score { faults: whole.faults + 1, ..score }),
    ] {
        assert_eq!(epoch(Solution { score, tests: tests.into() }), Err(Stopped::Mismatch));
    }
}
