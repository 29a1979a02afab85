//! Tells the run-time of structs that calls take or return by value, which get no hook from gcc.

use skerry_openacc_source::{Expr, ExprKind, Language, Type, UnaryOp};

use super::Instrumenter;
use super::shape::{elements, is_pure};
use super::splice::code;

impl Instrumenter<'_> {
    pub(super) fn records_in(&mut self, expression: &Expr) {
        let cxx = self.unit.language == Language::Cxx;
        let operands = match &expression.kind {
            ExprKind::Call { arguments, .. } => arguments.iter().collect(),
            // Any operator may be a call.
            ExprKind::Assign { .. } | ExprKind::Binary(..) if cxx => expression.children(),
            ExprKind::Assign { target, value, .. }
                if matches!(value.kind, ExprKind::Call { .. }) =>
            {
                return self.before(expression, "SKERRY_STORES", target);
            }
            _ => return,
        };
        operands.into_iter().for_each(|operand| self.before(operand, "SKERRY_PASSES", operand));
    }

    fn before(&mut self, expression: &Expr, action: &str, object: &Expr) {
        if self.may_be_record(object) && is_pure(object) {
            let call = format!("({action}(({})),", code(self.unit, object.span));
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
