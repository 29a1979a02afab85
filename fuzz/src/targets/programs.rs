//! C and C++: the parser with the static rules and the instrumenter, and the scans of raw text.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use skerry_openacc_dynamic::instrument;
use skerry_openacc_findings::{self as findings, Findings, Sources};
use skerry_openacc_rules::{Settings, check, describe};
use skerry_openacc_source::{Language, Unit};
use skerry_workloads::ALL;

use crate::input::{choice, with_choice};
use crate::{Target, seeds};

pub const PROGRAMS: Target = Target { name: "programs", run: analyse, seeds: programs };

fn programs() -> Vec<Vec<u8>> {
    let examples = skerry_openacc_check::rules().into_iter().map(|it| (false, it.faulty.into()));
    let tests = seeds::paths("workloads/openacc/dynamic/tests/programs").into_iter().map(|path| {
        (path.extension().is_some_and(|it| it == "cpp"), fs::read_to_string(path).unwrap())
    });
    let seed = |(is_cxx, program): (bool, String)| with_choice(is_cxx.into(), &expanded(&program));
    examples.chain(tests).map(seed).collect()
}

/// Preprocessed without the system's headers, which would be most of each seed.
fn expanded(program: &str) -> Vec<u8> {
    let own = Vec::from_iter(program.lines().filter(|line| !line.starts_with("#include")));
    let mut gcc = Command::new("gcc");
    gcc.args(["-E", "-fopenacc", "-nostdinc", "-x", "c", "-"]);
    let mut gcc = gcc.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("gcc");
    gcc.stdin.take().unwrap().write_all(own.join("\n").as_bytes()).unwrap();
    gcc.wait_with_output().unwrap().stdout
}

/// The instrumenter only inserts.
fn analyse(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let unit = Unit::parse(bytes.to_vec(), [Language::C, Language::Cxx][choice % 2]);
    describe(&unit);
    let instrumented = instrument(&unit);
    let mut rest = instrumented.source.iter();
    assert!(bytes.iter().all(|byte| rest.any(|kept| kept == byte)));
    let found = check(&unit, &Settings::default()).into_iter().chain(instrumented.findings);
    findings::json(&Findings::merge(found, &Sources::default()).shown);
    !unit.functions.is_empty()
}

pub const COMMENTS: Target =
    Target { name: "comments", run: scan, seeds: || seeds::written("comments") };

/// A source as it was saved, for its `#include` lines and the comments that silence findings.
fn scan(bytes: &[u8]) -> bool {
    let job = "kind = 'openacc'\ninput = 'a.c'\noutput = 'out'";
    let read = |name: &str| ["a.c", "a.h"].contains(&name).then(|| bytes.to_vec());
    let included = ALL.find("openacc").unwrap().included(job, &[("input", "a.c")], &read);

    let (rules, mut sources) = (skerry_openacc_check::rules(), Sources::default());
    sources.insert("a.c", bytes);
    let found = Findings::merge(findings::unknown_rules(&sources, &rules), &sources);
    let shown = findings::text(&found.shown, &sources, false);
    assert!(!shown.contains('\x1b'));
    // Describing all the other rules would be most of the work.
    findings::sarif(&found, &[&findings::UNKNOWN_RULE]);
    !included.is_empty() && !found.shown.is_empty()
}
