//! Result files hold what the reference kernels give, however the work is split.

use serde_json::json;
use skerry_api::{Device, Failure};
use skerry_kernels::Isa;
use skerry_kernels::similarity::{Against, Keep, Measure, Weighting, reference};

use crate::harness::{Runner, VERBATIM, corpus, random_reports, refusal, run, titled};

const BOTH: [(&str, Against); 2] = [("earlier", Against::Earlier), ("all", Against::All)];

#[test]
fn lists_equal_the_reference() {
    let reports = random_reports(300);
    let threshold = Keep::AtLeast { min_score: 0.5, max_hits: 0 };
    for (keys, keep, weights, weighting) in [
        ("k = 7", Keep::Top(7), "tfidf", Weighting::TfIdf),
        ("k = 10000\nexhaustive = true", Keep::Top(10_000), "counts", Weighting::Counts),
        ("keep = 'threshold'\nmin_score = 0.5", threshold, "tfidf", Weighting::TfIdf),
    ] {
        let corpus = corpus(&reports, weighting);
        for (name, against) in BOTH {
            let mut expected = Vec::new();
            for (row, measure) in (0..300).flat_map(|row| Measure::ALL.map(|m| (row, m))) {
                let hits = reference::neighbours(&corpus, measure, row, against, keep);
                expected.extend(hits.into_iter().zip(1..).map(|(hit, rank)| {
                    let score = f64::from(corpus.score(measure, row, hit).scaled(1_000_000)) / 1e6;
                    let length = (measure != Measure::Cosine).then(|| hit.value.to_string());
                    let (measure, length) = (measure.name(), length.unwrap_or_default());
                    format!("{row},{measure},{rank},{},{score:.6},{length}", hit.neighbour)
                }));
            }
            let keys = format!(
                "{VERBATIM}text.weights = '{weights}'\n[scores]\nagainst = '{name}'\n{keys}"
            );
            let outcome = run(&keys, &reports).unwrap();
            assert!(outcome.rows() == expected, "{keys}");
            assert_eq!(outcome.summary["result"]["scores"], expected.len());
        }
    }
}

#[test]
fn the_matrix_equals_the_reference() {
    let reports = random_reports(1100);
    let corpus = corpus(&reports, Weighting::TfIdf);
    for (name, against) in BOTH {
        let keys = format!(
            "{VERBATIM}[scores]\nkeep = 'matrix'\nagainst = '{name}'\n\
             measures = ['substring', 'subsequence']"
        );
        let outcome = run(&keys, &reports).unwrap();
        for measure in [Measure::Subsequence, Measure::Substring] {
            let mut non_zero = 0;
            for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let name = format!("matrix.zarr/{}/c/{down}/{across}", measure.name());
                let Some(chunk) = outcome.files.get(&name) else {
                    assert!(against == Against::Earlier && across > down, "{name} is missing");
                    continue;
                };
                let cells = zstd::decode_all(&chunk[..]).unwrap();
                assert_eq!(cells.len(), 2 << 20);
                for (index, &cell) in (0..).zip(cells.as_chunks().0) {
                    let (row, column) = (1024 * down + index / 1024, 1024 * across + index % 1024);
                    let expected = match row.max(column) {
                        ..1100 => reference::cell(&corpus, measure, row, column, against),
                        _ => 0,
                    };
                    assert_eq!(u16::from_le_bytes(cell), expected, "{name}: {row}, {column}");
                    non_zero += u64::from(expected > 0);
                }
            }
            assert_eq!(outcome.summary["result"]["scores_by_measure"][measure.name()], non_zero);
        }
    }
}

#[test]
fn a_matrix_wider_than_a_unit_keeps_only_chunks_with_scores() {
    let mut titles: Vec<String> = (0..8200).map(|index| format!("w{index}")).collect();
    titles[8199] = "w8195".into();
    titles[8198] = "w2000".into();
    let keys = format!("{VERBATIM}[scores]\nkeep = 'matrix'\nmeasures = ['substring']");
    let outcome = run(&keys, &titled(&titles)).unwrap();
    let chunks = outcome.files.iter().filter(|(name, _)| name.contains("substring/c/"));
    let ones = chunks.map(|(name, chunk)| {
        let cells = zstd::decode_all(&chunk[..]).unwrap();
        (name.as_str(), cells.as_chunks().0.iter().position(|&cell| cell == [255, 255]))
    });
    assert!(ones.eq([
        ("matrix.zarr/substring/c/8/1", Some(6 * 1024 + 2000 - 1024)),
        ("matrix.zarr/substring/c/8/8", Some(7 * 1024 + 3)),
    ]));
    assert!(outcome.says("1.000  8198  w2000"), "{:?}", outcome.highlights);
}

#[test]
fn any_split_and_device_gives_the_same_bytes() {
    let reports = random_reports(1100);
    for (keys, write_units) in [
        ("k = 200", 2),
        ("k = 200\nformat = 'parquet'", 1),
        ("keep = 'threshold'\nmin_score = 0.7\nagainst = 'all'", 1),
        ("keep = 'matrix'", 1),
    ] {
        let keys = format!("[scores]\n{keys}");
        let whole = run(&keys, &reports).unwrap();
        assert!(whole.stages[1].costs.len() > 1 && whole.stages[2].costs.len() >= write_units);
        for (isa, (task_units, tile)) in Isa::available().zip([(1, 100), (2, 4096), (3, 33)]) {
            let device = Device::Cpu { isa, tile: Some(tile) };
            let (threads, forgetful) = (task_units, task_units == 1);
            let runner = Runner { task_units, threads, device, forgetful, cancel: None };
            let split = runner.run(&keys, &reports).unwrap();
            assert!(split.files == whole.files, "{keys} by {runner:?}");
            assert_eq!(
                (split.summary, &split.highlights),
                (whole.summary.clone(), &whole.highlights)
            );
        }
    }
}

#[test]
fn rows_go_by_time_then_input_order_and_the_earlier_neighbour_wins() {
    let reports = [
        json!({ "id": "undated", "title": "a b" }),
        json!({ "id": "z", "title": "a b", "created": "2020-01-02T00:00:00Z" }),
        json!({ "id": "y", "title": "a", "description": "b", "created": "2020-01-02T00:00:00Z" }),
        json!({ "id": "first", "title": "a c d", "created": "2020-01-02T01:00:00+02:00" }),
        json!({ "id": "apart", "title": "e" }),
    ];
    let keys = format!("{VERBATIM}[scores]\nk = 2\nmeasures = ['substring']");
    let outcome = run(&keys, &reports).unwrap();
    let expected = [
        "z,substring,1,first,0.400000,1",
        "y,substring,1,z,1.000000,2",
        "y,substring,2,first,0.400000,1",
        "undated,substring,1,z,1.000000,2",
        "undated,substring,2,y,1.000000,2",
    ];
    assert_eq!(outcome.rows(), expected);
    assert_eq!(outcome.summary["reports"]["undated"], 2);
    assert_eq!(outcome.summary["pairs"], 10);
}

#[test]
fn the_closest_pairs_are_shown_once_each_and_as_plain_text() {
    let fox = "red \u{1b}[2J fox";
    let reports = titled(&[fox, "blue hen", fox, "blue jay", fox]);
    for keys in ["", "against = 'all'", "keep = 'matrix'\nagainst = 'all'"] {
        let keys = format!("{VERBATIM}[scores]\nmeasures = ['subsequence']\n{keys}");
        let highlights = run(&keys, &reports).unwrap().highlights;
        let expected = [
            "Closest pairs by subsequence:",
            "  1.000  2  red  [2J fox",
            "         0  red  [2J fox",
            "  0.500  3  blue jay",
            "         1  blue hen",
        ];
        assert_eq!(highlights[highlights.len() - 5..], expected);
    }
}

#[test]
fn max_pairs_refuses_and_never_truncates() {
    let reports = random_reports(600);
    let keys = |most| format!("[scores]\nkeep = 'threshold'\nmin_score = 0.8\nmax_pairs = {most}");
    let rows = run(&keys(1 << 40), &reports).unwrap().rows().len();
    assert_eq!(run(&keys(rows), &reports).unwrap().rows().len(), rows);
    let message = refusal(&keys(rows - 1), &reports);
    assert!(message.contains("Raise scores.min_score or scores.max_pairs"), "{message}");
    // No one task passes the limit here, so it is the stage's tally that does.
    let by_units = Runner { task_units: 1, ..Runner::default() }.run(&keys(rows - 1), &reports);
    assert_eq!(by_units.err(), Some(Failure::Input(message)));
}

#[test]
fn every_stage_can_be_cancelled() {
    let reports = random_reports(20);
    for (stage, keys) in
        [("read", ""), ("score", ""), ("write", ""), ("score", "scores.keep = 'matrix'")]
    {
        let runner = Runner { cancel: Some(stage), ..Runner::default() };
        assert_eq!(runner.run(keys, &reports).err(), Some(Failure::Cancelled), "{stage}");
    }
}
