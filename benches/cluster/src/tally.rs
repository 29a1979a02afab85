//! A workload of tiny units in a recurring stage. Each unit hashes its stage's seed with its own
//! number, and the hashes make the next seed, so a lost, doubled or misplaced unit shows.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skerry_api::{
    Blob, BlockRef, Blocks, Context, Failure, Finished, JobPaths, NamedBlob, Plan, Stage, Step,
    Submission, UnitOutput, Workload, decode, encode, job_file,
};

pub const RESULT_FILE: &str = "tally";

/// The keys of a job file, and between stages the job's state and the stage's parameters.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Job {
    /// Those still to run.
    pub stages: u32,
    pub units: u32,
    /// Unless this is 0, each unit also stores a block of this size.
    pub block_bytes: usize,
    pub seed: [u8; 32],
}

impl Job {
    pub fn text(&self) -> String {
        let Self { stages, units, block_bytes, .. } = self;
        format!("kind = 'tally'\nstages = {stages}\nunits = {units}\nblock_bytes = {block_bytes}\n")
    }

    /// A unit's output, and the block that it names.
    pub fn unit(&self, number: u32) -> (UnitOutput, Option<Vec<u8>>) {
        let hasher = blake3::Hasher::new_keyed(&self.seed).update(&number.to_le_bytes()).clone();
        let block = (self.block_bytes > 0).then(|| {
            let mut block = vec![0; self.block_bytes];
            hasher.finalize_xof().fill(&mut block);
            block
        });
        let blobs = block.iter().map(|block| Blob(vec![BlockRef::of(block)])).collect();
        let note = hasher.finalize().as_bytes().to_vec();
        (UnitOutput { blobs, note, ..UnitOutput::default() }, block)
    }

    fn after(self, outputs: impl IntoIterator<Item = UnitOutput>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for output in outputs {
            hasher.update(&output.note);
        }
        Self { stages: self.stages.saturating_sub(1), seed: hasher.finalize().into(), ..self }
    }

    /// The result file, worked out with no runner.
    pub fn expected(self) -> [u8; 32] {
        let stage = |job: Self, _| job.after((0..job.units).map(|unit| job.unit(unit).0));
        (0..self.stages).fold(self, stage).seed
    }

    fn stage(self) -> Result<Step, Failure> {
        let stage = Stage {
            name: "tally".into(),
            params: encode(&self)?,
            costs: vec![1; self.units as usize],
            cost_unit: "hashes".into(),
            cost_to_come: Some(u64::from(self.stages.saturating_sub(1)) * u64::from(self.units)),
            ..Stage::default()
        };
        Ok(Step::Run { state: encode(&self)?, stage, warnings: Vec::new() })
    }
}

pub struct Tally;

impl Workload for Tally {
    fn kind(&self) -> &'static str {
        "tally"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn template(&self) -> &'static str {
        "kind = 'tally'\nstages = 10\nunits = 4000\n"
    }

    fn check(&self, name: &str, text: &str) -> Result<JobPaths, Failure> {
        job_file::parse::<Job>(name, text)?;
        // The job reads nothing, so its own file stands in for an input.
        Ok(JobPaths { inputs: vec![("input".into(), "job.toml".into())], output: "out".into() })
    }

    fn start(&self, submission: &Submission) -> Result<Step, Failure> {
        job_file::parse::<Job>(&submission.job_name, &submission.job_text)?.stage()
    }

    fn advance(
        &self,
        state: &[u8],
        outputs: Vec<UnitOutput>,
        _: Duration,
        blocks: &dyn Blocks,
    ) -> Result<Step, Failure> {
        let job = decode::<Job>(state)?.after(outputs);
        if job.stages > 0 {
            return job.stage();
        }
        let files = vec![NamedBlob { name: RESULT_FILE.into(), blob: blocks.put_blob(&job.seed)? }];
        let (summary, highlights, warnings) = Default::default();
        Ok(Step::Done(Finished { files, summary, highlights, warnings, found_errors: false }))
    }

    fn execute(
        &self,
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure> {
        let job: Job = decode(params)?;
        let run = |unit| {
            let (output, block) = job.unit(unit);
            block.map(|block| context.blocks.put(block)).transpose()?;
            Ok(output)
        };
        units.map(run).collect()
    }

    fn plan(&self, _: &Submission, _: Context<'_>) -> Result<Plan, Failure> {
        Ok(Plan::default())
    }
}
