//! Trackers that are empty, huge in one way, or oddly named.

use serde_json::json;

use crate::harness::{VERBATIM, refusal, run, titled};

const KEEPS: [&str; 4] =
    ["", "format = 'parquet'", "keep = 'threshold'\nmin_score = 0", "keep = 'matrix'"];

fn numbered(words: std::ops::Range<u32>) -> String {
    words.map(|word| format!("w{word} ")).collect()
}

#[test]
fn a_tracker_with_no_pair_gives_an_empty_result_and_says_why() {
    for keep in KEEPS {
        for (titles, warning) in [
            (&["crash"][..], "fewer than two reports"),
            (&["the", "of the", "..."], "3 reports had no words"),
            (&["crash", "freeze"], "No pair scored enough"),
        ] {
            let outcome = run(&format!("[scores]\n{keep}"), &titled(titles)).unwrap();
            assert_eq!(outcome.summary["result"]["scores"], 0);
            assert!(outcome.warns(warning), "{:?}", outcome.warnings);
            assert!(outcome.files.values().all(|file| !file.is_empty()));
        }
    }
}

#[test]
fn an_empty_report_matches_nothing_not_even_another() {
    let outcome = run("scores.against = 'all'", &titled(&["", "crash", "", "crash"])).unwrap();
    assert_eq!(outcome.rows().len(), 6);
    assert!(outcome.rows().iter().all(|row| row.starts_with(['1', '3'])));
    assert_eq!(outcome.summary["text"]["empty_reports"], 2);
}

#[test]
fn a_repeated_record_counts_once_and_a_reused_id_is_refused() {
    let reports = titled(&["crash on start", "crash on exit"]);
    let repeated = run("", &[reports.clone(), reports.clone()].concat()).unwrap();
    assert_eq!(repeated.files, run("", &reports).unwrap().files);
    assert_eq!(repeated.summary["read"]["repeats"], 2);
    let message = refusal("", &[reports, titled(&["another report"])].concat());
    assert!(message.contains("reports.jsonl") && message.contains("line 3"), "{message}");
}

#[test]
fn a_report_of_100_000_words_is_cut_unless_the_job_allows_it() {
    let reports = titled(&[numbered(0..100_000), numbered(1000..1100), numbered(99_990..100_000)]);
    let keys = format!("{VERBATIM}scores.measures = ['subsequence', 'substring']\n");
    let cut = run(&keys, &reports).unwrap();
    assert_eq!(cut.rows(), ["1,subsequence,1,0,0.042705,24", "1,substring,1,0,0.042705,24"]);
    assert_eq!(cut.summary["text"]["cut_reports"], 1);

    let whole = run(&format!("{keys}text.max_words = 100_000"), &reports).unwrap();
    let expected = [
        "1,subsequence,1,0,0.001998,100",
        "1,substring,1,0,0.001998,100",
        "2,subsequence,1,0,0.000200,10",
        "2,substring,1,0,0.000200,10",
    ];
    assert_eq!(whole.rows(), expected);
    assert_eq!(whole.summary["text"]["length"]["max"], 100_000);
}

#[test]
fn more_than_65_536_distinct_words_stay_distinct() {
    let mut titles: Vec<_> = (0..70).map(|i| numbered(1000 * i..1000 * (i + 1))).collect();
    titles.push(numbered(69_500..70_500));
    let outcome = run(VERBATIM, &titled(&titles)).unwrap();
    assert_eq!(outcome.summary["text"]["dictionary_size"], 70_500);
    let rows = outcome.rows();
    assert!(rows[0].starts_with("70,cosine,1,69,0.4"), "{rows:?}");
    assert_eq!(rows[1..], ["70,subsequence,1,69,0.500000,500", "70,substring,1,69,0.500000,500"]);
}

#[test]
fn odd_ids_come_back_from_a_csv_reader_as_text() {
    let ids = ["first", "a,b", "say \"hi\"", "two\nlines", "-7", "=HYPERLINK(\"x\",1)"];
    let reports = ids.map(|id| json!({ "id": id, "title": "crash" }));
    let outcome = run("[scores]\nk = 1\nmeasures = ['cosine']", &reports).unwrap();
    let mut reader = csv::Reader::from_reader(&outcome.files["neighbours.csv"][..]);
    let read: Vec<_> = reader.records().map(|record| record.unwrap()[0].to_owned()).collect();
    assert_eq!(read, ["a,b", "say \"hi\"", "two\nlines", "-7", "'=HYPERLINK(\"x\",1)"]);
}
