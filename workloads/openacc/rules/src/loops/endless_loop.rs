//! The rule `endless-loop`.

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{
    BinaryOp, Compute, Expr, ExprKind, Stmt, StmtKind, Storage, Type, UnaryOp, Usage, VariableId,
};

use super::Analysis;
use super::spin::awaited;
use super::syntax::{callee_name, exit, is_harmless, is_pure, may_bind, quote};
use crate::context::Context;

pub(super) const RULE: Rule = Rule {
    name: "endless-loop",
    summary: "A loop on the device, or around device work, cannot end.",
    explanation: "A kernel that never ends hangs the program at its next wait. It is an error if \
        the loop has no other way out, and nothing in it changes its condition, or its index steps \
        away from the bound or over it, or is of a type that cannot reach it. It is a warning if a \
        function that the loop calls may end the program.\n\n\
        A loop that spins until another iteration or gang writes something is a warning too. \
        OpenACC does not promise that the other is running, so it may deadlock.",
    faulty: r"int main(void) {
    int a[100] = {0};
    #pragma acc parallel loop copy(a)
    for (int i = 0; i < 100; i++)
        for (int k = 0; k != 9; k += 2) // here
            a[i] = k;
    return a[99] != 8;
}
",
    fix: "Make the condition one that the loop's steps bring about. To wait for other iterations, \
        end the construct and start another.",
    fixed: r"int main(void) {
    int a[100] = {0};
    #pragma acc parallel loop copy(a)
    for (int i = 0; i < 100; i++)
        for (int k = 0; k < 9; k += 2)
            a[i] = k;
    return a[99] != 8;
}
",
};

/// The loops of device code.
pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let kernel = analysis.kernel;
    for statement in kernel.loops.iter().map(|it| it.statement) {
        let Some(read) = awaited(kernel, statement) else {
            judge(kernel.context, statement, findings);
            continue;
        };
        if kernel.compute() == Some(Compute::Serial) && !read.atomic {
            judge(kernel.context, statement, findings);
            continue;
        }
        let name = quote(kernel.context.unit, read.span);
        let message =
            format!("this loop waits for another thread to change `{name}`, and may deadlock");
        let help = "end the construct where all must wait, and start another; use `atomic` in place \
            of a lock";
        kernel
            .context
            .warning(&RULE, statement.span, message)
            .variable(read.root)
            .help(help)
            .report(findings);
    }
}

/// The host's loops that hold a directive.
pub(super) fn check_host(context: &Context, findings: &mut Vec<Finding>) {
    for function in context.unit.functions.iter().filter(|it| it.routine.is_none()) {
        function.body.walk(&mut |statement| {
            let on_device =
                || context.regions.iter().any(|it| it.statement.span.contains(statement.span));
            if statement.loop_body().is_some() && has_directive(statement) && !on_device() {
                judge(context, statement, findings);
            }
        });
    }
}

fn has_directive(statement: &Stmt) -> bool {
    matches!(statement.kind, StmtKind::Acc { .. })
        || statement.children().into_iter().any(has_directive)
}

/// What a loop's trips do. A `for`'s first clause is no part of them.
#[derive(Default)]
struct Trip {
    changed: Vec<VariableId>,
    /// Whether it may store in memory that it does not name.
    stores: bool,
    calls: bool,
    /// Whether it holds code that is not understood, such as `throw`.
    obscure: bool,
}

impl Trip {
    fn of(context: &Context, statement: &Stmt, body: &Stmt) -> Self {
        let mut trip = Self::default();
        let header = statement.expressions();
        let mentions = header.iter().flat_map(|it| it.mentions()).chain(body.mentions());
        trip.changed.extend(
            mentions
                .filter(|it| it.usage.writes() || it.usage == Usage::Escape)
                .map(|it| it.variable),
        );
        header.iter().for_each(|part| part.walk(&mut |it| trip.note(context, it)));
        body.walk_expressions(&mut |expression| trip.note(context, expression));
        body.walk(&mut |inner| match &inner.kind {
            StmtKind::Other(_) => trip.obscure = true,
            StmtKind::Expr(Expr { kind: ExprKind::Other(_), .. }) => trip.obscure = true,
            StmtKind::Acc { directive, .. } => {
                trip.changed.extend(directive.data_items().filter_map(|(_, item)| item.root));
                trip.stores |= !directive.is_loop();
            }
            _ => {}
        });
        trip
    }

    fn note(&mut self, context: &Context, expression: &Expr) {
        match &expression.kind {
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => {
                self.stores |= target.variable().is_none_or(|id| context.unit[id].reference);
            }
            ExprKind::Call { callee, arguments } if !is_harmless(callee) => {
                (self.calls, self.stores) = (true, true);
                let ends =
                    ["exit", "_Exit", "_exit", "quick_exit", "abort", "longjmp", "__assert_fail"];
                self.obscure |= callee_name(callee).is_some_and(|it| ends.contains(&it));
                let bound = arguments
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| may_bind(context.unit, callee, *at));
                self.changed.extend(bound.filter_map(|(_, argument)| argument.variable()));
            }
            _ => {}
        }
    }

    /// Whether an expression has the same value in every trip.
    fn keeps(&self, context: &Context, expression: &Expr) -> bool {
        let mut kept = true;
        expression.walk(&mut |part| {
            kept &= match &part.kind {
                ExprKind::Variable(id) => {
                    let variable = &context.unit[*id];
                    let local = matches!(variable.storage, Storage::Local | Storage::Parameter);
                    let reachable = context.constants.escapes(*id) && self.stores;
                    let scalar = !matches!(variable.ty, Type::Record(_) | Type::Unknown);
                    !(self.changed.contains(id) || variable.volatile || reachable)
                        && (local || variable.constant || !self.calls)
                        && (scalar || !self.stores)
                }
                ExprKind::Index(..)
                | ExprKind::Member { .. }
                | ExprKind::Unary(UnaryOp::Dereference, _) => !self.stores,
                ExprKind::Call { callee, .. } => is_pure(callee),
                ExprKind::Name(_) => is_pure(part),
                ExprKind::Body(_) | ExprKind::Other(_) | ExprKind::New { .. } => false,
                _ => true,
            }
        });
        kept
    }
}

/// Why a loop's condition stays true, and what to change.
struct Cause {
    reason: String,
    help: &'static str,
    variable: Option<VariableId>,
}

fn judge(context: &Context, statement: &Stmt, findings: &mut Vec<Finding>) -> Option<()> {
    let (condition, body) = match &statement.kind {
        StmtKind::For { condition, body, .. } => (condition.as_ref(), body),
        StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => {
            (Some(condition), body)
        }
        _ => return None,
    };
    let trip = Trip::of(context, statement, body);
    if trip.obscure || exit(body).is_some() {
        return None;
    }
    let cause = match condition.map(|it| (it, context.constants.value(it))) {
        Some((_, Some(0))) => return None,
        Some((condition, None)) => unchanging(context, &trip, condition)
            .or_else(|| out_of_range(context, condition))
            .or_else(|| astray(context, &trip, statement))?,
        _ => Cause {
            reason: "its condition is always true, and it has no `break`".into(),
            help: "give it a condition that its body changes, or a `break`",
            variable: None,
        },
    };
    let severity = if trip.calls { Severity::Warning } else { Severity::Error };
    let message = format!("this loop cannot end: {}", cause.reason);
    let draft = context.finding(&RULE, severity, statement.span, message).help(cause.help);
    cause.variable.into_iter().fold(draft, |draft, id| draft.variable(id)).report(findings);
    Some(())
}

fn unchanging(context: &Context, trip: &Trip, condition: &Expr) -> Option<Cause> {
    trip.keeps(context, condition).then(|| Cause {
        reason: format!("nothing in it changes `{}`", quote(context.unit, condition.span)),
        help: "change a variable of the condition in each trip",
        variable: condition.mentions().first().map(|mention| mention.variable),
    })
}

/// A comparison that every value of its variable's type passes.
fn out_of_range(context: &Context, condition: &Expr) -> Option<Cause> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let (id, bound) = (left.variable()?, context.constants.value(right)?);
    let Type::Integer { bytes: bytes @ 1..=8, signed } = context.unit[id].ty else { return None };
    let size = 1_i128 << (8 * bytes);
    let (least, most) = if signed { (-size / 2, size / 2 - 1) } else { (0, size - 1) };
    let always = match op {
        // The bound is then converted to the variable's type.
        _ if bound < 0 && !signed && bytes >= 4 => false,
        BinaryOp::Less => most < bound,
        BinaryOp::LessEqual => most <= bound,
        BinaryOp::Greater => least > bound,
        BinaryOp::GreaterEqual => least >= bound,
        BinaryOp::NotEqual => bytes < 4 && !(least..=most).contains(&bound),
        _ => false,
    };
    always.then(|| Cause {
        reason: format!(
            "`{}` holds for every value of the type",
            quote(context.unit, condition.span)
        ),
        help: "use a wider or a signed type",
        variable: Some(id),
    })
}

/// An index that stands still, or misses its bound.
fn astray(context: &Context, trip: &Trip, statement: &Stmt) -> Option<Cause> {
    let (counted, constants) = (statement.counted()?, &context.constants);
    let amount = counted.step.amount.map_or(Some(1), |amount| constants.value(amount))?;
    let step = if counted.step.down { amount.checked_neg()? } else { amount };
    let index = &context.unit[counted.index];
    let reachable = constants.escapes(counted.index) && trip.stores;
    if reachable || !trip.keeps(context, counted.bound) {
        return None;
    }
    let bounds = constants.value(counted.bound).zip(constants.value(counted.first));
    let gap = bounds.and_then(|(bound, first)| bound.checked_sub(first));
    let (towards, entered) = match counted.comparison {
        BinaryOp::Less => (1, gap.is_none_or(|gap| gap > 0)),
        BinaryOp::LessEqual => (1, gap.is_none_or(|gap| gap >= 0)),
        BinaryOp::Greater => (-1, gap.is_none_or(|gap| gap < 0)),
        BinaryOp::GreaterEqual => (-1, gap.is_none_or(|gap| gap <= 0)),
        _ => (gap.unwrap_or(step).signum(), gap != Some(0)),
    };
    // An unsigned or a narrow index wraps around, and may end the loop from the other side.
    let wraps = !matches!(index.ty, Type::Integer { bytes: 4.., signed: true });
    let misses = |gap: i128| {
        if wraps {
            gap.trailing_zeros() < step.trailing_zeros()
        } else {
            gap.checked_rem(step) != Some(0)
        }
    };
    let (what, help) = match gap {
        _ if !entered => return None,
        _ if step == 0 => ("steps by 0", "step towards the bound"),
        _ if step.signum() != towards && !wraps => {
            ("steps away from its bound", "step towards the bound")
        }
        Some(gap) if counted.comparison == BinaryOp::NotEqual && misses(gap) => {
            ("steps over its bound", "compare with `<` or `>` in place of `!=`")
        }
        _ => return None,
    };
    Some(Cause { reason: format!("`{}` {what}", index.name), help, variable: Some(counted.index) })
}
