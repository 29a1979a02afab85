//! The search for the cheapest full cover, and for a proof of how cheap one can be.

use serde::{Deserialize, Serialize};

use super::branch::branch;
use super::matrix::Outline;
use super::prices::Proof;
use super::regions::cheapen_by_regions;
use super::weighting::cheapen;
use super::{Effort, Matrix, Rows};
use crate::minimise::{Problem, Random, Solution};

/// The calls in which the prices are improved, which are more for the island that leads.
const PRICED_CALLS: u32 = 4;
const LEADER_PRICED_CALLS: u32 = 12;
/// A cover with more columns than this may be improved by regions.
const MOST_WITHOUT_REGIONS: usize = 300;
/// Branching is tried on a matrix of at most this size.
const MOST_BRANCHED: u64 = 60_000;

/// What the search keeps from one epoch to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FullCover {
    /// What simplifying leaves of the problem.
    kernel: Outline,
    prices: Vec<f32>,
    bound: u64,
    calls: u32,
}

impl FullCover {
    pub fn new(problem: &Problem, rows: Rows) -> Self {
        let kernel = Matrix::of(problem, rows).simplified();
        let prices = kernel.first_prices().iter().map(|&price| price as f32).collect();
        Self { bound: kernel.outline.paid, kernel: kernel.outline, prices, calls: 0 }
    }

    /// Whether one that came from elsewhere can go on with `problem`.
    pub fn fits(&self, problem: &Problem) -> bool {
        let is_price = |price| (0.0..=Problem::MAX_TOTAL as f32).contains(price);
        self.kernel.fits(problem)
            && self.prices.len() == self.kernel.goals.len()
            && self.prices.iter().all(is_price)
            && self.bound >= self.kernel.paid
    }

    /// No full cover costs less.
    pub fn bound(&self) -> u64 {
        self.bound
    }

    /// Looks for a full cover that is cheaper than `best`, which is one. It may return another
    /// that is only as cheap. Where pricing is slow, it is left to the island that leads.
    pub fn improve(
        &mut self,
        problem: &Problem,
        best: &Solution,
        leads: bool,
        effort: &mut Effort,
        random: &mut Random,
    ) -> Option<Solution> {
        if best.score.cost <= self.bound {
            return None;
        }
        let kernel = Matrix::outlined(problem, self.kernel.clone());
        let start = kernel.columns_of(&best.tests);
        let is_long = start.len() > MOST_WITHOUT_REGIONS;
        let is_huge = is_long && effort.left() < 100 * kernel.size();
        self.calls = self.calls.saturating_add(1);
        if self.calls <= if leads { LEADER_PRICED_CALLS } else { PRICED_CALLS }
            && (leads || !is_huge)
        {
            self.price(&kernel, effort);
        }
        let found = if is_huge || (is_long && random.chance(0.5)) {
            problem.solution(kernel.tests(&cheapen_by_regions(&kernel, &start, effort, random)))
        } else {
            self.search(problem, &kernel, best.clone(), effort, random)
        };
        (found.score.cost <= best.score.cost && found != *best).then_some(found)
    }

    fn prices(&self) -> Vec<f64> {
        self.prices.iter().map(|&price| price.into()).collect()
    }

    fn price(&mut self, kernel: &Matrix, effort: &mut Effort) {
        // An iteration on a wide matrix visits only its core.
        let fewest = if kernel.width() > 10 * kernel.height() { 400 } else { 60 };
        let iterations = (effort.left() / 2 / kernel.size().max(1)).clamp(fewest, 1000);
        let pricing = kernel.price(self.prices(), &kernel.ceilings(), iterations as usize);
        effort.spend(pricing.steps.min(effort.left() / 2));
        self.prices = pricing.prices.iter().map(|&price| price as f32).collect();
        self.bound = self.bound.max(Proof::new(kernel, &pricing.prices).bound());
    }

    /// Ever longer rounds of row weighting, on what the prices leave undecided. Branching gets a
    /// turn after the first, in ever rarer calls.
    fn search(
        &mut self,
        problem: &Problem,
        kernel: &Matrix,
        mut best: Solution,
        effort: &mut Effort,
        random: &mut Random,
    ) -> Solution {
        let prices = self.prices();
        let proof = Proof::new(kernel, &prices);
        let mut steps = (200 * kernel.size()).min(effort.left() / 2);
        for round in 0.. {
            if !effort.is_left() || best.score.cost <= self.bound {
                break;
            }
            effort.spend(10 * kernel.size());
            let Some(left) = proof.narrow(kernel, best.score.cost) else {
                self.bound = best.score.cost;
                break;
            };
            let prices = left.inherit(kernel, &prices);
            if round == 1 && self.calls.is_power_of_two() && left.size() <= MOST_BRANCHED {
                let verdict =
                    effort.share(2, |effort| branch(left, prices, best.score.cost, effort));
                best = verdict.cheaper.map_or(best, |tests| problem.solution(tests));
                if verdict.is_final {
                    self.bound = best.score.cost;
                }
                continue;
            }
            steps = steps.min(effort.left());
            effort.spend(steps);
            let found = problem.solution(self.round(&left, &prices, &best, steps, random));
            // A cover that is only as cheap is still a fresh place to start from.
            if found.score.cost <= best.score.cost {
                best = found;
            }
            steps *= 4;
        }
        best
    }

    /// One search of a core of the matrix, which gives the tests of some full cover.
    fn round(
        &self,
        matrix: &Matrix,
        prices: &[f64],
        best: &Solution,
        steps: u64,
        random: &mut Random,
    ) -> Vec<u32> {
        let is_fresh = random.chance(0.5);
        let mut core = if is_fresh { Vec::new() } else { matrix.columns_of(&best.tests) };
        matrix.widen_core(&mut core, &matrix.reduced_costs(prices), 4 + random.below(4));
        let core = matrix.with_columns(&core);
        let start = if is_fresh { Vec::new() } else { core.columns_of(&best.tests) };
        core.tests(&cheapen(&core, prices, &start, self.bound, steps, random))
    }
}
