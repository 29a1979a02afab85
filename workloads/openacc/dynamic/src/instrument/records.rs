//! Tells the run-time of structs that calls take or return by value, which get no hook from gcc.

use skerry_openacc_source::{BinaryOp, Expr, ExprKind, Language, Type, UnaryOp};

use super::Instrumenter;
use super::shape::{elements, is_pure};

/// What `skerry_touch` checks. An argument of C++ may be a reference, and so neither.
const UNKNOWN: u8 = 0;
const READ: u8 = 1;
const WRITE: u8 = 2;

impl Instrumenter<'_> {
    pub(super) fn records_in(&mut self, expression: &Expr) {
        let cxx = self.unit.language == Language::Cxx;
        match &expression.kind {
            ExprKind::Call { callee, arguments } => {
                for (at, argument) in arguments.iter().enumerate() {
                    let check =
                        if !cxx || self.takes_by_value(callee, at) { READ } else { UNKNOWN };
                    self.before(argument, argument, check);
                }
            }
            ExprKind::Assign { target, value, .. } if !cxx => {
                if matches!(value.kind, ExprKind::Call { .. }) {
                    self.before(expression, target, WRITE);
                }
            }
            // Any operator of C++ may be a call.
            ExprKind::Assign { op, target, value } => {
                self.before(target, target, if op.is_none() { WRITE } else { UNKNOWN });
                self.before(value, value, READ);
            }
            ExprKind::Binary(op, left, right) if cxx => {
                let streams = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
                let check = if streams { UNKNOWN } else { READ };
                [left, right].into_iter().for_each(|operand| self.before(operand, operand, check));
            }
            _ => {}
        }
    }

    fn takes_by_value(&self, callee: &Expr, at: usize) -> bool {
        let ExprKind::Name(name) = &callee.kind else { return false };
        let mut overloads = self.unit.functions.iter().filter(|it| it.name == *name).peekable();
        overloads.peek().is_some()
            && overloads.all(|it| it.parameters.get(at).is_some_and(|&id| !self.unit[id].reference))
    }

    fn before(&mut self, expression: &Expr, object: &Expr, check: u8) {
        // The host's code is more varied, so only the elements of C's arrays are named there.
        let element =
            self.unit.language == Language::C && matches!(object.kind, ExprKind::Index(..));
        let wanted = self.on_device || self.region.is_some() || element;
        if wanted && self.may_be_record(object) && is_pure(object) {
            let call = format!("(SKERRY_MOVES(({}), {check}),", self.unit.code(object.span));
            self.splices.insert(expression.span.start, call);
            self.splices.insert(expression.span.end, ")".into());
        }
    }

    /// Whether it may be a struct in the device's memory.
    fn may_be_record(&self, object: &Expr) -> bool {
        let (mut root, mut member) = (object, false);
        while let ExprKind::Index(base, _)
        | ExprKind::Unary(UnaryOp::Dereference, base)
        | ExprKind::Member { base, .. } = &root.kind
        {
            member |= matches!(root.kind, ExprKind::Member { .. });
            root = base;
        }
        let Some(variable) = root.variable().map(|id| &self.unit[id]) else {
            return member && matches!(root.kind, ExprKind::This);
        };
        // A bit-field has no address, and is marked as `register`.
        if let ExprKind::Member { name, .. } = &object.kind
            && self.unit.variables.iter().any(|it| it.register && it.name == *name)
        {
            return false;
        }
        let mut element = elements(&variable.ty).1;
        while let Type::Pointer(_) = element {
            element = elements(element).1;
        }
        let whole = std::ptr::eq(root, object);
        match element {
            _ if whole && matches!(variable.ty, Type::Pointer(_) | Type::Array(..)) => false,
            Type::Record(_) | Type::Unknown => true,
            // std::complex is read as a number.
            Type::Float { .. } => self.has_complex_class,
            _ => false,
        }
    }
}
