//! A sparse matrix's rows as the words of their bits that are not zero.
//!
//! A test's goals lie close together. Setting their bits one by one would make each wait for the
//! last, since they share a word.

use crate::minimise::lists::Lists;

/// Some of the 64 columns of one word.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub(super) struct Span {
    pub word: u32,
    pub bits: u64,
}

#[derive(Default)]
pub(super) struct Spans {
    /// Where each row starts in `spans`, and then where the last one ends.
    starts: Vec<usize>,
    spans: Vec<Span>,
}

impl Spans {
    pub fn new(rows: &Lists) -> Self {
        let (mut starts, mut spans) = (vec![0], Vec::new());
        for columns in rows.iter() {
            spans.extend(columns.chunk_by(|a, b| a / 64 == b / 64).map(|run| Span {
                word: run[0] / 64,
                bits: run.iter().fold(0, |bits, column| bits | 1 << (column % 64)),
            }));
            starts.push(spans.len());
        }
        spans.shrink_to_fit();
        Self { starts, spans }
    }

    #[inline(always)]
    pub fn of(&self, row: u32) -> &[Span] {
        &self.spans[self.starts[row as usize]..self.starts[row as usize + 1]]
    }

    /// Sets a row's bits in `covered`.
    #[inline(always)]
    pub fn add(&self, row: u32, covered: &mut [u64]) {
        for &Span { word, bits } in self.of(row) {
            covered[word as usize] |= bits;
        }
    }
}
