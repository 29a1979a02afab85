//! Shrinks a problem without losing any point of its front.
//!
//! Goals that the same tests cover become one heavier goal, as do faults, and a test goes if
//! another does all that it does at no higher cost. A goal that another implies has to stay,
//! since it counts toward partial coverage.

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::cover::{Matrix, Rows};
use super::{Problem, Score, Solution, greedy_front};

/// Dropping tests makes goals equal, but merging goals makes no test dominated. So more than one
/// round is needed only to finish a hunt that ran out of steps.
const ROUNDS: usize = 2;

/// How far a problem is shrunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reductions {
    None,
    /// Equal goals and faults merge. Every choice of tests stays, with its score.
    Goals,
    /// Dominated tests go too.
    All,
}

/// What is left to decide, and the way back to the original problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reduced {
    pub problem: Problem,
    /// The original number of each test.
    tests: Vec<u32>,
    /// The tests that must stay.
    kept: Solution,
}

impl Reduced {
    /// A solution of the reduced problem as one of the original.
    pub fn expand(&self, solution: &Solution) -> Solution {
        let chosen = solution.tests.iter().map(|&test| self.tests[test as usize]);
        let mut tests: Vec<u32> = chosen.chain(self.kept.tests.iter().copied()).collect();
        tests.sort_unstable();
        Solution { score: self.expand_score(solution.score), tests }
    }

    pub fn expand_score(&self, score: Score) -> Score {
        self.kept.score.plus(score)
    }

    /// Whether one that came from elsewhere can expand every solution.
    pub fn is_sound(&self) -> bool {
        self.tests.len() == self.problem.tests()
    }
}

/// Settles the tests in `keep` and `drop` (one in both is kept), and then reduces if asked to.
///
/// No test that greedy takes is reduced away, so the baseline is the same with and without.
pub fn reduce(problem: &Problem, keep: &[u32], drop: &[u32], reductions: Reductions) -> Reduced {
    let kept = problem.solution(keep.to_vec());
    let (mut goals, mut faults) =
        (problem.goal_weights().to_vec(), problem.fault_weights().to_vec());
    for &test in keep {
        problem.covers(test).iter().for_each(|&goal| goals[goal as usize] = 0);
        problem.catches(test).iter().for_each(|&fault| faults[fault as usize] = 0);
    }
    let mut is_open = vec![true; problem.tests()];
    keep.iter().chain(drop).for_each(|&test| is_open[test as usize] = false);
    let mut tests: Vec<u32> =
        (0..problem.tests() as u32).filter(|&t| is_open[t as usize]).collect();
    if reductions != Reductions::None {
        // Merging first spares a copy of the whole matrix.
        goals = pooled(&goals, |goal| problem.covered_by(goal));
        faults = pooled(&faults, |fault| problem.caught_by(fault));
    }
    let mut problem = part(problem, &tests, &goals, &faults);
    if reductions == Reductions::All {
        if !drop.is_empty() {
            problem = merged(&problem);
        }
        let baseline: Vec<u32> =
            greedy_front(&problem).order.iter().map(|&test| tests[test as usize]).collect();
        for _ in 0..ROUNDS {
            let mut left = Matrix::of(&problem, Rows::Both).undominated_columns();
            left.extend(
                baseline.iter().filter_map(|t| tests.binary_search(t).ok().map(|at| at as u32)),
            );
            left.sort_unstable();
            left.dedup();
            if left.len() == tests.len() {
                break;
            }
            tests = left.iter().map(|&test| tests[test as usize]).collect();
            problem =
                merged(&part(&problem, &left, problem.goal_weights(), problem.fault_weights()));
        }
    }
    Reduced { problem, tests, kept }
}

fn merged(problem: &Problem) -> Problem {
    let goals = pooled(problem.goal_weights(), |goal| problem.covered_by(goal));
    let faults = pooled(problem.fault_weights(), |fault| problem.caught_by(fault));
    part(problem, &Vec::from_iter(0..problem.tests() as u32), &goals, &faults)
}

/// Moves each weight to the first goal with the same tests, and drops those with no test.
fn pooled<'a>(weights: &[u64], tests_of: impl Fn(u32) -> &'a [u32]) -> Vec<u64> {
    let mut first = HashMap::with_capacity(weights.len());
    let mut pooled = vec![0; weights.len()];
    for (goal, weight) in (0..).zip(weights).filter(|&(goal, _)| !tests_of(goal).is_empty()) {
        pooled[*first.entry(tests_of(goal)).or_insert(goal) as usize] += weight;
    }
    pooled
}

/// Some of the tests, with new weights. What weighs nothing is left out.
fn part(problem: &Problem, tests: &[u32], goals: &[u64], faults: &[u64]) -> Problem {
    let renumber = |weights: &[u64]| {
        let mut next = 0..;
        let numbers: Vec<Option<u32>> =
            weights.iter().map(|&weight| if weight > 0 { next.next() } else { None }).collect();
        move |list: &[u32]| list.iter().filter_map(|&old| numbers[old as usize]).collect::<Vec<_>>()
    };
    let positive = |weights: &[u64]| weights.iter().copied().filter(|&weight| weight > 0).collect();
    Problem::new(
        tests.iter().map(|&test| problem.cost(test)).collect(),
        tests.iter().map(|&test| problem.covers(test)).map(renumber(goals)),
        positive(goals),
        tests.iter().map(|&test| problem.catches(test)).map(renumber(faults)),
        positive(faults),
    )
    .expect("a part of a sound problem is sound")
}
