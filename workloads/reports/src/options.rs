//! The `[read]` table of a job file.

use serde::{Deserialize, Serialize};

use crate::ReadError;
use crate::dates::DateFormat;
use crate::fields::Mapping;

/// Overrides for what is otherwise detected.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    pub format: Format,
    /// `dmy`, `mdy`, `ymd`, or a pattern such as `%d/%m/%Y %H:%M`.
    pub date_format: Option<String>,
    pub columns: Columns,
    pub on_error: OnError,
}

impl ReadOptions {
    /// Refuses settings that no input could satisfy.
    pub fn check(&self) -> Result<(), ReadError> {
        DateFormat::new(self.date_format.as_deref())?;
        Mapping::new(&self.columns).map(drop)
    }
}

/// The syntax of the input files. The tracker behind it is always told from the field names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Auto,
    Jsonl,
    Json,
    Csv,
    Tsv,
    BugzillaXml,
}

/// What a bad record does to the job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnError {
    #[default]
    Stop,
    Skip,
}

/// For each field of a report, the column, JSON key or XML element that holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    pub id: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub created: Option<String>,
    pub url: Option<String>,
    pub status: Option<String>,
    pub product: Option<String>,
    pub component: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub priority: Option<String>,
    pub assignee: Option<String>,
    pub resolution: Option<String>,
    pub duplicate_of: Option<String>,
}
