//! The output folder's rules, and the refusal of results that cannot fit.

use skerry_tests::{Cluster, JobFolder, Run};

use crate::names_in;

#[test]
fn a_folder_of_other_files_is_refused_before_any_work() {
    let (folder, cluster) = (JobFolder::with_tracker(50), Cluster::start());
    folder.write("out/thesis.txt", "mine");
    cluster.submit(&folder.job("out", "")).run().fails(2, "holds no earlier results");
    assert_eq!(cluster.command(&["jobs"]).run().succeeds().stdout, "There are no jobs.\n");
    assert_eq!(names_in(&folder.path("out")), ["thesis.txt"]);

    for (output, words) in [(".", "is not empty"), ("reports.jsonl/a", "cannot write results")] {
        let text = format!("kind = 'similarity'\ninput = 'reports.jsonl'\noutput = '{output}'");
        folder.submit(&folder.write("job.toml", text)).run().fails(2, words);
    }
}

#[test]
fn earlier_results_are_replaced_and_the_users_files_stay() {
    let folder = JobFolder::with_tracker(50);
    folder.submit(&folder.job("out", "[scores]\nkeep = 'matrix'")).run().succeeds();
    folder.write("out/notes.txt", "notes");
    folder.write("out/neighbours.csv", "my own table");

    let outcome = folder.submit(&folder.job("out", "")).run().succeeds();
    assert!(outcome.stderr.contains("neighbours.csv.kept-1"), "{outcome:#?}");
    let names = ["neighbours.csv", "neighbours.csv.kept-1", "notes.txt", "summary.json"];
    assert_eq!(names_in(&folder.path("out")), names);
    assert_eq!(folder.read("out/neighbours.csv.kept-1"), "my own table");
    assert_eq!(folder.summary("out")["result_files"], serde_json::json!(["neighbours.csv"]));
}

#[test]
fn a_job_that_fails_leaves_the_earlier_results_as_they_were() {
    let folder = JobFolder::with_tracker(50);
    folder.submit(&folder.job("out", "")).run().succeeds();
    let before = ["out/neighbours.csv", "out/summary.json"].map(|name| folder.read(name));
    let too_many = "[scores]\nkeep = 'threshold'\nmin_score = 0.01\nmax_pairs = 3";
    folder.submit(&folder.job("out", too_many)).run().fails(2, "max_pairs");
    assert_eq!(before, ["out/neighbours.csv", "out/summary.json"].map(|name| folder.read(name)));
}

#[test]
fn a_job_may_not_replace_its_own_input() {
    let folder = JobFolder::with_tracker(50);
    folder.submit(&folder.job("out", "")).run().succeeds();
    let text = "kind = 'similarity'\ninput = 'out/../out/neighbours.csv'\noutput = 'out'";
    folder.submit(&folder.write("job.toml", text)).run().fails(2, "this job would replace");
}

#[test]
fn a_matrix_larger_than_the_disk_is_refused_before_scoring() {
    let folder = JobFolder::empty();
    let disk = rustix::fs::statvfs(folder.path("")).unwrap();
    // Three measures take six bytes a pair.
    let reports = (disk.f_bavail * disk.f_frsize / 5).isqrt();
    let report = |id| format!("{{\"id\": {id}, \"title\": \"crash\"}}\n");
    folder.write("reports.jsonl", String::from_iter((0..reports).map(report)));
    let job = folder.job("out", "[scores]\nkeep = 'matrix'\nagainst = 'all'");

    let outcome = folder.submit(&job).arg("--json").run().fails(2, "for the results and");
    assert!(outcome.stderr.contains("keep = \"top\"") && !outcome.stderr.contains("score:"));
    assert_eq!(outcome.json()["state"], "refused");
    assert!(!folder.path("out").exists());
}

#[test]
fn a_way_through_a_new_folder_is_checked_where_it_ends() {
    let folder = JobFolder::with_tracker(50);
    folder.write("mine/thesis.txt", "mine");
    let submit = |output: &str| {
        let text = format!("kind = 'similarity'\ninput = 'reports.jsonl'\noutput = '{output}'");
        folder.write("job.toml", text);
        folder.command(&["submit", "job.toml"]).run()
    };
    for output in ["new/..", "new/../mine", "a/b/../../mine", "mine/new/.."] {
        submit(output).fails(2, "is not empty");
    }
    submit("new/../out").succeeds();
    assert_eq!(names_in(&folder.path("")), ["job.toml", "mine", "out", "reports.jsonl"]);
}

#[test]
fn a_tilde_is_the_home_folder() {
    let (folder, home) = (JobFolder::empty(), JobFolder::with_tracker(50));
    for input in ["~/reports.jsonl", "~/*.jsonl"] {
        let text = format!("kind = 'similarity'\ninput = '{input}'\noutput = '~/out'");
        folder.submit(&folder.write("job.toml", text)).env("HOME", home.path("")).run().succeeds();
        assert_eq!(home.summary("out")["reports"]["read"], 50);
    }
    assert_eq!(names_in(&folder.path("")), ["job.toml"]);
}
