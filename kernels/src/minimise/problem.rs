//! What is to be minimised, and the reference for how good a choice of tests is.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::lists::{Lists, ascends_below};

/// The objectives of a choice of tests: less `cost` is better, and more of the other two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Score {
    pub cost: u64,
    /// The weight of the goals covered.
    pub covered: u64,
    /// The weight of the faults caught.
    pub faults: u64,
}

impl Score {
    /// Whether this is no worse than `other` in any objective.
    pub fn is_as_good_as(self, other: Self) -> bool {
        self.cost <= other.cost && self.covered >= other.covered && self.faults >= other.faults
    }

    /// Whether this is no worse than `other` in any objective, and better in one.
    pub fn dominates(self, other: Self) -> bool {
        self.is_as_good_as(other) && self != other
    }

    /// The score of two choices that share no test, goal or fault.
    pub fn plus(self, other: Self) -> Self {
        Self {
            cost: self.cost.saturating_add(other.cost),
            covered: self.covered.saturating_add(other.covered),
            faults: self.faults.saturating_add(other.faults),
        }
    }
}

/// A choice of tests, in ascending order, and its score.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Solution {
    pub score: Score,
    pub tests: Vec<u32>,
}

/// Why some arrays are not a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProblemError {
    #[error("there are {tests} tests and {lists} lists of {what}s. Give one list for each test.")]
    Lists { what: &'static str, tests: usize, lists: usize },
    #[error("a test names {what} {number}, and only {count} have weights. Give each a weight.")]
    Unknown { what: &'static str, number: u32, count: usize },
    #[error("there are over {} {what}. Split the suite.", Problem::MAX_COUNT)]
    TooMany { what: &'static str },
    #[error("the {what} add up to more than 2^62. Use smaller numbers.")]
    TooLarge { what: &'static str },
    #[error("the stored problem is damaged. Submit the job again.")]
    Damaged,
}

/// Tests with costs, and the weighted goals and faults that each covers and catches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    stored: Stored,
    #[serde(skip)]
    covered_by: Lists,
    #[serde(skip)]
    caught_by: Lists,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Stored {
    costs: Vec<u64>,
    covers: Lists,
    goal_weights: Vec<u64>,
    catches: Lists,
    fault_weights: Vec<u64>,
}

impl<'de> Deserialize<'de> for Problem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Unchecked {
            stored: Stored,
        }
        let Unchecked { stored } = Unchecked::deserialize(deserializer)?;
        if !(stored.covers.is_sound() && stored.catches.is_sound()) {
            return Err(de::Error::custom(ProblemError::Damaged));
        }
        Self::checked(stored).map_err(de::Error::custom)
    }
}

impl Problem {
    /// The most tests, goals or faults.
    pub const MAX_COUNT: usize = 1 << 30;
    /// The most that costs, or weights of one kind, may add up to, so that no sum overflows.
    pub const MAX_TOTAL: u64 = 1 << 62;

    /// `covers` and `catches` have a list for each test, in any order; `catches` may have none.
    pub fn new(
        costs: Vec<u64>,
        covers: impl IntoIterator<Item: AsRef<[u32]>>,
        goal_weights: Vec<u64>,
        catches: impl IntoIterator<Item: AsRef<[u32]>>,
        fault_weights: Vec<u64>,
    ) -> Result<Self, ProblemError> {
        let (covers, mut catches) = (Lists::new(covers), Lists::new(catches));
        if catches.len() == 0 {
            catches.starts = vec![0; costs.len() + 1];
        }
        Self::checked(Stored { costs, covers, goal_weights, catches, fault_weights })
    }

    /// A problem of two objectives.
    pub fn without_faults(
        costs: Vec<u64>,
        covers: impl IntoIterator<Item: AsRef<[u32]>>,
        goal_weights: Vec<u64>,
    ) -> Result<Self, ProblemError> {
        Self::new(costs, covers, goal_weights, [[0; 0]; 0], Vec::new())
    }

    fn checked(stored: Stored) -> Result<Self, ProblemError> {
        let Stored { costs, covers, goal_weights, catches, fault_weights } = &stored;
        for (numbers, things, what) in [
            (costs, "tests", "costs"),
            (goal_weights, "goals", "goals' weights"),
            (fault_weights, "faults", "faults' weights"),
        ] {
            if numbers.len() > Self::MAX_COUNT {
                return Err(ProblemError::TooMany { what: things });
            }
            if numbers.iter().fold(0u64, |sum, &n| sum.saturating_add(n)) > Self::MAX_TOTAL {
                return Err(ProblemError::TooLarge { what });
            }
        }
        let transposed = |lists: &Lists, count: usize, what| {
            if lists.len() != costs.len() {
                return Err(ProblemError::Lists { what, tests: costs.len(), lists: lists.len() });
            }
            match lists.iter().filter_map(<[u32]>::last).find(|&&last| last as usize >= count) {
                Some(&number) => Err(ProblemError::Unknown { what, number, count }),
                None => Ok(lists.transposed(count)),
            }
        };
        let covered_by = transposed(covers, goal_weights.len(), "goal")?;
        let caught_by = transposed(catches, fault_weights.len(), "fault")?;
        Ok(Self { stored, covered_by, caught_by })
    }

    pub fn tests(&self) -> usize {
        self.stored.costs.len()
    }

    pub fn goals(&self) -> usize {
        self.stored.goal_weights.len()
    }

    pub fn faults(&self) -> usize {
        self.stored.fault_weights.len()
    }

    /// How many pairs of a test and a goal that it covers there are.
    pub fn entries(&self) -> usize {
        self.stored.covers.items.len()
    }

    #[inline]
    pub fn cost(&self, test: u32) -> u64 {
        self.stored.costs[test as usize]
    }

    pub fn costs(&self) -> &[u64] {
        &self.stored.costs
    }

    pub fn goal_weights(&self) -> &[u64] {
        &self.stored.goal_weights
    }

    pub fn fault_weights(&self) -> &[u64] {
        &self.stored.fault_weights
    }

    /// The goals of a test, in ascending order, as are the three kinds of list below.
    #[inline]
    pub fn covers(&self, test: u32) -> &[u32] {
        self.stored.covers.get(test)
    }

    #[inline]
    pub fn covered_by(&self, goal: u32) -> &[u32] {
        self.covered_by.get(goal)
    }

    #[inline]
    pub fn catches(&self, test: u32) -> &[u32] {
        self.stored.catches.get(test)
    }

    #[inline]
    pub fn caught_by(&self, fault: u32) -> &[u32] {
        self.caught_by.get(fault)
    }

    /// The score of all the tests together.
    pub fn whole(&self) -> Score {
        let reached = |by: &Lists, weights: &[u64]| {
            by.iter().zip(weights).filter(|(tests, _)| !tests.is_empty()).map(|(_, w)| w).sum()
        };
        Score {
            cost: self.costs().iter().sum(),
            covered: reached(&self.covered_by, self.goal_weights()),
            faults: reached(&self.caught_by, self.fault_weights()),
        }
    }

    /// The cost of some tests, if they ascend and all exist.
    pub(super) fn checked_cost(&self, tests: &[u32]) -> Option<u64> {
        let cost = || tests.iter().map(|&test| self.cost(test)).sum();
        ascends_below(tests, self.tests()).then(cost)
    }

    /// Whether solutions that came from elsewhere are safe to search from. What they cover is only
    /// held to the whole, since scoring an archive can take longer than an epoch.
    pub fn may_have<'a>(&self, solutions: impl IntoIterator<Item = &'a Solution>) -> bool {
        let whole = self.whole();
        solutions.into_iter().all(|Solution { score, tests }| {
            self.checked_cost(tests) == Some(score.cost)
                && score.covered <= whole.covered
                && score.faults <= whole.faults
        })
    }

    /// The reference score of some distinct tests.
    pub fn score(&self, tests: &[u32]) -> Score {
        let reached = |lists: &Lists, weights: &[u64]| {
            let mut is_reached = vec![false; weights.len()];
            for &number in tests.iter().flat_map(|&test| lists.get(test)) {
                is_reached[number as usize] = true;
            }
            weights.iter().zip(is_reached).filter(|(_, is)| *is).map(|(weight, _)| weight).sum()
        };
        Score {
            cost: tests.iter().map(|&test| self.cost(test)).sum(),
            covered: reached(&self.stored.covers, self.goal_weights()),
            faults: reached(&self.stored.catches, self.fault_weights()),
        }
    }

    /// Sorts and scores some tests.
    pub fn solution(&self, mut tests: Vec<u32>) -> Solution {
        tests.sort_unstable();
        tests.dedup();
        Solution { score: self.score(&tests), tests }
    }
}
