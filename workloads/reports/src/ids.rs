//! Chooses between a record's `id` and its `iid`, `number` or `key`.
//!
//! A tracker's `id` is internal, and people quote the other. In a plain file it is the reverse.

use crate::entry::{Tracker, whole};

/// How the ids of GitHub's issues and pull requests, new and old, and GitLab's begin in GraphQL.
const NODE_IDS: [&str; 5] = ["I_kw", "PR_kw", "MDU6SXNzdWU", "MDExOlB1bGxSZXF1ZXN0", "gid://"];

/// A name that a tracker gives to the id that people quote, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quoted {
    Iid,
    Number,
    Key,
}

/// Whether a name, as `fields::normal` writes it, is one that trackers give to an internal id.
pub fn may_be_internal(name: &str) -> bool {
    matches!(name, "id" | "issueid")
}

/// Whether this is a whole number.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && whole(text).bytes().all(|byte| byte.is_ascii_digit())
}

impl Quoted {
    /// From a name as `fields::normal` writes it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "iid" => Some(Self::Iid),
            "number" => Some(Self::Number),
            "key" => Some(Self::Key),
            _ => None,
        }
    }

    /// Whether its `value` is the report's id, rather than `id`. `tracker` is what the record's
    /// other names show. `is_number` says whether `id` is written as a number.
    pub fn beats(self, value: &str, id: &str, is_number: bool, tracker: Option<Tracker>) -> bool {
        let is_node = NODE_IDS.iter().any(|start| id.starts_with(start));
        match (self, tracker) {
            (Self::Iid, Some(Tracker::GitLab))
            | (Self::Number, Some(Tracker::GitHub))
            | (Self::Key, Some(Tracker::Jira)) => true,
            (_, Some(Tracker::Bugzilla)) => false,
            (Self::Iid, _) => is_number || is_node,
            (Self::Number, _) => is_node || is_number && is_digits(value),
            // Jira writes its internal id as a string.
            (Self::Key, _) => is_digits(id) && is_issue_key(value),
        }
    }
}

/// Such as `DOCK-12`.
fn is_issue_key(text: &str) -> bool {
    text.rsplit_once('-').is_some_and(|(project, number)| {
        project.starts_with(|first: char| first.is_ascii_uppercase()) && is_digits(number)
    })
}
