//! `endless-recursion`: device code that calls itself on every path.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow::{self, Break, Continue};

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{BinaryOp, Expr, ExprKind, Function, Language, Span, Stmt, StmtKind};

use super::callees::Callee;
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "endless-recursion",
    summary: "A function that runs on the device calls itself on every path.",
    explanation: "It can never return, so it overflows the small stack that each thread of a device \
        has. It is an error when every path, through other functions or through a loop with a \
        constant number of trips, reaches the call. In C++ it is a warning if the call may mean an \
        overload. Recursion that can end draws nothing.",
    faulty: r"#pragma acc routine seq
static int sum_to(int n) {
    return n + sum_to(n - 1); // here
}

int main(void) {
    int sum;
    #pragma acc serial copyout(sum)
    sum = sum_to(4);
    return sum != 10;
}
",
    fix: "Give it a case that returns without the call. A loop is safer still, as not every compiler \
        supports recursion on a device.",
    fixed: r"#pragma acc routine seq
static int sum_to(int n) {
    return n == 0 ? 0 : n + sum_to(n - 1);
}

int main(void) {
    int sum;
    #pragma acc serial copyout(sum)
    sum = sum_to(4);
    return sum != 10;
}
",
};

/// Code is sure to run on to what follows it, or is stopped: by a call that never returns, with its
/// callee, or by something that may leave.
type Outcome<'a> = ControlFlow<Option<(Span, &'a Function)>>;

struct Search<'a, 'c> {
    context: &'c Context<'a>,
    /// The functions that have not been shown able to return.
    suspects: HashSet<Span>,
}

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    let functions = &context.device_functions;
    let mut search = Search { context, suspects: functions.iter().map(|it| it.span).collect() };
    let mut callers = HashMap::<Span, Vec<&Function>>::new();
    for function in functions {
        for callee in context.callees.defined.called_in(&function.body) {
            callers.entry(callee.span).or_default().push(function);
        }
    }
    // What is left in the end calls one of its own kind on every path.
    let mut calls = HashMap::new();
    let mut pending: Vec<_> = functions.iter().rev().copied().collect();
    while let Some(function) = pending.pop() {
        if !search.suspects.contains(&function.span) {
            continue;
        }
        if let Break(Some(call)) = search.statement(&function.body) {
            calls.insert(function.span, call);
        } else {
            calls.remove(&function.span);
            search.suspects.remove(&function.span);
            pending.extend(callers.get(&function.span).into_iter().flatten());
        }
    }
    let mut explored = HashSet::new();
    for function in functions {
        let mut trail = Vec::new();
        let mut at = *function;
        while let Some(&(_, callee)) = calls.get(&at.span).filter(|_| explored.insert(at.span)) {
            trail.push(at.span);
            at = callee;
        }
        if let Some((call, _)) = calls.get(&at.span).filter(|_| trail.contains(&at.span)) {
            let overloadable = context.unit.language == Language::Cxx && !at.parameters.is_empty();
            let severity = if overloadable { Severity::Warning } else { Severity::Error };
            let message = format!("`{}` calls itself on every path, so it never returns", at.name);
            context
                .finding(&RULE, severity, *call, message)
                .help("add a case that returns without this call")
                .report(findings);
        }
    }
}

impl<'a> Search<'a, '_> {
    fn statement(&self, statement: &'a Stmt) -> Outcome<'a> {
        let own = || statement.expressions().into_iter().try_for_each(|it| self.expression(it));
        let inner = || statement.children().into_iter().try_for_each(|it| self.statement(it));
        match &statement.kind {
            StmtKind::Return(_) | StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue => {
                own()?;
                Break(None)
            }
            StmtKind::If { then, otherwise, .. } => {
                own()?;
                let otherwise = otherwise.as_ref().map_or(Continue(()), |it| self.statement(it));
                either(self.statement(then), otherwise)
            }
            StmtKind::For { .. } if self.is_entered(statement) => inner(),
            StmtKind::Block(_)
            | StmtKind::Acc { .. }
            | StmtKind::Label(..)
            | StmtKind::DoWhile { .. } => inner(),
            StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Empty => own(),
            _ => {
                let mut leaves = matches!(statement.kind, StmtKind::Other(_));
                statement.walk(&mut |inner| {
                    leaves |= matches!(inner.kind, StmtKind::Return(_) | StmtKind::Goto(_));
                });
                if leaves { Break(None) } else { Continue(()) }
            }
        }
    }

    fn is_entered(&self, statement: &Stmt) -> bool {
        let values = statement.counted().and_then(|counted| self.context.index_values(&counted));
        values.and_then(|values| values.length()?.constant()).is_some_and(|trips| trips > 0)
    }

    fn expression(&self, expression: &'a Expr) -> Outcome<'a> {
        match &expression.kind {
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, _) => {
                return self.expression(left);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.expression(condition)?;
                return either(self.expression(then), self.expression(otherwise));
            }
            _ => expression.children().try_for_each(|it| self.expression(it))?,
        }
        let ExprKind::Call { callee, arguments } = &expression.kind else { return Continue(()) };
        match self.context.callees.of(callee) {
            Callee::Defined(function)
                if self.suspects.contains(&function.span)
                    && arguments.len() == function.parameters.len()
                    && self.context.unit.text_of(callee.span) == function.name =>
            {
                Break(Some((expression.span, function)))
            }
            Callee::System("exit" | "abort" | "longjmp") => Break(None),
            _ => Continue(()),
        }
    }
}

/// Of two branches, one of which is taken.
fn either<'a>(first: Outcome<'a>, second: Outcome<'a>) -> Outcome<'a> {
    match (first, second) {
        (Break(Some(_)), Break(Some(_))) => first,
        (Break(None), _) | (_, Break(None)) => Break(None),
        _ => Continue(()),
    }
}
