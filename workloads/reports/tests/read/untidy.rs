//! Files as people save them give the clean file's reports.

use skerry_reports::Report;

use crate::support::*;

const TABLE: &str = "id,title,description,created
1,Café “crash”,\"Open it; wait | see.
It says \"\"no\"\".\",2024-03-05 10:15:00
2,Größe,,2024-03-25 16:45:30
";

fn clean() -> Vec<Report> {
    vec![
        report(
            "1",
            "Café “crash”",
            "Open it; wait | see.\nIt says \"no\".",
            "2024-03-05T10:15:00Z",
        ),
        report("2", "Größe", "", "2024-03-25T16:45:30Z"),
    ]
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into_owned()
}

#[test]
fn every_encoding_line_end_and_compression() {
    for text in FIXTURES.map(fixture).into_iter().chain([TABLE.to_owned()]) {
        let expected = reports(&text);
        for line_end in ["\n", "\r\n", "\r"] {
            let text = text.replace('\n', line_end);
            let marked = format!("\u{feff}{text}");
            for bytes in [
                marked.clone().into_bytes(),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                utf16(&text, u16::to_le_bytes),
                utf16(&text, u16::to_be_bytes),
                windows_1252(&text),
            ] {
                let (front, back) = bytes.split_at(bytes.len() / 2);
                assert_eq!(reports(&bytes), expected);
                assert_eq!(reports([gzip(front), gzip(back), vec![0; 9]].concat()), expected);
                assert_eq!(reports([zstd(front), zstd(back)].concat()), expected);
            }
        }
        assert_eq!(reports(gzip(gzip(&text))), expected);
    }
}

#[test]
fn the_summary_says_what_was_detected() {
    let (_, summary) = read(zstd(utf16(&TABLE.replace(',', "\t"), u16::to_le_bytes)), "");
    let file = &summary.files[0];
    assert_eq!([&file.format, &file.compression, &file.encoding], ["tsv", "zstd", "UTF-16LE"]);
    assert_eq!(summary.warnings, [""; 0]);
}

#[test]
fn windows_1252_that_shows_only_megabytes_in() {
    let rows: String = (0..3000).map(|id| format!("{id},{}\n", "word ".repeat(200))).collect();
    let (read, summary) = read(windows_1252(&format!("id,title\n{rows}last,Größe €5\n")), "");
    assert_eq!(read[3000].title, "Größe €5");
    assert_eq!(summary.files[0].encoding, "Windows-1252");
}

#[test]
fn a_stray_byte_in_utf8_is_read_with_a_warning() {
    let (read, summary) = read([TABLE.as_bytes(), b"3,caf\xe9,x,2024-04-01\n"].concat(), "");
    assert_eq!((&read[..2], read[2].title.as_str()), (&clean()[..], "café"));
    assert!(summary.warnings[0].contains("mixes UTF-8"));
}

#[test]
fn tables_as_spreadsheets_save_them() {
    let (header, rows) = TABLE.split_once('\n').unwrap();
    let (first, second) = rows.split_at(rows.find("2,Gr").unwrap());
    let title = "[Export] Bugs, March\n\"two\nlines\",,,\n\n";
    for text in [
        TABLE.to_owned(),
        TABLE.replace(',', ";"),
        TABLE.replace(',', "\t"),
        TABLE.replace(',', "|"),
        TABLE.replace(',', " , "),
        format!("sep=^\n{}", TABLE.replace(',', "^")),
        format!("{title}{TABLE}"),
        format!("```csv\n{TABLE}```\n"),
        format!(" ID ,Title,DESCRIPTION,Created At\n{rows}"),
        format!("{header},,\n\n{first},,,\n  \n{second}\x1a"),
        format!("Bugs\n{header}\n{first}Bugs\n\u{feff}{header}\n{second}"),
        format!("{header}\n{first}Created,Labels,Title,Id\n2024-03-25 16:45:30,x,Größe,2.0"),
    ] {
        assert_eq!(reports(&text), clean(), "{text}");
    }
}

#[test]
fn quotes_within_a_cell_are_text() {
    let read = reports("id,title,description\n1,\"Save\" does nothing,On a 27\" screen\n2,b,c\n");
    assert_eq!(read[0], report("1", "\"Save\" does nothing", "On a 27\" screen", ""));
    assert_eq!(read.len(), 2);
}

#[test]
fn labels_and_links_have_one_form() {
    let read = reports("id,title,product,duplicate_of\n1,a,Cafe\u{301},\"['7', '3.0', '7']\"\n");
    let duplicate_of = vec!["3".into(), "7".into()];
    assert_eq!(read, [Report { product: some("Café"), duplicate_of, ..report("1", "a", "", "") }]);
}

#[test]
fn json_in_every_layout() {
    let (a, b) = (r#"{"id": 1, "title": "A"}"#, r#"{"Title": "B", "ID": 2.0, "description": NaN}"#);
    let pretty = |text: &str| text.replace('{', "{\n  ").replace(", ", ",\n  ").replace('}', "\n}");
    for text in [
        format!("{a}\n\n{b}"),
        format!("{a}{b}"),
        format!("{a},\n{b},\n"),
        format!("\u{feff}{a}\n\u{feff}{b}\n"),
        format!("{}\n{}\n", pretty(a), pretty(b)),
        format!("[{a}, {b},]"),
        format!("[{a}]\n[]\n[{b}]"),
        format!("```json\n[\n{a},\n{b}\n]\n```"),
        format!(
            r#"{{"title": "Export", "data": [{a}], "next": {{"a": [1]}}}} {{"issues": [{b}]}}"#
        ),
        format!(r#"[{{"issues": [{a}]}}, {{"issues": [{b}]}}, {{"issues": []}}]"#),
    ] {
        assert_eq!(reports(&text), [report("1", "A", "", ""), report("2", "B", "", "")], "{text}");
    }
}

#[test]
fn odd_json_values() {
    let read = reports(
        "{\"id\":12345678901234567890,\"title\":\"a\\ud83d b\\udc00\\ud83d\\ude00\\ud83d\",\"body\":\"x\ty\"}
         {\"id\":\"e\",\"title\":null,\"description\":\"\",\"created\":null,\"duplicate_of\":[7,\"A-1\"]}
         {\"id\":\"n\",\"title\":404,\"priority\":1}",
    );
    assert_eq!(
        read[0],
        report("12345678901234567890", "a\u{fffd} b\u{fffd}😀\u{fffd}", "x\ty", "")
    );
    let duplicate_of = vec!["7".into(), "A-1".into()];
    assert_eq!(read[1], Report { duplicate_of, ..report("e", "", "", "") });
    assert_eq!(read[2], Report { priority: some("1"), ..report("n", "404", "", "") });
}

#[test]
fn a_description_of_megabytes() {
    let long = "wörd \"quoted\", more\n".repeat(150_000) + "end";
    let expected = [report("1", "T", &long, ""), report("2", "U", "", "")];
    let json =
        serde_json::json!([{"description": long, "id": 1, "title": "T"}, {"id": 2, "title": "U"}]);
    assert!(reports(json.to_string()) == expected);
    assert!(reports(format!("{}\n{}", json[0], json[1])) == expected);
    let cell = long.replace('"', "\"\"");
    assert!(reports(format!("id,title,description\n1,T,\"{cell}\"\n2,U,\n")) == expected);
    let xml = format!(
        "<bugzilla><bug><bug_id>1</bug_id><short_desc>T</short_desc><long_desc><thetext>{long}\
         </thetext></long_desc></bug><bug><bug_id>2</bug_id><short_desc>U</short_desc></bug></bugzilla>"
    );
    assert!(reports(xml) == expected);
}

#[test]
fn missing_fields_give_one_warning_each_for_all_files() {
    let files = [&b"id,title\n1,a\n2,b\n"[..], b"id,title\n3,c\n", b"[]"];
    let warnings = try_read(&files, "").unwrap().1.warnings;
    assert_eq!(warnings.len(), 3);
    assert!(warnings[0].starts_with("a and elsewhere: no description for 3 reports"));
    assert!(warnings[1].starts_with("a and elsewhere: no creation date for 3 reports"));
    assert_eq!(warnings[2], "c: no reports.");
}
