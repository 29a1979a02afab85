//! The `rank` stage: each report's verdict, its evidence, and its rows of the tables.

use serde::{Deserialize, Serialize};
use skerry_api::{Blob, Context, Failure, UnitOutput, encode};
use skerry_text::Locator;

use crate::ranking::{Verdict, Weights};
use crate::search::Found;
use crate::text::{Evidence, PairScorer, Quoter};
use crate::tracker::{Prose, Stored};
use crate::world::World;
use crate::write::tables::Tables;
use crate::{frames, previous, units};

/// For how many of a report's candidates the index keeps the evidence.
pub const EXPLAINED: usize = 5;

/// What the index keeps of one report's ranking.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// `None` for a report before those that the job ranks.
    pub found: Option<Found>,
    /// Of its situation.
    pub fingerprint: u64,
    pub verdict: Verdict,
    /// The first of the verdict's candidates, by row.
    pub explained: Vec<(u32, Evidence)>,
    /// Its weightiest topic.
    pub topic: Option<u32>,
}

/// A unit's note.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    /// Reports whose verdict was not taken over from an earlier run.
    pub ranked: u32,
    pub candidate_rows: u64,
    pub assignee_rows: u64,
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.ranked = self.ranked.saturating_add(other.ranked);
        self.candidate_rows = self.candidate_rows.saturating_add(other.candidate_rows);
        self.assignee_rows = self.assignee_rows.saturating_add(other.assignee_rows);
    }
}

pub struct Ranker<'a> {
    pub world: &'a World,
    pub weights: &'a Weights,
    pub tracker: &'a Stored,
    pub found: &'a [Blob],
    pub earlier: Option<&'a previous::Stored>,
    /// The first report that is ranked.
    pub first: u32,
}

impl Ranker<'_> {
    /// Gives the blobs of the unit's [`Record`]s and of its part of each table.
    pub fn unit(&self, unit: u32, context: Context<'_>) -> Result<UnitOutput, Failure> {
        let (World { encoded, past }, blocks) = (self.world, context.blocks);
        context.check_cancel()?;
        let reports = past.facts.count();
        let found: Vec<Found> = units::list(self.found, unit as usize, reports, blocks)?;
        let prose: Vec<Prose> = units::list(&self.tracker.prose, unit as usize, reports, blocks)?;
        let carried = self.earlier.map(|it| it.carried(unit, blocks)).transpose()?;
        let mut carried = carried.into_iter().flatten();
        let (mut scorer, locator) =
            (PairScorer::new(encoded), Locator::new(&encoded.language.settings));
        let (mut tables, mut records) = (Tables::new(&past.facts.ids, unit == 0, true), Vec::new());
        let mut counts = Counts::default();

        for ((row, found), prose) in units::rows(unit, reports).zip(found).zip(&prose) {
            let (kept, topic) = (carried.next().flatten(), weightiest(encoded.topics.get(row)));
            if row < self.first {
                records.push(Record { topic, ..Record::default() });
                continue;
            }
            let probe = encoded.probe(row);
            let candidates = found.candidates(row, !probe.own.words.is_empty());
            let situation = past.situation(&past.filing(row), &candidates);
            let (fingerprint, mut scoring) = (situation.fingerprint(), scorer.of(&probe));
            let fits = |verdict: &Verdict| {
                verdict.ranked.iter().all(|&(place, _)| (place as usize) < candidates.len())
            };
            let kept = kept.filter(|it| it.fingerprint == fingerprint);
            let (verdict, pairs) = match kept.map(|it| it.verdict).filter(fits) {
                Some(verdict) => (verdict, Vec::new()),
                None => {
                    counts.ranked += 1;
                    let pairs = scoring.pairs(&candidates);
                    (self.weights.decide(&situation, &probe, &pairs), pairs)
                }
            };

            let (quoter, mut explained) = (Quoter::new(&locator, prose, &probe.own), Vec::new());
            for &(place, _) in &verdict.ranked {
                let candidate = candidates[place as usize];
                let pair = pairs.get(place as usize).copied();
                let pair = pair.unwrap_or_else(|| scoring.pair(candidate));
                explained.push((candidate, quoter.evidence(&mut scoring, candidate, &pair)));
            }
            tables.report(row, &verdict, explained.iter().map(|(row, it)| (*row, Some(it))));
            counts.candidate_rows += verdict.ranked.len() as u64;
            counts.assignee_rows += verdict.assignees.len() as u64;
            explained.truncate(EXPLAINED);
            records.push(Record { found: Some(found), fingerprint, verdict, explained, topic });
        }
        let mut blobs = vec![frames::put(blocks, &records)?];
        blobs.extend(tables.store(blocks)?);
        Ok(UnitOutput { blobs, note: encode(&counts)?, ..UnitOutput::default() })
    }
}

fn weightiest(mixture: &[i16]) -> Option<u32> {
    let topic = (0..mixture.len()).rev().max_by_key(|&at| mixture[at]);
    topic.filter(|&at| mixture[at] > 0).map(|at| at as u32)
}
