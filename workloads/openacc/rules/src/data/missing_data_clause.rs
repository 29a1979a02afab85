//! `missing-data-clause`: device code that uses data which nothing puts on the device.

use std::collections::HashSet;

use skerry_openacc_findings::{Finding, Rule};
use skerry_openacc_source::{Attribute, ClauseKind, DirectiveKind, Region, Storage, Type};

use super::access::element;
use super::flow::FaultKind;
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "missing-data-clause",
    summary: "Device code uses data that no clause puts on the device.",
    explanation: "A region copies whole arrays by itself, but it cannot know how much a pointer \
        points to. If the target is not on the device already, the region follows an address of the \
        host's. Some compilers work the section out from the loops, so this is a warning, and it is \
        given only where no caller and no other unit can have mapped the data. A `routine` that uses \
        a global with no `declare` draws a warning too. Under `default(none)`, a variable in no \
        clause is an error.",
    faulty: r"#include <stdlib.h>

int main(void) {
    double *a = calloc(100, sizeof(double));
    #pragma acc parallel loop
    for (int i = 0; i < 100; i++)
        a[i] += i; // here
    return a[99] != 99;
}
",
    fix: "Name the section in a data clause, on the region or on a `data` construct around it. For \
        a global in a `routine`, write `#pragma acc declare create(g)` after it, and `update` it.",
    fixed: r"#include <stdlib.h>

int main(void) {
    double *a = calloc(100, sizeof(double));
    #pragma acc parallel loop copy(a[0:100])
    for (int i = 0; i < 100; i++)
        a[i] += i;
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for region in &context.regions {
        if matches!(region.default_clause(), Some(ClauseKind::DefaultNone)) {
            unlisted(context, region, findings);
        }
    }
    for fault in context.faults() {
        if let FaultKind::Unmapped { bare: None, directive, needed, action } = &fault.kind {
            let name = &context.unit[fault.variable].name;
            let section = context.show_section(fault.variable, needed.as_ref());
            context
                .warning(
                    &RULE,
                    fault.at,
                    format!("nothing puts what `{name}` points to on the device"),
                )
                .variable(fault.variable)
                .note(*directive, "the region begins here")
                .help(format!("add `{}({section})` to the region", action.name()))
                .report(findings);
        }
    }
    undeclared_globals(context, findings);
}

fn unlisted(context: &Context, region: &Region, findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    for mention in region.body.mentions().into_iter().filter(|it| seen.insert(it.variable)) {
        let Some(used) = region.variable(mention.variable) else { continue };
        let variable = &context.unit[used.id];
        let name = &variable.name;
        // A constant is folded away, and a member is a part of `*this`.
        let number = matches!(variable.ty, Type::Integer { .. } | Type::Float { .. });
        if (variable.constant && number) || variable.storage == Storage::Member {
            continue;
        }
        let clause = match used.attribute {
            Attribute::ImplicitFirstPrivate => format!("firstprivate({name})"),
            Attribute::ImplicitPointer => format!("copy({name}[0:length])"),
            Attribute::ImplicitCopy => format!("copy({name})"),
            _ => continue,
        };
        context
            .error(&RULE, mention.span, format!("`{name}` is in no clause, under `default(none)`"))
            .variable(used.id)
            .note(region.directive.span, "the region begins here")
            .help(format!("add a clause such as `{clause}` to the region"))
            .report(findings);
    }
}

fn undeclared_globals(context: &Context, findings: &mut Vec<Finding>) {
    let unit = context.unit;
    let directives = super::directives(unit).into_iter();
    let declares = directives.filter(|directive| directive.kind == DirectiveKind::Declare);
    let mut settled: HashSet<_> =
        declares.flat_map(|it| it.data_items()).filter_map(|(_, item)| item.root).collect();
    for function in &context.device_functions {
        for mention in function.body.mentions() {
            let variable = &unit[mention.variable];
            let global =
                matches!(variable.storage, Storage::Static | Storage::Global | Storage::Extern);
            let folded = variable.constant && element(&variable.ty).is_none();
            if global && !folded && settled.insert(mention.variable) {
                let (name, user) = (&variable.name, &function.name);
                let message =
                    format!("`{user}` runs on the device, where no `declare` puts `{name}`");
                context
                    .warning(&RULE, mention.span, message)
                    .variable(mention.variable)
                    .note(variable.span, "it is declared here")
                    .help(format!(
                        "write `#pragma acc declare copyin({name})` after its declaration"
                    ))
                    .report(findings);
            }
        }
    }
}
