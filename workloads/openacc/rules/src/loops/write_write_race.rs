//! The rule `write-write-race`.

use skerry_openacc_findings::{Finding, Rule};

use super::Analysis;
use super::conflicts::Fault;

pub(super) const RULE: Rule = Rule {
    name: "write-write-race",
    summary: "Several iterations of a parallel loop write the same element.",
    explanation: "The element keeps the value of whichever iteration ran last, which need not be \
        the last in order.\n\n\
        It is a warning if all store the same value, as in a flag, or if whether they meet depends \
        on the data or on the loop's being long.",
    faulty: r"int main(void) {
    int odd[50];
    #pragma acc parallel loop copyout(odd)
    for (int i = 0; i < 100; i++)
        odd[i / 2] = i; // here
    return odd[49] != 99;
}
",
    fix: "Have one iteration own each element. For a flag, use `reduction(||:flag)` or \
        `atomic write`.",
    fixed: r"int main(void) {
    int odd[50];
    #pragma acc parallel loop copyout(odd)
    for (int i = 1; i < 100; i += 2)
        odd[i / 2] = i;
    return odd[49] != 99;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for conflict in analysis.conflicts().iter().filter(|it| it.clash.fault == Fault::WriteWrite) {
        let (write, other) = (conflict.clash.write, conflict.clash.other);
        let (write, other) = if write.atomic { (other, write) } else { (write, other) };
        let message =
            format!("several iterations may write the same `{}` at once", conflict.quote(write));
        let mut draft = conflict.draft(&RULE, write, message);
        if other.span != write.span {
            draft =
                draft.note(other.span, format!("another writes it as `{}`", conflict.quote(other)));
        }
        let help = "have one iteration write it, or use a `reduction`, or `#pragma acc atomic write` \
            if any of the values will do";
        draft.help(help).report(findings);
    }
}
