//! Reads bug reports from the files that trackers export.
//!
//! Bytes become text in `input`. A serial splitter for each syntax (`json`, `table`, `xml`) cuts
//! the text into records, which `records` hands to all threads a batch at a time. `reader` turns
//! each into a report, and `ledger` takes the outcomes in input order, so that neither the result
//! nor the first error depends on threads or batches.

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
mod reader;
mod records;
mod report;
mod split;
mod summary;
mod table;
mod warnings;
mod xml;

pub use dates::{DateError, parse_date};
pub use error::{Fault, FileFault, Place, ReadError};
pub use input::Source;
pub use options::{Columns, Format, OnError, ReadOptions};
pub use reader::read;
pub use report::Report;
pub use summary::{FileSummary, ReadSummary, Skipped};
