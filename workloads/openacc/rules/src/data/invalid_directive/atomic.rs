//! The forms that the statement of an `atomic` construct may have.

use skerry_openacc_source::{Atomic, BinaryOp, Expr, ExprKind, Stmt, StmtKind, UnaryOp, Unit};

use crate::data::access::uncast;

/// The allowed forms, unless the statement has one of them.
pub(super) fn expected(unit: &Unit, atomic: Atomic, body: &Stmt) -> Option<&'static str> {
    let body = body.unbraced();
    let statements =
        if matches!(body.kind, StmtKind::Block(_)) { body.children() } else { vec![body] };
    let expressions = statements.iter().map(|statement| match &statement.kind {
        StmtKind::Expr(expression) => Some(expression),
        _ => None,
    });
    let expressions = expressions.collect::<Option<Vec<_>>>().unwrap_or_default();
    let captures = |read: &Expr, changed: Option<&Expr>| {
        source(read).zip(changed).is_some_and(|(read, changed)| same(unit, read, changed))
    };
    let valid = match (atomic, expressions.as_slice()) {
        (Atomic::Read, [only]) => source(only).is_some(),
        (Atomic::Write, [only]) => assignment(only).is_some(),
        (Atomic::Update, [only]) => updated(unit, only).is_some(),
        (Atomic::Capture, [only]) => {
            assignment(only).is_some_and(|(_, value)| updated(unit, uncast(value)).is_some())
        }
        (Atomic::Capture, [first, second]) => {
            captures(first, updated(unit, second).or(assignment(second).map(|(target, _)| target)))
                || captures(second, updated(unit, first))
        }
        _ => false,
    };
    (!valid).then_some(match atomic {
        Atomic::Read => "`v = x;`",
        Atomic::Write => "`x = expr;`",
        Atomic::Update => {
            "`x++;`, `x op= expr;` or `x = x op expr;`, where `op` is one of `+ - * / & ^ | << >>`"
        }
        Atomic::Capture => {
            "`v = x++;`, `v = x op= expr;`, or a block that reads `x` and updates it"
        }
    })
}

fn assignment(expression: &Expr) -> Option<(&Expr, &Expr)> {
    match &expression.kind {
        ExprKind::Assign { op: None, target, value } => Some((target, value)),
        _ => None,
    }
}

/// The `x` of `v = x`.
fn source(expression: &Expr) -> Option<&Expr> {
    use ExprKind::{Call, Index, Member, Name, Unary, Variable};
    let value = uncast(assignment(expression)?.1);
    // In C++ a call may give a reference.
    matches!(
        value.kind,
        Variable(_)
            | Name(_)
            | Index(..)
            | Member { .. }
            | Unary(UnaryOp::Dereference, _)
            | Call { .. }
    )
    .then_some(value)
}

/// The `x` of `x++`, `x op= expr`, `x = x op expr` or `x = expr op x`.
fn updated<'a>(unit: &Unit, expression: &'a Expr) -> Option<&'a Expr> {
    match &expression.kind {
        ExprKind::Step { target, .. } => Some(target),
        ExprKind::Assign { op: Some(op), target, .. } if is_allowed(*op) => Some(target),
        ExprKind::Assign { op: None, target, value } if has_operand(unit, value, target) => {
            Some(target)
        }
        _ => None,
    }
}

/// `x + a + b` counts, since it means the same as `x + (a + b)`.
fn has_operand(unit: &Unit, value: &Expr, target: &Expr) -> bool {
    let ExprKind::Binary(op, left, right) = &uncast(value).kind else { return false };
    let sum = |op| matches!(op, BinaryOp::Add | BinaryOp::Subtract);
    let chained = matches!(left.kind, ExprKind::Binary(inner, ..) if inner == *op || (sum(inner) && sum(*op)));
    is_allowed(*op)
        && (same(unit, uncast(left), target)
            || same(unit, uncast(right), target)
            || (chained && has_operand(unit, left, target)))
}

fn is_allowed(op: BinaryOp) -> bool {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, ShiftLeft, ShiftRight, Subtract};
    [Add, Subtract, Multiply, Divide, BitAnd, BitXor, BitOr, ShiftLeft, ShiftRight].contains(&op)
}

/// Whether they are written alike, but for spaces, parentheses and the preprocessor's line markers.
fn same(unit: &Unit, first: &Expr, second: &Expr) -> bool {
    let bare = |expression: &Expr| {
        let text = unit.text_of(expression.span);
        let code = text.lines().filter(|line| !line.starts_with('#')).flat_map(str::chars);
        code.filter(|it| !it.is_whitespace() && !"()".contains(*it)).collect::<String>()
    };
    bare(first) == bare(second)
}
