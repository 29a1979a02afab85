//! Removes redundant tests in two passes, without counting how often each goal is covered.
//!
//! Going through the chosen tests from the most worth keeping, a test *owns* the columns that none
//! before it covers. Going back, it is needed if the tests kept so far miss a column that it owns.

use std::array::from_fn;

use super::matrix::{Line, Matrix};
use super::spans::Span;
use crate::minimise::genomes::{members, set};

/// Room to work in, kept from one genome to the next.
#[derive(Default)]
pub(super) struct Pruner {
    /// The chosen tests, by their places in the keeping order.
    places: Vec<u64>,
    /// The tests that own something, and where that starts in one of the two below.
    owners: Vec<(u32, usize)>,
    owned_lines: Vec<[u64; 8]>,
    owned_spans: Vec<Span>,
}

impl Pruner {
    /// Leaves only the needed tests in `genome`, and sets `covered` to their union.
    #[inline(always)]
    pub fn prune(&mut self, matrix: &Matrix, genome: &mut [u64], covered: &mut [u64]) {
        self.places.clear();
        self.places.resize(genome.len(), 0);
        members(genome).for_each(|test| set(&mut self.places, matrix.places[test as usize]));
        self.owners.clear();
        genome.fill(0);
        covered.fill(0);
        match &matrix.packed {
            Some(packed) => self.prune_packed(matrix, packed, genome, covered),
            None => self.prune_sparse(matrix, genome, covered),
        }
    }

    #[inline(always)]
    fn prune_packed(
        &mut self,
        matrix: &Matrix,
        packed: &[Line],
        genome: &mut [u64],
        covered: &mut [u64],
    ) {
        let row = |test: u32| &packed[test as usize * matrix.lines..][..matrix.lines];
        let covered = covered.as_chunks_mut::<8>().0;
        let mut end = 0;
        for place in members(&self.places) {
            let test = matrix.order[place as usize];
            self.owned_lines.resize(self.owned_lines.len().max(end + matrix.lines), [0; 8]);
            let mut any = [0; 8];
            for ((covered, row), owned) in
                covered.iter_mut().zip(row(test)).zip(&mut self.owned_lines[end..])
            {
                let fresh = and_not(row.0, *covered);
                (*owned, *covered, any) = (fresh, or(*covered, fresh), or(any, fresh));
            }
            if has_any(any) {
                self.owners.push((test, end));
                end += matrix.lines;
            }
        }
        covered.fill([0; 8]);
        for &(test, start) in self.owners.iter().rev() {
            let mut missed = [0; 8];
            for (covered, owned) in covered.iter().zip(&self.owned_lines[start..]) {
                missed = or(missed, and_not(*owned, *covered));
            }
            if has_any(missed) {
                set(genome, test);
                for (covered, row) in covered.iter_mut().zip(row(test)) {
                    *covered = or(*covered, row.0);
                }
            }
        }
    }

    #[inline(always)]
    fn prune_sparse(&mut self, matrix: &Matrix, genome: &mut [u64], covered: &mut [u64]) {
        // Every span is written down, and counted only if it has news: a branch would miss often.
        let mut end = 0;
        for place in members(&self.places) {
            let (test, start) = (matrix.order[place as usize], end);
            let spans = matrix.spans.of(test);
            self.owned_spans.resize(self.owned_spans.len().max(end + spans.len()), Span::default());
            let owned = self.owned_spans.as_mut_slice();
            for &Span { word, bits } in spans {
                let fresh = bits & !covered[word as usize];
                covered[word as usize] |= bits;
                owned[end] = Span { word, bits: fresh };
                end += usize::from(fresh != 0);
            }
            if end > start {
                self.owners.push((test, start));
            }
        }
        covered.fill(0);
        for &(test, start) in self.owners.iter().rev() {
            let is_missed = |&Span { word, bits }: &Span| bits & !covered[word as usize] != 0;
            if self.owned_spans[start..end].iter().any(is_missed) {
                set(genome, test);
                matrix.spans.add(test, covered);
            }
            end = start;
        }
    }
}

#[inline(always)]
fn or(a: [u64; 8], b: [u64; 8]) -> [u64; 8] {
    from_fn(|word| a[word] | b[word])
}

#[inline(always)]
fn and_not(a: [u64; 8], b: [u64; 8]) -> [u64; 8] {
    from_fn(|word| a[word] & !b[word])
}

#[inline(always)]
fn has_any(line: [u64; 8]) -> bool {
    line.into_iter().fold(0, |bits, word| bits | word) != 0
}
