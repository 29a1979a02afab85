//! The rule `false-independent`.

use skerry_openacc_findings::{Finding, Rule};

use super::Analysis;
use super::conflicts::Fault;
use super::loop_carried_dependence::dependence;

pub(super) const RULE: Rule = Rule {
    name: "false-independent",
    summary: "A loop is marked `independent`, but its iterations depend on each other.",
    explanation: "`independent` turns the compiler's own test off, so the loop runs in parallel \
        whatever it does. The dependence is found, and is an error or a warning, as for \
        `loop-carried-dependence`.",
    faulty: r"int main(void) {
    int a[100] = {0};
    #pragma acc kernels loop independent copy(a)
    for (int i = 2; i < 100; i++)
        a[i] = a[i - 2] + 2; // here
    return a[98] != 98;
}
",
    fix: "Remove the dependence, or write `seq` in place of `independent`.",
    fixed: r"int main(void) {
    int a[100] = {0};
    #pragma acc kernels loop seq copy(a)
    for (int i = 2; i < 100; i++)
        a[i] = a[i - 2] + 2;
    return a[98] != 98;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for conflict in analysis.conflicts().iter().filter(|it| it.clash.fault == Fault::Dependence) {
        if conflict.construct.is_asserted() {
            let help = "write `seq` in place of `independent`, or remove the dependence";
            dependence(&RULE, conflict).help(help).report(findings);
        }
    }
}
