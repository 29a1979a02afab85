//! The rule `read-write-race`.

use skerry_openacc_findings::{Finding, Rule};

use super::Analysis;
use super::conflicts::Fault;

pub(super) const RULE: Rule = Rule {
    name: "read-write-race",
    summary: "One iteration reads an element while another may be writing it.",
    explanation: "Iterations meet on one element when its subscript does not change with the \
        loop's index, or maps several to one, as `i / 2` does. The read then gets the old value or \
        the new, and of two updates one may be lost. `atomic` helps only if both accesses have it.\n\n\
        It is a warning if whether they meet depends on the data or on the loop's being long.",
    faulty: r"int main(void) {
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins)
    for (int i = 0; i < 100; i++) {
        bins[i % 4] += 1; // here
    }
    return bins[0] != 25;
}
",
    fix: "Make every access to the element `atomic`, or have one iteration own it.",
    fixed: r"int main(void) {
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins)
    for (int i = 0; i < 100; i++) {
        #pragma acc atomic update
        bins[i % 4] += 1;
    }
    return bins[0] != 25;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for conflict in analysis.conflicts().iter().filter(|it| it.clash.fault == Fault::ReadWrite) {
        let (write, other) = (conflict.clash.write, conflict.clash.other);
        let (read, write) =
            if other.reads() && !other.atomic { (other, write) } else { (write, other) };
        let (used, stored) = (conflict.quote(read), conflict.quote(write));
        let draft = if read.span == write.span {
            let message = format!("several iterations update the same `{used}` at once");
            conflict.draft(&RULE, read, message).help("put `#pragma acc atomic update` before it")
        } else {
            let (message, help) = if write.atomic {
                (
                    format!(
                        "`{used}` is accessed plainly while other iterations change it atomically"
                    ),
                    "make this access atomic too, or take the value with `#pragma acc atomic capture`",
                )
            } else {
                (
                    format!("`{used}` is read while another iteration may be writing it"),
                    "read it before the loop, or mark the loop `seq`",
                )
            };
            let note = format!("`{stored}` is written here");
            conflict.draft(&RULE, read, message).note(write.span, note).help(help)
        };
        draft.report(findings);
    }
}
