//! Reads bug reports from the files that trackers export.
//!
//! Bytes become text in `input`. A serial splitter for each syntax (`json`, `table`, `xml`) cuts
//! the text into records, which `records` hands to all threads a batch at a time. `reader` turns
//! each into a report, and `ledger` takes the outcomes in input order, so that neither the result
//! nor the first error depends on threads or batches.

mod apart;
mod dates;
mod entry;
mod error;
mod fields;
mod ids;
mod input;
mod json;
mod ledger;
mod limits;
mod options;
mod past;
mod reader;
mod records;
mod report;
mod single;
mod split;
mod summary;
mod table;
mod warnings;
mod xml;

/// Decompression, decoding, lenient JSON and the cutting of CSV rows, for the readers of other kinds of input.
pub mod plumbing {
    pub use crate::error::quoted_up_to;
    pub use crate::input::{Plain, Window};
    pub use crate::json::Json;
    pub use crate::split::{is_binary, is_fence, is_filler};
    pub use crate::table::{Cell, SEPARATORS, Stop, blank_rows, declared_separator, scan};
}

pub use dates::{DateError, parse_date};
pub use error::{Fault, FileFault, Place, ReadError};
pub use input::Source;
pub use limits::ID_BYTES;
pub use options::{Columns, Format, OnError, ReadOptions};
pub use reader::read;
pub use report::{History, Report};
pub use single::read_object;
pub use summary::{FileSummary, ReadSummary, Skipped};
