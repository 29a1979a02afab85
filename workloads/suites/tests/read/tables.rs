//! CSV in its shapes, and as spreadsheets save it.

use crate::support::input;

pub const MATRIX: &str = "test,cost,g1,g2,g3\na,1.5,1,0,1\nb,2,0,1,0\n";
pub const LIST: &str = "test,cost,covers\na,1.5,\"g1, g3\"\nb,2,g2\n";

#[test]
fn every_shape_gives_the_same_suite() {
    let shapes = [
        MATRIX,
        LIST,
        "Coverage, May;;;;\r\n;;;;\r\nTest Name;Cost;g1;g2;g3\r\na;1,5;x;;X\r\n;;;;\r\nb;2;;x\r\nTotal;3,5;1;1;1\r\n",
        "sep=|\n|test|cost|g1|g2|g3|Total\n0|a|1.5|TRUE|FALSE|7|2\n1|b|2|no|yes|0.0|1\n",
        ",cost,g1,g2,g3\na,1.5,1,0,1\nb,2,0,1,0\n",
        "goal\ta\tb\ncost\t1.5\t2\ng1\t1\t0\ng2\t0\t1\ng3\t1\t0\n",
        "goal,test,cost,hits\ng1,a,1.5,3\ng2,a,,0\ng3,a,1.5,1\ngoal,test,cost,hits\ng2,b,2,1\n",
        "g3,g2,g1,Remarks,cost,test,#\n1,0,1,checked,1.5,a,1\n0,1,0,,2,b,2\n",
        "test,cost,covers\na,1.5,g1 g3\nb,2,['g2']\n",
    ];
    for shape in shapes {
        assert_eq!(input("t", shape).tests(), ["a = 1.5: g1 g3", "b = 2.0: g2"], "{shape}");
    }
}

#[test]
fn tables_without_a_header() {
    assert_eq!(input("t", "1,0,1\n0,1,0\n").tests(), ["1 = 1: 1 3", "2 = 1: 2"]);
    let job = input("t", "a,1,0,1\nb,0,1,0\n").costs("k", "a,4\nb,5\n");
    assert_eq!(job.tests(), ["a = 4: 1 3", "b = 5: 2"]);
    let ragged = input("t", "a,3,17\nb,5\n");
    ragged.fails_with(&["give it a header such as test,goal"]);
    assert_eq!(ragged.options(r#"{"format": "csv-list"}"#).tests(), ["a = 1: 3 17", "b = 1: 5"]);
}

#[test]
fn goals_and_tests_may_have_the_names_of_columns() {
    assert_eq!(
        input("t", "test,file,print\nsum,1,0\nb,0,1\n").tests(),
        ["sum = 1: file", "b = 1: print"]
    );
}

#[test]
fn files_and_lines() {
    let job = input("t", "test,file,line\na,src/a.c,4\nb,src/a.c,5\n");
    assert_eq!(job.tests(), ["a = 1: src/a.c:4", "b = 1: src/a.c:5"]);
    assert_eq!(job.suite().files, ["src/a.c"]);
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    input("t", "test,thing\na,3\na,17\n").fails_with(&["row 3", "name its columns test and goal"]);
    input("t", "test,g1,g2\na,1,slow\nb,1,0\n").fails_with(&["\"slow\" in column \"g2\""]);
    input("t", "cost,g1,g2\n1,1,0\n2,0,1\n").fails_with(&["give it a header"]);
    input("t", "test,g1,g2,g3\na,1,0,1\nb,0,1").fails_with(&["row 3", "3 cells"]);
    input("t", "test,cost,goal\na,\"1,234\",1\n").fails_with(&["decimals or thousands"]);
    input("t", "test,time,duration,goal\na,1,2,1\n").fails_with(&["could both hold the cost"]);
    input("t", "test,goal\na,\"1\nb,2\n").fails_with(&["row 2", "quote"]);
    input("t", "test,cost\na,1\n").fails_with(&["no column for goals"]);
}

#[test]
fn blank_rows_count_towards_a_place() {
    let blank = "\n,\n \t, \n\"\",\n".repeat(25_000);
    input("t", format!("test,goal\na,1\n{blank}b,\"2\n")).fails_with(&["row 100003: ", "quote"]);
}

#[test]
fn sums_below_numbered_goals_are_no_test() {
    for (table, tests) in [
        ("test,file,line,hits\na,a.c,4,1\nTotal,,4,1\n", &["a = 1: a.c:4"][..]),
        ("test;goal\r\na;4\r\nb;5\r\nTotal;9\r\n;\r\n", &["a = 1: 4", "b = 1: 5"]),
    ] {
        assert_eq!(input("t", table).tests(), tests);
        assert!(input("t", table).warnings().contains("\"Total\" was taken for sums"));
    }
    assert_eq!(input("t", "test,goal\ntotal,4\ntotal,5\n").tests(), ["total = 1: 4 5"]);
    assert_eq!(input("t", "test,file,line\ntotal,a.c,4\n").tests(), ["total = 1: a.c:4"]);
}

#[test]
fn a_file_without_its_line_draws_a_warning() {
    let job = input("t", "test,file,line\na,a.c,\nb,a.c,5\nb,b.c,\n");
    assert_eq!(job.tests(), ["a = 1:", "b = 1: a.c:5"]);
    assert_eq!(job.warnings().matches("a file and no line").count(), 1);
}
