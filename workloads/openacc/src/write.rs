//! Joins the units' findings into the job's files, and its closing summary.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skerry_api::wording::{counted, grouped, one_line};
use skerry_api::{Blob, BlobWriter, Context, Failure, Finished, NamedBlob, decode};
use skerry_openacc_findings::{self as findings, Finding, Findings, Phase, Severity};

use crate::job::Settings;
use crate::unit::{Checked, Verdict};

/// The closing summary names so many programs.
const NAMED: usize = 10;
const VERDICTS: [(Verdict, &str, &str); 5] = [
    (Verdict::Errors, "errors", "with errors"),
    (Verdict::NotChecked, "not-checked", "not checked"),
    (Verdict::PartlyChecked, "partly-checked", "partly checked"),
    (Verdict::Warnings, "warnings", "with warnings"),
    (Verdict::Clean, "clean", "clean"),
];

#[derive(Default, Serialize, Deserialize)]
pub struct Written {
    files: Vec<NamedBlob>,
    /// By verdict.
    programs: [u64; VERDICTS.len()],
    runs: u64,
    errors: u64,
    warnings: u64,
    /// The gravest programs, a line each.
    named: Vec<String>,
    cautions: BTreeSet<String>,
}

/// A program's runs, taken together.
struct Program<'a> {
    runs: &'a [Checked],
    verdict: Verdict,
    /// Each with its run, if a run showed it.
    findings: Vec<(&'a Finding, Option<usize>)>,
}

impl<'a> Program<'a> {
    fn of(runs: &'a [Checked]) -> Self {
        // Every run reads the sources again, and finds the same there.
        let (mut seen, mut findings) = (HashSet::new(), Vec::new());
        for checked in runs {
            let with_run =
                |it: &'a Finding| (it, checked.run.filter(|_| it.phase == Phase::Dynamic));
            let shown = checked.findings.shown.iter().map(with_run);
            findings.extend(shown.filter(|&(finding, run)| seen.insert((identity(finding), run))));
        }
        let verdict = runs.iter().map(|run| run.verdict).min().unwrap_or(Verdict::NotChecked);
        Self { runs, verdict, findings }
    }

    fn name(&self) -> &str {
        &self.runs[0].program
    }

    /// One that several runs show counts once.
    fn count(&self, severity: Severity) -> u64 {
        let such = self.findings.iter().filter(|(finding, _)| finding.severity == severity);
        HashSet::<_>::from_iter(such.map(|(it, _)| (&it.place, &it.rule))).len() as u64
    }

    fn findings_json(&self) -> impl Iterator<Item = Value> {
        self.findings.iter().map(|(Finding { rule, severity, place, message, .. }, run)| {
            json!({
                "rule": rule, "severity": severity, "file": place.file, "line": place.line,
                "message": message, "program": self.name(), "run": run,
            })
        })
    }

    fn json(&self) -> Value {
        let runs = self.runs.iter().filter(|checked| checked.run.is_some()).map(|checked| {
            json!({
                "run": checked.run, "arguments": checked.given.arguments,
                "stdin": checked.given.stdin, "status": VERDICTS[checked.verdict as usize].1,
                "ending": checked.ending,
            })
        });
        json!({
            "name": self.name(), "status": VERDICTS[self.verdict as usize].1,
            "errors": self.count(Severity::Error), "warnings": self.count(Severity::Warning),
            "folder": format!("programs/{}", self.runs[0].folder), "runs": Value::from_iter(runs),
        })
    }

    /// Its name, and its gravest finding.
    fn line(&self) -> String {
        let is_gap = |finding: &Finding| finding.rule == findings::NOT_CHECKED.name;
        let all = self.findings.iter().map(|(finding, _)| *finding);
        let gravest = all.min_by_key(|finding| (finding.severity, !is_gap(finding)));
        let what = gravest.map(|Finding { rule, place, message, .. }| {
            format!(": {}:{}: {message} [{rule}]", place.file, place.line)
        });
        let state = VERDICTS[self.verdict as usize].2;
        one_line(&format!("{}, {state}{}", self.name(), what.unwrap_or_default()), 300)
    }
}

fn identity(finding: &Finding) -> (&findings::Place, &str, &str) {
    (&finding.place, &finding.rule, &finding.message)
}

pub fn write(checked: &[Blob], context: Context<'_>) -> Result<Written, Failure> {
    let read = |blob| context.check_cancel().and_then(|()| decode(&context.blocks.get_blob(blob)?));
    let units: Vec<Checked> = checked.iter().map(read).collect::<Result<_, _>>()?;
    let mut programs = Vec::from_iter(units.chunk_by(|a, b| a.folder == b.folder).map(Program::of));
    let document = json!({
        "findings": Value::from_iter(programs.iter().flat_map(Program::findings_json)),
        "programs": Value::from_iter(programs.iter().map(Program::json)),
    });
    programs.sort_by_key(|program| program.verdict);

    let mut written = Written::default();
    let sarif = findings::sarif(&together(&units), &skerry_openacc_check::rules());
    for (name, text) in [("findings.json", format!("{document:#}")), ("findings.sarif", sarif)] {
        let blob = context.blocks.put_blob((text + "\n").as_bytes())?;
        written.files.push(NamedBlob { name: name.into(), blob });
    }
    let mut report = BlobWriter::new(context.blocks);
    write_report(&programs, &mut report)?;
    written.files.push(NamedBlob { name: "report.txt".into(), blob: report.finish()? });
    for unit in &units {
        written.files.extend(unit.files.iter().cloned());
        written.runs += u64::from(unit.ending.is_some());
        written.cautions.extend(unit.warnings.iter().cloned());
    }
    for program in &programs {
        written.programs[program.verdict as usize] += 1;
        written.errors += program.count(Severity::Error);
        written.warnings += program.count(Severity::Warning);
    }
    let notable = programs.iter().filter(|program| program.verdict != Verdict::Clean);
    written.named = notable.take(NAMED).map(Program::line).collect();
    Ok(written)
}

/// Each finding once, though a file may be part of many programs.
fn together(units: &[Checked]) -> Findings {
    let each_once = |list: fn(&Findings) -> &[Finding]| {
        let (all, mut seen) = (units.iter().flat_map(|unit| list(&unit.findings)), HashSet::new());
        all.filter(|finding| seen.insert(identity(finding))).cloned().collect()
    };
    Findings { shown: each_once(|it| &it.shown), silenced: each_once(|it| &it.silenced) }
}

/// A table of the programs, and then their findings.
fn write_report(programs: &[Program], out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, "STATUS          ERRORS  WARNINGS  RUNS  PROGRAM")?;
    for program in programs {
        let [errors, warnings] = [Severity::Error, Severity::Warning].map(|it| program.count(it));
        let runs = program.runs.iter().filter(|run| run.ending.is_some()).count();
        let (status, name) = (VERDICTS[program.verdict as usize].1, one_line(program.name(), 200));
        writeln!(out, "{status:14}  {errors:6}  {warnings:8}  {runs:4}  {name}")?;
    }
    for program in programs {
        let mut seen = HashSet::new();
        for run in program.runs.iter().filter(|run| !run.text.is_empty() && seen.insert(&run.text))
        {
            let number = run.run.filter(|_| program.runs.len() > 1);
            let number = number.map(|number| format!(", run {number}")).unwrap_or_default();
            writeln!(
                out,
                "\n== {}{number}\n\n{}",
                one_line(&run.program, 200),
                run.text.trim_end()
            )?;
        }
    }
    Ok(())
}

impl Written {
    pub fn finish(self, settings: &Settings) -> Finished {
        let Self { files, programs, runs, errors, warnings, named, cautions } = self;
        let (all, of) = (programs.iter().sum(), |verdict: Verdict| programs[verdict as usize]);
        let met = VERDICTS.iter().filter(|(verdict, ..)| of(*verdict) > 0);
        let states = met.map(|(verdict, _, words)| format!("{} {words}", grouped(of(*verdict))));
        let made = if settings.only_static { "not run".into() } else { counted(runs, "run") };
        let states = Vec::from_iter(states).join(", ");
        let mut highlights = vec![format!("{} ({made}): {states}.", counted(all, "program"))];
        if !named.is_empty() {
            highlights.extend(named.iter().map(|line| format!("  {line}")));
            let [errors, warnings] = [counted(errors, "error"), counted(warnings, "warning")];
            highlights.push(format!("In all, {errors} and {warnings}. See report.txt."));
        }
        let unchecked = of(Verdict::NotChecked) + of(Verdict::PartlyChecked);
        let gap =
            counted(unchecked, "program") + " could not be checked in full, and may hold errors.";
        let statuses = VERDICTS.map(|(verdict, name, _)| (name.to_owned(), json!(of(verdict))));
        let settings = json!({
            "static": settings.only_static, "timeout_seconds": settings.timeout.as_secs_f64(),
            "memory_bytes": settings.memory_limit(), "device_memory_bytes": settings.device_memory,
        });
        let summary = [
            ("programs", json!(all)),
            ("statuses", Value::from_iter(statuses)),
            ("runs", json!(runs)),
            ("findings", json!({ "errors": errors, "warnings": warnings })),
            ("settings", settings),
        ];
        Finished {
            files,
            summary: summary.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
            highlights,
            warnings: cautions.into_iter().chain((unchecked > 0).then_some(gap)).collect(),
            found_errors: errors > 0,
        }
    }
}
