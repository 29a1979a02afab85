//! The types of expressions where they are obvious, for `auto`, `typeof` and `sizeof`.

use super::literals::number;
use super::reader::{EXPRESSION_LEVEL, Reader};
use super::scopes::{ScopeId, Symbol};
use super::tokens::{Kind, Path, Token, span_of};
use super::types::{INT, Qualified, SIZE, bounded};
use crate::{BinaryOp, Expr, ExprKind, Storage, Type, UnaryOp};

impl<'a> Reader<'a> {
    /// The type that `typeof` gives for its operand.
    pub fn type_of_tokens(&mut self, operand: &'a [Token<'a>]) -> (Qualified, Option<ScopeId>) {
        // Each level is parsed on its own, so it counts as many.
        let found = self.nested(64 * EXPRESSION_LEVEL, span_of(operand), |reader| {
            let path = Path::read(operand);
            let symbol = reader.scopes.resolve(&path).filter(|_| path.length == operand.len());
            if path.length == operand.len() && !symbol.is_some_and(Symbol::is_value) {
                return Some(reader.type_named(operand));
            }
            let expression = reader.fragment(operand)?;
            let mut found = Qualified::from(reader.type_among(&expression, operand));
            if let Some(variable) = expression.variable().map(|id| &reader.variables[id.0]) {
                found.constant = variable.constant;
                found.reference = variable.reference;
            }
            Some((found, None))
        });
        found.flatten().unwrap_or((Type::Unknown.into(), None))
    }

    /// What `auto` stands for, given what the declarator made of it and the initialiser.
    pub fn deduce(&self, declared: &Qualified, initial: &Expr) -> Type {
        match (&declared.ty, self.type_of(initial)) {
            (Type::Unknown, found) if declared.reference => found,
            (Type::Unknown, found) => decayed(found),
            (Type::Pointer(_), found @ (Type::Pointer(_) | Type::Array(..))) => decayed(found),
            _ => declared.ty.clone(),
        }
    }

    pub fn type_of(&self, expression: &Expr) -> Type {
        self.type_among(expression, self.outline.tokens)
    }

    /// The tokens are those that the expression was read from.
    fn type_among(&self, expression: &Expr, tokens: &[Token]) -> Type {
        let of = |operand| self.type_among(operand, tokens);
        let pointer = |target| bounded(Type::Pointer(Box::new(target)));
        let truth = if self.cxx { Type::Integer { bytes: 1, signed: false } } else { INT };
        match &expression.kind {
            ExprKind::Variable(id) => match &self.variables[id.0] {
                variable if variable.storage == Storage::Parameter && !variable.reference => {
                    decayed(variable.ty.clone())
                }
                variable => variable.ty.clone(),
            },
            ExprKind::Integer(_) | ExprKind::Float(_) => {
                let at = tokens.partition_point(|token| token.span.start < expression.span.start);
                match tokens.get(at).map(|token| (token.kind, token.text)) {
                    Some((Kind::Number, text)) => number(text).map_or(Type::Unknown, |(_, ty)| ty),
                    Some((_, "true" | "false")) => truth,
                    Some((Kind::Character, _)) if self.cxx => {
                        Type::Integer { bytes: 1, signed: true }
                    }
                    _ => INT,
                }
            }
            ExprKind::Cast(ty, _) => ty.clone(),
            ExprKind::SizeOf(_) => SIZE,
            ExprKind::New { element, .. } => pointer(element.clone()),
            ExprKind::Assign { target, .. } | ExprKind::Step { target, .. } => of(target),
            ExprKind::Index(base, _) | ExprKind::Unary(UnaryOp::Dereference, base) => {
                target(of(base))
            }
            ExprKind::Unary(UnaryOp::Address, operand) => pointer(of(operand)),
            ExprKind::Unary(UnaryOp::Not, _) => truth,
            ExprKind::Unary(_, operand) => converted(of(operand), INT),
            ExprKind::Binary(op, left, right) => match op {
                BinaryOp::Comma => decayed(of(right)),
                BinaryOp::ShiftLeft | BinaryOp::ShiftRight => converted(of(left), INT),
                BinaryOp::Add | BinaryOp::Subtract => match (decayed(of(left)), decayed(of(right)))
                {
                    (Type::Pointer(_), Type::Pointer(_)) => {
                        Type::Integer { bytes: 8, signed: true }
                    }
                    (pointer @ Type::Pointer(_), Type::Integer { .. })
                    | (Type::Integer { .. }, pointer @ Type::Pointer(_)) => pointer,
                    (left, right) => converted(left, right),
                },
                BinaryOp::Multiply
                | BinaryOp::Divide
                | BinaryOp::Remainder
                | BinaryOp::BitAnd
                | BinaryOp::BitOr
                | BinaryOp::BitXor => converted(of(left), of(right)),
                _ => truth,
            },
            ExprKind::Conditional { then, otherwise, .. } => match decayed(of(then)) {
                pointer @ Type::Pointer(_) => pointer,
                then => converted(then, of(otherwise)),
            },
            ExprKind::Member { base, name, arrow } => {
                let member = match base.kind {
                    ExprKind::This => self.own_member(name),
                    _ => self.member_of(&if *arrow { target(of(base)) } else { of(base) }, name),
                };
                match member {
                    Some(Symbol::Variable(id)) => self.variables[id.0].ty.clone(),
                    _ => Type::Unknown,
                }
            }
            // The standard containers, whose headers are not read.
            ExprKind::Call { callee, .. } => match &callee.kind {
                ExprKind::Member { base, name, arrow: false } => match (of(base), name.as_str()) {
                    (Type::Record(class), _) if self.records.contains_key(&class) => Type::Unknown,
                    (Type::Record(_), "size") => SIZE,
                    (Type::Record(_), "data") => pointer(Type::Unknown),
                    _ => Type::Unknown,
                },
                _ => Type::Unknown,
            },
            _ => Type::Unknown,
        }
    }

    pub fn member_of(&self, ty: &Type, name: &str) -> Option<&Symbol> {
        let Type::Record(class) = ty else { return None };
        self.scopes.member(*self.records.get(class)?, name)
    }

    /// What `this->name` means.
    fn own_member(&self, name: &str) -> Option<&Symbol> {
        self.member_of(&self.this_type()?, name)
    }

    fn this_type(&self) -> Option<Type> {
        match self.scopes.find("this")? {
            Symbol::Type(class, _) => Some(class.ty.clone()),
            _ => None,
        }
    }
}

fn decayed(ty: Type) -> Type {
    match ty {
        Type::Array(element, _) => Type::Pointer(element),
        other => other,
    }
}

fn target(ty: Type) -> Type {
    match ty {
        Type::Pointer(target) | Type::Array(target, _) => *target,
        _ => Type::Unknown,
    }
}

/// The usual arithmetic conversions.
fn converted(left: Type, right: Type) -> Type {
    match (left, right) {
        (Type::Float { bytes: left }, Type::Float { bytes: right }) => {
            Type::Float { bytes: left.max(right) }
        }
        (float @ Type::Float { .. }, Type::Integer { .. })
        | (Type::Integer { .. }, float @ Type::Float { .. }) => float,
        (
            Type::Integer { bytes: a, signed: a_signed },
            Type::Integer { bytes: b, signed: b_signed },
        ) => {
            let bytes = a.max(b).max(4);
            Type::Integer { bytes, signed: (a_signed || a < bytes) && (b_signed || b < bytes) }
        }
        _ => Type::Unknown,
    }
}
