//! Device code as the rules about loops see it: flat lists of loops, conditions and accesses, with
//! subscripts as polynomials in the loops' trip counters.

mod accesses;
mod accumulation;
mod collect;
mod sharing;
mod symbols;

use std::ops::Index;

use skerry_openacc_source::{
    Compute, Directive, Expr, Function, Polynomial, ReductionOp, Region, Schedule, Span, Stmt,
    StmtKind, VariableId,
};

pub(super) use sharing::Sharing;
pub(super) use symbols::Symbols;

use crate::context::Context;

/// A compute region, or what a function with `routine` or orphaned loops does outside any region.
pub(super) struct Kernel<'a> {
    pub context: &'a Context<'a>,
    pub region: Option<&'a Region<'a>>,
    pub function: &'a Function,
    /// Outer before inner, as are the constructs.
    pub loops: Vec<Loop<'a>>,
    pub constructs: Vec<Construct<'a>>,
    pub guards: Vec<Guard>,
    /// In order of evaluation.
    pub accesses: Vec<Access<'a>>,
    pub symbols: Symbols,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LoopId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct GuardId(pub usize);

/// Any loop, under a directive or not.
pub(super) struct Loop<'a> {
    pub statement: &'a Stmt,
    pub parent: Option<LoopId>,
    /// The symbol that numbers its trips from 0.
    pub counter: VariableId,
    /// How far the index is from its bound, which is 0 or more in every trip.
    pub room: Option<Polynomial>,
    /// The counter's last value.
    pub last: Option<Polynomial>,
}

/// A `loop` directive, alone or combined.
pub(super) struct Construct<'a> {
    pub span: Span,
    pub directive: &'a Directive,
    /// Less the levels that the region's sizes cut down to one.
    pub schedule: Schedule,
    /// Those that it governs, outermost first.
    pub loops: Vec<LoopId>,
}

/// One outcome of a condition.
pub(super) struct Guard {
    pub condition: Span,
    pub taken: bool,
    /// All of these hold.
    pub tests: Vec<(Polynomial, Relation)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Zero,
    NotZero,
    NotNegative,
}

#[derive(Clone)]
pub(super) struct Access<'a> {
    pub span: Span,
    pub root: VariableId,
    /// Empty for the variable itself.
    pub path: Vec<Part<'a>>,
    pub action: Action,
    /// What a plain assignment stores.
    pub stored: Option<&'a Expr>,
    pub atomic: bool,
    /// Around it, outermost first.
    pub loops: Vec<LoopId>,
    pub guards: Vec<GuardId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part<'a> {
    /// A subscript, or the value of the pointer that subscripts start from.
    Offset(Polynomial),
    Member(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Read,
    Write,
    /// It reads and writes; with an operator, as a reduction would.
    Update(Option<ReductionOp>),
    /// Its address goes where it cannot be followed.
    Escape,
}

impl Access<'_> {
    pub fn reads(&self) -> bool {
        matches!(self.action, Action::Read | Action::Update(_))
    }

    pub fn writes(&self) -> bool {
        matches!(self.action, Action::Write | Action::Update(_))
    }

    pub fn accumulates(&self) -> Option<ReductionOp> {
        match self.action {
            Action::Update(op) => op,
            _ => None,
        }
    }

    pub fn offsets(&self) -> impl Iterator<Item = &Polynomial> {
        self.path.iter().filter_map(|part| match part {
            Part::Offset(offset) => Some(offset),
            Part::Member(_) => None,
        })
    }

    /// The symbols that its address depends on.
    pub fn symbols(&self) -> impl Iterator<Item = VariableId> {
        self.offsets().flat_map(Polynomial::variables)
    }

    /// The same for accesses that differ in their subscripts alone.
    pub fn shape(&self) -> (VariableId, Vec<Option<&str>>) {
        let members = self.path.iter().map(|part| match part {
            Part::Offset(_) => None,
            Part::Member(name) => Some(*name),
        });
        (self.root, members.collect())
    }
}

impl<'a> Kernel<'a> {
    pub fn all(context: &'a Context<'a>) -> Vec<Self> {
        let regions = context.regions.iter().map(|region| (Some(region), region.function));
        let functions = context.unit.functions.iter();
        let routines = functions.filter(|it| it.routine.is_some() || has_orphan(&it.body));
        // A directive that was not read may be the very one that makes the code right.
        let whole = |span: Span| !context.unit.gaps.iter().any(|gap| span.contains(gap.span));
        let all = regions.chain(routines.map(|function| (None, function)));
        let all = all.filter(|(region, function)| {
            whole(region.map_or(function.span, |it| it.statement.span))
        });
        all.map(|(region, function)| collect::kernel(context, region, function)).collect()
    }

    pub fn compute(&self) -> Option<Compute> {
        self.region.map(|region| region.compute)
    }

    pub fn statement(&self) -> &'a Stmt {
        self.region.map_or(&self.function.body, |region| region.statement)
    }

    /// The constructs around a piece of code, outermost first.
    pub fn around(&self, span: Span) -> impl DoubleEndedIterator<Item = &Construct<'a>> {
        self.constructs.iter().filter(move |construct| construct.span.contains(span))
    }

    /// The outermost construct that shares an access out among gangs.
    pub fn gang_loop(&self, access: &Access) -> Option<&Construct<'a>> {
        self.constructs.iter().find(|construct| {
            construct.schedule.gang && construct.loops.iter().any(|id| access.loops.contains(id))
        })
    }

    /// Whether `inner` is `outer` or lies in it.
    pub fn within(&self, inner: Option<LoopId>, outer: LoopId) -> bool {
        std::iter::successors(inner, |id| self[*id].parent).any(|id| id == outer)
    }

    /// Whether the address may differ between two trips of a loop, or within one.
    pub fn varies(&self, access: &Access, during: LoopId) -> bool {
        access.symbols().any(|symbol| self.within(self.symbols.get(symbol).home, during))
    }

    /// Whether the address comes from a value that may differ from gang to gang.
    pub fn is_untraced(&self, access: &Access) -> bool {
        access.symbols().any(|symbol| self.symbols.get(symbol).untraced)
    }

    /// Whether a condition inside `scope` decides if the access happens.
    pub fn is_guarded(&self, access: &Access, scope: Span) -> bool {
        access.guards.iter().any(|id| scope.contains(self[*id].condition))
    }

    /// The first of one variable's accesses in `scope`, if it reads the value from before.
    pub fn opening_read<'k>(&self, all: &[&'k Access<'a>], scope: Span) -> Option<&'k Access<'a>> {
        let first = *all.first().filter(|first| first.reads())?;
        // In `if (k > 0) use(t); t = ...;` an earlier trip of an inner loop supplies the value.
        let inner = first.loops.iter().find(|id| scope.contains(self[**id].statement.span));
        let supplies = |access: &&Access| {
            matches!(access.action, Action::Write | Action::Escape)
                && inner.is_some_and(|id| access.loops.contains(id))
        };
        (!self.is_guarded(first, scope) || !all.iter().any(supplies)).then_some(first)
    }
}

impl<'a> Index<LoopId> for Kernel<'a> {
    type Output = Loop<'a>;

    fn index(&self, id: LoopId) -> &Loop<'a> {
        &self.loops[id.0]
    }
}

impl Index<GuardId> for Kernel<'_> {
    type Output = Guard;

    fn index(&self, id: GuardId) -> &Guard {
        &self.guards[id.0]
    }
}

fn has_orphan(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::Acc { directive, .. } if directive.compute().is_some() => false,
        StmtKind::Acc { directive, .. } if directive.is_loop() => true,
        _ => statement.children().into_iter().any(has_orphan),
    }
}
