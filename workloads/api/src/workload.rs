//! The trait that each kind of job implements.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Blob, Blocks, Context, Failure, Needs, Stage, Step, UnitOutput};

/// The key under which the files that [`Workload::included`] names are uploaded.
pub const INCLUDED_KEY: &str = "included";

/// A file: an input as the user would name it, or a result by its relative path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedBlob {
    pub name: String,
    pub blob: Blob,
}

/// A job as it reaches the coordinator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    /// The job file's name, for messages.
    pub job_name: String,
    /// The job file's text.
    pub job_text: String,
    /// The uploaded files, in order, each with the job key that named it, such as `input`.
    pub inputs: Vec<(String, NamedBlob)>,
}

impl Submission {
    /// The files that one job key named, in order.
    pub fn files(&self, key: &str) -> Vec<NamedBlob> {
        let named = self.inputs.iter().filter(|(held, _)| held == key);
        named.map(|(_, file)| file.clone()).collect()
    }
}

/// The paths in a job file, as written there. Only the client resolves them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobPaths {
    /// Each path or glob, in order, after the job key that holds it.
    pub inputs: Vec<(String, String)>,
    pub output: String,
}

/// What `coordinator plan` prints for one stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub stage: String,
    pub units: u64,
    /// Those of one run, if the stage recurs. No more can be worked on together.
    pub units_at_once: u64,
    pub cost: u64,
    pub cost_unit: String,
    /// On the device that made the estimate.
    pub seconds: f64,
    /// The part of that which every worker spends, however few units it runs.
    pub setup_seconds: f64,
    /// Whether it runs until a set time is up, so that more workers do more in it and end no sooner.
    pub fills_time: bool,
    pub needs: Needs,
}

impl Estimate {
    /// For one run of a stage whose time all divides among the workers.
    pub fn of(stage: Stage, seconds: f64) -> Self {
        let Stage { name, costs, cost_unit, needs, .. } = stage;
        Self {
            stage: name,
            units: costs.len() as u64,
            units_at_once: costs.len() as u64,
            cost: costs.iter().sum(),
            cost_unit,
            seconds,
            setup_seconds: 0.0,
            fills_time: false,
            needs,
        }
    }
}

/// What `coordinator plan` prints for a job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub stages: Vec<Estimate>,
    /// What the job would warn of, or is likely to fail on.
    pub warnings: Vec<String>,
}

/// A kind of job.
pub trait Workload: Send + Sync {
    /// The value of `kind` in a job file.
    fn kind(&self) -> &'static str;

    /// Changes whenever states, outputs or blocks come to be encoded another way. An unfinished
    /// job that was stored under another revision starts again from its inputs.
    fn revision(&self) -> u32;

    /// A commented job file, for `coordinator init`.
    fn template(&self) -> &'static str;

    /// Checks every key of a job file, and returns the paths that it names.
    fn check(&self, job_name: &str, job_text: &str) -> Result<JobPaths, Failure>;

    /// Whether a path may name a folder, which then stands for every file below it.
    fn reads_folders(&self) -> bool {
        false
    }

    /// Whether the files under a job key may be earlier results that the job's own replace.
    fn updates(&self, _key: &str) -> bool {
        false
    }

    /// The further files that the inputs refer to, such as headers, for the client to upload.
    /// Each input is its key and its name. `read` gives a file by such a name, if there is one.
    fn included(
        &self,
        _job_text: &str,
        _inputs: &[(&str, &str)],
        _read: &dyn Fn(&str) -> Option<Vec<u8>>,
    ) -> Vec<String> {
        Vec::new()
    }

    /// Whether its jobs run submitted code, which a coordinator without a token refuses.
    fn runs_code(&self) -> bool {
        false
    }

    /// A sentence on the tool that this machine lacks for running that code, if it lacks one.
    fn missing_tool(&self) -> Option<String> {
        None
    }

    /// The first step. Runs on the coordinator, and is pure and cheap.
    fn start(&self, job: &Submission) -> Result<Step, Failure>;

    /// The step after a stage, from its outputs in unit order. Runs on the coordinator, is pure
    /// and cheap, and reads only small blobs.
    ///
    /// `busy` is how long the busiest device worked on the stage, which leaves out all waiting.
    /// Results may depend on it only where the job sets a time limit.
    fn advance(
        &self,
        state: &[u8],
        outputs: Vec<UnitOutput>,
        busy: Duration,
        blocks: &dyn Blocks,
    ) -> Result<Step, Failure>;

    /// Runs units of the stage that `params` describes, and gives one output for each. A unit's
    /// output depends on `params` and its own number alone.
    fn execute(
        &self,
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure>;

    /// Estimates each stage, by running a sample of the job on this machine. The device is the
    /// one that would run the stages that can use a GPU.
    fn plan(&self, job: &Submission, context: Context<'_>) -> Result<Plan, Failure>;
}
