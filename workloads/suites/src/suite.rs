//! A test suite, as every reader gives it.

use serde::{Deserialize, Serialize};

use crate::{CostUnit, Goal, Goals, limits};

/// What each test costs, covers and catches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Suite {
    /// In input order, with distinct names. Their costs sum to at most 2^53.
    pub tests: Vec<Test>,
    /// Those that some test covers.
    pub goals: Goals,
    /// The names of the faults that some test catches.
    pub faults: Vec<String>,
    pub unit: CostUnit,
    /// The source files that have goals, sorted. A path is as it was recorded, so it may be
    /// absolute, or start at a package. Its separator is `/`.
    pub files: Vec<String>,
}

impl Suite {
    /// Such as `17`, `src/a.py:12` or `src/a.py:12->15`.
    pub fn goal_name(&self, goal: u32) -> String {
        let file = self.goal_file(goal).unwrap_or_default();
        match self.goals.get(goal) {
            None => String::new(),
            Some(Goal::Number(number)) => number.to_string(),
            Some(Goal::Named(name)) => name.to_string(),
            Some(Goal::Line { line, .. }) => format!("{file}:{line}"),
            Some(Goal::Arc { from, to, .. }) => format!("{file}:{from}->{to}"),
            Some(Goal::Branch { line, block, branch, .. }) => {
                format!("{file}:{line} branch {block}.{branch}")
            }
            Some(Goal::Block { line, column, end_line, end_column, .. }) => {
                format!("{file}:{line}.{column},{end_line}.{end_column}")
            }
        }
    }

    /// The path of a goal's source file, where that is known.
    pub fn goal_file(&self, goal: u32) -> Option<&str> {
        self.files.get(self.goals.get(goal)?.file()? as usize).map(String::as_str)
    }

    /// Whether one that came from elsewhere keeps the rules on its costs and indices.
    pub fn is_sound(&self) -> bool {
        let are_indices = |list: &[u32], count: usize| {
            list.is_sorted_by(|a, b| a < b) && list.last().is_none_or(|&it| (it as usize) < count)
        };
        let is_sound = |test: &Test| {
            are_indices(&test.covers, self.goals.len())
                && are_indices(&test.faults, self.faults.len())
        };
        let cost = self.tests.iter().map(|test| test.cost).fold(0, u64::saturating_add);
        cost <= limits::TOTAL_COST
            && self.tests.iter().all(is_sound)
            && self.goals.iter().filter_map(Goal::file).all(|it| (it as usize) < self.files.len())
    }

    /// The runner of all the tests whose runner is known, if they agree.
    pub fn naming(&self) -> Option<Naming> {
        let mut known = self.tests.iter().filter_map(|test| Some(test.address.as_ref()?.naming));
        known.next().filter(|&first| known.all(|other| other == first))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Test {
    /// Its runner's own id, or the name that a list or matrix gives it.
    pub name: String,
    /// In the suite's `unit`.
    pub cost: u64,
    /// Indices of goals, sorted and distinct.
    pub covers: Vec<u32>,
    /// Indices of faults, sorted and distinct.
    pub faults: Vec<u32>,
    /// How to ask its runner for it, where the input shows that.
    pub address: Option<Address>,
    /// Only the costs list it: nothing is known of what it covers.
    pub unmeasured: bool,
    /// It was measured as one, but its runner lists its cases: a function with all its parameters,
    /// or a class.
    pub has_cases: bool,
}

/// A test's id, in the parts that its runner's filters take.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Address {
    pub naming: Naming,
    /// pytest's file, nextest's binary id, the JVM's class or Go's package. Empty for ctest, and
    /// where it is not known.
    pub group: String,
    /// The test within its group, with any parameters. Empty if the test is the whole group.
    pub case: String,
}

impl Address {
    /// The id in one piece.
    pub fn id(&self) -> String {
        let Self { naming, group, case } = self;
        let joint = match naming {
            _ if group.is_empty() || case.is_empty() => "",
            Naming::Pytest => "::",
            Naming::Jvm => "#",
            Naming::Nextest | Naming::Ctest | Naming::Go => " ",
        };
        format!("{group}{joint}{case}")
    }
}

/// The family of runners whose names a test has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    /// `tests/test_a.py::TestA::test_b[1]`
    Pytest,
    /// `crate::binary module::test`
    Nextest,
    /// `com.example.ATest#method`, for Surefire and Gradle alike.
    Jvm,
    Ctest,
    /// `example.com/module/package TestA/subtest`
    Go,
}
