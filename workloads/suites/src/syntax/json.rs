//! Reads JSON a value at a time.

use serde::de::{DeserializeOwned, IgnoredAny};

use super::text::Text;
use crate::{Fault, ReadError};

/// The lines that a broken value may run over and still be skipped. Each of them is then tried as
/// the start of a value, so the time grows with the square of this.
const BROKEN_LINES: usize = 1000;

/// Takes the next value. After a fault, the text is still at its start.
pub fn try_value<T: DeserializeOwned>(text: &mut Text<'_>) -> Result<Result<T, Fault>, ReadError> {
    Ok(attempt(text)?.map_err(|(fault, _)| fault))
}

/// Passes the next value, or its first line if it is not JSON.
pub fn pass_bad(text: &mut Text<'_>) -> Result<(), ReadError> {
    if let Err((fault, lines)) = attempt::<IgnoredAny>(text)? {
        if lines > BROKEN_LINES {
            return Err(text.broken(fault));
        }
        let length = text.line_length()?;
        text.advance(length);
    }
    Ok(())
}

/// A value, or else a fault and the lines that were read to find it.
type Attempt<T> = Result<T, (Fault, usize)>;

fn attempt<T: DeserializeOwned>(text: &mut Text<'_>) -> Result<Attempt<T>, ReadError> {
    text.peek()?;
    loop {
        let mut values = serde_json::Deserializer::from_str(text.rest()).into_iter();
        let (value, length) = (values.next(), values.byte_offset());
        match value {
            // A number at the very end may have more digits to come.
            Some(Ok(value)) if length < text.rest().len() || text.at_end() => {
                text.advance(length);
                return Ok(Ok(value));
            }
            Some(Err(error)) if !error.is_eof() => {
                let message = error.to_string();
                let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                let cause = cause[..cause.floor_char_boundary(200)].to_owned();
                let fault = match error.is_data() {
                    true => Fault::Shape(cause),
                    false => Fault::Syntax { syntax: "JSON", cause },
                };
                return Ok(Err((fault, error.line())));
            }
            _ if text.more()? => {}
            _ => return Ok(Err((Fault::CutShort("the JSON"), text.rest().lines().count()))),
        }
    }
}

pub fn value<T: DeserializeOwned>(text: &mut Text<'_>) -> Result<T, ReadError> {
    try_value(text)?.map_err(|fault| text.broken(fault))
}

/// Calls `each` with the keys of the next object, and the text at the value, which it must take.
pub fn members<'a>(
    text: &mut Text<'a>,
    mut each: impl FnMut(&str, &mut Text<'a>) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    expect(text, '{', "an object")?;
    let mut is_first = true;
    while text.peek()? != Some('}') {
        if !std::mem::take(&mut is_first) {
            expect(text, ',', "a comma or }")?;
        }
        let key: String = value(text)?;
        expect(text, ':', "a colon")?;
        each(&key, text)?;
    }
    text.advance(1);
    Ok(())
}

fn expect(text: &mut Text<'_>, mark: char, name: &'static str) -> Result<(), ReadError> {
    match text.peek()? {
        Some(found) if found == mark => text.advance(1),
        Some(found) => return Err(text.broken(Fault::expected(name, &found.to_string()))),
        None => return Err(text.broken(Fault::CutShort("the JSON"))),
    }
    Ok(())
}
