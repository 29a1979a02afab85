//! The values of integer expressions, as far as the text settles them.

use std::collections::{HashMap, HashSet};

use crate::{
    BinaryOp, Expr, ExprKind, Function, Language, Polynomial, Span, StmtKind, Storage, Type,
    UnaryOp, Unit, Usage, VariableId,
};

/// What a unit ever stores in each of its variables.
#[derive(Debug)]
pub struct Constants<'a> {
    unit: &'a Unit,
    histories: Vec<History<'a>>,
    /// For each integer that never changes, its initial value in terms of others that never do.
    values: HashMap<VariableId, Polynomial>,
}

#[derive(Clone, Debug, Default)]
struct History<'a> {
    initial: Option<&'a Expr>,
    /// The right side of each plain assignment.
    assigned: Vec<&'a Expr>,
    /// How often it is written, by those assignments or otherwise.
    writes: usize,
    /// Whether code that does not name it, or another unit's, may write it.
    escapes: bool,
    address_taken: bool,
}

impl<'a> Constants<'a> {
    /// A global counts as this unit's own only if the unit has `main`.
    pub fn new(unit: &'a Unit) -> Self {
        let has_main = unit.functions.iter().any(|function| function.name == "main");
        let histories = unit.variables.iter().map(|variable| {
            let shared = match variable.storage {
                Storage::Global => !has_main,
                Storage::Extern | Storage::Member => true,
                Storage::Local | Storage::Parameter | Storage::Static => variable.reference,
            };
            let escapes = shared || variable.volatile;
            History { initial: variable.initial.as_ref(), escapes, ..History::default() }
        });
        let mut constants = Self { unit, histories: histories.collect(), values: HashMap::new() };
        for variable in &unit.variables {
            let Some(initial) = &variable.initial else { continue };
            constants.note_binding(variable.reference, initial);
            initial.walk(&mut |expression| {
                if let ExprKind::Unary(UnaryOp::Address, target) = &expression.kind {
                    constants.note_binding(true, target);
                }
            });
        }
        let mut by_value: HashSet<_> = unit.functions.iter().map(|it| it.name.as_str()).collect();
        for function in &unit.functions {
            if function.parameters.iter().any(|&id| unit[id].reference && !unit[id].constant) {
                by_value.remove(function.name.as_str());
            }
        }
        for function in &unit.functions {
            constants.note_function(function, &by_value);
        }
        // An initialiser can only name what is declared before it, so one pass settles them all.
        let mut ids: Vec<_> = (0..unit.variables.len()).map(VariableId).collect();
        ids.sort_by_key(|&id| unit[id].span);
        for id in ids {
            if let Some(value) = constants.initial_value(id) {
                constants.values.insert(id, value);
            }
        }
        constants
    }

    fn note_binding(&mut self, binds: bool, target: &Expr) {
        if let Some(id) = target.variable().filter(|_| binds) {
            let history = &mut self.histories[id.0];
            (history.escapes, history.address_taken) = (true, true);
        }
    }

    fn note_function(&mut self, function: &'a Function, by_value: &HashSet<&str>) {
        function.body.walk(&mut |statement| {
            let StmtKind::Declare(variables) = &statement.kind else { return };
            for (id, initial) in variables {
                if let Some(initial) = initial {
                    self.histories[id.0].initial = Some(initial);
                    self.note_binding(self.unit[*id].reference, initial);
                }
            }
        });
        let mut copied = HashSet::<Span>::new();
        function.body.walk_expressions(&mut |expression| match &expression.kind {
            ExprKind::Assign { op: None, target, value } => {
                if let Some(id) = target.variable() {
                    self.histories[id.0].assigned.push(value);
                }
            }
            ExprKind::Call { callee, arguments } => {
                if let ExprKind::Name(name) = &callee.kind
                    && (by_value.contains(name.as_str()) || is_c_function(name))
                {
                    copied.extend(arguments.iter().map(|argument| argument.span));
                }
            }
            _ => {}
        });
        for mention in function.body.mentions() {
            let history = &mut self.histories[mention.variable.0];
            match mention.usage {
                Usage::Read => {}
                Usage::Write if history.initial.is_some_and(|it| it.span == mention.span) => {}
                Usage::Write | Usage::Update => history.writes += 1,
                Usage::Escape => (history.escapes, history.address_taken) = (true, true),
                Usage::Argument => {
                    history.escapes |=
                        self.unit.language == Language::Cxx && !copied.contains(&mention.span);
                }
            }
        }
    }

    fn initial_value(&self, id: VariableId) -> Option<Polynomial> {
        let variable = &self.unit[id];
        // A parameter's initialiser is only its default, and a constructor may overrule a member's.
        if !self.is_fixed(id) || matches!(variable.storage, Storage::Parameter | Storage::Member) {
            return None;
        }
        let value = self.polynomial(self.histories[id.0].initial?)?;
        let lasting = value.variables().all(|other| self.is_fixed(other));
        (lasting && holds(&variable.ty, &value)).then_some(value)
    }

    /// Whether it keeps the value that it starts with, for as long as it lives.
    pub fn is_fixed(&self, id: VariableId) -> bool {
        let (variable, history) = (&self.unit[id], &self.histories[id.0]);
        let constant = variable.constant && !variable.volatile && !variable.reference;
        constant || (history.writes == 0 && !history.escapes)
    }

    /// Whether it may be written through a pointer or a reference, or by another unit.
    pub fn escapes(&self, id: VariableId) -> bool {
        self.histories[id.0].escapes
    }

    /// Whether the unit takes its address, or declares a reference to it.
    pub fn has_address_taken(&self, id: VariableId) -> bool {
        self.histories[id.0].address_taken
    }

    /// The one expression, other than 0, that it is ever given.
    pub fn only_source(&self, id: VariableId) -> Option<&'a Expr> {
        let history = &self.histories[id.0];
        let known = !history.escapes
            && history.writes == history.assigned.len()
            && self.unit[id].storage != Storage::Parameter;
        let sources = history.initial.iter().chain(&history.assigned).copied();
        let mut sources = sources.filter(|source| !is_null(source));
        sources.next().filter(|_| known && sources.next().is_none())
    }

    pub fn value(&self, expression: &Expr) -> Option<i128> {
        self.polynomial(expression)?.constant()
    }

    /// In bytes, on a 64-bit target. A record's size is not known.
    pub fn size_of(&self, ty: &Type) -> Option<i128> {
        self.bytes(ty)?.constant()
    }

    /// As [`Self::size_of`], for variable-length arrays too.
    pub fn bytes(&self, ty: &Type) -> Option<Polynomial> {
        match ty {
            Type::Integer { bytes, .. } | Type::Float { bytes } => Some(i128::from(*bytes).into()),
            Type::Pointer(_) => Some(8.into()),
            Type::Array(element, extent) => {
                let extent = self.polynomial(extent.as_ref()?)?;
                let lasting = extent.variables().all(|id| self.is_fixed(id));
                self.bytes(element)?.times(&extent).filter(|_| lasting)
            }
            Type::Record(_) | Type::Unknown => None,
        }
    }

    /// In terms of the integer variables whose values are not known. Two polynomials from two
    /// places can be compared if those variables do not change in between: see [`Self::is_fixed`].
    pub fn polynomial(&self, expression: &Expr) -> Option<Polynomial> {
        match &expression.kind {
            ExprKind::Integer(value) => Some((*value).into()),
            ExprKind::Variable(id) if matches!(self.unit[*id].ty, Type::Integer { .. }) => {
                Some(self.values.get(id).cloned().unwrap_or_else(|| (*id).into()))
            }
            ExprKind::SizeOf(ty) => self.bytes(ty),
            ExprKind::Cast(ty, operand) => self.polynomial(operand).filter(|it| holds(ty, it)),
            ExprKind::Unary(UnaryOp::Plus, operand) => self.polynomial(operand),
            ExprKind::Unary(UnaryOp::Minus, operand) => {
                self.polynomial(operand)?.times(&(-1).into())
            }
            ExprKind::Unary(UnaryOp::Not, operand) => {
                Some(i128::from(self.value(operand)? == 0).into())
            }
            ExprKind::Binary(op, left, right) => {
                apply(*op, &self.polynomial(left)?, &self.polynomial(right)?)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.polynomial(if self.value(condition)? != 0 { then } else { otherwise })
            }
            _ => None,
        }
    }
}

fn apply(op: BinaryOp, left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
    let (a, b) = match (op, left.constant(), right.constant()) {
        (BinaryOp::Add, ..) => return left.plus(right),
        (BinaryOp::Subtract, ..) => return left.minus(right),
        (BinaryOp::Multiply, ..) => return left.times(right),
        (BinaryOp::Divide, None, Some(divisor)) => return left.divided_by(divisor),
        (_, a, b) => (a?, b?),
    };
    let shift = || u32::try_from(b).ok().filter(|shift| *shift < 64);
    let value = match op {
        BinaryOp::Divide => a.checked_div(b)?,
        BinaryOp::Remainder => a.checked_rem(b)?,
        BinaryOp::ShiftLeft => a.checked_mul(1 << shift()?)?,
        BinaryOp::ShiftRight => a >> shift()?,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::And => (a != 0 && b != 0).into(),
        BinaryOp::Or => (a != 0 || b != 0).into(),
        BinaryOp::Less => (a < b).into(),
        BinaryOp::LessEqual => (a <= b).into(),
        BinaryOp::Greater => (a > b).into(),
        BinaryOp::GreaterEqual => (a >= b).into(),
        BinaryOp::Equal => (a == b).into(),
        BinaryOp::NotEqual => (a != b).into(),
        _ => return None,
    };
    Some(value.into())
}

/// Whether converting the value to the type leaves it alone. An unknown one is taken to fit `int`.
fn holds(ty: &Type, value: &Polynomial) -> bool {
    let &Type::Integer { bytes: bytes @ 1..=8, signed } = ty else { return false };
    let size = 1_i128 << (8 * bytes);
    match value.constant() {
        // One unsigned byte may be a `bool`.
        Some(value) if bytes == 1 && !signed => (0..=1).contains(&value),
        Some(value) if signed => (-size / 2..size / 2).contains(&value),
        Some(value) => (0..size).contains(&value),
        None => bytes >= 4,
    }
}

fn is_null(expression: &Expr) -> bool {
    match &expression.kind {
        ExprKind::Cast(_, operand) => is_null(operand),
        ExprKind::Name(name) => matches!(name.as_str(), "__null" | "nullptr" | "NULL"),
        kind => matches!(kind, ExprKind::Integer(0)),
    }
}

/// The C functions that sizes and arrays are commonly passed to. None takes a reference.
fn is_c_function(name: &str) -> bool {
    let name = name.trim_start_matches("std::");
    name.starts_with("acc_")
        || name.ends_with("printf")
        || ["malloc", "calloc", "free", "memcpy", "memset", "srand"].contains(&name)
}
