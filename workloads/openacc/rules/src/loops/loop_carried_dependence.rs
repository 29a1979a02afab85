//! The rule `loop-carried-dependence`.

use skerry_openacc_findings::{Finding, Rule};

use super::Analysis;
use super::conflicts::{Conflict, Fault};
use crate::context::Draft;

pub(super) const RULE: Rule = Rule {
    name: "loop-carried-dependence",
    summary: "An iteration of a parallel loop uses what another one writes.",
    explanation: "In a `parallel` construct or a routine, `loop` promises that the iterations are \
        independent, and the compiler does not check. If one reads an element that another writes, \
        the result depends on which runs first.\n\n\
        It is an error when two such iterations are shown to exist, and a warning when that rests \
        on the data or on the loop's being long. Subscripts read from arrays, and pointers that \
        may overlap, are left to the run.",
    faulty: r"int main(void) {
    int a[100] = {0};
    #pragma acc parallel loop copy(a)
    for (int i = 1; i < 100; i++)
        a[i] = a[i - 1] + 1; // here
    return a[99] != 99;
}
",
    fix: "Work each element out from values that the loop does not change, writing to a second \
        array if need be. Failing that, mark the loop `seq`.",
    fixed: r"int main(void) {
    int a[100] = {0};
    #pragma acc parallel loop copy(a)
    for (int i = 1; i < 100; i++)
        a[i] = a[0] + i;
    return a[99] != 99;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for conflict in analysis.conflicts().iter().filter(|it| it.clash.fault == Fault::Dependence) {
        if !conflict.construct.is_asserted() {
            let help = "mark the loop `seq`, or read only values that it does not change";
            dependence(&RULE, conflict).help(help).report(findings);
        }
    }
}

/// The wording that `false-independent` shares.
pub(super) fn dependence<'k>(rule: &Rule, conflict: &Conflict<'k>) -> Draft<'k> {
    let clash = &conflict.clash;
    let (read, write, write_first) = if clash.other.reads() {
        (clash.other, clash.write, clash.write_first)
    } else {
        (clash.write, clash.other, !clash.write_first)
    };
    let (verb, side) = if write_first { ("wrote", "earlier") } else { ("overwrites", "later") };
    let (used, stored) = (conflict.quote(read), conflict.quote(write));
    let reads = if clash.meeting.certain { "reads" } else { "may read" };
    let when = match clash.meeting.distance {
        Some(1) => format!("1 iteration {side}"),
        Some(distance) => format!("{distance} iterations {side}"),
        None => "in another iteration".into(),
    };
    let message = if read.path.is_empty() {
        format!("`{used}` carries a value from one iteration to the next")
    } else {
        format!("`{used}` {reads} the element that `{stored}` {verb} {when}")
    };
    conflict.draft(rule, read, message).note(write.span, format!("`{stored}` is written here"))
}
