//! The smallest whole workload, and a model for a new one: it counts the lines of its inputs.

use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Deserialize;
use skerry_api::job_file::{self, Strings};
use skerry_api::{
    Blocks, Context, Estimate, Failure, Finished, JobPaths, NamedBlob, Plan, Stage, Step,
    Submission, UnitOutput, Workload, damaged, decode, encode,
};

/// `kind = "lines"`.
pub struct Lines;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "kind")]
    _kind: String,
    input: Strings,
    output: String,
}

/// The one stage. A unit is a file.
fn counting(job: &Submission) -> Result<Stage, Failure> {
    let files = job.files("input");
    Ok(Stage {
        name: "count".into(),
        params: encode(&files)?,
        costs: files.iter().map(|file| file.blob.bytes()).collect(),
        cost_unit: "bytes".into(),
        ..Stage::default()
    })
}

impl Workload for Lines {
    fn kind(&self) -> &'static str {
        "lines"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn template(&self) -> &'static str {
        "kind = \"lines\"\ninput = \"*.txt\"\noutput = \"out\"\n"
    }

    fn check(&self, job_name: &str, job_text: &str) -> Result<JobPaths, Failure> {
        let Written { input, output, .. } = job_file::parse(job_name, job_text)?;
        let inputs = input.0.into_iter().map(|path| ("input".to_owned(), path)).collect();
        Ok(JobPaths { inputs, output })
    }

    fn start(&self, job: &Submission) -> Result<Step, Failure> {
        Ok(Step::Run { state: Vec::new(), stage: counting(job)?, warnings: Vec::new() })
    }

    fn execute(
        &self,
        params: &[u8],
        units: Range<u32>,
        context: Context<'_>,
    ) -> Result<Vec<UnitOutput>, Failure> {
        let files: Vec<NamedBlob> = decode(params)?;
        let count = |unit| {
            let file = files.get(unit as usize).ok_or_else(|| damaged("the list of files"))?;
            let mut lines = BufReader::new(context.reader(&file.blob)).split(b'\n');
            let count = lines.try_fold(0u64, |count, line| line.map(|_| count + 1))?;
            Ok(UnitOutput { note: encode(&count)?, ..UnitOutput::default() })
        };
        units.map(count).collect()
    }

    fn advance(
        &self,
        _state: &[u8],
        outputs: Vec<UnitOutput>,
        _busy: Duration,
        blocks: &dyn Blocks,
    ) -> Result<Step, Failure> {
        let counts = outputs.iter().map(|output| decode::<u64>(&output.note));
        let total: u64 = counts.sum::<Result<_, _>>()?;
        let blob = blocks.put_blob(format!("{total}\n").as_bytes())?;
        Ok(Step::Done(Finished {
            files: vec![NamedBlob { name: "total.txt".into(), blob }],
            summary: [("lines".to_owned(), total.into())].into_iter().collect(),
            highlights: vec![format!("Counted {total} lines.")],
            warnings: Vec::new(),
            found_errors: false,
        }))
    }

    fn plan(&self, job: &Submission, context: Context<'_>) -> Result<Plan, Failure> {
        let (stage, start) = (counting(job)?, Instant::now());
        self.execute(&stage.params, 0..1, context)?;
        let seconds = start.elapsed().as_secs_f64() * stage.costs.len() as f64;
        Ok(Plan { stages: vec![Estimate::of(stage, seconds)], warnings: Vec::new() })
    }
}
