//! `unpaired-enter-data`: data that is put on the device and never taken off.

use skerry_openacc_findings::{Finding, Rule};

use super::flow::{Ending, FaultKind, Spelling};
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "unpaired-enter-data",
    summary: "Data is put on the device and never taken off it.",
    explanation: "Each `enter data`, `acc_copyin` or `acc_create` needs an `exit data`, `acc_copyout` \
        or `acc_delete`. Without one the device's memory leaks, and once the host's memory is freed or \
        goes out of scope, whatever next gets that address seems to be present already. It is a \
        warning, given when a path reaches a `free`, the end of a local's function or the end of \
        `main`, and not when another unit or another name may hold the partner.",
    faulty: r"int main(void) {
    double a[100];
    #pragma acc enter data create(a) // here
    #pragma acc parallel loop present(a)
    for (int i = 0; i < 100; i++)
        a[i] = i;
    #pragma acc update self(a)
    return a[99] != 99;
}
",
    fix: "Add the `exit data` on every path, before the memory is freed, or use a `data` construct.",
    fixed: r"int main(void) {
    double a[100];
    #pragma acc enter data create(a)
    #pragma acc parallel loop present(a)
    for (int i = 0; i < 100; i++)
        a[i] = i;
    #pragma acc exit data copyout(a)
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for fault in context.faults() {
        let FaultKind::NeverExited { entered, end, ending } = &fault.kind else { continue };
        let name = &context.unit[fault.variable].name;
        let event = match ending {
            Ending::Freed => "it is freed",
            Ending::Replaced => "its name is given to other memory",
            Ending::Returned => "the function returns",
        };
        let exit = match entered.spelling {
            Spelling::Routine => "call `acc_delete` or `acc_copyout`".into(),
            _ => format!(
                "write `#pragma acc exit data delete({})`",
                context.unit.text_of(entered.item)
            ),
        };
        context
            .warning(&RULE, fault.at, format!("`{name}` is still on the device when {event}"))
            .variable(fault.variable)
            .note(*end, format!("{event} here"))
            .help(format!("{exit} before that"))
            .report(findings);
    }
}
