//! Recognises the `for` loops whose trips can be counted before they start.

use crate::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Usage, VariableId};

/// `for (index = first; index comparison bound; index += step) body`.
#[derive(Clone, Copy, Debug)]
pub struct Counted<'a> {
    pub index: VariableId,
    pub first: &'a Expr,
    /// `<`, `<=`, `>`, `>=` or `!=`, turned so that the index is on its left.
    pub comparison: BinaryOp,
    pub bound: &'a Expr,
    pub step: Step<'a>,
    pub body: &'a Stmt,
}

#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// `None` for `++` and `--`.
    pub amount: Option<&'a Expr>,
    /// Whether the amount is subtracted.
    pub down: bool,
}

impl Stmt {
    /// The parts of a `for` in canonical form whose body does not write its index.
    pub fn counted(&self) -> Option<Counted<'_>> {
        let StmtKind::For { init: Some(init), condition: Some(condition), step: Some(step), body } =
            &self.kind
        else {
            return None;
        };
        let (index, step) = stepping(step)?;
        let first = first_value(init, index)?;
        let (comparison, bound) = limit(condition, index)?;
        let circular = [bound].into_iter().chain(step.amount).flat_map(Expr::mentions);
        let changes = body.mentions().into_iter();
        let mut spoilers =
            circular.chain(changes.filter(|m| m.usage.writes() || m.usage == Usage::Escape));
        let spoilt = spoilers.any(|mention| mention.variable == index);
        (!spoilt).then_some(Counted { index, first, comparison, bound, step, body })
    }

    /// This `for` and those directly inside it, `depth` at most: what `collapse` and `tile` join.
    pub fn nest(&self, depth: u32) -> Vec<&Self> {
        let mut loops = Vec::new();
        let mut next = Some(self.unbraced());
        while let Some(statement) = next
            && let StmtKind::For { body, .. } | StmtKind::ForEach { body, .. } = &statement.kind
            && loops.len() < depth as usize
        {
            loops.push(statement);
            let body = body.unbraced();
            next = match &body.kind {
                StmtKind::Block(all) => all.iter().find(|s| matches!(s.kind, StmtKind::For { .. })),
                _ => Some(body),
            };
        }
        loops
    }

    /// The variable that a `for` steps, be the loop canonical or not.
    pub fn index(&self) -> Option<VariableId> {
        let StmtKind::For { step: Some(step), .. } = &self.kind else { return None };
        step.mentions().into_iter().find(|m| m.usage.writes()).map(|m| m.variable)
    }
}

fn stepping(step: &Expr) -> Option<(VariableId, Step<'_>)> {
    let (target, op, amount) = match &step.kind {
        ExprKind::Step { target, by, .. } => {
            return Some((target.variable()?, Step { amount: None, down: *by < 0 }));
        }
        ExprKind::Assign { op: Some(op), target, value } => (target, op, value),
        ExprKind::Assign { op: None, target, value } => match &value.kind {
            ExprKind::Binary(op, left, right) if left.variable() == target.variable() => {
                (target, op, right)
            }
            ExprKind::Binary(op @ BinaryOp::Add, left, right)
                if right.variable() == target.variable() =>
            {
                (target, op, left)
            }
            _ => return None,
        },
        _ => return None,
    };
    let down = *op == BinaryOp::Subtract;
    let step = Step { amount: Some(amount), down };
    (down || *op == BinaryOp::Add).then_some((target.variable()?, step))
}

fn first_value(init: &Stmt, index: VariableId) -> Option<&Expr> {
    match &init.kind {
        StmtKind::Declare(all) => all.iter().find(|(id, _)| *id == index)?.1.as_ref(),
        StmtKind::Expr(Expr { kind: ExprKind::Assign { op: None, target, value }, .. }) => {
            (target.variable() == Some(index)).then_some(value)
        }
        _ => None,
    }
}

fn limit(condition: &Expr, index: VariableId) -> Option<(BinaryOp, &Expr)> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let turned = match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessEqual => BinaryOp::GreaterEqual,
        BinaryOp::Greater => BinaryOp::Less,
        BinaryOp::GreaterEqual => BinaryOp::LessEqual,
        BinaryOp::NotEqual => BinaryOp::NotEqual,
        _ => return None,
    };
    if left.variable() == Some(index) {
        Some((*op, right))
    } else {
        (right.variable() == Some(index)).then_some((turned, left))
    }
}
