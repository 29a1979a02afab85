//! Many lists of numbers in one array: the rows of a sparse matrix.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lists {
    /// Where each list starts in `items`, and then where the last one ends.
    pub starts: Vec<usize>,
    pub items: Vec<u32>,
}

impl Lists {
    /// Each list is sorted, and loses its repeats.
    pub fn new(lists: impl IntoIterator<Item: AsRef<[u32]>>) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            let list = list.as_ref();
            if is_ascending(list) {
                items.extend_from_slice(list);
            } else {
                let mut list = list.to_vec();
                list.sort_unstable();
                list.dedup();
                items.extend(list);
            }
            starts.push(items.len());
        }
        items.shrink_to_fit();
        Self { starts, items }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn get(&self, list: u32) -> &[u32] {
        &self.items[self.starts[list as usize]..self.starts[list as usize + 1]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }

    /// Whether lists that came from elsewhere are as [`Lists::new`] makes them.
    pub fn is_sound(&self) -> bool {
        self.starts.first() == Some(&0)
            && self.starts.last() == Some(&self.items.len())
            && self.starts.is_sorted()
            && self.iter().all(is_ascending)
    }

    /// For each number below `bound`, the lists that hold it.
    pub fn transposed(&self, bound: usize) -> Self {
        let mut starts = vec![0; bound + 1];
        for &item in &self.items {
            starts[item as usize + 1] += 1;
        }
        for item in 0..bound {
            starts[item + 1] += starts[item];
        }
        let (mut next, mut items) = (starts.clone(), vec![0; self.items.len()]);
        for (number, list) in (0..).zip(self.iter()) {
            for &item in list {
                items[next[item as usize]] = number;
                next[item as usize] += 1;
            }
        }
        Self { starts, items }
    }
}

pub(super) fn ascends_below(list: &[u32], bound: usize) -> bool {
    is_ascending(list) && list.last().is_none_or(|&last| (last as usize) < bound)
}

fn is_ascending(list: &[u32]) -> bool {
    list.is_sorted_by(|a, b| a < b)
}
