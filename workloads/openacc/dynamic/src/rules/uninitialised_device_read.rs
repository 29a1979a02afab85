//! The `uninitialised-device-read` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "uninitialised-device-read",
    summary: "The device reads memory that nothing has filled.",
    explanation: "`create`, `copyout` and `acc_malloc` allocate memory and copy nothing into it.",
    faulty: r"static void add_one(double *a, int n) {
    #pragma acc parallel loop present(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] += 1; // here
}

int main(void) {
    double a[4] = {1, 2, 3, 4};
    #pragma acc data copyout(a)
    add_one(a, 4);
    return a[3] != 5;
}
",
    fix: "Write `copy` for `copyout`, or `copyin` for `create`.",
    fixed: r"static void add_one(double *a, int n) {
    #pragma acc parallel loop present(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] += 1;
}

int main(void) {
    double a[4] = {1, 2, 3, 4};
    #pragma acc data copy(a)
    add_one(a, 4);
    return a[3] != 5;
}
",
};
