//! Each tracker's exports give the right values.

use skerry_reports::Report;

use crate::support::*;

#[test]
fn bugzilla_xml() {
    let (read, summary) = read(fixture("bugzilla.xml"), "");
    let (title, text) =
        ("Tide table shows \"NaN\" & stops", "Depth < 0 at the café.\nRaw </bug> text.");
    let first = Report {
        url: some("https://bugs.example.org/show_bug.cgi?id=701"),
        status: some("RESOLVED"),
        product: some("Harbour"),
        component: some("Tides"),
        priority: some("P2"),
        assignee: some("dev-1"),
        resolution: some("DUPLICATE"),
        duplicate_of: vec!["650".into()],
        ..report("701", title, text, "2021-03-04T17:30:00Z")
    };
    let second = Report {
        url: some("https://bugs.example.org/show_bug.cgi?id=704"),
        ..report(
            "704",
            "Buoy list is empty",
            "Written before comments had counts.",
            "2003-05-12T17:22:00Z",
        )
    };
    assert_eq!(read, [first, second]);
    assert_eq!(summary.warnings, ["a: Bugzilla withheld 1 bug as private or unknown."]);
}

#[test]
fn bugzilla_xml_joined_with_control_bytes_and_declarations() {
    let other = "<?xml version='1.0'?><!DOCTYPE bugzilla [<!ENTITY x \"a > b\">]><bugzilla>\
        <bug><bug_id>9</bug_id><short_desc>\x1b[1m a\0b &#27; &x; R & D</short_desc></bug></bugzilla>";
    let read = reports(fixture("bugzilla.xml") + other);
    assert_eq!(ids(&read), ["701", "704", "9"]);
    assert_eq!(read[2], report("9", "\x1b[1m a\0b \x1b &x; R & D", "", ""));
}

#[test]
fn bugzilla_rest_joins_comments_wherever_they_are() {
    let (bugs, comments) = (fixture("bugzilla-bugs.json"), fixture("bugzilla-comments.json"));
    let expected = [
        Report {
            status: some("RESOLVED"),
            product: some("Harbour"),
            component: some("Tides"),
            kind: some("defect"),
            assignee: some("dev-1"),
            resolution: some("DUPLICATE"),
            duplicate_of: vec!["650".into()],
            ..report("701", "Tide table stops", "Depth is negative.", "2021-03-04T17:30:00Z")
        },
        report("704", "Buoy list is empty", "Given with the bug.", "2021-03-05T08:00:00Z"),
    ];
    let joined = bugs.clone() + &comments;
    let (bugs, comments) = (bugs.as_bytes(), comments.as_bytes());
    for files in [&[bugs, comments][..], &[comments, bugs], &[joined.as_bytes()]] {
        let (read, summary) = try_read(files, "").unwrap();
        assert_eq!(read, expected);
        assert_eq!(summary.warnings.len(), 1);
        assert!(summary.warnings[0].contains("the comments of 1 bug were not used"));
    }
    assert!(read(bugs, "").1.warnings[0].starts_with("a: no description for 1 report"));
    refused(comments, "", &["no reports", "/rest/bug"]);
}

#[test]
fn bugzilla_csv_under_both_kinds_of_header() {
    let row = "701,\"Harbour\",\"---\",\"Tide table stops\",\"2021-03-04 17:30:00\",\"2022-01-01 00:00:00\"\n";
    let expected = Report {
        product: some("Harbour"),
        ..report("701", "Tide table stops", "Depth is negative.", "2021-03-04T17:30:00Z")
    };
    let comments = fixture("bugzilla-comments.json");
    for header in [
        "bug_id,product,resolution,short_desc,opendate,changeddate",
        "Bug ID,Product,Resolution,Summary,Opened,Changed",
    ] {
        let table = format!("{header}\n{row}");
        let (read, _) = try_read(&[table.as_bytes(), comments.as_bytes()], "").unwrap();
        assert_eq!(read, std::slice::from_ref(&expected));
    }
}

#[test]
fn bugbug_has_its_comments_inline() {
    let line = r#"{"history":[{"when":"2020-01-01T00:00:00Z"}],"comments":[{"id":5,"count":0,"text":"First."},{"id":6,"count":1,"text":"Second."}],"summary":"S","id":31,"creation_time":"2019-01-01T00:00:00Z","duplicates":[32]}"#;
    assert_eq!(reports(line), [report("31", "S", "First.", "2019-01-01T00:00:00Z")]);
}

fn crane(description: &str) -> Report {
    Report {
        status: some("Closed"),
        product: some("DOCK"),
        component: some("Cab, Winch"),
        kind: some("Bug"),
        priority: some("High"),
        assignee: some("dev-2"),
        resolution: some("Duplicate"),
        ..report("DOCK-12", "Crane stops mid-lift", description, "2021-03-04T00:05:00Z")
    }
}

#[test]
fn jira_csv() {
    let read = reports(fixture("jira.csv"));
    let duplicate_of = vec!["DOCK-3".into(), "DOCK-7".into()];
    let text = "Lift a crate, then wait.\nThe log says \"stall\".";
    assert_eq!(read[0], Report { duplicate_of, ..crane(text) });
    assert_eq!(read[1].created, "2021-03-05T15:45:00Z".parse().ok());
}

#[test]
fn jira_rest_with_rich_text() {
    let first = Report {
        url: some("https://jira.example.org/browse/DOCK-12"),
        duplicate_of: vec!["DOCK-3".into()],
        ..crane("Lift a crate\n@dev-1 see https://example.org/log\none\ntwo\nTrace\nstall()")
    };
    let second = report("DOCK-13", "Add a horn", "", "2021-03-05T15:45:00Z");
    assert_eq!(reports(fixture("jira-v3.json")), [first, second]);
}

#[test]
fn github_rest_in_pages_without_pull_requests() {
    let pages = fixture("github.json");
    let (read, summary) = read(&pages, "");
    let first = Report {
        url: some("https://github.com/port/ferry/issues/5"),
        status: some("closed"),
        product: some("port/ferry"),
        kind: some("Bug"),
        assignee: some("dev-3"),
        resolution: some("completed"),
        ..report("5", "Timetable is a day off", "Only after midnight.", "2022-06-01T10:00:00Z")
    };
    assert_eq!((&read[0], ids(&read), summary.pull_requests), (&first, vec!["5", "7"], 1));
    assert_eq!(reports(format!("[{}]", pages.replace("][", "],["))), read);
}

#[test]
fn github_command_line_search_and_graphql() {
    let issue = r#"{"body":"B","comments":[{"body":"Reply"}],"createdAt":"2022-06-01T10:00:00Z","id":"I_kw","number":5,"title":"T"}"#;
    let pull = r#"{"number":6,"title":"P","url":"https://github.com/port/ferry/pull/6"}"#;
    for text in [
        format!("[{issue},{pull}]"),
        format!(r#"{{"total_count":2,"items":[{issue},{pull}]}}{{"total_count":2,"items":[]}}"#),
        format!(
            r#"{{"data":{{"repository":{{"issues":{{"nodes":[{issue}],"pageInfo":{{}}}}}}}}}}"#
        ),
    ] {
        assert_eq!(reports(text), [report("5", "T", "B", "2022-06-01T10:00:00Z")]);
    }
}

#[test]
fn gitlab_rest_and_csv() {
    let ramp = |created| Report {
        url: some("https://gitlab.example.org/port/south/ramp/-/issues/2"),
        product: some("port/south/ramp"),
        assignee: some("dev-4"),
        ..report("2", "Ramp will not lower", "At low tide.", created)
    };
    let rest = Report {
        status: some("closed"),
        kind: some("issue"),
        duplicate_of: vec!["1".into()],
        ..ramp("2023-01-02T03:04:05.678Z")
    };
    assert_eq!(reports(fixture("gitlab.json")), [rest]);
    let csv =
        Report { status: some("Closed"), kind: some("Issue"), ..ramp("2023-01-02T03:04:05Z") };
    assert_eq!(reports(fixture("gitlab.csv")), [csv]);
}

#[test]
fn the_remedy_for_one_number_in_two_repositories_works() {
    for name in ["github.json", "gitlab.json", "gitlab.csv"] {
        let one = fixture(name);
        let other = one.replace("port/", "fleet/");
        let files = [one.as_bytes(), other.as_bytes()];
        let message = try_read(&files, "").unwrap_err().to_string();
        assert!(message.contains("read.columns.id = \"url\""), "{message}");
        let (read, _) = try_read(&files, "columns.id = 'url'").unwrap();
        assert_eq!(read.len(), 2 * reports(&one).len());
        assert!(read.iter().all(|report| report.url.as_ref() == Some(&report.id)));
    }
    let original = "https://gitlab.example.org/port/south/ramp/-/issues/1";
    assert_eq!(read(fixture("gitlab.json"), "columns.id = 'url'").0[0].duplicate_of, [original]);
}

#[test]
fn columns_are_mapped_in_every_format() {
    let options = "columns = { id = 'Nr.', title = 'Überschrift', description = 'summary' }";
    let expected = [report("1", "T", "D", "")];
    assert_eq!(read("id;NR;überschrift;Summary\n9;1;T;D\n", options).0, expected);
    assert_eq!(read(r#"{"id":9,"nr":1,"Überschrift":"T","summary":"D"}"#, options).0, expected);
    assert_eq!(read("id,text\n1,T\n", "columns.title = 'text'").0, [report("1", "T", "", "")]);
    for path in ["customfield_10050", "fields.customfield_10050.value"] {
        let (read, _) = read(fixture("jira-v3.json"), &format!("columns.component = '{path}'"));
        assert_eq!(read[0].component, some("North quay"));
    }
    let (read, _) = read(fixture("bugzilla.xml"), "columns.url = 'bug_file_loc'");
    assert_eq!(read[0].url, some("https://example.org/tides"));
}

#[test]
fn a_report_with_lists_of_its_own_is_not_a_response() {
    let lines = r#"{"bugs":[],"id":1,"title":"A"}
        {"data":[{"x":1}],"items":[],"project":{"id":3,"issues":[]},"id":2,"title":"B"}
        {"id":3,"issues":[{"id":4,"title":"C"}],"title":"D"}"#;
    assert_eq!(ids(&reports(lines)), ["1", "2", "3"]);
}
