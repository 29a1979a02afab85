//! Instruments whole programs, builds them with gcc and runs them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use skerry_openacc_dynamic::{COMPILE_FLAGS, Run, Runtime, instrument, read_events, rules};
use skerry_openacc_findings::{Finding, Severity};
use skerry_openacc_source::{Language, Unit};
use tempfile::TempDir;

struct Built {
    folder: TempDir,
    compiler: &'static str,
    instrumented: PathBuf,
    static_errors: Vec<Finding>,
}

fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

fn build(name: &str, text: &str) -> Built {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let (compiler, language) =
        if name.ends_with(".cpp") { ("g++", Language::Cxx) } else { ("gcc", Language::C) };
    let runtime = Runtime::install(&path("runtime")).unwrap();
    fs::write(path(name), text).unwrap();
    let mut preprocess = Command::new(compiler);
    let text =
        succeed(preprocess.arg("-E").args(runtime.preprocess_flags()).arg(path(name))).stdout;
    let unit = Unit::parse(text, language);
    assert!(unit.gaps.is_empty(), "{name}: {:?}", unit.gaps);
    let (instrumented, result) = (path(&format!("checked-{name}")), instrument(&unit));
    assert_eq!(result.findings, [], "{name}");
    fs::write(&instrumented, result.source).unwrap();
    succeed(
        Command::new(compiler)
            .args(COMPILE_FLAGS)
            .arg("-c")
            .arg(&instrumented)
            .arg("-o")
            .arg(path("o")),
    );
    let mut link = Command::new(compiler);
    succeed(
        link.arg(path("o"))
            .args(["-lm", "-pthread"])
            .args(runtime.link_flags())
            .arg("-o")
            .arg(path("checked")),
    );
    let mut static_errors = skerry_openacc_rules::check(&unit, &Default::default());
    static_errors.retain(|finding| finding.severity == Severity::Error);
    Built { folder, compiler, instrumented, static_errors }
}

impl Built {
    fn run(&self, timeout: &str) -> (Output, Run) {
        let mut program = Command::new(self.folder.path().join("checked"));
        let output = program.env("SKERRY_CHECK_TIMEOUT", timeout).output().unwrap();
        (output, read_events(&self.left("events")).unwrap())
    }

    fn left(&self, suffix: &str) -> PathBuf {
        let files = fs::read_dir(self.folder.path().join("runs")).unwrap();
        files
            .map(|file| file.unwrap().path())
            .find(|path| path.extension().unwrap() == suffix)
            .unwrap()
    }
}

/// Only a program that is to hang gets a short time.
fn timeout(hangs: bool) -> &'static str {
    if hangs { "2" } else { "300" }
}

fn assert_clean(name: &str, text: &str) {
    let (output, run) = build("fixed.c", text).run(timeout(false));
    assert_eq!(run.findings, [], "{name}");
    assert!(run.finished && output.status.success(), "{name}: {output:?}");
}

#[test]
fn each_rule_s_faulty_program_draws_it_on_its_line_and_the_fixed_one_draws_nothing() {
    for rule in rules() {
        let line = rule.faulty.lines().position(|line| line.ends_with("// here")).unwrap() + 1;
        let (_, run) = build("faulty.c", rule.faulty).run(timeout(rule.name == "watchdog"));
        let found: Vec<_> =
            run.findings.iter().map(|it| (&*it.rule, it.place.line as usize)).collect();
        assert_eq!(found, [(rule.name, line)], "{:#?}", run.findings);
        assert_clean(rule.name, rule.fixed);
    }
}

#[test]
fn the_static_rules_fixed_programs_run_clean() {
    for rule in skerry_openacc_rules::rules() {
        assert_clean(rule.name, rule.fixed);
    }
}

fn programs() -> impl Iterator<Item = (String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    fs::read_dir(folder).unwrap().map(|file| {
        let file = file.unwrap();
        (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
    })
}

/// A program draws just the findings that its lines name, as in `// error: stale-host-read`. One
/// that names none checks its own results, and gives them without the insertions too.
#[test]
fn programs_draw_just_the_findings_that_they_name() {
    let mut wrong = Vec::new();
    for (name, text) in programs() {
        let named = text.lines().zip(1..).filter_map(|(text, line)| {
            let comment = text.split_once("// ")?.1;
            (comment.starts_with("error: ") || comment.starts_with("warning: "))
                .then(|| format!("{line} {comment}"))
        });
        let expected: BTreeSet<_> = named.collect();
        let built = build(&name, &text);
        let (output, run) = built.run(timeout(name.starts_with("hang")));
        let found = run.findings.iter().map(|finding| {
            let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
            format!("{} {severity}: {}", finding.place.line, finding.rule)
        });
        let found: BTreeSet<_> = found.collect();
        if found != expected || (expected.is_empty() && !(run.finished && output.status.success()))
        {
            let (missed, extra) = (&expected - &found, &found - &expected);
            wrong.push(format!("{name}: missed {missed:?}, extra {extra:?}, {:?}", output.status));
        } else if expected.is_empty() {
            assert_eq!(built.static_errors, [], "{name}");
            let plain = built.folder.path().join("plain");
            let mut compile = Command::new(built.compiler);
            succeed(
                compile
                    .arg(&built.instrumented)
                    .args(["-lm", "-pthread", "-lgomp", "-o"])
                    .arg(&plain),
            );
            assert_eq!(succeed(&mut Command::new(plain)).stdout, output.stdout, "{name}");
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_history_lists_regions_transfers_and_waits_in_order() {
    let built = build(
        "p.c",
        "int main(void) {
            int a[4] = {0};
            #pragma acc parallel loop copy(a) async(3)
            for (int i = 0; i < 4; i++) a[i]++;
            #pragma acc wait(3)
        }",
    );
    let (_, run) = built.run(timeout(false));
    assert_eq!(run.totals.to_string(), "1 region, 4 iterations, 2 transfers of 32 bytes, 1 wait");
    let history = fs::read_to_string(built.left("history")).unwrap();
    let lines: Vec<_> = history.lines().map(|line| line.split_once("p.c:").unwrap().1).collect();
    let expected = [
        "3: copy: a, 16 bytes, allocated on the device",
        "3: copy: a, 16 bytes, to the device on queue 3",
        "3: parallel loop begins on queue 3",
        "3: parallel loop ends after 4 iterations",
        "3: copy: a, 16 bytes, to the host on queue 3",
        "3: copy: a, 16 bytes, freed on the device on queue 3",
        "5: wait for the work on queue 3",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_run_that_leaves_without_ending_its_report_is_not_finished() {
    let (_, run) =
        build("p.c", "#include <unistd.h>\nint main(void) { _exit(0); }").run(timeout(false));
    assert!(!run.finished);
}
