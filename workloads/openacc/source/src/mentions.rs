//! Lists the variables that code names, and what it does to each.

use crate::{Expr, ExprKind, Span, Stmt, StmtKind, UnaryOp, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    pub variable: VariableId,
    /// The name; for a declaration, its initialiser or range.
    pub span: Span,
    pub usage: Usage,
}

/// What happens to the variable itself: `p[i] = 0` and `p->x = 0` read `p`, be it even an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    /// An assignment to all of it, or a declaration with an initialiser.
    Write,
    /// `x += 1`, `x++`, or an assignment to a member.
    Update,
    /// `&x`.
    Escape,
    /// Passed bare to a call, or the object of one. In C++ that may bind a reference.
    Argument,
}

impl Usage {
    /// Whether it is sure to store to the variable.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

impl Stmt {
    /// In order of evaluation, those in lambdas too. Clauses are left out.
    pub fn mentions(&self) -> Vec<Mention> {
        let mut all = Vec::new();
        of_statement(self, &mut all);
        all
    }
}

impl Expr {
    /// In order of evaluation.
    pub fn mentions(&self) -> Vec<Mention> {
        let mut all = Vec::new();
        of_expression(self, Usage::Read, &mut all);
        all
    }
}

fn of_statement(statement: &Stmt, all: &mut Vec<Mention>) {
    let mut initialise = |variables: &[VariableId], value: &Expr| {
        of_expression(value, Usage::Read, all);
        for &variable in variables {
            all.push(Mention { variable, span: value.span, usage: Usage::Write });
        }
    };
    match &statement.kind {
        StmtKind::Declare(declared) => {
            for (variable, value) in declared {
                value.iter().for_each(|value| initialise(&[*variable], value));
            }
        }
        StmtKind::ForEach { variables, range, body } => {
            initialise(variables, range);
            of_statement(body, all);
        }
        StmtKind::For { init, condition, step, body } => {
            init.iter().for_each(|init| of_statement(init, all));
            condition.iter().for_each(|condition| of_expression(condition, Usage::Read, all));
            of_statement(body, all);
            step.iter().for_each(|step| of_expression(step, Usage::Read, all));
        }
        StmtKind::DoWhile { body, condition } => {
            of_statement(body, all);
            of_expression(condition, Usage::Read, all);
        }
        _ => {
            for expression in statement.expressions() {
                of_expression(expression, Usage::Read, all);
            }
            for child in statement.children() {
                of_statement(child, all);
            }
        }
    }
}

fn of_expression(expression: &Expr, usage: Usage, all: &mut Vec<Mention>) {
    match &expression.kind {
        ExprKind::Variable(variable) => {
            all.push(Mention { variable: *variable, span: expression.span, usage });
        }
        ExprKind::Assign { op, target, value } => {
            of_expression(value, Usage::Read, all);
            of_expression(target, if op.is_some() { Usage::Update } else { Usage::Write }, all);
        }
        ExprKind::Step { target, .. } => of_expression(target, Usage::Update, all),
        ExprKind::Unary(UnaryOp::Address, operand) => of_expression(operand, Usage::Escape, all),
        ExprKind::Member { base, arrow: false, .. } => {
            of_expression(base, if usage == Usage::Write { Usage::Update } else { usage }, all);
        }
        ExprKind::Call { callee, arguments } => {
            let method = matches!(callee.kind, ExprKind::Member { .. });
            of_expression(callee, if method { Usage::Argument } else { Usage::Read }, all);
            arguments.iter().for_each(|argument| of_expression(argument, Usage::Argument, all));
        }
        ExprKind::Body(body) => of_statement(body, all),
        _ => {
            for child in expression.children() {
                of_expression(child, Usage::Read, all);
            }
        }
    }
}
