//! The rules about loops: reductions, private variables, dependences, races and termination.
//!
//! [`model`] flattens device code, [`dependence`] tells where two accesses meet, and [`conflicts`]
//! decides which rule each meeting falls under.

mod afterwards;
mod conflicts;
mod dependence;
mod endless_loop;
mod false_independent;
mod loop_carried_dependence;
mod missing_barrier;
mod missing_private;
mod missing_reduction;
mod model;
mod read_write_race;
mod redundant_write;
mod serial_loop;
mod solver;
mod spin;
mod syntax;
mod uninitialised_private;
mod write_write_race;
mod wrong_reduction;

use std::cell::OnceCell;

use skerry_openacc_findings::Finding;

use crate::context::{Context, StaticRule};
use conflicts::Conflict;
use model::Kernel;

macro_rules! rule {
    ($module:ident) => {
        StaticRule {
            rule: &$module::RULE,
            check: |context, findings| each_kernel(context, findings, $module::check),
        }
    };
}

pub(crate) const RULES: &[StaticRule] = &[
    rule!(missing_reduction),
    rule!(wrong_reduction),
    rule!(missing_private),
    rule!(uninitialised_private),
    rule!(loop_carried_dependence),
    rule!(false_independent),
    rule!(read_write_race),
    rule!(write_write_race),
    rule!(missing_barrier),
    rule!(redundant_write),
    rule!(serial_loop),
    StaticRule {
        rule: &endless_loop::RULE,
        check: |context, findings| {
            each_kernel(context, findings, endless_loop::check);
            endless_loop::check_host(context, findings);
        },
    },
];

/// What a rule is given for each kernel.
struct Analysis<'k> {
    kernel: &'k Kernel<'k>,
    conflicts: OnceCell<Vec<Conflict<'k>>>,
}

impl<'k> Analysis<'k> {
    fn conflicts(&self) -> &[Conflict<'k>] {
        self.conflicts.get_or_init(|| conflicts::conflicts(self.kernel))
    }
}

fn each_kernel(
    context: &Context,
    findings: &mut Vec<Finding>,
    check: fn(&Analysis, &mut Vec<Finding>),
) {
    for kernel in &Kernel::all(context) {
        check(&Analysis { kernel, conflicts: OnceCell::new() }, findings);
    }
}
