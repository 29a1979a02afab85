//! Lists the accesses and calls that code makes, with the elements that its loops reach.

use std::collections::{HashMap, HashSet};

use skerry_openacc_source::{
    BinaryOp, Counted, Expr, ExprKind, Language, Polynomial, Stmt, StmtKind, Storage, Type,
    UnaryOp, Usage, VariableId,
};

use super::access::{Access, Effect, Effects, Mode, Step, element, path};
use super::callees::Callee;
use super::footprint::{Footprint, Interval, Sweep, swept};
use crate::Context;

impl<'a> Context<'a> {
    pub fn effects(&self, statement: &'a Stmt) -> Effects<'a> {
        let mut walker = Walker::new(self);
        let changes = statement.mentions().into_iter().filter(|mention| {
            let argument = mention.usage == Usage::Argument;
            mention.usage != Usage::Read && (!argument || self.constants.escapes(mention.variable))
        });
        walker.changed = changes.map(|mention| mention.variable).collect();
        walker.statement(statement);
        walker.effects
    }

    /// Those of an expression, whose value is then stored in `target` if there is one.
    pub fn effects_of(&self, value: &'a Expr, target: Option<VariableId>) -> Effects<'a> {
        let mut walker = Walker::new(self);
        let changes = value.mentions().into_iter().filter(|mention| mention.usage.writes());
        walker.changed = changes.map(|mention| mention.variable).collect();
        walker.expression(value, target.map_or(Use::Tested, |id| walker.initialising(id)));
        walker.effects
    }

    /// The values that a loop's index takes, if it moves by 1.
    pub fn index_values(&self, counted: &Counted) -> Option<Interval> {
        let amount = counted.step.amount.map_or(Some(1), |amount| self.constants.value(amount))?;
        let start = self.constants.polynomial(counted.first)?;
        let bound = self.constants.polynomial(counted.bound)?;
        let (first, last) = match (amount, counted.step.down, counted.comparison) {
            (1, false, BinaryOp::Less | BinaryOp::NotEqual) => (start, bound.minus(&1.into())?),
            (1, false, BinaryOp::LessEqual) => (start, bound),
            (1, true, BinaryOp::Greater | BinaryOp::NotEqual) => (bound.plus(&1.into())?, start),
            (1, true, BinaryOp::GreaterEqual) => (bound, start),
            _ => return None,
        };
        Some(Interval { first, last })
    }
}

/// What becomes of an expression.
#[derive(Clone, Copy)]
enum Use<'a> {
    Read,
    Write,
    Update,
    /// Compared or tested, so an address goes no further.
    Tested,
    /// Stored in what may be a pointer.
    Kept,
    /// Passed by value to a call.
    Passed(&'a Expr),
    /// Its address is taken, or a reference is bound to it, for this call or for good.
    Bound(Option<&'a Expr>),
}

struct Walker<'a, 'c> {
    context: &'c Context<'a>,
    effects: Effects<'a>,
    /// The variables that the code changes, which no footprint can be stated in.
    changed: HashSet<VariableId>,
    /// Those of them that are only initialised, such as `int at = i * n + j`.
    aliases: HashMap<VariableId, Polynomial>,
    sweeps: Vec<Sweep>,
    /// How many of the statements and operators around may skip this code.
    guards: usize,
    /// How many of the loops around have a range that is unknown or depends on another's index.
    irregular: usize,
    /// Whether a `break` or `continue` of a loop around comes before this code.
    skipped: bool,
    /// Whether a `return` or `goto` does.
    left: bool,
}

impl<'a, 'c> Walker<'a, 'c> {
    fn new(context: &'c Context<'a>) -> Self {
        Self {
            context,
            effects: Effects::default(),
            changed: HashSet::new(),
            aliases: HashMap::new(),
            sweeps: Vec::new(),
            guards: 0,
            irregular: 0,
            skipped: false,
            left: false,
        }
    }

    fn is_sure(&self) -> bool {
        self.guards == 0 && !self.skipped && !self.left
    }

    fn guarded(&mut self, visit: impl FnOnce(&mut Self)) {
        self.guards += 1;
        visit(self);
        self.guards -= 1;
    }

    fn is_index(&self, id: VariableId) -> bool {
        self.sweeps.iter().any(|sweep| sweep.index == id)
    }

    /// In terms of the indices of the loops around, and of what the code leaves alone.
    fn stated(&self, value: &Polynomial) -> Option<Polynomial> {
        value.substitute(|id| {
            let steady = self.is_index(id) || !self.changed.contains(&id);
            if steady { Some(id.into()) } else { self.aliases.get(&id).cloned() }
        })
    }

    fn value(&self, expression: &Expr) -> Option<Polynomial> {
        self.stated(&self.context.constants.polynomial(expression)?)
    }

    fn initialising(&self, id: VariableId) -> Use<'a> {
        let variable = &self.context.unit[id];
        match variable.ty {
            _ if variable.reference => Use::Bound(None),
            Type::Integer { .. } | Type::Float { .. } => Use::Read,
            _ => Use::Kept,
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Declare(variables) => {
                for (id, initial) in variables {
                    let Some(initial) = initial else { continue };
                    self.expression(initial, self.initialising(*id));
                    if self.context.constants.is_fixed(*id) {
                        self.aliases.extend(self.value(initial).map(|value| (*id, value)));
                    }
                }
            }
            StmtKind::For { .. } | StmtKind::ForEach { .. } | StmtKind::While { .. } => {
                self.repeated(statement);
            }
            StmtKind::DoWhile { body, condition } => {
                let skipped = self.skipped;
                self.statement(body);
                self.expression(condition, Use::Tested);
                self.skipped = skipped;
            }
            StmtKind::If { condition, .. } | StmtKind::Switch { value: condition, .. } => {
                self.expression(condition, Use::Tested);
                statement.children().into_iter().for_each(|it| self.guarded(|w| w.statement(it)));
            }
            StmtKind::Expr(expression) => self.expression(expression, Use::Tested),
            StmtKind::Break | StmtKind::Continue => self.skipped = true,
            StmtKind::Return(_) | StmtKind::Goto(_) => {
                statement.expressions().into_iter().for_each(|it| self.expression(it, Use::Read));
                self.left = true;
            }
            _ => statement.children().into_iter().for_each(|child| self.statement(child)),
        }
    }

    fn repeated(&mut self, statement: &'a Stmt) {
        let counted = statement.counted();
        let sweep = counted.and_then(|counted| {
            let Interval { first, last } = self.context.index_values(&counted)?;
            let values = Interval { first: self.stated(&first)?, last: self.stated(&last)? };
            Some(Sweep { index: counted.index, values })
        });
        let trips = sweep.as_ref().and_then(|sweep| sweep.values.length());
        let varies = |trips: &Polynomial| trips.variables().any(|id| self.is_index(id));
        let regular = trips.as_ref().is_some_and(|trips| !varies(trips));
        let entered = match &trips {
            Some(trips) => regular && trips.constant().is_none_or(|trips| trips > 0),
            None => counted.is_some_and(|counted| {
                let ends = [counted.first, counted.bound].map(|end| self.value(end));
                ends.iter().all(|end| end.as_ref().is_some_and(|end| !varies(end)))
            }),
        };
        let mut children = statement.children();
        let Some(body) = children.pop() else { return };
        children.into_iter().for_each(|init| self.statement(init));
        let (test, step) = match &statement.kind {
            StmtKind::For { condition, step, .. } => (condition.as_ref(), step.as_ref()),
            _ => (statement.expressions().pop(), None),
        };
        let ranged = matches!(statement.kind, StmtKind::ForEach { .. });
        let usage = if ranged { Use::Bound(None) } else { Use::Tested };
        test.into_iter().for_each(|test| self.expression(test, usage));

        let outer = (self.sweeps.len(), self.guards, self.irregular, self.skipped);
        let start = self.effects.0.len();
        self.sweeps.extend(sweep);
        self.guards += usize::from(!entered);
        self.irregular += usize::from(!regular);
        self.statement(body);
        step.into_iter().for_each(|step| self.expression(step, Use::Tested));
        if self.skipped || self.left {
            // A loop that may end early is not sure to reach its last elements.
            for effect in &mut self.effects.0[start..] {
                if let Effect::Access(Access { footprint, .. }) = effect {
                    (footprint.tight, footprint.solid) = (false, false);
                }
            }
        }
        self.sweeps.truncate(outer.0);
        (_, self.guards, self.irregular, self.skipped) = outer;
    }

    fn expression(&mut self, expression: &'a Expr, usage: Use<'a>) {
        if let Some((root, steps)) = path(expression) {
            return self.access(expression, root, &steps, usage);
        }
        // What an operand of pointer arithmetic or a cast undergoes.
        let passing = match usage {
            Use::Bound(Some(call)) => Use::Passed(call),
            Use::Write | Use::Update | Use::Bound(None) => Use::Kept,
            other => other,
        };
        match &expression.kind {
            ExprKind::Assign { op, target, value } => {
                let simple = op.is_some() || self.is_number(target);
                self.expression(value, if simple { Use::Read } else { Use::Kept });
                self.expression(target, if op.is_some() { Use::Update } else { Use::Write });
            }
            ExprKind::Step { target, .. } => self.expression(target, Use::Update),
            ExprKind::Unary(UnaryOp::Address, target) => match passing {
                Use::Passed(call) => self.expression(target, Use::Bound(Some(call))),
                _ => self.expression(target, Use::Bound(None)),
            },
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.expression(left, Use::Tested);
                self.guarded(|walker| walker.expression(right, Use::Tested));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.expression(condition, Use::Tested);
                self.guarded(|walker| walker.expression(then, usage));
                self.guarded(|walker| walker.expression(otherwise, usage));
            }
            ExprKind::Binary(BinaryOp::ShiftRight, stream, target) if self.is_stream(stream) => {
                self.expression(stream, Use::Tested);
                self.expression(target, Use::Bound(Some(expression)));
            }
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Comma, ..)
            | ExprKind::Cast(..) => {
                expression.children().for_each(|it| self.expression(it, passing));
            }
            ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Not | UnaryOp::Minus, _) => {
                expression.children().for_each(|it| self.expression(it, Use::Tested));
            }
            ExprKind::Call { callee, arguments } => self.call(expression, callee, arguments, usage),
            ExprKind::Body(body) => self.body(expression, body),
            _ => expression.children().for_each(|it| self.expression(it, Use::Kept)),
        }
    }

    fn is_number(&self, target: &Expr) -> bool {
        let ty = path(target).and_then(|(root, steps)| {
            steps.iter().try_fold(&self.context.unit[root].ty, |ty, _| element(ty))
        });
        matches!(ty, Some(Type::Integer { .. } | Type::Float { .. }))
    }

    fn is_stream(&self, left: &Expr) -> bool {
        self.context.unit.language == Language::Cxx
            && !self.is_number(left)
            && !matches!(left.kind, ExprKind::Integer(_))
    }

    /// A statement expression runs where it stands, and a lambda at any time.
    fn body(&mut self, expression: &'a Expr, body: &'a Stmt) {
        if self.context.unit.text.get(expression.span.start) != Some(&b'[') {
            return self.statement(body);
        }
        self.effects.0.extend(body.mentions().into_iter().map(|mention| {
            let (root, span, footprint) = (mention.variable, mention.span, Footprint::default());
            Effect::Access(Access { root, span, mode: Mode::Escape, footprint, sure: false })
        }));
    }

    fn call(&mut self, call: &'a Expr, callee: &'a Expr, arguments: &'a [Expr], usage: Use<'a>) {
        let unit = self.context.unit;
        let target = self.context.callees.of(callee);
        match &callee.kind {
            ExprKind::Member { base, .. } => self.expression(base, Use::Bound(Some(call))),
            _ => self.expression(callee, Use::Tested),
        }
        for (at, argument) in arguments.iter().enumerate() {
            let by_reference = match target {
                _ if unit.language == Language::C => false,
                Callee::Defined(function) => {
                    function.parameters.get(at).is_some_and(|&id| unit[id].reference)
                }
                Callee::System(name) => ["swap", "exchange", "ref", "tie"].contains(&name),
                Callee::Declared(_) | Callee::Unknown => true,
            };
            let usage = match (target, usage) {
                _ if by_reference => Use::Bound(Some(call)),
                // It may give the address back, as `memcpy` does, or the device's, as `acc_copyin` does.
                (Callee::System(_), Use::Kept) => Use::Kept,
                (Callee::System(name), Use::Read | Use::Passed(_) | Use::Bound(_))
                    if name.starts_with("acc_") =>
                {
                    Use::Kept
                }
                _ => Use::Passed(call),
            };
            self.expression(argument, usage);
        }
        self.effects.0.push(Effect::Call { call, sure: self.is_sure() });
    }

    fn access(&mut self, whole: &'a Expr, root: VariableId, steps: &[Step<'a>], usage: Use<'a>) {
        let variable = &self.context.unit[root];
        let (mut ty, mut subscripts, mut rest) = (&variable.ty, Vec::new(), steps);
        while let [Step::Element(index), later @ ..] = rest
            && (subscripts.is_empty() || matches!(ty, Type::Array(..)))
            && let Some(inner) = element(ty)
        {
            subscripts.push(index.map_or(Some(0.into()), |index| self.value(index)));
            (ty, rest) = (inner, later);
        }
        for step in steps {
            if let Step::Element(Some(index)) = step {
                self.expression(index, Use::Read);
            }
        }
        let array = matches!(ty, Type::Array(..));
        let pointer = steps.is_empty()
            && (matches!(ty, Type::Pointer(_))
                || (array && variable.storage == Storage::Parameter));
        // Members' types are not known, so one may be an array that stands for its address.
        let vague = !rest.is_empty() || matches!(ty, Type::Unknown);
        let mode = match usage {
            Use::Write | Use::Update if pointer => Mode::Repoint,
            Use::Bound(_) if pointer => Mode::Escape,
            Use::Tested if pointer || array => return,
            Use::Bound(Some(call)) => Mode::Lent(Some(call)),
            Use::Passed(call) if pointer || array || vague => Mode::Lent(Some(call)),
            Use::Bound(None) => Mode::Escape,
            _ if pointer || array => Mode::Escape,
            Use::Kept if vague => Mode::Escape,
            Use::Write | Use::Update if rest.iter().any(|it| matches!(it, Step::Element(_))) => {
                Mode::Lent(None)
            }
            Use::Write => Mode::Write,
            Use::Update => Mode::Update,
            Use::Read | Use::Tested | Use::Kept | Use::Passed(_) => Mode::Read,
        };
        if subscripts.is_empty() {
            subscripts.push(Some(0.into()));
        }
        let sure = self.is_sure();
        let mut footprint = swept(&subscripts, &self.sweeps);
        footprint.tight &= sure && self.irregular == 0;
        footprint.solid &= footprint.tight && rest.is_empty();
        self.effects.0.push(Effect::Access(Access {
            root,
            span: whole.span,
            mode,
            footprint,
            sure,
        }));
    }
}
