//! Follows the host's code, and the calls that it makes within the unit, to learn where each
//! variable's data is, which copy is up to date, and what is still queued.
//!
//! It keeps only what holds on every path, and gives up on data that gains a second name. A loop
//! is taken to run, and is followed for two iterations.

mod calls;
mod directives;
mod fault;
mod memory;
mod queues;
mod regions;
mod state;
mod statements;
mod transfers;

use std::collections::{HashMap, HashSet};

use skerry_openacc_source::{
    ClauseKind, DataAction, DirectiveKind, ExprKind, Function, Polynomial, Span, VariableId,
};

use super::access::Effects;
use super::footprint::Footprint;
use crate::Context;
pub(crate) use fault::{Ending, Fault, FaultKind, Site, Spelling, User};
use state::{Datum, Origin, State, Time};

struct Flow<'a, 'c> {
    context: &'c Context<'a>,
    /// Those of each region.
    effects: &'c [Effects<'a>],
    /// The variables outside functions that an initialiser gives a second name.
    aliased: Vec<VariableId>,
    /// The pointers that a `declare` names, whatever they point to.
    declared: HashSet<VariableId>,
    state: State,
    faults: Vec<Fault>,
    /// The calls being followed, outermost first.
    stack: Vec<&'a Function>,
    /// How often each function has been followed.
    visits: HashMap<Span, u32>,
    /// The functions whose calls can be passed over: they only compute a value.
    inert: HashSet<Span>,
    /// For each pointer parameter on the stack, the caller's variable whose data it points to.
    targets: HashMap<VariableId, VariableId>,
    /// For each integer parameter on the stack, its value in the callers' terms.
    values: HashMap<VariableId, Polynomial>,
    /// The states that jumps take to the ends of the constructs around.
    breaks: State,
    continues: State,
    returns: State,
    now: Time,
    guard: Guard,
    /// When the innermost loop began this iteration.
    iteration: Time,
    /// How many loops of this function are around.
    depth: u32,
    jumps: u64,
    /// Whether a bare `async` may mean a numbered queue.
    sets_default_queue: bool,
    /// Whether anything in the unit leaves data on the device.
    enters_data: bool,
}

/// The innermost condition that the code depends on.
#[derive(Clone, Copy, Default)]
struct Guard {
    tested: Time,
    /// When the loop around the condition began this iteration.
    iteration: Time,
}

pub(crate) fn faults(context: &Context) -> Vec<Fault> {
    let unit = context.unit;
    let directives = super::directives(unit);
    let mut routines = HashSet::new();
    let mut called = HashSet::new();
    for function in &unit.functions {
        called.extend(
            context.callees.defined.called_in(&function.body).iter().map(|callee| callee.span),
        );
        function.body.walk_expressions(&mut |expression| {
            if let ExprKind::Name(name) = &expression.kind
                && name.starts_with("acc_")
            {
                routines.insert(name.as_str());
            }
        });
    }
    if directives.is_empty() && routines.is_empty() {
        return Vec::new();
    }
    let effects: Vec<_> = context.regions.iter().map(|it| context.effects(it.body)).collect();
    let initials = unit.variables.iter().filter_map(|variable| variable.initial.as_ref());
    let named = initials.flat_map(|initial| initial.mentions()).map(|mention| mention.variable);
    let declares = directives.iter().filter(|it| it.kind == DirectiveKind::Declare);
    let declared = declares.flat_map(|it| it.data_items()).filter_map(|(_, item)| item.root);
    let mut flow = Flow {
        context,
        effects: &effects,
        aliased: named.filter(|id| !unit[*id].constant).collect(),
        declared: declared.collect(),
        state: State::unreachable(),
        faults: Vec::new(),
        stack: Vec::new(),
        visits: HashMap::new(),
        inert: calls::inert_functions(context),
        targets: HashMap::new(),
        values: HashMap::new(),
        breaks: State::unreachable(),
        continues: State::unreachable(),
        returns: State::unreachable(),
        now: 0,
        guard: Guard::default(),
        iteration: 0,
        depth: 0,
        jumps: 0,
        sets_default_queue: routines.contains("acc_set_default_async")
            || directives.iter().any(|it| it.has(|it| matches!(it, ClauseKind::DefaultAsync(_)))),
        enters_data: directives.iter().any(|it| it.kind == DirectiveKind::EnterData)
            || routines.iter().any(|name| name.contains("copyin") || name.contains("create")),
    };
    // Callers go first, since a function is best judged with what they hand it.
    let mut roots: Vec<_> = unit.functions.iter().rev().collect();
    roots.sort_by_key(|function| (function.name != "main", called.contains(&function.span)));
    for root in roots {
        if !flow.visits.contains_key(&root.span) && flow.is_whole(root) {
            flow.start(root);
        }
    }
    flow.faults
}

impl<'a> Flow<'a, '_> {
    fn start(&mut self, root: &'a Function) {
        let unit = self.context.unit;
        let main = root.name == "main" && !root.method;
        self.state = State::new(if main { Origin::Own } else { Origin::Foreign });
        self.aliased.iter().for_each(|id| self.state.lose(*id));
        for directive in unit.directives.iter().filter(|it| it.kind == DirectiveKind::Declare) {
            for (action, item) in directive.data_items() {
                let plain = matches!(action, DataAction::Create | DataAction::CopyIn);
                match self.request(directive, action, item) {
                    Some(request) if plain && !state::is_pointer(unit, request.variable) => {
                        self.hold(&request);
                    }
                    _ => self.lose_item(item),
                }
            }
        }
        self.follow(root);
    }

    /// Whether the tree holds all of it.
    fn is_whole(&self, function: &Function) -> bool {
        !self.context.unit.gaps.iter().any(|gap| function.span.contains(gap.span))
    }

    fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    /// Whether a fact that dates from `born` is sure to hold when this code runs. A condition
    /// tested since may rule it out. In a loop that is common, as in `if (step > 0)`: `None`.
    fn trust(&self, born: Time) -> Option<bool> {
        (born >= self.guard.iteration).then_some(born >= self.guard.tested)
    }

    /// The variable under which the state holds this one's data.
    fn object(&self, id: VariableId) -> VariableId {
        self.targets.get(&id).copied().unwrap_or(id)
    }

    fn datum(&mut self, id: VariableId) -> Option<&mut Datum> {
        self.state.datum(self.context.unit, self.object(id))
    }

    fn origin(&self, id: VariableId) -> Origin {
        self.state.origin(self.context.unit, self.object(id))
    }

    fn lose(&mut self, id: VariableId) {
        self.state.lose(self.object(id));
    }

    fn lose_everything(&mut self) {
        self.state = State::new(Origin::Lost);
        for function in &self.stack {
            function.body.mentions().iter().for_each(|mention| self.state.lose(mention.variable));
        }
    }

    /// These integers have changed.
    fn forget(&mut self, changed: impl Fn(VariableId) -> bool) {
        self.values.retain(|_, value| !value.variables().any(&changed));
        self.state.forget(changed);
    }

    fn value_of(&self, id: VariableId) -> Option<Polynomial> {
        Some(self.values.get(&id).cloned().unwrap_or_else(|| id.into()))
    }

    /// In the terms of the outermost caller.
    fn restated(&self, footprint: &Footprint) -> Footprint {
        let mut restated = footprint.clone();
        restated.restate(|id| self.value_of(id));
        restated
    }

    fn fault(&mut self, variable: VariableId, at: Span, certain: bool, kind: FaultKind) {
        self.faults.push(Fault { kind, variable, at, certain });
    }
}
