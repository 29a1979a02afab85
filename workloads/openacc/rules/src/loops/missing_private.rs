//! The rule `missing-private`.

use skerry_openacc_findings::{Finding, Rule};
use skerry_openacc_source::{Storage, Type};

use super::Analysis;
use super::conflicts::Fault;
use super::model::Part;

pub(super) const RULE: Rule = Rule {
    name: "missing-private",
    summary: "The iterations of a parallel loop share a temporary.",
    explanation: "An array or a struct that is declared outside a loop, and a scalar in a data \
        clause, have one copy for all the iterations. If each writes it and then reads it back, it \
        may get another's value. A scalar in no data clause draws no finding, as compilers give \
        each iteration its own.\n\n\
        It is a warning if the accesses depend on the data.",
    faulty: r"int main(void) {
    int pair[2], out[100];
    #pragma acc parallel loop copyout(out)
    for (int i = 0; i < 100; i++) {
        pair[0] = i; // here
        pair[1] = 2 * i;
        out[i] = pair[0] + pair[1];
    }
    return out[99] != 297;
}
",
    fix: "Declare it inside the loop, or name it in `private` on the loop.",
    fixed: r"int main(void) {
    int pair[2], out[100];
    #pragma acc parallel loop copyout(out) private(pair)
    for (int i = 0; i < 100; i++) {
        pair[0] = i;
        pair[1] = 2 * i;
        out[i] = pair[0] + pair[1];
    }
    return out[99] != 297;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for conflict in analysis.conflicts().iter().filter(|it| it.clash.fault == Fault::Scratch) {
        let (write, read) = (conflict.clash.write, conflict.clash.other);
        let variable = &analysis.kernel.context.unit[write.root];
        let name = &variable.name;
        let pointer =
            matches!(variable.ty, Type::Pointer(_)) || variable.storage == Storage::Parameter;
        let help = if pointer && matches!(write.path.first(), Some(Part::Offset(_))) {
            format!(
                "use a variable declared inside the loop, or add `private({name}[0:length])` to it"
            )
        } else {
            format!("add `private({name})` to the loop, or declare `{name}` inside it")
        };
        let message = format!("all iterations use the same `{name}` as their temporary");
        conflict
            .draft(&RULE, write, message)
            .note(
                read.span,
                format!("`{}` may hold another iteration's value", conflict.quote(read)),
            )
            .help(help)
            .report(findings);
    }
}
