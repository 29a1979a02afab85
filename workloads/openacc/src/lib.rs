//! The job that checks many OpenACC programs and inputs across the workers.
//!
//! The stage `check` has a unit for each run of each program, and `write` joins what they found.

mod includes;
mod job;
mod names;
mod programs;
mod stages;
mod unit;
mod workspace;
mod write;

use std::ops::Range;
use std::time::Duration;

use skerry_api::{
    Blocks, Context, Failure, JobPaths, Plan, Step, Submission, UnitOutput, Workload,
};

use self::job::Job;
use self::programs::Programs;

/// `kind = "openacc"`.
pub struct OpenAcc;

impl Workload for OpenAcc {
    fn kind(&self) -> &'static str {
        "openacc"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn template(&self) -> &'static str {
        include_str!("job/template.toml")
    }

    fn check(&self, job_name: &str, job_text: &str) -> Result<JobPaths, Failure> {
        Ok(Job::read(job_name, job_text)?.paths())
    }

    fn reads_folders(&self) -> bool {
        true
    }

    fn included(
        &self,
        job_text: &str,
        inputs: &[(&str, &str)],
        read: &dyn Fn(&str) -> Option<Vec<u8>>,
    ) -> Vec<String> {
        // `check` has told of a job file that cannot be read.
        Job::read("", job_text).map(|job| includes::of_job(&job, inputs, read)).unwrap_or_default()
    }

    fn runs_code(&self) -> bool {
        true
    }

    fn missing_tool(&self) -> Option<String> {
        workspace::missing_tool()
    }

    fn start(&self, job: &Submission) -> Result<Step, Failure> {
        stages::start(&Programs::of(job)?)
    }

    fn advance(
        &self,
        state: &[u8],
        outputs: Vec<UnitOutput>,
        _busy: Duration,
        _blocks: &dyn Blocks,
    ) -> Result<Step, Failure> {
        stages::advance(state, &outputs)
    }

    fn execute(
        &self,
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure> {
        stages::execute(params, units, context)
    }

    fn plan(&self, job: &Submission, _context: Context<'_>) -> Result<Plan, Failure> {
        Ok(stages::plan(&Programs::of(job)?))
    }
}

fn damaged() -> Failure {
    skerry_api::damaged("the job's state")
}
