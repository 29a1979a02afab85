//! What kind of thing a variable is, as far as the text tells. The compiler is asked the rest.

use skerry_openacc_source::{Expr, ExprKind, Storage, Type, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Number,
    Pointer,
    Array,
    Record,
    Unknown,
}

impl Shape {
    pub fn of(variable: &Variable) -> Self {
        match variable.ty {
            Type::Integer { .. } | Type::Float { .. } => Self::Number,
            Type::Array(..) if is_by_value_parameter(variable) => Self::Pointer,
            Type::Pointer(_) => Self::Pointer,
            Type::Array(..) => Self::Array,
            Type::Record(_) => Self::Record,
            Type::Unknown => Self::Unknown,
        }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array | Self::Record)
    }
}

fn is_by_value_parameter(variable: &Variable) -> bool {
    variable.storage == Storage::Parameter && !variable.reference
}

/// Whether it lives in its function's frame.
pub(super) fn is_automatic(variable: &Variable) -> bool {
    matches!(variable.storage, Storage::Local | Storage::Parameter) && !variable.reference
}

/// Whether `sizeof` can be asked of it, which it cannot of `extern double a[];`.
pub(super) fn has_size(variable: &Variable) -> bool {
    !(variable.storage == Storage::Extern && matches!(variable.ty, Type::Array(_, None)))
}

/// How many subscripts lead to an element without following a second pointer, and that element.
pub(super) fn elements(ty: &Type) -> (usize, &Type) {
    let (mut depth, mut ty) = match ty {
        Type::Pointer(target) => (1, &**target),
        _ => (0, ty),
    };
    while let Type::Array(element, _) = ty {
        (depth, ty) = (depth + 1, element);
    }
    (depth, ty)
}

/// `(base)[0][0]`, with `depth` subscripts.
pub(super) fn subscripted(base: &str, depth: usize) -> String {
    format!("({base}){}", "[0]".repeat(depth))
}

/// The size of what messages count as an element of it.
pub(super) fn element_size(variable: &Variable) -> String {
    let depth = if Shape::of(variable) == Shape::Array { elements(&variable.ty).0 } else { 0 };
    format!("sizeof({})", subscripted(&variable.name, depth))
}

/// Whether it may be evaluated a second time.
pub(super) fn is_pure(expression: &Expr) -> bool {
    let mut pure = true;
    expression.walk(&mut |part| {
        use ExprKind::{Assign, Body, Call, New, Step};
        pure &=
            !matches!(part.kind, Assign { .. } | Step { .. } | Call { .. } | New { .. } | Body(_));
    });
    pure
}
