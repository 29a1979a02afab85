//! The `serial-region` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "serial-region",
    summary: "A prediction that a region would run on one thread.",
    explanation: "In this run every loop of a `kernels` region carried a dependence, or the region had \
        one gang and only gang loops. What a compiler does may differ, so it is a warning.",
    faulty: r"static void clear(double *a, int n, int gangs) {
    #pragma acc parallel loop gang num_gangs(gangs) copyout(a[0:n]) // here
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

int main(void) {
    double a[64];
    clear(a, 64, 64 / 128 + 1);
    return a[0] != 0;
}
",
    fix: "Give the region more parallelism, or write `serial` if it is meant.",
    fixed: r"static void clear(double *a, int n, int gangs) {
    #pragma acc parallel loop gang vector num_gangs(gangs) copyout(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

int main(void) {
    double a[64];
    clear(a, 64, 64 / 128 + 1);
    return a[0] != 0;
}
",
};
