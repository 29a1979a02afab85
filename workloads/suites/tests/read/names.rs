//! Tests are found again under the names that each runner's JUnit XML gives them.

use skerry_suites::Naming;

use crate::support::{Job, database, input, junit, lcov};

/// A folder with a file for each name, covering lines 1, 2 and so on.
fn folder(names: &[&str]) -> Job {
    let add = |job: Job, (name, line)| job.input(&format!("cov/{name}.info"), lcov("", line));
    names.iter().zip(1..).fold(Job::default(), add)
}

/// Each test as `name = milliseconds`.
fn costs(job: &Job, naming: Naming) -> Vec<String> {
    let suite = job.suite();
    assert_eq!(suite.naming(), Some(naming));
    suite.tests.iter().map(|test| format!("{} = {}", test.name, test.cost)).collect()
}

#[test]
fn pytest_ids_are_mapped_forward() {
    let ids = [
        "t/a.b/test_c.py::K::L::test_p[x::y]",
        "t/a.b/test_c.py::test_p[\x1b.py]",
        "t/a.b/test_c.py::test_p[😀]",
        "README.md::README.md",
    ];
    let contexts = ids.map(|id| format!("{id}|run"));
    let coverage =
        database(&contexts.each_ref().map(String::as_str), "insert into arc values (1,1,1,2)");
    let cases = [
        ("t.a.b.test_c.K.L", "test_p[x::y]", "0.002", ""),
        ("t.a.b.test_c", "test_p[#x1B.py]", "0.003", ""),
        ("t.a.b.test_c", "test_p[😀]", "0.000", ""),
        ("README.md", "README.md", "0.004", ""),
        ("t.a.b.test_c.lower", "test_none", "0.005", ""),
        ("t.test_d.K", "test_skip", "0", "<skipped/>"),
        ("", "t.test_e", "0", "<skipped message='collection skipped'/>"),
    ];
    let mut expected: Vec<_> =
        ids.iter().zip([2, 3, 1, 4]).map(|(id, it)| format!("{id} = {it}")).collect();
    expected.extend(
        ["t/a.b/test_c.py::lower::test_none = 5", "t/test_d.py::K::test_skip = 1"].map(Into::into),
    );
    for suite in ["pytest", "renamed"] {
        let job = input("db", &coverage).costs("j", junit(suite, &cases));
        assert_eq!(costs(&job, Naming::Pytest), expected);
        assert_eq!(job.read().unwrap().1.unmeasured, 2);
        assert!(job.warnings().contains("That is normal"));
    }
}

#[test]
fn a_function_costs_the_sum_of_its_parameters() {
    let coverage =
        database(&["test_a.K.test_p", "test_a.test_q"], "insert into arc values (1,1,1,2)");
    let cases = [
        ("t.test_a.K", "test_p[1]", "0.002", ""),
        ("t.test_a.K", "test_p[2]", "0.003", ""),
        ("t.test_a", "test_q", "0.007", ""),
    ];
    let job = input("db", coverage).costs("j", junit("pytest", &cases));
    assert_eq!(
        costs(&job, Naming::Pytest),
        ["t/test_a.py::K::test_p = 5", "t/test_a.py::test_q = 7"]
    );
    assert_eq!(Vec::from_iter(job.suite().tests.iter().map(|it| it.has_cases)), [true, false]);
}

#[test]
fn lcov_tags_get_their_punctuation_back() {
    let cases = [("t.test_a", "test_p[1]", "0.002", ""), ("t.test_a", "test_p[-1]", "0.003", "")];
    let job = input("l", lcov("t_test_a_py__test_p__1_", 1) + &lcov("test_p_1_", 2));
    let job = job.costs("j", junit("pytest", &cases));
    assert_eq!(
        costs(&job, Naming::Pytest),
        ["t/test_a.py::test_p[-1] = 3", "t/test_a.py::test_p[1] = 2"]
    );

    let cases = [("t", "test_p[+1]", "1", ""), ("t", "test_p[-1]", "1", ""), ("t", "b", "1", "")];
    let job = input("l", lcov("test_p__1_", 1) + &lcov("b", 2)).costs("j", junit("pytest", &cases));
    job.fails_with(&["\"t.py::test_p[+1]\" or \"t.py::test_p[-1]\"", "a file a test"]);
}

#[test]
fn nextest_keeps_its_binary_ids() {
    let cases = [
        ("my-crate", "tests::a", "0.002", ""),
        ("my-crate::it", "a", "0.003", ""),
        ("@setup-script:db", "db", "9", ""),
    ];
    let report =
        format!("<testsuites name='nextest-run'>{}</testsuites>", junit("my-crate", &cases));
    let job = folder(&["tests__a", "my-crate::it/a"]).costs("j", &report);
    assert_eq!(costs(&job, Naming::Nextest), ["my-crate tests::a = 2", "my-crate::it a = 3"]);
    assert_eq!(job.suite().tests[1].address.as_ref().unwrap().group, "my-crate::it");
}

#[test]
fn surefire_by_method_or_by_class() {
    let a = [
        ("com.x.ATest", "adds(int, int)[1]", "0.002", ""),
        ("com.x.ATest", "adds(int, int)[2]", "1,000.003", ""),
        ("com.x.ATest", "plain", "0.004", "<flakyFailure/>"),
    ];
    let b = [("com.x.BTest", "one()", "0.01", ""), ("com.x.BTest", "two()", "0.02", "")];
    let job = folder(&["ATest.adds", "com.x.ATest#plain", "BTest"])
        .costs("TEST-A.xml", junit("com.x.ATest", &a))
        .costs("TEST-B.xml", junit("com.x.BTest", &b))
        .costs(
            "A.txt",
            "-----\nTest set: com.x.ATest\n-----\nTests run: 3, Failures: 0, Errors: 0\n",
        );
    let expected = ["com.x.ATest#adds = 1000005", "com.x.ATest#plain = 4", "com.x.BTest = 30"];
    assert_eq!(costs(&job, Naming::Jvm), expected);
    assert!(job.warnings().contains("passed over: \"A.txt\""));
}

#[test]
fn gradle_cases_without_a_method_are_shared_within_their_class() {
    let cases = [
        ("x.ATest", "plain()", "0.001", ""),
        ("x.ATest", "[1] a", "0.002", ""),
        ("x.ATest", "[1] a", "0.004", ""),
        ("x.ATest", "[2] b", "0.006", ""),
    ];
    let job = folder(&["ATest.plain", "ATest.p", "ATest#q"]).costs("j", junit("x.ATest", &cases));
    assert_eq!(costs(&job, Naming::Jvm), ["x.ATest#plain = 1", "x.ATest#p = 6", "x.ATest#q = 6"]);
    assert!(job.warnings().contains("share"));
}

#[test]
fn ctest_names_stand_alone() {
    let report = "<testsuite name='(empty)'><testcase name='a b' classname='a b' time='2' status='run'/>\
        <testcase name='x.y' classname='x.y' time='3' status='fail'/></testsuite>";
    let job = input("l", lcov("a_b", 1) + &lcov("x_y", 2)).costs("j", report).faults("j", report);
    assert_eq!(job.tests(), ["a b = 2.000 s: a.c:1", "x.y = 3.000 s: a.c:2 !j"]);
    assert_eq!(job.suite().naming(), Some(Naming::Ctest));
}

#[test]
fn go_keeps_its_packages_and_counts_a_subtest_once() {
    let p = [
        ("m.io/p", "TestA", "0.005", ""),
        ("m.io/p", "TestA/x_y", "0.004", ""),
        ("m.io/p", "TestB", "0.002", ""),
    ];
    let q = [("q", "TestA", "0.007", "")];
    let report = format!("<testsuites>{}{}</testsuites>", junit("m.io/p", &p), junit("m.io/q", &q));
    let job = folder(&["p/TestA", "p/TestB", "q/TestA"]).costs("j", &report);
    assert_eq!(
        costs(&job, Naming::Go),
        ["m.io/p TestA = 5", "m.io/p TestB = 2", "m.io/q TestA = 7"]
    );
    folder(&["TestA", "TestB"]).costs("j", &report).fails_with(&["cov/TestA.info", "m.io/q TestA"]);
}

#[test]
fn a_name_that_was_written_out_is_kept_and_never_matched_loosely() {
    let cases = [("Suite", "t1", "1", ""), ("Suite", "t-2", "1", "")];
    let job = |name| {
        input("c", format!("test,goal\nt1,1\n{name},2\n")).costs("j", junit("Suite", &cases))
    };
    assert_eq!(job("Suite.t-2").tests(), ["t1 = 1.000 s: 1", "Suite.t-2 = 1.000 s: 2"]);
    job("t_2").fails_with(&["no cost for 1 of", "\"t_2\"", "other names: \"Suite#t-2\""]);
}

#[test]
fn an_interrupted_run_is_told_of() {
    let names: Vec<String> = (0..30).map(|number| format!("t{number}")).collect();
    let cases: Vec<_> = names.iter().map(|name| ("", name.as_str(), "1", "")).collect();
    let warnings = |missing: [usize; 3]| {
        let rows = (0..30).filter(|it| !missing.contains(it)).map(|it| format!("t{it},1\n"));
        input("c", "test,goal\n".to_owned() + &rows.collect::<String>())
            .costs("j", junit("s", &cases))
            .warnings()
    };
    assert!(warnings([27, 28, 29]).contains("interrupted"));
    assert!(warnings([3, 11, 29]).contains("That is normal"));

    let cut = junit("pytest", &[("t", "a", "1", ""), ("", "", "0", "")]);
    assert!(
        input("c", "test,goal\nt.py::a,1\n").costs("j", cut).warnings().contains("interrupted")
    );
}

#[test]
fn a_go_test_of_the_top_package_is_what_the_deeper_ones_leave() {
    let packages = ["m.io/v2", "m.io/v2/calc", "m.io/v2/web/calc"];
    let suite =
        |(package, time)| junit(package, &["TestA", "TestB"].map(|name| (package, name, time, "")));
    let suites = String::from_iter(packages.into_iter().zip(["1", "2", "3"]).map(suite));
    let report = format!("<testsuites>{suites}</testsuites>");
    let job = folder(&["v2/TestA", "v2/calc/TestA", "v2/web/calc/TestA", "v2/web/calc/TestB"]);
    assert_eq!(
        costs(&job.costs("j", &report), Naming::Go)[..3],
        ["m.io/v2 TestA = 1000", "m.io/v2/calc TestA = 2000", "m.io/v2/web/calc TestA = 3000"]
    );
    let job = folder(&["TestA", "web/calc/TestA", "web/calc/TestB"]).costs("j", &report);
    job.fails_with(&["of \"m.io/v2 TestA\" or \"m.io/v2/calc TestA\". "]);
}

#[test]
fn gradle_display_names_and_repetitions_are_cases_without_a_method() {
    let cases = [
        ("x.ATest", "info(TestInfo)", "0.001", ""),
        ("x.ATest", "repetition 1 of 2", "0.002", ""),
        ("x.ATest", "repetition 2 of 2", "0.004", ""),
        ("x.ATest", "it adds, really #1", "0.006", ""),
        ("x.ATest", "in backticks()", "0.1", ""),
    ];
    let job = folder(&["ATest#info", "ATest#again", "ATest#named", "ATest#in backticks"])
        .costs("j", junit("x.ATest", &cases));
    assert_eq!(
        costs(&job, Naming::Jvm),
        [
            "x.ATest#info = 1",
            "x.ATest#again = 6",
            "x.ATest#named = 6",
            "x.ATest#in backticks = 100"
        ]
    );
    assert_eq!(job.read().unwrap().1.unmeasured, 0);
}

#[test]
fn the_group_that_xdist_adds_is_no_part_of_an_id() {
    let contexts = ["t.py::a@db|run", "t.py::p[x@y]@db|run", "t.py::p[a@b]|run"];
    let cases = ["a@db", "p[x@y]@db", "p[a@b]", "none@db"].map(|name| ("t", name, "0.002", ""));
    let job = input("db", database(&contexts, "insert into arc values (1,1,1,2)"))
        .costs("j", junit("pytest", &cases));
    assert_eq!(
        costs(&job, Naming::Pytest),
        ["t.py::a = 2", "t.py::p[x@y] = 2", "t.py::p[a@b] = 2", "t.py::none = 2"]
    );
}

#[test]
fn long_names_do_not_push_the_advice_out_of_a_warning() {
    let names = ["a", "b", "c", "d", "e"].map(|letter| letter.repeat(150));
    let cases = names.each_ref().map(|name| ("", name.as_str(), "1", ""));
    let job = input("c", format!("test,goal\n{},1\n", names[0])).costs("j", junit("s", &cases));
    let start = &job.warnings()[..250];
    assert!(start.contains("interrupted") && start.contains("tests.unmeasured"), "{start}");
}

#[test]
fn accents_match_however_they_are_stored() {
    let (one, two) = ("a\u{f1}adir", "an\u{303}adir");
    for (covered, listed) in [(one, two), (two, one)] {
        let job = input("t", format!("test,goal\n{covered},1\nb,2\n"))
            .costs("k", format!("test,cost\n{listed},3\nb,4\n"))
            .faults("f", format!("test,fault\n{listed},F\n"));
        assert_eq!(job.tests(), [format!("{covered} = 3: 1 !F"), "b = 4: 2".to_owned()]);
    }
    let job = folder(&[&format!("{two}-1"), "b"]);
    let job = job.costs("k", format!("test,cost\n{one}[1],3\nb,4\n"));
    assert!(job.tests().contains(&format!("{one}[1] = 3: a.c:1")), "{:?}", job.tests());
}
