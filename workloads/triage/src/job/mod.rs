//! The job file, checked, and the files that come with it.

use serde::{Deserialize, Serialize};
use skerry_api::job_file::{self, Strings};
use skerry_api::{Failure, JobPaths, NamedBlob, Submission};
use skerry_reports::ReadOptions;
use skerry_text::{TextOptions, Weights};
use skerry_tracker::topics::WrittenTopics;
use skerry_tracker::{BadKey, Reading, WrittenFilter, bad};

use crate::index::Part;

/// What `coordinator init triage` writes.
pub const TEMPLATE: &str = include_str!("template.toml");

const USUAL_HOLDOUT: f64 = 0.3;

/// A job file as it was submitted. Each stage carries it, so settings have one stored form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobFile {
    pub name: String,
    pub text: String,
}

/// A job whose every key is known to be good.
pub struct Job {
    pub paths: JobPaths,
    pub reading: Reading,
    /// Whether the file has a `[text]` table.
    pub sets_text: bool,
    pub topics: usize,
    /// 0 for no evaluation.
    pub holdout: f64,
    /// How many of the latest reports are ranked, if not all.
    pub latest: Option<u32>,
    /// Accounts that stand for nobody, beside the well-known ones.
    pub placeholders: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "kind")]
    _kind: String,
    input: Strings,
    output: String,
    embeddings: Option<String>,
    previous: Option<String>,
    model: Option<String>,
    #[serde(default)]
    read: ReadOptions,
    #[serde(default)]
    filter: WrittenFilter,
    text: Option<TextOptions>,
    topics: Option<WrittenTopics>,
    evaluate: Option<Evaluate>,
    #[serde(default)]
    assignees: Assignees,
    #[serde(default)]
    rank: Rank,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Evaluate {
    holdout: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Assignees {
    ignore: Strings,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rank {
    latest: Option<u32>,
}

impl JobFile {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned() }
    }

    pub fn check(&self) -> Result<Job, Failure> {
        let written: Written = job_file::parse(&self.name, &self.text)?;
        written.check().map_err(|key| self.refuse(key))
    }

    pub fn refuse(&self, key: BadKey) -> Failure {
        key.in_file(&self.name, &self.text)
    }
}

impl Written {
    fn check(self) -> Result<Job, BadKey> {
        let mut paths = skerry_tracker::paths(self.input, self.output)?;
        if let Some(path) = self.embeddings {
            skerry_tracker::add_embeddings(&mut paths, path)?;
        }
        let named =
            [("previous", &self.previous, &PREVIOUS[..]), ("model", &self.model, &[Part::Model])];
        for (key, path, parts) in named {
            let Some(path) = path else { continue };
            if path.trim().is_empty() {
                return bad(key, "is empty. Give a path, or remove the key.");
            }
            let inside = |part: &Part| format!("{}/{}", path.trim_end_matches('/'), part.path());
            paths.inputs.extend(parts.iter().map(|part| (key.to_owned(), inside(part))));
        }
        if self.previous.is_some() && self.model.is_some() {
            return bad("model", "cannot go with previous, which has its own. Remove one of them.");
        }

        let sets_text = self.text.is_some();
        let reading = Reading::check(self.read, self.filter, &self.text.unwrap_or_default())?;
        if reading.text.min_count > 1 {
            let reason = "must be 1 in a triage job: later reports would decide which words an \
                          earlier one keeps. Set text.min_count = 1.";
            return bad("text.min_count", reason);
        }
        if reading.text.weights != Weights::TfIdf {
            return bad("text.weights", "must be \"tfidf\" in a triage job. Set it to that.");
        }

        let mut warnings = Vec::new();
        let learns = self.previous.is_none() && self.model.is_none();
        let tables = [("topics", self.topics.is_some()), ("evaluate", self.evaluate.is_some())];
        for (table, _) in tables.into_iter().filter(|&(_, written)| written && !learns) {
            warnings.push(format!(
                "[{table}] has no effect, since the earlier run's model is kept with its topics \
                 and its evaluation."
            ));
        }
        let holdout = self.evaluate.and_then(|table| table.holdout).unwrap_or(USUAL_HOLDOUT);
        if !(0.0..1.0).contains(&holdout) {
            let complaint = format!(
                "is {holdout}. Use the share of the reports to test on, such as 0.3, or 0 for none."
            );
            return bad("evaluate.holdout", complaint);
        }
        if self.rank.latest == Some(0) {
            return bad("rank.latest", "is 0. Give a number of reports, or remove it to rank all.");
        }
        Ok(Job {
            paths,
            reading,
            sets_text,
            topics: self.topics.unwrap_or_default().check()?,
            holdout: if learns { holdout } else { 0.0 },
            latest: self.rank.latest,
            placeholders: self.assignees.ignore.0,
            warnings,
        })
    }
}

impl Job {
    /// The first report that is ranked.
    pub fn first(&self, reports: u32) -> u32 {
        self.latest.map_or(0, |latest| reports.saturating_sub(latest))
    }

    /// The first report that the evaluation tests, if both its parts would have any to rank.
    pub fn cut(&self, reports: u32) -> Option<u32> {
        let first = self.first(reports);
        // 1 - 0.3 is a little under 0.7, which must not cost 100 reports their seventieth.
        let cut = first + (f64::from(reports - first) * (1.0 - self.holdout) + 1e-6) as u32;
        (self.holdout > 0.0 && (first + 1..reports).contains(&cut)).then_some(cut)
    }
}

/// What `previous` takes from an earlier run.
const PREVIOUS: [Part; 3] = [Part::Model, Part::Reports, Part::Ranks];

/// The uploaded files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inputs {
    pub reports: Vec<NamedBlob>,
    pub embeddings: Option<NamedBlob>,
    /// An earlier run's model and, for `previous`, its reports and ranks.
    pub earlier: Vec<NamedBlob>,
}

impl Inputs {
    /// Any gRPC client may have sent the files, so their keys are checked.
    pub fn of(submission: &Submission, job: &Job) -> Result<Self, Failure> {
        let under = |key: &str| submission.files(key);
        let wanted = |key: &str| job.paths.inputs.iter().filter(|(held, _)| held == key).count();
        let (reports, others) = (under("input"), ["embeddings", "previous", "model"]);
        if reports.is_empty()
            || others.iter().any(|key| under(key).len() != wanted(key))
            || reports.len() + others.map(wanted).iter().sum::<usize>() != submission.inputs.len()
        {
            return Err(Failure::Input(format!(
                "{}: a triage job takes one or more files under the key \"input\". If the job \
                 names them, it takes one under \"embeddings\", {} under \"model\", and {} under \
                 \"previous\".",
                submission.job_name,
                Part::Model.path(),
                PREVIOUS.map(Part::path).join(", ")
            )));
        }
        let earlier = [under("previous"), under("model")].concat();
        Ok(Self { reports, embeddings: under("embeddings").pop(), earlier })
    }

    pub fn bytes(&self) -> u64 {
        let files = self.reports.iter().chain(&self.embeddings).chain(&self.earlier);
        files.map(|file| file.blob.bytes()).sum()
    }
}
