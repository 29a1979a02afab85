//! A kind of job needs only an entry in the list: every command then knows it.

mod lines;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use skerry_api::Workloads;

/// Set when this program starts itself, to be the command line.
const AS_COORDINATOR: &str = "SKERRY_TEST_AS_COORDINATOR";

fn main() -> ExitCode {
    if env::var_os(AS_COORDINATOR).is_some() {
        return coordinator::cli::main(Workloads(&[&lines::Lines]));
    }
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::write(here.join("a.txt"), "one\ntwo\n").unwrap();
    fs::write(here.join("b.txt"), "three\n").unwrap();

    expect(here, "init --help", 0, "lines");
    expect(here, "lines", 2, "coordinator init KIND");
    expect(here, "init similarity", 2, "[possible values: lines]");
    expect(here, "init lines", 0, "Wrote job.toml");
    expect(here, "plan job.toml --device cpu", 0, "is a valid lines job");
    expect(here, "submit job.toml --device cpu", 0, "Counted 3 lines.");

    let result = |name| fs::read_to_string(here.join("out").join(name)).unwrap();
    assert_eq!(result("total.txt"), "3\n");
    let summary: serde_json::Value = serde_json::from_str(&result("summary.json")).unwrap();
    assert_eq!((&summary["kind"], &summary["lines"]), (&"lines".into(), &3.into()));
    assert_eq!(summary["stages"][0]["units"], 2);

    fs::write(here.join("job.toml"), "kind = 'lines'\ninput = 'a.txt'\noutptu = 'out'").unwrap();
    expect(here, "submit job.toml", 2, "\"output\"");
    println!("a new kind of job goes through init, plan and submit ... ok");
    ExitCode::SUCCESS
}

fn expect(folder: &Path, arguments: &str, status: i32, words: &str) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(arguments.split(' ')).current_dir(folder).env_clear().env(AS_COORDINATOR, "1");
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
    assert!(said.contains(words), "{arguments}: {said}");
}
