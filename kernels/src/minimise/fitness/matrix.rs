//! A problem as the fast paths read it: one matrix of tests by distinct goals and faults.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::reference::keeping_order;
use super::spans::Spans;
use crate::minimise::Problem;
use crate::minimise::genomes::set;
use crate::minimise::lists::Lists;
use crate::simd::{Aligned, ones};

/// 512 columns: a cache line, and one AVX-512 register.
pub(in crate::minimise) type Line = Aligned<[u64; 8]>;

/// Packed rows larger than this would come from main memory, and lose to lists.
const MOST_PACKED_BYTES: usize = 256 << 20;

/// How the rows of the matrix are stored. It never changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// Whichever of the other two should be faster.
    #[default]
    Auto,
    /// A bit for every goal.
    Packed,
    /// A list of the goals covered.
    Sparse,
}

/// Each covered column of `word` that is in `mask` adds `weight`.
#[derive(Clone, Copy)]
pub(in crate::minimise) struct Term {
    pub word: usize,
    pub mask: u64,
    pub weight: u64,
}

/// Goals that the same tests cover are one column, with their weights summed; so are faults, which
/// start at a new word. What no test reaches or has no weight gets no column.
pub(in crate::minimise) struct Matrix {
    pub rows: Lists,
    pub columns: Lists,
    /// `lines` for each test, if the rows are packed too.
    pub packed: Option<Vec<Line>>,
    pub lines: usize,
    /// The rows again if they are not packed, and otherwise none.
    pub(super) spans: Spans,
    /// The columns that exist, in `8 * lines` words.
    pub all: Vec<u64>,
    /// Each column's weight, which is zero in the gap before `first_fault`.
    pub weights: Vec<u64>,
    pub first_fault: usize,
    /// The weights again, for goals and for faults, in the form that popcounts add up.
    pub terms: [Vec<Term>; 2],
    /// The tests in [`keeping_order`], and each test's place in it.
    pub order: Vec<u32>,
    pub places: Vec<u32>,
}

impl Matrix {
    pub fn new(problem: &Problem, storage: Storage) -> Self {
        let mut columns = distinct(problem.goal_weights(), |goal| problem.covered_by(goal));
        let first_fault = columns.len().next_multiple_of(64);
        columns.resize(first_fault, (&[], 0));
        columns.extend(distinct(problem.fault_weights(), |fault| problem.caught_by(fault)));
        let weights: Vec<u64> = columns.iter().map(|&(_, weight)| weight).collect();
        let columns = Lists::new(columns.iter().map(|&(tests, _)| tests));
        let rows = columns.transposed(problem.tests());

        let lines = weights.len().div_ceil(512).max(1);
        let mut all = vec![0; 8 * lines];
        (0..).zip(&weights).filter(|&(_, &weight)| weight > 0).for_each(|(c, _)| set(&mut all, c));
        let packed_lines = lines.saturating_mul(rows.len());
        let is_packed = match storage {
            // A line costs about as much as two entries of a list, and a list has an overhead.
            Storage::Auto => {
                packed_lines <= (rows.items.len() / 2 + 2 * rows.len()).min(MOST_PACKED_BYTES / 64)
            }
            forced => forced == Storage::Packed,
        };
        let (order, mut places) = (keeping_order(problem), vec![0; problem.tests()]);
        (0..).zip(&order).for_each(|(place, &test)| places[test as usize] = place);
        let (of_goals, of_faults) = weights.split_at(first_fault);
        Self {
            packed: is_packed.then(|| pack(&rows, lines)),
            spans: if is_packed { Spans::default() } else { Spans::new(&rows) },
            terms: [terms(of_goals, 0), terms(of_faults, first_fault / 64)],
            rows,
            columns,
            lines,
            all,
            weights,
            first_fault,
            order,
            places,
        }
    }
}

/// The distinct lists of tests and their weights, by weight, so that a word needs few terms.
fn distinct<'a>(weights: &[u64], tests: impl Fn(u32) -> &'a [u32]) -> Vec<(&'a [u32], u64)> {
    let (mut columns, mut seen) = (Vec::new(), HashMap::<&[u32], usize>::default());
    for (number, &weight) in (0..).zip(weights) {
        let tests = tests(number);
        if weight == 0 || tests.is_empty() {
            continue;
        }
        match seen.entry(tests) {
            Entry::Vacant(place) => {
                place.insert(columns.len());
                columns.push((tests, weight));
            }
            Entry::Occupied(place) => columns[*place.get()].1 += weight,
        }
    }
    columns.sort_by_key(|&(_, weight)| weight);
    columns
}

/// For each word, a term for each weight or for each bit of the weights, whichever are fewer.
fn terms(weights: &[u64], first_word: usize) -> Vec<Term> {
    let mut terms = Vec::new();
    for (word, weights) in (first_word..).zip(weights.chunks(64)) {
        let term = |weight: u64, is_in: fn(u64, u64) -> bool| {
            let bits =
                weights.iter().enumerate().map(|(bit, &w)| u64::from(is_in(w, weight)) << bit);
            Term { word, mask: bits.sum(), weight }
        };
        let mut values: Vec<u64> = weights.iter().copied().filter(|&weight| weight > 0).collect();
        values.dedup();
        let planes = values.iter().fold(0, |bits, value| bits | value);
        if values.len() <= planes.count_ones() as usize {
            terms.extend(values.into_iter().map(|value| term(value, |w, value| w == value)));
        } else {
            terms.extend(ones(planes).map(|plane| term(1 << plane, |w, bit| w & bit != 0)));
        }
    }
    terms
}

fn pack(rows: &Lists, lines: usize) -> Vec<Line> {
    let mut packed = vec![Line::default(); rows.len() * lines];
    for (row, columns) in packed.chunks_exact_mut(lines).zip(rows.iter()) {
        for &column in columns {
            set(&mut row[column as usize / 512].0, column % 512);
        }
    }
    packed
}
