//! Reads bug reports from the files that trackers export.

mod options;
mod report;
mod summary;

use std::io::{self, BufRead, BufReader, Read};

pub use options::{Columns, Format, OnError, ReadOptions};
pub use report::Report;
pub use summary::{FileSummary, ReadSummary, Skipped};

/// An input, which may be opened more than once.
pub struct Source<'a> {
    pub name: String,
    #[allow(clippy::type_complexity)]
    pub open: Box<dyn Fn() -> io::Result<Box<dyn Read + Send + 'a>> + Send + Sync + 'a>,
}

/// Why reading stopped. Every variant but `Io` is a fault of the input, in words for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The source's own error, unchanged.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Record(String),
}

/// Reads a date that can mean only one thing.
pub fn parse_date(text: &str) -> Result<jiff::Timestamp, jiff::Error> {
    text.parse().or_else(|_| format!("{text}T00:00:00Z").parse())
}

/// Gives the digest of each report, in input order.
pub fn read<T: Send>(
    sources: &[Source<'_>],
    _options: &ReadOptions,
    digest: impl Fn(Report) -> T + Sync,
) -> Result<(Vec<T>, ReadSummary), ReadError> {
    let mut digests = Vec::new();
    for source in sources {
        let mut input: Box<dyn BufRead> = Box::new(BufReader::new((source.open)()?));
        if input.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            input = Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(input)));
        }
        for (line, number) in input.lines().zip(1..) {
            let value: serde_json::Value = serde_json::from_str(&line?)
                .map_err(|e| ReadError::Record(format!("{}, line {number}: {e}", source.name)))?;
            let text = |key: &str| value[key].as_str().map(str::to_owned);
            digests.push(digest(Report {
                id: text("id").unwrap_or_else(|| value["id"].to_string()),
                title: text("title").unwrap_or_default(),
                description: text("description").unwrap_or_default(),
                created: text("created").and_then(|date| parse_date(&date).ok()),
                product: text("product"),
                ..Report::default()
            }));
        }
    }
    let reports = digests.len() as u64;
    Ok((digests, ReadSummary { records: reports, reports, ..ReadSummary::default() }))
}
