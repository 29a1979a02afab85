//! The static report, and the wording of findings.

use skerry_openacc_rules::describe;
use skerry_openacc_source::Language;

use crate::support::{findings, parse};

#[test]
fn each_variable_of_a_region_is_described() {
    let program = "void f(int n, float *a, float *p, double m[4][5]) {
        int i; double sum = 0, t;
        #pragma acc data copyin(a[0:n])
        #pragma acc parallel
        #pragma acc loop private(t) reduction(+:sum)
        for (i = 0; i < n; i++) { int own = i; t = a[own]; p[i] = t; sum += m[0][0]; }
    }";
    let [region] = &describe(&parse(program, Language::C))[..] else { panic!("one region") };
    assert_eq!((region.place.line, &*region.directive, &*region.function), (4, "parallel", "f"));
    let mut rows: Vec<_> = (region.variables.iter())
        .map(|it| (&*it.name, &*it.ty, &*it.attribute, it.section.as_deref(), it.read, it.written))
        .collect();
    rows.sort_unstable();
    assert_eq!(
        rows,
        [
            ("a", "float *", "copyin", Some("a[0:n]"), true, false),
            ("i", "int32", "loop index", None, true, true),
            ("m", "double[4][5]", "implicit copy", None, true, false),
            ("n", "int32", "implicit firstprivate", None, true, false),
            ("p", "float *", "pointer in no clause", None, false, true),
            ("sum", "double", "implicit copy", None, true, true),
            ("t", "double", "private", None, true, true),
        ]
    );
}

#[test]
fn the_section_to_write_comes_from_the_loops() {
    let program = "#include <stdlib.h>
    void f(int n, int m, double *out) {
        double *a = calloc(n * m + 1, 8);
        #pragma acc parallel loop collapse(2)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++) out[i * m + j] = a[i * m + j + 1] - a[i * m + j];
    }";
    let found = findings(program, Language::C);
    let help: Vec<_> = found.iter().filter_map(|finding| finding.help.as_deref()).collect();
    assert_eq!(help, ["add `copyin(a[0:n*m+1])` to the region"]);
}
