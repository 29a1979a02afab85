//! Checks one run of one program, in a scratch folder.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};
use skerry_api::{Blob, Context, ExecLimits, Failure, NamedBlob, encode};
use skerry_openacc_check::{
    self as check, CheckError, Environment, ProgramLimits, Report, Request, Status,
};
use skerry_openacc_findings::{Finding, Findings, NOT_CHECKED, Phase, Place, Severity};

use crate::programs::{Program, Programs, Run};
use crate::workspace::Workspace;
use crate::{damaged, includes, names};

/// Of a run's standard output and standard error together.
const OUTPUT_BYTES: u64 = 16 << 20;
const FILE_BYTES: u64 = 1 << 30;

/// From the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    Errors,
    NotChecked,
    PartlyChecked,
    Warnings,
    Clean,
}

/// What a unit found.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checked {
    pub program: String,
    pub folder: String,
    /// From 1. `None` for a static check.
    pub run: Option<usize>,
    pub given: Run,
    pub verdict: Verdict,
    /// How the run ended, such as `exited with status 0`. `None` if it was not made.
    pub ending: Option<String>,
    pub findings: Findings,
    /// The findings with their source lines.
    pub text: String,
    pub files: Vec<NamedBlob>,
    pub warnings: Vec<String>,
}

/// Gives an encoded [`Checked`]. Only trouble with this machine is a failure.
pub fn check(
    job: &Programs,
    (program, run): (&Program, usize),
    most: ExecLimits,
    context: Context<'_>,
) -> Result<Blob, Failure> {
    context.check_cancel()?;
    let (settings, given) = (&job.settings, &program.runs[run]);
    let flags = [&job.flags[..], &program.flags].concat();
    let workspace = lay_out(job, program, given, &flags, context)?;
    let stdin = given.stdin.as_ref().map(|name| workspace.spelling(name).into());
    let made = check::Run { arguments: given.arguments.clone(), stdin };
    let sources = program.sources.iter().map(|name| workspace.spelling(name)).collect();
    let memory_bytes = settings.memory_limit().min(most.memory_bytes);
    let request = Request {
        flags,
        runs: Vec::from_iter((!settings.only_static).then_some(made)),
        timeout: settings.timeout.min(most.time),
        device_memory: settings.device_memory,
        limits: ProgramLimits { memory_bytes, output_bytes: OUTPUT_BYTES, file_bytes: FILE_BYTES },
        environment: Environment::Only(workspace.environment()),
        scratch: workspace.temporary.clone(),
        threads: 1,
        ..Request::new(workspace.folder.clone(), sources)
    };
    let mut checked = Checked {
        program: program.name.clone(),
        folder: program.folder.clone(),
        run: (!settings.only_static).then_some(run + 1),
        given: given.clone(),
        verdict: Verdict::NotChecked,
        ending: None,
        findings: Findings::default(),
        text: String::new(),
        files: Vec::new(),
        warnings: lowered(job, most),
    };
    match check::check(&request, context.cancel) {
        Ok(report) => {
            checked.take(&report);
            if report.runs.iter().any(|run| !run.finished) && memory_bytes < settings.memory_limit()
            {
                checked.warnings.push(lowering("memory", "--exec-memory"));
            }
            for (name, bytes) in report.outputs() {
                if let Some(name) = result_name(program, run, &name) {
                    let blob = context.blocks.put_blob(&workspace.renamed(bytes))?;
                    checked.files.push(NamedBlob { name, blob });
                }
            }
        }
        Err(CheckError::Cancelled) => return Err(Failure::Cancelled),
        Err(error) if is_of_the_machine(&error) => {
            return Err(Failure::Transient(format!("a worker could not check a program: {error}")));
        }
        Err(error) => checked.refuse(program, &error),
    }
    checked.rename(&workspace);
    context.blocks.put_blob(&encode(&checked)?)
}

fn is_of_the_machine(error: &CheckError) -> bool {
    match error {
        CheckError::NoCompiler(_) | CheckError::NotGcc(_) => true,
        CheckError::Start { source, .. } => source.kind() != io::ErrorKind::ArgumentListTooLong,
        other => !other.is_bad_input(),
    }
}

/// Writes the files that a run may need: its own, the shared ones, and what those include.
fn lay_out(
    job: &Programs,
    program: &Program,
    run: &Run,
    flags: &[String],
    context: Context<'_>,
) -> Result<Workspace, Failure> {
    let named = program.sources.iter().chain(&program.files).chain(&job.shared);
    // A block that does not come fails the copy below, since its file is among the needed.
    let read = |name: &str| Some(context.blocks.get_blob(job.files.get(name)?).unwrap_or_default());
    let code = named.clone().filter(|name| includes::is_code(name)).cloned();
    let mut needed: BTreeSet<_> = includes::closure(code, flags, &read);
    needed.extend(named.chain(&run.stdin).cloned());

    let unwritable = |error: io::Error| match Failure::from(error) {
        Failure::Transient(cause) => Failure::Transient(format!(
            "a worker could not write to its scratch folder: {cause}. Check its TMPDIR."
        )),
        other => other,
    };
    let height = needed.iter().map(|name| names::height(name)).max().unwrap_or(0);
    let workspace = Workspace::new(height).map_err(unwritable)?;
    for name in &needed {
        let blob = job.files.get(name).ok_or_else(damaged)?;
        workspace.add(name, context.reader(blob)).map_err(unwritable)?;
    }
    Ok(workspace)
}

/// A warning for each limit that the job sets above the worker's.
fn lowered(job: &Programs, most: ExecLimits) -> Vec<String> {
    let limits = [
        ("timeout", "--exec-time", job.settings.timeout > most.time),
        ("memory", "--exec-memory", job.settings.memory > Some(most.memory_bytes)),
    ];
    let lowered = limits.into_iter().filter(|&(.., is_lowered)| is_lowered);
    lowered.map(|(key, flag, _)| lowering(key, flag)).collect()
}

fn lowering(key: &str, flag: &str) -> String {
    format!("a worker's {flag} is below the job's {key}, so runs there had less.")
}

/// Where an output goes. Of several runs each has a folder, and the first gives what all share.
fn result_name(program: &Program, run: usize, output: &str) -> Option<String> {
    let is_shared = output.starts_with("static.") || output.starts_with("instrumented/");
    match (program.runs.len(), is_shared) {
        (2.., false) => Some(format!("programs/{}/run-{}/{output}", program.folder, run + 1)),
        _ => (run == 0).then(|| format!("programs/{}/{output}", program.folder)),
    }
}

impl Checked {
    fn take(&mut self, report: &Report) {
        // It may have given up before its regions, as when its data is not at hand.
        let failed = report.runs.iter().any(|run| run.exit.is_some_and(|status| status != 0));
        if failed {
            let warning = "some programs exited with a status other than 0, so may not have done \
                their work. See their stderr.txt, and name any data that they read in \"files\".";
            self.warnings.push(warning.to_owned());
        }
        self.verdict = match report.status() {
            Status::Errors => Verdict::Errors,
            Status::NotChecked => Verdict::NotChecked,
            Status::CutShort => Verdict::PartlyChecked,
            Status::Passed if failed || report.findings.has_gaps() => Verdict::PartlyChecked,
            Status::Passed if report.findings.shown.is_empty() => Verdict::Clean,
            Status::Passed => Verdict::Warnings,
        };
        self.ending = report.runs.first().map(|run| run.ending.clone());
        (self.findings, self.text) = (report.findings.clone(), report.text(false));
    }

    fn refuse(&mut self, program: &Program, error: &CheckError) {
        let cause = error.to_string();
        let message =
            format!("`{}` was not checked: {}", program.name, cause.trim_end_matches('.'));
        self.text = format!("warning[{}]: {message}\n", NOT_CHECKED.name);
        self.findings.shown.push(Finding {
            rule: NOT_CHECKED.name.to_owned(),
            severity: Severity::Warning,
            phase: Phase::Static,
            place: Place { file: program.sources.first().cloned().unwrap_or_default(), line: 1 },
            message,
            variable: None,
            notes: Vec::new(),
            help: None,
        });
    }

    fn rename(&mut self, workspace: &Workspace) {
        let findings = self.findings.shown.iter_mut().chain(&mut self.findings.silenced);
        let texts = findings.flat_map(|Finding { place, message, notes, help, .. }| {
            let notes = notes.iter_mut().flat_map(|note| [&mut note.place.file, &mut note.text]);
            [&mut place.file, message].into_iter().chain(help).chain(notes)
        });
        texts.chain([&mut self.text]).for_each(|text| workspace.rename(text));
    }
}
