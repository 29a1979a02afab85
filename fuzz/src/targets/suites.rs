//! Coverage, costs, faults and weights, in all their formats.

use std::collections::HashSet;

use skerry_suites::{Format, GoalKinds, OnError, ReadOptions, read_weights, review};

use crate::input::{choice, files, sources, with_choice};
use crate::{Target, seeds};

pub const SUITES: Target = Target { name: "suites", run: read, seeds: texts };

fn texts() -> Vec<Vec<u8>> {
    let suites = seeds::written("suites").into_iter();
    let suites = suites.chain([seeds::head("examples/minimise/tests.jsonl", 5)]);
    suites.flat_map(|suite| [0, 1].map(|skips| with_choice(skips, &suite))).collect()
}

pub const COVERAGE_DB: Target = Target { name: "coverage-db", run: read, seeds: databases };

fn databases() -> Vec<Vec<u8>> {
    let database = |rows: &str| {
        let mut connection = rusqlite::Connection::open_in_memory().unwrap();
        let schema = "pragma page_size = 512;
            create table coverage_schema (version integer);
            create table file (id integer primary key, path text);
            create table context (id integer primary key, context text);
            create table line_bits (file_id integer, context_id integer, numbits blob);
            create table arc (file_id integer, context_id integer, fromno integer, tono integer);
            insert into coverage_schema values (7);
            insert into file values (1, '/p/a.py');
            insert into context values (1, ''), (2, 't.py::a[x]|run'), (3, 'ci|t.py::b|setup');";
        connection.execute_batch(&format!("{schema}{rows}")).unwrap();
        with_choice(0, &connection.serialize(rusqlite::MAIN_DB).unwrap())
    };
    vec![
        database("insert into arc values (1,1,1,2), (1,2,-1,1), (1,2,1,2), (1,3,2,-1)"),
        database("insert into line_bits values (1,1,x'ff'), (1,2,x'0302'), (1,3,x'80')"),
    ]
}

/// The files are of coverage, costs, faults, weights, and coverage again. Names come once, and
/// every index is in range.
fn read(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let [coverage, costs, faults, weights, more] = files(bytes);
    let skips = choice & 1 != 0;
    let options = ReadOptions {
        on_error: if skips { OnError::Skip } else { OnError::Stop },
        default_cost: skips.then_some(1.0),
        goals: [GoalKinds::Auto, GoalKinds::Lines, GoalKinds::Branches][choice / 2 % 3],
        format: [Format::Auto, Format::CsvList, Format::CsvMatrix][choice / 6 % 3],
        cost_unit: None,
    };
    let (costs, faults) = (sources(&[costs]), sources(&[faults]));
    let read = skerry_suites::read(&sources(&[coverage, more]), &costs, &faults, &options);
    let Ok((suite, mut statistics)) = read.map_err(|error| error.to_string()) else { return false };

    let mut names = HashSet::new();
    assert!(suite.is_sound());
    for test in &suite.tests {
        assert!(names.insert(&test.name), "{} comes twice", test.name);
        test.covers.iter().take(3).for_each(|&goal| _ = suite.goal_name(goal));
    }
    let weights = read_weights(&sources(&[weights]), &suite, &options, &mut statistics);
    weights.map(|weights| review(&suite, &weights, &statistics)).is_ok()
}
