//! Finds the location that an `atomic` construct protects.

use skerry_openacc_source::{Atomic, Expr, ExprKind, Stmt, StmtKind, Unit};

use super::shape::is_pure;
use super::splice::Wrap;

pub(super) fn wrap(unit: &Unit, kind: Atomic, body: &Stmt) -> Wrap {
    // Where its address cannot safely be taken, all of the statement counts as atomic.
    let place =
        target(unit, kind, body).filter(|it| is_addressable(it)).map_or("0, 0".into(), |it| {
            let text = unit.code(it.span);
            format!("&({text}), sizeof({text})")
        });
    let mut wrap = Wrap::default();
    wrap.block();
    wrap.line(format!("skerry_atomic({place});"));
    wrap.at_end("skerry_atomic_end();");
    wrap
}

fn target<'a>(unit: &Unit, kind: Atomic, body: &'a Stmt) -> Option<&'a Expr> {
    match (kind, &body.unbraced().kind) {
        (Atomic::Write | Atomic::Update, StmtKind::Expr(only)) => changed(only),
        (Atomic::Read, StmtKind::Expr(only)) => assigned(only),
        (Atomic::Capture, StmtKind::Expr(only)) => changed(assigned(only)?),
        (Atomic::Capture, StmtKind::Block(both)) => {
            let [StmtKind::Expr(first), StmtKind::Expr(second)] =
                [&both.first()?.kind, &both.get(1)?.kind]
            else {
                return None;
            };
            let spelling = |it: &Expr| unit.code(it.span).replace(' ', "");
            [(first, second), (second, first)].into_iter().find_map(|(capture, change)| {
                changed(change).filter(|it| assigned(capture).map(spelling) == Some(spelling(it)))
            })
        }
        _ => None,
    }
}

fn changed(expression: &Expr) -> Option<&Expr> {
    match &expression.kind {
        ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => Some(target),
        _ => None,
    }
}

fn assigned(expression: &Expr) -> Option<&Expr> {
    match &expression.kind {
        ExprKind::Assign { op: None, value, .. } => Some(value),
        _ => None,
    }
}

/// A member may be a bit-field, and a side effect must not happen twice.
fn is_addressable(target: &Expr) -> bool {
    is_pure(target)
        && matches!(target.kind, ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Unary(..))
}
