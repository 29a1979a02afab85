//! A bug report, whatever tracker and format it came from.

use jiff::Timestamp;

/// One report. An optional field is `None` where the export leaves it out or empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Report {
    /// The id that people quote: Jira's key, GitHub's number. Never empty.
    pub id: String,
    pub title: String,
    pub description: String,
    pub created: Option<Timestamp>,
    pub url: Option<String>,
    pub status: Option<String>,
    pub product: Option<String>,
    /// Several components are sorted and joined by ", ".
    pub component: Option<String>,
    /// The field that exports and job files call `type`.
    pub kind: Option<String>,
    pub priority: Option<String>,
    pub assignee: Option<String>,
    pub resolution: Option<String>,
    /// The ids of the reports that this one duplicates, sorted. They need not be in the input.
    pub duplicate_of: Vec<String>,
}
