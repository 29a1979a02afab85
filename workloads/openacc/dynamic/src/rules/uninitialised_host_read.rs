//! The `uninitialised-host-read` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "uninitialised-host-read",
    summary: "The host reads what was copied from device memory that was never written.",
    explanation: "`copyout` copies all of its section, so the elements that the device left alone \
        overwrite the host's with garbage.",
    faulty: r"int main(void) {
    double a[4] = {1, 1, 1, 1};
    #pragma acc parallel loop copyout(a)
    for (int i = 1; i < 4; i++)
        a[i] = i;
    return a[0] != 1; // here
}
",
    fix: "Use `copy`, or name only the elements that the device writes.",
    fixed: r"int main(void) {
    double a[4] = {1, 1, 1, 1};
    #pragma acc parallel loop copyout(a[1:3])
    for (int i = 1; i < 4; i++)
        a[i] = i;
    return a[0] != 1;
}
",
};
