//! Reads preprocessed C and C++ into a tree in which names are resolved and each OpenACC directive
//! holds its statement. No I/O.

mod directive;
mod syntax;
mod unit;

pub use directive::*;
pub use syntax::*;
pub use unit::*;
