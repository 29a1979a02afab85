//! The rule `missing-reduction`.

use std::collections::HashSet;

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{Attribute, ReductionOp, Span, Storage, VariableId};

use super::Analysis;
use super::afterwards::read_after;
use super::conflicts::{Conflict, Fault};
use super::model::{Action, Kernel, Sharing};

pub(super) const RULE: Rule = Rule {
    name: "missing-reduction",
    summary: "A parallel loop accumulates into one variable with no `reduction` or `atomic`.",
    explanation: "Iterations that run at once read the same old value, and all but one of their \
        updates are lost. The same goes for an element such as `c[i]` in an inner loop over `j`. \
        A scalar in no clause of a `parallel` or `serial` construct is `firstprivate`, so even \
        atomic updates go to copies that the host never sees. Some compilers infer the clause; \
        the specification does not ask them to.\n\n\
        It is a warning if the update depends on the data, or if only an outer loop has the clause.",
    faulty: r"int main(void) {
    int sum = 0;
    #pragma acc parallel loop copy(sum)
    for (int i = 0; i < 100; i++)
        sum += i; // here
    return sum != 4950;
}
",
    fix: "Put `reduction(operator:variable)` on every parallel loop that the accumulation spans.",
    fixed: r"int main(void) {
    int sum = 0;
    #pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 100; i++)
        sum += i;
    return sum != 4950;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    for conflict in analysis.conflicts() {
        if let Fault::Reduction(op) = conflict.clash.fault {
            raced(conflict, op, findings);
        }
    }
    let Some(region) = analysis.kernel.region else { return };
    let raced: HashSet<_> = analysis.conflicts().iter().map(|it| it.clash.write.root).collect();
    for variable in &region.variables {
        if variable.attribute == Attribute::ImplicitFirstPrivate && !raced.contains(&variable.id) {
            lost(analysis.kernel, variable.id, findings);
        }
    }
}

fn raced(conflict: &Conflict, op: ReductionOp, findings: &mut Vec<Finding>) {
    let Conflict { kernel, construct, clash, .. } = conflict;
    let (write, op) = (clash.write, op.symbol());
    let name = conflict.quote(write);
    let mut inner = kernel.around(write.span).filter(|it| construct.span.contains(it.span));
    let message = if conflict.sharing == Sharing::Reduced {
        format!("`{name}` is in a `reduction` further out, but not on this inner parallel loop")
    } else if inner.any(|it| it.reduces(write.root)) {
        format!("`{name}` is in the `reduction` of an inner loop, but not of the loop around it")
    } else {
        format!("every iteration accumulates into `{name}`, with no `reduction`")
    };
    let help = if write.path.is_empty() {
        format!("add `reduction({op}:{name})` to this loop, and to each parallel loop inside it")
    } else {
        format!(
            "total in a scalar `t` under `reduction({op}:t)`, and store it in `{name}` afterwards"
        )
    };
    conflict.draft(&RULE, write, message).help(help).report(findings);
}

/// An update that reaches only the gangs' own copies.
fn lost(kernel: &Kernel, id: VariableId, findings: &mut Vec<Finding>) -> Option<()> {
    let (context, region) = (kernel.context, kernel.statement().span);
    let all = kernel.accesses.iter().filter(|it| it.root == id && !kernel.is_local(it, region));
    let all: Vec<_> = all.collect();
    let write = *all.iter().find(|access| access.writes())?;
    // If the region goes on to read the copy, it was meant as a temporary.
    let last = all.last()?;
    if !write.atomic && (!last.writes() || all.iter().any(|it| it.action == Action::Escape)) {
        return None;
    }
    let op = write.accumulates().filter(|_| all.iter().all(|it| it.accumulates().is_some()));
    let meant = write.atomic || (op.is_some() && !write.loops.is_empty());
    let read = read_after(kernel.function, region, id)
        .or_else(|| read_elsewhere(kernel, id).filter(|_| meant))?;
    let name = &context.unit[id].name;
    let help = match op {
        Some(op) if !write.atomic => format!("add `reduction({}:{name})` to the loop", op.symbol()),
        _ => format!("add `copy({name})` to the construct, or a `reduction` if it is a total"),
    };
    let severity = if meant { Severity::Error } else { Severity::Warning };
    let message = format!("this update of `{name}` is lost, as it changes only a private copy");
    context
        .finding(&RULE, severity, write.span, message)
        .variable(id)
        .note(
            kernel.region?.directive.span,
            format!("`{name}` is in no clause, so is `firstprivate`"),
        )
        .note(read, "this still sees the value from before the construct")
        .help(help)
        .report(findings);
    Some(())
}

/// Where another function reads a global.
fn read_elsewhere(kernel: &Kernel, id: VariableId) -> Option<Span> {
    let unit = kernel.context.unit;
    if matches!(unit[id].storage, Storage::Local | Storage::Parameter) {
        return None;
    }
    let mut others = unit.functions.iter().filter(|it| it.span != kernel.function.span);
    others.find_map(|function| Some(function.body.exposure(id).read?.span))
}
