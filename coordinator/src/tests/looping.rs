//! A workload for tests: islands evolve and merge for many rounds, as in a search.
//!
//! Its job file has `rounds` and `islands`, and may name a `fault` to act out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skerry_api::{
    Blob, BlockId, Blocks, Context, Failure, Finished, JobPaths, NamedBlob, Needs, Plan, Stage,
    Step, Submission, UnitOutput, Workload, Workloads, decode, encode, job_file,
};

pub const WORKLOADS: Workloads = Workloads(&[&Looping]);

/// Things that happened in workers, counted by the job's `label` and a word.
static COUNTS: Mutex<BTreeMap<(String, &str), u32>> = Mutex::new(BTreeMap::new());

pub fn count(label: &str, what: &'static str) -> u32 {
    COUNTS.lock().unwrap().get(&(label.to_owned(), what)).copied().unwrap_or(0)
}

pub fn tick(label: &str, what: &'static str) -> u32 {
    let mut counts = COUNTS.lock().unwrap();
    let count = counts.entry((label.to_owned(), what)).or_default();
    *count += 1;
    *count
}

/// With a number for each device that builds one, from 1.
struct Kept(String, u32);

impl Drop for Kept {
    fn drop(&mut self) {
        tick(&self.0, "memo dropped");
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
struct Job {
    label: String,
    rounds: u32,
    islands: u32,
    fault: String,
    /// Tasks of the stage after so many wait until the job's "released" is ticked.
    hold_after: Option<u32>,
    /// Pads each stage's parameters and each unit's note.
    params_bytes: usize,
    note_bytes: usize,
    /// Further result files, which are empty.
    files: u32,
    memory_bytes: u64,
    store_bytes: u64,
}

#[derive(Clone, Deserialize, Serialize)]
struct State {
    job: Job,
    input: Blob,
    stages_done: u32,
    /// A hash of everything so far, or else the islands that are to be merged.
    population: Vec<Blob>,
}

struct Looping;

impl State {
    fn step(self) -> Result<Step, Failure> {
        let Job { rounds, islands, memory_bytes, store_bytes, .. } = self.job;
        if self.stages_done == 2 * rounds {
            return Ok(Step::Done(self.finished()));
        }
        let (name, units) = [("evolve", islands), ("merge", 1)][self.stages_done as usize % 2];
        let stage = Stage {
            name: name.into(),
            params: encode(&(&self, vec![7u8; self.job.params_bytes]))?,
            costs: vec![1; units as usize],
            cost_unit: "islands".into(),
            needs: Needs {
                memory_bytes,
                store_bytes,
                remedy: "Ask less.".into(),
                ..Needs::default()
            },
            ..Stage::default()
        };
        Ok(Step::Run { state: encode(&self)?, stage, warnings: Vec::new() })
    }

    fn finished(self) -> Finished {
        let file = |name: String, blob| NamedBlob { name, blob };
        let best = if self.job.fault == "bad name" { "../best" } else { "best" };
        let mut files =
            vec![file("copy".into(), self.input), file(best.into(), self.population[0].clone())];
        files.extend((0..self.job.files).map(|n| file(format!("many/{n:0200}"), Blob::default())));
        let highlights = vec!["finished".into()];
        Finished {
            files,
            summary: Default::default(),
            highlights,
            warnings: Vec::new(),
            found_errors: false,
        }
    }

    fn act_out_fault(&self, context: Context<'_>) -> Result<(), Failure> {
        let tasks = tick(&self.job.label, "tasks");
        if self.job.hold_after == Some(self.stages_done) {
            tick(&self.job.label, "held");
            while count(&self.job.label, "released") == 0 {
                context.check_cancel()?;
                std::thread::sleep(Duration::from_millis(1));
            }
            context.check_cancel()?;
        }
        match self.job.fault.as_str() {
            "panic" => panic!("on purpose"),
            "flaky" if tasks <= 2 => Err(Failure::Transient("a disk hiccupped.".into())),
            "broken" => Err(Failure::Transient("a disk broke.".into())),
            "first task hangs" if tasks == 1 => {
                while context.check_cancel().is_ok() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                tick(&self.job.label, "cancelled");
                Err(Failure::Cancelled)
            }
            _ => Ok(()),
        }
    }
}

/// The file `best`, worked out with no runner.
pub fn expected_best(input: &[u8], rounds: u32, islands: u32) -> Vec<u8> {
    (0..rounds).fold(input.to_vec(), |population, _| {
        let evolved = (0..islands).flat_map(|island| mix(&population, island));
        mix(&Vec::from_iter(evolved), 0)
    })
}

pub fn mix(bytes: &[u8], unit: u32) -> Vec<u8> {
    blake3::Hasher::new().update(bytes).update(&unit.to_le_bytes()).finalize().as_bytes().to_vec()
}

impl Workload for Looping {
    fn kind(&self) -> &'static str {
        "looping"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn template(&self) -> &'static str {
        "kind = \"looping\"\n"
    }

    fn check(&self, name: &str, text: &str) -> Result<JobPaths, Failure> {
        job_file::parse::<Job>(name, text)?;
        Ok(JobPaths { inputs: vec![("input".into(), "input".into())], output: "out".into() })
    }

    fn start(&self, submission: &Submission) -> Result<Step, Failure> {
        let job = job_file::parse(&submission.job_name, &submission.job_text)?;
        let input = submission.inputs[0].1.blob.clone();
        State { job, population: vec![input.clone()], input, stages_done: 0 }.step()
    }

    fn advance(
        &self,
        state: &[u8],
        outputs: Vec<UnitOutput>,
        _: Duration,
        _: &dyn Blocks,
    ) -> Result<Step, Failure> {
        let mut state: State = decode(state)?;
        assert!(state.job.fault != "panic in advance", "on purpose");
        assert!(outputs.iter().all(|output| output.note.len() == state.job.note_bytes));
        state.population = outputs.into_iter().flat_map(|output| output.blobs).collect();
        state.stages_done += 1;
        state.step()
    }

    fn execute(
        &self,
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure> {
        let (state, _padding): (State, Vec<u8>) = decode(params)?;
        let label = &state.job.label;
        let build = || Ok(Kept(label.clone(), tick(label, "memo built")));
        let device = context.memo.get_or_build(BlockId([0; 32]), build)?.1;
        let error = u32::from(state.job.fault == "first device lies" && device == 1);
        state.act_out_fault(context)?;
        let joined = Blob(state.population.iter().flat_map(|blob| blob.0.clone()).collect());
        let population = context.blocks.get_blob(&joined)?;
        let output = |unit| {
            let blob = context.blocks.put_blob(&mix(&population, unit + 1000 * error))?;
            tick(label, "units");
            Ok(UnitOutput {
                blobs: vec![blob],
                note: vec![1; state.job.note_bytes],
                ..UnitOutput::default()
            })
        };
        units.map(output).collect()
    }

    fn plan(&self, _: &Submission, _: Context<'_>) -> Result<Plan, Failure> {
        Ok(Plan::default())
    }
}
