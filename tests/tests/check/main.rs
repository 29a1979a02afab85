//! `coordinator check` and `coordinator launch`, through the real binary and the real gcc.

mod program;
mod project;

use std::process::Command;

use skerry_tests::{JobFolder, Outcome, Run};

/// Sums the squares below its argument, and prints that. With `-DFAULT` the sum is stale on a
/// device, which only a run shows.
const SQUARES: &str = r#"#include <stdio.h>
#include <stdlib.h>
#ifdef FAULT
#define KEEP copyin
#else
#define KEEP copy
#endif
static void square(int *a, int n) {
    #pragma acc parallel loop present(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] = i * i;
}
int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 4, sum = 0;
    int *a = (int *)calloc(n, sizeof *a);
    #pragma acc data KEEP(a[0:n])
    square(a, n);
    for (int i = 0; i < n; i++)
        sum += a[i];
    printf("sum=%d\n", sum);
    free(a);
    return n == 7 ? 7 : 0;
}
"#;

/// Reading shows its error, on line 5.
const CARRIED: &str = "int a[64];
int main(void) {
    #pragma acc parallel loop copy(a)
    for (int i = 1; i < 64; i++)
        a[i] = a[i - 1] + 1;
    return 0;
}
";

/// A command in the folder, with none of the user's compilers or checker settings.
fn isolated(mut command: Command, folder: &JobFolder) -> Command {
    command.current_dir(folder.path(""));
    for name in ["CC", "CXX", "CFLAGS", "CXXFLAGS", "MAKEFLAGS", "SKERRY_CHECK_OUTPUT"] {
        command.env_remove(name);
    }
    command
}

fn check(folder: &JobFolder, arguments: &[&str]) -> Outcome {
    isolated(folder.command(&["check"]), folder).args(arguments).run()
}

fn tool(folder: &JobFolder, program: &str, arguments: &[&str]) -> Outcome {
    isolated(Command::new(program), folder).args(arguments).run()
}

/// Asserts the exit status, and that standard output holds `words`.
#[track_caller]
fn prints(outcome: &Outcome, status: i32, words: &str) {
    assert_eq!(outcome.status, Some(status), "{outcome:#?}");
    assert!(outcome.stdout.contains(words), "expected {words:?} in {outcome:#?}");
}
