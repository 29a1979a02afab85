//! Works out which arrays a region may store to. Reads of the others cannot race within it, so
//! the run-time need not remember them.

use std::collections::HashSet;

use skerry_openacc_source::{Expr, ExprKind, Language, Region, Type, UnaryOp, Unit, VariableId};

use super::shape::{Shape, elements};

/// Functions of the mathematical library that store nothing.
const PURE: &[&str] = &[
    "abs", "acos", "asin", "atan", "atan2", "cbrt", "ceil", "cos", "cosh", "erf", "exp", "exp2",
    "fabs", "floor", "fma", "fmax", "fmin", "fmod", "hypot", "log", "log10", "log2", "pow",
    "round", "sin", "sinh", "sqrt", "tan", "tanh",
];

/// The variables through which the region stores, or `None` if it may store in other ways too.
pub(super) fn stored_through(unit: &Unit, region: &Region) -> Option<HashSet<VariableId>> {
    let mut roots = HashSet::new();
    // A class's operators may do anything.
    let mut plain = unit.language == Language::C
        || region.body.mentions().iter().all(|mention| {
            !matches!(elements(&unit[mention.variable].ty).1, Type::Record(_) | Type::Unknown)
        });
    region.body.walk_expressions(&mut |expression| match &expression.kind {
        ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => {
            match root(unit, region, target) {
                Some(id) => _ = roots.insert(id),
                None => plain = false,
            }
        }
        ExprKind::Call { callee, .. } => plain &= stores_nothing(callee),
        _ => {}
    });
    plain.then_some(roots)
}

fn stores_nothing(callee: &Expr) -> bool {
    let ExprKind::Name(name) = &callee.kind else { return false };
    let name = name.trim_start_matches("std::");
    PURE.contains(&name) || name.strip_suffix('f').is_some_and(|name| PURE.contains(&name))
}

/// The variable that holds a target, or that pointed to it when the region began.
fn root(unit: &Unit, region: &Region, mut target: &Expr) -> Option<VariableId> {
    let mut subscripts = 0;
    let id = loop {
        match &target.kind {
            ExprKind::Index(base, _) | ExprKind::Unary(UnaryOp::Dereference, base) => {
                (target, subscripts) = (base, subscripts + 1);
            }
            ExprKind::Member { base, arrow: false, .. } if subscripts == 0 => target = base,
            _ => break target.variable()?,
        }
    };
    let variable = &unit[id];
    let outer = region.variable(id).is_some();
    let followed = Shape::of(variable) == Shape::Pointer && subscripts > 0;
    let moved = Shape::of(variable) == Shape::Pointer && subscripts == 0 && outer;
    let known =
        subscripts <= elements(&variable.ty).0 && (outer || !(followed || variable.reference));
    (known && !moved).then_some(id)
}
