//! Compute regions, and how each variable reaches the device in them.

use std::collections::{BTreeMap, HashSet};

use crate::{
    ClauseKind, Compute, DataAction, Directive, DirectiveKind, Expr, ExprKind, Function, Item,
    Length, ReductionOp, Span, Stmt, StmtKind, Storage, Type, UnaryOp, Unit, VariableId,
};

/// A `parallel`, `kernels` or `serial` construct, combined with a loop or not.
#[derive(Clone, Debug)]
pub struct Region<'a> {
    pub function: &'a Function,
    /// The directive with its body.
    pub statement: &'a Stmt,
    pub directive: &'a Directive,
    pub compute: Compute,
    pub body: &'a Stmt,
    /// The `declare` directives in sight and the `data` constructs around it, outermost first.
    pub enclosing: Vec<&'a Directive>,
    /// Those that the body mentions and that are declared outside it, by ascending id.
    pub variables: Vec<RegionVariable<'a>>,
    probe: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct RegionVariable<'a> {
    pub id: VariableId,
    pub attribute: Attribute,
    /// Where a clause names it, or a part of it.
    pub clause: Option<&'a Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// On this construct, on a `data` construct around it, or on a `declare`.
    Clause(DataAction),
    /// On this construct, or on loops that hold every mention of it.
    Private,
    FirstPrivate,
    Reduction(ReductionOp),
    /// Mentioned only in `loop` constructs of which it is an index.
    LoopIndex,
    ImplicitCopy,
    ImplicitPresent,
    ImplicitFirstPrivate,
    /// A pointer in no clause, whose target must be on the device already.
    ImplicitPointer,
}

impl<'a> Region<'a> {
    pub fn variable(&self, id: VariableId) -> Option<&RegionVariable<'a>> {
        let at = self.variables.binary_search_by_key(&id, |variable| variable.id).ok()?;
        self.variables.get(at)
    }

    /// The `default` clause that holds here: its own, or the nearest `data` construct's.
    pub fn default_clause(&self) -> Option<&'a ClauseKind> {
        let directives = self.enclosing.iter().copied().chain([self.directive]).rev();
        directives
            .flat_map(|directive| &directive.clauses)
            .map(|clause| &clause.kind)
            .find(|kind| matches!(kind, ClauseKind::DefaultNone | ClauseKind::DefaultPresent))
    }

    /// Whether it tests for separate memory: it does nothing but store a constant in a single
    /// element that a `copyin` of its function names. The host then reads its own,
    /// stale copy on purpose.
    pub fn is_probe(&self) -> bool {
        self.probe
    }
}

impl Unit {
    /// In the order of the text. A compute construct inside another is part of the outer one.
    pub fn regions(&self) -> Vec<Region<'_>> {
        let declared = self.directives.iter().filter(|it| it.kind == DirectiveKind::Declare);
        let mut search = Search {
            unit: self,
            enclosing: declared.collect(),
            singles: HashSet::new(),
            regions: Vec::new(),
        };
        for function in &self.functions {
            search.singles.clear();
            search.visit(function, &function.body);
        }
        search.regions
    }
}

struct Search<'a> {
    unit: &'a Unit,
    enclosing: Vec<&'a Directive>,
    /// The variables of which this function has copied in one element so far.
    singles: HashSet<VariableId>,
    regions: Vec<Region<'a>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, function: &'a Function, statement: &'a Stmt) {
        let outer = self.enclosing.len();
        if let StmtKind::Acc { directive, body } = &statement.kind {
            if directive.compute().is_none() {
                let copied =
                    directive.data_items().filter(|(action, _)| *action == DataAction::CopyIn);
                self.singles
                    .extend(copied.filter(|(_, it)| is_single(it)).filter_map(|(_, it)| it.root));
            }
            if let (Some(compute), Some(body)) = (directive.compute(), body) {
                let mut region = Region {
                    function,
                    statement,
                    directive,
                    compute,
                    body,
                    enclosing: self.enclosing.clone(),
                    variables: Vec::new(),
                    probe: stored_constant(body).is_some_and(|id| self.singles.contains(&id)),
                };
                region.variables = variables(self.unit, &region);
                return self.regions.push(region);
            }
            match directive.kind {
                // It holds to the end of the block around it.
                DirectiveKind::Declare => return self.enclosing.push(directive),
                DirectiveKind::Data => self.enclosing.push(directive),
                _ => {}
            }
        }
        for expression in statement.expressions() {
            self.visit_lambdas(function, expression);
        }
        for child in statement.children() {
            self.visit(function, child);
        }
        self.enclosing.truncate(outer);
    }

    fn visit_lambdas(&mut self, function: &'a Function, expression: &'a Expr) {
        match &expression.kind {
            ExprKind::Body(body) => self.visit(function, body),
            _ => expression.children().for_each(|it| self.visit_lambdas(function, it)),
        }
    }
}

fn is_single(item: &Item) -> bool {
    matches!(item.ranges.as_slice(), [range] if matches!(
        range.length,
        Length::Given(Expr { kind: ExprKind::Integer(1), .. })
    ))
}

/// The `p` of a body that is only `p[0] = constant` or `*p = constant`.
fn stored_constant(body: &Stmt) -> Option<VariableId> {
    match &body.unbraced().kind {
        StmtKind::Expr(Expr { kind: ExprKind::Assign { op: None, target, value }, .. })
            if matches!(value.kind, ExprKind::Integer(_) | ExprKind::Float(_)) =>
        {
            match &target.kind {
                ExprKind::Index(base, index) if matches!(index.kind, ExprKind::Integer(0)) => {
                    base.variable()
                }
                ExprKind::Unary(UnaryOp::Dereference, base) => base.variable(),
                _ => None,
            }
        }
        _ => None,
    }
}

/// A loop in which a variable is private.
struct PrivateScope<'a> {
    id: VariableId,
    span: Span,
    /// `None` for the loop's index.
    clause: Option<&'a Item>,
}

/// What the loops of a region say of its variables.
#[derive(Default)]
struct Loops<'a> {
    scopes: Vec<PrivateScope<'a>>,
    /// Those in the `reduction` of an outermost loop.
    reduced: HashSet<VariableId>,
}

impl<'a> Loops<'a> {
    fn of(region: &Region<'a>) -> Self {
        let mut loops = Self::default();
        let mut outermost = Span::default();
        region.statement.walk(&mut |statement| {
            let StmtKind::Acc { directive, body: Some(body) } = &statement.kind else { return };
            if !directive.is_loop() {
                return;
            }
            let span = statement.span;
            if !outermost.contains(span) {
                outermost = span;
                loops.reduced.extend(directive.reductions().filter_map(|(_, item)| item.root));
            }
            let indices = body.nest(directive.loop_depth()).into_iter().filter_map(Stmt::index);
            loops.scopes.extend(indices.map(|id| PrivateScope { id, span, clause: None }));
            loops.scopes.extend(directive.privates().filter_map(|item| {
                Some(PrivateScope { id: item.root?, span, clause: Some(item) })
            }));
        });
        loops
    }

    /// One of the loops that make it private, if they hold all its mentions.
    fn privatising(&self, id: VariableId, mentions: &[Span]) -> Option<&PrivateScope<'a>> {
        let scopes: Vec<_> = self.scopes.iter().filter(|scope| scope.id == id).collect();
        let held = |mention: &Span| scopes.iter().any(|scope| scope.span.contains(*mention));
        scopes.first().copied().filter(|_| mentions.iter().all(held))
    }
}

fn variables<'a>(unit: &Unit, region: &Region<'a>) -> Vec<RegionVariable<'a>> {
    let mut mentions = BTreeMap::<VariableId, Vec<Span>>::new();
    for mention in region.body.mentions() {
        if !region.body.span.contains(unit[mention.variable].span) {
            mentions.entry(mention.variable).or_default().push(mention.span);
        }
    }
    let loops = Loops::of(region);
    let describe = |(id, mentions): (VariableId, Vec<Span>)| {
        let (attribute, clause) = if let Some((attribute, item)) = own_copy(region.directive, id) {
            (attribute, Some(item))
        } else if let Some(scope) = loops.privatising(id, &mentions) {
            (scope.clause.map_or(Attribute::LoopIndex, |_| Attribute::Private), scope.clause)
        } else if let Some((action, item)) = data_clause(region, id) {
            (Attribute::Clause(action), Some(item))
        } else {
            (implicit(unit, region, id, loops.reduced.contains(&id)), None)
        };
        RegionVariable { id, attribute, clause }
    };
    mentions.into_iter().map(describe).collect()
}

/// The clause that gives each gang or iteration a copy of its own.
fn own_copy(directive: &Directive, id: VariableId) -> Option<(Attribute, &Item)> {
    let reduced = directive.reductions().map(|(op, item)| (Attribute::Reduction(op), item));
    reduced
        .chain(directive.privates().map(|item| (Attribute::Private, item)))
        .chain(directive.first_privates().map(|item| (Attribute::FirstPrivate, item)))
        .find(|(_, item)| item.root == Some(id))
}

/// From the nearest directive that names it. Naming the variable outranks naming a member.
fn data_clause<'a>(region: &Region<'a>, id: VariableId) -> Option<(DataAction, &'a Item)> {
    use DataAction::{Copy, CopyIn, CopyOut, Create};
    region.enclosing.iter().copied().chain([region.directive]).rev().find_map(|directive| {
        let named = || directive.data_items().filter(|(_, item)| item.root == Some(id));
        let whole = named().filter(|(_, item)| item.base.variable().is_some());
        let merged = whole.reduce(|(first, item), (second, _)| match (first, second) {
            (CopyIn, CopyOut) | (CopyOut, CopyIn) | (_, Copy) => (Copy, item),
            (Create, CopyIn | CopyOut) => (second, item),
            _ => (first, item),
        });
        merged.or_else(|| named().next())
    })
}

fn implicit(unit: &Unit, region: &Region, id: VariableId, reduced: bool) -> Attribute {
    let variable = &unit[id];
    let scalar = match &variable.ty {
        Type::Pointer(_) => return Attribute::ImplicitPointer,
        Type::Array(_, None) if variable.storage == Storage::Parameter => {
            return Attribute::ImplicitPointer;
        }
        // A data member is a part of `*this`.
        _ if variable.storage == Storage::Member => false,
        Type::Integer { .. } | Type::Float { .. } => true,
        Type::Array(..) | Type::Record(_) => false,
        Type::Unknown => !has_parts(region.body, id),
    };
    match region.default_clause() {
        _ if scalar && (reduced || region.compute == Compute::Kernels) => Attribute::ImplicitCopy,
        _ if scalar => Attribute::ImplicitFirstPrivate,
        Some(ClauseKind::DefaultPresent) => Attribute::ImplicitPresent,
        _ => Attribute::ImplicitCopy,
    }
}

/// Whether the body takes an element or a member of it.
fn has_parts(body: &Stmt, id: VariableId) -> bool {
    let mut found = false;
    body.walk_expressions(&mut |expression| {
        if let ExprKind::Index(base, _) | ExprKind::Member { base, .. } = &expression.kind {
            found |= base.variable() == Some(id);
        }
    });
    found
}
