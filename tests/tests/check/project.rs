//! Whole builds, through the launcher.

use skerry_tests::{JobFolder, coordinator};

use crate::{CARRIED, SQUARES, check, prints, tool};

const MAKEFILE: &str = "all: squares carried
squares: squares.o libextra.so
\t$(CC) -fopenacc @objects -L. -lextra -Wl,-rpath,'$$ORIGIN' -o $@
squares.o: squares.c
\t$(CC) -fopenacc -O2 -include setting.h -MMD -c squares.c
libextra.so: extra.txt
\t$(CC) -shared -fPIC -x c extra.txt -o $@
carried: carried.c
\t$(CC) -acc carried.c -o $@
-include squares.d
";

fn binary() -> String {
    coordinator().get_program().to_str().unwrap().to_owned()
}

#[test]
fn make_builds_programs_that_check_themselves_and_stale_results_go() {
    let folder = JobFolder::empty();
    folder.write("Makefile", MAKEFILE);
    folder.write("objects", "squares.o");
    folder.write("squares.c", SQUARES);
    folder.write("setting.h", "#define FAULT\n");
    folder.write("extra.txt", "int extra(void) { return 1; }\n");
    folder.write("carried.c", CARRIED);
    let compiler = format!("CC='{}' launch --output \"it's here\" gcc", binary());
    let make = || tool(&folder, "make", &["-j3", &compiler]);
    let collect = || check(&folder, &["--collect", "it's here"]);
    collect().fails(2, "holds no results");

    make().succeeds_saying("carried.c:5");
    assert!(folder.read("squares.d").starts_with("squares.o: squares.c"));
    prints(&collect(), 1, "in 3 files. Nothing was run.");
    assert_eq!(tool(&folder, "./squares", &[]).fails(1, "squares.c:19").stdout, "sum=0\n");
    assert!(folder.read("it's here/dynamic.txt").contains("squares.c:19"));
    prints(&collect(), 1, "--> squares.c:19");

    folder.write("setting.h", "");
    folder.write("carried.c", CARRIED.replace("i - 1", "i"));
    prints(&collect(), 1, "changed since it was built");
    make().succeeds();
    for _ in 0..2 {
        let outcome = tool(&folder, "./squares", &["7"]);
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(7), "sum=91\n", ""));
    }
    prints(&collect(), 0, "No findings in 3 files and 1 run.");
    assert!(folder.read("it's here/history.log").starts_with("== run 1: squares 7\n"));

    folder.write("carried.c", "int main(void) { return missing; }\n");
    make().fails(2, "undeclared");
    prints(&collect(), 2, "does not compile");
}

#[test]
fn findings_outlast_a_generated_source_but_not_an_edit_of_their_header() {
    let folder = JobFolder::empty();
    let collect = || check(&folder, &["--collect", "reports"]);
    folder.write("loop.h", CARRIED);
    folder.write("made.c", "#include \"loop.h\"\n");
    tool(&folder, &binary(), &["launch", "--output", "reports", "gcc", "-c", "made.c"]).succeeds();
    folder.write("loop.h", CARRIED.replace("i - 1", "i"));
    prints(&collect(), 2, "changed since it was built");
    folder.write("loop.h", CARRIED);
    std::fs::remove_file(folder.path("made.c")).unwrap();
    prints(&collect(), 1, "loop.h:5");
    std::fs::remove_file(folder.path("made.o")).unwrap();
    collect().fails(2, "holds no results");
}

#[test]
fn other_commands_pass_through_and_fortran_is_compiled_with_a_warning() {
    let folder = JobFolder::empty();
    folder.write("a.c", "int n = N;\n");
    folder.write("a.f90", "end\n");
    let launch = |arguments: &[&str]| tool(&folder, &binary(), &[&["launch"], arguments].concat());
    prints(&launch(&["gcc", "--version"]), 0, "Free Software Foundation");
    prints(&launch(&["gcc", "-E", "-acc", "-DN=3", "a.c"]), 0, "int n = 3;");
    assert!(!folder.path("skerry-check").exists());
    launch(&["--output", ".", "gcc", "-c", "a.c"]).fails(2, "is not empty");
    launch(&["echo", "-c", "a.c"]).fails(2, "is not gcc");

    // `echo` shows what a Fortran compiler would be given.
    let outcome = launch(&["echo", "-acc", "-c", "a.f90"]).succeeds_saying("it is Fortran");
    assert_eq!(outcome.stdout, "-acc -c a.f90\n");
    prints(&check(&folder, &["--collect", "."]), 2, "`a.f90` was not checked");
}

#[test]
fn ctest_fails_while_the_example_has_its_fault() {
    let folder = JobFolder::empty();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/openacc-cmake");
    let launchers = ["C_COMPILER", "CXX_COMPILER", "C_LINKER", "CXX_LINKER"]
        .map(|step| format!("-DCMAKE_{step}_LAUNCHER={};launch", binary()));
    let build_and_test = |fault| {
        let mut arguments = vec!["-S", example, "-B", "build", fault];
        arguments.extend(launchers.iter().map(String::as_str));
        tool(&folder, "cmake", &arguments).succeeds();
        tool(&folder, "cmake", &["--build", "build", "-j2"]).succeeds();
        tool(&folder, "ctest", &["--test-dir", "build", "--output-on-failure"])
    };
    let collect = || check(&folder, &["--collect", "build", "--json"]);

    let tests = build_and_test("-DHEAT_FAULT=ON");
    assert!(tests.stdout.contains("1 tests failed out of 2"), "{tests:#?}");
    assert!(tests.stdout.contains("test_spread.c:7"), "{tests:#?}");
    collect().fails(1, "3 files and 2 runs");

    build_and_test("-DHEAT_FAULT=OFF").succeeds();
    collect().succeeds_saying("No findings in 3 files and 2 runs.");
}
