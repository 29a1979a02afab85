//! An island's share of the set-cover search: how an epoch's steps are divided.

use serde::{Deserialize, Serialize};

use crate::minimise::cover::{Effort, FrontSearch, FullCover, Rows, Scope};
use crate::minimise::{Archive, Problem, Random, Solution};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Covering {
    goals: FullCover,
    /// The far end of a front in three objectives: every goal and every fault.
    everything: Option<FullCover>,
    front: FrontSearch,
}

impl Covering {
    pub fn new(problem: &Problem) -> Self {
        Self {
            goals: FullCover::new(problem, Rows::Goals),
            everything: (problem.faults() > 0).then(|| FullCover::new(problem, Rows::Both)),
            front: FrontSearch::default(),
        }
    }

    pub fn fits(&self, problem: &Problem) -> bool {
        self.goals.fits(problem) && self.everything.iter().all(|cover| cover.fits(problem))
    }

    pub fn lower_bound(&self) -> u64 {
        self.goals.bound()
    }

    /// The archive must hold a solution that covers and catches all there is.
    /// A full cover that is proven the cheapest leaves its steps to the front.
    pub fn run(
        &mut self,
        problem: &Problem,
        scope: &Scope,
        archive: &mut Archive,
        effort: &mut Effort,
        random: &mut Random,
    ) {
        let richest = archive.solutions().iter().max_by_key(|s| (s.score.covered, s.score.faults));
        let ends =
            [(Some(&mut self.goals), archive.fullest(), 2), (self.everything.as_mut(), richest, 4)];
        let leads = scope.band == 0;
        let mut fresh: Vec<Solution> = Vec::new();
        for (cover, best, parts) in ends {
            if let (Some(cover), Some(best)) = (cover, best) {
                fresh
                    .extend(effort.share(parts, |effort| {
                        cover.improve(problem, best, leads, effort, random)
                    }));
            }
        }
        archive.extend(fresh.iter().cloned());
        self.front.improve(problem, scope, &fresh, archive, effort, random);
    }
}
