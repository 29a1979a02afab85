//! Runs a job's stages in memory, where no panic is contained.

use std::sync::Arc;
use std::time::Duration;

use skerry_api::{
    BlockRef, Blocks, Context, Device, Failure, Memo, MemoryBlocks, NamedBlob, Stage, Step,
    Submission, UnitOutput, Workload,
};
use skerry_kernels::Isa;
use skerry_workloads::ALL;

/// Blocks that lie over earlier ones, and leave those as they are.
#[derive(Default)]
pub struct Layer {
    pub below: Option<&'static Layer>,
    own: MemoryBlocks,
}

impl Layer {
    pub fn over(below: &'static Layer) -> Self {
        Self { below: Some(below), own: MemoryBlocks::default() }
    }
}

impl Blocks for Layer {
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure> {
        self.own.get(block).or_else(|failure| self.below.ok_or(failure)?.get(block))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure> {
        self.own.put(bytes)
    }
}

pub fn with_context<T>(blocks: &dyn Blocks, work: impl FnOnce(Context<'_>) -> T) -> T {
    let (memo, shared) = (&Memo::default(), &Memo::default());
    let device = Device::Cpu { isa: Isa::best(), tile: None };
    work(Context { blocks, device, memo, shared, cancel: &false.into(), exec: None })
}

/// The first step of a job that names one input.
pub fn start(
    job_text: &str,
    input: &[u8],
    blocks: &dyn Blocks,
) -> Result<(&'static dyn Workload, Step), Failure> {
    let workload = ALL.of_job("job.toml", job_text)?;
    let blob = blocks.put_blob(input)?;
    let named = workload.check("job.toml", job_text)?.inputs.into_iter();
    let inputs = named.map(|(key, name)| (key, NamedBlob { name, blob: blob.clone() })).collect();
    let job = Submission { job_name: "job.toml".into(), job_text: job_text.into(), inputs };
    Ok((workload, workload.start(&job)?))
}

pub fn execute(
    workload: &dyn Workload,
    stage: &Stage,
    blocks: &dyn Blocks,
) -> Result<Vec<UnitOutput>, Failure> {
    let units = 0..stage.costs.len() as u32;
    with_context(blocks, |context| workload.execute(&stage.params, units, context))
}

/// Goes on to the job's end, and shows `watch` each stage's state and outputs.
pub fn finish(
    workload: &dyn Workload,
    mut step: Step,
    blocks: &dyn Blocks,
    mut watch: impl FnMut(&[u8], &[UnitOutput]),
) -> Result<(), Failure> {
    while let Step::Run { state, stage, .. } = step {
        let outputs = execute(workload, &stage, blocks)?;
        watch(&state, &outputs);
        step = workload.advance(&state, outputs, Duration::ZERO, blocks)?;
    }
    Ok(())
}
