//! Reads dates as people and trackers spell them. A date with no zone is in UTC.

mod numbers;
mod order;
mod pattern;
mod spelling;
mod words;

use jiff::Timestamp;

pub use order::{Orders, Tally};
pub use pattern::DateFormat;
use spelling::Spelling;

/// Why a text gives no date. The message continues a sentence that begins with the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DateError {
    #[error("is not a date")]
    Invalid,
    #[error("is ambiguous: its day and month can be read in more than one order")]
    Ambiguous,
    #[error("is not a date in the order {0}, which the file's other dates or the job set")]
    OtherOrder(&'static str),
}

/// Reads a date that can mean only one thing.
pub fn parse_date(text: &str) -> Result<Timestamp, DateError> {
    match spelling::read(text).ok_or(DateError::Invalid)? {
        Spelling::Exact(timestamp) => Ok(timestamp),
        Spelling::Unordered(date) => Tally::of(text).orders().read(&date),
    }
}
