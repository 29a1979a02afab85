//! Reads preprocessed C and C++ into a tree in which names are resolved and each OpenACC directive
//! holds its statement. No I/O.

mod calls;
mod clauses;
mod constants;
mod counted;
mod directive;
mod exposure;
mod mentions;
mod parse;
mod polynomial;
mod region;
mod schedule;
mod syntax;
mod unit;
mod walk;

pub use calls::{Calls, unqualified};
pub use constants::Constants;
pub use counted::{Counted, Step};
pub use directive::*;
pub use exposure::Exposure;
pub use mentions::{Mention, Usage};
pub use polynomial::Polynomial;
pub use region::{Attribute, Region, RegionVariable};
pub use schedule::{Mode, Schedule};
pub use syntax::*;
pub use unit::*;
