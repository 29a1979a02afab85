//! The job's two stages, and the steps between them.

use std::ops::Range;
use std::time::Duration;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_api::wording::one_line;
use skerry_api::{
    Blob, Context, Estimate, Failure, Needs, Plan, Stage, Step, UnitOutput, decode, encode,
};

use crate::job::Settings;
use crate::programs::Programs;
use crate::write::{self, Written};
use crate::{damaged, unit, workspace};

/// What a build is expected to take at the most, before its unit is tried on another worker too.
const BUILD_TIME: Duration = Duration::from_secs(600);
/// What `plan` allows for building one source file.
const SECONDS_A_SOURCE: f64 = 0.5;

#[derive(Serialize, Deserialize)]
enum Params<P> {
    Check(P),
    /// Each unit's [`unit::Checked`].
    Write(Vec<Blob>),
}

#[derive(Serialize, Deserialize)]
enum State {
    Checking(Settings),
    Writing(Settings),
}

fn checking(job: &Programs) -> Stage {
    let needs = Needs {
        memory_bytes: job.settings.memory.unwrap_or(0),
        exec_time: Some(job.settings.timeout.saturating_add(BUILD_TIME)),
        ..Needs::default()
    };
    Stage {
        name: "check".into(),
        costs: vec![1; job.units().count()],
        cost_unit: if job.settings.only_static { "programs" } else { "runs" }.into(),
        needs,
        single_threaded: true,
        ..Stage::default()
    }
}

pub fn start(job: &Programs) -> Result<Step, Failure> {
    let stage = Stage { params: encode(&Params::Check(job))?, ..checking(job) };
    let warnings = Vec::from_iter(job.unbuilt_source().map(|name| {
        format!(
            "{} is in input, but in no [[program]], so it is at hand and not checked.",
            one_line(name, 200)
        )
    }));
    Ok(Step::Run { state: encode(&State::Checking(job.settings))?, stage, warnings })
}

pub fn advance(state: &[u8], outputs: &[UnitOutput]) -> Result<Step, Failure> {
    match decode(state)? {
        State::Checking(settings) => {
            let checked = Vec::from_iter(outputs.iter().flat_map(|output| output.blobs.clone()));
            let stage = Stage {
                name: "write".into(),
                costs: vec![checked.iter().map(Blob::bytes).sum()],
                cost_unit: "bytes".into(),
                params: encode(&Params::<()>::Write(checked))?,
                ..Stage::default()
            };
            Ok(Step::Run { state: encode(&State::Writing(settings))?, stage, warnings: Vec::new() })
        }
        State::Writing(settings) => {
            let written: Written = decode(&outputs.first().ok_or_else(damaged)?.note)?;
            Ok(Step::Done(written.finish(&settings)))
        }
    }
}

pub fn execute(
    params: &[u8],
    units: Range<u32>,
    context: Context<'_>,
) -> Result<Vec<UnitOutput>, Failure> {
    let job: Programs = match decode(params)? {
        Params::Check(job) => job,
        Params::Write(checked) => {
            let note = encode(&write::write(&checked, context)?)?;
            return Ok(vec![UnitOutput { note, ..UnitOutput::default() }]);
        }
    };
    // The scheduler sends no such task here, but a worker does not take its word for that.
    let most = context.exec.ok_or_else(|| {
        Failure::Transient("a worker without --allow-exec was asked to run submitted code.".into())
    })?;
    skerry_openacc_sandbox::conceal_self()?;
    let units = Vec::from_iter(job.units().skip(units.start as usize).take(units.len()));
    let check = |unit| {
        let blobs = vec![unit::check(&job, unit, most, context)?];
        Ok(UnitOutput { blobs, ..UnitOutput::default() })
    };
    // A thread of the pool that waits for another pool's work takes up more of its own pool's. So
    // each unit waits on a plain thread, or more programs would run at once than there are threads.
    let apart = |unit| std::thread::scope(|scope| scope.spawn(|| check(unit)).join());
    let unwind = |panic| std::panic::resume_unwind(panic);
    units.into_par_iter().with_max_len(1).map(|unit| apart(unit).unwrap_or_else(unwind)).collect()
}

/// Starts no program, not even a compiler.
pub fn plan(job: &Programs) -> Plan {
    let stage = checking(job);
    let sources: usize = job.units().map(|(program, _)| program.sources.len()).sum();
    let threads = rayon::current_num_threads().min(stage.costs.len());
    let seconds = SECONDS_A_SOURCE * sources as f64 / threads as f64;
    let mut guess =
        format!("plan runs no code, so it guesses {SECONDS_A_SOURCE} s for each source.");
    if !job.settings.only_static {
        guess += &format!(" Each run adds up to {} s.", job.settings.timeout.as_secs_f64());
    }
    Plan {
        stages: vec![Estimate::of(stage, seconds)],
        warnings: workspace::missing_tool().into_iter().chain([guess]).collect(),
    }
}

#[cfg(test)]
mod tests {
    use skerry_api::{Device, Memo, MemoryBlocks, NamedBlob, Submission};
    use skerry_kernels::Isa;

    use super::*;

    #[test]
    fn a_worker_that_does_not_allow_code_refuses_even_a_static_check() {
        let file = NamedBlob { name: "a.c".into(), blob: Blob::default() };
        let job = Programs::of(&Submission {
            job_name: "job.toml".into(),
            job_text: "kind = 'openacc'\ninput = 'a.c'\noutput = 'out'\nstatic = true".into(),
            inputs: vec![("input".into(), file)],
        });
        let Ok(Step::Run { stage, .. }) = start(&job.unwrap()) else { panic!("no first stage") };
        assert!(stage.needs.exec_time.is_some());
        let (blocks, memo, cancel) = (&MemoryBlocks::default(), &Memo::default(), &false.into());
        let device = Device::Cpu { isa: Isa::best(), tile: None };
        let context = Context { blocks, device, memo, shared: memo, cancel, exec: None };
        let refusal = execute(&stage.params, 0..1, context).unwrap_err();
        assert!(matches!(refusal, Failure::Transient(why) if why.contains("--allow-exec")));
    }
}
