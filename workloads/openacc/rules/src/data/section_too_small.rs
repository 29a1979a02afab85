//! `section-too-small`: an access outside the section that is on the device.

use skerry_openacc_findings::{Finding, Rule};

use super::flow::FaultKind;
use super::footprint::{Interval, hull};
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "section-too-small",
    summary: "A region reaches elements outside the section that is on the device.",
    explanation: "Only the section is allocated on the device, so any other element is some other \
        data's memory. The subscripts are compared with the section over the whole range of the \
        loops, with sizes such as `n` taken to be 2 or more. It is an error when the access is \
        unconditional and nothing can have mapped a larger section. An access under a condition, or \
        with a subscript that is not linear in the loops' indices, is left to the run.",
    faulty: r"int main(void) {
    double a[101] = {0}, b[100];
    #pragma acc parallel loop copyin(a[0:100]) copyout(b)
    for (int i = 0; i < 100; i++)
        b[i] = a[i + 1] - a[i]; // here
    return b[99] != 0;
}
",
    fix: "Widen the section to all that the loops reach, or mend the loop's bounds.",
    fixed: r"int main(void) {
    double a[101] = {0}, b[100];
    #pragma acc parallel loop copyin(a[0:101]) copyout(b)
    for (int i = 0; i < 100; i++)
        b[i] = a[i + 1] - a[i];
    return b[99] != 0;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    let span = |it: &Interval| format!("{} to {}", context.show(&it.first), context.show(&it.last));
    for fault in context.faults() {
        let FaultKind::OutsideSection { mapped, reached, section } = &fault.kind else { continue };
        let (access, clause) = (context.unit.text_of(fault.at), context.show_site(mapped));
        let message = format!(
            "`{access}` reaches elements {}, but only {} are on the device",
            span(reached),
            span(section)
        );
        let needed = hull([reached, section].map(|it| Some(it.clone())).into_iter());
        let needed = needed.as_ref().unwrap_or(reached);
        let [first, length] =
            [&needed.first, &needed.length().unwrap_or_default()].map(|it| context.show(it));
        context
            .finding(&RULE, fault.severity(), fault.at, message)
            .variable(fault.variable)
            .note(mapped.directive, format!("{clause} maps it"))
            .help(format!("widen the range to `[{first}:{length}]`, or narrow the loop"))
            .report(findings);
    }
}
