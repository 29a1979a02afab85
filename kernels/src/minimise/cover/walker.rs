//! A choice of tests that moves a test at a time, and knows what each move would score.

use std::collections::BinaryHeap;

use super::matrix::Outline;
use super::tally::Tally;
use super::{Grain, Matrix, Rows};
use crate::minimise::{Archive, Problem, Random, Score, Solution};

/// What a unit of goal weight and a unit of fault weight are worth, as costs.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub goals: f64,
    pub faults: f64,
}

impl Rates {
    #[inline]
    pub fn worth(self, covered: u64, faults: u64) -> f64 {
        self.goals * covered as i64 as f64 + self.faults * faults as i64 as f64
    }
}

/// The goals and the faults of some of the tests, as two matrices with the same columns.
pub struct Terrain {
    pub goals: Matrix,
    pub faults: Matrix,
}

impl Terrain {
    pub fn new(problem: &Problem, tests: Vec<u32>) -> Self {
        let matrix = |rows, tests| {
            Matrix::outlined(problem, Outline { tests, ..Outline::of(problem, rows) })
        };
        Self { goals: matrix(Rows::Goals, tests.clone()), faults: matrix(Rows::Faults, tests) }
    }
}

pub struct Walker<'a> {
    pub goals: Tally<'a>,
    pub faults: Tally<'a>,
    by_cost: Vec<u32>,
}

impl<'a> Walker<'a> {
    pub fn new(problem: &Problem, terrain: &'a Terrain) -> Self {
        let tally =
            |matrix: &'a Matrix| Tally::with_fixed_weights(matrix, &matrix.weights(problem));
        let mut by_cost = Vec::from_iter(0..terrain.goals.width() as u32);
        by_cost.sort_by_key(|&column| terrain.goals.costs[column as usize]);
        Self { goals: tally(&terrain.goals), faults: tally(&terrain.faults), by_cost }
    }

    /// Every column, the cheapest first.
    pub fn by_cost(&self) -> &[u32] {
        &self.by_cost
    }

    pub fn width(&self) -> u32 {
        self.goals.matrix.width() as u32
    }

    pub fn steps(&self) -> u64 {
        self.goals.steps + self.faults.steps
    }

    pub fn spend(&mut self, steps: usize) {
        self.goals.steps += steps as u64;
    }

    pub fn chosen(&self) -> &[u32] {
        self.goals.chosen.list()
    }

    #[inline]
    pub fn has(&self, column: u32) -> bool {
        self.goals.chosen.has(column)
    }

    pub fn score(&self) -> Score {
        Score { cost: self.goals.cost, covered: self.goals.covered, faults: self.faults.covered }
    }

    /// How much the score changes when a column flips: down if it is chosen, and up if not.
    #[inline]
    pub fn stake(&self, column: u32) -> Score {
        Score {
            cost: self.goals.matrix.costs[column as usize],
            covered: self.goals.stake(column),
            faults: self.faults.stake(column),
        }
    }

    /// What a column's stake is worth for each unit of its cost. A free column's is huge.
    #[inline]
    pub fn ratio(&self, column: u32, rates: Rates) -> f64 {
        let stake = self.stake(column);
        rates.worth(stake.covered, stake.faults) / (stake.cost as i64 as f64 + 1e-9)
    }

    /// A good column for some open row.
    pub fn newcomer(&mut self, rates: Rates, random: &mut Random) -> Option<u32> {
        let (goals, faults) = (self.goals.open.list(), self.faults.open.list());
        let is_fault = goals.is_empty() || (!faults.is_empty() && random.chance(0.25));
        let (open, matrix) =
            if is_fault { (faults, self.faults.matrix) } else { (goals, self.goals.matrix) };
        let row = *open.get(random.below(open.len()))?;
        self.good_column(matrix.row(row), &[], rates, random)
    }

    /// Of the columns that are not barred, that with the best ratio as seen through some noise.
    pub fn good_column(
        &mut self,
        columns: &[u32],
        barred: &[u32],
        rates: Rates,
        random: &mut Random,
    ) -> Option<u32> {
        self.spend(6 * columns.len() + 20);
        let allowed = columns.iter().filter(|column| !barred.contains(column));
        let noisy = allowed.map(|&c| (self.ratio(c, rates) * (1.0 + random.fraction()), c));
        noisy.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    pub fn flip(&mut self, column: u32) {
        for tally in [&mut self.goals, &mut self.faults] {
            if tally.chosen.has(column) {
                tally.remove(column, |_| {});
            } else {
                tally.add(column, |_| {});
            }
        }
    }

    /// Moves to a solution, less any of its tests that the terrain lacks.
    pub fn go_to(&mut self, solution: &Solution) {
        let columns = self.goals.matrix.columns_of(&solution.tests);
        let mut flips = Vec::from_iter(columns.iter().copied().filter(|&column| !self.has(column)));
        flips.extend(self.chosen().iter().filter(|column| columns.binary_search(column).is_err()));
        self.spend(40 * columns.len());
        flips.into_iter().for_each(|column| self.flip(column));
    }

    pub fn would_improve(&mut self, archive: &Archive, score: Score) -> bool {
        self.spend(if self.faults.matrix.height() > 0 { 100 } else { 25 });
        archive.is_improved_by(score)
    }

    /// Offers where it stands, and says whether that is a new point.
    pub fn offer(&mut self, archive: &mut Archive) -> bool {
        if !self.would_improve(archive, self.score()) {
            return false;
        }
        self.spend(20 * self.chosen().len() + archive.len());
        archive.offer(self.solution())
    }

    pub fn solution(&self) -> Solution {
        let mut tests = self.goals.matrix.tests(self.chosen());
        tests.sort_unstable();
        Solution { score: self.score(), tests }
    }

    /// Greedily adds all that gains anything, or drops everything, and offers every point, or one
    /// for each step of `grain`.
    pub fn sweep(
        &mut self,
        is_up: bool,
        rates: Rates,
        grain: Option<Grain>,
        archive: &mut Archive,
    ) {
        let mut sweep = Sweep::new(self, is_up, rates);
        while let Some(column) = sweep.best_move(self) {
            let (here, stake) = (self.score(), self.stake(column));
            let moved = |from: u64, by: u64| if is_up { from + by } else { from - by };
            let (cost, covered) =
                (moved(here.cost, stake.cost), moved(here.covered, stake.covered));
            let crosses =
                grain.is_none_or(|grain| grain.parts(here, Score { cost, covered, ..here }));
            if crosses && !is_up {
                self.offer(archive);
            }
            self.flip(column);
            if crosses && is_up {
                self.offer(archive);
            }
        }
        self.offer(archive);
    }
}

/// The moves of a walker that only adds columns, or only drops them, the best first.
pub struct Sweep {
    is_up: bool,
    rates: Rates,
    queue: BinaryHeap<(u64, u32)>,
}

impl Sweep {
    pub fn new(walker: &Walker, is_up: bool, rates: Rates) -> Self {
        let empty = Self { is_up, rates, queue: BinaryHeap::new() };
        let columns = (0..walker.width()).filter(|&column| walker.has(column) != is_up);
        Self { queue: columns.map(|column| empty.entry(walker, column)).collect(), ..empty }
    }

    /// The bits of a float that is not negative sort as it does.
    fn entry(&self, walker: &Walker, column: u32) -> (u64, u32) {
        let bits = walker.ratio(column, self.rates).to_bits();
        (if self.is_up { bits } else { !bits }, !column)
    }

    /// The column to flip next.
    pub fn best_move(&mut self, walker: &mut Walker) -> Option<u32> {
        loop {
            let stale = self.queue.pop()?;
            walker.spend(40);
            // Moves only get worse as a sweep goes on, so one that has not is the best.
            match self.entry(walker, !stale.1) {
                (0, _) if self.is_up => {}
                current if current == stale => return Some(!stale.1),
                current => self.queue.push(current),
            }
        }
    }
}
