//! `invalid-directive`: a directive that the specification does not allow as or where it is written.

mod atomic;
mod clauses;
mod nesting;

use skerry_openacc_findings::{Finding, Rule};
use skerry_openacc_source::GapKind;

use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "invalid-directive",
    summary: "A directive breaks OpenACC's rules on clauses, placement or nesting.",
    explanation: "This covers a directive that cannot be parsed; a clause that its directive does \
        not take, lacks or contradicts; `gang`, `worker` and `vector` nested out of that order; a \
        `loop` with no `for`, or outside any compute construct and any `routine`; a data directive \
        inside a compute region; a jump into or out of a construct; and an `atomic` statement of \
        none of the allowed forms. Compilers differ in which of these they reject, and one that is \
        not told to use OpenACC ignores them all. It is a warning where GCC or NVIDIA's compiler \
        accepts the code.",
    faulty: r"int main(void) {
    double a[100];
    #pragma acc data copyout(a)
    {
        #pragma acc loop gang // here
        for (int i = 0; i < 100; i++)
            a[i] = i;
    }
    return a[99] != 99;
}
",
    fix: "The message says which rule is broken. Here a `data` construct only moves data, so the \
        loop needs a compute construct.",
    fixed: r"int main(void) {
    double a[100];
    #pragma acc data copyout(a)
    {
        #pragma acc parallel loop gang
        for (int i = 0; i < 100; i++)
            a[i] = i;
    }
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    let unit = context.unit;
    for gap in unit.gaps.iter().filter(|gap| gap.kind == GapKind::Invalid) {
        context.error(&RULE, gap.span, &gap.reason).report(findings);
    }
    for directive in super::directives(unit) {
        // A clause that could not be read may be the one that seems to be missing.
        if !unit.gaps.iter().any(|gap| directive.span.contains(gap.span)) {
            clauses::check(context, directive, findings);
        }
    }
    for directive in &unit.directives {
        clauses::check_at_file_scope(context, directive, findings);
    }
    for function in &unit.functions {
        nesting::check(context, function, findings);
    }
}
