//! Recognises the updates that a reduction can make, and the location of an `atomic`.

use skerry_openacc_source::{Atomic, BinaryOp, Expr, ExprKind, ReductionOp, Span, Stmt, StmtKind};

use crate::loops::syntax::{callee_name, same, uncast};

pub(super) struct Accumulation {
    pub op: ReductionOp,
    /// Where it reads its own target.
    pub own_reads: Vec<Span>,
}

/// Of `x += e`, `x++`, `x = x + e`, `x = fmax(x, e)` and `x = e > x ? e : x`.
pub(super) fn of(update: &Expr) -> Option<Accumulation> {
    match &update.kind {
        ExprKind::Step { .. } => Some(Accumulation { op: ReductionOp::Add, own_reads: Vec::new() }),
        ExprKind::Assign { op: Some(op), target, value } if !holds(value, target) => {
            Some(Accumulation { op: operator(*op)?, own_reads: Vec::new() })
        }
        ExprKind::Assign { op: None, target, value } => {
            let (mut rest, mut found, mut own_reads) = (uncast(value), None, Vec::new());
            while !same(rest, target) {
                let (op, left, right) = operation(rest)?;
                let subtracts = matches!(rest.kind, ExprKind::Binary(BinaryOp::Subtract, ..));
                rest = match (holds(left, target), holds(right, target)) {
                    _ if *found.get_or_insert(op) != op => return None,
                    (true, false) => uncast(left),
                    (false, true) if !subtracts => uncast(right),
                    _ => return None,
                };
            }
            value.walk(&mut |part| own_reads.extend(same(part, target).then_some(part.span)));
            Some(Accumulation { op: found?, own_reads })
        }
        _ => None,
    }
}

/// Of `if (e > m) m = e;`, with the assignment's span.
pub(super) fn of_branch(condition: &Expr, then: &Stmt) -> Option<(Span, Accumulation)> {
    let (larger, smaller) = ordered(condition)?;
    let statements = if then.children().is_empty() { vec![then] } else { then.children() };
    statements.into_iter().find_map(|statement| {
        let StmtKind::Expr(assignment) = &statement.kind else { return None };
        let (target, value) = assigned(assignment)?;
        let (op, own) = if same(target, smaller) && same(uncast(value), larger) {
            (ReductionOp::Max, smaller)
        } else if same(target, larger) && same(uncast(value), smaller) {
            (ReductionOp::Min, larger)
        } else {
            return None;
        };
        Some((assignment.span, Accumulation { op, own_reads: vec![own.span] }))
    })
}

/// The `x` of an `atomic` construct. The `v` that captures it is accessed plainly.
pub(super) fn atomic_location(kind: Atomic, body: &Stmt) -> Option<&Expr> {
    let mut expressions = Vec::new();
    body.walk(&mut |statement| expressions.extend(statement.expressions()));
    match (kind, expressions.as_slice()) {
        (Atomic::Read, [only]) => Some(uncast(assigned(only)?.1)),
        (Atomic::Capture, [only]) => target(uncast(assigned(only)?.1)),
        (_, [first, second]) => {
            let changed = target(second)?;
            let captured_first = assigned(first).is_some_and(|(_, x)| same(uncast(x), changed));
            if captured_first { Some(changed) } else { target(first) }
        }
        (_, all) => target(all.first()?),
    }
}

fn target(update: &Expr) -> Option<&Expr> {
    match &update.kind {
        ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => Some(target),
        _ => None,
    }
}

fn assigned(expression: &Expr) -> Option<(&Expr, &Expr)> {
    match &expression.kind {
        ExprKind::Assign { op: None, target, value } => Some((target, value)),
        _ => None,
    }
}

fn holds(expression: &Expr, target: &Expr) -> bool {
    let mut found = false;
    expression.walk(&mut |part| found |= same(part, target));
    found
}

fn operation(expression: &Expr) -> Option<(ReductionOp, &Expr, &Expr)> {
    match &expression.kind {
        ExprKind::Binary(op, left, right) => Some((operator(*op)?, left, right)),
        ExprKind::Call { callee, arguments } => {
            let op = match callee_name(callee)? {
                "max" | "fmax" | "fmaxf" | "fmaxl" => ReductionOp::Max,
                "min" | "fmin" | "fminf" | "fminl" => ReductionOp::Min,
                _ => return None,
            };
            let [left, right] = arguments.as_slice() else { return None };
            Some((op, left, right))
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            let (larger, smaller) = ordered(condition)?;
            let picks =
                |first, second| same(uncast(then), first) && same(uncast(otherwise), second);
            if picks(larger, smaller) {
                Some((ReductionOp::Max, then, otherwise))
            } else {
                picks(smaller, larger).then_some((ReductionOp::Min, then, otherwise))
            }
        }
        _ => None,
    }
}

/// The larger and the smaller side of a comparison that holds.
fn ordered(condition: &Expr) -> Option<(&Expr, &Expr)> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    match op {
        BinaryOp::Greater | BinaryOp::GreaterEqual => Some((uncast(left), uncast(right))),
        BinaryOp::Less | BinaryOp::LessEqual => Some((uncast(right), uncast(left))),
        _ => None,
    }
}

fn operator(op: BinaryOp) -> Option<ReductionOp> {
    Some(match op {
        BinaryOp::Add | BinaryOp::Subtract => ReductionOp::Add,
        BinaryOp::Multiply => ReductionOp::Multiply,
        BinaryOp::BitAnd => ReductionOp::BitAnd,
        BinaryOp::BitOr => ReductionOp::BitOr,
        BinaryOp::BitXor => ReductionOp::BitXor,
        BinaryOp::And => ReductionOp::And,
        BinaryOp::Or => ReductionOp::Or,
        _ => return None,
    })
}
