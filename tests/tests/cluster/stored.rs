//! State folders that released versions wrote. Never change one: add the next format's beside it.
//!
//! Each was left by `kill -9`, and holds a similarity job that is done, one that was cancelled, and
//! a minimise job in mid-search. Beside it are the first's results, and the last's files.

use std::fs;
use std::path::Path;

use skerry_tests::{Cluster, JobFolder, Run, result_files};

#[test]
fn a_state_folder_of_each_format_opens_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let mut formats = crate::names_in(&fixtures);
    formats.retain(|name| name.starts_with("state-"));
    assert!(formats.contains(&"state-2".to_owned()));
    for format in formats {
        let (folder, state) = (JobFolder::empty(), tempfile::tempdir().unwrap());
        for (name, bytes) in result_files(&fixtures.join(format)) {
            let path = name
                .strip_prefix("state/")
                .map_or(folder.path(&name), |name| state.path().join(name));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        let cluster = Cluster::start_with(state, "127.0.0.1:0", None);
        let listed = cluster.command(&["jobs", "--json"]).run().succeeds().json();
        let field = |job: usize, key| listed["jobs"][job][key].as_str().unwrap();
        assert_eq!([0, 1, 2].map(|job| field(job, "state")), ["done", "cancelled", "waiting"]);

        let fetch = |job, output| {
            let mut fetch = cluster.command(&["fetch", field(job, "id"), "--output"]);
            fetch.arg(folder.path(output)).run().succeeds();
        };
        fetch(0, "fetched");
        folder.assert_same_results("results", "fetched");

        let _worker = cluster.add_worker(&[]);
        cluster.command(&["watch", field(2, "id")]).run().succeeds();
        fetch(2, "resumed");
        folder.submit(&folder.path("job.toml")).run().succeeds();
        // If this fails, units now give other outputs, and the workload's revision must change.
        folder.assert_same_results("out", "resumed");
        let log = cluster.server.terminate().succeeds().stderr;
        assert!(!log.contains("damaged"), "{log}");
    }
}
