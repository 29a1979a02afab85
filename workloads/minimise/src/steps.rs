//! The job's course from stage to stage, and what each stage runs.

use std::ops::Range;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skerry_api::{
    Blocks, Context, Failure, Picture, Stage, Step, UnitOutput, decode, encode, wording,
};

use crate::course::{Course, Ending};
use crate::job::{Job, JobFile};
use crate::read::{self, Inputs, Prepared};
use crate::search::{Archipelago, Evolved, Merged};
use crate::stored::Stored;
use crate::write::{self, Written};
use crate::{damaged, picture, stages};

/// The version of [`Phase`], and of every blob that it names.
pub const STATE_VERSION: u32 = 1;
/// The coordinator merges archives up to this size itself, in some milliseconds.
const CHEAP_MERGE_BYTES: u64 = 4 << 20;

/// Where a job stands. With the job file, it is also the running stage's parameters.
#[derive(Serialize, Deserialize)]
enum Phase {
    Read(Inputs),
    Search(Run),
    Merge(Run, Vec<Evolved>),
    Write(Run, Ending),
}

/// A search, between two epochs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub prepared: Prepared,
    pub archipelago: Archipelago,
    pub course: Course,
}

impl Run {
    pub fn new(prepared: Prepared) -> Self {
        Self { prepared, archipelago: Archipelago::default(), course: Course::default() }
    }

    pub fn merge(
        &self,
        job: &Job,
        evolved: &[Evolved],
        blocks: &dyn Blocks,
    ) -> Result<Merged, Failure> {
        self.archipelago.merge(evolved, &job.search.settings, &self.prepared.frame, blocks)
    }

    /// The step after an epoch has been merged.
    fn go_on(mut self, job: &Job, merged: Merged) -> Result<Step, Failure> {
        self.archipelago = merged.0;
        self.course.record(merged.1);
        let picture = Some(picture::of(&self, merged.2));
        match self.course.ending(&job.search) {
            Some(ending) => {
                let stage = Stage { picture, ..stages::write(&self.prepared, &self.archipelago) };
                step(&job.file, &Phase::Write(self, ending), stage, &[])
            }
            None => self.next_epoch(job, picture, &[]),
        }
    }

    fn next_epoch(
        self,
        job: &Job,
        picture: Option<Picture>,
        warnings: &[String],
    ) -> Result<Step, Failure> {
        let after = self.course.epochs_left(&job.search).saturating_sub(1);
        let stage = stages::search(&self.prepared, &job.search, &self.archipelago, after);
        step(&job.file, &Phase::Search(self), Stage { picture, ..stage }, warnings)
    }
}

pub fn start(file: JobFile, inputs: Inputs) -> Result<Step, Failure> {
    file.check()?;
    let stage = stages::read(&inputs);
    step(&file, &Phase::Read(inputs), stage, &[])
}

pub fn advance(
    state: &[u8],
    outputs: &[UnitOutput],
    busy: Duration,
    blocks: &dyn Blocks,
) -> Result<Step, Failure> {
    let (job, phase) = open(state)?;
    match phase {
        Phase::Read(_) => {
            let (prepared, warnings): (_, Vec<String>) = only(outputs)?;
            Run::new(prepared).next_epoch(&job, None, &warnings)
        }
        Phase::Search(mut run) => {
            let evolved = outputs.iter().map(|output| decode(&output.note));
            let evolved: Vec<Evolved> = evolved.collect::<Result<_, _>>()?;
            let Course { spent, fitness_time, .. } = &mut run.course;
            *spent = spent.saturating_add(busy);
            let times = outputs.iter().map(|output| output.timing);
            *fitness_time = times.fold(*fitness_time, Duration::saturating_add);
            match run.archipelago.merge_bytes(&evolved) {
                bytes @ CHEAP_MERGE_BYTES.. => {
                    step(&job.file, &Phase::Merge(run, evolved), stages::merge(bytes), &[])
                }
                _ => {
                    let merged = run.merge(&job, &evolved, blocks)?;
                    run.go_on(&job, merged)
                }
            }
        }
        Phase::Merge(mut run, _) => {
            run.course.spent = run.course.spent.saturating_add(busy);
            run.go_on(&job, only(outputs)?)
        }
        Phase::Write(run, _) => {
            only::<Stored<Written>>(outputs)?.load(blocks)?.finish(&run.course).map(Step::Done)
        }
    }
}

pub fn execute(
    params: &[u8],
    units: Range<u32>,
    context: Context<'_>,
) -> Result<Vec<UnitOutput>, Failure> {
    let (job, phase) = open(params)?;
    match phase {
        Phase::Read(inputs) => notes([read::read(&job, &inputs, context)?]),
        Phase::Search(run) => {
            let (evolved, fitness_time) =
                run.archipelago.evolve(&run.prepared.reduced, &job.search, units, context)?;
            let mut outputs = notes(evolved)?;
            if let Some(first) = outputs.first_mut() {
                first.timing = fitness_time;
            }
            Ok(outputs)
        }
        Phase::Merge(run, evolved) => notes([run.merge(&job, &evolved, context.blocks)?]),
        Phase::Write(run, ending) => {
            context.memo.clear();
            context.shared.clear();
            notes([Stored::new(&write::write(&job, &run, ending, context)?, context.blocks)?])
        }
    }
}

fn step(file: &JobFile, phase: &Phase, stage: Stage, warnings: &[String]) -> Result<Step, Failure> {
    let state = encode(&(STATE_VERSION, file, phase))?;
    let stage = Stage { params: state.clone(), ..stage };
    Ok(Step::Run { state, stage, warnings: wording::shown(warnings) })
}

fn open(state: &[u8]) -> Result<(Job, Phase), Failure> {
    let (file, phase): (JobFile, Phase) = skerry_api::decode_versioned(STATE_VERSION, state)?;
    Ok((file.check()?, phase))
}

/// Each unit's output. Its bulk is in the blobs that it names.
fn notes<T: Serialize>(values: impl IntoIterator<Item = T>) -> Result<Vec<UnitOutput>, Failure> {
    let output = |value| Ok(UnitOutput { note: encode(&value)?, ..UnitOutput::default() });
    values.into_iter().map(output).collect()
}

/// The output of a stage that has one unit.
fn only<T: DeserializeOwned>(outputs: &[UnitOutput]) -> Result<T, Failure> {
    match outputs {
        [output] => decode(&output.note),
        _ => Err(damaged("a stage's result")),
    }
}
