//! `missing-wait`: data that is used while queued work may still be at it.

use skerry_openacc_findings::{Finding, Rule};

use super::flow::{FaultKind, User};
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "missing-wait",
    summary: "Data is used while an `async` operation on it may still be running.",
    explanation: "An `async` operation, with its copies, is ordered only with the others on its queue. \
        Until a wait, the host may not read what it copies out or write what it copies in; no other \
        queue, and no operation without `async`, may share data with it if either writes; and the data \
        may not leave the device. It is an error when both are sure to reach the same elements and \
        the queues are known to differ, and a warning when a condition or the queue is in doubt. A \
        call into another unit is taken to wait.",
    faulty: r"int main(void) {
    double a[100];
    #pragma acc parallel loop copyout(a) async(1)
    for (int i = 0; i < 100; i++)
        a[i] = i;
    return a[99] != 99; // here
}
",
    fix: "Write `#pragma acc wait` before the use, give the later operation a `wait` clause, or put \
        both on one queue.",
    fixed: r"int main(void) {
    double a[100];
    #pragma acc parallel loop copyout(a) async(1)
    for (int i = 0; i < 100; i++)
        a[i] = i;
    #pragma acc wait(1)
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for fault in context.faults() {
        let FaultKind::Unwaited { operation, queue, user } = fault.kind else { continue };
        let name = &context.unit[fault.variable].name;
        let wait = queue.map_or("wait".into(), |queue| format!("wait({queue})"));
        let (event, help) = match user {
            User::Host => (
                format!("the host uses `{name}`"),
                format!("write `#pragma acc {wait}` before this"),
            ),
            User::Synchronous => (
                format!("an operation without `async` uses `{name}`"),
                format!("write `#pragma acc {wait}` before this"),
            ),
            User::OtherQueue => (
                format!("another queue uses `{name}`"),
                format!("add `{wait}` here, or use one queue"),
            ),
            User::Unmapping => (
                format!("`{name}` leaves the device"),
                format!("write `#pragma acc {wait}` before its data region ends"),
            ),
        };
        let message = format!("{event} while an `async` operation on it may still be running");
        context
            .finding(&RULE, fault.severity(), fault.at, message)
            .variable(fault.variable)
            .note(operation, "it is queued here, and nothing waits for it")
            .help(help)
            .report(findings);
    }
}
