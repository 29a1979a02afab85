//! Job files as people write them give the same job, or a message with the place and the remedy.

use serde::Deserialize;
use skerry_api::job_file::{MAX_BYTES, Strings, invalid, kind, parse};

#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
struct Job {
    input: Strings,
    #[serde(default)]
    scores: Scores,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Scores {
    k: u32,
    min_score: f64,
    exhaustive: bool,
    formats: Vec<Format>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Format {
    Csv,
    Parquet,
    PlainText,
}

fn message(text: &str) -> String {
    parse::<Job>("job.toml", text).unwrap_err().to_string()
}

#[test]
fn takes_a_byte_order_mark_and_choices_in_any_case() {
    let text = "\u{feff}input = 'A'\r\n[scores]\r\nformats = ['CSV', \"Parquet\"]\r\n";
    let job: Job = parse("job.toml", text).unwrap();
    assert_eq!(job.input.0, ["A"]);
    assert_eq!(job.scores.formats, [Format::Csv, Format::Parquet]);
}

#[test]
fn says_where_and_why() {
    for (text, expected) in [
        (
            "input = 'a'\n[scores]\nfromat = 1",
            "job.toml, line 3: scores.fromat is not a known key. \
                 The nearest is \"formats\"; the keys here are k, min_score, exhaustive, formats.",
        ),
        ("input = 'a'\nk = 1", "line 2: k is not a known key. Move it under [scores]."),
        ("[scores]\ninput = 'a'", "line 2: scores.input is not a known key. Move it to the"),
        ("input = 'a'\n[score]\nk = 1", "line 2: score is not a known key. The nearest is"),
        ("[scores]\nk = 1", "job.toml: input is missing."),
        ("input = 3", "line 1: input must be a string or a list of strings, not 3."),
        ("input = 'a'\nscores.k = -1", "line 2: scores.k must be a whole number from 0"),
        ("input = 'a'\nscores = 1", "line 2: scores must be a table, not 1."),
        (
            "input = 'a'\n[scores]\nformats = [\n'csv',\n'parket']",
            "line 5: scores.formats must be \"csv\", \"parquet\" or \"plain-text\", not \"parket\". \
                 Did you mean \"parquet\"?",
        ),
        ("\ninput = reports.csv", "line 2: this is not valid TOML"),
        ("input = \"C:\\data\\bugs.csv\"", "backslashes in single quotes"),
        ("input = \"C:\\Users\\bugs.csv\"", "backslashes in single quotes"),
    ] {
        assert!(message(text).contains(expected), "{text:?} gave {:?}", message(text));
    }
}

#[test]
fn refuses_huge_and_deep_files() {
    assert!(message(&"#".repeat(MAX_BYTES + 1)).contains("at most 1 MiB"));
    assert!(message(&format!("input = {}", "[".repeat(100_000))).contains("not valid TOML"));
    assert!(message(&format!("{}a = 1", "a.".repeat(100_000))).contains("not valid TOML"));
}

#[test]
fn finds_the_kind() {
    let kind = |text| kind("job.toml", text, &["similarity", "triage"]);
    assert_eq!(kind("kind = 'Triage'\n[other]\nkeys = 1").unwrap(), "triage");
    assert!(kind("").unwrap_err().to_string().contains("kind is missing"));
    let wrong = kind("\nkind = 'similar'").unwrap_err().to_string();
    assert!(wrong.contains("line 2") && wrong.contains("mean \"similarity\""), "{wrong}");
}

#[test]
fn places_a_failure_at_its_key_or_table() {
    let at = |key| invalid("job.toml", "\n[scores]\nk = 0", key, "no.").to_string();
    assert_eq!(at("scores.k"), "job.toml, line 3: no.");
    assert_eq!(at("scores.min_score"), "job.toml, line 2: no.");
    assert_eq!(at("output"), "job.toml: no.");
}

#[test]
fn what_can_mean_only_one_thing_is_taken() {
    let clean = "input = 'A'\n[scores]\nk = 1000\nmin_score = 0.5\nexhaustive = true\nformats = ['plain-text']";
    for (strict, loose) in [
        ("input", "INPUT"),
        ("[scores]", "[Scores]"),
        ("k =", "\"K\" ="),
        ("1000", "\"1000\""),
        ("1000", "' 1000 '"),
        ("1000", "1000.0"),
        ("1000", "1e3"),
        ("1000", "'1e3'"),
        ("0.5", "'.5'"),
        ("true", "'True'"),
        ("['plain-text']", "'plain-text'"),
        ("['plain-text']", "' Plain_Text'"),
    ] {
        let job = parse::<Job>("job.toml", &clean.replace(strict, loose));
        assert_eq!(job, parse("job.toml", clean), "{loose}");
        assert_eq!(job.unwrap().scores.k, 1000);
    }
    let dotted: Job =
        parse("job.toml", "Input = 'A'\nScores.K = 3\nScores.Exhaustive = true").unwrap();
    assert_eq!((dotted.scores.k, dotted.scores.exhaustive), (3, true));
    assert_eq!(kind("job.toml", "Kind = 'triage '", &["triage"]).unwrap(), "triage");
}

#[test]
fn what_is_in_doubt_is_not() {
    for value in ["'1,000'", "'1.000'", "1.000", "2.5", "1e30", "nan", "'-1'", "true"] {
        let said = message(&format!("input = 'a'\n[SCORES]\nk = {value}"));
        assert!(said.contains("line 3: scores.k must be a whole number"), "{said}");
    }
    assert!(message("input = 'a'\nInput = 'b'").contains("Keep one"));
}

#[test]
fn a_line_that_is_not_toml_gets_its_own_remedy() {
    for (line, remedy) in [
        ("output = “out”", "Replace the curly quotes with straight ones"),
        ("output = ‘out’", "Replace the curly quotes"),
        ("output = \"out”", "Replace the curly quotes"),
        ("output =\u{a0}'out'", "Replace the character U+00A0"),
        ("\u{feff}output = 'out'", "Replace the character U+FEFF"),
        ("output = my out # “here”", "Put text in quotes: \"my out\"."),
        ("output = C:\\out", "Put text in quotes: 'C:\\out'."),
        ("budget = 5m", "Put text in quotes: \"5m\"."),
        ("since = 31.03.2024", "Put text in quotes: \"31.03.2024\"."),
        ("formats = [csv, parquet]", "Put each text in quotes"),
        ("exhaustive = True", "Write true or false"),
        ("exhaustive = no", "Write true or false"),
        ("min_score = 0,5", "Write a number like 0.5 or 1000"),
        ("min_score = .5", "Write a number like"),
        ("k = 1,000", "Write a number like"),
        ("k =", "Give it a value"),
        ("k = 3,", "Remove the \",\""),
        ("output = 'out';", "Remove the \";\""),
        ("output = \"out", "Close the quote"),
        ("output: out", "Write each line as key = value"),
        ("// a note", "Start a comment with #"),
        ("; a note", "Start a comment with #"),
        ("```", "Remove this line"),
        ("input = 'b'", "Keep one"),
    ] {
        let said = message(&format!("input = 'a'\n{line}\n"));
        assert!(said.starts_with("job.toml, line 2: ") && said.contains(remedy), "{line}: {said}");
    }
    assert!(message("{\"kind\": \"triage\"}").contains("not JSON or YAML"));
    assert!(message("{\\rtf1\\ansi").contains("Save it as plain text"));
}
