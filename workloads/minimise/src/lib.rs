//! The job that finds what each share of a test suite's coverage costs.
//!
//! [`read`] turns the inputs into a reduced problem, [`search`] recurs with one unit for each
//! island, and [`write`](mod@write) makes the result files. [`steps`] leads from one to the next.

mod course;
mod job;
mod picture;
mod plan;
mod read;
mod report;
mod search;
mod stages;
mod steps;
mod stored;
mod summary;
mod write;

use std::ops::Range;
use std::time::Duration;

use skerry_api::{
    Blocks, Context, Failure, JobPaths, Plan, Step, Submission, UnitOutput, Workload, damaged,
};

use job::JobFile;
use read::Inputs;

/// `kind = "minimise"`.
pub struct Minimise;

impl Workload for Minimise {
    fn kind(&self) -> &'static str {
        "minimise"
    }

    fn revision(&self) -> u32 {
        steps::STATE_VERSION
    }

    fn template(&self) -> &'static str {
        job::TEMPLATE
    }

    fn check(&self, job_name: &str, job_text: &str) -> Result<JobPaths, Failure> {
        Ok(JobFile::new(job_name, job_text).check()?.paths)
    }

    fn reads_folders(&self) -> bool {
        true
    }

    fn start(&self, job: &Submission) -> Result<Step, Failure> {
        steps::start(JobFile::new(&job.job_name, &job.job_text), Inputs::of(job)?)
    }

    fn advance(
        &self,
        state: &[u8],
        outputs: Vec<UnitOutput>,
        busy: Duration,
        blocks: &dyn Blocks,
    ) -> Result<Step, Failure> {
        steps::advance(state, &outputs, busy, blocks)
    }

    fn execute(
        &self,
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure> {
        steps::execute(params, units, context)
    }

    fn plan(&self, job: &Submission, context: Context<'_>) -> Result<Plan, Failure> {
        plan::plan(&JobFile::new(&job.job_name, &job.job_text).check()?, &Inputs::of(job)?, context)
    }
}

#[cfg(test)]
mod tests {
    use skerry_api::{Device, Memo, MemoryBlocks, NamedBlob};
    use skerry_kernels::Isa;

    use super::*;

    /// Every unit's output in a job whose tasks have so many units, and take so long.
    fn outputs(isa: Isa, task_units: u32, busy: Duration) -> Vec<UnitOutput> {
        let blocks: &dyn Blocks = &MemoryBlocks::default();
        let line = |n: u32| {
            let covers = [n % 23, 23 + n % 17, 40 + n * n % 31];
            format!("{{\"test\": \"t{n}\", \"cost\": {}, \"covers\": {covers:?}}}\n", 3 + n % 7)
        };
        let blob = blocks.put_blob(String::from_iter((0..40).map(line)).as_bytes()).unwrap();
        let job = Submission {
            job_name: "job.toml".into(),
            job_text: "kind = 'minimise'\ninput = 'a'\noutput = 'b'\n[search]\nepochs = 2".into(),
            inputs: vec![("input".into(), NamedBlob { name: "a".into(), blob })],
        };
        let (mut step, mut all) = (Minimise.start(&job).unwrap(), Vec::new());
        while let Step::Run { state, stage, .. } = step {
            let (units, mut outputs) = (stage.costs.len() as u32, Vec::new());
            for first in (0..units).step_by(task_units as usize) {
                let (memo, shared) = (&Memo::default(), &Memo::default());
                let device = Device::Cpu { isa, tile: None };
                let context =
                    Context { blocks, device, memo, shared, cancel: &false.into(), exec: None };
                let units = first..units.min(first + task_units);
                outputs.extend(Minimise.execute(&stage.params, units, context).unwrap());
            }
            all.extend(outputs.clone());
            step = Minimise.advance(&state, outputs, busy, blocks).unwrap();
        }
        all
    }

    #[test]
    fn outputs_do_not_depend_on_times_tasks_or_instruction_sets() {
        let expected = outputs(Isa::best(), 4, Duration::ZERO);
        assert_eq!(expected.len(), 1 + 2 * 4 + 1);
        for isa in Isa::available() {
            let found = outputs(isa, 1, Duration::from_secs(1));
            assert!(found.iter().zip(&expected).all(|(a, b)| a.agrees_with(b)), "{isa}");
        }
    }
}
