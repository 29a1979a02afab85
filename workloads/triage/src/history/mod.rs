//! A tracker over time: what was known when each report was filed, and what came of it.

mod groups;
mod outcomes;
mod situation;
mod staff;

pub use outcomes::Outcomes;
pub use situation::{Earlier, Situation};
pub use staff::{Person, SHARES};

use self::groups::Groups;
use self::staff::Staff;
use crate::tracker::{Facts, Label};

pub const DAY: i64 = 86_400;
/// An undated report counts as filed so long after the one before it.
const UNDATED_GAP: i64 = DAY / 4;

/// The value of a product, component, type or priority, in a form that is the same in every run.
#[derive(Debug, Default)]
pub struct Field {
    /// 0 for no value.
    key: u64,
    /// One for each of several components.
    parts: Vec<u64>,
}

impl Field {
    pub fn new(value: &str) -> Self {
        let key = |value: &str| crate::keys::hash([value.trim().to_lowercase().as_bytes()]);
        match value.trim() {
            "" => Self::default(),
            value => Self { key: key(value), parts: value.split(',').map(key).collect() },
        }
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        self.key != 0 && other.key != 0 && !self.parts.iter().any(|it| other.parts.contains(it))
    }
}

/// A report at the moment it is filed: without resolution, assignee or links.
pub struct Filing<'a> {
    row: u32,
    time: i64,
    /// Assignments from this time on are not known yet.
    horizon: i64,
    fields: [&'a Field; 4],
    content: u64,
}

impl Filing<'_> {
    fn since(&self, time: i64) -> i64 {
        self.time.saturating_sub(time).max(0)
    }
}

pub struct Past {
    pub facts: Facts,
    times: Vec<i64>,
    /// By label.
    fields: Vec<Field>,
    groups: Groups,
    staff: Staff,
}

impl Past {
    pub fn new(facts: Facts) -> Self {
        let times = facts.reports.iter().scan(0, |time: &mut i64, fact| {
            *time = fact.created.unwrap_or(time.saturating_add(UNDATED_GAP));
            Some(*time)
        });
        let past = Self {
            times: times.collect(),
            fields: facts.labels.iter().map(|label| Field::new(label)).collect(),
            groups: Groups::over_time(&facts),
            staff: Staff::default(),
            facts,
        };
        Self { staff: Staff::new(&past), ..past }
    }

    fn time(&self, row: u32) -> i64 {
        self.times[row as usize]
    }

    #[inline]
    pub fn filing(&self, row: u32) -> Filing<'_> {
        let fact = self.facts.of(row);
        Filing {
            row,
            time: self.time(row),
            horizon: fact.created.unwrap_or(i64::MAX),
            fields: fact.fields.map(|label| &self.fields[label as usize]),
            content: fact.content,
        }
    }

    /// A report that is filed in place of `row`. One that comes last knows all about the others.
    pub fn guest<'a>(&self, row: u32, created: Option<i64>, fields: &'a [Field; 4]) -> Filing<'a> {
        let time = created.unwrap_or(self.times.last().unwrap_or(&0).saturating_add(UNDATED_GAP));
        let horizon = if row < self.facts.count() { time } else { i64::MAX };
        Filing { row, time, horizon, fields: fields.each_ref(), content: 0 }
    }

    /// An earlier report's assignee, if that was known at `filing`.
    fn assignee(&self, row: u32, filing: &Filing<'_>) -> Option<Label> {
        let fact = self.facts.of(row);
        let known = fact.assigned_at.is_none_or(|time| time < filing.horizon);
        (fact.assignee != 0 && known).then_some(fact.assignee)
    }
}
