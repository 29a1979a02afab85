//! Result files do not depend on workers, threads, tiles or instruction sets.

use skerry_tests::data::real_data;
use skerry_tests::{Cluster, JobFolder, Run};

use crate::{REPORTS, total};

const JOBS: [&str; 4] = [
    "",
    "[scores]\nformat = 'parquet'\nagainst = 'all'\nk = 5",
    "[scores]\nkeep = 'threshold'\nmin_score = 0.3",
    "[scores]\nkeep = 'matrix'",
];

fn workers_used(folder: &JobFolder, output: &str) -> usize {
    let summary = folder.summary(output);
    assert_eq!(total(&summary["workers"], "units"), total(&summary["stages"], "units"));
    summary["workers"].as_array().unwrap().len()
}

#[test]
fn alone_and_on_one_and_three_workers() {
    // A matrix needs over 2,048 reports to have a unit for each of three workers.
    let folder = JobFolder::with_tracker(2100);
    let (small, large) = (Cluster::start(), Cluster::start());
    let _one = small.add_worker(&[]);
    let _three = [&[][..], &["--tile", "100"], &["--isa", "portable"]].map(|f| large.add_worker(f));
    for tables in JOBS {
        folder.submit(&folder.job("alone", tables)).args(["--threads", "3"]).run().succeeds();
        small.submit(&folder.job("one", tables)).run().succeeds();
        large.submit(&folder.job("three", tables)).run().succeeds();
        assert_eq!(
            ["alone", "one", "three"].map(|output| workers_used(&folder, output)),
            [1, 1, 3]
        );
        folder.assert_same_results("alone", "one");
        folder.assert_same_results("alone", "three");
    }
}

#[test]
fn for_every_tile_size_and_instruction_set() {
    let folder = JobFolder::with_tracker(REPORTS);
    for tables in [JOBS[0], JOBS[3]] {
        folder.submit(&folder.job("usual", tables)).run().succeeds();
        let job = folder.job("other", tables);
        for tile in ["7", "64", "1000", "4096"] {
            folder.submit(&job).args(["--tile", tile]).run().succeeds();
            folder.assert_same_results("usual", "other");
        }
        for isa in ["portable", "avx2", "avx512"] {
            let outcome = folder.submit(&job).env("SKERRY_ISA", isa).run();
            if isa != "portable" && outcome.stderr.contains("this CPU does not have") {
                outcome.fails(2, isa);
                continue;
            }
            outcome.succeeds();
            assert_eq!(folder.summary("other")["backends"][0], format!("cpu-{isa}"));
            folder.assert_same_results("usual", "other");
        }
    }
}

#[test]
fn the_whole_titanium_tracker_alone_and_on_two_workers() {
    let Some(input) = real_data("bugs/titanium.jsonl.gz") else { return };
    let folder = JobFolder::empty();
    let job = |output: &str| {
        let text = format!("kind = 'similarity'\ninput = {input:?}\noutput = '{output}'\n");
        folder.write("job.toml", text)
    };
    folder.submit(&job("alone")).run().succeeds();
    let cluster = Cluster::start();
    let _workers = [(); 2].map(|()| cluster.add_worker(&[]));
    cluster.submit(&job("served")).run().succeeds();

    assert_eq!(folder.summary("served")["stages"][1]["cost"], 29_057 * 29_056 / 2);
    assert_eq!(workers_used(&folder, "served"), 2);
    assert!(folder.read("served/neighbours.csv").lines().count() > 1_000_000);
    folder.assert_same_results("alone", "served");
}
