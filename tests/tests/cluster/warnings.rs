//! A job's warnings reach standard error once, and `--json` too.

use skerry_tests::{JobFolder, Run};

#[test]
fn plan_and_submit_warn_of_a_skipped_record_and_an_idle_key() {
    let folder = JobFolder::with_tracker(50);
    folder.write("reports.jsonl", folder.read("reports.jsonl") + "{\"title\": \"no id\"}\n");
    folder.job("out", "read.on_error = 'skip'\n[scores]\nkeep = 'matrix'\nk = 3");
    for command in ["plan", "submit"] {
        let plain = folder.command(&[command, "out.toml"]).run().succeeds();
        let json = folder.command(&[command, "out.toml", "--json"]).run().succeeds().json();
        for words in ["skipped 1 bad record", "scores.k has no effect"] {
            assert_eq!(plain.stderr.matches(words).count(), 1, "{plain:#?}");
            assert!(!plain.stdout.contains(words), "{plain:#?}");
            assert!(json["warnings"].to_string().contains(words), "{json}");
        }
    }
}
