//! What the OpenACC checker finds, and the forms that it is shown in.

mod finding;
mod rule;

pub use finding::{Finding, Note, Phase, Place, Severity};
pub use rule::{NOT_CHECKED, Rule};
