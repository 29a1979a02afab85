//! Records and responses that could be taken for something else.

use crate::support::{ids, read, refused, reports, try_read};

#[test]
fn a_plain_id_beats_number_and_key_but_an_internal_one_does_not() {
    for (members, id) in [
        (r#""id":"A-1","number":3"#, "A-1"),
        (r#""id":"17","number":3"#, "17"),
        (r#""iid":3,"id":"A-1""#, "A-1"),
        (r#""id":1,"key":"crash""#, "1"),
        (r#""id":1,"number":null"#, "1"),
        (r#""ticket_id":1,"number":3"#, "1"),
        (r#""key":"crash""#, "crash"),
        (r#""id":90005,"number":5"#, "5"),
        (r#""id":"MDU6SXNzdWUx","number":5"#, "5"),
        (r#""id":"gid://gitlab/Issue/80002","iid":"2""#, "2"),
        (r#""id":"10412","key":"DOCK-12""#, "DOCK-12"),
        (r#""id":"x","key":"y","fields":{}"#, "y"),
    ] {
        assert_eq!(ids(&reports(format!(r#"{{{members},"title":"x y"}}"#))), [id], "{members}");
    }
}

#[test]
fn a_table_takes_its_ids_from_one_column() {
    for (table, expected) in [
        ("id,number,title\nA-1,3,x\n7,4,y\n", ["A-1", "7"]),
        ("id,number,title\nA-1,3,x\nid,number,title\n7,4,y\n", ["A-1", "7"]),
        ("id,number,title\n9001,3,x\nA-2,4,y\n", ["3", "4"]),
        ("key,id,title\ncrash,1,x\ncrash,2,y\n", ["1", "2"]),
        ("Key,Id,Summary\nDOCK-1,10401,x\nDOCK-2,10402,y\n", ["DOCK-1", "DOCK-2"]),
    ] {
        assert_eq!(ids(&reports(table)), expected, "{table}");
    }
}

#[test]
fn a_report_is_not_taken_for_a_list_that_comes_before_its_id() {
    for list in [
        r#""bugs":[{"id":9}]"#,
        r#""items":[{"id":9,"title":"x"}]"#,
        r#""project":{"issues":[{"id":9,"title":"x"}]}"#,
    ] {
        let report = format!(r#"{{{list},"id":1,"title":"x y"}}"#);
        let title_first = format!(r#"{{"title":"x y",{list},"id":1}}"#);
        for file in
            [format!("[{report}]"), format!(r#"{{"issues":[{report}]}}"#), report, title_first]
        {
            assert_eq!(ids(&reports(&file)), ["1"], "{file}");
        }
    }
    let json_rpc = r#"{"result":{"bugs":[{"id":9,"summary":"x"}]},"id":1,"error":null}"#;
    assert_eq!(ids(&reports(json_rpc)), ["9"]);

    let long = |items| {
        let list = vec![r#"{"id":9,"title":"x"}"#; items].join(",");
        format!(r#"{{"title":"x y","items":[{list}],"id":1}}"#)
    };
    assert_eq!(ids(&reports(long(40_000))), ["1"]);
    refused(long(60_000), "", &["put its id before the list"]);
}

#[test]
fn graphql_edges_are_unwrapped() {
    let edges = r#"[{"cursor":"a","node":{"id":"I_kwDO","number":5,"title":"x"}}]"#;
    let answer = format!(r#"{{"data":{{"repository":{{"issues":{{"edges":{edges}}}}}}}}}"#);
    assert_eq!(ids(&reports(answer)), ["5"]);
    assert_eq!(ids(&reports(edges)), ["5"]);
}

#[test]
fn a_search_with_pages_missing_draws_a_warning() {
    let issue = |key| format!(r#"{{"key":"A-{key}","fields":{{"summary":"x"}}}}"#);
    let pages = [1, 2].map(|key| format!(r#"{{"total":2,"issues":[{}]}}"#, issue(key)));
    let warns = |files: &[&[u8]]| {
        try_read(files, "")
            .unwrap()
            .1
            .warnings
            .concat()
            .contains("a: the search found 1 result more")
    };
    let [first, second] = pages.each_ref().map(String::as_bytes);
    assert!(warns(&[first]) && warns(&[first, first]) && !warns(&[first, second]));
}

#[test]
fn a_legacy_encoding_of_another_alphabet_draws_a_warning() {
    let warns = |file: &[u8]| read(file, "").1.warnings.concat().contains("another alphabet");
    assert!(warns(b"id,title\n1,\xee\xf8\xe8\xe1\xea\xe0 \xef\xe5\xf7\xe0\xf2\xe8\n"));
    assert!(!warns(b"id,title\n1,Gr\xf6\xdfe cr\xe9\xe9e \x93d\xe9j\xe0\x94\n"));
    assert!(!warns("id,title\n1,ошибка печати\n".as_bytes()));
}
