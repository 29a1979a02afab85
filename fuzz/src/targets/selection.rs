//! All that `select` reads: `selection.bin`, runners' lists of tests, and changed paths.

use std::sync::LazyLock;

use skerry_selection::{
    Changes, Outcome, Pick, Point, Request, Runner, Stored, select, stored_files,
};
use skerry_suites::ReadOptions;

use crate::input::{choice, files, sources, text, with_choice};
use crate::{Target, seeds};

/// The magic number and the version, which the hash follows.
const HEADER_BYTES: usize = 16;
static FIXTURE: LazyLock<Vec<u8>> =
    LazyLock::new(|| seeds::file("workloads/selection/tests/fixtures/version-1.bin"));

pub const SELECTION: Target = Target { name: "selection", run: stored, seeds: plain_files };

fn plain_files() -> Vec<Vec<u8>> {
    let lists = seeds::written("test-lists");
    let measured = lists.iter().map(|seed| measured(files::<1>(choice(seed).1)[0]).unwrap());
    let plain = |file: Vec<u8>| zstd::decode_all(&file[HEADER_BYTES + blake3::OUT_LEN..]).unwrap();
    measured.chain([FIXTURE.clone()]).map(|file| with_choice(7, &plain(file))).collect()
}

/// What lies behind the file's checksum and compression.
fn stored(bytes: &[u8]) -> bool {
    let (choice, plain) = choice(bytes);
    _ = Stored::from_bytes(plain);
    let packed = seeds::zstd(plain);
    let file = [&FIXTURE[..HEADER_BYTES], blake3::hash(&packed).as_bytes(), &packed].concat();
    let Ok(stored) = Stored::from_bytes(&file) else { return false };
    let picks = [Pick::AsTheJob, Pick::Budget("2".into()), Pick::Coverage(0.5), Pick::Solution(1)];
    let selections = picks.map(|pick| {
        let (runner, changes) = (Some(runner(choice)), Some(changes("src/a.py")));
        let selection = select(&stored, &Request { pick, runner, changes, list: None, shards: 2 });
        selection.map(|selection| selection.unit.display(selection.cost)).is_ok()
    });
    selections.contains(&true)
}

pub const TEST_LISTS: Target =
    Target { name: "test-lists", run: listed, seeds: || seeds::written("test-lists") };

/// The measured tests' names, today's list, and the changed paths. Each test is in one shard, or
/// else a warning says that it will not run.
fn listed(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let [names, list, changed] = files(bytes);
    let Some(file) = measured(names) else { return false };
    let request = Request {
        pick: Pick::AsTheJob,
        runner: Some(runner(choice)),
        list: Some(text(list)).filter(|list| !list.is_empty()),
        changes: Some(changes(&text(changed))),
        shards: 3,
    };
    let Ok(selection) = select(&Stored::from_bytes(&file).unwrap(), &request) else { return false };
    let mut sharded = Vec::from_iter(selection.shards.into_iter().flat_map(|shard| shard.tests));
    sharded.sort_unstable();
    assert!(sharded.is_sorted_by(|a, b| a < b));
    let is_warned = selection.warnings.iter().any(|warning| warning.contains("will not run"));
    assert!(is_warned || sharded.into_iter().eq(0..selection.tests.len()));
    true
}

fn runner(choice: usize) -> Runner {
    Runner::ALL[choice % Runner::ALL.len()]
}

fn changes(paths: &str) -> Changes {
    let changed = Vec::from_iter(paths.lines().map(str::to_owned));
    Changes { files: changed.clone(), untracked: Vec::new(), changed }
}

/// The `selection.bin` of a job that selected the first of these tests.
fn measured(names: &[u8]) -> Option<Vec<u8>> {
    let test = |(line, name)| {
        serde_json::json!({"test": name, "covers": [format!("src/a.py:{}", line + 1)]}).to_string()
    };
    let suite = Vec::from_iter(text(names).lines().enumerate().map(test)).join("\n");
    let suite = sources(&[suite.as_bytes()]);
    let (suite, _) = skerry_suites::read(&suite, &[], &[], &ReadOptions::default()).ok()?;
    let cost = suite.tests.first()?.cost;
    let front = &[Point { cost, covered: 1, faults: 0, tests: vec![0] }];
    let outcome =
        Outcome { front, chosen: 0, goal_weights: &[], keep: &[], dropped: &[], runner: None };
    Some(stored_files(&suite, &outcome).remove(0).1)
}
