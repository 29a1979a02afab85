//! One thing found in a program.

use serde::{Deserialize, Serialize};

/// An error is wrong by the specification on a device with its own memory. A doubt is a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Whether reading the program or running it showed the finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Static,
    Dynamic,
}

/// A line of the user's own source, from 1, in a file named as the compiler was told it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

/// Another line that takes part, such as the other access of a race.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The name of a [`Rule`](crate::Rule).
    pub rule: String,
    pub severity: Severity,
    pub phase: Phase,
    pub place: Place,
    /// As rustc words it: lower case, no full stop, code in backticks. It names the variable.
    pub message: String,
    /// The name to underline in the source line.
    pub variable: Option<String>,
    pub notes: Vec<Note>,
    /// What to write, and where.
    pub help: Option<String>,
}
