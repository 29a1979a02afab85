//! Workers die, leave and join in the middle of a job.

use serde_json::Value;
use skerry_tests::{Cluster, JobFolder, Process, Run, wait_until};

use crate::{REPORTS, total};

/// A job that is part of the way through scoring, and cannot finish, because a frozen worker
/// holds one of its tasks. No step depends on how fast anything runs.
struct Stalled {
    folder: JobFolder,
    cluster: Cluster,
    job: String,
    healthy: Process,
    frozen: Process,
    held: Value,
}

fn stall() -> Stalled {
    let (folder, cluster) = (JobFolder::with_tracker(REPORTS), Cluster::start());
    folder.submit(&folder.job("undisturbed", "")).run().succeeds();

    let mut healthy = cluster.add_worker(&[]);
    healthy.freeze();
    let job = cluster.detach(&folder.job("out", ""));
    cluster.wait_for_task(&healthy, "read");
    // Reading is one unit, so this worker's first task is one of scoring.
    let mut frozen = cluster.add_worker(&[]);
    frozen.freeze();
    healthy.thaw();
    let held = cluster.wait_for_task(&frozen, "score");
    wait_until("some pairs are scored", || {
        (cluster.status(&job)["progress"]["done"].as_u64()? > 0).then_some(())
    });
    Stalled { folder, cluster, job, healthy, frozen, held }
}

/// Waits for the job, checks its results, and gives its summary.
fn finish(folder: &JobFolder, cluster: &Cluster, job: &str) -> Value {
    cluster.command(&["watch", job]).run().succeeds();
    cluster.command(&["fetch", job]).run().succeeds();
    folder.assert_same_results("undisturbed", "out");
    let summary = folder.summary("out");
    assert_eq!(total(&summary["workers"], "units"), total(&summary["stages"], "units"));
    summary
}

#[test]
fn a_killed_workers_task_runs_again() {
    let Stalled { folder, cluster, job, healthy: _healthy, frozen, held } = stall();
    assert_eq!(held["job_id"], job);
    assert_eq!(cluster.status(&job)["state"], "running");
    assert_eq!(frozen.kill().status, None);

    let summary = finish(&folder, &cluster, &job);
    assert!(summary["retried_tasks"].as_u64().unwrap() >= 1);
    assert_eq!(summary["workers"].as_array().unwrap().len(), 1, "the survivor ran every unit");
}

#[test]
fn a_worker_that_was_only_slow_loses_nothing() {
    let Stalled { folder, cluster, job, healthy: _healthy, mut frozen, .. } = stall();
    frozen.thaw();
    let summary = finish(&folder, &cluster, &job);
    assert_eq!(summary["workers"].as_array().unwrap().len(), 2);
}

#[test]
fn a_job_that_loses_every_worker_waits_for_one_to_join() {
    let Stalled { folder, mut cluster, job, healthy, frozen, .. } = stall();
    healthy.terminate().succeeds();
    cluster.server.wait_for_line("worker 1 left");
    frozen.kill();
    cluster.server.wait_for_line("worker 2 was lost");
    let status = cluster.status(&job);
    assert_eq!(
        (&status["state"], &status["progress"]["stage"]),
        (&"waiting".into(), &"score".into())
    );

    let _late = cluster.add_worker(&[]);
    let summary = finish(&folder, &cluster, &job);
    let ids: Vec<_> = summary["workers"].as_array().unwrap().iter().map(|w| &w["id"]).collect();
    assert_eq!(ids, [1, 3]);
}

#[test]
fn cancelling_in_mid_job_fails_its_watchers_and_frees_the_cluster() {
    let Stalled { folder, cluster, job, healthy: _healthy, mut frozen, .. } = stall();
    let mut watcher = cluster.command(&["watch", &job]).start();
    watcher.wait_for_line("score: ");
    assert!(cluster.command(&["cancel", &job]).run().succeeds().stdout.contains("is cancelled"));
    watcher.finish().fails(3, "was cancelled");
    cluster.command(&["fetch", &job]).run().fails(3, "was cancelled");
    assert!(!folder.path("out").exists());

    frozen.thaw();
    cluster.submit(&folder.job("out", "")).run().succeeds();
    folder.assert_same_results("undisturbed", "out");
}
