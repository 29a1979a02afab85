//! The `search` stage, an epoch of each island, and the merging of what the islands found.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_api::{Blocks, Context, Device, Failure};
use skerry_kernels::minimise::{
    Archive, Evaluator, Island, Problem, Progress, Reduced, Report, Score, Settings, Solution,
    Stop, Stopped,
};

use crate::damaged;
use crate::job::{Evaluation, Search};
use crate::picture::{Outline, outline};
use crate::read::Frame;
use crate::stored::Stored;

/// What an epoch starts from. Both lists are empty before the first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Archipelago {
    pub islands: Vec<Stored<Island>>,
    pub progress: Option<Stored<Progress>>,
}

/// What one island's epoch gives.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evolved {
    pub island: Stored<Island>,
    pub report: Stored<Report>,
}

/// The few facts of a merged epoch that decide what comes next. Costs are the original problem's.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Standing {
    pub epochs: u32,
    pub generations: u64,
    pub evaluations: u64,
    pub hypervolume: f64,
    /// Once some solution covers all that can be covered.
    pub full_cost: Option<u64>,
    pub lower_bound: Option<u64>,
    pub stop: Option<Stop>,
    pub epochs_left: Option<u64>,
}

/// What merging an epoch gives.
pub type Merged = (Archipelago, Standing, Outline);

impl Archipelago {
    pub fn progress(&self, blocks: &dyn Blocks) -> Result<Progress, Failure> {
        self.progress.as_ref().map_or(Ok(Progress::default()), |stored| stored.load(blocks))
    }

    /// Runs an epoch of some islands, side by side. It also gives their time in fitness.
    pub fn evolve(
        &self,
        reduced: &Stored<Reduced>,
        search: &Search,
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<(Vec<Evolved>, Duration), Failure> {
        let (blocks, settings) = (context.blocks, &search.settings);
        let evaluator = evaluator(reduced, search.evaluation, context)?;
        let (progress, before) = (self.progress(blocks)?, evaluator.fitness_time());
        let evolve = |number: u32| {
            let mut island = match self.islands.get(number as usize) {
                Some(stored) => stored.load(blocks)?,
                None if self.islands.is_empty() => Island::new(number),
                None => return Err(damaged("an island's number")),
            };
            let immigrants = progress.immigrants(settings, number);
            let (epoch, shared) = (progress.epochs(), progress.archive());
            island
                .run_epoch(&evaluator, settings, epoch, &immigrants, shared, context.cancel)
                .map_err(failure)?;
            // An epoch that was cut short must never count.
            context.check_cancel()?;
            Ok(Evolved {
                island: Stored::new(&island, blocks)?,
                report: Stored::new(&island.report(), blocks)?,
            })
        };
        let evolved = units.into_par_iter().map(evolve).collect::<Result<_, Failure>>()?;
        Ok((evolved, evaluator.fitness_time().saturating_sub(before)))
    }

    /// How many bytes [`Archipelago::merge`] decodes.
    pub fn merge_bytes(&self, evolved: &[Evolved]) -> u64 {
        let reports: u64 = evolved.iter().map(|one| one.report.bytes).sum();
        reports + self.progress.as_ref().map_or(0, |progress| progress.bytes)
    }

    /// Merges the islands' archives, and passes their emigrants on.
    pub fn merge(
        &self,
        evolved: &[Evolved],
        settings: &Settings,
        frame: &Frame,
        blocks: &dyn Blocks,
    ) -> Result<Merged, Failure> {
        let mut progress = self.progress(blocks)?;
        let reports = evolved.iter().map(|one| one.report.load(blocks));
        progress.absorb(settings, &reports.collect::<Result<Vec<_>, _>>()?);
        let scores = progress.archive().solutions().iter().map(|one| frame.base.plus(one.score));
        let full = scores.clone().filter(|score| score.covered == frame.reachable);
        let standing = Standing {
            epochs: progress.epochs(),
            generations: progress.generations(),
            evaluations: progress.evaluations(),
            hypervolume: hypervolume(scores.clone(), frame),
            full_cost: full.map(|score| score.cost).min(),
            lower_bound: progress.lower_bound().map(|bound| bound.saturating_add(frame.base.cost)),
            stop: progress.stop(settings),
            epochs_left: progress.epochs_left(settings),
        };
        let islands = evolved.iter().map(|one| one.island.clone()).collect();
        let next = Self { islands, progress: Some(Stored::new(&progress, blocks)?) };
        Ok((next, standing, outline(scores)))
    }
}

/// That of some scores of the original problem.
pub fn hypervolume(scores: impl Iterator<Item = Score>, frame: &Frame) -> f64 {
    let points = scores.map(|score| Solution { score, tests: Vec::new() });
    Archive::from_iter(points).hypervolume(frame.scale)
}

/// A device prepares the problem once for the whole job, and a worker loads it once.
fn evaluator(
    reduced: &Stored<Reduced>,
    evaluation: Evaluation,
    context: Context<'_>,
) -> Result<Arc<Evaluator>, Failure> {
    let key = reduced.key();
    context.memo.get_or_build(key, || {
        let load = || Ok(reduced.load(context.blocks)?.problem);
        let problem: Arc<Problem> = context.shared.get_or_build(key, load)?;
        Ok(match (evaluation, context.device) {
            (Evaluation::Reference, _) => Evaluator::reference(problem),
            (Evaluation::Fast, Device::Cpu { isa, .. }) => Evaluator::cpu(problem, isa),
            (Evaluation::Fast, Device::Cuda { gpu, .. }) => Evaluator::gpu(problem, gpu.clone())?,
        })
    })
}

fn failure(error: Stopped) -> Failure {
    match error {
        Stopped::Cancelled => Failure::Cancelled,
        Stopped::Cuda(error) => error.into(),
        other => Failure::Fatal(other.to_string()),
    }
}
