//! Merging, silencing, and each form that findings are shown in.

use serde_json::{Value, json};
use skerry_openacc_findings::{
    Finding, Findings, NOT_CHECKED, Note, Phase, Place, Severity, Sources, UNKNOWN_RULE, sarif,
    text, unknown_rules,
};

fn place(line: u32) -> Place {
    Place { file: "a.c".into(), line }
}

fn race(line: u32, variable: &str) -> Finding {
    Finding {
        rule: "race".into(),
        severity: Severity::Error,
        phase: Phase::Static,
        place: place(line),
        message: format!("`{variable}` is raced"),
        variable: Some(variable.into()),
        notes: Vec::new(),
        help: None,
    }
}

fn sources(bytes: impl AsRef<[u8]>) -> Sources {
    let mut sources = Sources::default();
    sources.insert("a.c", bytes.as_ref());
    sources
}

fn silenced_lines(code: &str) -> Vec<u32> {
    let all = (1..=code.lines().count() as u32).map(|line| race(line, "a"));
    Findings::merge(all, &sources(code)).silenced.iter().map(|it| it.place.line).collect()
}

#[test]
fn the_variable_is_underlined_on_the_line_that_continues_a_pragma() {
    let code = "#pragma acc data \\\r\n\tcopy(data2, data) \\\r\n  async\r\n  x = data[0];\r\n";
    let mut finding = race(1, "data");
    finding.notes.push(Note { place: place(4), text: "read here".into() });
    finding.help = Some("wait".into());
    let expected = r"error[race]: `data` is raced
 --> a.c:2:14
  |
1 | #pragma acc data \
2 |     copy(data2, data) \
  |                 ^^^^
  |
  = help: wait
note: read here
 --> a.c:4:7
  |
4 |   x = data[0];
  |       ^^^^

";
    assert_eq!(text(&[finding], &sources(code), false), expected);
}

#[test]
fn nothing_in_a_source_a_name_or_a_message_steers_the_terminal() {
    let code = b"\xef\xbb\xbf/* caf\xe9 \x1b[2J \xc2\x9b \xe2\x80\xae */ a = 1;\n\n";
    let mut finding = race(1, "a");
    finding.message = "\x1b]0;title\x07\nerror: \u{9b}".into();
    finding.help = Some("\x1b[31m".into());
    let unreadable = Place { file: "\x1b[1m.c".into(), line: 7 };
    finding.notes.push(Note { place: unreadable, text: "\x1b[0m".into() });
    let findings = [finding, race(0, "a"), race(2, ""), race(u32::MAX, "a")];
    let shown = text(&findings, &sources(code), false);
    assert!(shown.contains("*/ a = 1;") && shown.contains("[1m.c:7"), "{shown}");
    assert!(!shown.contains("\nerror: "), "{shown}");
    let json = skerry_openacc_findings::json(&findings);
    for output in [&shown, &json] {
        assert!(!output.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{output:?}");
    }
    let read: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(read["findings"][0]["message"], findings[0].message);
}

#[test]
fn the_gravest_of_a_rule_and_line_stays_and_a_run_wins_a_tie() {
    let ran = |line, severity| Finding { phase: Phase::Dynamic, severity, ..race(line, "a") };
    let helped = Finding { help: Some("help".into()), ..race(9, "a") };
    let mut all = vec![
        helped,
        Finding { help: Some("vaguer".into()), ..ran(9, Severity::Error) },
        ran(2, Severity::Warning),
        race(2, "a"),
        race(2, "b"),
    ];
    let merged = Findings::merge(all.clone(), &Sources::default());
    let [second, ninth] = &merged.shown[..] else { panic!("{merged:#?}") };
    assert_eq!((second.severity, second.phase), (Severity::Error, Phase::Static));
    assert_eq!(second.notes[0].text, "also, `b` is raced");
    assert_eq!((ninth.phase, ninth.help.as_deref()), (Phase::Dynamic, Some("help")));
    all.reverse();
    assert_eq!(Findings::merge(all, &Sources::default()), merged);
}

#[test]
fn a_run_confirms_the_static_finding_that_gives_its_cause() {
    let doubt =
        Finding { rule: "missing-reduction".into(), severity: Severity::Warning, ..race(2, "a") };
    let ran = |variable| Finding {
        rule: "read-write-race".into(),
        phase: Phase::Dynamic,
        ..race(2, variable)
    };
    let merged = Findings::merge([ran("a"), doubt.clone()], &Sources::default());
    let [only] = &merged.shown[..] else { panic!("{merged:#?}") };
    assert_eq!((only.rule.as_str(), only.severity), ("missing-reduction", Severity::Error));
    assert_eq!(only.notes[0].text, "in a run, `a` is raced");

    assert_eq!(
        Findings::merge(
            [Finding { place: place(3), ..ran("a") }, doubt.clone()],
            &Sources::default()
        )
        .shown
        .len(),
        2
    );
    let allowed = sources("// skerry: allow(missing-reduction)\na += 1;\n");
    assert_eq!(Findings::merge([ran("a"), doubt], &allowed).shown, []);
}

#[test]
fn a_comment_silences_its_own_line_and_the_next() {
    assert_eq!(silenced_lines("a;\nb; // skerry: allow(other, race)\nc;\nd;"), [2, 3]);
    assert_eq!(silenced_lines("/* skerry:allow (race)\n   since... */\nc;\nd;"), [1, 2, 3]);
    assert_eq!(silenced_lines("n = 1'000 + '\"'; // skerry: allow(race)"), [1]);
    let pragma = "a;\n// skerry: allow(race)\n#pragma acc loop \\\n gang\nfor (;;)\nb;";
    assert_eq!(silenced_lines(pragma), [2, 3, 4, 5]);
    assert_eq!(silenced_lines("#pragma acc loop \\\n gang // skerry: allow(race)"), [1, 2]);
    for other in ["// skerry: allow(races)", r#"puts("\" // skerry: allow(race)");"#, "/*"] {
        assert!(silenced_lines(other).is_empty(), "{other}");
    }
}

#[test]
fn a_comment_on_a_note_counts_only_at_a_directive() {
    let code = "#pragma acc loop // skerry: allow(race)\n{\n\nb; // skerry: allow(race)\n\n\na;";
    let noted = |line| {
        let notes = vec![Note { place: place(line), text: String::new() }];
        Findings::merge([Finding { notes, ..race(7, "a") }], &sources(code)).silenced.len()
    };
    assert_eq!((noted(1), noted(4)), (1, 0));
}

#[test]
fn a_misspelt_rule_is_named_with_the_nearest() {
    let rules = [&NOT_CHECKED, &UNKNOWN_RULE];
    let found = unknown_rules(&sources(UNKNOWN_RULE.faulty), &rules);
    assert_eq!(found[0].message, "there is no rule `not-cheked`; the nearest is `not-checked`");
    assert_eq!(found[0].place, place(2));
    assert!(unknown_rules(&sources(UNKNOWN_RULE.fixed), &rules).is_empty());
}

#[test]
fn sarif_escapes_paths_and_marks_what_is_silenced() {
    let mut shown = Finding { rule: UNKNOWN_RULE.name.into(), ..race(3, "a") };
    shown.place.file = "./my dir/a:é#.c".into();
    shown.notes.push(Note { place: Place { file: "/b.h".into(), line: 0 }, text: "{0}".into() });
    let findings = Findings { shown: vec![shown], silenced: vec![race(4, "b")] };
    let log: Value =
        serde_json::from_str(&sarif(&findings, &[&NOT_CHECKED, &UNKNOWN_RULE])).unwrap();
    let [shown, silenced] = [0, 1].map(|index| &log["runs"][0]["results"][index]);
    let uri = &shown["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "my%20dir/a%3A%C3%A9%23.c");
    let location = json!({"artifactLocation": {"uri": "file:///b.h"}, "region": {"startLine": 1}});
    let related = json!([{"id": 1, "physicalLocation": location, "message": {"text": "{{0}}"}}]);
    assert_eq!((&shown["relatedLocations"], &shown["ruleIndex"]), (&related, &json!(1)));
    assert_eq!(shown["suppressions"], json!([]));
    assert_eq!(silenced["suppressions"], json!([{"kind": "inSource"}]));
}
