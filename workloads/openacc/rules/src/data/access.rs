//! What code does to the data that variables name: a scalar, an array, or a pointer's target.

use skerry_openacc_source::{Expr, ExprKind, Span, Type, UnaryOp, Unit, VariableId};

use super::footprint::Footprint;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mode<'a> {
    Read,
    Write,
    /// A read, then a write.
    Update,
    /// It may be read or written, as by this call, but gains no other name.
    Lent(Option<&'a Expr>),
    /// Its address is kept under another name.
    Escape,
    /// The pointer itself is changed.
    Repoint,
}

impl Mode<'_> {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Access<'a> {
    pub root: VariableId,
    /// The whole of `a[i].x`.
    pub span: Span,
    pub mode: Mode<'a>,
    /// In terms of the values that variables have before the code runs.
    pub footprint: Footprint,
    /// Whether it is made at all, given that no loop is empty.
    pub sure: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Effect<'a> {
    Access(Access<'a>),
    /// It follows the accesses that its arguments make.
    Call {
        call: &'a Expr,
        sure: bool,
    },
}

/// In order of evaluation, with each loop's body once.
#[derive(Debug, Default)]
pub(crate) struct Effects<'a>(pub Vec<Effect<'a>>);

impl<'a> Effects<'a> {
    pub fn accesses(&self) -> impl Iterator<Item = &Access<'a>> {
        self.0.iter().filter_map(|effect| match effect {
            Effect::Access(access) => Some(access),
            Effect::Call { .. } => None,
        })
    }

    /// Each callee, and whether it is sure to be called.
    pub fn callees(&self) -> impl Iterator<Item = (&'a Expr, bool)> {
        self.0.iter().filter_map(|effect| match effect {
            Effect::Call { call: Expr { kind: ExprKind::Call { callee, .. }, .. }, sure } => {
                Some((&**callee, *sure))
            }
            _ => None,
        })
    }
}

/// What one subscript of it gives.
pub(crate) fn element(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Pointer(element) | Type::Array(element, _) => Some(element),
        _ => None,
    }
}

/// The type of the elements of the data that a variable names, below all its dimensions.
pub(crate) fn leaf(ty: &Type) -> &Type {
    let mut leaf = element(ty).unwrap_or(ty);
    while let Type::Array(element, _) = leaf {
        leaf = element;
    }
    leaf
}

pub(crate) fn uncast(mut expression: &Expr) -> &Expr {
    while let ExprKind::Cast(_, operand) = &expression.kind {
        expression = operand;
    }
    expression
}

/// The variable whose data starts at an address: `a`, `&a[0]` or `&x`.
pub(crate) fn pointee(unit: &Unit, address: &Expr) -> Option<VariableId> {
    let has_elements = |id: &VariableId| element(&unit[*id].ty).is_some();
    match &uncast(address).kind {
        ExprKind::Variable(id) => Some(*id).filter(has_elements),
        ExprKind::Unary(UnaryOp::Address, target) => match &target.kind {
            ExprKind::Variable(id) => (!matches!(unit[*id].ty, Type::Pointer(_))).then_some(*id),
            ExprKind::Index(base, index) if matches!(index.kind, ExprKind::Integer(0)) => {
                base.variable().filter(has_elements)
            }
            _ => None,
        },
        _ => None,
    }
}

/// From a variable to a part of its data.
pub(crate) enum Step<'a> {
    /// `None` is element 0.
    Element(Option<&'a Expr>),
    Member,
}

/// The variable that an expression starts from, if all it does is take elements and members.
pub(crate) fn path(expression: &Expr) -> Option<(VariableId, Vec<Step<'_>>)> {
    let (mut steps, mut at) = (Vec::new(), expression);
    loop {
        at = match &at.kind {
            ExprKind::Variable(root) => {
                steps.reverse();
                return Some((*root, steps));
            }
            ExprKind::Index(base, index) => {
                steps.push(Step::Element(Some(index)));
                base
            }
            ExprKind::Unary(UnaryOp::Dereference, address) => {
                steps.push(Step::Element(None));
                address
            }
            ExprKind::Member { base, arrow, .. } => {
                steps.push(Step::Member);
                steps.extend(arrow.then_some(Step::Element(None)));
                base
            }
            _ => return None,
        };
    }
}
