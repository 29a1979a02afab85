//! All that ranking and evaluation know of a tracker, apart from its text.

use serde::{Deserialize, Serialize};

use crate::frames::{Frames, Unreadable, sound};

/// A place in [`Facts::labels`]. 0 is the empty one, which stands for no value.
pub type Label = u32;

/// One report. Times are in seconds since 1970, and fields have their values at filing where the
/// export has a history.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Fact {
    pub created: Option<i64>,
    /// Product, component, type and priority.
    pub fields: [Label; 4],
    /// Never a placeholder.
    pub assignee: Label,
    pub assigned_at: Option<i64>,
    pub duplicate_at: Option<i64>,
    pub resolved_duplicate: bool,
    pub open: bool,
    pub has_history: bool,
    /// A hash of the text and the embedding.
    pub content: u64,
}

/// `from` is marked as a duplicate of `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub from: u32,
    /// Reports that the input lacks are numbered on from those that it has.
    pub to: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub ids: Vec<String>,
    pub reports: Vec<Fact>,
    pub labels: Vec<String>,
    /// In the order of `from`.
    pub links: Vec<Link>,
    /// How many reports are known only as the targets of links.
    pub missing: u32,
}

impl Facts {
    pub fn load(mut frames: Frames<'_>) -> Result<Self, Unreadable> {
        sound(frames.value()?, |facts: &Self| {
            let (count, labels) = (facts.reports.len(), facts.labels.len());
            let known = |fact: &Fact| {
                fact.fields.iter().chain([&fact.assignee]).all(|&label| (label as usize) < labels)
            };
            let is_time = |second| jiff::Timestamp::from_second(second).is_ok();
            let nodes = count + facts.missing as usize;
            let within = |link: &Link| (link.from as usize) < count && (link.to as usize) < nodes;
            facts.ids.len() == count
                && facts.missing as usize <= facts.links.len()
                && facts.reports.iter().all(known)
                && facts.reports.iter().filter_map(|fact| fact.created).all(is_time)
                && facts.reports.is_sorted_by_key(|fact| fact.created.unwrap_or(i64::MAX))
                && facts.links.iter().all(within)
                && facts.links.is_sorted_by_key(|link| link.from)
        })
    }

    pub fn count(&self) -> u32 {
        self.reports.len() as u32
    }

    pub fn of(&self, row: u32) -> &Fact {
        &self.reports[row as usize]
    }

    pub fn label(&self, label: Label) -> &str {
        &self.labels[label as usize]
    }

    pub fn links_from(&self, row: u32) -> &[Link] {
        let before = |row: u32| self.links.partition_point(|link| link.from < row);
        &self.links[before(row)..before(row + 1)]
    }

    /// The first report that was filed at or after `time`. Undated ones count as filed last.
    pub fn first_since(&self, time: i64) -> u32 {
        self.reports.partition_point(|fact| fact.created.is_some_and(|filed| filed < time)) as u32
    }
}
