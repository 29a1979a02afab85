//! The groups that links make of reports, as they stood at any moment.

use foldhash::HashMap;

use crate::tracker::{Facts, Link};

/// Reports that links join, in any direction and through any others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// The same for all its members at one moment.
    pub name: u32,
    /// Reports that the input lacks join others, but are not counted.
    pub size: u32,
    pub earliest: u32,
    pub latest: u32,
}

/// A union-find forest that keeps its past. A moment is the row of the report then being filed.
pub struct Groups {
    reports: u32,
    /// For each report, whether it is in either map. Most are not.
    is_linked: Vec<bool>,
    /// For each node that has joined another, that one and the moment.
    parents: HashMap<u32, (u32, u32)>,
    /// For each node that others have joined, its group from each moment on.
    growth: HashMap<u32, Vec<(u32, Group)>>,
}

impl Groups {
    /// Each link comes with the moment from which it counts.
    pub fn new(reports: u32, links: impl Iterator<Item = (u32, Link)>) -> Self {
        let mut links = Vec::from_iter(links);
        links.sort_by_key(|&(moment, _)| moment);
        let mut groups = Self {
            reports,
            is_linked: vec![false; reports as usize],
            parents: HashMap::default(),
            growth: HashMap::default(),
        };
        for (moment, Link { from, to }) in links {
            let (a, b) = (groups.at(from, moment), groups.at(to, moment));
            if a.name == b.name {
                continue;
            }
            // The smaller joins the larger, which keeps paths short.
            let (large, small) = if a.size >= b.size { (a, b) } else { (b, a) };
            let joined = Group {
                name: large.name,
                size: a.size + b.size,
                earliest: a.earliest.min(b.earliest),
                latest: a.latest.max(b.latest),
            };
            for name in [a.name, b.name].into_iter().filter(|&name| name < reports) {
                groups.is_linked[name as usize] = true;
            }
            groups.parents.insert(small.name, (large.name, moment));
            groups.growth.entry(large.name).or_default().push((moment, joined));
        }
        groups
    }

    /// The groups that each report's filer could have seen: a link counts once both its reports
    /// are filed and, where history gives its time, once it is made.
    pub fn over_time(facts: &Facts) -> Self {
        let present = facts.links.iter().filter(|link| link.to < facts.count());
        let timed = |&link: &Link| {
            let made = facts.of(link.from).duplicate_at;
            let after = made.map_or(0, |made| facts.first_since(made.saturating_add(1)));
            (after.max(link.from.max(link.to) + 1), link)
        };
        Self::new(facts.count(), present.map(timed))
    }

    #[inline]
    pub fn at(&self, mut node: u32, moment: u32) -> Group {
        let alone = |node| Group { name: node, size: 1, earliest: node, latest: node };
        if self.is_linked.get(node as usize) == Some(&false) {
            return alone(node);
        }
        while let Some(&(parent, _)) = self.parents.get(&node).filter(|(_, at)| *at <= moment) {
            node = parent;
        }
        let states = self.growth.get(&node).map_or(&[][..], Vec::as_slice);
        match states[..states.partition_point(|&(at, _)| at <= moment)].last() {
            Some(&(_, group)) => group,
            None if node < self.reports => alone(node),
            None => Group { name: node, size: 0, earliest: u32::MAX, latest: 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn agrees_with_relabelling_at_every_moment() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        // Cycles, chains and the missing reports 30 to 35 all occur.
        let link = |_| {
            let (from, to) = (random.random_range(0..30), random.random_range(0..36));
            (random.random_range(0..20), Link { from, to })
        };
        let links: Vec<_> = (0..40).map(link).collect();
        let groups = Groups::new(30, links.iter().copied());
        for moment in 0..21 {
            let mut labels = Vec::from_iter(0..36);
            for (_, link) in links.iter().filter(|(at, _)| *at <= moment) {
                let (a, b) = (labels[link.from as usize], labels[link.to as usize]);
                labels.iter_mut().filter(|label| **label == a).for_each(|label| *label = b);
            }
            for row in 0..30 {
                let members: Vec<u32> =
                    (0..30).filter(|&it| labels[it as usize] == labels[row as usize]).collect();
                let group = groups.at(row, moment);
                let ends = (members[0], members[members.len() - 1]);
                assert_eq!(
                    (group.size as usize, (group.earliest, group.latest)),
                    (members.len(), ends)
                );
                assert!(members.iter().all(|&it| groups.at(it, moment) == group));
            }
        }
    }
}
