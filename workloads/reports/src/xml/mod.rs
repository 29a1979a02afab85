//! The XML that Bugzilla's `show_bug.cgi?ctype=xml` gives.

mod bug;
mod splitter;

pub use bug::parse;
pub use splitter::XmlSplitter;
