//! The rules about directives and data, and the analyses that they share.

pub(crate) mod access;
pub(crate) mod callees;
mod effects;
mod footprint;

use skerry_openacc_source::{Directive, StmtKind, Unit};

use crate::StaticRule;

pub(crate) const RULES: &[StaticRule] = &[];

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
