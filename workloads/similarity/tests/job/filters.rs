//! The `[filter]` table.

use serde_json::{Value, json};

use crate::harness::{refusal, run, titled};

fn reports() -> Vec<Value> {
    let reports = [
        ("late", Some("Core"), Some("2024-04-01T00:00:00Z")),
        ("undated", Some("Core"), None),
        ("night", Some("Éditeur"), Some("2024-03-31T23:59:59Z")),
        ("early", Some("core"), Some("2024-01-01T00:00:00Z")),
        ("dawn", None, Some("2024-03-31T00:00:00Z")),
    ];
    let report = |(id, product, created)| json!({ "id": id, "title": "crash", "product": product, "created": created });
    reports.map(report).to_vec()
}

#[test]
fn keeps_the_reports_that_it_names() {
    for (filter, expected) in [
        ("", "early dawn night late undated"),
        ("product = ' CORE '", "early late undated"),
        ("product = ['éditeur', 'Core']", "early night late undated"),
        ("since = 2024-03-31", "dawn night late"),
        ("until = 2024-03-31", "early dawn night"),
        ("until = '2024-03-31'", "early dawn night"),
        ("until = '31 March 2024'", "early dawn night"),
        ("until = 2024-03-31T00:00:00", "early dawn"),
        ("until = 2024-03-31T02:00:00+02:00", "early dawn"),
        ("since = 2024-03-31\nuntil = 2024-03-31", "dawn night"),
        ("first = 2", "early dawn"),
        ("first = 2\nproduct = 'core'", "early late"),
        ("first = 99", "early dawn night late undated"),
    ] {
        let keys =
            format!("[scores]\nk = 1\nagainst = 'all'\nmeasures = ['cosine']\n[filter]\n{filter}");
        let outcome = run(&keys, &reports()).unwrap();
        let kept: Vec<_> = outcome.rows().iter().filter_map(|row| row.split(',').next()).collect();
        assert_eq!(kept.join(" "), expected, "{filter}");
        assert_eq!(outcome.summary["reports"]["filtered_out"], 5 - kept.len());
    }
}

#[test]
fn reports_left_out_have_no_effect_on_the_weights() {
    let reports = titled(&["crash in editor", "crash in sync", "sync stalls", "crash crash"]);
    let filtered = run("filter.first = 3", &reports).unwrap();
    assert_eq!(filtered.files, run("", &reports[..3]).unwrap().files);
    assert_ne!(filtered.rows()[0], run("", &reports).unwrap().rows()[0]);
}

#[test]
fn warns_of_what_may_be_a_mistake() {
    let outcome =
        run("[filter]\nproduct = ['Core', 'Cor']\nsince = 2020-01-01", &reports()).unwrap();
    assert!(outcome.warns("No report has filter.product \"Cor\""), "{:?}", outcome.warnings);
    assert!(outcome.warns("left out 1 undated report"), "{:?}", outcome.warnings);
}

#[test]
fn says_what_there_is_when_nothing_is_left() {
    let bare = titled(&["crash"]);
    for (filter, reports, expected) in [
        ("product = 'Mail'", &reports(), "has \"Core\" (2 reports), \"core\" (1 report), \"Éd"),
        ("since = 2025-01-01", &reports(), "run from 2024-01-01 to 2024-04-01 (1 undated)"),
        ("product = 'Éditeur'\nuntil = 2024-02-01", &reports(), "from 2024-03-31 to 2024-03-31"),
        ("product = 'Mail'", &bare, "No report has a product"),
        ("since = 2020-01-01", &bare, "have no dates"),
    ] {
        let message = refusal(&format!("[filter]\n{filter}"), reports);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_few_warnings_follow_the_reading_and_the_summary_has_them_all() {
    let products: String = (0..30).map(|number| format!(", 'P{number}'")).collect();
    let outcome = run(&format!("filter.product = ['Core'{products}]"), &reports()).unwrap();
    let all = outcome.summary["warnings"].as_array().unwrap();
    let shown = &outcome.warnings[1];
    assert!(all.len() >= 30 && all[..8] == shown[..8], "{all:?}");
    assert_eq!(shown[8..], [format!("summary.json will have {} more warnings.", all.len() - 8)]);
    assert!(!outcome.says("filter.product"), "{:?}", outcome.highlights);
}
