//! All that a check found, and the verdict.

mod doubt;
mod outputs;
mod parts;

use std::collections::BTreeSet;
use std::path::Path;

use skerry_openacc_findings::{self as findings, Finding, Findings, Severity, Sources};

pub use self::parts::{FileReport, RunReport};
use crate::rules;

/// The first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Errors,
    /// A file could not be checked at all.
    NotChecked,
    /// A run could not be made, or did not reach its end.
    CutShort,
    /// There may be warnings.
    Passed,
}

impl Status {
    /// The exit status.
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Errors => 1,
            Self::NotChecked => 2,
            Self::CutShort => 3,
        }
    }
}

/// It needs nothing on disk.
#[derive(Clone, Debug)]
pub struct Report {
    /// Of all the files and runs.
    pub findings: Findings,
    pub files: Vec<FileReport>,
    /// In the request's order, and none if the program could not be built.
    pub runs: Vec<RunReport>,
    /// What is worth knowing, but is about no line.
    pub remarks: BTreeSet<String>,
    /// Whether runs were asked for, and could not be made.
    pub(crate) unmade_runs: bool,
    /// Those of no one file or run.
    others: Vec<Finding>,
    sources: Sources,
}

impl Report {
    /// Findings name their files from `folder`. `obstacle` is what kept the program from running.
    pub(crate) fn new(
        folder: &Path,
        files: Vec<FileReport>,
        mut runs: Vec<RunReport>,
        obstacle: Option<Finding>,
    ) -> Self {
        let of_files = files.iter().flat_map(|file| &file.findings);
        doubt::after_unseen_directives(of_files.clone(), &mut runs);
        let all = of_files.chain(runs.iter().flat_map(|run| &run.findings)).chain(&obstacle);
        let mut sources = Sources::of(folder, all.clone());
        files.iter().flat_map(|file| &file.own_files).for_each(|name| sources.read(folder, name));
        let mut others = findings::unknown_rules(&sources, &rules());
        let findings = Findings::merge(all.chain(&others).cloned(), &sources);
        others.extend(obstacle);
        let remarks = files.iter().flat_map(|file| file.remarks.clone()).collect();
        Self { findings, files, runs, remarks, unmade_runs: false, others, sources }
    }

    pub fn status(&self) -> Status {
        if self.findings.count(Severity::Error) > 0 {
            Status::Errors
        } else if self.files.iter().any(|file| !file.checked) {
            Status::NotChecked
        } else if self.unmade_runs || self.runs.iter().any(|run| !run.finished) {
            Status::CutShort
        } else {
            Status::Passed
        }
    }

    /// The findings with their source lines, then the remarks.
    pub fn text(&self, colour: bool) -> String {
        let remarks = self.remarks.iter().map(|remark| format!("note: {}\n", one_line(remark)));
        findings::text(&self.findings.shown, &self.sources, colour) + &String::from_iter(remarks)
    }

    pub fn json(&self) -> String {
        findings::json(&self.findings.shown)
    }

    pub fn sarif(&self) -> String {
        findings::sarif(&self.findings, &rules())
    }

    /// One line.
    pub fn summary(&self) -> String {
        let names: BTreeSet<_> = self.files.iter().map(|file| &file.name).collect();
        let mut line = format!("{} in {}", tally(&self.findings), counted(names.len(), "file"));
        match self.runs.len() {
            0 => line += ". Nothing was run.",
            runs => line += &format!(" and {}.", counted(runs, "run")),
        }
        if self.findings.has_gaps() {
            line += " What was not checked may hold errors.";
        } else if self.files.iter().all(|file| file.directives == 0) {
            line += " There are no OpenACC directives.";
        }
        let failed: Vec<_> =
            self.runs.iter().filter(|run| run.exit.is_some_and(|it| it != 0)).collect();
        match failed[..] {
            [] => line,
            [run] => format!("{line} `{}` itself {}.", one_line(&run.command()), run.ending),
            _ => format!("{line} In {} runs the program's own status was not 0.", failed.len()),
        }
    }
}

/// Such as `1 error and 2 warnings (1 more silenced)`.
fn tally(findings: &Findings) -> String {
    let shown = match [Severity::Error, Severity::Warning].map(|it| findings.count(it)) {
        [0, 0] if findings.silenced.is_empty() => "No findings".to_owned(),
        [errors, warnings] => {
            format!("{} and {}", counted(errors, "error"), counted(warnings, "warning"))
        }
    };
    match findings.silenced.len() {
        0 => shown,
        silenced => format!("{shown} ({silenced} silenced)"),
    }
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn one_line(text: &str) -> String {
    findings::printable(text).replace('\n', " ")
}
