//! What the OpenACC checker finds, and the forms that it is shown in.

mod allow;
mod finding;
mod json;
mod merge;
mod rule;
mod sarif;
mod sources;
mod text;

pub use allow::{UNKNOWN_RULE, nearest_rule, unknown_rules};
pub use finding::{Finding, Note, Phase, Place, Severity};
pub use json::json;
pub use merge::{Findings, rules_named_in_merging};
pub use rule::{NOT_CHECKED, Rule};
pub use sarif::sarif;
pub use sources::Sources;
pub use text::{printable, text};
