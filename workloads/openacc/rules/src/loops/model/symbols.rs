//! Gives every expression a polynomial, naming with a symbol whatever is not arithmetic.

use std::collections::{HashMap, HashSet};

use skerry_openacc_source::{BinaryOp, Expr, ExprKind, Polynomial, Type, UnaryOp, VariableId};

use super::{LoopId, Relation};
use crate::context::Context;
use crate::loops::syntax::{is_pure, root};

/// Symbols are numbered on from the unit's variables, each of which stands for the value that it
/// has when the kernel starts.
pub(crate) struct Symbols {
    first: usize,
    all: Vec<Symbol>,
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    /// The innermost loop whose trips may change it.
    pub home: Option<LoopId>,
    /// Whether it may depend on the program's data, rather than on indices and sizes alone.
    pub loaded: bool,
    /// Whether it comes from a call, or from memory that the kernel changes.
    pub untraced: bool,
    /// Whether it is the counter of its home.
    pub counts: bool,
    /// It is this function of counters, divided by this positive constant.
    pub quotient: Option<(Polynomial, i128)>,
}

const GIVEN: Symbol =
    Symbol { home: None, loaded: false, untraced: false, counts: false, quotient: None };

impl Symbols {
    pub fn get(&self, id: VariableId) -> &Symbol {
        id.0.checked_sub(self.first).and_then(|at| self.all.get(at)).unwrap_or(&GIVEN)
    }

    /// The first number that is free.
    pub fn end(&self) -> usize {
        self.first + self.all.len()
    }

    /// Whether its value follows from those of the counters.
    pub fn is_solvable(&self, id: VariableId) -> bool {
        self.get(id).counts || self.get(id).quotient.is_some()
    }

    fn add(&mut self, symbol: Symbol) -> VariableId {
        self.all.push(symbol);
        VariableId(self.end() - 1)
    }
}

/// What the variables hold at the point that the collector has reached.
pub(super) struct Values<'a> {
    context: &'a Context<'a>,
    pub symbols: Symbols,
    /// The innermost loop around that point.
    pub inside: Option<LoopId>,
    /// The variables through which the kernel may store.
    stored: HashSet<VariableId>,
    held: HashMap<VariableId, Polynomial>,
    /// So that `row[i]` is the same symbol wherever it is written.
    known: HashMap<(String, Vec<Polynomial>), VariableId>,
}

impl<'a> Values<'a> {
    pub fn new(context: &'a Context<'a>, stored: HashSet<VariableId>) -> Self {
        let symbols = Symbols { first: context.unit.variables.len(), all: Vec::new() };
        Self { context, symbols, inside: None, stored, held: HashMap::new(), known: HashMap::new() }
    }

    pub fn counter(&mut self, of: LoopId) -> VariableId {
        self.symbols.add(Symbol { home: Some(of), counts: true, ..GIVEN })
    }

    /// A value of which nothing is known.
    pub fn unknown(&mut self) -> Polynomial {
        self.symbols.add(Symbol { home: self.inside, loaded: true, untraced: true, ..GIVEN }).into()
    }

    pub fn set(&mut self, variable: VariableId, value: Option<Polynomial>) {
        let value = value.unwrap_or_else(|| self.unknown());
        self.held.insert(variable, value);
    }

    /// The value of an expression once it is converted to a type.
    pub fn converted(&mut self, ty: &Type, expression: &Expr) -> Polynomial {
        let value = self.of(expression);
        let wide = matches!(ty, Type::Integer { bytes: 4.., .. } | Type::Unknown);
        if wide && self.is_integral(expression) {
            value
        } else {
            self.opaque(format!("{:?}", expression.span), vec![value], false)
        }
    }

    pub fn variable(&self, id: VariableId) -> Polynomial {
        self.held.get(&id).cloned().unwrap_or_else(|| id.into())
    }

    pub fn of(&mut self, expression: &Expr) -> Polynomial {
        let constants = &self.context.constants;
        let exact = match &expression.kind {
            ExprKind::Integer(value) => Some((*value).into()),
            ExprKind::Variable(id) if self.held.contains_key(id) => Some(self.variable(*id)),
            ExprKind::Variable(id) => constants.polynomial(expression).or(Some((*id).into())),
            ExprKind::SizeOf(_) => constants.polynomial(expression),
            ExprKind::Cast(ty, operand) => Some(self.converted(ty, operand)),
            ExprKind::Unary(UnaryOp::Plus, operand) => Some(self.of(operand)),
            ExprKind::Unary(UnaryOp::Minus, operand) => self.of(operand).times(&(-1).into()),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.of(left), self.of(right));
                let exact = self.arithmetic(*op, &left, &right);
                exact.or_else(|| Some(self.opaque(format!("{op:?}"), vec![left, right], false)))
            }
            _ => None,
        };
        exact.unwrap_or_else(|| self.inexact(expression))
    }

    fn inexact(&mut self, expression: &Expr) -> Polynomial {
        let (label, loads) = match &expression.kind {
            ExprKind::Index(..) | ExprKind::Unary(UnaryOp::Dereference, _) => ("[]".into(), true),
            ExprKind::Member { name, .. } => (format!(".{name}"), true),
            ExprKind::Unary(op, _) => (format!("{op:?}"), false),
            ExprKind::Conditional { .. } => ("?".into(), false),
            ExprKind::Call { callee, .. } if is_pure(callee) => ("()".into(), false),
            ExprKind::Name(_)
            | ExprKind::This
            | ExprKind::Float(_)
            | ExprKind::Literal
            | ExprKind::SizeOf(_) => (self.context.unit.text_of(expression.span).into(), false),
            _ => return self.unknown(),
        };
        if loads && root(expression).is_none_or(|root| self.stored.contains(&root)) {
            return self.unknown();
        }
        let operands = expression.children().map(|child| self.of(child)).collect();
        self.opaque(label, operands, loads)
    }

    fn arithmetic(&mut self, op: BinaryOp, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        let power = || b.constant().filter(|shift| (0..63).contains(shift)).map(|shift| 1 << shift);
        let modulus = match op {
            BinaryOp::Add => return a.plus(b),
            BinaryOp::Subtract => return a.minus(b),
            BinaryOp::Multiply => return a.times(b),
            BinaryOp::ShiftLeft => return a.times(&Polynomial::from(power()?)),
            BinaryOp::ShiftRight => return self.quotient(a, power()?),
            BinaryOp::Divide => return self.quotient(a, b.constant()?),
            BinaryOp::Remainder => b.constant()?,
            BinaryOp::BitAnd => b.constant()?.checked_add(1).filter(|it| it.count_ones() == 1)?,
            _ => return None,
        };
        a.minus(&self.quotient(a, modulus)?.times(&modulus.into())?)
    }

    /// Exact where the dividend is not negative, which is all that the dependence test tries.
    fn quotient(&mut self, dividend: &Polynomial, divisor: i128) -> Option<Polynomial> {
        if divisor <= 0 {
            return None;
        }
        if let Some(value) = dividend.constant() {
            return (value >= 0).then(|| (value / divisor).into());
        }
        if let Some(exact) = dividend.divided_by(divisor) {
            return Some(exact);
        }
        if !dividend.variables().all(|id| self.symbols.is_solvable(id)) {
            return None;
        }
        let symbol = self.opaque("/".into(), vec![dividend.clone(), divisor.into()], false);
        let at = symbol.variables().next()?.0 - self.symbols.first;
        self.symbols.all[at].quotient = Some((dividend.clone(), divisor));
        Some(symbol)
    }

    fn opaque(&mut self, label: String, operands: Vec<Polynomial>, loads: bool) -> Polynomial {
        let mut symbol = Symbol { loaded: loads, ..GIVEN };
        for id in operands.iter().flat_map(Polynomial::variables) {
            let operand = self.symbols.get(id);
            // The homes all lie around this point, where an inner loop has the higher number.
            symbol.home = symbol.home.max(operand.home);
            symbol.loaded |= operand.loaded;
            symbol.untraced |= operand.untraced;
        }
        (*self.known.entry((label, operands)).or_insert_with(|| self.symbols.add(symbol))).into()
    }

    /// Whether it is worked out in integers, as far as the types of its variables tell.
    fn is_integral(&self, expression: &Expr) -> bool {
        let mut integral = true;
        expression.walk(&mut |part| {
            let mut ty = match &part.kind {
                ExprKind::Float(_) => &Type::Float { bytes: 8 },
                ExprKind::Variable(id) => &self.context.unit[*id].ty,
                ExprKind::Cast(ty, _) => ty,
                _ => return,
            };
            while let Type::Pointer(element) | Type::Array(element, _) = ty {
                ty = element;
            }
            integral &= !matches!(ty, Type::Float { .. });
        });
        integral
    }

    /// What holds when a condition has the outcome `taken`.
    pub fn tests(&mut self, condition: &Expr, taken: bool) -> Vec<(Polynomial, Relation)> {
        let compared = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => return self.tests(operand, !taken),
            ExprKind::Binary(op, left, right)
                if *op == if taken { BinaryOp::And } else { BinaryOp::Or } =>
            {
                return [self.tests(left, taken), self.tests(right, taken)].concat();
            }
            ExprKind::Binary(op, left, right) if self.is_integral(condition) => {
                self.of(left).minus(&self.of(right)).and_then(|gap| comparison(*op, gap, taken))
            }
            _ => None,
        };
        let relation = if taken { Relation::NotZero } else { Relation::Zero };
        vec![compared.unwrap_or_else(|| (self.converted(&Type::Unknown, condition), relation))]
    }
}

/// `gap op 0`, or its opposite.
fn comparison(op: BinaryOp, gap: Polynomial, taken: bool) -> Option<(Polynomial, Relation)> {
    let (sign, strict) = match (op, taken) {
        (BinaryOp::Equal, true) | (BinaryOp::NotEqual, false) => {
            return Some((gap, Relation::Zero));
        }
        (BinaryOp::Equal | BinaryOp::NotEqual, _) => return Some((gap, Relation::NotZero)),
        (BinaryOp::Greater, true) | (BinaryOp::LessEqual, false) => (1, 1),
        (BinaryOp::GreaterEqual, true) | (BinaryOp::Less, false) => (1, 0),
        (BinaryOp::Less, true) | (BinaryOp::GreaterEqual, false) => (-1, 1),
        (BinaryOp::LessEqual, true) | (BinaryOp::Greater, false) => (-1, 0),
        _ => return None,
    };
    Some((gap.times(&sign.into())?.minus(&strict.into())?, Relation::NotNegative))
}
