//! A plain runner, and trackers to give it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use skerry_api::{
    Blocks, Context, Device, Failure, Memo, MemoryBlocks, NamedBlob, Plan, Stage, Step, Submission,
    UnitOutput, Workload,
};
use skerry_kernels::Isa;
use skerry_kernels::similarity::{Corpus, Weighting};
use skerry_similarity::Similarity;
use skerry_text::{Preset, Tokeniser};

pub const VERBATIM: &str = "text.preset = 'verbatim'\n";

/// Names a file that holds the field `vector` of each report that has one.
pub const EMBEDDINGS: &str = "embeddings = 'vectors.npy'\n";

/// A job file with `keys` from its fourth line on.
pub fn job_text(keys: &str) -> String {
    format!("kind = 'similarity'\ninput = 'reports.jsonl'\noutput = 'out'\n{keys}")
}

/// Undated reports with these titles, whose ids are their places from 0.
pub fn titled(titles: &[impl AsRef<str>]) -> Vec<Value> {
    let report = |(id, title): (usize, &str)| json!({ "id": id.to_string(), "title": title });
    titles.iter().map(AsRef::as_ref).enumerate().map(report).collect()
}

/// Short reports of so few words that ties abound.
pub fn random_reports(count: usize) -> Vec<Value> {
    let mut random = ChaCha8Rng::seed_from_u64(count as u64);
    let title = |_| {
        let length = random.random_range(1..8);
        (0..length).map(|_| format!("w{} ", random.random_range(0..12u32).pow(2) / 4)).collect()
    };
    titled(&(0..count).map(title).collect::<Vec<String>>())
}

/// The reports' titles as the `verbatim` preset has them, for the reference kernels.
pub fn corpus(reports: &[Value], weighting: Weighting) -> Corpus {
    let tokeniser = Tokeniser::new(&Preset::Verbatim.settings());
    let draft = |report: &Value| tokeniser.draft(report["title"].as_str().unwrap(), "");
    let drafts = reports.iter().map(draft).collect();
    let tokenised = tokeniser.finish(drafts);
    Corpus::new(tokenised.words, tokenised.offsets, weighting).unwrap()
}

/// All that may vary between runs of one job.
#[derive(Clone, Copy, Debug)]
pub struct Runner {
    pub task_units: usize,
    pub threads: usize,
    pub device: Device<'static>,
    /// Whether each task starts with an empty memo, as on a new worker.
    pub forgetful: bool,
    /// The stage whose tasks are cancelled before they start.
    pub cancel: Option<&'static str>,
}

impl Default for Runner {
    fn default() -> Self {
        let device = Device::Cpu { isa: Isa::best(), tile: None };
        Self { task_units: usize::MAX, threads: 2, device, forgetful: false, cancel: None }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub files: BTreeMap<String, Vec<u8>>,
    pub summary: Value,
    pub highlights: Vec<String>,
    /// Those of each step, the last included.
    pub warnings: Vec<Vec<String>>,
    pub stages: Vec<Stage>,
    /// That of each stage's first unit.
    pub outputs: Vec<UnitOutput>,
}

pub fn run(keys: &str, reports: &[Value]) -> Result<Outcome, Failure> {
    Runner::default().run(keys, reports)
}

/// The message of a job that must be refused as bad input.
pub fn refusal(keys: &str, reports: &[Value]) -> String {
    match run(keys, reports).map(|outcome| outcome.highlights) {
        Err(Failure::Input(message)) => message,
        other => panic!("{keys:?} gave {other:?}"),
    }
}

pub fn plan(keys: &str, reports: &[Value]) -> Result<Plan, Failure> {
    let (blocks, memo, cancel) = (&MemoryBlocks::default(), &Memo::default(), &false.into());
    let context = Context {
        blocks,
        device: Runner::default().device,
        memo,
        shared: &Memo::default(),
        cancel,
        exec: None,
    };
    Similarity.plan(&submission(keys, reports, blocks), context)
}

fn submission(keys: &str, reports: &[Value], blocks: &dyn Blocks) -> Submission {
    let lines: String = reports.iter().map(|report| format!("{report}\n")).collect();
    let upload = |(key, name): (String, String)| {
        let bytes = if key == "input" { lines.clone().into() } else { npy(reports) };
        (key, NamedBlob { name, blob: blocks.put_blob(&bytes).unwrap() })
    };
    let (job_name, job_text) = ("job.toml".to_owned(), job_text(keys));
    let paths = Similarity.check(&job_name, &job_text).map_or(Vec::new(), |paths| paths.inputs);
    Submission { job_name, job_text, inputs: paths.into_iter().map(upload).collect() }
}

fn npy(reports: &[Value]) -> Vec<u8> {
    let rows: Vec<_> = reports.iter().filter_map(|report| report["vector"].as_array()).collect();
    let shape = (rows.len(), rows[0].len());
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape:?}}}");
    let mut bytes = [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes()].concat();
    bytes.extend(rows.into_iter().flatten().flat_map(|it| it.as_f64().unwrap().to_le_bytes()));
    bytes
}

impl Runner {
    pub fn run(self, keys: &str, reports: &[Value]) -> Result<Outcome, Failure> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().unwrap();
        let blocks: &dyn Blocks = &MemoryBlocks::default();
        let mut step = Similarity.start(&submission(keys, reports, blocks))?;
        let (mut stages, memo, shared) = (Vec::new(), &Memo::default(), &Memo::default());
        let (mut warnings, mut first_outputs) = (Vec::new(), Vec::new());
        let finished = loop {
            let (state, stage) = match step {
                Step::Run { state, stage, warnings: found } => {
                    warnings.push(found);
                    (state, stage)
                }
                Step::Done(finished) => break finished,
            };
            let cancel = &AtomicBool::new(self.cancel == Some(&stage.name));
            let mut outputs = Vec::new();
            while outputs.len() < stage.costs.len() {
                let end = stage.costs.len().min(outputs.len().saturating_add(self.task_units));
                let units = outputs.len() as u32..end as u32;
                if self.forgetful {
                    [memo, shared].into_iter().for_each(Memo::clear);
                }
                let context =
                    Context { blocks, device: self.device, memo, shared, cancel, exec: None };
                outputs.extend(pool.install(|| Similarity.execute(&stage.params, units, context))?);
                assert_eq!(outputs.len(), end);
            }
            let tally: u64 = outputs.iter().map(|output| output.tally).sum();
            if let Some(limit) = stage.limit.as_ref().filter(|limit| tally > limit.most) {
                return Err(Failure::Input(limit.message.clone()));
            }
            first_outputs.push(outputs[0].clone());
            step = Similarity.advance(&state, outputs, std::time::Duration::ZERO, blocks)?;
            stages.push(stage);
        };
        warnings.push(finished.warnings);
        let fetch = |file: NamedBlob| (file.name, blocks.get_blob(&file.blob).unwrap());
        Ok(Outcome {
            files: finished.files.into_iter().map(fetch).collect(),
            summary: finished.summary.into(),
            highlights: finished.highlights,
            warnings,
            stages,
            outputs: first_outputs,
        })
    }
}

impl Outcome {
    /// The lines of `neighbours.csv` below its header.
    pub fn rows(&self) -> Vec<&str> {
        let mut lines = std::str::from_utf8(&self.files["neighbours.csv"]).unwrap().lines();
        assert_eq!(lines.next(), Some("report,measure,rank,neighbour,score,length"));
        lines.collect()
    }

    pub fn warns(&self, text: &str) -> bool {
        self.warnings.iter().flatten().any(|line| line.contains(text))
    }

    pub fn says(&self, text: &str) -> bool {
        self.highlights.iter().any(|line| line.contains(text))
    }
}
