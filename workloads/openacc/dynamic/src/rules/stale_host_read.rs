//! The `stale-host-read` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "stale-host-read",
    summary: "The host reads a value that the device has since changed.",
    explanation: "The two sides have their own copies, and a write to one does not reach the other. A \
        read of a value that is the same on both is not reported. It is a warning in a \
        program that first tests whether memory is separate, since such a program may mean \
        it, and where an `update device` overwrote the device's newer value.",
    faulty: r"static void twice(double *a, int n) {
    #pragma acc parallel loop copyin(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] *= 2;
}

int main(void) {
    double a[4] = {1, 2, 3, 4};
    twice(a, 4);
    return a[3] != 8; // here
}
",
    fix: "Copy the data out where its region ends, or add `update self` before the read.",
    fixed: r"static void twice(double *a, int n) {
    #pragma acc parallel loop copy(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] *= 2;
}

int main(void) {
    double a[4] = {1, 2, 3, 4};
    twice(a, 4);
    return a[3] != 8;
}
",
};
