//! The rule `uninitialised-private`.

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{Directive, Item, Language, Span, Type};

use super::Analysis;
use super::afterwards::read_after;
use super::model::Kernel;

pub(super) const RULE: Rule = Rule {
    name: "uninitialised-private",
    summary: "A `private` variable is expected to bring a value in, or to take one out.",
    explanation: "`private` makes a new variable with no value, and drops it at the end of the \
        construct. Reading it before writing it is an error, or a warning if the read is \
        conditional. Reading the original afterwards gives the value from before the construct, \
        which is a warning.",
    faulty: r"int main(void) {
    int scale = 3, out[100];
    #pragma acc parallel loop copyout(out) private(scale)
    for (int i = 0; i < 100; i++)
        out[i] = scale * i; // here
    return out[99] != 297;
}
",
    fix: "Use `firstprivate` to bring a value in, and `reduction` or `copy` to take one out.",
    fixed: r"int main(void) {
    int scale = 3, out[100];
    #pragma acc parallel loop copyout(out) firstprivate(scale)
    for (int i = 0; i < 100; i++)
        out[i] = scale * i;
    return out[99] != 297;
}
",
};

/// A directive that may have a `private` clause.
struct Owner<'k> {
    directive: &'k Directive,
    statement: Span,
    body: Span,
}

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let kernel = analysis.kernel;
    let region = kernel.region.filter(|region| !region.directive.is_loop());
    let region = region.map(|it| (it.directive, it.statement.span, it.body.span));
    let loops = kernel.constructs.iter().filter_map(|construct| {
        let body = kernel[*construct.loops.last()?].statement.loop_body()?;
        let indices = construct.loops.iter().filter_map(|id| kernel[*id].statement.index());
        Some(((construct.directive, construct.span, body.span), indices.collect()))
    });
    let all = region.map(|owner| (owner, Vec::new())).into_iter().chain(loops);
    for ((directive, statement, body), indices) in all {
        let owner = Owner { directive, statement, body };
        for item in
            directive.privates().filter(|it| it.root.is_some_and(|id| !indices.contains(&id)))
        {
            judge(kernel, &owner, item, findings);
        }
    }
}

fn judge(kernel: &Kernel, owner: &Owner, item: &Item, findings: &mut Vec<Finding>) -> Option<()> {
    let (context, id) = (kernel.context, item.base.variable()?);
    let name = &context.unit[id].name;
    // A constructor may give an object its value.
    let is_object = context.unit.language == Language::Cxx
        && matches!(context.unit[id].ty, Type::Record(_) | Type::Unknown);
    if is_object || (!item.ranges.is_empty() && is_handed_on(kernel, owner, item)) {
        return None;
    }
    let mut all = kernel.to_copy(id, owner.body, owner.statement);
    all.retain(|access| item.ranges.is_empty() || !access.path.is_empty() || !access.reads());
    let clause = context.unit.text_of(item.span);
    let draft = if let Some(read) = kernel.opening_read(&all, owner.body) {
        let sure = !kernel.is_guarded(read, owner.body);
        let help = match read.accumulates() {
            Some(op) => format!("set it first, or write `reduction({}:{clause})`", op.symbol()),
            None => {
                format!("set it first, or write `firstprivate({clause})` on the compute construct")
            }
        };
        let severity = if sure { Severity::Error } else { Severity::Warning };
        let message = format!("`{name}` is `private`, and is read before it is given a value");
        context.finding(&RULE, severity, read.span, message).help(help)
    } else {
        all.iter().find(|access| access.writes() && access.path.is_empty())?;
        let read = read_after(kernel.function, owner.statement, id)?;
        let message = format!("`{name}` does not hold what was stored in its `private` copies");
        context.warning(&RULE, read, message).help("take the result out with `reduction` or `copy`")
    };
    draft.variable(id).note(owner.directive.span, "it is made `private` here").report(findings);
    Some(())
}

/// Whether a pointer to a private section is used other than to reach an element at once.
fn is_handed_on(kernel: &Kernel, owner: &Owner, item: &Item) -> bool {
    let all = item.root.map_or(Vec::new(), |id| kernel.to_copy(id, owner.body, owner.statement));
    let elements: Vec<_> = all.iter().filter(|it| !it.path.is_empty()).map(|it| it.span).collect();
    all.iter().any(|access| !elements.contains(&access.span))
}
