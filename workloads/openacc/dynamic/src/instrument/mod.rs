//! Adds the run-time's calls to a unit. It only ever inserts, so the plain program stays whole.
//!
//! Loads and stores need no calls of ours, since the compiler adds its sanitizer's. It leaves out
//! scalars whose address is never taken, and only those that reading cannot clear are handed over.

mod atomic;
mod clauses;
mod compute;
mod copies;
mod directives;
mod loops;
mod records;
mod shape;
mod splice;
mod stores;

use std::collections::{HashMap, HashSet};

use skerry_openacc_findings::{Finding, NOT_CHECKED, Phase, Severity};
use skerry_openacc_source::{
    Calls, Compute, Directive, DirectiveKind, Expr, ExprKind, Function, Region, Span, Stmt,
    StmtKind, UnaryOp, Unit, Usage, VariableId,
};

use self::splice::{Splices, Wrap, quoted, site};

#[derive(Debug)]
pub struct Instrumented {
    /// The preprocessed text, with insertions between `#ifdef SKERRY_CHECK` and `#endif`.
    pub source: Vec<u8>,
    /// What a run will not check.
    pub findings: Vec<Finding>,
}

pub fn instrument(unit: &Unit) -> Instrumented {
    let regions = unit.regions();
    let calls = Calls::new(unit);
    let called = calls.reached_from(regions.iter().flat_map(|it| calls.called_in(it.body)));
    let called: HashSet<_> = called.iter().map(|function| function.name.as_str()).collect();
    let regions = regions.iter().map(|region| (region.statement.span.start, region)).collect();
    let mut instrumenter = Instrumenter {
        unit,
        regions: &regions,
        splices: Splices::default(),
        findings: Vec::new(),
        names: 0,
        has_complex_class: unit.may_have_complex_class(),
        routine: None,
        on_device: false,
        watches_loops: true,
        escaped: HashSet::new(),
        in_sight: Vec::new(),
        in_lambda: false,
        region: None,
        nested: false,
        owned: Vec::new(),
    };
    for directive in unit.directives.iter().filter(|it| it.kind == DirectiveKind::Declare) {
        instrumenter.declare_globals(directive);
    }
    // A call would keep a `constexpr` function from being one.
    for function in unit.functions.iter().filter(|function| !function.constant) {
        instrumenter.on_device =
            function.routine.is_some() || called.contains(function.name.as_str());
        instrumenter.function(function);
    }
    let mut prelude = include_str!("../../runtime/calls.h").to_owned();
    if unit.variables.iter().any(|variable| variable.register) {
        prelude += "#define register /* which forbids taking an address */\n";
    }
    Instrumented {
        source: instrumenter.splices.apply(unit, &prelude),
        findings: instrumenter.findings,
    }
}

/// What a variable that has a copy on the device alone is to the loops inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Own {
    /// In no clause. Compilers privatise it, so only a value that it carries is a fault.
    Temporary,
    /// Shared by a gang's workers and vector lanes.
    PerGang,
    Reduced,
}

struct Instrumenter<'a> {
    unit: &'a Unit,
    /// By where they start.
    regions: &'a HashMap<usize, &'a Region<'a>>,
    splices: Splices,
    findings: Vec<Finding>,
    names: usize,
    has_complex_class: bool,

    // Of the function.
    routine: Option<&'a Directive>,
    on_device: bool,
    watches_loops: bool,
    /// The variables whose address is taken, by the code or by a clause.
    escaped: HashSet<VariableId>,

    // Of the statement.
    in_sight: Vec<VariableId>,
    in_lambda: bool,
    region: Option<(Compute, Span)>,
    /// Whether it is in a loop that is shared out.
    nested: bool,
    /// Innermost last.
    owned: Vec<(VariableId, Own)>,
}

impl<'a> Instrumenter<'a> {
    fn function(&mut self, function: &'a Function) {
        self.routine = function.routine.as_ref();
        // OpenMP wants its loops exactly as they are written.
        self.watches_loops = !self.unit.text_of(function.span).contains("#pragma omp");
        let escapes = function.body.mentions().into_iter().filter(|it| it.usage == Usage::Escape);
        self.escaped = escapes.map(|mention| mention.variable).collect();
        function.body.walk(&mut |statement| {
            if let StmtKind::Acc { directive, .. } = &statement.kind {
                let whole = directive.data_items().filter(|(_, item)| item.ranges.is_empty());
                self.escaped.extend(whole.filter_map(|(_, item)| item.base.variable()));
            }
        });
        self.in_sight.clear();
        self.statement(&function.body);
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Acc { directive, body } => {
                self.directive(statement, directive, body.as_deref())
            }
            StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::DoWhile { .. }
                if !has_entry(statement, false) =>
            {
                self.undirected_loop(statement);
            }
            _ => self.parts(statement),
        }
    }

    fn undirected_loop(&mut self, statement: &Stmt) {
        let once = matches!(
            statement.kind,
            StmtKind::DoWhile { condition: Expr { kind: ExprKind::Integer(0), .. }, .. }
        );
        let watched = self.region.is_some() || (self.watches_loops && !self.in_lambda);
        if statement.counted().is_some() {
            match self.region {
                Some((Compute::Kernels, _)) => self.auto_loop(statement),
                _ => self.parts(statement),
            }
        } else if watched && !once {
            let (mut wrap, handle) = (Wrap::default(), self.fresh_name());
            wrap.block();
            let site = site(self.unit, statement.span);
            wrap.line(format!(
                "int {handle} SKERRY_UNTIL(skerry_watch_end) = skerry_watch({site});"
            ));
            self.around(statement.span, wrap, |this| this.parts(statement));
        } else {
            self.parts(statement);
        }
    }

    fn parts(&mut self, statement: &Stmt) {
        for expression in statement.expressions() {
            expression.walk(&mut |part| self.expression(part));
        }
        let outer = self.in_sight.len();
        match &statement.kind {
            StmtKind::Declare(all) => return self.in_sight.extend(all.iter().map(|(id, _)| id)),
            StmtKind::ForEach { variables, .. } => self.in_sight.extend(variables),
            _ => {}
        }
        statement.children().into_iter().for_each(|child| self.statement(child));
        self.in_sight.truncate(outer);
    }

    fn expression(&mut self, expression: &Expr) {
        self.records_in(expression);
        match &expression.kind {
            ExprKind::Body(body) => {
                let outer = std::mem::replace(&mut self.in_lambda, true);
                self.statement(body);
                self.in_lambda = outer;
            }
            ExprKind::Call { callee, arguments } if self.region.is_none() => {
                let ExprKind::Name(name) = &callee.kind else { return };
                if !is_routine(name.trim_start_matches(':')) {
                    return;
                }
                let first = arguments.first().map(|it| self.unit.code(named_by(it).span));
                let (site, first) =
                    (site(self.unit, expression.span), quoted(&first.unwrap_or_default()));
                self.splices
                    .insert(expression.span.start, format!("(skerry_call({site}, {first}),"));
                self.splices.insert(expression.span.end, ")".into());
            }
            _ => {}
        }
    }

    /// Puts a wrap around a span, and so around whatever `inside` inserts there.
    fn around(&mut self, span: Span, wrap: Wrap, inside: impl FnOnce(&mut Self)) {
        self.splices.insert(span.start, wrap.before);
        inside(self);
        self.splices.insert(span.end, wrap.after);
    }

    /// Whether no hook sees the variable and nothing can have mapped it.
    fn is_plain(&self, id: VariableId) -> bool {
        // A lambda reaches what it captures through memory.
        shape::is_automatic(&self.unit[id]) && !self.escaped.contains(&id) && !self.in_lambda
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("skerry_{}", self.names)
    }

    fn not_checked(&mut self, span: Span, message: String) {
        self.findings.push(Finding {
            rule: NOT_CHECKED.name.into(),
            severity: Severity::Warning,
            phase: Phase::Dynamic,
            place: self.unit.place(span),
            message,
            variable: None,
            notes: Vec::new(),
            help: Some("name a plain variable, an array or a section of a pointer there".into()),
        });
    }
}

/// Whether a jump could enter the statement, and so pass by a declaration put before it.
fn has_entry(statement: &Stmt, in_own_switch: bool) -> bool {
    let in_own_switch = in_own_switch || matches!(statement.kind, StmtKind::Switch { .. });
    match statement.kind {
        StmtKind::Label(..) => true,
        StmtKind::Case(_) if !in_own_switch => true,
        _ => statement.children().into_iter().any(|child| has_entry(child, in_own_switch)),
    }
}

/// The `a` of `(void *)&a`.
fn named_by(argument: &Expr) -> &Expr {
    match &argument.kind {
        ExprKind::Cast(_, inner) | ExprKind::Unary(UnaryOp::Address, inner) => named_by(inner),
        _ => argument,
    }
}

fn is_routine(name: &str) -> bool {
    name.starts_with("acc_") && crate::runtime::HEADER.contains(&format!("{name}("))
}
