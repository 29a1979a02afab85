//! Job files of every kind, and whole jobs on whatever their readers take.

use serde_json::json;
use skerry_api::{Failure, MemoryBlocks};
use skerry_workloads::ALL;

use crate::input::{choice, files, joined, text, with_choice};
use crate::{Target, runner, seeds};

pub const JOB_FILE: Target = Target { name: "job-file", run: check, seeds: job_files };

fn job_files() -> Vec<Vec<u8>> {
    let templates = ALL.0.iter().map(|workload| workload.template().into());
    let examples = seeds::paths("examples").into_iter();
    let examples = examples.filter_map(|folder| std::fs::read(folder.join("job.toml")).ok());
    templates.chain(examples).chain(seeds::written("job-file")).collect()
}

/// A refusal is of bad input, and names the file.
fn check(bytes: &[u8]) -> bool {
    let text = text(bytes);
    match ALL.of_job("job.toml", &text).and_then(|workload| workload.check("job.toml", &text)) {
        Ok(_) => return true,
        Err(Failure::Input(message)) => assert!(message.starts_with("job.toml"), "{message}"),
        Err(other) => panic!("{other:?}"),
    }
    false
}

pub const JOBS: Target = Target { name: "jobs", run, seeds: inputs };

/// Small jobs that reach most of their workloads' stages, each with an input.
pub fn small_jobs() -> [(String, Vec<u8>); 4] {
    let reports = |count| seeds::head("examples/triage/reports.jsonl", count);
    let measures = "'cosine', 'subsequence', 'substring', 'bm25f', 'topic'";
    let search = "[search]\nislands = 2\npopulation = 8\ngenerations = 4\nepoch_generations = 2\n\
                  reductions = false";
    [
        ("similarity", format!("scores.measures = [{measures}]"), reports(8)),
        ("similarity", "scores.keep = 'matrix'".to_owned(), reports(3)),
        ("triage", String::new(), reports(8)),
        ("minimise", search.to_owned(), seeds::head("examples/minimise/tests.jsonl", 24)),
    ]
    .map(|(kind, keys, input)| (job(kind, &keys), input))
}

/// A minimise job of two epochs, with faults, on a ring of tests that no reduction settles.
pub fn knotted_job() -> (String, Vec<u8>) {
    const TESTS: usize = 23;
    let test = |at: usize| {
        let covers = [0, 1, 3, 7].map(|step| format!("a.py:{}", 1 + (at + step) % TESTS));
        let faults = Vec::from_iter(at.is_multiple_of(5).then_some(at % 2));
        let test = json!({"test": format!("t{at}"), "cost": 9 + at % 3, "covers": covers, "faults": faults});
        test.to_string() + "\n"
    };
    let keys = "tests.keep = 't1'\n[search]\nislands = 2\npopulation = 8\nepochs = 2\n\
                epoch_generations = 2\nobjectives = ['coverage', 'cost', 'faults']";
    (job("minimise", keys), String::from_iter((0..TESTS).map(test)).into_bytes())
}

fn job(kind: &str, keys: &str) -> String {
    format!("kind = '{kind}'\ninput = 'a'\noutput = 'b'\n{keys}")
}

fn inputs() -> Vec<Vec<u8>> {
    small_jobs().iter().enumerate().map(|(at, (_, input))| with_choice(at, input)).collect()
}

fn run(bytes: &[u8]) -> bool {
    static JOBS: std::sync::LazyLock<[(String, Vec<u8>); 4]> = std::sync::LazyLock::new(small_jobs);
    let (choice, input) = choice(bytes);
    finishes(&JOBS[choice % JOBS.len()].0, input)
}

/// A job finishes, or refuses its input.
fn finishes(job_text: &str, input: &[u8]) -> bool {
    let blocks = &MemoryBlocks::default();
    let outcome = runner::start(job_text, input, blocks)
        .and_then(|(workload, step)| runner::finish(workload, step, blocks, |_, _| {}));
    assert!(matches!(outcome, Ok(()) | Err(Failure::Input(_))), "{outcome:?}");
    outcome.is_ok()
}

pub const PATTERNS: Target = Target { name: "patterns", run: fix, seeds: entries };

fn entries() -> Vec<Vec<u8>> {
    let names = "t/a.py::K::f[1]\nt/b.py::g\np.A#m";
    let entries = [["t/a.py::K::f", "p.A"], ["*::f[*", "t/b*g"], ["t/", "*#m"]];
    entries.map(|[keep, drop]| joined(&[names, keep, drop])).into()
}

/// Tests' names, and an entry each of `tests.keep` and `tests.drop`.
fn fix(bytes: &[u8]) -> bool {
    let [names, keep, drop] = files(bytes).map(text);
    let test = |(goal, name)| json!({"test": name, "covers": [goal]}).to_string() + "\n";
    let suite = String::from_iter(names.lines().take(8).enumerate().map(test));
    // A string of JSON is one of TOML.
    let keys = format!("tests = {{ keep = [{}], drop = [{}] }}", json!(keep), json!(drop));
    finishes(&job("minimise", &keys), suite.as_bytes())
}
