//! All that may reach a report's ranking, apart from text.
//!
//! Ranking is a function of a [`Situation`] and the text scores alone. So this file is the one
//! place where the future could leak, and equal fingerprints mean equal rankings.

use foldhash::HashMap;
use serde::Serialize;

use super::staff::Person;
use super::{Filing, Past};
use crate::keys::mix;

#[derive(Debug, Serialize)]
pub struct Situation<'a> {
    pub content: u64,
    /// Keys for the report's product and for its type.
    pub kinds: [u64; 2],
    pub candidates: Vec<Earlier>,
    pub people: Vec<Person<'a>>,
}

/// How a candidate stands to the report.
#[derive(Debug, Serialize)]
pub struct Earlier {
    pub content: u64,
    pub age_seconds: i64,
    /// In reports.
    pub distance: u32,
    /// Product, component, type and priority. Two reports without a value do not have the same.
    pub same: [bool; 4],
    /// Both are in one product and name components, but none in common.
    pub other_component: bool,
    /// Keys for the two products, the two components and the two types.
    pub pairings: [u64; 3],
    /// The place of the first candidate in its group.
    pub group: u32,
    pub group_size: u32,
    /// From the group's latest member, in reports.
    pub group_distance: u32,
    /// Its assignee's place in `people`.
    pub person: Option<u32>,
}

impl Situation<'_> {
    pub fn fingerprint(&self) -> u64 {
        let room = Vec::with_capacity(size_of_val(&*self.candidates) + size_of_val(&*self.people));
        crate::keys::hash([&postcard::to_extend(self, room).unwrap_or_default()[..]])
    }
}

impl Past {
    /// `candidates` are earlier than the filing.
    pub fn situation(&self, filing: &Filing<'_>, candidates: &[u32]) -> Situation<'_> {
        let people = self.staff.people(self, filing, candidates);
        let places: HashMap<_, _> = people.iter().map(|person| person.label).zip(0..).collect();
        let mut groups: HashMap<u32, u32> = HashMap::default();
        let own = filing.fields;
        let earlier = |(place, &row): (u32, &u32)| {
            let (other, group) = (self.filing(row), self.groups.at(row, filing.row));
            let theirs = other.fields;
            Earlier {
                content: other.content,
                age_seconds: filing.since(other.time),
                distance: filing.row - row,
                same: std::array::from_fn(|at| own[at].key != 0 && own[at].key == theirs[at].key),
                other_component: own[0].key == theirs[0].key && own[1].is_apart_from(theirs[1]),
                pairings: std::array::from_fn(|at| {
                    mix(mix(at as u64, own[at].key), theirs[at].key)
                }),
                group: if group.size > 1 {
                    *groups.entry(group.name).or_insert(place)
                } else {
                    place
                },
                group_size: group.size,
                group_distance: filing.row - group.latest,
                person: self.assignee(row, filing).and_then(|label| places.get(&label).copied()),
            }
        };
        Situation {
            content: filing.content,
            kinds: [0, 2].map(|at| mix(at as u64, own[at].key)),
            candidates: (0..).zip(candidates).map(earlier).collect(),
            people,
        }
    }
}
