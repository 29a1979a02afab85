//! Bad input is named with its place, cause and remedy, or skipped and listed.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

#[test]
fn files_that_are_not_exports() {
    let whole = fixture("jira-v3.json");
    let (gzipped, zstd) = (gzip(&whole), zstd(&whole));
    let cases: [(&[u8], &str); 18] = [
        (b"", "a: the file is empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (&gzip(""), "empty"),
        (b"[]", "no reports"),
        (b"id,title\n", "no reports"),
        (b"PK\x03\x04....bugs.csv", "a zip archive"),
        (b"PK\x03\x04....[Content_Types].xml", "Save the sheet as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\x01\0\0\x01\x01", "binary"),
        (b"\n<!DOCTYPE html>\n<html><head><title>Log in</title>", "web page (\"Log in\")"),
        (b"<?xml version=\"1.0\"?><!-- x --><rss><channel/></rss>", "RSS"),
        (&gzipped[..gzipped.len() - 9], "gzip data is cut short"),
        (&zstd[..zstd.len() - 9], "zstd data is cut short"),
        (
            br#"{"message":"API rate limit exceeded","status":"403"}"#,
            "API, not a report: \"API rate",
        ),
        (br#"{"errorMessages":["Bad JQL"],"errors":{}}"#, "API, not a report: \"Bad JQL\""),
        (br#"{"error":true,"code":102,"message":"Access denied"}"#, "API, not a report: \"Access"),
        (br#"{"data":null,"errors":[{"message":"No such repo"}]}"#, "API, not a report: \"No such"),
        (&whole.as_bytes()[..400], "cut short"),
        (b"<bugzilla><bug><bug_id>1</bug_id><short_desc>A</short_desc></bug>", "cut short"),
    ];
    for (bytes, message) in cases {
        refused(bytes, "", &[message]);
        refused(bytes, SKIP, &[message]);
    }
}

#[test]
fn missing_columns_are_named_with_those_seen() {
    refused(
        "My bugs\n\nid;Titel\n1;a\n",
        "",
        &["title or description", "\"id\", \"Titel\"", "read.columns"],
    );
    refused("Nr,title\n1,a\n", "", &["no id column", "\"Nr\", \"title\"", "read.columns"]);
    refused("1,a,b\n2,c,d\n", "", &["header row"]);
    refused(
        r#"{"id":1,"titel":"a"}"#,
        SKIP,
        &["title or description", "\"titel\"", "read.columns"],
    );
    refused(r#"{"nr":1,"title":"a"}"#, "", &["line 1", "\"nr\"", "read.columns.id"]);
    refused("id,title\n1,a\n", "columns.created = 'Wen'", &["read.columns.created = \"Wen\""]);
    refused("id,title\n1,a\n", "columns.title = ' '", &["read.columns.title is empty"]);
}

#[test]
fn the_format_may_be_forced() {
    refused("id,title\n1,a\n", "format = 'jsonl'", &["line 1", "not a JSON object"]);
    refused("id,title\n1,a\n", "format = 'tsv'", &["\"id,title\""]);
    refused("id,title\n1,a\n", "format = 'bugzilla-xml'", &["not Bugzilla's XML"]);
    assert_eq!(ids(&read("{\"title\"}\nid,title\n1,a\n", "format = 'csv'").0), ["1"]);
}

#[test]
fn bad_json_lines() {
    let deep = format!("{{\"id\":9,\"x\":{}{}}}", "[".repeat(300), "]".repeat(300));
    let long_id = format!("{{\"id\":\"{}\",\"title\":\"a\"}}", "x".repeat(2000));
    let lines = [
        (r#"{"id":2,"title":"cut sho"#, "the end of the line"),
        (r#"{"id":2,"title":"#, "the end of the line"),
        (r#"{"id":2,"title":oops}"#, "expected a value, found \"oops}\""),
        (r#"{"id":2,"title":"C:\dir"}"#, "an escape"),
        (r#"{'id':2}"#, "double quotes"),
        (r#"{"id":2,"title":["a"]}"#, "not text"),
        (r#"{"id":2,"title":"a","created":"soon"}"#, "\"soon\" in \"created\" is not a date"),
        (r#"{"id":null,"title":"a"}"#, "the id is empty"),
        (r#"{"id":80002,"iid":null,"title":"a"}"#, "the id is empty"),
        ("[INFO] \x1b[1mdone", "\\u{1b}"),
        (&deep, "256 levels"),
        (&long_id, "1024 bytes"),
    ];
    for (line, cause) in lines {
        let text =
            format!("{{\"id\":1,\"title\":\"a\"}}\n\n{line}\n {{\"id\":3,\"title\":\"c\"}}\n");
        refused(&text, "", &["a, line 3: ", cause, "read.on_error"]);
        let (read, summary) = read(&text, SKIP);
        assert_eq!((ids(&read), skipped_places(&summary)), (vec!["1", "3"], vec!["line 3"]));
        assert!(summary.skipped[0].cause.contains(cause));
    }
}

#[test]
fn bad_items_and_bugs() {
    let list =
        "[{\"id\":1,\"title\":\"a\"}, 7,\n{\"id\":2 \"title\":\"b\"},\n{\"id\":3,\"title\":\"c\"}]";
    refused(list, "", &["a, item 2: \"7\" is not a JSON object"]);
    let (reports, summary) = read(list, SKIP);
    assert_eq!(
        (ids(&reports), skipped_places(&summary)),
        (vec!["1", "3"], vec!["item 2", "item 3 (line 2)"])
    );
    // With a brace or quote missing, nothing shows where the next item starts.
    refused(list.replace("\"b\"}", "\"b\""), SKIP, &["item 3 (line 2)", "not valid JSON"]);
    refused(list.replace("\"b\"}", "\"b}"), SKIP, &["item 3 (line 2)", "not valid JSON"]);

    let bug = |id| format!("<bug><bug_id>{id}</bug_id><short_desc>T</short_desc></bug>\n");
    let (open, crossed) = (bug(2).replace("</bug>", ""), bug(3).replace("</short_desc>", "</b>"));
    let xml = format!("<bugzilla>\n{}{open}{crossed}{}</bugzilla>", bug(1), bug(4));
    refused(&xml, "", &["a, line 3: this is not valid XML"]);
    let (reports, summary) = read(xml, SKIP);
    assert_eq!(
        (ids(&reports), skipped_places(&summary)),
        (vec!["1", "4"], vec!["line 3", "line 4"])
    );
}

#[test]
fn bad_rows() {
    for (row, cause) in [
        ("2,b,\"never closed", "a quote opens in cell 3"),
        ("2,b,c,d", "4 cells, but the header has 3"),
        ("stray, half", "2 cells, but the header has 3"),
        (",b,c", "the id is empty"),
        ("-,-,-", "the id is empty"),
        ("Total,,", "totals"),
    ] {
        for last in ["4,e,f", "4,e,\"f, g\""] {
            let text = format!("id,title,description\n1,a,\"two\nlines\"\n{row}\n3,c,d\n{last}\n");
            refused(&text, "", &["a, row 3 (line 4): ", cause]);
            let (read, summary) = read(&text, SKIP);
            assert_eq!((ids(&read), summary.skipped.len()), (vec!["1", "3", "4"], 1));
        }
    }
}

#[test]
fn blank_rows_count_towards_a_place() {
    let blank = "\n,\n \t, \n\"\",\n".repeat(25_000);
    refused(format!("Bugs\nid,title\n1,a\n{blank} ,b\n"), "", &["row 100004: ", "the id is empty"]);
}

#[test]
fn doubtful_rows_are_read_with_a_warning() {
    let warning = |text: &str| read(text, "").1.warnings.remove(0);
    let two_stray_quotes = "id,title,description\nA-1,a,\"Save\nA-2,b,c\nA-3,d,27\"\n";
    assert!(warning(two_stray_quotes).starts_with("a, row 2: a quoted cell holds what look like"));
    assert!(warning("id,title,status\n1,a,open\n2,b\n").starts_with("a, row 3: fewer cells"));
}

#[test]
fn repeated_ids() {
    let (one, other) = (&b"id,title\n1,a\n2,b\n"[..], &b"id,title\n2,b\n3,c\n1,changed\n"[..]);
    let message = try_read(&[one, other], "").unwrap_err().to_string();
    assert!(message.starts_with("b, row 4: id \"1\" was already read"), "{message}");
    assert!(message.contains("at a, row 2."), "{message}");
    let (read, summary) = try_read(&[one, other], SKIP).unwrap();
    assert_eq!((ids(&read), read[0].title.as_str()), (vec!["1", "2", "3"], "a"));
    assert_eq!((summary.repeats, skipped_places(&summary)), (1, vec!["row 4"]));
}

#[test]
fn skipping_has_a_limit() {
    let with_bad_rows = |count| format!("id,title\n1,a\n{}", "x\n".repeat(count));
    assert_eq!(read(with_bad_rows(100_000), SKIP).1.skipped.len(), 100_000);
    refused(with_bad_rows(100_001), SKIP, &["More than 100000 records", "a, row 3"]);
}

#[test]
fn a_list_that_is_cut_anywhere_is_refused() {
    for name in ["bugzilla.xml", "bugzilla-bugs.json", "jira-v3.json", "gitlab.json"] {
        let text = fixture(name);
        for whole in [text.trim_end().as_bytes().to_vec(), gzip(&text), zstd(&text)] {
            for length in 0..whole.len() {
                assert!(try_read(&[&whole[..length]], SKIP).is_err(), "{name} cut at {length}");
            }
        }
    }
}

#[test]
fn mutations_never_panic_or_reach_the_terminal() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let bytes = b"\"\\{}[]<>,;:&#/-+.!? \n\r\t\0\x1b019euZ\xc3\xa9\xff";
    let mut texts = FIXTURES.map(fixture).to_vec();
    texts.push(fixture("bugzilla-comments.json") + &fixture("bugzilla-bugs.json"));
    texts.push(
        "{\"id\":1,\"title\":\"é\\u00e9\",\"created\":\"Mon, 25 Mar 24 9:15 PM -0500\"}\n"
            .repeat(3),
    );
    let (mut accepted, mut rejected) = (0, 0);
    for round in 0..18_000 {
        let mut text = texts[round % texts.len()].clone().into_bytes();
        for _ in 0..rng.random_range(1..5) {
            let at = rng.random_range(0..=text.len());
            let end = text.len().min(at + [0, 1, 1, 9, 9999][rng.random_range(0..5)]);
            let byte = bytes[rng.random_range(0..bytes.len())];
            text.splice(at..end, rng.random_bool(0.7).then_some(byte));
        }
        match try_read(&[&text], if rng.random() { SKIP } else { "" }) {
            Ok(_) => accepted += 1,
            Err(error) => {
                assert!(!error.to_string().contains(char::is_control), "{error:?}");
                rejected += 1;
            }
        }
    }
    assert!(accepted > 1000 && rejected > 1000, "{accepted} accepted, {rejected} rejected");
}
