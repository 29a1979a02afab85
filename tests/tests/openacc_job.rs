//! The OpenACC job, and the permission to run code that it needs, on the real binaries.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skerry_tests::{Cluster, JobFolder, Process, Run, result_files, wait_until, worker};

const TOKEN: &str = "a-secret-of-this-test";
const EMPTY: &str = "int main(void) { return 0; }\n";
/// The sum lacks its reduction, on line 5.
const RACE: &str = "static int total(void) {
    int sum = 0;
    #pragma acc parallel loop copy(sum)
    for (int i = 0; i < 8; i++)
        sum += i;
    return sum;
}
";
/// Says that it has begun, by a file that holds its process's number, and then sleeps.
const SLEEPER: &str = r#"#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv) {
    FILE *file = fopen(argv[1], "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    for (;;) sleep(1000);
}
"#;

fn job(folder: &JobFolder, name: &str, keys: &str) -> PathBuf {
    fs::create_dir_all(folder.path("tmp")).unwrap();
    folder.write(name, format!("kind = 'openacc'\noutput = 'out'\n{keys}\n"))
}

fn guarded() -> Cluster {
    Cluster::start_with(tempfile::tempdir().unwrap(), "127.0.0.1:0", Some(TOKEN))
}

/// A worker that allows code, with these variables and further flags.
fn exec_worker(cluster: &Cluster, variables: &[(&str, &Path)], flags: &[&str]) -> Process {
    let mut command = worker();
    command.env("SKERRY_TOKEN", TOKEN).envs(variables.iter().copied());
    command.args(["run", "--coordinator", &cluster.url, "--threads", "1", "--allow-exec"]);
    let mut worker = command.args(flags).start();
    worker.wait_for_line("joined the coordinator");
    worker
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

fn findings(folder: &JobFolder, output: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("{output}/findings.json"))).unwrap()
}

fn statuses(found: &Value) -> Value {
    let programs = found["programs"].as_array().unwrap().iter();
    programs.map(|it| (it["name"].as_str().unwrap().to_owned(), it["status"].clone())).collect()
}

#[test]
fn a_coordinator_without_a_token_refuses_the_job_and_plan_starts_no_compiler() {
    let (folder, cluster) = (JobFolder::empty(), Cluster::start());
    folder.write("a.c", EMPTY);
    let job = job(&folder, "job.toml", "input = 'a.c'\nstatic = true");
    cluster.submit(&job).run().fails(2, "needs a coordinator with a token");
    assert_eq!(cluster.command(&["jobs", "--json"]).run().json(), json!({ "jobs": [] }));
    let mut plan = folder.command(&["plan", "job.toml"]);
    plan.env("PATH", folder.path("tmp")).run().succeeds_saying("gcc is not on this machine's PATH");
}

#[test]
fn a_job_waits_through_a_restart_without_the_token_and_a_failed_program_is_not_clean() {
    let restart = |Cluster { server, state, url, .. }, token| {
        server.kill();
        Cluster::start_with(state, &url, token)
    };
    let (folder, cluster) = (JobFolder::empty(), guarded());
    folder.write("a.c", "int main(void) { return 1; }");
    let id = cluster.detach(&job(&folder, "job.toml", "input = 'a.c'"));

    let open = restart(cluster, None);
    let worker = open.add_worker(&["--allow-exec"]);
    open.command(&["watch", &id]).start().wait_for_line("started with a token again");
    assert_eq!(open.workers()[0]["devices"][0]["tasks"], json!([]));
    drop(worker);

    let cluster = restart(open, Some(TOKEN));
    let _worker = exec_worker(&cluster, &[], &[]);
    cluster.command(&["watch", &id]).run().succeeds_saying("a status other than 0");
    cluster.command(&["fetch", &id, "--output"]).arg(folder.path("out")).run().succeeds();
    assert_eq!(statuses(&findings(&folder, "out")), json!({ "a.c": "partly-checked" }));
}

#[test]
fn only_a_worker_with_the_flag_and_a_compiler_runs_code_and_it_shows_no_secret() {
    let (folder, cluster) = (JobFolder::empty(), guarded());
    let printer =
        "#include <stdio.h>\nint main(int c, char **v, char **e) { while (*e) puts(*e++); }";
    folder.write("a.c", printer);
    let _plain = cluster.add_worker(&[]);
    let id = cluster.detach(&job(&folder, "job.toml", "input = 'a.c'"));
    let mut watcher = cluster.command(&["watch", &id]).start();
    watcher.wait_for_line("no worker with --allow-exec is connected");
    assert_eq!(cluster.status(&id)["state"], "waiting");
    assert_eq!(cluster.workers()[0]["devices"][0]["tasks"], json!([]));

    let scratch = folder.path("tmp");
    let bare = exec_worker(&cluster, &[("PATH", &scratch), ("TMPDIR", &scratch)], &[]);
    assert!(bare.printed().contains("gcc is not on this machine's PATH"));
    watcher.finish().fails(3, "the compiler `gcc` was not found");

    let _able = exec_worker(&cluster, &[("TMPDIR", &scratch), ("OTHER", TOKEN.as_ref())], &[]);
    cluster.submit(&folder.path("job.toml")).run().succeeds();
    let allowed = Value::from_iter(cluster.workers().iter().map(|it| it["allows_exec"].clone()));
    assert_eq!(allowed, json!([false, true, true]));
    let environment = folder.read("out/programs/a.c/stdout.txt");
    assert!(environment.contains("HOME=scratch/home\n"), "{environment}");
    assert!(!environment.contains(TOKEN) && !environment.contains("SKERRY_SERVER"));
    assert_eq!(statuses(&findings(&folder, "out")), json!({ "a.c": "clean" }));
    assert!(is_empty(&scratch));
}

#[test]
fn errors_give_status_1_even_after_a_restart_and_a_workers_limit_ends_a_hang() {
    let (folder, cluster) = (JobFolder::empty(), guarded());
    folder.write("race.c", format!("{RACE}int main(void) {{ return total() < 0; }}"));
    folder.write("hang.c", "#include <unistd.h>\nint main(void) { for (;;) sleep(1000); }");
    let _worker = exec_worker(&cluster, &[], &["--exec-time", "1s"]);
    let job = job(&folder, "job.toml", "input = '*.c'\ntimeout = '1d'");
    let done = cluster.submit(&job).arg("--json").run().fails(1, "--exec-time is below").json();
    assert_eq!((&done["state"], &done["found_errors"]), (&json!("done"), &json!(true)));
    let statuses = statuses(&findings(&folder, "out"));
    assert!(statuses["race.c"] == "errors" && statuses["hang.c"] != "clean", "{statuses}");
    let found = findings(&folder, "out");
    assert!(found["findings"].as_array().unwrap().iter().all(|it| it["file"] == it["program"]));

    let Cluster { server, state, .. } = cluster;
    server.terminate();
    let cluster = Cluster::start_with(state, "127.0.0.1:0", Some(TOKEN));
    let id = done["id"].as_str().unwrap();
    cluster.command(&["watch", id]).run().fails(1, "found errors");
    cluster.command(&["fetch", id, "--output"]).arg(folder.path("copy")).run().fails(1, "found");
    folder.assert_same_results("out", "copy");
}

#[test]
fn files_keep_their_names_and_places_and_each_program_stands_alone() {
    let folder = JobFolder::empty();
    folder.write("include/total.h", RACE);
    folder.write("up.c", "#include <total.h>\nint main(void) { return total() < 0; }");
    let broken = folder.write("elsewhere/broken.c", "#include \"broken.h\"");
    folder.write("elsewhere/broken.h", "int main(void) { return missing; }");
    folder.write(
        "job/flood.c",
        "#include <stdio.h>\nint main(void) { for (;;) printf(\"%999d\", 1); }",
    );
    folder.write("job/old.f90", "end");
    let echo = r#"#include <stdio.h>
        int main(int c, char **v) { printf("%c%c", getchar(), fgetc(fopen(v[1], "r"))); }"#;
    for (name, text) in [("echo.c", echo), ("1.txt", "a"), ("2.txt", "b"), ("data/c", "c")] {
        folder.write(&format!("job/{name}"), text);
    }
    let tables = [
        "'../up.c'\nflags = '-I../include'",
        &format!("{broken:?}"),
        "'flood.c'",
        "'old.f90'",
        "'echo.c'\nfiles = 'data'\nrun = [{ arguments = 'data/c', stdin = '*.txt' }]",
    ];
    let keys = String::from_iter(tables.map(|table| format!("[[program]]\nsources = {table}\n")));
    let mut submit = folder.submit(&job(&folder, "job/job.toml", &keys));
    submit.env("TMPDIR", folder.path("tmp")).run().fails(1, "3 programs could not be checked");

    let (found, broken) = (findings(&folder, "job/out"), broken.to_str().unwrap());
    let expected = json!({
        "../up.c": "errors", broken: "not-checked", "flood.c": "partly-checked",
        "old.f90": "not-checked", "echo.c": "clean",
    });
    assert_eq!(statuses(&found), expected);
    let places = found["findings"].as_array().unwrap().iter();
    let places = Vec::from_iter(places.map(|it| json!([it["program"], it["file"], it["line"]])));
    assert!(places.contains(&json!(["../up.c", "../include/total.h", 5])), "{places:?}");
    assert!(places.contains(&json!([broken, folder.path("elsewhere/broken.h"), 1])), "{places:?}");
    assert!(folder.read("job/out/report.txt").contains("sum += i;"));

    let files = result_files(&folder.path("job/out"));
    let printed = |run: u8| &files[&format!("programs/echo.c/run-{run}/stdout.txt")][..];
    assert_eq!([printed(1), printed(2)], [b"ac", b"bc"]);
    for name in ["static.txt", "instrumented/up.c", "dynamic.txt", "history.log"] {
        assert!(files.contains_key(&format!("programs/up.c/{name}")), "{name}");
    }
    for (name, bytes) in files.iter().filter(|(name, _)| !name.ends_with("flood.c/stdout.txt")) {
        assert!(!String::from_utf8_lossy(bytes).contains("skerry-exec-"), "{name}");
    }
    assert!(is_empty(&folder.path("tmp")) && !folder.path("job/.skerry").exists());
}

#[test]
fn a_killed_worker_leaves_no_program_and_no_scratch_folder() {
    let folder = JobFolder::empty();
    folder.write("a.c", SLEEPER);
    let sign = folder.path("pid");
    let keys = format!(
        "timeout = '1h'\n[[program]]\nsources = 'a.c'\nrun = [{{ arguments = [{sign:?}] }}]"
    );
    let mut submit = folder.submit(&job(&folder, "job.toml", &keys));
    let mut submit = submit.env("TMPDIR", folder.path("tmp")).start();
    let pid = wait_until("the program begins", || {
        assert!(!submit.has_ended(), "{}", submit.printed());
        fs::read_to_string(&sign).ok().filter(|text| text.ends_with('\n'))
    });
    let state = || fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    let is_alive = || state().is_ok_and(|state| !state.contains(") Z "));
    assert!(is_alive() && !is_empty(&folder.path("tmp")));
    submit.kill();
    wait_until("both are gone", || (!is_alive() && is_empty(&folder.path("tmp"))).then_some(()));
}
