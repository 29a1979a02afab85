//! What was learnt of one file, and of one run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skerry_openacc_findings::{Finding, Place};
use skerry_openacc_rules::RegionReport;

use crate::unchecked;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    /// False if it could not be read at all. One of its findings says why.
    pub checked: bool,
    pub directives: usize,
    /// Before any merging or silencing.
    pub findings: Vec<Finding>,
    pub regions: Vec<RegionReport>,
    pub(crate) remarks: Vec<String>,
    /// Itself, and the headers that define its functions.
    pub(crate) own_files: BTreeSet<String>,
    pub(crate) main: Option<Place>,
    /// Where it asks for more memory than the program would be allowed.
    pub(crate) too_large: Option<Place>,
    /// Whether its instrumented source compiled.
    pub(crate) built: bool,
    #[serde(skip)]
    pub instrumented: Option<Vec<u8>>,
}

impl FileReport {
    pub(crate) fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub(crate) fn refuse(&mut self, cause: &str) {
        self.checked = false;
        self.findings.push(unchecked::file(unchecked::first_line(&self.name), &self.name, cause));
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunReport {
    pub program: String,
    pub arguments: Vec<String>,
    /// Such as `exited with status 0`.
    pub ending: String,
    /// The program's own status, if it came to its end and that is known.
    pub exit: Option<i32>,
    /// False if it was cut short, so that part of it is unchecked.
    pub finished: bool,
    /// Before any merging or silencing.
    pub findings: Vec<Finding>,
    /// For each of its processes.
    pub totals: Vec<serde_json::Value>,
    pub(crate) totals_in_words: Vec<String>,
    #[serde(skip)]
    pub history: Vec<u8>,
    #[serde(skip)]
    pub stdout: Vec<u8>,
    #[serde(skip)]
    pub stderr: Vec<u8>,
}

impl RunReport {
    pub(crate) fn new(program: String, arguments: Vec<String>) -> Self {
        Self { program, arguments, finished: true, ..Self::default() }
    }

    /// The program and its arguments, as they would be typed.
    pub fn command(&self) -> String {
        let words = || [&self.program].into_iter().chain(&self.arguments).map(String::as_str);
        shlex::try_join(words()).unwrap_or_else(|_| Vec::from_iter(words()).join(" "))
    }
}
