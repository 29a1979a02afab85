//! A plain runner, and readers of what it gives.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use skerry_api::{
    Blocks, Context, Device, Failure, Memo, MemoryBlocks, NamedBlob, Plan, Step, Submission,
    Workload,
};
use skerry_kernels::Isa;
use skerry_triage::Triage;
use tempfile::TempDir;

pub type Files = BTreeMap<String, Vec<u8>>;

pub const NO_EVALUATION: &str = "evaluate.holdout = 0\n";

/// A job, and all that may vary between its runs.
#[derive(Clone)]
pub struct Job {
    pub keys: String,
    /// By the paths that the job names.
    pub files: Files,
    pub task_units: usize,
    pub threads: usize,
    pub device: Device<'static>,
    /// Whether each task starts with empty memos, as on a new worker.
    pub forgetful: bool,
}

#[derive(Debug)]
pub struct Outcome {
    pub files: Files,
    pub summary: Value,
    /// The closing lines and the warnings.
    pub said: String,
}

/// A row of `duplicates.csv` or `assignees.csv`, without its report.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub subject: String,
    pub score: f64,
    pub rest: Vec<String>,
}

pub fn job(keys: &str, reports: &[Value]) -> Job {
    let lines: String = reports.iter().map(|report| format!("{report}\n")).collect();
    Job {
        keys: keys.to_owned(),
        files: Files::from([("reports.jsonl".to_owned(), lines.into_bytes())]),
        task_units: usize::MAX,
        threads: 2,
        device: Device::Cpu { isa: Isa::best(), tile: None },
        forgetful: false,
    }
}

pub fn run(keys: &str, reports: &[Value]) -> Outcome {
    job(keys, reports).run().unwrap()
}

impl Job {
    /// Puts an earlier run's results in the folder `old`.
    pub fn beside(mut self, old: &Outcome) -> Self {
        self.files.extend(old.files.iter().map(|(name, it)| (format!("old/{name}"), it.clone())));
        self
    }

    /// Adds `vectors.npy`.
    pub fn with_vectors(mut self, vectors: &[Vec<f32>]) -> Self {
        let (rows, columns) = (vectors.len(), vectors[0].len());
        let header =
            format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
        let mut bytes =
            [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
        bytes.extend(vectors.iter().flatten().flat_map(|value| value.to_le_bytes()));
        self.files.insert("vectors.npy".into(), bytes);
        Self { keys: format!("embeddings = 'vectors.npy'\n{}", self.keys), ..self }
    }

    fn submission(&self, blocks: &dyn Blocks) -> Result<Submission, Failure> {
        let job_text =
            format!("kind = 'triage'\ninput = 'reports.jsonl'\noutput = 'out'\n{}", self.keys);
        let upload = |(key, name): (String, String)| {
            (key, NamedBlob { blob: blocks.put_blob(&self.files[&name]).unwrap(), name })
        };
        let inputs = Triage.check("job.toml", &job_text)?.inputs.into_iter().map(upload).collect();
        Ok(Submission { job_name: "job.toml".into(), job_text, inputs })
    }

    pub fn plan(&self) -> Plan {
        let (blocks, memo, shared) = (&MemoryBlocks::default(), &Memo::default(), &Memo::default());
        let context = Context {
            blocks,
            device: self.device,
            memo,
            shared,
            cancel: &false.into(),
            exec: None,
        };
        Triage.plan(&self.submission(blocks).unwrap(), context).unwrap()
    }

    pub fn run(&self) -> Result<Outcome, Failure> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().unwrap();
        let (blocks, memo, shared) = (&MemoryBlocks::default(), &Memo::default(), &Memo::default());
        let context = Context {
            blocks,
            device: self.device,
            memo,
            shared,
            cancel: &false.into(),
            exec: None,
        };
        let (mut step, mut said) = (Triage.start(&self.submission(blocks)?)?, Vec::new());
        let finished = loop {
            let (state, stage, warnings) = match step {
                Step::Run { state, stage, warnings } => (state, stage, warnings),
                Step::Done(finished) => break finished,
            };
            said.extend(warnings);
            let mut outputs = Vec::new();
            for task in Vec::from_iter(0..stage.costs.len() as u32).chunks(self.task_units) {
                [memo, shared].into_iter().filter(|_| self.forgetful).for_each(Memo::clear);
                let units = task[0]..task[0] + task.len() as u32;
                outputs.extend(pool.install(|| Triage.execute(&stage.params, units, context))?);
            }
            assert_eq!(outputs.len(), stage.costs.len());
            step = Triage.advance(&state, outputs, Duration::ZERO, blocks)?;
        };
        let fetch = |file: NamedBlob| (file.name, context.blocks.get_blob(&file.blob).unwrap());
        Ok(Outcome {
            files: finished.files.into_iter().map(fetch).collect(),
            summary: finished.summary.into(),
            said: [said, finished.warnings, finished.highlights].concat().join("\n"),
        })
    }

    /// The message of a job that must be refused as bad input.
    pub fn refusal(&self) -> String {
        match self.run().map(|outcome| outcome.said) {
            Err(Failure::Input(message)) => message,
            other => panic!("{:?} gave {other:?}", self.keys),
        }
    }
}

impl Outcome {
    /// Each report's rows of a table, whose ranks are checked to count from 1.
    pub fn table(&self, name: &str) -> BTreeMap<String, Vec<Row>> {
        let mut table: BTreeMap<String, Vec<Row>> = BTreeMap::new();
        for cells in csv::Reader::from_reader(&self.files[name][..]).into_deserialize() {
            let cells: Vec<String> = cells.unwrap();
            let rows = table.entry(cells[0].clone()).or_default();
            let (subject, score) = (cells[2].clone(), cells[3].parse().unwrap());
            rows.push(Row { subject, score, rest: cells[4..].to_vec() });
            assert_eq!(cells[1], rows.len().to_string());
        }
        table
    }

    pub fn evaluation(&self) -> Value {
        serde_json::from_slice(&self.files["evaluation.json"]).unwrap()
    }

    /// The names of the files that differ from another run's.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let names =
            self.files.keys().chain(other.files.keys().filter(|it| !self.files.contains_key(*it)));
        names.filter(|&name| self.files.get(name) != other.files.get(name)).cloned().collect()
    }

    pub fn on_disk(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        for (name, bytes) in &self.files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        folder
    }
}

impl Row {
    pub fn probability(&self) -> f64 {
        self.rest[0].parse().unwrap()
    }
}
