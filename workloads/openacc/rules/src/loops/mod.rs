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

use skerry_openacc_findings::{Finding, Rule};

use crate::context::Context;
use conflicts::Conflict;
use model::Kernel;

type Check = fn(&Analysis, &mut Vec<Finding>);

const RULES: &[(&Rule, Check)] = &[
    (&missing_reduction::RULE, missing_reduction::check),
    (&wrong_reduction::RULE, wrong_reduction::check),
    (&missing_private::RULE, missing_private::check),
    (&uninitialised_private::RULE, uninitialised_private::check),
    (&loop_carried_dependence::RULE, loop_carried_dependence::check),
    (&false_independent::RULE, false_independent::check),
    (&read_write_race::RULE, read_write_race::check),
    (&write_write_race::RULE, write_write_race::check),
    (&missing_barrier::RULE, missing_barrier::check),
    (&redundant_write::RULE, redundant_write::check),
    (&serial_loop::RULE, serial_loop::check),
    (&endless_loop::RULE, endless_loop::check),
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

pub(crate) fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|(rule, _)| *rule)
}

/// Runs them all, on one analysis of each kernel.
pub(crate) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for kernel in &Kernel::all(context) {
        let analysis = Analysis { kernel, conflicts: OnceCell::new() };
        RULES.iter().for_each(|(_, check)| check(&analysis, findings));
    }
    endless_loop::check_host(context, findings);
}
