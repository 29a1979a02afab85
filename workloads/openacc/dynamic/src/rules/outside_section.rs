//! The `outside-section` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "outside-section",
    summary: "The device touches an element beyond the section that is mapped.",
    explanation: "On a real device that address belongs to other data, or to none.",
    faulty: r"int main(void) {
    int from[4] = {0, 2, 4, 6};
    double a[8] = {0}, b[4];
    #pragma acc parallel loop copyin(from, a[0:4]) copyout(b)
    for (int i = 0; i < 4; i++)
        b[i] = a[from[i]]; // here
    return b[0] != 0;
}
",
    fix: "Widen the section, or correct the subscript.",
    fixed: r"int main(void) {
    int from[4] = {0, 2, 4, 6};
    double a[8] = {0}, b[4];
    #pragma acc parallel loop copyin(from, a[0:8]) copyout(b)
    for (int i = 0; i < 4; i++)
        b[i] = a[from[i]];
    return b[0] != 0;
}
",
};
