//! The job's course from stage to stage, and what each stage runs.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_api::{
    Blob, BlobWriter, BlockRef, Blocks, Context, Failure, NamedBlob, Stage, Step, Submission,
    UnitOutput, decode, encode,
};
use skerry_tracker::Inputs;

use crate::job::{Format, Job, JobFile, Lists, Scoring};
use crate::score::lists::Part;
use crate::score::{Found, Scorer, Shared, lists, matrix};
use crate::tracker::{StoredTracker, Tracker};
use crate::write::{Labels, zarr};
use crate::{damaged, stages, summary, wording};

/// The version of the units' outputs, and of every blob that they name. A [`State`] is never
/// stored: a resumed job makes it again from those.
pub const STATE_VERSION: u32 = 1;

/// Where a job stands. It is also the running stage's parameters.
#[derive(Serialize, Deserialize)]
pub struct State {
    file: JobFile,
    phase: Phase,
    /// Files that are finished already. Workers are not sent these.
    files: Vec<NamedBlob>,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Read { inputs: Inputs },
    Score { tracker: StoredTracker },
    WriteTable { tracker: StoredTracker, found: Found, format: Format, parts: Vec<Part> },
    WriteFrame { tracker: StoredTracker, found: Found },
}

impl State {
    pub fn start(submission: &Submission) -> Result<Step, Failure> {
        let file = JobFile::new(&submission.job_name, &submission.job_text);
        let job = file.check()?;
        let inputs = Inputs::of(submission, &job.paths)?;
        let stage = stages::read(&inputs);
        run(file, Phase::Read { inputs }, stage, Vec::new(), &job.scoring.warnings)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Failure> {
        skerry_api::decode_versioned(STATE_VERSION, bytes)
    }

    pub fn advance(self, outputs: Vec<UnitOutput>, blocks: &dyn Blocks) -> Result<Step, Failure> {
        let Self { file, phase, mut files } = self;
        let job = file.check()?;
        let (tracker, found) = match phase {
            Phase::Read { .. } => {
                let tracker = StoredTracker::from_output(only(outputs)?)?;
                let stage = stages::score(tracker.size, &job.scoring);
                let warnings = tracker.account(blocks)?.all_warnings();
                return run(file, Phase::Score { tracker }, stage, files, &warnings);
            }
            Phase::Score { tracker } => return start_writing(file, &job.scoring, tracker, outputs),
            Phase::WriteTable { tracker, found, format, .. } => {
                let stretches = outputs.into_iter().flat_map(|output| output.blobs);
                let blob = Blob(stretches.flat_map(|blob| blob.0).collect());
                files.push(NamedBlob { name: format.file_name().to_owned(), blob });
                (tracker, found)
            }
            Phase::WriteFrame { tracker, found } => {
                let output = only(outputs)?;
                let named = decode::<Vec<String>>(&output.note)?.into_iter().zip(output.blobs);
                files.extend(named.map(|(name, blob)| NamedBlob { name, blob }));
                (tracker, found)
            }
        };
        summary::finish(&job, &tracker, &found, files, blocks).map(Step::Done)
    }

    pub fn execute(
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure> {
        let Self { file, phase, .. } = Self::decode(params)?;
        let job = file.check()?;
        let Job { reading, scoring, .. } = &job;
        let (blocks, memo_key) = (context.blocks, BlockRef::of(params).id);
        let chosen = units.start as usize..units.end as usize;
        match phase {
            Phase::Read { inputs } => {
                Ok(vec![Tracker::read(&inputs, &job, context)?.store(blocks)?])
            }
            Phase::Score { tracker } => {
                let scorer = context.memo.get_or_build(memo_key, || {
                    let shared = context.shared.get_or_build(memo_key, || {
                        Shared::new(tracker.material(blocks)?, &scoring.measures, &reading.text)
                    })?;
                    Ok(Scorer::new(&shared, scoring.is_exhaustive(), context.device))
                })?;
                match scoring.lists {
                    Some(Lists { search, .. }) => lists::execute(&scorer, search, units, context),
                    None => matrix::strips(tracker.size.reports, scoring.against)
                        .take(chosen.end)
                        .skip(chosen.start)
                        .map(|strip| strip.execute(&scorer, scoring.against, context))
                        .collect(),
                }
            }
            Phase::WriteTable { tracker, format, parts, .. } => {
                let labels = context.memo.get_or_build(memo_key, || {
                    context.shared.clear();
                    Ok(Labels::new(format, &tracker.all_ids(blocks)?, &tracker.lengths(blocks)?))
                })?;
                let write = |unit: usize| {
                    let part = parts.get(unit).ok_or_else(|| damaged("a unit's number"))?;
                    let mut out = BlobWriter::new(blocks);
                    let mut table = labels.table(&mut out, unit == 0)?;
                    let reports = tracker.size.reports;
                    part.for_each_list(
                        reports,
                        &scoring.measures,
                        context,
                        |row, measure, hits| table.list(row, measure, hits),
                    )?;
                    table.finish()?;
                    Ok(UnitOutput { blobs: vec![out.finish()?], ..UnitOutput::default() })
                };
                chosen.into_par_iter().map(write).collect()
            }
            Phase::WriteFrame { tracker, .. } => {
                let (names, files): (Vec<_>, Vec<_>) =
                    zarr::frame(&tracker.all_ids(blocks)?, scoring)?.into_iter().unzip();
                let blobs =
                    files.iter().map(|file| blocks.put_blob(file)).collect::<Result<_, _>>()?;
                Ok(vec![UnitOutput { blobs, note: encode(&names)?, ..UnitOutput::default() }])
            }
        }
    }
}

fn start_writing(
    file: JobFile,
    scoring: &Scoring,
    tracker: StoredTracker,
    outputs: Vec<UnitOutput>,
) -> Result<Step, Failure> {
    let size = tracker.size;
    let Some(Lists { format, .. }) = scoring.lists else {
        let (chunks, found) =
            matrix::gather(outputs, size.reports, &scoring.measures, scoring.against)?;
        let stage = stages::write_frame(size);
        return run(file, Phase::WriteFrame { tracker, found }, stage, chunks, &[]);
    };
    let (parts, found) = lists::gather(outputs, size.reports, format.unit_rows())?;
    let stage = stages::write_table(size, scoring, format, parts.iter().map(|p| p.hits).collect());
    run(file, Phase::WriteTable { tracker, found, format, parts }, stage, Vec::new(), &[])
}

fn run(
    file: JobFile,
    phase: Phase,
    stage: Stage,
    files: Vec<NamedBlob>,
    warnings: &[String],
) -> Result<Step, Failure> {
    let state = State { file, phase, files: Vec::new() };
    let stage = Stage { params: encode(&(STATE_VERSION, &state))?, ..stage };
    let state = encode(&(STATE_VERSION, State { files, ..state }))?;
    Ok(Step::Run { state, stage, warnings: wording::shown(warnings) })
}

/// The output of a stage that has one unit.
fn only(outputs: Vec<UnitOutput>) -> Result<UnitOutput, Failure> {
    let [output] = outputs.try_into().map_err(|_| damaged("a stage's result"))?;
    Ok(output)
}
