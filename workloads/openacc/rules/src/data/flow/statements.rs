//! Follows the host's statements along their branches, loops and jumps.

use std::mem::replace;

use skerry_openacc_source::{Expr, ExprKind, Span, Stmt, StmtKind, Storage, VariableId};

use super::state::{Datum, Origin, State, is_automatic, is_followed, is_pointer};
use super::{Ending, FaultKind, Flow, Guard};
use crate::data::access::uncast;
use crate::data::callees::Callee;

/// Each loop doubles the work, so a nest deeper than this is not followed.
const DEEPEST_NEST: u32 = 4;

impl<'a> Flow<'a, '_> {
    pub fn statement(&mut self, statement: &'a Stmt) {
        let unit = self.context.unit;
        match &statement.kind {
            // Any `goto` may lead here.
            StmtKind::Label(_, body) => {
                self.lose_everything();
                self.statement(body);
            }
            _ if !self.state.reachable => {}
            StmtKind::Block(all) | StmtKind::Case(all) => {
                all.iter().for_each(|inner| self.statement(inner));
            }
            StmtKind::Declare(all) => all.iter().for_each(|(id, value)| self.declare(*id, value)),
            StmtKind::Expr(expression) => self.evaluate(expression),
            StmtKind::If { condition, then, otherwise } => {
                self.evaluate(condition);
                match self.context.constants.value(condition) {
                    Some(0) => otherwise.iter().for_each(|arm| self.statement(arm)),
                    Some(_) => self.statement(then),
                    None => self.either(
                        |flow| flow.statement(then),
                        |flow| otherwise.iter().for_each(|arm| flow.statement(arm)),
                    ),
                }
            }
            StmtKind::Switch { value, body } => {
                self.evaluate(value);
                self.either(|flow| flow.cases(body), |_| {});
            }
            StmtKind::For { .. }
            | StmtKind::ForEach { .. }
            | StmtKind::While { .. }
            | StmtKind::DoWhile { .. } => self.repeated(statement),
            StmtKind::Break => {
                let state = self.jump();
                self.breaks.join(unit, state);
            }
            StmtKind::Continue => {
                let state = self.jump();
                self.continues.join(unit, state);
            }
            StmtKind::Goto(_) => drop(self.jump()),
            StmtKind::Return(_) => {
                self.on_host(&self.context.effects(statement));
                self.leave(statement.span);
            }
            StmtKind::Acc { directive, body } => self.directive(directive, body.as_deref()),
            StmtKind::Other(all) => {
                all.iter().for_each(|inner| self.either(|flow| flow.statement(inner), |_| {}));
            }
            StmtKind::Empty => {}
        }
    }

    fn evaluate(&mut self, expression: &'a Expr) {
        if let ExprKind::Assign { op: None, target, value } = &expression.kind
            && let Some(id) = target.variable().filter(|id| is_pointer(self.context.unit, *id))
        {
            return self.point(id, value);
        }
        // The tree keeps only the operand of `delete`.
        if self.context.unit.text[expression.span.start..].starts_with(b"delete")
            && let ExprKind::Other(operands) = &expression.kind
        {
            operands.iter().for_each(|operand| self.free(operand));
        }
        self.on_host(&self.context.effects_of(expression, None));
    }

    fn declare(&mut self, id: VariableId, value: &'a Option<Expr>) {
        let unit = self.context.unit;
        let automatic = unit[id].storage == Storage::Local;
        if automatic {
            self.abandon(id, unit[id].span, Ending::Replaced);
            self.state.data.remove(&id);
            self.forget(|other| other == id);
        }
        match value {
            Some(value) if automatic && is_pointer(unit, id) => self.point(id, value),
            Some(value) => self.on_host(&self.context.effects_of(value, Some(id))),
            None => {}
        }
    }

    /// A pointer is given a new target.
    fn point(&mut self, id: VariableId, value: &'a Expr) {
        let unit = self.context.unit;
        self.on_host(&self.context.effects_of(value, Some(id)));
        self.abandon(id, value.span, Ending::Replaced);
        let shared = self.targets.values().any(|target| *target == id);
        let origin = match &uncast(value).kind {
            _ if shared || self.declared.contains(&id) || !is_followed(unit, id) => Origin::Lost,
            ExprKind::New { .. } => Origin::Own,
            ExprKind::Call { callee, arguments } => match self.context.callees.of(callee) {
                Callee::System("malloc" | "calloc" | "aligned_alloc") => Origin::Own,
                // Given nothing but sizes, it is most likely an allocator.
                Callee::Declared(_) | Callee::Defined(_)
                    if arguments
                        .iter()
                        .all(|it| self.context.constants.polynomial(it).is_some()) =>
                {
                    Origin::Foreign
                }
                _ => Origin::Lost,
            },
            _ => Origin::Lost,
        };
        // Through its address, the pointer may be changed again unseen.
        let hidden = self.context.constants.has_address_taken(id);
        self.state.data.insert(id, Datum::new(if hidden { Origin::Lost } else { origin }));
    }

    /// The variable's data can no longer be named, so it can no longer be taken off the device.
    pub fn abandon(&mut self, id: VariableId, end: Span, ending: Ending) {
        if let Some(Datum { origin: Origin::Own, mapping: Some(mapping), .. }) =
            self.state.data.get(&id)
            && mapping.dynamic > 0
            && !mapping.held
        {
            let entered = mapping.site;
            let kind = FaultKind::NeverExited { entered, end, ending };
            self.fault(id, entered.directive, false, kind);
        }
    }

    /// The function that is being followed returns here.
    pub fn leave(&mut self, at: Span) {
        let unit = self.context.unit;
        let Some(function) = self.stack.last() else { return };
        let (span, program) = (function.span, function.name == "main");
        let own = |id: &VariableId| is_automatic(unit, *id) && span.contains(unit[*id].span);
        let ending: Vec<_> =
            self.state.data.keys().copied().filter(|id| program || own(id)).collect();
        for id in ending {
            self.abandon(id, at, Ending::Returned);
            self.state.data.remove(&id);
        }
        self.forget(|id| own(&id));
        let state = self.jump();
        self.returns.join(unit, state);
    }

    fn jump(&mut self) -> State {
        self.jumps += 1;
        replace(&mut self.state, State::unreachable())
    }

    /// Follows two paths from here, and keeps what holds after both.
    pub fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        let (outer, jumps, before) = (self.guard, self.jumps, self.state.clone());
        let guard = Guard { tested: self.tick(), iteration: self.iteration };
        self.guard = guard;
        first(self);
        let after = replace(&mut self.state, before);
        self.guard = guard;
        second(self);
        self.state.join(self.context.unit, after);
        // After `if (..) continue;` the rest of the loop depends on the condition too.
        self.guard = if self.jumps == jumps { outer } else { guard };
    }

    fn cases(&mut self, body: &'a Stmt) {
        let unit = self.context.unit;
        let entry = self.jump();
        let outer = replace(&mut self.breaks, State::unreachable());
        for case in body.children() {
            if matches!(case.kind, StmtKind::Case(_)) {
                self.state.join(unit, entry.clone());
            }
            self.statement(case);
        }
        self.state.join(unit, replace(&mut self.breaks, outer));
    }

    /// Whether it holds nothing but computation, so that its accesses can be taken all at once.
    fn is_plain(&self, statement: &'a Stmt) -> bool {
        let mut plain = true;
        statement.walk(&mut |inner| {
            plain &= !matches!(inner.kind, StmtKind::Acc { .. } | StmtKind::Label(..));
        });
        statement.walk_expressions(&mut |expression| {
            if let ExprKind::Call { callee, .. } = &expression.kind {
                plain &= self.is_inert(callee);
            }
        });
        plain
    }

    fn repeated(&mut self, statement: &'a Stmt) {
        let unit = self.context.unit;
        let values = statement.counted().and_then(|counted| self.context.index_values(&counted));
        let trips =
            values.and_then(|it| it.length()?.substitute(|id| self.value_of(id))?.constant());
        if trips.is_some_and(|trips| trips <= 0) {
            return;
        }
        if self.is_plain(statement) {
            return self.on_host(&self.context.effects(statement));
        }
        if self.depth >= DEEPEST_NEST {
            return self.lose_everything();
        }
        // The condition is tested before the body, or after it with the step.
        let (body, before, after) = match &statement.kind {
            StmtKind::For { init, condition, step, body } => {
                init.iter().for_each(|init| self.statement(init));
                (body, condition.as_ref(), step.as_ref())
            }
            StmtKind::While { condition, body } => (body, Some(condition), None),
            StmtKind::DoWhile { body, condition } => (body, None, Some(condition)),
            StmtKind::ForEach { range, body, .. } => {
                range.mentions().iter().for_each(|mention| self.lose(mention.variable));
                (body, Some(range), None)
            }
            _ => return,
        };
        let test = if matches!(statement.kind, StmtKind::DoWhile { .. }) { after } else { before };
        let constant = test.map_or(Some(1), |test| self.context.constants.value(test));
        let passes = if trips == Some(1) || constant == Some(0) { 1 } else { 2 };

        let breaks = replace(&mut self.breaks, State::unreachable());
        let continues = replace(&mut self.continues, State::unreachable());
        let outer = (self.guard, self.iteration, self.depth, self.jumps);
        self.depth += 1;
        before.into_iter().for_each(|test| self.evaluate(test));
        for _ in 0..passes {
            (self.guard, self.iteration) = (outer.0, self.tick());
            if let StmtKind::ForEach { variables, .. } = &statement.kind {
                variables.iter().for_each(|id| self.lose(*id));
                self.forget(|id| variables.contains(&id));
            }
            self.statement(body);
            self.state.join(unit, replace(&mut self.continues, State::unreachable()));
            if self.state.reachable {
                after.into_iter().chain(before).for_each(|it| self.evaluate(it));
            }
            if constant.is_none_or(|test| test == 0) {
                self.breaks.join(unit, self.state.clone());
            }
        }
        self.state = replace(&mut self.breaks, breaks);
        self.continues = continues;
        (self.guard, self.iteration, self.depth, self.jumps) = outer;
    }
}
