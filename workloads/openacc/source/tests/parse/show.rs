//! Writes a tree on one line, for tests to compare.

use skerry_openacc_source::{Expr, ExprKind, Item, Length, Stmt, StmtKind, Type, Unit};

pub fn ty(unit: &Unit, shown: &Type) -> String {
    match shown {
        Type::Integer { bytes, signed: true } => format!("i{}", u32::from(*bytes) * 8),
        Type::Integer { bytes, signed: false } => format!("u{}", u32::from(*bytes) * 8),
        Type::Float { bytes } => format!("f{}", u32::from(*bytes) * 8),
        Type::Pointer(target) => format!("*{}", ty(unit, target)),
        Type::Array(element, None) => format!("[]{}", ty(unit, element)),
        Type::Array(element, Some(n)) => format!("[{}]{}", expression(unit, n), ty(unit, element)),
        Type::Record(name) => name.clone(),
        Type::Unknown => "?".to_owned(),
    }
}

/// Names that are not variables start with `@`.
pub fn expression(unit: &Unit, shown: &Expr) -> String {
    let head = match &shown.kind {
        ExprKind::Variable(id) => return unit[*id].name.clone(),
        ExprKind::Name(name) => return format!("@{name}"),
        ExprKind::Integer(value) => return value.to_string(),
        ExprKind::Float(value) => return format!("{value:?}"),
        ExprKind::Body(body) => return statement(unit, body),
        ExprKind::Unary(op, _) => format!("{op:?}"),
        ExprKind::Binary(op, ..) => format!("{op:?}"),
        ExprKind::Assign { op: Some(op), .. } => format!("{op:?}="),
        ExprKind::Step { by, prefix: true, .. } => format!("Pre{by:+}"),
        ExprKind::Step { by, .. } => format!("Post{by:+}"),
        ExprKind::Member { name, arrow, .. } => {
            format!("{}{name}", if *arrow { "->" } else { "." })
        }
        ExprKind::Cast(to, _) | ExprKind::SizeOf(to) | ExprKind::New { element: to, .. } => {
            format!("{}<{}>", variant(&shown.kind), ty(unit, to))
        }
        other => variant(other),
    };
    node(head, shown.children().map(|child| expression(unit, child)))
}

pub fn statement(unit: &Unit, shown: &Stmt) -> String {
    let head = match &shown.kind {
        StmtKind::Expr(only) => return expression(unit, only),
        StmtKind::Acc { directive, .. } => format!("#{}", directive.name()),
        StmtKind::Declare(variables) => {
            let typed = variables.iter().map(|&(id, _)| &unit[id]);
            let typed: Vec<_> = typed.map(|v| format!("{}:{}", v.name, ty(unit, &v.ty))).collect();
            format!("Declare[{}]", typed.join(" "))
        }
        other => variant(other),
    };
    let expressions = shown.expressions().into_iter().map(|child| expression(unit, child));
    node(head, expressions.chain(shown.children().into_iter().map(|child| statement(unit, child))))
}

pub fn item(unit: &Unit, shown: &Item) -> String {
    let ranges = shown.ranges.iter().map(|range| {
        let lower = range.lower.as_ref().map(|lower| expression(unit, lower)).unwrap_or_default();
        match &range.length {
            Length::Given(length) => format!("[{lower}:{}]", expression(unit, length)),
            Length::Rest => format!("[{lower}:]"),
            Length::One => format!("[{lower}]"),
        }
    });
    [expression(unit, &shown.base)].into_iter().chain(ranges).collect()
}

fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

fn node(head: String, children: impl Iterator<Item = String>) -> String {
    let children: Vec<_> = children.collect();
    if children.is_empty() { head } else { format!("{head}({})", children.join(", ")) }
}
