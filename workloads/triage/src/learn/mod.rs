//! The `learn` stage: the weights that best explain what the tracker's triagers did.

mod descent;
mod fit;

use std::ops::Range;

use skerry_api::{Blob, Context, Failure};

use self::fit::{Example, fit};
use crate::evaluate::detection::best_threshold;
use crate::history::{Outcomes, Situation};
use crate::ranking::{Examples, Weights, assignment, detection, fusion};
use crate::search::Found;
use crate::text::{Pair, PairScorer, Probe};
use crate::units::{self, spread};
use crate::world::World;

/// The most duplicates that are examples, evenly spread. A few dozen weights gain nothing from more.
const MOST_DUPLICATES: usize = 10_000;
/// The most new reports that are examples, evenly spread.
const MOST_NEW: usize = 4000;
/// The most assigned reports that are examples. They are the latest, since teams change.
const MOST_ASSIGNED: usize = 4000;

/// About how many reports are ranked to learn from a tracker that has so many links.
pub fn most_examples(links: usize) -> usize {
    2 * links.min(MOST_DUPLICATES) + MOST_NEW + MOST_ASSIGNED
}

/// How hard each model is drawn toward its built-in weights.
const FUSION_STIFFNESS: f64 = 8.0;
const DETECTION_STIFFNESS: f64 = 12.0;
const ASSIGNMENT_STIFFNESS: f64 = 3.0;

/// One report, ready to be ranked.
struct Case<'a> {
    row: u32,
    candidates: &'a [u32],
    situation: &'a Situation<'a>,
    probe: &'a Probe,
    pairs: &'a [Pair],
}

struct Teacher<'a> {
    world: &'a World,
    found: &'a [Blob],
    outcomes: Outcomes<'a>,
    rows: Range<u32>,
    context: Context<'a>,
}

/// Learns from some reports, and only what was known of them when the next was filed.
pub fn learn(
    world: &World,
    found: &[Blob],
    rows: Range<u32>,
    context: Context<'_>,
) -> Result<Weights, Failure> {
    let outcomes = Outcomes::before(&world.past.facts, rows.end);
    let teacher = Teacher { world, found, outcomes, rows, context };
    let mut weights = Weights::built_in();
    let linked = teacher.fusion(&mut weights)?;
    let duplicates = teacher.detection(&mut weights)?;
    let assigned = teacher.assignment(&mut weights)?;
    Ok(Weights { learned_from: Examples { linked, duplicates, assigned }, ..weights })
}

impl Teacher<'_> {
    fn rows(&self, wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        self.rows.clone().filter(|&row| wanted(row)).collect()
    }

    /// The examples that `make` gives for some rows, which rise.
    fn examples<T: Send>(
        &self,
        rows: &[u32],
        make: impl Fn(Case<'_>) -> Option<T> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let World { encoded, past } = self.world;
        units::visit(rows, |unit, rows| {
            self.context.check_cancel()?;
            let found: Vec<Found> =
                units::list(self.found, unit, past.facts.count(), self.context.blocks)?;
            let mut scorer = PairScorer::new(encoded);
            let one = |&row: &u32| {
                let probe = &encoded.probe(row);
                let candidates =
                    &found[units::place(row)].candidates(row, !probe.own.words.is_empty());
                let situation = &past.situation(&past.filing(row), candidates);
                let pairs = &scorer.of(probe).pairs(candidates);
                make(Case { row, candidates, situation, probe, pairs })
            };
            Ok(rows.iter().filter_map(one).collect())
        })
    }

    fn fusion(&self, weights: &mut Weights) -> Result<u64, Failure> {
        let outcomes = &self.outcomes;
        let rows = spread(&self.rows(|row| outcomes.has_original(row)), MOST_DUPLICATES);
        let mut examples = self.examples(&rows, |case| {
            let is_right = |&candidate: &u32| outcomes.are_duplicates(case.row, candidate);
            let right = Vec::from_iter(case.candidates.iter().map(is_right));
            let options = fusion::features(case.situation, case.pairs, case.probe.own.words.len());
            right.contains(&true).then_some(Example { options, right, weight: 1.0 })
        })?;
        weights.fusion = fit(&examples, &fusion::BUILT_IN, FUSION_STIFFNESS, self.context)?;
        weights.plain_fusion = weights.fusion.clone();
        if self.world.encoded.embeddings.is_some() {
            let options = examples.iter_mut().flat_map(|example| &mut example.options);
            options.for_each(|option| *option = fusion::without_embedding(*option));
            weights.plain_fusion =
                fit(&examples, &fusion::BUILT_IN, FUSION_STIFFNESS, self.context)?;
        }
        Ok(examples.len() as u64)
    }

    fn detection(&self, weights: &mut Weights) -> Result<u64, Failure> {
        let of_class = |is_duplicate: bool, most: usize| {
            let rows = self.rows(|row| self.outcomes.is_duplicate(row) == Some(is_duplicate));
            let weight = rows.len() as f64 / rows.len().clamp(1, most) as f64;
            self.examples(&spread(&rows, most), |Case { situation, probe, pairs, .. }| {
                let chances = weights.chances(situation, probe, pairs);
                (!pairs.is_empty()).then(|| Example {
                    options: detection::features(situation, pairs, &chances, &probe.own).to_vec(),
                    right: vec![is_duplicate, !is_duplicate],
                    weight,
                })
            })
        };
        let mut examples = of_class(true, MOST_DUPLICATES)?;
        let duplicates = examples.len() as u64;
        if duplicates == 0 {
            return Ok(0);
        }
        examples.extend(of_class(false, MOST_NEW)?);
        weights.detection =
            fit(&examples, &detection::BUILT_IN, DETECTION_STIFFNESS, self.context)?;
        let judged = examples.iter().map(|example| {
            (weights.detection.chances(&example.options)[0], example.right[0], example.weight)
        });
        if duplicates >= Examples::FEW_DUPLICATES {
            weights.threshold = best_threshold(judged.collect());
        }
        Ok(duplicates)
    }

    fn assignment(&self, weights: &mut Weights) -> Result<u64, Failure> {
        let outcomes = &self.outcomes;
        let rows = self.rows(|row| outcomes.assignee(row).is_some());
        let rows = &rows[rows.len().saturating_sub(MOST_ASSIGNED)..];
        let examples = self.examples(rows, |Case { row, situation, probe, pairs, .. }| {
            let people = situation.people.iter();
            let right = Vec::from_iter(people.map(|it| Some(it.label) == outcomes.assignee(row)));
            let chances = weights.chances(situation, probe, pairs);
            let options = assignment::features(situation, pairs, &chances);
            right.contains(&true).then_some(Example { options, right, weight: 1.0 })
        })?;
        weights.assignment =
            fit(&examples, &assignment::BUILT_IN, ASSIGNMENT_STIFFNESS, self.context)?;
        Ok(examples.len() as u64)
    }
}
