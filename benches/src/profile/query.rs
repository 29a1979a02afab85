//! Common subsequences and substrings, in time that follows the matching positions.

/// One report, ready to be compared with many.
pub(super) struct Query {
    /// For each word id, one more than its last position, or zero.
    last: Vec<u32>,
    /// For each position, the same for the word's use before.
    previous: Vec<u32>,
}

impl Query {
    pub fn new(words: &[u32], dictionary: usize) -> Self {
        let mut last = vec![0; dictionary];
        let link = |(&word, next)| std::mem::replace(&mut last[word as usize], next);
        let previous = words.iter().zip(1..).map(link).collect();
        Self { last, previous }
    }

    /// Where `word` is, last first.
    fn positions(&self, word: u32) -> impl Iterator<Item = usize> {
        let position = |link: u32| (link as usize).checked_sub(1);
        let first = position(self.last[word as usize]);
        std::iter::successors(first, move |&at| position(self.previous[at]))
    }

    /// Hunt and Szymanski's method: `ends[k]` is where a subsequence of `k + 1` words first ends.
    pub fn subsequence(&self, other: &[u32]) -> u32 {
        let mut ends = Vec::with_capacity(self.previous.len());
        for at in other.iter().flat_map(|&word| self.positions(word)) {
            let length = ends.partition_point(|&end| end < at);
            match ends.get_mut(length) {
                Some(end) => *end = at,
                None => ends.push(at),
            }
        }
        ends.len() as u32
    }

    pub fn substring(&self, other: &[u32]) -> u32 {
        // At each position plus one: the step at which a run last ended there, and its length.
        let mut runs = vec![(0, 0); self.previous.len() + 1];
        let mut longest = 0;
        for (&word, step) in other.iter().zip(1_u32..) {
            for at in self.positions(word) {
                let length = if runs[at].0 == step - 1 { runs[at].1 + 1 } else { 1 };
                runs[at + 1] = (step, length);
                longest = longest.max(length);
            }
        }
        longest
    }
}

#[cfg(test)]
mod tests {
    use skerry_kernels::similarity::reference;

    use super::*;
    use crate::random::Random;

    #[test]
    fn lengths_equal_the_reference() {
        let mut random = Random::new(1);
        for _ in 0..2000 {
            let dictionary = 1 + random.below(8);
            let mut report = || -> Vec<u32> {
                (0..random.below(40)).map(|_| random.below(dictionary) as u32).collect()
            };
            let (a, b) = (report(), report());
            let query = Query::new(&a, dictionary);
            assert_eq!(query.subsequence(&b), reference::subsequence(&a, &b), "{a:?} {b:?}");
            assert_eq!(query.substring(&b), reference::substring(&a, &b), "{a:?} {b:?}");
        }
    }
}
