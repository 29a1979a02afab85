//! `missing-routine`: device code that calls a function which may have no device version.

use std::collections::HashSet;

use skerry_openacc_findings::{Finding, NOT_CHECKED, Rule};
use skerry_openacc_source::{ClauseKind, ExprKind};

use super::callees::Callee;
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "missing-routine",
    summary: "Device code calls a function of another file that has no `routine` directive.",
    explanation: "A function is compiled for the device only if it has a `routine` directive, or if \
        device code in its own file calls it. For one that is only declared here, the compiler can \
        neither know that there is a device version nor which levels of parallelism it uses. It is a \
        warning, since a compiler may inline it across files. Functions from system headers draw none.",
    faulty: r"int abs(int);

int main(void) {
    double a[100];
    #pragma acc parallel loop copyout(a)
    for (int i = 0; i < 100; i++)
        a[i] = abs(-i); // here
    return a[99] != 99;
}
",
    fix: "Put `#pragma acc routine seq`, or the level that it needs, before both the prototype and \
        the definition.",
    fixed: r"#pragma acc routine seq
int abs(int);

int main(void) {
    double a[100];
    #pragma acc parallel loop copyout(a)
    for (int i = 0; i < 100; i++)
        a[i] = abs(-i);
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    let regions = context.regions.iter().map(|region| region.body);
    let mut seen = HashSet::new();
    for code in regions.chain(context.device_functions.iter().map(|function| &function.body)) {
        code.walk_expressions(&mut |call| {
            if let ExprKind::Call { callee, .. } = &call.kind
                && let target @ Callee::Declared(name) = context.callees.of(callee)
                && context.callees.routine(target).is_none()
                && seen.insert(name)
            {
                context
                    .warning(
                        &RULE,
                        call.span,
                        format!("the device calls `{name}`, which is no `routine`"),
                    )
                    .help("write `#pragma acc routine seq` before its prototype and its definition")
                    .report(findings);
            }
        });
    }
    for directive in super::directives(context.unit) {
        for clause in &directive.clauses {
            if let ClauseKind::Bind(name) = &clause.kind {
                let message =
                    format!("a run calls the host's function, and not the bound `{name}`");
                context.warning(&NOT_CHECKED, directive.span, message).report(findings);
            }
        }
    }
}
