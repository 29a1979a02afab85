//! NSGA-II (Deb, Pratap, Agarwal and Meyarivan) on choices of tests.

mod breeding;
mod survival;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

pub use self::breeding::Breeding;
use self::breeding::{Brood, Gaps};
use super::fitness::Parents;
use super::genomes::{Genomes, count, listed};
use super::{Archive, Evaluator, Problem, Random, Score, Solution};
use crate::cuda::CudaError;

/// Why a search did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("the search was cancelled")]
    Cancelled,
    #[error("the stored state of the search does not fit the problem. Submit the job again.")]
    Mismatch,
    #[error(transparent)]
    Cuda(#[from] CudaError),
}

/// One island's members. Stored between any two generations, it goes on as if it had not been.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Population {
    size: usize,
    /// In order of merit.
    members: Genomes,
    scores: Vec<Score>,
    /// The start, or immigrants, which the next generation scores.
    newcomers: Genomes,
    evaluations: u64,
}

impl Population {
    /// A start in which each of `size` members has each test with a chance of a half.
    pub fn random(tests: usize, size: usize, random: &mut Random) -> Self {
        let mut population = Self::empty(tests, size);
        let last_mask = population.newcomers.last_mask();
        for _ in 0..population.size {
            let genome = population.newcomers.push_empty();
            genome.fill_with(|| random.bits());
            genome[genome.len() - 1] &= last_mask;
        }
        population
    }

    /// A start from `seeds`, evenly spaced if they are too many. If they are too few, the rest are
    /// random choices of every size up to the largest seed's.
    pub fn seeded(tests: usize, size: usize, seeds: &[Solution], random: &mut Random) -> Self {
        let mut population = Self::empty(tests, size);
        let taken = seeds.len().min(population.size);
        for step in 0..taken {
            let from_end = step * (seeds.len() - 1) / (taken - 1).max(1);
            population.newcomers.push_tests(&seeds[seeds.len() - 1 - from_end].tests);
        }
        let largest = seeds.iter().map(|seed| seed.tests.len()).max().unwrap_or(tests / 2).max(1);
        for _ in taken..population.size {
            let chance = (1 + random.below(largest)) as f64 / tests as f64;
            Gaps::new(chance).flip(population.newcomers.push_empty(), tests, random);
        }
        population
    }

    fn empty(tests: usize, size: usize) -> Self {
        let (members, newcomers) = (Genomes::new(tests), Genomes::new(tests));
        Self { size: size.max(1), members, scores: Vec::new(), newcomers, evaluations: 0 }
    }

    /// Lets `immigrants` compete with the members before the next children are bred.
    pub fn admit(&mut self, immigrants: &[Solution]) {
        immigrants.iter().for_each(|immigrant| self.newcomers.push_tests(&immigrant.tests));
    }

    /// Up to `count` members, best first: by front, and in a front the least crowded.
    pub fn best(&self, count: usize) -> Vec<Solution> {
        self.solutions().take(count).collect()
    }

    fn solutions(&self) -> impl Iterator<Item = Solution> {
        let solution = |(genome, &score)| Solution { score, tests: listed(genome) };
        self.members.iter().zip(&self.scores).map(solution)
    }

    /// How many choices it has scored in all.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// Runs `generations`, and offers `archive` all that they score.
    ///
    /// A population's first generation scores its start, and each later one breeds as many
    /// children as there are members.
    #[expect(
        clippy::too_many_arguments,
        reason = "three of them are the key of the random numbers"
    )]
    pub fn evolve(
        &mut self,
        evaluator: &Evaluator,
        breeding: Breeding,
        seed: u64,
        island: u32,
        generations: Range<u64>,
        archive: &mut Archive,
        cancel: &AtomicBool,
    ) -> Result<(), Stopped> {
        let tests = evaluator.problem().tests();
        if !self.fits(tests) {
            return Err(Stopped::Mismatch);
        }
        let mut brood = Brood { genomes: Genomes::new(tests), nearest: Vec::new() };
        let mut spare = Genomes::new(tests);
        for generation in generations {
            if cancel.load(Ordering::Relaxed) {
                return Err(Stopped::Cancelled);
            }
            // Forked, so that the start may be drawn with the same key.
            let random = &mut Random::new(seed, island, generation).fork(0);
            let is_first = self.members.is_empty();
            if !self.newcomers.is_empty() {
                let scores =
                    evaluator.score(&mut self.newcomers, None, breeding.remove_redundant)?;
                let newcomers = std::mem::replace(&mut self.newcomers, Genomes::new(tests));
                offer(&newcomers, &scores, archive);
                self.compete(&newcomers, scores, breeding, &mut spare, random);
            }
            if !is_first {
                brood.breed(&self.members, self.size, breeding, random);
                let Brood { genomes: children, nearest } = &mut brood;
                let parents = Parents { genomes: &self.members, scores: &self.scores, nearest };
                let scores = evaluator.score(children, Some(parents), breeding.remove_redundant)?;
                offer(children, &scores, archive);
                self.compete(children, scores, breeding, &mut spare, random);
            }
        }
        // In a later epoch, a faulty GPU's cost would pass for damaged state and end the job.
        if evaluator.is_on_gpu() && !self.has_true_costs(evaluator.problem(), archive) {
            return Err(CudaError::Garbled.into());
        }
        Ok(())
    }

    fn has_true_costs(&self, problem: &Problem, archive: &Archive) -> bool {
        let is_true = |it: &Solution| problem.checked_cost(&it.tests) == Some(it.score.cost);
        archive.solutions().iter().all(is_true) && self.solutions().all(|member| is_true(&member))
    }

    /// Whether one that came from elsewhere is whole, and of so many tests.
    pub(super) fn fits(&self, tests: usize) -> bool {
        let is_sound = |genomes: &Genomes| genomes.tests() == tests && genomes.is_sound();
        is_sound(&self.members)
            && is_sound(&self.newcomers)
            && self.scores.len() == self.members.len()
            && (1..=self.members.len() + self.newcomers.len()).contains(&self.size)
    }

    /// Keeps the best of the members and their `rivals`. `spare` is room to work in.
    fn compete(
        &mut self,
        rivals: &Genomes,
        mut scores: Vec<Score>,
        breeding: Breeding,
        spare: &mut Genomes,
        random: &mut Random,
    ) {
        let first_member = scores.len();
        self.evaluations = self.evaluations.saturating_add(first_member as u64);
        scores.append(&mut self.scores);
        spare.bits.clear();
        for place in survival::best(&scores, self.size, breeding.distinct, random) {
            spare.bits.extend_from_slice(match place.checked_sub(first_member) {
                Some(member) => self.members.get(member),
                None => rivals.get(place),
            });
            self.scores.push(scores[place]);
        }
        std::mem::swap(&mut self.members, spare);
    }
}

fn offer(genomes: &Genomes, scores: &[Score], archive: &mut Archive) {
    for (genome, &score) in genomes.iter().zip(scores) {
        archive.offer_with(score, count(genome), || listed(genome));
    }
}
