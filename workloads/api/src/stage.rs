//! Stages, their results, and the step from one to the next.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Blob, NamedBlob, Picture};

/// A number of pure units, fixed by the job alone. A task is a range of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// A short verb, such as `score`. Speeds and times are kept by this name.
    pub name: String,
    /// What `execute` needs to know. It reaches each worker once, as a blob.
    pub params: Vec<u8>,
    /// The work in each unit, counted in `cost_unit`. There is at least one unit.
    pub costs: Vec<u64>,
    /// What progress counts, in the plural, such as `pairs`.
    pub cost_unit: String,
    pub needs: Needs,
    /// Set if a GPU can run the units. A CPU always can.
    pub gpu: Option<GpuUse>,
    pub limit: Option<TallyLimit>,
    /// Set if a unit keeps only one thread busy, so that a CPU needs several at once.
    pub single_threaded: bool,
    /// For a stage that recurs: the cost that its later runs are expected to add. Progress is then
    /// shown over all its runs.
    pub cost_to_come: Option<u64>,
    /// What the dashboard draws while the stage runs.
    pub picture: Option<Picture>,
}

/// How a stage runs on GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GpuUse {
    /// The worker's own memory that all its GPUs need between them, as an estimate.
    pub memory_bytes: u64,
    /// The fewest units that keep a GPU busy.
    pub batch_units: u32,
}

/// What a stage needs before it starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    /// Memory on a worker whose CPU runs the stage, as an estimate.
    pub memory_bytes: u64,
    /// Blocks that this and later stages will store on the coordinator.
    pub store_bytes: u64,
    /// The finished files, in the client's output folder.
    pub output_bytes: u64,
    /// How to make the job smaller, said when the runner refuses it.
    pub remedy: String,
    /// Set if the units run submitted code, to the longest that one may take. Only the CPUs of
    /// workers that allow it get them, and two runs of a unit need not agree.
    pub exec_time: Option<Duration>,
}

/// Ends a job, as bad input, as soon as its units' tallies add up to more than `most`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TallyLimit {
    pub most: u64,
    pub message: String,
}

/// What one unit gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitOutput {
    pub blobs: Vec<Blob>,
    /// A few facts for `advance`. They travel in a control message, so bulk belongs in `blobs`.
    pub note: Vec<u8>,
    /// Counted against the stage's [`TallyLimit`].
    pub tally: u64,
    /// A time that the workload measured, for `summary.json`. All else is the same on every run.
    pub timing: Duration,
}

impl UnitOutput {
    /// Whether two runs of a unit agree.
    pub fn agrees_with(&self, other: &Self) -> bool {
        (&self.blobs, &self.note, self.tally) == (&other.blobs, &other.note, other.tally)
    }
}

/// What a job does next.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Run `stage`, then hand `state` back to `advance`.
    Run {
        state: Vec<u8>,
        stage: Stage,
        /// What the user should know, found since the last step. It is shown at once.
        warnings: Vec<String>,
    },
    Done(Finished),
}

/// A finished job.
#[derive(Clone, Debug, PartialEq)]
pub struct Finished {
    /// The result files, by relative path with `/` between folders.
    pub files: Vec<NamedBlob>,
    /// The workload's part of `summary.json`. The runner adds back ends and times.
    pub summary: serde_json::Map<String, serde_json::Value>,
    /// The closing summary, a line each. It may quote users' text.
    pub highlights: Vec<String>,
    /// Those found since the last step.
    pub warnings: Vec<String>,
    /// Whether the job is a check that its input did not pass, for which commands exit with 1.
    pub found_errors: bool,
}
