//! Follows calls to the functions of a unit, going by their names.

use std::collections::{BTreeMap, HashMap};

use crate::{ExprKind, Function, Stmt, Unit};

/// A unit's functions by name. Overloads and methods share theirs.
pub struct Calls<'a>(HashMap<&'a str, Vec<&'a Function>>);

impl<'a> Calls<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut defined = HashMap::<_, Vec<_>>::new();
        for function in &unit.functions {
            defined.entry(function.name.as_str()).or_default().push(function);
        }
        Self(defined)
    }

    pub fn named(&self, name: &str) -> &[&'a Function] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those that a statement may call itself.
    pub fn called_in(&self, statement: &Stmt) -> Vec<&'a Function> {
        let mut called = Vec::new();
        statement.walk_expressions(&mut |expression| {
            if let ExprKind::Call { callee, .. } = &expression.kind
                && let ExprKind::Name(name) | ExprKind::Member { name, .. } = &callee.kind
            {
                called.extend(self.named(unqualified(name)));
            }
        });
        called
    }

    /// `first`, and all that they may call, directly or not, in the order of the text.
    pub fn reached_from(&self, first: impl Iterator<Item = &'a Function>) -> Vec<&'a Function> {
        let (mut pending, mut found) = (Vec::from_iter(first), BTreeMap::new());
        while let Some(function) = pending.pop() {
            if found.insert(function.span, function).is_none() {
                pending.extend(self.called_in(&function.body));
            }
        }
        found.into_values().collect()
    }
}

/// The `f` of `space::f<int>`.
pub fn unqualified(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name).trim()
}
