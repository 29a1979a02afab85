//! An island: one population and one archive, which advance an epoch at a time.

mod baseline;
mod covering;
mod evolution;
mod progress;
mod result;
mod settings;

use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use self::baseline::MOST_ROOM;
use self::covering::Covering;
use self::evolution::Evolution;
pub use self::progress::{Progress, Stop, search};
pub use self::result::{Wanted, final_front};
pub use self::settings::{Migration, Preset, Settings};
use super::cover::{Effort, Grain, Scope, enumerate};
use super::{Archive, Evaluator, Problem, Random, Solution, Stopped, greedy_front};

/// The steps of an epoch, for all but tiny and huge problems.
const EPOCH_STEPS: u64 = 100_000_000;
/// In a larger matrix a step waits for memory, and counts double.
const MOST_CACHED_ENTRIES: usize = 1 << 20;
/// No setting makes the search try more than 2 to this power choices.
const MOST_EXHAUSTIVE_TESTS: u8 = 24;
/// Sets the set-cover search's random numbers apart from those of NSGA-II.
const COVERING_STREAM: u64 = 0xc0fe;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Island {
    number: u32,
    /// The sizes of the problem, against being resumed on another.
    shape: Option<[usize; 4]>,
    archive: Archive,
    /// The most points that the archive keeps. It is 0 before the first epoch.
    room: usize,
    grain: Option<Grain>,
    evolution: Evolution,
    covering: Option<Covering>,
    steps: u64,
    is_exact: bool,
}

/// All that [`Progress`] needs of an island. Its counts are totals since the start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub archive: Archive,
    pub emigrants: Vec<Solution>,
    pub lower_bound: Option<u64>,
    pub evaluations: u64,
    pub generations: u64,
    steps: u64,
    room: usize,
    is_exact: bool,
}

impl Island {
    pub fn new(number: u32) -> Self {
        Self {
            number,
            shape: None,
            archive: Archive::new(),
            room: 0,
            grain: None,
            evolution: Evolution::default(),
            covering: None,
            steps: 0,
            is_exact: false,
        }
    }

    /// Runs on one thread, but for fitness. Only the set-cover search draws on `shared`, the
    /// merged archive of all islands. After an error the island is of no further use.
    pub fn run_epoch(
        &mut self,
        evaluator: &Evaluator,
        settings: &Settings,
        epoch: u32,
        immigrants: &[Solution],
        shared: &Archive,
        cancel: &AtomicBool,
    ) -> Result<(), Stopped> {
        let problem = evaluator.problem();
        let shape = [problem.tests(), problem.goals(), problem.faults(), problem.entries()];
        let known =
            [immigrants, shared.solutions(), self.archive.solutions()].into_iter().flatten();
        if *self.shape.get_or_insert(shape) != shape
            || !problem.may_have(known)
            || !self.fits(problem)
        {
            return Err(Stopped::Mismatch);
        }
        if self.room == 0 {
            self.settle(problem, settings);
        }
        let mut steps = epoch_steps(problem);
        if let Some(covering) = &mut self.covering {
            self.archive.merge(shared);
            let bands = settings.islands.max(1) as usize;
            let band = self.number as usize % bands;
            let scope = Scope { band, bands, room: self.room, grain: self.grain };
            let mut random =
                Random::new(settings.seed, self.number, epoch.into()).fork(COVERING_STREAM);
            let mut effort = Effort::new(steps, cancel);
            covering.run(problem, &scope, &mut self.archive, &mut effort, &mut random);
            self.steps = self.steps.saturating_add(effort.spent());
        }
        if settings.searches_covers() {
            steps /= 8;
        }
        let (number, archive) = (self.number, &mut self.archive);
        let spent =
            self.evolution.run(evaluator, settings, number, steps, immigrants, archive, cancel)?;
        self.steps = self.steps.saturating_add(spent);
        self.archive.thin(self.room);
        Ok(())
    }

    /// Whether the searches of an island that came from elsewhere can go on.
    fn fits(&self, problem: &Problem) -> bool {
        let can_cover = |covering: &Covering| {
            covering.fits(problem) && !self.archive.is_empty() && self.room <= MOST_ROOM
        };
        self.evolution.fits(problem.tests()) && self.covering.as_ref().is_none_or(can_cover)
    }

    /// What the first epoch does first.
    fn settle(&mut self, problem: &Problem, settings: &Settings) {
        if settings.preset == Preset::Paper {
            self.room = settings.max_front.max(1);
            return;
        }
        let greedy = greedy_front(problem);
        self.room = baseline::room(&greedy, settings);
        self.grain = baseline::grain(&greedy, self.room);
        baseline::offer_greedy(&greedy, self.grain, &mut self.archive);
        self.archive.offer(baseline::with_every_fault(problem, &greedy));
        if settings.set_cover {
            self.is_exact =
                problem.tests() <= settings.exhaustive_tests.min(MOST_EXHAUSTIVE_TESTS).into();
            if self.is_exact {
                self.archive = enumerate(problem);
            } else {
                self.covering = Some(Covering::new(problem));
            }
        }
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    /// No choice that covers every goal costs less. Only the set-cover search proves one.
    pub fn lower_bound(&self) -> Option<u64> {
        let optimum = self.archive.fullest().filter(|_| self.is_exact).map(|best| best.score.cost);
        optimum.or(self.covering.as_ref().map(Covering::lower_bound))
    }

    pub fn evaluations(&self) -> u64 {
        self.evolution.evaluations()
    }

    pub fn emigrants(&self) -> &[Solution] {
        self.evolution.emigrants()
    }

    pub fn report(&self) -> Report {
        let is_cached = self.shape.is_none_or(|[.., entries]| entries <= MOST_CACHED_ENTRIES);
        Report {
            archive: self.archive.clone(),
            emigrants: self.emigrants().to_vec(),
            lower_bound: self.lower_bound(),
            evaluations: self.evaluations(),
            generations: self.evolution.generations(),
            steps: self.steps.saturating_mul(if is_cached { 1 } else { 2 }),
            room: self.room,
            is_exact: self.is_exact,
        }
    }
}

/// A tiny problem needs fewer steps, and a huge one some tens of passes to get anywhere.
fn epoch_steps(problem: &Problem) -> u64 {
    let (entries, tests) = (problem.entries() as u64, problem.tests() as u64);
    let size = entries + tests + problem.faults() as u64;
    size.saturating_mul(200 * tests).min(EPOCH_STEPS).max(30 * size)
}
