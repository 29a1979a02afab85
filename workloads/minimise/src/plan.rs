//! Estimates for `coordinator plan`, from a job that stops after one epoch.

use std::time::Instant;

use skerry_api::{Context, Estimate, Failure, Needs, Plan, wording};

use crate::course::Ending;
use crate::job::Job;
use crate::read::{self, Inputs};
use crate::steps::Run;
use crate::{stages, write};

pub fn plan(job: &Job, inputs: &Inputs, context: Context<'_>) -> Result<Plan, Failure> {
    let (search, started) = (&job.search, Instant::now());
    let (prepared, warnings) = read::read(job, inputs, context)?;
    let mut warnings = wording::shown(&warnings);
    let mut reading = Estimate::of(stages::read(inputs), started.elapsed().as_secs_f64());
    reading.needs = Needs {
        memory_bytes: 2 * stages::problem_bytes(prepared.original_size),
        store_bytes: prepared.original.stored_bytes() + prepared.reduced.stored_bytes(),
        ..reading.needs
    };

    let (mut run, started) = (Run::new(prepared), Instant::now());
    let islands = 0..search.settings.islands;
    let (evolved, _) = run.archipelago.evolve(&run.prepared.reduced, search, islands, context)?;
    let (archipelago, standing, _) = run.merge(job, &evolved, context.blocks)?;
    (run.archipelago, run.course.spent) = (archipelago, started.elapsed());
    run.course.record(standing);
    let ending = run.course.ending(search);
    let epochs =
        if ending.is_some() { 1 } else { run.course.epochs_left(search).saturating_add(1) };
    if ending.is_none() && search.settings.patience.is_some() {
        let warning = "the search goes on while it makes progress, so its estimate is the least \
                       that it takes. Set search.time_limit to fix its length.";
        warnings.push(warning.into());
    }
    let epoch = stages::search(&run.prepared, search, &run.archipelago, 0);
    let in_time = run.course.epochs_in_time(search);
    let searching = Estimate {
        fills_time: ending.is_none() && in_time == Some(run.course.epochs_left(search)),
        ..repeated(Estimate::of(epoch, run.course.spent.as_secs_f64()), epochs)
    };

    let started = Instant::now();
    let written = write::write(job, &run, ending.unwrap_or(Ending::Epochs), context)?;
    let stage = stages::write(&run.prepared, &run.archipelago);
    let mut writing = Estimate::of(stage, started.elapsed().as_secs_f64());
    let bytes = written.files.iter().map(|file| file.blob.bytes()).sum();
    writing.needs = Needs { store_bytes: bytes, output_bytes: bytes, ..writing.needs };
    Ok(Plan { stages: vec![reading, searching, writing], warnings })
}

/// For so many `runs` of a stage.
fn repeated(once: Estimate, runs: u64) -> Estimate {
    Estimate {
        units: runs.saturating_mul(once.units),
        cost: runs.saturating_mul(once.cost),
        seconds: runs as f64 * once.seconds,
        needs: Needs { store_bytes: runs.saturating_mul(once.needs.store_bytes), ..once.needs },
        ..once
    }
}
