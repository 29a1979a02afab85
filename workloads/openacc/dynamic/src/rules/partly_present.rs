//! The `partly-present` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "partly-present",
    summary: "A clause names a section of which only a part is on the device.",
    explanation: "A mapping cannot grow, so a real program stops.",
    faulty: r"static void clear(double *a, int n) {
    #pragma acc parallel loop copyout(a[0:n]) // here
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

int main(void) {
    double a[8];
    #pragma acc data copyout(a[0:4])
    clear(a, 8);
    return a[0] != 0;
}
",
    fix: "Map the whole section the first time.",
    fixed: r"static void clear(double *a, int n) {
    #pragma acc parallel loop copyout(a[0:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}

int main(void) {
    double a[8];
    #pragma acc data copyout(a[0:8])
    clear(a, 8);
    return a[0] != 0;
}
",
};
