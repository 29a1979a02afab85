//! The search's running totals, and its checks, against their definitions.

use super::matrix::Outline;
use super::prize::Collector;
use super::tally::Tally;
use super::walker::{Rates, Terrain, Walker};
use super::{Matrix, Rows, long_row_bytes};
use crate::minimise::{Archive, Problem, Random};

/// Has rare and common goals and faults, and some whose weights pass 16 bits alone or together.
fn problem(tests: usize, random: &mut Random) -> Problem {
    let mut lists = |count: u32| {
        let chances = Vec::from_iter((0..count).map(|_| 0.5 / (1 + random.below(20)) as f64));
        let list = |_| Vec::from_iter((0..count).filter(|&it| random.chance(chances[it as usize])));
        Vec::from_iter((0..tests).map(list))
    };
    let (covers, catches) = (lists(90), lists(12));
    let mut numbers = |count| {
        (0..count).map(|at| 1 + random.below([9, 9, 50_000, 90_000][at % 4]) as u64).collect()
    };
    Problem::new(numbers(tests), covers, numbers(90), catches, numbers(12)).unwrap()
}

#[test]
fn a_stake_is_what_a_flip_would_change() {
    for tests in [1, 31, 33, 130] {
        let random = &mut Random::new(tests as u64, 0, 0);
        let problem = problem(tests, random);
        let matrix = Matrix::of(&problem, Rows::Goals);
        let weights = matrix.weights(&problem);
        for mut tally in [Tally::new, Tally::with_fixed_weights].map(|new| new(&matrix, &weights)) {
            for _ in 0..60 {
                match tally.chosen.list().get(random.below(20)) {
                    Some(&column) => tally.remove(column, |_| {}),
                    None => match random.below(tests) as u32 {
                        column if tally.chosen.has(column) => tally.remove(column, |_| {}),
                        column => tally.add(column, |_| {}),
                    },
                }
                let covered = problem.solution(tally.chosen.list().to_vec()).score.covered;
                assert_eq!(tally.covered, covered);
                for column in 0..tests as u32 {
                    let mut flipped = tally.chosen.list().to_vec();
                    flipped.retain(|&other| other != column);
                    flipped.extend((!tally.chosen.has(column)).then_some(column));
                    let change = problem.solution(flipped).score.covered.abs_diff(covered);
                    assert_eq!(tally.stake(column), change);
                }
            }
        }
    }
}

#[test]
fn long_rows_change_no_move_of_prize_collecting() {
    let problem = problem(150, &mut Random::new(1, 0, 0));
    let terrain = Terrain::new(&problem, (0..150).collect());
    let (fast, mut plain) = (Walker::new(&problem, &terrain), Walker::new(&problem, &terrain));
    assert!((0..90).filter(|&row| fast.goals.long.bits(row).is_some()).count() > 5);
    for tally in [&mut plain.goals, &mut plain.faults] {
        *tally = Tally::new(tally.matrix, &tally.matrix.weights(&problem));
    }
    let [fast, plain] = [fast, plain].map(|mut walker| {
        let (mut archive, random) = (Archive::new(), &mut Random::new(2, 0, 0));
        let mut collector = Collector::new(&walker);
        for goals in [0.01, 1.0, 100.0] {
            let rates = Rates { goals, faults: 0.1 };
            collector.collect(&mut walker, rates, (200, u64::MAX), Some(&mut archive), random);
        }
        (archive, walker.chosen().to_vec(), walker.steps())
    });
    assert!(plain.0.len() > 10);
    assert_eq!(fast, plain);
}

#[test]
fn rows_past_the_room_for_long_ones_stay_lists() {
    let (tests, goals) = (8192, 3900);
    let covers = (0..tests).map(|test| Vec::from_iter((test % 15..goals).step_by(15)));
    let (costs, weights) = (vec![1; tests as usize], vec![1; goals as usize]);
    let catches = vec![Vec::new(); tests as usize];
    let problem = Problem::new(costs, covers, weights, catches, Vec::new()).unwrap();
    let matrix = Matrix::of(&problem, Rows::Goals);
    let mut tally = Tally::with_fixed_weights(&matrix, &matrix.weights(&problem));
    let long = (0..goals).filter(|&row| tally.long.bits(row).is_some()).count() as u64;
    assert!((1..u64::from(goals)).contains(&long));
    assert!(long * 2 * u64::from(tests) <= long_row_bytes(problem.entries() as u64));
    tally.add(0, |_| {});
    assert_eq!([0, 1, 15].map(|column| tally.stake(column)), [260, 260, 0]);
}

#[test]
fn an_outline_fits_only_if_it_is_a_coverable_part_of_the_problem() {
    let problem = Problem::without_faults(vec![3, 4, 5], [[0], [1], [2]], vec![1; 3]).unwrap();
    let good = Matrix::of(&problem, Rows::Goals).taking(&[0], |_| true).outline;
    assert!(good.fits(&problem));
    let harms: [fn(&mut Outline); 7] = [
        |it| it.tests.push(3),
        |it| it.tests.insert(0, 0),
        |it| it.tests.truncate(1),
        |it| it.goals.push(3),
        |it| it.goals.reverse(),
        |it| it.taken[0] = 3,
        |it| it.paid += 1,
    ];
    for harm in harms {
        let mut outline = good.clone();
        harm(&mut outline);
        assert!(!outline.fits(&problem), "{outline:?}");
    }
}
