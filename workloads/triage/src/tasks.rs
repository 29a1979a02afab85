//! What a worker runs for each stage.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use skerry_api::{Blob, BlockId, BlockRef, Context, Failure, UnitOutput, encode};

use crate::evaluate::{Examiner, evaluation, no_evaluation};
use crate::history::Outcomes;
use crate::learn::learn;
use crate::model::Learned;
use crate::previous::Earlier;
use crate::rank::Ranker;
use crate::search::{self, Searcher, Shared};
use crate::stages::Kind;
use crate::steps::{Read, State};
use crate::text::{Encoded, Language};
use crate::world::World;
use crate::{frames, tracker, write};

pub fn execute(
    state: &State,
    units: Range<u32>,
    context: Context<'_>,
) -> Result<Vec<UnitOutput>, Failure> {
    let (Read { tracker, language, learned, previous, .. }, blocks) = (&state.read, context.blocks);
    let (found, earlier, first) = (&state.found[..], previous.as_ref(), state.read.first);
    let rows = state.phase.cut.unwrap_or(tracker.size.reports);
    let only = |blob: Blob| Ok(vec![UnitOutput { blobs: vec![blob], ..UnitOutput::default() }]);
    match state.phase.kind {
        Kind::Read => only(frames::put(blocks, &read(state, context)?)?),
        Kind::Fit => {
            context.shared.clear();
            let job = state.file.check()?;
            let language = Language::fit(tracker, rows, job.reading.text, job.topics, context)?;
            only(frames::put(blocks, &language)?)
        }
        Kind::Score => {
            let key = memo_key(state)?;
            let searcher = context.memo.get_or_build(key, || {
                let load = || Shared::new(Arc::new(Encoded::load(tracker, language, blocks)?));
                Ok(Searcher::new(context.shared.get_or_build(key, load)?, context.device))
            })?;
            search::execute(&searcher, earlier, first, units, context)
        }
        Kind::Learn if state.phase.cut.is_some() => only(frames::put(
            blocks,
            &learn(&*world(state, context)?, found, first..rows, context)?,
        )?),
        Kind::Learn => only(frames::put(blocks, &learn_from_all(state, context)?)?),
        Kind::Evaluate => {
            let (world, weights) =
                (&*world(state, context)?, &frames::get(blocks, &state.trial_weights)?);
            let outcomes = &Outcomes::all(&world.past.facts);
            let examiner = Examiner { world, weights, outcomes, found, cut: rows };
            units.into_par_iter().map(|unit| examiner.unit(unit, context)).collect()
        }
        Kind::Rank => {
            let (world, Learned { weights, .. }) =
                (&*world(state, context)?, frames::get(blocks, learned)?);
            let ranker = Ranker { world, weights: &weights, tracker, found, earlier, first };
            units.into_par_iter().map(|unit| ranker.unit(unit, context)).collect()
        }
        Kind::Write => {
            let (world, learned) = (world(state, context)?, frames::get(blocks, learned)?);
            Ok(vec![write::write(&world, tracker, &learned, &state.records, context)?])
        }
    }
}

pub fn read(state: &State, context: Context<'_>) -> Result<Read, Failure> {
    let mut earlier = Earlier::new(&state.inputs.earlier, context.blocks);
    let model = earlier.model()?;
    let language = model.as_ref().map(|(language, _)| language);
    let (tracker, facts) = tracker::read(&state.file, &state.inputs, language, context)?;
    let first = state.file.check()?.first(facts.count());
    let mut read =
        Read { tracker, first, previous: earlier.carry(&facts, context)?, ..Read::default() };
    if let Some((language, mut learned)) = model {
        learned.adopt(&facts);
        read.language = frames::put(context.blocks, &language)?;
        read.learned = frames::put(context.blocks, &learned)?;
    }
    Ok(read)
}

/// The stages that use one model of one tracker share what they load.
fn memo_key(state: &State) -> Result<BlockId, Failure> {
    let Read { tracker, language, .. } = &state.read;
    Ok(BlockRef::of(&encode(&(&tracker.facts, &tracker.words, language))?).id)
}

fn world(state: &State, context: Context<'_>) -> Result<Arc<World>, Failure> {
    // The indexes of the search are done with.
    context.memo.clear();
    let (Read { tracker, language, .. }, key) = (&state.read, memo_key(state)?);
    let searched = context.shared.get::<Shared>(key).map(|it| it.encoded.clone());
    context.shared.get_or_build(key, || match searched {
        Some(encoded) => World::around(encoded, tracker, context.blocks),
        None => World::load(tracker, language, context.blocks),
    })
}

fn learn_from_all(state: &State, context: Context<'_>) -> Result<Learned, Failure> {
    let (world, holdout) = (world(state, context)?, state.file.check()?.holdout);
    let (facts, has_embeddings) = (&world.past.facts, world.encoded.embeddings.is_some());
    let weights = learn(&world, &state.found, state.read.first..facts.count(), context)?;
    let evaluation = match &state.tested[..] {
        [] => no_evaluation(facts, &weights, holdout, has_embeddings),
        tested => {
            let weights = frames::get(context.blocks, &state.trial_weights)?;
            evaluation(facts, &weights, holdout, has_embeddings, tested, context.blocks)?
        }
    };
    Ok(Learned::new(weights, &evaluation, facts))
}
