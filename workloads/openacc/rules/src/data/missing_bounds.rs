//! `missing-bounds`: a clause that maps a pointer, and not what it points to.

use std::collections::HashSet;

use skerry_openacc_findings::{Finding, Rule};
use skerry_openacc_source::{
    Attribute, DataAction, Expr, ExprKind, Item, Length, Region, Type, UnaryOp, VariableId,
};

use super::access::{Step, element, path, uncast};
use super::callees::Callee;
use super::flow::FaultKind;
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "missing-bounds",
    summary: "A data clause maps a pointer, but not the data that it points to.",
    explanation: "A pointer has no length, so `copy(p)` copies only the address, and the device then \
        follows it into the host's memory. The same happens one level down: `a[0:n]` of a `double **` \
        copies the pointers to the rows and not the rows, and copying a struct leaves behind what its \
        members point to. It is an error when nothing else can have put the data on the device, and \
        when a section of a pointer leaves out its length. A parameter that is declared with extents \
        counts as that array, and `present(p)` needs no bounds.",
    faulty: r"#include <stdlib.h>

int main(void) {
    double *a = malloc(100 * sizeof(double));
    #pragma acc parallel loop copyout(a) // here
    for (int i = 0; i < 100; i++)
        a[i] = i;
    return a[99] != 99;
}
",
    fix: "Give the first element and the length: `a[0:n]`, `rows[0:n][0:m]`, or `s` and then \
        `s.values[0:n]`.",
    fixed: r"#include <stdlib.h>

int main(void) {
    double *a = malloc(100 * sizeof(double));
    #pragma acc parallel loop copyout(a[0:100])
    for (int i = 0; i < 100; i++)
        a[i] = i;
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for fault in context.faults() {
        let name = &context.unit[fault.variable].name;
        let report = |site| {
            let clause = context.show_site(site);
            let message = format!("{clause} names the pointer `{name}`, not the data it points to");
            context.finding(&RULE, fault.severity(), fault.at, message).variable(fault.variable)
        };
        match &fault.kind {
            FaultKind::Unmapped { bare: Some(site), needed, .. } => {
                let section = context.show_section(fault.variable, needed.as_ref());
                report(site)
                    .help(format!("write `{}({section})`", site.action.name()))
                    .report(findings);
            }
            FaultKind::BareUpdate { update, mapped } => report(update)
                .note(mapped.directive, format!("{} maps the data", context.show_site(mapped)))
                .help(format!("write `{}({name}[0:length])`", update.action.name()))
                .report(findings),
            _ => {}
        }
    }
    let mut deep = Deep::default();
    for directive in super::directives(context.unit) {
        for (_, item) in directive.data_items() {
            deep.note(&item.base, item.ranges.len());
            open_range(context, item, findings);
        }
    }
    deep.note_code(context);
    for region in &context.regions {
        deep.check(context, region, findings);
    }
}

fn open_range(context: &Context, item: &Item, findings: &mut Vec<Finding>) {
    let Some(id) = item.base.variable() else { return };
    let mut types =
        std::iter::successors(Some(&context.unit[id].ty), |ty| element(ty)).zip(&item.ranges);
    if types.any(|(ty, range)| matches!((ty, &range.length), (Type::Pointer(_), Length::Rest))) {
        let text = context.unit.text_of(item.span);
        context
            .error(
                &RULE,
                item.span,
                format!("`{text}` leaves out a length that a pointer does not have"),
            )
            .variable(id)
            .help("write the number of elements after the colon")
            .report(findings);
    }
}

/// What the unit says of the pointers inside its data.
#[derive(Default)]
struct Deep<'a> {
    /// The arrays of pointers whose rows something may map.
    rows: HashSet<VariableId>,
    /// The names of the members that something may map or attach.
    mapped: HashSet<&'a str>,
    /// The names of the members that are given the host's memory, and so are pointers.
    allocated: HashSet<&'a str>,
    /// Whether some data is mapped under a name that may be a row's.
    enters_pointers: bool,
}

impl<'a> Deep<'a> {
    fn note(&mut self, named: &'a Expr, ranges: usize) {
        if let Some((root, steps)) = path(uncast(named))
            && steps.len() + ranges > 1
        {
            self.rows.insert(root);
        }
        named.walk(&mut |part| {
            if let ExprKind::Member { name, .. } = &part.kind {
                self.mapped.insert(name);
            }
        });
    }

    fn note_code(&mut self, context: &Context<'a>) {
        let system = |value: &'a Expr| match &uncast(value).kind {
            ExprKind::New { .. } => Some("new"),
            ExprKind::Call { callee, .. } => match context.callees.of(callee) {
                Callee::System(name) => Some(name),
                _ => None,
            },
            _ => None,
        };
        for function in &context.unit.functions {
            function.body.walk_expressions(&mut |expression| match &expression.kind {
                ExprKind::Call { arguments, .. }
                    if system(expression).is_some_and(|name| name.starts_with("acc_")) =>
                {
                    arguments.iter().for_each(|argument| self.note(argument, 1));
                    self.enters_pointers |= system(expression) == Some("acc_attach");
                }
                ExprKind::Assign { op: None, target, value } => match (&target.kind, system(value))
                {
                    (ExprKind::Member { name, .. }, Some("new" | "malloc" | "calloc")) => {
                        self.allocated.insert(name);
                    }
                    (_, Some(name)) if name.starts_with("acc_") => self.note(target, 1),
                    _ => {}
                },
                _ => {}
            });
        }
    }

    fn check(&self, context: &Context, region: &Region, findings: &mut Vec<Finding>) {
        use DataAction::{Copy, CopyIn, CopyOut, Create};
        let mut seen = HashSet::new();
        region.body.walk_expressions(&mut |expression| {
            let (ExprKind::Index(pointer, _) | ExprKind::Unary(UnaryOp::Dereference, pointer)) =
                &expression.kind
            else {
                return;
            };
            let Some((root, steps)) = path(pointer) else { return };
            let Some(variable) = region.variable(root) else { return };
            if !matches!(
                variable.attribute,
                Attribute::Clause(Copy | CopyIn | CopyOut | Create) | Attribute::ImplicitCopy
            ) {
                return;
            }
            let (name, text) = (&context.unit[root].name, context.unit.text_of(pointer.span));
            let row = matches!(element(&context.unit[root].ty), Some(Type::Pointer(_)));
            let help = match (&pointer.kind, steps.as_slice()) {
                (ExprKind::Member { name, .. }, _)
                    if self.allocated.contains(name.as_str())
                        && !self.mapped.contains(name.as_str()) =>
                {
                    format!("map `{text}[0:length]` too, after the struct")
                }
                (_, [Step::Element(_)])
                    if row && !self.rows.contains(&root) && !self.enters_pointers =>
                {
                    format!("give both ranges, as in `{name}[0:rows][0:columns]`")
                }
                _ => return,
            };
            if seen.insert(root) {
                let at = variable.clause.map_or(region.directive.span, |item| item.span);
                context
                    .warning(
                        &RULE,
                        at,
                        format!("`{name}` is mapped, but not what `{text}` points to"),
                    )
                    .variable(root)
                    .note(expression.span, "the device follows the pointer here")
                    .help(help)
                    .report(findings);
            }
        });
    }
}
