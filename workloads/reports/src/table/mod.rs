//! CSV and its relatives.
//!
//! Rows are cut by our own code because the `csv` crate never fails on a quote: one that is left
//! open takes the rows after it into its cell.

mod header;
mod row;
mod splitter;

pub use header::Header;
pub use row::{Cell, Stop, blank_rows, scan};
pub use splitter::{SEPARATORS, TableSplitter, declared_separator};
