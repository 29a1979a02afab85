//! The rule `wrong-reduction`.

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{Directive, Mode, ReductionOp, Span, Storage, Type, Unit, VariableId};

use super::Analysis;
use super::afterwards::read_after;
use super::model::{Access, Action, Kernel};
use super::syntax::quote;

pub(super) const RULE: Rule = Rule {
    name: "wrong-reduction",
    summary: "A `reduction` does not match what the loop does with its variable.",
    explanation: "Each thread starts its own copy at the operator's identity, and the copies are \
        combined with that operator at the end. An update with another operator gives a result \
        that depends on how the iterations were shared out, which is an error. So is a variable \
        that has no value before.\n\n\
        It is a warning if the loop overwrites the variable, or reads its partial value, or if the \
        two operators agree on flags of 0 and 1.",
    faulty: r"int main(void) {
    int product = 1;
    #pragma acc parallel loop reduction(+:product)
    for (int i = 1; i <= 5; i++)
        product *= i; // here
    return product != 120;
}
",
    fix: "Name the update's operator in the clause, and use the result only after the loop.",
    fixed: r"int main(void) {
    int product = 1;
    #pragma acc parallel loop reduction(*:product)
    for (int i = 1; i <= 5; i++)
        product *= i;
    return product != 120;
}
",
};

/// One variable of a `reduction` clause.
struct Reduction<'k> {
    directive: &'k Directive,
    op: ReductionOp,
    id: VariableId,
    scope: Span,
    parallel: bool,
}

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let kernel = analysis.kernel;
    let loops = kernel.constructs.iter();
    let loops = loops.map(|it| (it.directive, it.span, it.schedule.mode != Mode::Sequential));
    let region = kernel.region.filter(|region| !region.directive.is_loop());
    let region = region.map(|it| (it.directive, it.statement.span, !kernel.constructs.is_empty()));
    for (directive, scope, parallel) in region.into_iter().chain(loops) {
        for (op, item) in directive.reductions() {
            if let Some(id) = item.root {
                judge(kernel, &Reduction { directive, op, id, scope, parallel }, findings);
            }
        }
    }
}

fn judge(kernel: &Kernel, reduction: &Reduction, findings: &mut Vec<Finding>) -> Option<()> {
    let (context, &Reduction { op, id, scope, .. }) = (kernel.context, reduction);
    let mut all = kernel.to_copy(id, scope, scope);
    let depth = all.iter().map(|access| access.path.len()).max()?;
    all.retain(|access| access.path.len() == depth);
    let (name, symbol) = (&context.unit[id].name, op.symbol());
    let in_loop = reduction.parallel && reduction.directive.is_loop();
    let mismatch =
        all.iter().find_map(|it| Some((*it, it.accumulates().filter(|used| *used != op)?)));

    let (severity, access, message, help) = if let Some((access, used)) = mismatch {
        let sure = reduction.parallel && !agree_on_flags(op, used);
        let used = used.symbol();
        (
            if sure { Severity::Error } else { Severity::Warning },
            access,
            format!(
                "`{name}` is updated with `{used}`, but its `reduction` combines with `{symbol}`"
            ),
            format!("write `reduction({used}:{name})`"),
        )
    } else if let Some(access) = all.first().filter(|_| starts_unset(kernel, reduction)) {
        (
            Severity::Error,
            *access,
            format!("`{name}` has no value before its `reduction`, whose result takes that in"),
            format!("give `{name}` its starting value before the construct"),
        )
    } else if let Some(access) = all.iter().find(|it| in_loop && overwrites(kernel, reduction, it))
    {
        (
            Severity::Warning,
            *access,
            format!("`{}` is overwritten inside its `reduction`", quote(context.unit, access.span)),
            format!("combine the new value with the old by `{symbol}`, or make `{name}` `private`"),
        )
    } else {
        // Reads beside a plain store may be a way of writing the update that is not recognised.
        let plain = all.iter().any(|access| access.action == Action::Write);
        (
            Severity::Warning,
            *all.iter().find(|it| in_loop && !plain && it.action == Action::Read)?,
            format!("`{name}` is read inside its `reduction`, where it holds one thread's part"),
            "use the result after the loop, or make the loop `seq` for a running total".into(),
        )
    };
    let draft = context.finding(&RULE, severity, access.span, message).variable(id);
    draft.note(reduction.directive.span, "the `reduction` is here").help(help).report(findings);
    Some(())
}

/// Whether nothing can have set a local number before a reduction whose result is used.
fn starts_unset(kernel: &Kernel, &Reduction { id, scope, .. }: &Reduction) -> bool {
    let variable = &kernel.context.unit[id];
    let mut outside = kernel.function.body.mentions().into_iter();
    variable.storage == Storage::Local
        && matches!(variable.ty, Type::Integer { .. } | Type::Float { .. })
        && kernel.function.body.span.contains(variable.span)
        && outside.all(|it| {
            it.variable != id || scope.contains(it.span) || (it.span > scope && !it.usage.writes())
        })
        && read_after(kernel.function, scope, id).is_some()
        && is_bare(kernel.context.unit, variable.span)
        && !kernel.context.unit.may_have_complex_class()
}

fn agree_on_flags(a: ReductionOp, b: ReductionOp) -> bool {
    use ReductionOp::*;
    let both = |alike: &[ReductionOp]| alike.contains(&a) && alike.contains(&b);
    both(&[Or, BitOr])
        || both(&[And, BitAnd])
        || both(&[Or, Add])
        || both(&[Or, Max])
        || both(&[And, Min])
        || both(&[And, Multiply])
}

/// `if (c) found = 1` is a way to write `||`, `max` and their like, but not `+`.
fn overwrites(kernel: &Kernel, reduction: &Reduction, access: &Access) -> bool {
    let Some(value) = access.stored else { return false };
    let counts =
        matches!(reduction.op, ReductionOp::Add | ReductionOp::Multiply | ReductionOp::BitXor);
    value.mentions().iter().all(|mention| mention.variable != reduction.id)
        && (counts || !kernel.is_guarded(access, reduction.scope))
}

/// Whether a declared name is followed by no initialiser, not even an empty one in braces.
fn is_bare(unit: &Unit, name: Span) -> bool {
    matches!(unit.text[name.end..].trim_ascii_start().first(), Some(b',' | b';'))
}
