//! Tricky programs for the rules about directives and data. Each must draw exactly what the comments
//! at the ends of its lines say, such as `// error missing-wait`.

mod copies;
mod directives;
mod queues;
mod report;
mod sections;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use skerry_openacc_findings::Severity;
use skerry_openacc_source::Language;

/// The others are about loops, and have their own tests.
const RULES: &str = "not-checked invalid-directive missing-bounds missing-data-clause \
    wrong-data-clause section-too-large section-too-small device-memory unpaired-enter-data \
    unpaired-exit-data missing-wait missing-routine endless-recursion";

const PRELUDE: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <openacc.h>\n\
    #define EACH for (int i = 0; i < n; i++)\n#line 1\n";

fn expect_in(language: Language, programs: &[impl AsRef<str>]) {
    let mut failures = Vec::new();
    for program in programs.iter().map(AsRef::as_ref) {
        let comments = (1..).zip(program.lines()).filter_map(|(number, line)| {
            let comment = line.split_once("// ")?.1;
            Some(comment.split(", ").map(move |mark| (number, mark.to_owned())))
        });
        let expected: BTreeSet<(u32, String)> = comments.flatten().collect();
        let mut findings = support::findings(&format!("{PRELUDE}{program}\n"), language);
        findings.retain(|finding| RULES.split(' ').any(|rule| rule == finding.rule));
        let found = findings.iter().map(|finding| {
            let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
            (finding.place.line, format!("{severity} {}", finding.rule))
        });
        if found.collect::<BTreeSet<_>>() != expected {
            let lines = findings.iter().map(|it| {
                format!("{}: {:?} {}: {}\n", it.place.line, it.severity, it.rule, it.message)
            });
            failures.push(format!("{program}\ndrew\n{}", lines.collect::<String>()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Whole programs in C.
fn expect(programs: &[&str]) {
    expect_in(Language::C, programs);
}

/// Parts of a `main`, in both languages, that has `n`, two allocations of that length, and `s`.
fn expect_in_main(parts: &[&str]) {
    let start = "int main(int argc, char **argv) { int n = atoi(argv[1]); double s = 0; \
        double *a = (double *)calloc(n, 8), *b = (double *)malloc(n * sizeof(double));\n";
    let programs: Vec<_> = parts.iter().map(|part| format!("{start}{part}\n}}")).collect();
    expect_in(Language::C, &programs);
    expect_in(Language::Cxx, &programs);
}
