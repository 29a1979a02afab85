//! Tells whether code may see the value that a scalar had before it.

use crate::{
    BinaryOp, ClauseKind, Directive, DirectiveKind, Expr, ExprKind, Item, Mention, Stmt, StmtKind,
    Usage, VariableId,
};

impl Stmt {
    /// Whether it may read the scalar before writing it. Taking its address counts as reading.
    pub fn exposes(&self, variable: VariableId) -> bool {
        self.exposure(variable).read.is_some()
    }

    pub fn exposure(&self, variable: VariableId) -> Exposure {
        let mut flow = Flow { variable, read: None, broke: true, went_on: true, jumps: Vec::new() };
        let written = flow.statement(self, false);
        Exposure { read: flow.read, overwritten: written && flow.broke && flow.went_on }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Exposure {
    /// The first use that may see the old value.
    pub read: Option<Mention>,
    /// Whether every path that goes on afterwards has written the scalar.
    pub overwritten: bool,
}

/// Each step takes and gives whether every path to that point has written the variable, which
/// holds too where no path leads.
struct Flow<'a> {
    variable: VariableId,
    read: Option<Mention>,
    /// Whether it was written at each `break` of the innermost loop or `switch`.
    broke: bool,
    /// The same for `continue`.
    went_on: bool,
    /// The labels that were jumped to with it unwritten.
    jumps: Vec<&'a str>,
}

impl<'a> Flow<'a> {
    fn statement(&mut self, statement: &'a Stmt, written: bool) -> bool {
        match &statement.kind {
            StmtKind::Declare(all) => all.iter().fold(written, |written, (id, value)| {
                self.optional(value.as_ref(), written) || (*id == self.variable && value.is_some())
            }),
            StmtKind::If { condition, then, otherwise } => {
                let written = self.expression(condition, written);
                let first = self.statement(then, written);
                otherwise.as_ref().map_or(written, |other| self.statement(other, written)) && first
            }
            StmtKind::For { init, condition, step, body } => {
                let written = init.as_ref().map_or(written, |init| self.statement(init, written));
                self.repeat(condition.as_ref(), body, step.as_ref(), written)
            }
            StmtKind::While { condition, body } => {
                self.repeat(Some(condition), body, None, written)
            }
            StmtKind::ForEach { variables, range, body } => {
                let written = self.expression(range, written) || variables.contains(&self.variable);
                self.trip(body, None, written);
                written
            }
            StmtKind::DoWhile { body, condition } => {
                let (at_end, at_breaks) = self.trip(body, Some(condition), written);
                at_end && at_breaks
            }
            StmtKind::Switch { value, body } => {
                let written = self.expression(value, written);
                let outer = self.broke;
                for case in body.children() {
                    self.statement(case, written);
                }
                self.broke = outer;
                written
            }
            StmtKind::Label(name, body) => {
                self.statement(body, written && !self.jumps.contains(&name.as_str()))
            }
            StmtKind::Goto(name) => {
                self.jumps.extend((!written).then_some(name.as_str()));
                true
            }
            StmtKind::Break => {
                self.broke &= written;
                true
            }
            StmtKind::Continue => {
                self.went_on &= written;
                true
            }
            StmtKind::Return(value) => {
                self.optional(value.as_ref(), written);
                true
            }
            StmtKind::Expr(expression) => self.expression(expression, written),
            StmtKind::Acc { directive, body: Some(body) } => {
                self.construct(directive, body, written)
            }
            _ => statement.children().into_iter().fold(written, |w, s| self.statement(s, w)),
        }
    }

    fn construct(&mut self, directive: &Directive, body: &'a Stmt, written: bool) -> bool {
        let variable = self.variable;
        let named = |items: &[Item]| {
            items.iter().find(|item| item.base.variable() == Some(variable)).map(|item| item.span)
        };
        for clause in &directive.clauses {
            let (span, usage) = match &clause.kind {
                ClauseKind::Private(items) if named(items).is_some() => return written,
                ClauseKind::FirstPrivate(items) => (named(items), Usage::Read),
                ClauseKind::Reduction(_, items) => (named(items), Usage::Update),
                _ => continue,
            };
            if let Some(span) = span {
                return self.mention(Mention { variable, span, usage }, written);
            }
        }
        let after = self.statement(body, written);
        let is_loop = matches!(directive.kind, DirectiveKind::Loop | DirectiveKind::Combined(_));
        // A loop's index is private to it, so what it writes is not seen afterwards.
        if is_loop && body.unbraced().index() == Some(variable) { written } else { after }
    }

    /// A loop that tests first, and so may make no trip.
    fn repeat(
        &mut self,
        condition: Option<&'a Expr>,
        body: &'a Stmt,
        step: Option<&'a Expr>,
        written: bool,
    ) -> bool {
        let written = self.optional(condition, written);
        let (_, at_breaks) = self.trip(body, step, written);
        let forever = condition.is_none_or(|c| matches!(c.kind, ExprKind::Integer(1..)));
        if forever { at_breaks } else { written }
    }

    /// Whether it is written at the end of a trip, and whether at every `break`.
    fn trip(&mut self, body: &'a Stmt, last: Option<&'a Expr>, written: bool) -> (bool, bool) {
        let outer = (self.broke, self.went_on);
        (self.broke, self.went_on) = (true, true);
        let at_end = self.statement(body, written) && self.went_on;
        let ends = (self.optional(last, at_end), self.broke);
        (self.broke, self.went_on) = outer;
        ends
    }

    fn optional(&mut self, expression: Option<&'a Expr>, written: bool) -> bool {
        expression.map_or(written, |expression| self.expression(expression, written))
    }

    fn expression(&mut self, expression: &'a Expr, written: bool) -> bool {
        match &expression.kind {
            _ if written => true,
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                let written = self.expression(left, false);
                self.expression(right, written);
                written
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let written = self.expression(condition, false);
                self.expression(then, written) & self.expression(otherwise, written)
            }
            ExprKind::Body(body) => {
                self.trip(body, None, false);
                false
            }
            _ => {
                let mentions = expression.mentions();
                let variable = self.variable;
                let own = mentions.into_iter().filter(|mention| mention.variable == variable);
                own.fold(false, |written, mention| self.mention(mention, written))
            }
        }
    }

    fn mention(&mut self, mention: Mention, written: bool) -> bool {
        if !written && mention.usage != Usage::Write {
            self.read.get_or_insert(mention);
        }
        written || mention.usage.writes()
    }
}
