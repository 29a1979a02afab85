//! The job file, checked.

mod filter;
mod scores;

use serde::{Deserialize, Serialize};
use skerry_api::job_file::{self, Strings};
use skerry_api::{Failure, JobPaths};
use skerry_reports::ReadOptions;
use skerry_text::{TextOptions, TextSettings};

pub use filter::{Filter, Products};
pub use scores::{Format, Lists, Scoring};

/// What `coordinator init similarity` writes.
pub const TEMPLATE: &str = include_str!("template.toml");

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
    pub scoring: Scoring,
}

/// How inputs become words.
pub struct Reading {
    pub options: ReadOptions,
    pub filter: Filter,
    pub text: TextSettings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "kind")]
    _kind: String,
    input: Strings,
    output: String,
    #[serde(default)]
    read: ReadOptions,
    #[serde(default)]
    filter: filter::Written,
    #[serde(default)]
    text: TextOptions,
    #[serde(default)]
    scores: scores::Written,
}

/// A dotted key whose value has the right type but cannot be used, and the sentences that say so.
struct BadKey(String, String);

/// Refuses `key`, with a message that goes on from the key's name.
fn bad<T>(key: &str, complaint: impl std::fmt::Display) -> Result<T, BadKey> {
    Err(BadKey(key.to_owned(), format!("{key} {complaint}")))
}

impl JobFile {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned() }
    }

    pub fn check(&self) -> Result<Job, Failure> {
        let written: Written = job_file::parse(&self.name, &self.text)?;
        written.check().map_err(|BadKey(key, message)| {
            job_file::invalid(&self.name, &self.text, &key, message)
        })
    }
}

impl Written {
    fn check(self) -> Result<Job, BadKey> {
        if self.input.0.is_empty() || self.input.0.iter().any(|path| path.trim().is_empty()) {
            return bad("input", "is empty. Give a path, a glob or a list of them.");
        }
        if self.output.trim().is_empty() {
            return bad("output", "is empty. Name a folder for the results, such as \"out\".");
        }
        self.read.check().map_err(|error| BadKey("read".into(), error.to_string()))?;
        let text = self
            .text
            .resolve()
            .map_err(|error| BadKey(format!("text.{}", error.key()), error.to_string()))?;
        let inputs = self.input.0.into_iter().map(|path| ("input".to_owned(), path)).collect();
        Ok(Job {
            paths: JobPaths { inputs, output: self.output },
            reading: Reading { options: self.read, filter: self.filter.check()?, text },
            scoring: self.scores.check()?,
        })
    }
}
