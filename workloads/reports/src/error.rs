//! What can be wrong with an input, in words that name the cause and the remedy.

use std::{fmt, io};

use crate::{DateError, limits};

/// Why reading stopped. Every variant but `Io` is a fault of the input or of the job file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The source's own error, unchanged.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// One record is bad, and the rest could be read.
    #[error("{file}, {place}: {fault} To pass over bad records, set read.on_error = \"skip\".")]
    Record { file: String, place: Place, fault: Box<Fault> },
    /// The file cannot be read on from this place, whatever `on_error` says.
    #[error("{file}, {place}: {fault}")]
    Broken { file: String, place: Place, fault: Box<Fault> },
    #[error("{file}: {fault}")]
    File { file: String, fault: FileFault },
    #[error(
        "More than {limit} records are bad, which is more than a job may skip. The first is {0}",
        limit = limits::SKIPPED
    )]
    TooManySkipped(String),
    #[error("Every record is bad, so there is nothing to work on. The first is {0}")]
    AllSkipped(String),
    #[error("There are no reports in {inputs}. {remedy}")]
    NoReports { inputs: String, remedy: &'static str },
    #[error(
        "read.date_format = {0} is not a date format. Use \"dmy\", \"mdy\", \"ymd\", or a pattern \
         with a year, month and day, such as \"%d/%m/%Y %H:%M\"."
    )]
    DateFormat(String),
    #[error("read.columns.{0} is empty. Give the name of a column, or remove the key.")]
    EmptyColumn(&'static str),
    #[error(
        "read.columns.{field} = {name} names a column or field that no input has. Correct it, or \
         remove the key."
    )]
    UnknownColumn { field: &'static str, name: String },
}

/// What is wrong with a file as a whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileFault {
    #[error("the file is empty. Export it again, or take it out of the input.")]
    Empty,
    #[error("this is {kind}, which Skerry does not read. {remedy}")]
    Unsupported { kind: &'static str, remedy: &'static str },
    #[error(
        "this is a web page{0}, not an export. A tracker sends one when it wants a login: sign \
         in or pass a token, and export again."
    )]
    WebPage(String),
    #[error("the {compression} data is cut short or damaged ({cause}). Copy or export it again.")]
    Archive { compression: &'static str, cause: String },
    #[error(
        "it unpacks to over 10,000 times its size, which no export does. If it is sound, unpack it \
         and give the plain file."
    )]
    Expansion,
    #[error("no id column was found among {0}. Name it, as in read.columns.id = \"Ticket\".")]
    NoIdColumn(String),
    #[error(
        "no title or description column was found among {0}. Name one, as in \
         read.columns.title = \"Headline\"."
    )]
    NoTextColumn(String),
    #[error(
        "no id, title or description column was found among {0}. Name them, as in read.columns = \
         {{ id = \"Ticket\", title = \"Headline\" }}, or add a header row if there is none."
    )]
    NoHeader(String),
}

/// What is wrong at one place in a file.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("this is not valid JSON: expected {expected}, found {found}. Fix the text there.")]
    Json { expected: &'static str, found: String },
    #[error("{0} is not a JSON object, as a report must be. Remove it.")]
    NotAnObject(String),
    #[error("this is not valid XML: {0}. Fix the text there.")]
    Xml(String),
    #[error("the file ends before {0} does, so it was cut short. Copy or export it again.")]
    CutShort(&'static str),
    #[error(
        "this record is larger than the limit of {} MiB. Look for a quote or bracket that is \
         never closed, or export without attachments.",
        limits::RECORD_BYTES >> 20
    )]
    TooLarge,
    #[error("this JSON nests deeper than the limit of {} levels. Flatten it.", limits::NESTING)]
    TooDeep,
    #[error(
        "this is an error from the tracker's API, not a report: {0}. Check the address, token \
         and rate limit, and export again."
    )]
    ApiError(String),
    #[error(
        "a quote opens in cell {0} and is not closed at the end of a cell. Close it, and double \
         any quote within the cell."
    )]
    UnclosedQuote(usize),
    #[error(
        "this row has {found} cells, but the header has {expected}. Quote any cell that holds \
         the separator or a line break, and remove rows that are not reports."
    )]
    CellCount { found: usize, expected: usize },
    #[error("this row has more than the limit of {} cells. Export fewer columns.", limits::COLUMNS)]
    TooManyCells,
    #[error("{0} is a row of totals, not a report. Remove it.")]
    Totals(String),
    #[error("there is no id among the fields {0}. Add one, or name it in read.columns.id.")]
    NoId(String),
    #[error(
        "a list was read as reports, but the object around it has an id and a text, as a report \
         has. If it is one, put its id before the list. If not, remove its id."
    )]
    IdAfterList,
    #[error("the id is empty. Fill it in, or name another column in read.columns.id.")]
    EmptyId,
    #[error(
        "the id is longer than the limit of {} bytes. Check read.columns.id.",
        limits::ID_BYTES
    )]
    LongId,
    #[error(
        "the {field} is {found}, which is not text. Fix it, or name another field in \
         read.columns.{field}."
    )]
    NotText { field: &'static str, found: String },
    #[error(
        "{value} in {column} {error}. {}",
        match .error {
            DateError::Ambiguous => "No other date in the file settles it: set read.date_format \
                to \"dmy\" (day first), \"mdy\" or \"ymd\".",
            _ => "Fix the value, or set read.date_format.",
        }
    )]
    Date { value: String, column: String, error: DateError },
    #[error("{value} in the history {error}. Write it as in 2024-03-25T14:15:00Z.")]
    HistoryDate { value: String, error: DateError },
    #[error("{0} in the history is not text. Give its value at filing, or remove it.")]
    HistoryText(String),
    #[error(
        "id {id} was already read, with different content, at {first}. If both are one report, \
         remove the older copy. If they are from different repositories or trackers, export \
         their links too and set read.columns.id = \"url\", which makes the link the id."
    )]
    RepeatedId { id: String, first: String },
}

/// Where a record starts. All counts are from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Line(u64),
    /// A row as a spreadsheet numbers it. A cell with line breaks puts later rows on later lines.
    Row {
        row: u64,
        line: u64,
    },
    /// An element of a JSON array, counted through all the arrays of the file.
    Item {
        item: u64,
        line: u64,
    },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row { row, line } if row == line => write!(f, "row {row}"),
            Self::Row { row, line } => write!(f, "row {row} (line {line})"),
            Self::Item { item, line: 1 } => write!(f, "item {item}"),
            Self::Item { item, line } => write!(f, "item {item} (line {line})"),
        }
    }
}

/// A user's text in quotes, cut short and with control characters escaped, fit for a terminal.
pub(crate) fn quoted(text: &str) -> String {
    quoted_up_to(text, 60)
}

pub fn quoted_up_to(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// The first few distinct names, each in quotes.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 40;
    let mut shown = Vec::new();
    for name in names {
        let name = quoted(name.as_ref());
        if shown.len() == SHOWN {
            return shown.join(", ") + " and more";
        } else if !shown.contains(&name) {
            shown.push(name);
        }
    }
    if shown.is_empty() { "(none)".to_owned() } else { shown.join(", ") }
}
