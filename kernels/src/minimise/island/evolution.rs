//! An island's NSGA-II: its population, and how many generations an epoch gives it.

use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use super::{Preset, Settings};
use crate::minimise::{Archive, Breeding, Evaluator, Population, Random, Solution, Stopped};

/// Breeding, sorting and archiving one child take about this many steps.
const STEPS_PER_CHILD: u64 = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Evolution {
    population: Option<Population>,
    generations: u64,
    emigrants: Vec<Solution>,
}

impl Evolution {
    /// Runs the generations of an epoch, which are about `steps` unless the settings count them.
    /// Returns the steps taken: an estimate, so that it is the same on every device.
    #[expect(clippy::too_many_arguments, reason = "those of an epoch, and the island's own")]
    pub fn run(
        &mut self,
        evaluator: &Evaluator,
        settings: &Settings,
        island: u32,
        steps: u64,
        immigrants: &[Solution],
        archive: &mut Archive,
        cancel: &AtomicBool,
    ) -> Result<u64, Stopped> {
        let (problem, size) = (evaluator.problem(), settings.population.max(1));
        let population = self.population.get_or_insert_with(|| {
            let random = &mut Random::new(settings.seed, island, 0);
            match settings.preset {
                Preset::Paper => Population::random(problem.tests(), size, random),
                Preset::Default => {
                    Population::seeded(problem.tests(), size, archive.solutions(), random)
                }
            }
        });
        let breeding = match settings.preset {
            Preset::Paper => Breeding::PAPER,
            Preset::Default => Breeding::LEAN,
        };
        // A child has about half the tests of a full cover.
        let tests = archive.fullest().map_or(problem.tests(), |fullest| fullest.tests.len());
        let entries = tests as u64 * (problem.entries() / problem.tests().max(1)) as u64;
        let pace = (STEPS_PER_CHILD + entries).saturating_mul(size as u64);

        let count = settings.epoch_generations.unwrap_or(steps / pace).max(1);
        let last = settings.generations.unwrap_or(u64::MAX).max(self.generations);
        let generations = self.generations..self.generations.saturating_add(count).min(last);
        let steps = pace.saturating_mul(generations.end - generations.start);
        self.generations = generations.end;
        population.admit(immigrants);
        let seed = settings.seed;
        population.evolve(evaluator, breeding, seed, island, generations, archive, cancel)?;
        self.emigrants = population.best(settings.migrants);
        Ok(steps)
    }

    pub fn fits(&self, tests: usize) -> bool {
        self.population.as_ref().is_none_or(|population| population.fits(tests))
    }

    pub fn generations(&self) -> u64 {
        self.generations
    }

    pub fn evaluations(&self) -> u64 {
        self.population.as_ref().map_or(0, Population::evaluations)
    }

    pub fn emigrants(&self) -> &[Solution] {
        &self.emigrants
    }
}
