//! The `score` stage, which gives lists of neighbours or chunks of the matrix.

mod closest;
pub mod lists;
pub mod matrix;
mod scorer;
pub mod search;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skerry_api::{Failure, decode, encode};
use skerry_kernels::similarity::Against;

use crate::measure::Measure;

pub use closest::Closest;
pub use scorer::{Scorer, Shared};

/// What scoring found, in one unit or in all of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    /// Entries of lists, or cells of the matrix that are not zero, for each of the job's measures.
    pub kept: [u64; Measure::ALL.len()],
    /// By the job's first measure.
    pub closest: Closest,
}

impl Found {
    /// A unit's note: the first three counts, the closest pairs, and then the other counts unless
    /// they are zero. So the notes of stored jobs that could have only three measures still decode.
    pub fn note(&self) -> Result<Vec<u8>, Failure> {
        match self.kept {
            [a, b, c, 0, 0, 0] => encode(&([a, b, c], &self.closest)),
            [a, b, c, others @ ..] => encode(&([a, b, c], &self.closest, others)),
        }
    }

    pub fn from_note(note: &[u8]) -> Result<Self, Failure> {
        let short = |_| decode(note).map(|(first, closest)| (first, closest, [0; 3]));
        let ([a, b, c], closest, [d, e, f]): ([u64; 3], _, _) = decode(note).or_else(short)?;
        Ok(Self { kept: [a, b, c, d, e, f], closest })
    }

    pub fn total(&self) -> u64 {
        self.kept.into_iter().fold(0, u64::saturating_add)
    }

    pub fn merge(&mut self, other: &Self) {
        self.kept = std::array::from_fn(|at| self.kept[at].saturating_add(other.kept[at]));
        self.closest.merge(&other.closest);
    }
}

/// How many of `columns` a row is scored against.
pub fn row_pairs(row: u32, columns: &Range<u32>, against: Against) -> u64 {
    u64::from(match against {
        Against::Earlier => row.clamp(columns.start, columns.end) - columns.start,
        Against::All => columns.end - columns.start - u32::from(columns.contains(&row)),
    })
}

/// How many pairs of `rows` × `columns` are scored.
pub fn pairs(rows: Range<u32>, columns: &Range<u32>, against: Against) -> u64 {
    rows.map(|row| row_pairs(row, columns, against)).sum()
}

/// How many pairs a whole job scores.
pub fn all_pairs(reports: u32, against: Against) -> u64 {
    let ordered = u64::from(reports) * u64::from(reports.saturating_sub(1));
    if against == Against::All { ordered } else { ordered / 2 }
}

/// Cuts a range into pieces of `size`, of which the last may be shorter.
pub fn pieces(range: Range<u32>, size: u32) -> impl Iterator<Item = Range<u32>> {
    let end = range.end;
    range.step_by(size as usize).map(move |start| start..end.min(start.saturating_add(size)))
}
