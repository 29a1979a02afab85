//! Finds where a JSON value ends, checking its structure on the way.

use memchr::memchr;

use crate::split::found;
use crate::{Fault, limits};

/// Why a scan stopped short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The text ran out.
    More,
    Expected(&'static str, usize),
    TooDeep(usize),
}

/// The offset after what was scanned.
pub type Scan = Result<usize, Stop>;

impl Stop {
    /// Where in `text` the fault lies, and what it is.
    pub fn fault(self, text: &str) -> (usize, Fault) {
        match self {
            Self::More => {
                let found = "the end of the file".to_owned();
                (text.len(), Fault::Json { expected: "the rest of the record", found })
            }
            Self::Expected(expected, at) => {
                (at, Fault::Json { expected, found: found(&text[at..]) })
            }
            Self::TooDeep(at) => (at, Fault::TooDeep),
        }
    }
}

/// The offset and value of the next byte that is not white space.
pub fn next(text: &[u8], mut at: usize) -> Result<(usize, u8), Stop> {
    loop {
        match *text.get(at).ok_or(Stop::More)? {
            b' ' | b'\n' | b'\t' | b'\r' => at += 1,
            byte => return Ok((at, byte)),
        }
    }
}

/// Scans the string whose opening quote is at `at`. Escapes are checked when they are decoded.
pub fn string(text: &[u8], mut at: usize) -> Scan {
    loop {
        at += 1 + memchr(b'"', &text[at + 1..]).ok_or(Stop::More)?;
        if text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
            return Ok(at + 1);
        }
    }
}

/// Scans `"name":`, and gives the offsets of the name's end and of the value's start.
pub fn key(text: &[u8], at: usize) -> Result<(usize, usize), Stop> {
    if text[at] != b'"' {
        return Err(Stop::Expected("a name in double quotes", at));
    }
    let end = string(text, at)?;
    match next(text, end)? {
        (colon, b':') => Ok((end, next(text, colon + 1)?.0)),
        (other, _) => Err(Stop::Expected("a colon", other)),
    }
}

/// Scans the value that starts at `at`.
pub fn value(text: &[u8], at: usize) -> Scan {
    nested(text, at, limits::NESTING)
}

fn nested(text: &[u8], at: usize, levels: usize) -> Scan {
    let (close, expected) = match text[at] {
        b'"' => return string(text, at),
        b'{' => (b'}', "a comma or a closing brace"),
        b'[' => (b']', "a comma or a closing bracket"),
        _ => return scalar(text, at),
    };
    let levels = levels.checked_sub(1).ok_or(Stop::TooDeep(at))?;
    let (mut at, mut byte) = next(text, at + 1)?;
    // A comma may stand before the close, as hand-edited files leave it.
    while byte != close {
        let start = if close == b'}' { key(text, at)?.1 } else { at };
        (at, byte) = next(text, nested(text, start, levels)?)?;
        if byte == b',' {
            (at, byte) = next(text, at + 1)?;
        } else if byte != close {
            return Err(Stop::Expected(expected, at));
        }
    }
    Ok(at + 1)
}

fn scalar(text: &[u8], at: usize) -> Scan {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    let length = text[at..].iter().position(|byte| !is_part(byte)).ok_or(Stop::More)?;
    let is_valid = match &text[at..at + length] {
        b"null" | b"true" | b"false" | b"NaN" | b"Infinity" | b"-Infinity" => true,
        word @ ([b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) => {
            word.iter().all(u8::is_ascii_digit)
                || str::from_utf8(word).is_ok_and(|word| word.parse::<f64>().is_ok())
        }
        _ => false,
    };
    if is_valid { Ok(at + length) } else { Err(Stop::Expected("a value", at)) }
}

/// Finds the end of a faulty object by its brackets alone. It gives up at any sign that quotes or
/// brackets are out of step, since it might then take in the records that follow.
pub fn brackets(text: &[u8]) -> Scan {
    let mut open = Vec::new();
    let (mut at, mut previous) = (0, b'[');
    loop {
        let byte;
        (at, byte) = next(text, at)?;
        let is_in_step = match byte {
            b'"' => {
                at = string(text, at)? - 1;
                matches!(next(text, at + 1)?.1, b',' | b':' | b'}' | b']' | b'"')
            }
            b'{' | b'[' => {
                let is_value = previous == b':' || open.last() != Some(&b'}');
                open.push(if byte == b'{' { b'}' } else { b']' });
                is_value
            }
            b'}' | b']' => open.pop() == Some(byte),
            _ => true,
        };
        (at, previous) = (at + 1, byte);
        if !is_in_step {
            return Err(Stop::Expected("a value", at - 1));
        } else if open.is_empty() {
            return Ok(at);
        }
    }
}
