//! Trackers' exports, and the JSON scanner beneath them.

use std::collections::HashSet;
use std::fs;

use serde_json::Value;
use skerry_reports::plumbing::Json;
use skerry_reports::{Columns, OnError, ReadOptions};

use crate::input::{choice, files, joined, sources, text, with_choice};
use crate::{Target, seeds};

const FIXTURES: &str = "workloads/reports/tests/fixtures";

pub const REPORTS: Target = Target { name: "reports", run: read, seeds: exports };

fn exports() -> Vec<Vec<u8>> {
    let is_apart = |path: &std::path::PathBuf| path.ends_with("bugzilla-comments.json");
    let (apart, whole): (Vec<_>, Vec<_>) = seeds::paths(FIXTURES).into_iter().partition(is_apart);
    let comments = fs::read(&apart[0]).unwrap();
    let export = |path: std::path::PathBuf| match fs::read(&path).unwrap() {
        bugs if path.ends_with("bugzilla-bugs.json") => joined(&[&bugs, &comments]),
        other => other,
    };
    let exports = whole.into_iter().map(export).chain(seeds::written("reports"));
    exports.flat_map(|export| [0, 1].map(|skips| with_choice(skips, &export))).collect()
}

/// Every record is accounted for, and no id comes twice.
fn read(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let title = (choice & 2 != 0).then(|| "fields.summary".to_owned());
    let options = ReadOptions {
        on_error: if choice & 1 == 0 { OnError::Stop } else { OnError::Skip },
        columns: Columns { title, ..Columns::default() },
        ..ReadOptions::default()
    };
    let read = skerry_reports::read(&sources(&files::<3>(bytes)), &options, |report| report);
    let Ok((reports, summary)) = read.map_err(|error| error.to_string()) else { return false };
    let left_out = summary.repeats + summary.pull_requests + summary.unavailable;
    assert_eq!(summary.records, reports.len() as u64 + left_out + summary.skipped.len() as u64);
    let mut ids = HashSet::new();
    assert!(reports.iter().all(|report| !report.id.is_empty() && ids.insert(&report.id)));
    !reports.is_empty()
}

pub const JSON: Target = Target { name: "json", run: scan, seeds: documents };

fn documents() -> Vec<Vec<u8>> {
    let fixtures = seeds::paths(FIXTURES).into_iter().map(|path| fs::read(path).unwrap());
    let escapes = br#"[{"a\u00e9\n": "\ud83d\ude00\/\b"}, -1.5e3, 12.0, true, null, {}, []]"#;
    let is_json = |bytes: &Vec<u8>| serde_json::from_slice::<Value>(bytes).is_ok();
    fixtures.filter(is_json).chain([escapes.into()]).collect()
}

/// Whatever object or array `serde_json` takes, the scanner reads alike.
fn scan(bytes: &[u8]) -> bool {
    let text = text(bytes);
    _ = skerry_reports::read_object(&text);
    let Ok(strict @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(&text) else {
        return false;
    };
    assert_same(Json::checked(&text).expect("valid JSON is taken"), &strict);
    true
}

fn assert_same(ours: Json<'_>, strict: &Value) {
    match strict {
        Value::Object(members) => {
            // Of two members of one name, the library keeps the last.
            let ours = std::collections::HashMap::<_, _>::from_iter(ours.members());
            assert_eq!(ours.len(), members.len());
            members.iter().for_each(|(name, value)| assert_same(ours[name.as_str()], value));
        }
        Value::Array(items) => {
            assert_eq!(ours.items().count(), items.len());
            ours.items().zip(items).for_each(|(ours, item)| assert_same(ours, item));
        }
        Value::String(text) => assert_eq!(ours.scalar().unwrap().unwrap(), *text),
        Value::Null => assert!(ours.is_null()),
        _ => assert_eq!(serde_json::from_str::<Value>(ours.source()).unwrap(), *strict),
    }
}
