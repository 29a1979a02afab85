//! The `evaluate` stage: ranks the held-out reports with the training part's model, and compares
//! the verdicts with what triagers did.

pub mod detection;
mod figures;

use serde::{Deserialize, Serialize};
use skerry_api::{Blob, Context, Failure, UnitOutput};

pub use figures::{evaluation, no_evaluation};

use crate::history::Outcomes;
use crate::ranking::Weights;
use crate::ranking::choice::best;
use crate::search::{Found, LISTED};
use crate::text::{Measure, PairScorer};
use crate::world::World;
use crate::write::tables::Tables;
use crate::{frames, units};

/// The measures that search all earlier reports.
const SEARCHED: usize = Measure::Embedding as usize + 1;

/// How one held-out report fared. Ranks count from 1, and a miss has none.
#[derive(Serialize, Deserialize)]
struct Tested {
    /// If it has an original: the first hit by each of the measures that search, and then fused.
    hits: Option<[Option<usize>; SEARCHED + 1]>,
    probability: f32,
    is_duplicate: Option<bool>,
    /// If it has an assignee: where that one was listed.
    assignee: Option<Option<usize>>,
}

pub struct Examiner<'a> {
    pub world: &'a World,
    pub weights: &'a Weights,
    pub outcomes: &'a Outcomes<'a>,
    pub found: &'a [Blob],
    /// The first held-out report.
    pub cut: u32,
}

impl Examiner<'_> {
    /// Units count from the one that has the cut. Gives the blobs of how the unit's reports fared,
    /// and of its part of each table.
    pub fn unit(&self, number: u32, context: Context<'_>) -> Result<UnitOutput, Failure> {
        let Self { world: World { encoded, past }, outcomes, .. } = self;
        context.check_cancel()?;
        let unit = self.cut / units::UNIT_ROWS + number;
        let found: Vec<Found> =
            units::list(self.found, unit as usize, past.facts.count(), context.blocks)?;
        let (mut scorer, mut tested) = (PairScorer::new(encoded), Vec::new());
        let mut tables = Tables::new(&past.facts.ids, number == 0, false);
        let rows = units::rows(unit, past.facts.count()).zip(found);
        for (row, found) in rows.filter(|&(row, _)| row >= self.cut) {
            let probe = encoded.probe(row);
            let candidates = found.candidates(row, !probe.own.words.is_empty());
            let situation = past.situation(&past.filing(row), &candidates);
            let pairs = scorer.of(&probe).pairs(&candidates);
            let verdict = self.weights.decide(&situation, &probe, &pairs);
            let fused = Vec::from_iter(verdict.ranked.iter().map(|&(place, _)| place as usize));
            tables.report(row, &verdict, fused.iter().map(|&place| (candidates[place], None)));

            let first_hit = |method: usize| {
                let mut places = fused.clone();
                if method < SEARCHED {
                    // The candidates include the measure's own best, so this is its list.
                    let scores = Vec::from_iter(pairs.iter().map(|pair| pair.scores[method]));
                    places = best(&scores, LISTED);
                    places.retain(|&place| scores[place] > 0.0);
                }
                let is_hit = |&place: &usize| outcomes.are_duplicates(row, candidates[place]);
                places.iter().position(is_hit).map(|at| at + 1)
            };
            let listed = |label| {
                let name = past.facts.label(label);
                verdict.assignees.iter().position(|(it, _)| it == name).map(|at| at + 1)
            };
            tested.push(Tested {
                hits: outcomes.has_original(row).then(|| std::array::from_fn(first_hit)),
                probability: verdict.probability,
                is_duplicate: outcomes.is_duplicate(row),
                assignee: outcomes.assignee(row).map(listed),
            });
        }
        let mut blobs = vec![frames::put(context.blocks, &tested)?];
        blobs.extend(tables.store(context.blocks)?);
        Ok(UnitOutput { blobs, ..UnitOutput::default() })
    }
}
