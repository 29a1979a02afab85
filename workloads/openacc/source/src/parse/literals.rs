//! The values of numbers, characters and enumerators.

use super::reader::Reader;
use super::scan::unescape;
use super::tokens::{Kind, Token};
use crate::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

impl Reader<'_> {
    pub fn literal(&self, token: &Token) -> ExprKind {
        let value = match (token.kind, token.text) {
            (Kind::Number, text) => number(text).map(|(value, _)| value),
            (Kind::Character, text) => character(text).map(ExprKind::Integer),
            (_, "true") => Some(ExprKind::Integer(1)),
            (_, "false") => Some(ExprKind::Integer(0)),
            _ => None,
        };
        value.unwrap_or(ExprKind::Literal)
    }
}

/// Nothing for imaginary numbers and user-defined literals.
pub(super) fn number(text: &str) -> Option<(ExprKind, Type)> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', ..] => (8, &text[..]),
        _ => (10, &text[..]),
    };
    if digits.contains(['.', if radix == 16 { 'p' } else { 'e' }]) {
        let (digits, bytes) = match (digits.strip_suffix('f'), digits.strip_suffix('l')) {
            (Some(digits), _) => (digits, 4),
            (_, Some(digits)) => (digits, 16),
            _ => (digits, 8),
        };
        let value = if radix == 16 { hexadecimal_float(digits)? } else { digits.parse().ok()? };
        return Some((ExprKind::Float(value), Type::Float { bytes }));
    }
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'l', 'z']).len());
    let value = u64::from_str_radix(digits, radix).ok()?;
    let unsigned = suffix.contains('u');
    let widest_int = if unsigned || radix != 10 { u32::MAX.into() } else { i32::MAX as u64 };
    let bytes = if suffix.contains(['l', 'z']) || value > widest_int { 8 } else { 4 };
    let signed = !unsigned && value >> (8 * bytes - 1) == 0;
    Some((ExprKind::Integer(value.into()), Type::Integer { bytes, signed }))
}

fn hexadecimal_float(digits: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let value = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    Some(value * (exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64).exp2())
}

/// Beyond ASCII the value depends on the target.
fn character(text: &str) -> Option<i128> {
    let (_, quoted) = text.split_once('\'')?;
    match unescape(quoted.strip_suffix('\'')?.as_bytes())[..] {
        [byte] if byte.is_ascii() && quoted.len() <= r"\177'".len() => Some(byte.into()),
        _ => None,
    }
}

/// The value of an expression that is made of integer constants alone.
pub(super) fn fold(expression: &Expr) -> Option<i128> {
    let value = match &expression.kind {
        ExprKind::Integer(value) => return Some(*value),
        ExprKind::Unary(UnaryOp::Plus, operand) => fold(operand)?,
        ExprKind::Unary(UnaryOp::Minus, operand) => fold(operand)?.checked_neg()?,
        ExprKind::Binary(op, left, right) => {
            let (left, right) = (fold(left)?, fold(right)?);
            match op {
                BinaryOp::Add => left.checked_add(right)?,
                BinaryOp::Subtract => left.checked_sub(right)?,
                BinaryOp::Multiply => left.checked_mul(right)?,
                BinaryOp::Divide => left.checked_div(right)?,
                BinaryOp::Remainder => left.checked_rem(right)?,
                BinaryOp::ShiftLeft => {
                    left.checked_mul(2_i128.checked_pow(right.try_into().ok()?)?)?
                }
                BinaryOp::ShiftRight => left.checked_shr(right.try_into().ok()?)?,
                BinaryOp::BitAnd => left & right,
                BinaryOp::BitOr => left | right,
                BinaryOp::BitXor => left ^ right,
                _ => return None,
            }
        }
        _ => return None,
    };
    // Beyond an `int`, the value depends on the types of the operands.
    i32::try_from(value).ok().map(i128::from)
}
