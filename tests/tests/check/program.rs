//! Checks of one program.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use skerry_tests::{JobFolder, Run, result_files, wait_until};

use crate::{CARRIED, SQUARES, check, isolated, prints, tool};

fn folder_with(name: &str, source: impl AsRef<[u8]>) -> JobFolder {
    let folder = JobFolder::empty();
    folder.write(name, source);
    folder
}

#[test]
fn a_correct_program_passes_whatever_its_own_status_and_leaves_nothing_behind() {
    let folder = folder_with("squares.c", SQUARES);
    let outcome = check(&folder, &["squares.c", "--json", "--args", "5", "--args", "7"]);
    let outcome = outcome.succeeds_saying("`squares 7` itself exited with status 7");
    assert_eq!(outcome.stdout, "{\"findings\":[]}\n");
    assert!(outcome.stderr.contains("sum=91") && !outcome.stderr.contains("sum=30"), "{outcome:?}");
    assert_eq!(Vec::from_iter(result_files(&folder.path("")).into_keys()), ["squares.c"]);
}

#[test]
fn an_error_is_shown_as_text_as_json_and_as_sarif_until_a_comment_allows_it() {
    let windows = format!("\u{feff}{}", CARRIED.replace('\n', "\r\n"));
    let folder = folder_with("-my file.c", [windows.as_bytes(), b"/* caf\xe9 */"].concat());
    let check = |flags: &[&str]| check(&folder, &[&["./-my file.c"], flags].concat());
    prints(&check(&["--static"]), 1, "5 |         a[i] = a[i - 1] + 1;\n");
    let ran = check(&["--json"]).fails(1, "and 1 run").json();
    assert!(ran["findings"].as_array().unwrap().iter().all(|it| it["file"] == "./-my file.c"));

    let json = check(&["--json", "--static"]).fails(1, "1 error").json();
    let finding = &json["findings"][0];
    let (rule, message) = (&finding["rule"], &finding["message"]);
    let expected = json!({"rule": rule, "severity": "error", "file": "./-my file.c", "line": 5, "message": message});
    assert_eq!(json, json!({ "findings": [expected] }));

    let rule = rule.as_str().unwrap();
    prints(&crate::check(&folder, &["--explain", rule]), 0, "// here");
    let comment = format!("    // skerry: allow({rule}, not-cheked)\n    #pragma");
    folder.write("-my file.c", CARRIED.replace("    #pragma", &comment));
    let sarif = check(&["--sarif", "--static"]).succeeds_saying("1 warning (1 silenced)").json();
    let results = &sarif["runs"][0]["results"];
    assert_eq!(
        (&results[0]["ruleId"], &results[1]["ruleId"]),
        (&json!("unknown-rule"), &json!(rule))
    );
    assert_eq!(results[1]["suppressions"][0]["kind"], "inSource");
}

#[test]
fn the_outputs_are_written_and_the_instrumented_source_is_still_the_plain_program() {
    let folder = folder_with("src/squares.c", SQUARES);
    check(&folder, &["src/squares.c", "--output", "src"]).fails(2, "is not empty");
    let flags = ["--", "-DFAULT", "-acc=gpu", "-Minfo=accel", "-O3", "-Werror"];
    let outcome = check(&folder, &[&["src/squares.c", "--output", "out"], &flags[..]].concat());
    prints(&outcome, 1, "--> src/squares.c:19");
    assert!(folder.read("out/static.txt").contains("`parallel loop` in `square`"));
    assert!(folder.read("out/dynamic.txt").contains("src/squares.c:19"));
    assert!(folder.read("out/history.log").contains("squares.c:16"));
    let read = |name| serde_json::from_str::<Value>(&folder.read(name)).unwrap();
    assert_eq!(read("out/dynamic.json")["findings"][0]["variable"], "a");
    assert_eq!(read("out/static.json")["files"][0]["regions"][0]["place"]["line"], 9);
    assert_eq!(folder.read("out/stdout.txt"), "sum=0\n");

    check(&folder, &["src/squares.c", "--output", "out"]).succeeds();
    tool(&folder, "gcc", &["-fopenacc", "out/instrumented/src/squares.c", "-o", "plain"])
        .succeeds();
    assert_eq!(tool(&folder, "./plain", &[]).succeeds().stdout, "sum=14\n");
    assert_eq!(folder.read("out/stdout.txt"), "sum=14\n");

    check(&folder, &["src/squares.c", "--output", "out", "--static"]).succeeds();
    let names = Vec::from_iter(result_files(&folder.path("out")).into_keys());
    assert_eq!(names, ["findings.sarif", "static.json", "static.txt"]);
}

#[test]
fn what_cannot_be_checked_is_never_called_clean() {
    let folder = folder_with("a.F90", "program a\n!$acc parallel\nend program\n");
    folder.write("broken.c", "int main(void) {\n    return missing;\n}\n");
    folder.write("lacking.c", "\n#include \"gone.h\"\n");
    folder.write("wide.c", Vec::from_iter(CARRIED.bytes().flat_map(|byte| [byte, 0])));
    folder.write("library.c", "int f(void) { return 0; }\n");
    folder.write("killed.c", "#include <signal.h>\nint main(void) { raise(SIGKILL); }\n");
    for (file, status, line, cause) in [
        ("a.F90", 2, 1, "Fortran"),
        ("absent.c", 2, 1, "no such file"),
        ("broken.c", 2, 2, "'missing' undeclared"),
        ("lacking.c", 2, 2, "gone.h"),
        ("wide.c", 2, 1, "UTF-16"),
        ("library.c", 3, 1, "no `main`"),
        ("killed.c", 3, 2, "signal 9"),
    ] {
        let json = check(&folder, &[file, "--json"]).fails(status, "was not checked").json();
        let finding = &json["findings"][0];
        assert_eq!((&finding["rule"], &finding["line"]), (&json!("not-checked"), &json!(line)));
        assert!(finding["message"].as_str().unwrap().contains(cause), "{json}");
    }
    prints(&check(&folder, &["broken.c", "--static"]), 2, "does not compile");
    prints(&check(&folder, &["library.c", "--static"]), 0, "no OpenACC directives");
    check(&folder, &["library.c", "--compiler", "true"]).fails(2, "is not gcc");
    check(&folder, &["library.c", "--compiler", "./no-gcc"]).fails(2, "was not found");
}

#[test]
fn a_program_whose_data_fits_no_machine_is_not_run() {
    let huge = CARRIED.replace("a[64]", "a[1L << 44]").replace("i - 1", "i");
    let outcome = check(&folder_with("huge.c", huge), &["huge.c"]);
    prints(&outcome, 3, "[device-memory]");
    prints(&outcome, 3, "would not fit in memory here");
}

#[test]
fn c_and_cxx_and_an_object_file_make_one_program_that_reads_its_input() {
    let main = "#include <iostream>\nextern \"C\" int root(int), twice(int);\n\
                int main() { int n; std::cin >> n; return twice(root(n)); }\n";
    let folder = folder_with("main.cpp", main);
    folder.write("root.c", "#include <math.h>\nint root(int new) { return sqrt(new); }\n");
    folder.write("twice.c", "int twice(int n) { return 2 * n; }\n");
    folder.write("input", "81");
    tool(&folder, "gcc", &["-c", "twice.c"]).succeeds();
    let outcome = check(&folder, &["main.cpp", "root.c", "twice.o", "--stdin", "input"]);
    prints(&outcome, 0, "exited with status 18");
}

#[test]
fn compile_commands_give_each_file_its_flags() {
    let folder = folder_with("src/a.c", format!("#include \"on.h\"\n#if ON\n{CARRIED}#endif\n"));
    folder.write("src/b.c", format!("#if B == 2\n{CARRIED}#endif\n"));
    folder.write("my include/on.h", "#define ON 1\n");
    folder.write("build/flags.rsp", "-DB=2");
    let directory = folder.path("build");
    let entries = json!([
        {"directory": directory, "file": "../src/a.c",
         "command": "nvc -acc -fno-such-flag \"-I../my include\" -MD -o a.o -c ../src/a.c"},
        {"directory": directory, "file": folder.path("src/b.c"),
         "arguments": ["ccache", "gcc", "@flags.rsp", "-c", folder.path("src/b.c")]},
    ]);
    folder.write("build/compile_commands.json", entries.to_string());
    let places = |arguments: &[&str]| {
        let json =
            check(&folder, &[arguments, &["--json"]].concat()).fails(1, "-fno-such-flag").json();
        let findings = json["findings"].as_array().unwrap().iter();
        BTreeSet::from_iter(
            findings.map(|it| format!("{}:{}", it["file"].as_str().unwrap(), it["line"])),
        )
    };
    assert_eq!(Vec::from_iter(places(&["src/a.c"])), ["src/a.c:7"]);
    assert_eq!(Vec::from_iter(places(&["-p", "build"])), ["src/a.c:7", "src/b.c:6"]);
    assert_eq!(result_files(&directory).len(), 2);
    check(&folder, &["-p", "src"]).fails(2, "there is no compile_commands.json");
}

#[test]
fn ctrl_c_ends_the_program_and_removes_its_build() {
    let waits = r#"#include <stdio.h>
#include <unistd.h>
int main(void) {
    FILE *file = fopen("pid", "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    pause();
}"#;
    let folder = folder_with("waits.c", waits);
    std::fs::create_dir(folder.path("tmp")).unwrap();
    let mut command = isolated(folder.command(&["check", "waits.c", "--timeout", "600"]), &folder);
    let process = command.env("TMPDIR", folder.path("tmp")).start();
    let written =
        || std::fs::read_to_string(folder.path("pid")).ok().filter(|it| it.ends_with('\n'));
    let pid = wait_until("the program has started", written);
    process.interrupt().fails(130, "interrupted");
    assert!(!std::path::Path::new(&format!("/proc/{}", pid.trim())).exists());
    assert!(result_files(&folder.path("tmp")).is_empty());
}
