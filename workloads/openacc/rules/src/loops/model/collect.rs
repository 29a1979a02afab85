//! Builds a [`Kernel`] in one pass over its statements.

use std::collections::{HashMap, HashSet};

use skerry_openacc_source::{
    BinaryOp, ClauseKind, Counted, Directive, DirectiveKind, Expr, ExprKind, Function, Mode,
    Polynomial, ReductionOp, Region, Schedule, Span, Stmt, StmtKind, Usage, VariableId,
};

use super::symbols::Values;
use super::{
    Access, Action, Construct, Guard, GuardId, Kernel, Loop, LoopId, Relation, accumulation,
};
use crate::context::Context;
use crate::loops::syntax::{exit, is_aggregate, is_harmless, jump, may_bind, root};

pub(super) struct Collector<'a> {
    pub context: &'a Context<'a>,
    region: Option<&'a Region<'a>>,
    pub values: Values<'a>,
    loops: Vec<Loop<'a>>,
    constructs: Vec<Construct<'a>>,
    guards: Vec<Guard>,
    pub accesses: Vec<Access<'a>>,
    pub open_loops: Vec<LoopId>,
    pub open_guards: Vec<GuardId>,
    /// As [`Schedule::of`] takes it.
    nested: bool,
    /// The statement of the latest `loop` directive, which is taken to make several trips.
    directed: Option<Span>,
    /// With a `goto`, the order of the text does not say what a variable holds.
    pub jumps: bool,
    /// The variables set so far, so that a branch's can be forgotten after it.
    pub assigned: Vec<VariableId>,
    pub atomic: Option<&'a Expr>,
    /// Reads that are part of an accumulation.
    pub own_reads: HashSet<Span>,
    /// The assignments of `if (e > m) m = e`.
    pub selections: HashMap<Span, ReductionOp>,
}

pub(super) fn kernel<'a>(
    context: &'a Context<'a>,
    region: Option<&'a Region<'a>>,
    function: &'a Function,
) -> Kernel<'a> {
    let statement = region.map_or(&function.body, |region| region.statement);
    let routine = function.routine.as_ref().filter(|_| region.is_none());
    let below_gang =
        |kind: &ClauseKind| matches!(kind, ClauseKind::Worker(_) | ClauseKind::Vector(_));
    let mut jumps = false;
    statement.walk(&mut |inner| jumps |= matches!(inner.kind, StmtKind::Goto(_)));
    let mut collector = Collector {
        context,
        region,
        values: Values::new(context, stored_through(context, statement)),
        loops: Vec::new(),
        constructs: Vec::new(),
        guards: Vec::new(),
        accesses: Vec::new(),
        open_loops: Vec::new(),
        open_guards: Vec::new(),
        nested: routine.is_some_and(|routine| routine.has(below_gang)),
        directed: None,
        jumps,
        assigned: Vec::new(),
        atomic: None,
        own_reads: HashSet::new(),
        selections: HashMap::new(),
    };
    collector.statement(statement);
    let Collector { loops, mut constructs, guards, accesses, values, .. } = collector;
    if routine.is_some_and(|routine| routine.has(|kind| matches!(kind, ClauseKind::Seq))) {
        for Construct { schedule, .. } in &mut constructs {
            *schedule = Schedule { mode: Mode::Sequential, gang: false, lanes: false, ..*schedule };
        }
    }
    let symbols = values.symbols;
    Kernel { context, region, function, loops, constructs, guards, accesses, symbols }
}

/// The variables whose elements or members the code may change.
fn stored_through(context: &Context, statement: &Stmt) -> HashSet<VariableId> {
    let mut stored = HashSet::new();
    statement.walk_expressions(&mut |expression| match &expression.kind {
        ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => {
            let whole = target.variable().is_some_and(|id| !is_aggregate(&context.unit[id].ty));
            stored.extend(root(target).filter(|_| !whole));
        }
        ExprKind::Call { callee, arguments } if !is_harmless(callee) => {
            stored.extend(arguments.iter().chain([&**callee]).filter_map(root));
        }
        _ => {}
    });
    stored
}

impl<'a> Collector<'a> {
    pub fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Expr(expression) => self.expression(expression, false),
            StmtKind::Declare(all) => {
                for (id, initial) in all {
                    self.declare(*id, initial.as_ref());
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                if let Some((span, found)) = accumulation::of_branch(condition, then) {
                    self.selections.insert(span, found.op);
                    self.own_reads.extend(found.own_reads);
                }
                let [yes, no] = self.outcomes(condition);
                self.branch(yes, |this| this.statement(then));
                if let Some(otherwise) = otherwise {
                    self.branch(no, |this| this.statement(otherwise));
                }
                match (always_jumps(then), otherwise) {
                    (true, None) => self.open_guards.push(no),
                    _ => self.after_jumps(statement),
                }
            }
            StmtKind::Switch { value, body } => {
                self.expression(value, true);
                for case in body.children() {
                    let guard = self.unknown_guard(case.span);
                    self.branch(guard, |this| this.statement(case));
                }
                self.after_jumps(statement);
            }
            StmtKind::Acc { directive, body: Some(body) } => {
                self.construct(statement, directive, body);
            }
            _ if statement.loop_body().is_some() => {
                self.repeat(statement);
                self.after_jumps(statement);
            }
            _ => {
                statement.expressions().into_iter().for_each(|it| self.expression(it, true));
                statement.children().into_iter().for_each(|child| self.statement(child));
            }
        }
    }

    /// What follows a jump is conditional, up to the end of the branch or loop around it.
    fn after_jumps(&mut self, statement: &Stmt) {
        if jump(statement, true, true).is_some() {
            let guard = self.unknown_guard(statement.span);
            self.open_guards.push(guard);
        }
    }

    /// Evaluates a condition, and gives the guards for its being true and false.
    pub fn outcomes(&mut self, condition: &'a Expr) -> [GuardId; 2] {
        let guards = [true, false].map(|taken| {
            let tests = self.values.tests(condition, taken);
            self.guards.push(Guard { condition: condition.span, taken, tests });
            GuardId(self.guards.len() - 1)
        });
        self.expression(condition, true);
        guards
    }

    pub fn unknown_guard(&mut self, condition: Span) -> GuardId {
        let tests = vec![(self.values.unknown(), Relation::NotZero)];
        self.guards.push(Guard { condition, taken: true, tests });
        GuardId(self.guards.len() - 1)
    }

    pub fn branch(&mut self, guard: GuardId, visit: impl FnOnce(&mut Self)) {
        let (guards, assigned) = (self.open_guards.len(), self.assigned.len());
        self.open_guards.push(guard);
        visit(self);
        self.open_guards.truncate(guards);
        self.forget_since(assigned);
    }

    fn forget_since(&mut self, mark: usize) {
        for &variable in &self.assigned[mark..] {
            self.values.set(variable, None);
        }
    }

    fn construct(&mut self, statement: &'a Stmt, directive: &'a Directive, body: &'a Stmt) {
        if directive.compute().is_some() && self.region.is_none() {
            return;
        }
        if let DirectiveKind::Atomic(kind) = directive.kind {
            self.atomic = accumulation::atomic_location(kind, body);
            self.statement(body);
            self.atomic = None;
            return;
        }
        if !directive.is_loop() {
            return self.statement(body);
        }
        let schedule = self.schedule(statement, directive);
        let (at, first_loop, nested) = (self.constructs.len(), self.loops.len(), self.nested);
        let span = statement.span;
        self.constructs.push(Construct { span, directive, schedule, loops: Vec::new() });
        self.directed = Some(body.unbraced().span);
        self.nested |= schedule.mode != Mode::Sequential;
        self.statement(body);
        self.nested = nested;
        let nest = body.nest(schedule.depth);
        let governed = (first_loop..self.loops.len())
            .filter(|at| nest.iter().any(|it| it.span == self.loops[*at].statement.span));
        self.constructs[at].loops = governed.map(LoopId).collect();
    }

    fn schedule(&self, statement: &Stmt, directive: &Directive) -> Schedule {
        let mut schedule = Schedule::of(statement, self.region.map(|it| it.compute), self.nested);
        let Some(region) = self.region else { return schedule };
        let one = |size: &Expr| self.context.constants.value(size) == Some(1);
        let sized = |wanted: &dyn Fn(&ClauseKind) -> bool| region.directive.has(wanted);
        let one_gang = sized(&|it| matches!(it, ClauseKind::NumGangs(all) if all.iter().all(one)));
        let one_worker = sized(&|it| matches!(it, ClauseKind::NumWorkers(size) if one(size)));
        let one_lane = sized(&|it| matches!(it, ClauseKind::VectorLength(size) if one(size)));
        let worker = directive.has(|kind| matches!(kind, ClauseKind::Worker(_)));
        let vector = directive.has(|kind| matches!(kind, ClauseKind::Vector(_)));
        schedule.gang &= !one_gang;
        schedule.lanes &= (worker && !one_worker) || ((vector || !worker) && !one_lane);
        schedule
    }

    fn repeat(&mut self, statement: &'a Stmt) {
        let Some(body) = statement.loop_body() else { return };
        if let StmtKind::For { init: Some(init), .. } = &statement.kind {
            self.statement(init);
        }
        let counted = statement.counted();
        let start = counted.map(|counted| self.values.variable(counted.index));
        let header = statement.expressions();
        if counted.is_some() || matches!(statement.kind, StmtKind::ForEach { .. }) {
            header.iter().for_each(|part| self.expression(part, false));
        }

        let (id, parent) = (LoopId(self.loops.len()), self.values.inside);
        let (guards, assigned) = (self.open_guards.len(), self.assigned.len());
        let counter = self.values.counter(id);
        self.loops.push(Loop { statement, parent, counter, room: None, last: None });
        self.open_loops.push(id);
        self.values.inside = Some(id);
        self.assigned.extend(self.changed_in(statement));
        self.forget_since(assigned);
        if let Some((counted, start)) = counted.zip(start) {
            self.count(id, &counted, &start);
        }
        // How far a loop gets is not known if it is not counted, or can be left early.
        let open_ended = counted.is_none() && !matches!(statement.kind, StmtKind::ForEach { .. });
        let (before, after) = match &statement.kind {
            _ if !open_ended => (None, None),
            StmtKind::For { condition, step, .. } => (condition.as_ref(), step.as_ref()),
            StmtKind::DoWhile { condition, .. } => (None, Some(condition)),
            _ => (header.first().copied(), None),
        };
        before.into_iter().for_each(|condition| self.expression(condition, true));
        let directed = self.directed == Some(statement.span);
        if (before.is_some() && !directed) || exit(body).is_some() {
            let guard = self.unknown_guard(statement.span);
            self.open_guards.push(guard);
        }
        self.statement(body);
        after.into_iter().for_each(|step| self.expression(step, false));

        self.open_guards.truncate(guards);
        self.open_loops.pop();
        self.values.inside = parent;
        self.forget_since(assigned);
    }

    /// Puts the index and the bound in terms of the counter.
    fn count(&mut self, id: LoopId, counted: &Counted, start: &Polynomial) -> Option<()> {
        let amount = counted.step.amount.map_or(1.into(), |amount| self.values.of(amount));
        let step = amount.times(&if counted.step.down { -1 } else { 1 }.into())?;
        if step.variables().any(|symbol| self.values.symbols.get(symbol).home == Some(id)) {
            return None;
        }
        let index = start.plus(&step.times(&self.loops[id.0].counter.into())?)?;
        self.values.set(counted.index, Some(index.clone()));
        let (sign, strict) = match counted.comparison {
            BinaryOp::Less => (1, 1),
            BinaryOp::LessEqual => (1, 0),
            BinaryOp::Greater => (-1, 1),
            BinaryOp::GreaterEqual => (-1, 0),
            _ => (step.constant()?.signum(), 1),
        };
        let bound = self.values.converted(&self.context.unit[counted.index].ty, counted.bound);
        let room = |from| bound.minus(from)?.times(&sign.into())?.minus(&strict.into());
        let this = &mut self.loops[id.0];
        this.room = room(&index);
        let stride = step.constant()?.checked_mul(sign).filter(|stride| *stride > 0)?;
        let span = room(start)?;
        this.last =
            span.constant().map(|it| it.div_euclid(stride).into()).or(span.divided_by(stride));
        Some(())
    }

    /// The variables that a loop may set, by name.
    fn changed_in(&self, statement: &Stmt) -> Vec<VariableId> {
        let mentions = statement.mentions().into_iter();
        let set = mentions.filter(|it| it.usage.writes() || it.usage == Usage::Escape);
        let mut changed: Vec<_> = set.map(|mention| mention.variable).collect();
        statement.walk_expressions(&mut |expression| {
            let ExprKind::Call { callee, arguments } = &expression.kind else { return };
            let bound = |at: &usize| may_bind(self.context.unit, callee, *at);
            changed.extend(
                (0..arguments.len()).filter(bound).filter_map(|at| arguments[at].variable()),
            );
        });
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    fn declare(&mut self, id: VariableId, initial: Option<&'a Expr>) {
        let variable = &self.context.unit[id];
        let value = initial.map(|initial| self.values.converted(&variable.ty, initial));
        if let Some(initial) = initial {
            if variable.reference {
                self.place(initial, Action::Escape, None);
            } else {
                self.expression(initial, true);
            }
        }
        self.assign(id, value.filter(|_| !variable.reference));
    }

    pub fn assign(&mut self, id: VariableId, value: Option<Polynomial>) {
        self.values.set(id, value.filter(|_| !self.jumps));
        self.assigned.push(id);
    }
}

fn always_jumps(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => true,
        StmtKind::Block(all) => all.last().is_some_and(always_jumps),
        _ => false,
    }
}
