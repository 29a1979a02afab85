//! Records the reads and writes that an expression makes.

use skerry_openacc_source::{
    BinaryOp, Expr, ExprKind, Polynomial, Storage, Type, UnaryOp, VariableId,
};

use super::collect::Collector;
use super::{Access, Action, Part, accumulation};
use crate::loops::syntax::{may_bind, same};

impl<'a> Collector<'a> {
    /// `used` tells whether anything takes the expression's value.
    pub fn expression(&mut self, expression: &'a Expr, used: bool) {
        match &expression.kind {
            ExprKind::Variable(id) if self.is_array(*id) => {
                self.place(expression, Action::Escape, None);
            }
            ExprKind::Variable(_)
            | ExprKind::Index(..)
            | ExprKind::Member { .. }
            | ExprKind::Unary(UnaryOp::Dereference, _) => {
                if !self.own_reads.contains(&expression.span) {
                    self.place(expression, Action::Read, None);
                }
            }
            ExprKind::Unary(UnaryOp::Address, operand) => self.place(operand, Action::Escape, None),
            ExprKind::Assign { target, value, .. } => {
                self.store(expression, target, Some(value), used);
            }
            ExprKind::Step { target, .. } => self.store(expression, target, None, used),
            ExprKind::Binary(BinaryOp::Comma, left, right) => {
                self.expression(left, false);
                self.expression(right, used);
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let guard = self.outcomes(left)[usize::from(*op == BinaryOp::Or)];
                self.branch(guard, |this| this.expression(right, true));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                for (guard, arm) in self.outcomes(condition).into_iter().zip([then, otherwise]) {
                    self.branch(guard, |this| this.expression(arm, used));
                }
            }
            ExprKind::Call { callee, arguments } => {
                if let ExprKind::Member { base, .. } = &callee.kind {
                    self.place(base, Action::Escape, None);
                }
                for (at, argument) in arguments.iter().enumerate() {
                    if may_bind(self.context.unit, callee, at) {
                        self.place(argument, Action::Escape, None);
                    } else {
                        self.expression(argument, true);
                    }
                }
            }
            ExprKind::Body(body) => {
                let guard = self.unknown_guard(expression.span);
                self.branch(guard, |this| this.statement(body));
            }
            _ => expression.children().for_each(|child| self.expression(child, true)),
        }
    }

    fn store(&mut self, whole: &'a Expr, target: &'a Expr, value: Option<&'a Expr>, used: bool) {
        let plain = matches!(whole.kind, ExprKind::Assign { op: None, .. });
        let selection = self.selections.get(&whole.span).copied();
        let found = accumulation::of(whole);
        let action = match selection.or(found.as_ref().map(|found| found.op)) {
            None if plain => Action::Write,
            op => Action::Update(op),
        };
        self.own_reads.extend(found.into_iter().flat_map(|found| found.own_reads));
        let variable = target.variable();
        let new = variable.zip(value.filter(|_| plain));
        let new = new.map(|(id, value)| self.values.converted(&self.context.unit[id].ty, value));
        value.into_iter().for_each(|value| self.expression(value, true));

        // The comparison of `if (e > m) m = e` is a part of the update, not a condition on it.
        let own_guard = selection.and_then(|_| self.open_guards.pop());
        self.place(target, action, value.filter(|_| action == Action::Write));
        self.open_guards.extend(own_guard);
        if used && action != Action::Write {
            self.place(target, Action::Read, None);
        }
        if let Some(id) = variable {
            // Another iteration may have set what an `atomic` reads.
            self.assign(id, new.filter(|_| self.atomic.is_none()));
        }
    }

    /// Records an access to what an expression designates, and the reads that locate it.
    pub fn place(&mut self, expression: &'a Expr, action: Action, stored: Option<&'a Expr>) {
        let mut path = Vec::new();
        let Some(root) = self.locate(expression, &mut path) else { return };
        let mut access = Access {
            span: expression.span,
            root,
            path: Vec::new(),
            action: Action::Read,
            stored: None,
            atomic: false,
            loops: self.open_loops.clone(),
            guards: self.open_guards.clone(),
        };
        if matches!(path.first(), Some(Part::Offset(_))) && !self.is_array(root) {
            path.insert(0, Part::Offset(self.values.variable(root)));
            if matches!(self.context.unit[root].ty, Type::Pointer(_)) {
                self.accesses.push(access.clone());
            }
        }
        if action == Action::Escape && path.is_empty() && !self.is_array(root) {
            self.assign(root, None);
        }
        access.atomic = self.atomic.is_some_and(|location| same(location, expression));
        self.accesses.push(Access { path, action, stored, ..access });
    }

    fn locate(&mut self, expression: &'a Expr, path: &mut Vec<Part<'a>>) -> Option<VariableId> {
        match &expression.kind {
            ExprKind::Variable(id) => Some(*id),
            ExprKind::Index(base, index) => self.element(base, Some(index), path),
            ExprKind::Unary(UnaryOp::Dereference, pointer) => match &pointer.kind {
                ExprKind::Binary(BinaryOp::Add, base, index) if self.is_address(base) => {
                    self.element(base, Some(index), path)
                }
                _ => self.element(pointer, None, path),
            },
            ExprKind::Member { base, name, arrow } => {
                let root =
                    if *arrow { self.element(base, None, path) } else { self.locate(base, path) };
                path.push(Part::Member(name));
                root
            }
            _ => {
                self.expression(expression, true);
                None
            }
        }
    }

    fn element(
        &mut self,
        base: &'a Expr,
        index: Option<&'a Expr>,
        path: &mut Vec<Part<'a>>,
    ) -> Option<VariableId> {
        let root = self.locate(base, path);
        path.push(Part::Offset(index.map_or(Polynomial::default(), |it| self.values.of(it))));
        index.into_iter().for_each(|index| self.expression(index, true));
        root
    }

    fn is_array(&self, id: VariableId) -> bool {
        let variable = &self.context.unit[id];
        matches!(variable.ty, Type::Array(..)) && variable.storage != Storage::Parameter
    }

    fn is_address(&self, expression: &Expr) -> bool {
        let ty = expression.variable().map(|id| &self.context.unit[id].ty);
        matches!(ty, Some(Type::Pointer(_) | Type::Array(..)))
    }
}
