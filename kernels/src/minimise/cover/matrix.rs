//! A covering problem as a sparse matrix: a column for each test, and a row for each goal.

use serde::{Deserialize, Serialize};

use crate::minimise::Problem;
use crate::minimise::lists::{Lists, ascends_below};

/// What has to be covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rows {
    Goals,
    Faults,
    Both,
}

/// Which part of a [`Problem`] a matrix is. It is small enough to store between epochs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// The test of each column, ascending.
    pub tests: Vec<u32>,
    /// The goal of each row, ascending. Faults are numbered after the last goal.
    pub goals: Vec<u32>,
    /// Tests that are already in the cover.
    pub taken: Vec<u32>,
    /// What those cost.
    pub paid: u64,
}

impl Outline {
    /// Every test, and every row that has a test and a weight.
    pub fn of(problem: &Problem, rows: Rows) -> Self {
        let count = problem.goals() as u32;
        let range = match rows {
            Rows::Goals => 0..count,
            Rows::Faults => count..count + problem.faults() as u32,
            Rows::Both => 0..count + problem.faults() as u32,
        };
        let counts = |&goal: &u32| !tests_of(problem, goal).is_empty() && weight(problem, goal) > 0;
        let goals = range.filter(counts).collect();
        Self { tests: (0..problem.tests() as u32).collect(), goals, ..Self::default() }
    }

    /// Whether one that came from elsewhere is a part of `problem`, with a column for every row.
    pub fn fits(&self, problem: &Problem) -> bool {
        let mut taken = self.taken.clone();
        taken.sort_unstable();
        if !(ascends_below(&self.tests, problem.tests())
            && ascends_below(&self.goals, problem.goals() + problem.faults())
            && problem.checked_cost(&taken) == Some(self.paid))
        {
            return false;
        }
        let places = places(&self.tests, problem.tests());
        let has_column = |&test: &u32| places[test as usize] != ABSENT;
        !taken.iter().any(has_column)
            && self.goals.iter().all(|&goal| tests_of(problem, goal).iter().any(has_column))
    }
}

fn tests_of(problem: &Problem, goal: u32) -> &[u32] {
    match goal.checked_sub(problem.goals() as u32) {
        None => problem.covered_by(goal),
        Some(fault) => problem.caught_by(fault),
    }
}

fn weight(problem: &Problem, goal: u32) -> u64 {
    match (goal as usize).checked_sub(problem.goals()) {
        None => problem.goal_weights()[goal as usize],
        Some(fault) => problem.fault_weights()[fault],
    }
}

#[derive(Clone, Debug)]
pub struct Matrix {
    pub outline: Outline,
    pub costs: Vec<u64>,
    pub(super) columns: Lists,
    pub(super) rows: Lists,
}

impl Matrix {
    pub fn of(problem: &Problem, rows: Rows) -> Self {
        Self::outlined(problem, Outline::of(problem, rows))
    }

    pub fn outlined(problem: &Problem, outline: Outline) -> Self {
        let places = places(&outline.goals, problem.goals() + problem.faults());
        let columns = renumbered(&outline.tests, &places, |test| {
            let faults = problem.catches(test).iter().map(|fault| fault + problem.goals() as u32);
            problem.covers(test).iter().copied().chain(faults)
        });
        let costs = outline.tests.iter().map(|&test| problem.cost(test)).collect();
        Self { rows: columns.transposed(outline.goals.len()), columns, costs, outline }
    }

    /// Some of the columns and some of the rows, both ascending.
    pub fn part(&self, columns: &[u32], rows: &[u32]) -> Self {
        let outline = Outline {
            tests: picked(&self.outline.tests, columns),
            goals: picked(&self.outline.goals, rows),
            taken: self.outline.taken.clone(),
            paid: self.outline.paid,
        };
        let costs = picked(&self.costs, columns);
        let places = places(rows, self.height());
        let columns = renumbered(columns, &places, |column| self.column(column).iter().copied());
        Self { rows: columns.transposed(rows.len()), columns, costs, outline }
    }

    pub fn with_columns(&self, columns: &[u32]) -> Self {
        self.part(columns, &Vec::from_iter(0..self.height() as u32))
    }

    /// What is left once some distinct columns are in the cover, of the columns that are allowed.
    pub fn taking(&self, taken: &[u32], is_allowed: impl Fn(u32) -> bool) -> Self {
        let mut is_open = vec![true; self.height()];
        taken.iter().flat_map(|&c| self.column(c)).for_each(|&row| is_open[row as usize] = false);
        let is_useful = |column| self.column(column).iter().any(|&row| is_open[row as usize]);
        let columns = (0..self.width() as u32).filter(|&c| is_allowed(c) && is_useful(c));
        let rows = (0..self.height() as u32).filter(|&row| is_open[row as usize]);
        let mut left = self.part(&Vec::from_iter(columns), &Vec::from_iter(rows));
        left.outline.taken = self.tests(taken);
        left.outline.paid += self.cost(taken);
        left
    }

    pub fn width(&self) -> usize {
        self.costs.len()
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// The steps of one pass over the matrix.
    pub fn size(&self) -> u64 {
        (self.columns.items.len() + self.width() + self.height()) as u64
    }

    #[inline]
    pub fn column(&self, column: u32) -> &[u32] {
        self.columns.get(column)
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[u32] {
        self.rows.get(row)
    }

    pub fn is_coverable(&self) -> bool {
        self.rows.iter().all(|row| !row.is_empty())
    }

    pub fn cost(&self, columns: &[u32]) -> u64 {
        columns.iter().map(|&column| self.costs[column as usize]).sum()
    }

    /// The tests of some columns, with those already taken.
    pub fn tests(&self, columns: &[u32]) -> Vec<u32> {
        [self.outline.taken.as_slice(), &picked(&self.outline.tests, columns)].concat()
    }

    /// The columns of those of `tests` that have one.
    pub fn columns_of(&self, tests: &[u32]) -> Vec<u32> {
        let place = |test| self.outline.tests.binary_search(test).ok();
        tests.iter().filter_map(place).map(|column| column as u32).collect()
    }

    pub fn weights(&self, problem: &Problem) -> Vec<u64> {
        self.outline.goals.iter().map(|&goal| weight(problem, goal)).collect()
    }

    /// Given a value for each row of a matrix that this is a part of, the values for its own.
    pub fn inherit(&self, whole: &Self, values: &[f64]) -> Vec<f64> {
        let mut rest = whole.outline.goals.iter().zip(values);
        let value = |goal| rest.find(|&(other, _)| other == goal).map_or(0.0, |(_, &value)| value);
        self.outline.goals.iter().map(value).collect()
    }
}

fn picked<T: Copy>(items: &[T], places: &[u32]) -> Vec<T> {
    places.iter().map(|&place| items[place as usize]).collect()
}

const ABSENT: u32 = u32::MAX;

/// Where each number below `bound` is in `numbers`.
fn places(numbers: &[u32], bound: usize) -> Vec<u32> {
    let mut places = vec![ABSENT; bound];
    (0..).zip(numbers).for_each(|(place, &number)| places[number as usize] = place);
    places
}

fn renumbered<I>(lists: &[u32], places: &[u32], items_of: impl Fn(u32) -> I) -> Lists
where
    I: Iterator<Item = u32>,
{
    let (mut starts, mut items) = (vec![0], Vec::new());
    for &list in lists {
        items.extend(items_of(list).map(|item| places[item as usize]).filter(|&at| at != ABSENT));
        starts.push(items.len());
    }
    Lists { starts, items }
}
