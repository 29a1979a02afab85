//! The `stale-device-read` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "stale-device-read",
    summary: "The device reads a value that the host has since changed.",
    explanation: "A data clause copies nothing if the data is present already, so a write on the host \
        needs an `update device`. The rule also covers results that one region drops and a \
        later one copies in again. It is a warning where an `update device` overwrote the \
        device's newer value, which may be meant.",
    faulty: r"static double total(const double *a, int n) {
    double sum = 0;
    #pragma acc parallel loop copyin(a[0:n]) reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += a[i]; // here
    return sum;
}

int main(void) {
    double a[4] = {1, 2, 3, 4}, sum;
    #pragma acc data copyin(a)
    {
        a[0] = 11;
        sum = total(a, 4);
    }
    return sum != 20;
}
",
    fix: "Add `update device` after the host's write.",
    fixed: r"static double total(const double *a, int n) {
    double sum = 0;
    #pragma acc parallel loop copyin(a[0:n]) reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

int main(void) {
    double a[4] = {1, 2, 3, 4}, sum;
    #pragma acc data copyin(a)
    {
        a[0] = 11;
        #pragma acc update device(a[0:1])
        sum = total(a, 4);
    }
    return sum != 20;
}
",
};
