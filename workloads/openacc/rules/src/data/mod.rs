//! The rules about directives and data, and the analyses that they share.

pub(crate) mod access;
pub(crate) mod callees;
mod effects;
pub(crate) mod flow;
mod footprint;
mod sections;

mod device_memory;
mod endless_recursion;
mod invalid_directive;
mod missing_bounds;
mod missing_data_clause;
mod missing_routine;
mod missing_wait;
mod section_too_large;
mod section_too_small;
mod unpaired_enter_data;
mod unpaired_exit_data;
mod wrong_data_clause;

use skerry_openacc_source::{Directive, StmtKind, Unit};

use crate::StaticRule;

pub(crate) const RULES: &[StaticRule] = &[
    StaticRule { rule: &invalid_directive::RULE, check: invalid_directive::check },
    StaticRule { rule: &missing_bounds::RULE, check: missing_bounds::check },
    StaticRule { rule: &missing_data_clause::RULE, check: missing_data_clause::check },
    StaticRule { rule: &wrong_data_clause::RULE, check: wrong_data_clause::check },
    StaticRule { rule: &section_too_large::RULE, check: section_too_large::check },
    StaticRule { rule: &section_too_small::RULE, check: section_too_small::check },
    StaticRule { rule: &device_memory::RULE, check: device_memory::check },
    StaticRule { rule: &unpaired_enter_data::RULE, check: unpaired_enter_data::check },
    StaticRule { rule: &unpaired_exit_data::RULE, check: unpaired_exit_data::check },
    StaticRule { rule: &missing_wait::RULE, check: missing_wait::check },
    StaticRule { rule: &missing_routine::RULE, check: missing_routine::check },
    StaticRule { rule: &endless_recursion::RULE, check: endless_recursion::check },
];

/// Those outside functions, then those inside.
fn directives(unit: &Unit) -> Vec<&Directive> {
    let mut all: Vec<_> = unit.directives.iter().collect();
    for function in &unit.functions {
        function.body.walk(&mut |statement| {
            if let StmtKind::Acc { directive, .. } = &statement.kind {
                all.push(directive);
            }
        });
    }
    all
}
