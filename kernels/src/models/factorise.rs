//! Non-negative matrix factorisation by coordinate descent on each factor in turn (HALS).
//!
//! A factor has a row of `width` floats for each row, or each column, of the sparse matrix. Its
//! rows are improved independently, and vectors only ever work element by element, so neither the
//! threads nor the instruction set change a bit.

use rayon::prelude::*;

use crate::Isa;
use crate::minimise::Random;
use crate::simd::{Kernel, Simd, dispatch};

/// The rows that one thread takes at a time. Sums go by these, so the number is part of the result.
const BATCH_ROWS: usize = 512;

/// The fewest and most rounds. On a tracker of 29,000 reports, the last 30 would explain only 0.3%
/// more of the matrix.
const ROUNDS: (usize, usize) = (20, 50);

/// Rounds times rows, within [`ROUNDS`]: a small matrix, whose rounds are cheap, gets more of them.
const EFFORT: usize = 400_000;

/// Passes over a row while the other factor stands still. They cost less than its products.
const SWEEPS: usize = 2;

const USUAL_WIDTH: usize = super::Topics::DEFAULT_COUNT;

/// How many rows of the matrix a column of the start is made from.
const SEED_ROWS: usize = 4;

/// A row of a sparse matrix: columns and their values.
pub(super) type Row = Vec<(u32, f32)>;

/// Gives `left` and `right`, such that `left` times the transpose of `right` is near the matrix.
/// Each column of `right` has length 1 or 0. `width` must not be 0.
pub(super) fn factorise(rows: &[Row], columns: usize, width: usize) -> (Vec<f32>, Vec<f32>) {
    let mut transposed = vec![Row::new(); columns];
    for (index, row) in (0..).zip(rows) {
        row.iter().for_each(|&(column, value)| transposed[column as usize].push((index, value)));
    }
    let mut left = vec![0.0; rows.len() * width];
    let mut right = start(rows, columns, width);
    for _ in 0..(EFFORT / rows.len().max(1)).clamp(ROUNDS.0, ROUNDS.1) {
        improve(&mut left, rows, &right, width);
        improve(&mut right, &transposed, &left, width);
    }
    let squares = gram(&right, width);
    let lengths: Vec<f32> = squares.iter().step_by(width + 1).map(|sum| sum.sqrt()).collect();
    for (value, length) in left.iter_mut().zip(lengths.iter().cycle()) {
        *value *= length;
    }
    for (value, length) in right.iter_mut().zip(lengths.iter().cycle()) {
        *value = if *length > 0.0 { *value / length } else { 0.0 };
    }
    (left, right)
}

/// Each column is the sum of a few rows of the matrix, drawn with a fixed seed.
fn start(rows: &[Row], columns: usize, width: usize) -> Vec<f32> {
    let mut drawn: Vec<&Row> = rows.iter().collect();
    Random::new(0, 0, 0).shuffle(&mut drawn);
    let mut right = vec![0.0; columns * width];
    for (index, row) in drawn.into_iter().take(SEED_ROWS * width).enumerate() {
        for &(column, value) in row {
            right[column as usize * width + index % width] += value;
        }
    }
    right
}

fn improve(factor: &mut [f32], rows: &[Row], other: &[f32], width: usize) {
    let gram = gram(other, width);
    let batches = factor.par_chunks_mut(BATCH_ROWS * width).zip(rows.par_chunks(BATCH_ROWS));
    batches.for_each(|(factor, rows)| {
        let mut room = Room::default();
        for (own, row) in factor.chunks_mut(width).zip(rows) {
            descend(own, row, other, &gram, SWEEPS, &mut room);
        }
    });
}

/// What [`descend`] works in, kept from row to row for its capacity.
#[derive(Default)]
pub(super) struct Room {
    slopes: Vec<f32>,
    /// The weights that are not zero, negated.
    held: Row,
}

/// Moves `own` toward the non-negative weights of `other`'s columns that come nearest to `row`.
/// `gram` is `other`'s.
pub(super) fn descend(
    own: &mut [f32],
    row: &[(u32, f32)],
    other: &[f32],
    gram: &[f32],
    sweeps: usize,
    Room { slopes, held }: &mut Room,
) {
    let width = own.len();
    vectorised(
        #[inline(always)]
        || {
            // How fast the squared error falls as each weight rises, halved.
            slopes.clear();
            slopes.resize(width, 0.0);
            add_rows(slopes, other, row);
            held.clear();
            held.resize(width, (0, 0.0));
            let mut count = 0;
            // Without a branch, which would be mispredicted for a third of the weights.
            for (at, &weight) in (0..).zip(own.iter()) {
                held[count] = (at, -weight);
                count += usize::from(weight > 0.0);
            }
            add_rows(slopes, gram, &held[..count]);
            // With the usual width as a constant, the loops unroll and lose their checks.
            match width {
                USUAL_WIDTH => sweep(USUAL_WIDTH, own, slopes, gram, sweeps),
                _ => sweep(width, own, slopes, gram, sweeps),
            }
        },
    );
}

/// Moves each weight in turn to its best value.
#[inline(always)]
fn sweep(width: usize, own: &mut [f32], slopes: &mut [f32], gram: &[f32], sweeps: usize) {
    let (own, slopes, gram) = (&mut own[..width], &mut slopes[..width], &gram[..width * width]);
    for _ in 0..sweeps {
        for (at, products) in (0..width).zip(gram.chunks_exact(width)) {
            if ((own[at] > 0.0) | (slopes[at] > 0.0)) && products[at] > 0.0 {
                let step = (slopes[at] / products[at]).max(-own[at]);
                own[at] += step;
                add_times(slopes, products, -step);
            }
        }
    }
}

/// The dot product of each two columns of a factor.
pub(super) fn gram(factor: &[f32], width: usize) -> Vec<f32> {
    let of_batch = |batch: &[f32]| {
        let mut sums = vec![0.0; width * width];
        vectorised(
            #[inline(always)]
            || {
                for row in batch.chunks_exact(width) {
                    for (sums, &value) in sums.chunks_exact_mut(width).zip(row) {
                        if value > 0.0 {
                            add_times(sums, row, value);
                        }
                    }
                }
            },
        );
        sums
    };
    let batches: Vec<Vec<f32>> = factor.par_chunks(BATCH_ROWS * width).map(of_batch).collect();
    let mut sums = vec![0.0; width * width];
    batches.iter().for_each(|batch| add_times(&mut sums, batch, 1.0));
    sums
}

/// Adds some of the rows of `factor`, each times its weight.
#[inline(always)]
fn add_rows(sums: &mut [f32], factor: &[f32], weights: &[(u32, f32)]) {
    /// Takes the sums from `start` on, `N` at a time so that they stay in registers, and gives the
    /// place of those that are left.
    #[inline(always)]
    fn by<const N: usize>(
        sums: &mut [f32],
        mut start: usize,
        factor: &[f32],
        weights: &[(u32, f32)],
    ) -> usize {
        let width = sums.len();
        for stored in sums[start..].as_chunks_mut::<N>().0 {
            let mut sums = *stored;
            for &(row, weight) in weights {
                add_each(&mut sums, &factor[row as usize * width + start..][..N], weight);
            }
            *stored = sums;
            start += N;
        }
        start
    }
    let start = by::<64>(sums, 0, factor, weights);
    let start = by::<16>(sums, start, factor, weights);
    let start = by::<4>(sums, start, factor, weights);
    by::<1>(sums, start, factor, weights);
}

#[inline(always)]
fn add_times(sums: &mut [f32], values: &[f32], times: f32) {
    let ((sums, last_sums), (values, last)) =
        (sums.as_chunks_mut::<32>(), values.as_chunks::<32>());
    for (sums, &values) in sums.iter_mut().zip(values) {
        add_each(sums, &values, times);
    }
    add_each(last_sums, last, times);
}

#[inline(always)]
fn add_each(sums: &mut [f32], values: &[f32], times: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * times;
    }
}

/// Runs `work` with the widest vectors that this CPU has.
#[inline(always)]
fn vectorised(work: impl FnOnce()) {
    struct Work<F>(F);
    impl<F: FnOnce()> Kernel for Work<F> {
        type Output = ();

        fn run(self, simd: impl Simd) {
            simd.vectorize(self.0);
        }
    }
    dispatch(Isa::best(), Work(work));
}
