//! `unpaired-exit-data`: data that is taken off the device without having been put there.

use skerry_openacc_findings::{Finding, Rule};

use super::flow::FaultKind;
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "unpaired-exit-data",
    summary: "An `exit data` names data that no `enter data` has put on the device.",
    explanation: "`exit data`, `acc_copyout` and `acc_delete` undo an `enter data`, `acc_copyin` or \
        `acc_create`. With none to undo they do nothing, so nothing is copied back, and some run-times \
        stop the program. They do not undo a `data` construct. It is a warning, and is not given when \
        another unit or another name may hold the partner.",
    faulty: r"int main(void) {
    double a[100];
    #pragma acc parallel loop
    for (int i = 0; i < 100; i++)
        a[i] = i;
    #pragma acc exit data copyout(a) // here
    return a[99] != 99;
}
",
    fix: "Add the missing `enter data`, or remove the `exit data`.",
    fixed: r"int main(void) {
    double a[100];
    #pragma acc enter data create(a)
    #pragma acc parallel loop
    for (int i = 0; i < 100; i++)
        a[i] = i;
    #pragma acc exit data copyout(a)
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for fault in context.faults() {
        let FaultKind::NeverEntered { exit } = &fault.kind else { continue };
        let (name, clause) = (&context.unit[fault.variable].name, context.show_site(exit));
        context
            .warning(&RULE, fault.at, format!("{clause} has no `enter data` of `{name}` to undo"))
            .variable(fault.variable)
            .help(format!("put `{name}` on the device with `enter data` first, or remove it here"))
            .report(findings);
    }
}
