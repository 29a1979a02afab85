//! The `not-present` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "not-present",
    summary: "Data that must be on the device is not.",
    explanation: "`present`, `default(present)`, `update` and `use_device` stop a real program when \
        their data is absent. The run goes on as if the clause were a `copy`.",
    faulty: r"static void clear(double *a, int n) {
    #pragma acc parallel loop present(a[0:n]) // here
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

int main(void) {
    double a[4] = {1, 2, 3, 4};
    clear(a, 4);
    return a[3] != 0;
}
",
    fix: "Put the data on the device first, with a `data` region or `enter data`.",
    fixed: r"static void clear(double *a, int n) {
    #pragma acc parallel loop present(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

int main(void) {
    double a[4] = {1, 2, 3, 4};
    #pragma acc data copyout(a)
    clear(a, 4);
    return a[3] != 0;
}
",
};
