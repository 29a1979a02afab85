//! The keys that every job on bug reports has.

use std::fmt::Display;

use skerry_api::job_file::{self, Strings};
use skerry_api::{Failure, JobPaths, NamedBlob, Submission};
use skerry_reports::ReadOptions;
use skerry_text::{TextOptions, TextSettings};

use crate::{Filter, WrittenFilter, embeddings};

/// A dotted key whose value has the right type but cannot be used, and the sentences that say so.
#[derive(Debug)]
pub struct BadKey(pub String, pub String);

impl BadKey {
    /// The failure that names the key's line in the job file.
    pub fn in_file(self, job_name: &str, job_text: &str) -> Failure {
        job_file::invalid(job_name, job_text, &self.0, self.1)
    }
}

/// Refuses `key`, with a message that goes on from the key's name.
pub fn bad<T>(key: &str, complaint: impl Display) -> Result<T, BadKey> {
    Err(BadKey(key.to_owned(), format!("{key} {complaint}")))
}

/// Checks the keys `input` and `output`.
pub fn paths(input: Strings, output: String) -> Result<JobPaths, BadKey> {
    if input.0.is_empty() || input.0.iter().any(|path| path.trim().is_empty()) {
        return bad("input", "is empty. Give a path, a glob or a list of them.");
    }
    if output.trim().is_empty() {
        return bad("output", "is empty. Name a folder for the results, such as \"out\".");
    }
    let inputs = input.0.into_iter().map(|path| ("input".to_owned(), path)).collect();
    Ok(JobPaths { inputs, output })
}

/// Checks the key `embeddings`, and adds its file to those that are uploaded.
pub fn add_embeddings(paths: &mut JobPaths, path: String) -> Result<(), BadKey> {
    if path.trim().is_empty() {
        return bad(embeddings::KEY, "is empty. Name a .npy or Parquet file, or remove the key.");
    }
    paths.inputs.push((embeddings::KEY.to_owned(), path));
    Ok(())
}

/// A job's uploaded files.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    pub reports: Vec<NamedBlob>,
    pub embeddings: Option<NamedBlob>,
}

impl Inputs {
    /// Any gRPC client may have sent the files, so their keys are checked against the job's `paths`.
    pub fn of(job: &Submission, paths: &JobPaths) -> Result<Self, Failure> {
        let (reports, mut vectors) = (job.files("input"), job.files(embeddings::KEY));
        let wanted = usize::from(paths.inputs.iter().any(|(key, _)| key == embeddings::KEY));
        if wanted == 1 && vectors.len() != 1 {
            let message = format!("embeddings names {} files. Name one.", vectors.len());
            return Err(job_file::invalid(&job.job_name, &job.job_text, embeddings::KEY, message));
        }
        if reports.is_empty() || reports.len() + wanted != job.inputs.len() {
            return Err(Failure::Input(format!(
                "{}: the job takes one or more files under the key \"input\", and no others but \
                 its embeddings.",
                job.job_name
            )));
        }
        Ok(Self { reports, embeddings: vectors.pop() })
    }

    /// All the files together.
    pub fn bytes(&self) -> u64 {
        self.reports.iter().chain(&self.embeddings).map(|file| file.blob.bytes()).sum()
    }
}

/// How inputs become words.
pub struct Reading {
    pub options: ReadOptions,
    pub filter: Filter,
    pub text: TextSettings,
}

impl Reading {
    /// Checks the tables `[read]`, `[filter]` and `[text]`.
    pub fn check(
        read: ReadOptions,
        filter: WrittenFilter,
        text: &TextOptions,
    ) -> Result<Self, BadKey> {
        read.check().map_err(|error| BadKey("read".into(), error.to_string()))?;
        let text = text
            .resolve()
            .map_err(|error| BadKey(format!("text.{}", error.key()), error.to_string()))?;
        Ok(Self { options: read, filter: filter.check()?, text })
    }
}
