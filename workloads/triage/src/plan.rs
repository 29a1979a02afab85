//! Estimates a job by reading its input and running the other stages on its first reports.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use skerry_api::{BlockRef, Blocks, Context, Estimate, Failure, MemoryBlocks, Plan, Submission};
use skerry_tracker::{Account, timed};

use crate::frames::{self, Frames};
use crate::history::Past;
use crate::rank::Ranker;
use crate::ranking::Weights;
use crate::search::{Found, Searcher, Shared};
use crate::stages::{self, Kind};
use crate::steps::State;
use crate::text::{Encoded, Language};
use crate::tracker::{Facts, Stored, Worded, load_embeddings};
use crate::units::{self, UNIT_ROWS};
use crate::world::World;
use crate::{learn, tasks};

const SAMPLE: u32 = 32 * UNIT_ROWS;
/// The rows that are searched for at each end of the sample.
const TIMED_ROWS: u32 = 4 * UNIT_ROWS;

/// Seconds for each report, but for `pair`.
#[derive(Default)]
struct Speeds {
    fit: f64,
    encode: f64,
    index: f64,
    search: f64,
    pair: f64,
    rank: f64,
}

pub fn plan(job: &Submission, context: Context<'_>) -> Result<Plan, Failure> {
    let mut state = State::new(job)?;
    let scratch = Scratch { inputs: context.blocks, own: MemoryBlocks::default() };
    let context = Context { blocks: &scratch, ..context };
    let read_seconds;
    (state.read, read_seconds) = timed(|| tasks::read(&state, context))?;
    let account = Account::load(context.blocks, &state.read.tracker.account)?;
    let warnings = [state.file.check()?.warnings, account.all_warnings()].concat();
    let facts = Facts::load(Frames::of_blob(context.blocks, &state.read.tracker.facts))?;
    let examples = learn::most_examples(facts.links.len()) as f64;
    let speeds = Speeds::measure(&state, facts, context)?;

    let reports = f64::from(state.read.tracker.size.reports);
    let ranked = reports - f64::from(state.read.first);
    let fresh =
        state.read.previous.as_ref().map_or(ranked, |it| ranked.min(it.changed_reports() as f64));
    let estimate = |phase: stages::Phase| {
        let stage = stages::stage(&state, phase)?;
        let cost: u64 = stage.costs.iter().sum();
        let Speeds { fit, encode, index, search, pair, rank } = speeds;
        let seconds = match phase.kind {
            Kind::Read => read_seconds,
            Kind::Fit => fit * cost as f64,
            Kind::Score => (encode + index) * reports + search * fresh + pair * cost as f64,
            // A worker keeps the text as it encoded it for scoring.
            Kind::Learn => rank * ranked.min(examples),
            Kind::Evaluate => rank * cost as f64,
            // Writing a verdict out is about half of making it.
            Kind::Rank => rank * (ranked + fresh) / 2.0,
            Kind::Write => encode * reports,
        };
        let setup_seconds =
            if phase.kind == Kind::Score { (encode + index) * reports } else { 0.0 };
        Ok(Estimate { setup_seconds, ..Estimate::of(stage, seconds) })
    };
    let stages = state.course()?.into_iter().map(estimate).collect::<Result<_, Failure>>()?;
    Ok(Plan { stages, warnings })
}

impl Speeds {
    fn measure(state: &State, facts: Facts, context: Context<'_>) -> Result<Self, Failure> {
        let (tracker, blocks, job) = (&state.read.tracker, context.blocks, state.file.check()?);
        let rows = tracker.size.reports.min(SAMPLE);
        if rows == 0 {
            return Ok(Self::default());
        }
        let each = |seconds: f64| seconds / f64::from(rows);
        let frames = |blob| Frames::of_blob(blocks, blob);
        let mut worded = Worded::load(frames(&tracker.words))?;
        worded.words.truncate(rows);
        let embeddings = tracker.embeddings.as_ref().map(|blob| load_embeddings(frames(blob)));
        let embeddings = embeddings.transpose()?;
        let sample = Stored { words: worded.store(blocks)?, ..tracker.clone() };
        let (language, fit) =
            timed(|| Language::fit(&sample, rows, job.reading.text, job.topics, context))?;
        let (encoded, encode) = timed(|| Ok(Arc::new(Encoded::new(language, worded, embeddings))))?;
        let (searcher, index) = timed(|| {
            let searcher = Searcher::new(Arc::new(Shared::new(encoded.clone())?), context.device);
            searcher.search(rows - 1..rows, context.cancel)?;
            Ok(searcher)
        })?;

        // A row costs a fixed time, and a time for each earlier report.
        let last_units = rows.saturating_sub(TIMED_ROWS) / UNIT_ROWS..units::count(rows);
        let (early, late) = (0..rows.min(TIMED_ROWS), last_units.start * UNIT_ROWS..rows);
        let search = |rows: &Range<u32>| -> Result<(Vec<Found>, f64, f64), Failure> {
            let (found, seconds) = timed(|| searcher.search(rows.clone(), context.cancel))?;
            Ok((found, seconds / rows.len() as f64, f64::from(rows.start + rows.end) / 2.0))
        };
        let ((_, at_first, first), (found, at_last, last)) = (search(&early)?, search(&late)?);
        let pair = (at_last - at_first).max(0.0) / (last - first).max(1.0);

        let mut blobs = vec![Default::default(); last_units.start as usize];
        for found in found.chunks(UNIT_ROWS as usize) {
            blobs.push(frames::put(blocks, found)?);
        }
        let past = Past::new(facts);
        let (world, weights) = (&World { encoded, past }, &Weights::built_in());
        let ranker = Ranker { world, weights, tracker, found: &blobs, earlier: None, first: 0 };
        let rank = |unit| ranker.unit(unit, context).map(drop);
        let ((), rank) = timed(|| last_units.into_par_iter().try_for_each(rank))?;
        Ok(Self {
            fit: each(fit),
            encode: each(encode),
            index: each(index),
            search: (at_first - pair * first).max(0.0),
            pair,
            rank: rank / late.len() as f64,
        })
    }
}

/// Reads the job's files, and keeps what the sample writes to itself.
struct Scratch<'a> {
    inputs: &'a dyn Blocks,
    own: MemoryBlocks,
}

impl Blocks for Scratch<'_> {
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure> {
        self.own.get(block).or_else(|_| self.inputs.get(block))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure> {
        self.own.put(bytes)
    }
}
