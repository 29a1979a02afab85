//! Which columns a genome covers, by OR over its rows, and what they weigh, by popcount.

use std::array::{from_fn, from_mut};

use super::matrix::{Line, Matrix};
use crate::minimise::genomes::{count, has};
use crate::simd::ones;

/// The fewest rows between two looks at what is still missing.
const BATCH: usize = 24;
/// What starting on a column costs, in the units of one line or one entry of a list.
const COLUMN_COST: usize = 12;

/// Sets `covered` to the union of the genome's rows. `batch` is room to work in.
///
/// A few rows of a real suite cover most goals. So once it is cheaper, this turns round and asks
/// of each missing column whether any of its tests is chosen.
#[inline(always)]
pub(super) fn cover(matrix: &Matrix, genome: &[u64], covered: &mut [u64], batch: &mut Vec<u32>) {
    covered.fill(0);
    let (tests, entries, chosen) = (matrix.rows.len(), matrix.rows.items.len(), count(genome));
    if chosen == 0 {
        return;
    }
    let row_cost = 2 + if matrix.packed.is_some() { matrix.lines } else { entries / tests };
    let column_cost = COLUMN_COST + (tests / chosen).min(entries / matrix.weights.len().max(1));
    let mut batch_rows = BATCH.max(2 * covered.len() / row_cost);
    let (mut words, mut left) = (genome.iter().enumerate(), chosen);
    while left > 0 {
        let batch = next_batch(&mut words, batch_rows.min(left), batch);
        match &matrix.packed {
            Some(packed) => add_packed(packed, batch, covered),
            None => batch.iter().for_each(|&test| matrix.spans.add(test, covered)),
        }
        left -= batch.len();
        batch_rows *= 2;
        let missing = matrix.all.iter().zip(&*covered).map(|(all, has)| (all ^ has).count_ones());
        if left > 0 && missing.sum::<u32>() as usize * column_cost < left * row_cost {
            return probe_missing(matrix, genome, covered);
        }
    }
}

/// Lists the tests of further words of a genome, until they are at least `least`.
#[inline(always)]
fn next_batch<'a, 'b>(
    words: &mut impl Iterator<Item = (usize, &'a u64)>,
    least: usize,
    room: &'b mut Vec<u32>,
) -> &'b [u32] {
    room.resize(room.len().max(least + 64), 0);
    let (room, mut length) = (room.as_mut_slice(), 0);
    while length < least
        && let Some((index, &word)) = words.next()
    {
        // Eight at a time, with some rubbish past the end: a branch for each bit would miss often.
        let (count, mut rest) = (word.count_ones() as usize, word);
        for eight in room[length..][..count.next_multiple_of(8)].as_chunks_mut::<8>().0 {
            for test in eight {
                *test = 64 * index as u32 + rest.trailing_zeros();
                rest &= rest.wrapping_sub(1);
            }
        }
        length += count;
    }
    &room[..length]
}

/// Takes several lines of a row at once, since each OR into one line must wait for the last.
#[inline(always)]
fn add_packed(packed: &[Line], tests: &[u32], covered: &mut [u64]) {
    let covered = covered.as_chunks_mut::<8>().0;
    let lines = covered.len();
    let (fours, rest) = covered.as_chunks_mut::<4>();
    let (twos, last) = rest.as_chunks_mut::<2>();
    for (four, covered) in fours.iter_mut().enumerate() {
        add_lines(&packed[4 * four..], lines, tests, covered);
    }
    if let [covered] = twos {
        add_lines(&packed[4 * fours.len()..], lines, tests, covered);
    }
    if let [covered] = last {
        add_lines(&packed[lines - 1..], lines, tests, from_mut(covered));
    }
}

/// Adds the first `N` lines of some rows, which start `stride` lines apart.
#[inline(always)]
fn add_lines<const N: usize>(
    packed: &[Line],
    stride: usize,
    tests: &[u32],
    covered: &mut [[u64; 8]; N],
) {
    let mut union = *covered;
    for &test in tests {
        let row = &packed[test as usize * stride..][..N];
        for (union, line) in union.iter_mut().zip(row) {
            *union = from_fn(|word| union[word] | line.0[word]);
        }
    }
    *covered = union;
}

#[inline(always)]
fn probe_missing(matrix: &Matrix, genome: &[u64], covered: &mut [u64]) {
    for (index, (covered, all)) in covered.iter_mut().zip(&matrix.all).enumerate() {
        for bit in ones(all ^ *covered) {
            let tests = matrix.columns.get((64 * index + bit) as u32);
            *covered |= u64::from(tests.iter().any(|&test| has(genome, test))) << bit;
        }
    }
}

/// The weights of the goals and of the faults in `covered`.
#[inline(always)]
pub(super) fn weigh(matrix: &Matrix, covered: &[u64]) -> [u64; 2] {
    let mut sums = [0; 2];
    for (sum, terms) in sums.iter_mut().zip(&matrix.terms) {
        for term in terms {
            *sum += u64::from((covered[term.word] & term.mask).count_ones()) * term.weight;
        }
    }
    sums
}
