//! No cut or mutated file causes a panic, or gives a suite that breaks its promises.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use skerry_suites::Suite;

use crate::formats::{COBERTURA, GO, JACOCO, JSONL, LCOV, RAIL, SCP};
use crate::support::{Job, input, junit, lcov};
use crate::{coverage_py, tables};

/// Whether the job was accepted.
fn check(job: Job, skip: bool) -> bool {
    let job = if skip { job.options(r#"{"on_error": "skip", "default_cost": 1}"#) } else { job };
    let Ok((suite, _)) = job.read() else { return false };
    let mut names = std::collections::HashSet::new();
    assert!(suite.tests.iter().all(|test| names.insert(&test.name)));
    assert!(suite.is_sound(), "{suite:?}");
    true
}

#[test]
fn a_suite_that_breaks_a_promise_is_not_sound() {
    let good = input("a.info", lcov("a", 1) + &lcov("b", 2)).suite();
    assert!(good.is_sound());
    let harms: [fn(&mut Suite); 5] = [
        |it| it.tests[0].covers.push(2),
        |it| it.tests[1].covers.push(0),
        |it| it.tests[0].faults.push(0),
        |it| it.tests[0].cost = 1 << 53,
        |it| it.files.clear(),
    ];
    for harm in harms {
        let mut suite = good.clone();
        harm(&mut suite);
        assert!(!suite.is_sound(), "{suite:?}");
    }
}

fn mutated(bytes: &[u8], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let pieces = [
        "\"",
        ",",
        ";",
        "\n",
        "<",
        ">",
        "[",
        "]",
        "{",
        "}",
        ":",
        "-",
        "0",
        "99999999999",
        "é",
        "|",
        "\t",
        "/",
    ];
    let mut bytes = bytes.to_owned();
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..bytes.len());
        match rng.random_range(0..4) {
            0 => bytes[at] = rng.random(),
            1 => bytes.truncate(at + 1),
            2 => drop(bytes.splice(at..=at, pieces[rng.random_range(0..pieces.len())].bytes())),
            _ => drop(bytes.drain(at + 1..bytes.len().min(at + rng.random_range(1..12)))),
        }
    }
    bytes
}

#[test]
fn text_formats() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let transposed = "goal,a,b\ncost,1,2\ng1,1,0\n";
    let samples = [
        JSONL,
        SCP,
        RAIL,
        LCOV,
        JACOCO,
        COBERTURA,
        GO,
        coverage_py::JSON,
        tables::MATRIX,
        tables::LIST,
        transposed,
        "1,0,1\n0,1,0\n",
    ];
    let listings = [
        junit("pytest", &[("t.K", "a[1]", "1", "<failure/>"), ("t", "b", "2", "")]),
        "test,cost,fault\na,1,2\nb,2,3\n".into(),
    ];
    let (mut accepted, mut tried) = (0, 0);
    for round in 0..600 {
        for sample in samples {
            let job = input("f", mutated(sample.as_bytes(), &mut rng));
            let is_alone = sample == SCP || sample == RAIL;
            let job = if is_alone { job } else { job.input("g", lcov("", 1)) };
            accepted += usize::from(check(job, round % 2 == 0));
            tried += 1;
        }
        for listing in &listings {
            let bytes = mutated(listing.as_bytes(), &mut rng);
            check(
                input("l", lcov("a", 1) + &lcov("b", 2)).costs("k", &bytes).faults("k", &bytes),
                round % 2 == 0,
            );
        }
    }
    assert!((tried / 20..tried * 9 / 10).contains(&accepted), "{accepted} of {tried}");
}

#[test]
fn databases() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let whole = coverage_py::arcs();
    let filled: Vec<usize> = (16..whole.len()).filter(|&at| whole[at] != 0).collect();
    let damaged = |_: &u32| {
        let mut bytes = whole.clone();
        bytes[filled[rng.random_range(0..filled.len())]] = rng.random();
        check(input("db", bytes), false)
    };
    let accepted = (0..600).filter(damaged).count();
    assert!((1..500).contains(&accepted), "{accepted}");
}
