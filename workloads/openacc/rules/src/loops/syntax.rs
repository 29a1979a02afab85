//! Small questions about expressions and statements that several rules ask.

use skerry_openacc_source::{
    Expr, ExprKind, Language, Span, Stmt, StmtKind, Type, UnaryOp, Unit, VariableId, unqualified,
};

/// Whether two expressions are written alike, spaces and parentheses apart.
pub(super) fn same(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    let alike = match (&a.kind, &b.kind) {
        (Variable(a), Variable(b)) => a == b,
        (Name(a), Name(b)) => a == b,
        (Integer(a), Integer(b)) => a == b,
        (Float(a), Float(b)) => a == b,
        (Unary(a, _), Unary(b, _)) => a == b,
        (Binary(a, ..), Binary(b, ..)) => a == b,
        (Member { name: a, .. }, Member { name: b, .. }) => a == b,
        (This, This) | (Index(..), Index(..)) | (Cast(..), Cast(..)) => true,
        (Call { .. }, Call { .. }) | (Conditional { .. }, Conditional { .. }) => true,
        _ => false,
    };
    alike && {
        let (a, b) = (Vec::from_iter(a.children()), Vec::from_iter(b.children()));
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
    }
}

pub(super) fn uncast(mut expression: &Expr) -> &Expr {
    while let ExprKind::Cast(_, operand) = &expression.kind {
        expression = operand;
    }
    expression
}

/// The variable that an element, a member or a pointer's target is reached from.
pub(super) fn root(mut expression: &Expr) -> Option<VariableId> {
    while let ExprKind::Index(base, _)
    | ExprKind::Member { base, .. }
    | ExprKind::Cast(_, base)
    | ExprKind::Binary(_, base, _)
    | ExprKind::Step { target: base, .. }
    | ExprKind::Unary(UnaryOp::Dereference | UnaryOp::Address, base) = &expression.kind
    {
        expression = base;
    }
    expression.variable()
}

/// Without its namespace or template arguments.
pub(super) fn callee_name(callee: &Expr) -> Option<&str> {
    let ExprKind::Name(name) = &callee.kind else { return None };
    Some(unqualified(name).trim_start_matches("__builtin_"))
}

/// Whether it is a library function whose result depends on its arguments alone.
pub(super) fn is_pure(callee: &Expr) -> bool {
    const PURE: &[&str] = &[
        "abs", "acos", "asin", "atan", "atan2", "cbrt", "ceil", "cos", "cosh", "erf", "exp",
        "exp2", "fabs", "floor", "fma", "fmax", "fmin", "fmod", "hypot", "isinf", "isnan", "labs",
        "log", "log10", "log2", "max", "min", "pow", "round", "sin", "sinh", "sqrt", "tan", "tanh",
        "trunc",
    ];
    callee_name(callee).is_some_and(|name| {
        PURE.contains(&name) || name.strip_suffix(['f', 'l']).is_some_and(|it| PURE.contains(&it))
    })
}

/// Whether it is a library function that returns, and stores in no variable of the program.
pub(super) fn is_harmless(callee: &Expr) -> bool {
    is_pure(callee) || matches!(callee_name(callee), Some("printf" | "fprintf" | "puts"))
}

/// Whether a call may bind a C++ reference to its argument at `position`, and so change it.
pub(super) fn may_bind(unit: &Unit, callee: &Expr, position: usize) -> bool {
    if unit.language == Language::C || is_harmless(callee) {
        return false;
    }
    let name = callee_name(callee);
    let mut known = unit.functions.iter().filter(|it| Some(it.name.as_str()) == name).peekable();
    known.peek().is_none()
        || known
            .filter_map(|function| function.parameters.get(position))
            .any(|&id| unit[id].reference && !unit[id].constant)
}

pub(super) fn is_aggregate(ty: &Type) -> bool {
    matches!(ty, Type::Array(..) | Type::Record(_))
}

/// The first `break`, `return` or `goto` in a loop's body that may leave the loop.
pub(super) fn exit(body: &Stmt) -> Option<&Stmt> {
    let mut labels = Vec::new();
    body.walk(&mut |statement| {
        if let StmtKind::Label(name, _) = &statement.kind {
            labels.push(name.as_str());
        }
    });
    jump_past(body, true, false, &labels)
}

/// The first jump that may skip what follows a statement, counting the kinds asked for.
pub(super) fn jump(statement: &Stmt, breaks: bool, continues: bool) -> Option<&Stmt> {
    jump_past(statement, breaks, continues, &[])
}

/// The same, but a `goto` to one of `labels` does not count.
fn jump_past<'a>(
    statement: &'a Stmt,
    breaks: bool,
    continues: bool,
    labels: &[&str],
) -> Option<&'a Stmt> {
    let (breaks, continues) = match &statement.kind {
        StmtKind::Goto(label) if labels.contains(&label.as_str()) => return None,
        StmtKind::Return(_) | StmtKind::Goto(_) => return Some(statement),
        StmtKind::Break => return breaks.then_some(statement),
        StmtKind::Continue => return continues.then_some(statement),
        StmtKind::Switch { .. } => (false, continues),
        _ if statement.loop_body().is_some() => (false, false),
        _ => (breaks, continues),
    };
    statement.children().into_iter().find_map(|child| jump_past(child, breaks, continues, labels))
}

/// Code as a message quotes it: on one line, and cut short if long.
pub(super) fn quote(unit: &Unit, span: Span) -> String {
    const LONGEST: usize = 60;
    let text = Vec::from_iter(unit.code(span).split_whitespace()).join(" ");
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
