//! `section-too-large`: a section that goes outside its array or allocation.

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{
    Directive, Expr, ExprKind, Item, Polynomial, Span, Storage, Type, VariableId,
};

use super::access::{element, pointee, uncast};
use super::callees::Callee;
use super::footprint::Interval;
use super::sections::{Excess, excess};
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "section-too-large",
    summary: "A section goes outside the array or the allocation that it is a part of.",
    explanation: "Copying it in reads memory that is not the array's, and copying it out overwrites \
        that memory. In C and C++ the number after the colon is a length, so `a[1:n]` ends at `a[n]`. \
        A pointer is judged by the one `malloc`, `calloc` or `new` that it is ever given. It is a \
        warning when the excess depends on a size that may be 1, and for a parameter, whose declared \
        extent does not bind its callers.",
    faulty: r"#include <stdlib.h>

int main(void) {
    int n = 100;
    double *a = calloc(n, sizeof(double));
    #pragma acc parallel loop copy(a[1:n]) // here
    for (int i = 1; i < n; i++)
        a[i] = i;
    return a[99] != 99;
}
",
    fix: "Write the first element and the number of elements, not the last element or a size in bytes.",
    fixed: r"#include <stdlib.h>

int main(void) {
    int n = 100;
    double *a = calloc(n, sizeof(double));
    #pragma acc parallel loop copy(a[1:n-1])
    for (int i = 1; i < n; i++)
        a[i] = i;
    return a[99] != 99;
}
",
};

/// The routines that take an address and a number of bytes.
const ROUTINES: [&str; 6] = [
    "acc_copyin",
    "acc_create",
    "acc_copyout",
    "acc_delete",
    "acc_update_device",
    "acc_update_self",
];

/// The elements that one dimension has.
struct Limit {
    elements: Interval,
    /// The declaration or the allocation.
    source: Span,
    binding: bool,
}

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for directive in super::directives(context.unit) {
        let own = directive.privates().chain(directive.first_privates());
        let reduced = directive.reductions().map(|(_, item)| item);
        for item in directive.data_items().map(|(_, item)| item).chain(own).chain(reduced) {
            check_item(context, directive, item, findings);
        }
    }
    for function in &context.unit.functions {
        function.body.walk_expressions(&mut |call| {
            if let ExprKind::Call { callee, arguments } = &call.kind
                && let Callee::System(name) = context.callees.of(callee)
                && ROUTINES.iter().any(|routine| name.starts_with(routine))
                && let [address, bytes, ..] = arguments.as_slice()
                && let Some(id) = pointee(context.unit, address)
                && let Some(ty) = element(&context.unit[id].ty)
                && let Some(length) = context.elements_in(bytes, ty)
                && let Some(section) = Interval::sized(0.into(), &length)
                && let Some(limit) = limit(context, id, &context.unit[id].ty, true)
            {
                let text = context.show_section(id, Some(&section));
                compare(context, id, call.span, &text, &section, &limit, findings);
            }
        });
    }
}

fn check_item(context: &Context, directive: &Directive, item: &Item, findings: &mut Vec<Finding>) {
    let Some(id) = item.base.variable() else { return };
    let text = context.unit.text_of(item.span);
    let types = std::iter::successors(Some(&context.unit[id].ty), |ty| element(ty));
    for (dimension, (ty, range)) in types.zip(&item.ranges).enumerate() {
        let limit = limit(context, id, ty, dimension == 0);
        let Some(section) = context.range(range, limit.as_ref().map(|it| &it.elements)) else {
            continue;
        };
        match (section.length().and_then(|length| length.constant()), limit) {
            (Some(..0), _) => context
                .error(&RULE, directive.span, format!("`{text}` has a negative length"))
                .variable(id)
                .help("write the first element and the number of elements")
                .report(findings),
            (Some(0), _) | (_, None) => {}
            (_, Some(limit)) => {
                compare(context, id, directive.span, &text, &section, &limit, findings)
            }
        }
    }
}

fn limit(context: &Context, id: VariableId, ty: &Type, outermost: bool) -> Option<Limit> {
    let variable = &context.unit[id];
    if let Some(extent) = context.extent(ty) {
        let binding = !outermost || variable.storage != Storage::Parameter;
        return Some(Limit {
            elements: Interval::sized(0.into(), &extent)?,
            source: variable.span,
            binding,
        });
    }
    let source = context.constants.only_source(id).filter(|_| outermost)?;
    let length = allocated(context, uncast(source), element(ty)?)?;
    // A local size is another call's by the time that a global pointer is mapped.
    let steady = |size| {
        let local = |id: VariableId| {
            matches!(context.unit[id].storage, Storage::Local | Storage::Parameter)
        };
        context.constants.is_fixed(size) && (local(id) || !local(size))
    };
    let known = length.variables().all(steady);
    known.then_some(Limit {
        elements: Interval::sized(0.into(), &length)?,
        source: source.span,
        binding: true,
    })
}

/// How many values of a type an expression allocates.
fn allocated<'a>(context: &Context<'a>, source: &'a Expr, ty: &Type) -> Option<Polynomial> {
    let constants = &context.constants;
    match &source.kind {
        ExprKind::New { element, count } => {
            let count = count.as_ref().map_or(Some(1.into()), |count| constants.polynomial(count));
            count.filter(|_| constants.size_of(element) == constants.size_of(ty))
        }
        ExprKind::Call { callee, arguments } => {
            match (context.callees.of(callee), &arguments[..]) {
                (Callee::System("malloc"), [bytes])
                | (Callee::System("aligned_alloc"), [_, bytes]) => context.elements_in(bytes, ty),
                (Callee::System("calloc"), [count, size]) => {
                    context.elements_in(size, ty)?.times(&constants.polynomial(count)?)
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn compare(
    context: &Context,
    id: VariableId,
    at: Span,
    text: &str,
    section: &Interval,
    limit: &Limit,
    findings: &mut Vec<Finding>,
) {
    let Some(excess) = excess(section, &limit.elements) else { return };
    let certain = excess == Excess::Certain && limit.binding;
    let severity = if certain { Severity::Error } else { Severity::Warning };
    let name = &context.unit[id].name;
    let [first, last, end] =
        [&section.first, &section.last, &limit.elements.last].map(|it| context.show(it));
    let whole = limit.elements.length();
    let fortran = section.first.constant().is_some_and(|first| first > 0)
        && [whole.as_ref(), Some(&limit.elements.last)].contains(&section.length().as_ref());
    let help = match fortran {
        true => "the number after the colon is a length, not the last index".into(),
        false => {
            format!("keep the range within `[0:{}]`", context.show(&whole.unwrap_or_default()))
        }
    };
    let message = format!("`{text}` names elements {first} to {last}, but `{name}` has 0 to {end}");
    context
        .finding(&RULE, severity, at, message)
        .variable(id)
        .note(limit.source, "it gets its size here")
        .help(help)
        .report(findings);
}
