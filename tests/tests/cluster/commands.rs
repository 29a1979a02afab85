//! The commands other than `submit` and `serve`.

use skerry_tests::{Cluster, JobFolder, Run, worker};

#[test]
fn a_detached_job_can_be_listed_watched_and_fetched() {
    let (folder, cluster) = (JobFolder::with_tracker(300), Cluster::start());
    let job = &cluster.detach(&folder.job("out", ""));
    let text = |arguments: &[&str]| cluster.command(arguments).run().succeeds().stdout;

    assert_eq!(cluster.status(job)["state"], "waiting");
    assert!(text(&["status", job]).contains("no worker is connected"));
    assert!(text(&["jobs"]).lines().any(|line| line.contains(job) && line.contains("waiting")));
    assert_eq!(text(&["workers"]), "No worker is connected.\n");
    cluster.command(&["fetch", job]).run().fails(2, "has not finished");

    let mut watcher = cluster.command(&["watch", job, "--json"]).start();
    watcher.wait_for_line("no worker is connected");
    let worker = cluster.add_worker(&["--isa", "portable"]);
    assert_eq!(watcher.finish().succeeds().json()["state"], "done");
    assert!(!folder.path("out").exists());

    let listed = &cluster.workers()[0];
    assert_eq!(listed["pid"], worker.pid());
    assert!(listed["devices"][0]["finished_tasks"].as_u64().unwrap() >= 3);
    assert!(text(&["workers"]).contains("cpu-portable"));
    assert_eq!(cluster.command(&["jobs", "--json"]).run().json()["jobs"][0]["id"], *job);
    assert!(text(&["cancel", job]).contains("had ended already: done"));

    assert!(text(&["fetch", job]).contains("Results are in"));
    let copy = folder.path("copy");
    cluster.command(&["fetch", job, "--output"]).arg(&copy).run().succeeds();
    folder.assert_same_results("out", "copy");
    assert_eq!(folder.summary("copy")["job"], *job);
    cluster.command(&["fetch", job, "--output"]).arg(folder.path("")).run().fails(2, "not empty");
}

#[test]
fn a_job_goes_on_when_its_submitter_is_interrupted() {
    let (folder, cluster) = (JobFolder::with_tracker(50), Cluster::start());
    let mut submit = cluster.submit(&folder.job("out", "")).args(["--device", "cuda"]).start();
    submit.wait_for_line("--device has no effect with a server");
    let job = submit.wait_for_line("Submitted job ")["Submitted job ".len()..][..8].to_owned();
    submit.interrupt().fails(130, "interrupted");
    let _worker = cluster.add_worker(&[]);
    cluster.command(&["watch", &job]).run().succeeds();
}

#[test]
fn an_unknown_job_or_a_missing_server_exits_2() {
    let (folder, cluster) = (JobFolder::empty(), Cluster::start());
    for command in ["status", "watch", "cancel", "fetch"] {
        for job in ["0123abcd", "nonsense"] {
            cluster.command(&[command, job]).run().fails(2, "there is no job");
        }
        folder.command(&[command, "0123abcd"]).run().fails(2, "SKERRY_SERVER");
    }
}

#[test]
fn init_writes_a_job_that_plan_accepts_and_overwrites_nothing() {
    let folder = JobFolder::with_tracker(300);
    folder.command(&["init", "nothing"]).run().fails(2, "possible values: similarity");
    folder.command(&["init", "similarity"]).run().succeeds();
    folder.command(&["init", "similarity"]).run().fails(2, "exists already");
    let template = folder.read("job.toml");
    let input = template.lines().find(|line| line.starts_with("input")).unwrap();
    folder.write("job.toml", template.replace(input, "input = 'reports.jsonl'"));

    let plan = folder.command(&["plan", "job.toml", "--json"]).run().succeeds().json();
    assert_eq!(plan["stages"][1]["name"], "score");
    assert_eq!(plan["stages"][1]["cost"], 300 * 299 / 2);
    assert_eq!(plan["scaling"][0]["workers"], 1);
    let said = folder.command(&["plan", "job.toml"]).run().succeeds().stdout.clone();
    assert!(said.contains("44,850 pairs") && said.contains("will not help"), "{said}");
    assert_eq!(crate::names_in(&folder.path("")), ["job.toml", "reports.jsonl"]);
}

#[test]
fn with_no_gpu_worker_check_passes_and_cuda_is_refused() {
    let checked = worker().arg("check").run().succeeds().stdout;
    assert!(checked.contains("cpu-portable") && checked.contains("pairs a second"), "{checked}");
    assert!(checked.contains("cuda: no GPU: NVIDIA's driver"), "{checked}");
    let cluster = Cluster::start();
    let run = ["run", "--coordinator", &cluster.url, "--device", "cuda:0"];
    worker().args(run).run().fails(2, "no GPU can be used");
}
