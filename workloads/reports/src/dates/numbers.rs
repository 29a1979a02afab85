//! Dates that are one number: Unix times, spreadsheet serials and `20240305`.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

/// The spreadsheet serial of 1970-01-01.
const UNIX_EPOCH_SERIAL: f64 = 25_569.0;

/// The digits before and after the decimal mark, if the text is a plain number.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let is_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (is_digits && !whole.is_empty()).then_some((whole, fraction))
}

/// The count of digits tells the kinds apart, for any date that a bug report can have.
pub fn read(whole: &str, fraction: &str) -> Option<Timestamp> {
    let nanoseconds_per_unit = match whole.len() {
        5 => {
            // Spreadsheets keep too few digits for fractions of a second to mean anything.
            let days = format!("{whole}.{fraction}0").parse::<f64>().ok()? - UNIX_EPOCH_SERIAL;
            let seconds = (days * 86_400.0).round() as i64;
            return Timestamp::from_second(seconds).ok().filter(|_| days >= 0.0);
        }
        8 | 14 => return compact(whole),
        12 if whole.starts_with(['1', '2']) => return compact(whole),
        9 | 10 => 1_000_000_000,
        12 | 13 => 1_000_000,
        15 | 16 => 1_000,
        18 | 19 => 1,
        _ => return None,
    };
    let part = i128::from(billionths(fraction)) * nanoseconds_per_unit / 1_000_000_000;
    Timestamp::from_nanosecond(whole.parse::<i128>().ok()? * nanoseconds_per_unit + part).ok()
}

/// The digits after a decimal mark, in billionths.
pub fn billionths(digits: &str) -> i32 {
    let padded = digits.bytes().chain(std::iter::repeat(b'0')).take(9);
    padded.fold(0, |value, digit| value * 10 + i32::from(digit - b'0'))
}

/// `YYYYMMDD`, with `hhmm` or `hhmmss` if they follow.
fn compact(digits: &str) -> Option<Timestamp> {
    let pair = |at: usize| digits.get(at..at + 2).map_or(Some(0), |pair| pair.parse().ok());
    let year = digits[..4].parse().ok().filter(|year| (1900..2200).contains(year))?;
    let civil = DateTime::new(year, pair(4)?, pair(6)?, pair(8)?, pair(10)?, pair(12)?, 0);
    TimeZone::UTC.to_timestamp(civil.ok()?).ok()
}
