//! Where each directive may stand, what must follow it, and which jumps may cross it.

use std::collections::HashMap;

use skerry_openacc_findings::{Finding, Severity};
use skerry_openacc_source::{
    ClauseKind, Compute, Directive, DirectiveKind, Expr, ExprKind, Function, Span, Stmt, StmtKind,
};

use super::{RULE, atomic};
use crate::Context;
use crate::data::callees::Callee;

/// From the innermost to the outermost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Seq,
    Vector,
    Worker,
    /// With its dimension.
    Gang(i128),
}

impl Level {
    fn name(self) -> &'static str {
        match self {
            Self::Seq => "seq",
            Self::Vector => "vector",
            Self::Worker => "worker",
            Self::Gang(_) => "gang",
        }
    }
}

/// What is around a statement.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    compute: Option<&'a Directive>,
    /// Whether the function may be compiled for the device.
    on_device: bool,
    /// The function's `routine` directive, and its level.
    routine: Option<(Level, Span)>,
    /// The nearest loop that names a level, and the lowest that it names.
    shared: Option<(Level, Span)>,
    /// The nearest construct, with its body.
    construct: Option<(&'a Directive, Span)>,
    /// The constructs that a `break` and a `continue` would leave.
    broken: Option<&'a Directive>,
    continued: Option<&'a Directive>,
}

struct Nesting<'a, 'c> {
    context: &'c Context<'a>,
    function: &'a Function,
    findings: &'c mut Vec<Finding>,
    labels: HashMap<&'a str, (Span, Scope<'a>)>,
    gotos: Vec<(&'a str, Span, Scope<'a>)>,
}

pub(super) fn check<'a>(
    context: &Context<'a>,
    function: &'a Function,
    findings: &mut Vec<Finding>,
) {
    let mut nesting =
        Nesting { context, function, findings, labels: HashMap::new(), gotos: Vec::new() };
    let called =
        context.device_functions.binary_search_by_key(&function.span, |it| it.span).is_ok();
    let routine = context.callees.routine(Callee::Defined(function));
    let scope = Scope {
        // An operator is called with no name to go by, and a gap may be a compute construct.
        on_device: called
            || function.name.starts_with("operator")
            || context.unit.gaps.iter().any(|gap| function.span.contains(gap.span)),
        routine: routine.and_then(|it| Some((nesting.levels(it).into_iter().max()?, it.span))),
        ..Scope::default()
    };
    nesting.statement(&function.body, scope);
    for (name, at, scope) in std::mem::take(&mut nesting.gotos) {
        let Some(&(label, around)) = nesting.labels.get(name) else { continue };
        match (scope.construct, around.construct) {
            (Some((left, body)), _) if !body.contains(label) => {
                nesting.jump("goto", at, left, scope)
            }
            (_, Some((entered, body))) if !body.contains(at) => context
                .error(&RULE, at, format!("`goto` jumps into a `{}` construct", entered.name()))
                .note(entered.span, "the construct begins here")
                .report(nesting.findings),
            _ => {}
        }
    }
}

impl<'a> Nesting<'a, '_> {
    /// Those that it names for every device.
    fn levels(&self, directive: &Directive) -> Vec<Level> {
        if directive.has(|kind| matches!(kind, ClauseKind::DeviceType(_))) {
            return Vec::new();
        }
        let levels = directive.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Gang { dimension: None, .. } => Some(Level::Gang(1)),
            ClauseKind::Gang { dimension: Some(it), .. } => {
                self.context.constants.value(it).map(Level::Gang)
            }
            ClauseKind::Worker(_) => Some(Level::Worker),
            ClauseKind::Vector(_) => Some(Level::Vector),
            ClauseKind::Seq if !directive.is_loop() => Some(Level::Seq),
            _ => None,
        });
        levels.collect()
    }

    fn statement(&mut self, statement: &'a Stmt, mut scope: Scope<'a>) {
        for expression in statement.expressions() {
            expression.walk(&mut |part| self.expression(part, scope));
        }
        let at = statement.span;
        match &statement.kind {
            StmtKind::Acc { directive, body } => {
                self.placement(directive, scope);
                return body.iter().for_each(|body| self.construct(directive, body, scope));
            }
            StmtKind::For { .. }
            | StmtKind::ForEach { .. }
            | StmtKind::While { .. }
            | StmtKind::DoWhile { .. } => {
                let governed = scope.construct.filter(|(it, body)| it.is_loop() && *body == at);
                (scope.broken, scope.continued) = (governed.map(|(it, _)| it), None);
            }
            StmtKind::Switch { .. } => scope.broken = None,
            StmtKind::Break => {
                scope.broken.into_iter().for_each(|it| self.jump("break", at, it, scope))
            }
            StmtKind::Continue => {
                scope.continued.into_iter().for_each(|it| self.jump("continue", at, it, scope));
            }
            StmtKind::Return(_) => {
                scope.construct.into_iter().for_each(|(it, _)| self.jump("return", at, it, scope));
            }
            StmtKind::Goto(name) => self.gotos.push((name, at, scope)),
            StmtKind::Label(name, _) => drop(self.labels.insert(name, (at, scope))),
            _ => {}
        }
        statement.children().into_iter().for_each(|child| self.statement(child, scope));
    }

    fn expression(&mut self, expression: &'a Expr, scope: Scope<'a>) {
        match &expression.kind {
            // A lambda may be called anywhere.
            ExprKind::Body(body) => {
                self.statement(body, Scope { on_device: true, ..Scope::default() })
            }
            ExprKind::Call { callee, .. } => {
                let callees = &self.context.callees;
                let levels = callees.routine(callees.of(callee)).map(|it| self.levels(it));
                if let Some(level) = levels.into_iter().flatten().max() {
                    let name = self.context.unit.text_of(callee.span);
                    let subject = format!("a call of the `{}` routine `{name}`", level.name());
                    self.level(level, &subject, expression.span, scope);
                }
            }
            _ => {}
        }
    }

    /// Work at this level must be below the loops around it, and within its routine's level.
    fn level(&mut self, level: Level, subject: &str, at: Span, scope: Scope) {
        // NVIDIA's compiler reads repeated levels in `kernels` as further dimensions.
        let kernels = scope.compute.and_then(Directive::compute) == Some(Compute::Kernels);
        let severity = if kernels { Severity::Warning } else { Severity::Error };
        let (outer, span, kind) = match (scope.shared, scope.routine) {
            (Some((outer, span)), _) if level >= outer => (outer, span, "loop"),
            (_, Some((outer, span))) if level > outer => (outer, span, "routine"),
            _ => return,
        };
        self.context
            .finding(
                &RULE,
                severity,
                at,
                format!("{subject} is inside a `{}` {kind}", outer.name()),
            )
            .note(span, format!("the {kind} is made `{}` here", outer.name()))
            .help("nest the levels in the order `gang`, `worker`, `vector`, `seq`, each once")
            .report(self.findings);
    }

    fn jump(&mut self, word: &str, at: Span, left: &Directive, scope: Scope) {
        // NVIDIA's compiler accepts leaving a loop that need not run in parallel.
        let kernels = scope.compute.and_then(Directive::compute) == Some(Compute::Kernels);
        let serial = kernels || left.has(|it| matches!(it, ClauseKind::Seq | ClauseKind::Auto));
        let contained = word != "return" || scope.compute.is_none();
        let tolerated = left.is_loop() && serial && contained;
        let severity = if tolerated { Severity::Warning } else { Severity::Error };
        self.context
            .finding(&RULE, severity, at, format!("`{word}` leaves a `{}` construct", left.name()))
            .note(left.span, "the construct begins here")
            .help("set a flag, let the construct run to its end, and test the flag after it")
            .report(self.findings);
    }

    fn placement(&mut self, directive: &Directive, scope: Scope) {
        use DirectiveKind::{Atomic, Cache, Declare, Loop, Routine, Wait};
        let (context, at, title) = (self.context, directive.span, directive.name());
        match (&directive.kind, scope.compute) {
            (Loop, None) if !scope.on_device => context
                .error(&RULE, at, "`loop` is outside any compute construct, so it runs on the host")
                .help(format!(
                    "write `parallel loop`, or mark `{}` with `#pragma acc routine` if the device calls it",
                    self.function.name
                ))
                .report(self.findings),
            (Loop | Atomic(_) | Cache | Declare | Routine(_), _) | (_, None) => {}
            (kind, Some(outer)) => {
                let unsupported = directive.compute().is_some() || *kind == Wait;
                let severity = if unsupported { Severity::Warning } else { Severity::Error };
                let help = match kind {
                    DirectiveKind::Combined(_) => "write `loop` alone",
                    _ => "only the host runs it, so move it out of the region",
                };
                context
                    .finding(&RULE, severity, at, format!("`{title}` is inside a compute region"))
                    .note(outer.span, "the region begins here")
                    .help(help)
                    .report(self.findings);
            }
        }
    }

    fn construct(&mut self, directive: &'a Directive, body: &'a Stmt, mut scope: Scope<'a>) {
        let (context, at) = (self.context, directive.span);
        if directive.compute().is_some() {
            (scope.compute, scope.shared) = (Some(directive), None);
        }
        // A statement that could not be read may be of any form.
        let read = || !context.unit.gaps.iter().any(|gap| body.span.contains(gap.span));
        if directive.is_loop() {
            if read() {
                self.loop_nest(directive, body);
            }
            self.sizes(directive, scope);
            let levels = self.levels(directive);
            if let (Some(&lowest), Some(&highest)) = (levels.iter().min(), levels.iter().max()) {
                self.level(highest, &format!("a `{}` loop", highest.name()), at, scope);
                scope.shared = Some((lowest, at));
            }
        } else if let DirectiveKind::Atomic(kind) = directive.kind
            && let Some(forms) = atomic::expected(context.unit, kind, body).filter(|_| read())
        {
            context
                .error(&RULE, at, "the statement has none of the forms that this `atomic` takes")
                .help(format!("write {forms}"))
                .report(self.findings);
        }
        scope.construct = Some((directive, body.span));
        (scope.broken, scope.continued) = (Some(directive), Some(directive));
        self.statement(body, scope);
    }

    /// Only in `kernels` may a loop say how many gangs, workers or lanes it wants.
    fn sizes(&mut self, directive: &Directive, scope: Scope) {
        let sized = directive.clauses.iter().find_map(|clause| match clause.kind {
            ClauseKind::Gang { count: Some(_), .. } => Some((&clause.name, "num_gangs")),
            ClauseKind::Worker(Some(_)) => Some((&clause.name, "num_workers")),
            ClauseKind::Vector(Some(_)) => Some((&clause.name, "vector_length")),
            _ => None,
        });
        if let Some((name, instead)) = sized
            && scope.compute.and_then(Directive::compute) == Some(Compute::Parallel)
        {
            self.context
                .warning(&RULE, directive.span, format!("`{name}` takes a size only in `kernels`"))
                .help(format!("put `{instead}` on the `parallel` construct"))
                .report(self.findings);
        }
    }

    fn loop_nest(&mut self, directive: &Directive, body: &Stmt) {
        let (context, at, title) = (self.context, directive.span, directive.name());
        let depth = directive.loop_depth();
        let nest = body.nest(depth);
        let forced = directive.has(|kind| matches!(kind, ClauseKind::Collapse { force: true, .. }));
        let apart = |pair: &[&Stmt]| {
            pair[0].children().last().is_none_or(|body| body.unbraced().span != pair[1].span)
        };
        let draft = match nest.first() {
            None => context
                .error(&RULE, at, format!("`{title}` is not followed by a `for` loop"))
                .help("put it directly before the `for`"),
            Some(first) if first.span != body.span => context
                .warning(&RULE, at, format!("`{title}` is followed by braces, not by a `for` loop"))
                .help("remove the braces"),
            Some(_) if nest.len() < depth as usize => {
                let found = nest.len();
                context
                    .error(
                        &RULE,
                        at,
                        format!("`{title}` joins {depth} loops, but the nest has {found}"),
                    )
                    .help(format!("give `collapse` or `tile` no more than {found}"))
            }
            Some(_) if !forced && nest.windows(2).any(apart) => context
                .warning(
                    &RULE,
                    at,
                    format!("other code stands between the loops that `{title}` joins"),
                )
                .help("move it into the innermost loop, or write `collapse(force: n)`"),
            Some(_) => return,
        };
        draft.report(self.findings);
    }
}
