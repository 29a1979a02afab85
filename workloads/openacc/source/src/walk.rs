//! Visits the parts of statements and expressions.

use crate::{Expr, ExprKind, Stmt, StmtKind, VariableId};

impl Stmt {
    /// The statements directly in it, in the order of the text.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            StmtKind::Block(all) | StmtKind::Case(all) | StmtKind::Other(all) => {
                all.iter().collect()
            }
            StmtKind::If { then, otherwise, .. } => {
                [&**then].into_iter().chain(otherwise.as_deref()).collect()
            }
            StmtKind::For { init, body, .. } => {
                init.as_deref().into_iter().chain([&**body]).collect()
            }
            StmtKind::ForEach { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::DoWhile { body, .. }
            | StmtKind::Switch { body, .. }
            | StmtKind::Label(_, body) => vec![body],
            StmtKind::Acc { body, .. } => body.as_deref().into_iter().collect(),
            StmtKind::Declare(_)
            | StmtKind::Expr(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Empty => Vec::new(),
        }
    }

    /// Its own expressions: not its children's, nor those in a directive's clauses.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StmtKind::Declare(all) => all.iter().filter_map(|(_, value)| value.as_ref()).collect(),
            StmtKind::Expr(one)
            | StmtKind::If { condition: one, .. }
            | StmtKind::ForEach { range: one, .. }
            | StmtKind::While { condition: one, .. }
            | StmtKind::DoWhile { condition: one, .. }
            | StmtKind::Switch { value: one, .. } => vec![one],
            StmtKind::For { condition, step, .. } => condition.iter().chain(step).collect(),
            StmtKind::Return(value) => value.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Visits it and every statement in it, outer before inner, those in lambdas too.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        let mut pending = vec![self];
        while let Some(statement) = pending.pop() {
            visit(statement);
            pending.extend(statement.children().into_iter().rev());
            let first = pending.len();
            for expression in statement.expressions() {
                expression.walk(&mut |part| {
                    if let ExprKind::Body(body) = &part.kind {
                        pending.push(body);
                    }
                });
            }
            pending[first..].reverse();
        }
    }

    /// Visits, once each, every part of every expression of the statements that [`Self::walk`] does.
    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |statement| {
            for expression in statement.expressions() {
                expression.walk(visit);
            }
        });
    }

    /// What it repeats, if it is a loop.
    pub fn loop_body(&self) -> Option<&Self> {
        match &self.kind {
            StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::DoWhile { body, .. } => Some(body),
            _ => None,
        }
    }

    /// The one statement inside any number of braces.
    pub fn unbraced(&self) -> &Self {
        let mut statement = self;
        while let StmtKind::Block(all) = &statement.kind
            && let [only] = all.as_slice()
        {
            statement = only;
        }
        statement
    }
}

impl Expr {
    /// Its operands, in the order of the text. A lambda has none.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (first, rest): ([Option<&Self>; 3], &[Self]) = match &self.kind {
            ExprKind::Unary(_, one)
            | ExprKind::Step { target: one, .. }
            | ExprKind::Member { base: one, .. }
            | ExprKind::Cast(_, one) => ([Some(one), None, None], &[]),
            ExprKind::Binary(_, left, right)
            | ExprKind::Assign { target: left, value: right, .. }
            | ExprKind::Index(left, right) => ([Some(left), Some(right), None], &[]),
            ExprKind::Call { callee, arguments } => ([Some(callee), None, None], arguments),
            ExprKind::Conditional { condition, then, otherwise } => {
                ([Some(condition), Some(then), Some(otherwise)], &[])
            }
            ExprKind::New { count, .. } => ([count.as_deref(), None, None], &[]),
            ExprKind::Other(all) => ([None; 3], all),
            ExprKind::Variable(_)
            | ExprKind::Name(_)
            | ExprKind::This
            | ExprKind::Integer(_)
            | ExprKind::Float(_)
            | ExprKind::Literal
            | ExprKind::SizeOf(_)
            | ExprKind::Body(_) => ([None; 3], &[]),
        };
        first.into_iter().flatten().chain(rest)
    }

    /// Visits it and every expression in it, outer before inner. It stops at a lambda.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    /// The variable, if it is just one.
    pub fn variable(&self) -> Option<VariableId> {
        match self.kind {
            ExprKind::Variable(id) => Some(id),
            _ => None,
        }
    }
}
