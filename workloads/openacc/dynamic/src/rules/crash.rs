//! The `crash` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "crash",
    summary: "The program was killed by a fault, or aborted.",
    explanation: "The finding gives the line and the region. The rest of the run is not checked.",
    faulty: r"int main(void) {
    int a[4] = {4, 2, 0, 1};
    #pragma acc parallel loop copy(a)
    for (int i = 0; i < 4; i++)
        a[i] = 8 / a[i]; // here
    return a[0] != 2;
}
",
    fix: "Mend any other error first, since a crash often follows from one.",
    fixed: r"int main(void) {
    int a[4] = {4, 2, 0, 1};
    #pragma acc parallel loop copy(a)
    for (int i = 0; i < 4; i++)
        a[i] = a[i] ? 8 / a[i] : 0;
    return a[0] != 2;
}
",
};
