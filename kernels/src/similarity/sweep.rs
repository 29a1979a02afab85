//! Picks out the columns whose values could reach a score, with next to no branches.

use super::Measure;
use super::columns::{COLUMNS, Columns, GROUP, GROUPS};
use super::weights::COSINE_ONE;
use crate::simd::ones;

/// The least value with which a column could reach a score, as a line in the column's length.
#[derive(Clone, Copy)]
pub(super) struct Need {
    /// Both have 32 bits of fraction, and lie just under the truth, so that `of` rounds up.
    base: u64,
    slope: u32,
}

impl Need {
    /// For a row of `length` words to score `floor` or more.
    #[inline(always)]
    pub fn new(measure: Measure, length: u32, floor: f64) -> Self {
        let floor = ((floor.min(2.0) * 2f64.powi(32)) as u64).saturating_sub(1);
        match measure {
            Measure::Cosine => Self { base: floor * u64::from(COSINE_ONE), slope: 0 },
            Measure::Subsequence | Measure::Substring => {
                Self { base: floor / 2 * u64::from(length), slope: (floor / 2) as u32 }
            }
        }
    }

    /// The least value for a column of `length` words or more. At least 1.
    #[inline(always)]
    pub fn of(self, length: u32) -> u32 {
        ((self.base + u64::from(self.slope) * u64::from(length)) >> 32) as u32 + 1
    }

    /// What the shortest column of each group needs.
    #[inline(always)]
    pub fn by_group(self, columns: &Columns) -> [u32; GROUPS] {
        let mut needs = columns.shortest;
        needs.iter_mut().for_each(|length| *length = self.of(*length));
        needs
    }
}

/// Room for the columns that one sweep picks.
pub(super) struct Sweep(Box<[u32; COLUMNS + GROUP]>);

impl Sweep {
    pub fn new() -> Self {
        Self(Box::new([0; COLUMNS + GROUP]))
    }

    /// The columns, in order, that are in the mask of their group.
    #[inline(always)]
    pub fn pick(&mut self, columns: &Columns, masks: impl Iterator<Item = u64>) -> &[u32] {
        let (mut found, mut busy) = ([0; GROUPS], 0);
        for (group, (found, mask)) in found.iter_mut().zip(masks).enumerate() {
            *found = mask;
            busy |= u64::from(mask != 0) << group;
        }
        let mut count = 0;
        for group in ones(busy) {
            count +=
                append_ones(found[group % GROUPS], (group * GROUP) as u32, &mut self.0[count..]);
        }
        while count > 0 && self.0[count - 1] as usize >= columns.len() {
            count -= 1;
        }
        &self.0[..count]
    }
}

/// Writes `base` plus the position of each of a mask's bits to the start of `out`, and counts them.
///
/// It writes four at a time, wanted or not, so that masks with so few bits share one branch.
#[inline(always)]
fn append_ones(mut mask: u64, base: u32, out: &mut [u32]) -> usize {
    let (count, mut written) = (mask.count_ones() as usize, 0);
    loop {
        for place in &mut out[written..][..4] {
            *place = base.wrapping_add(mask.trailing_zeros());
            mask &= mask.wrapping_sub(1);
        }
        written += 4;
        if mask == 0 {
            return count;
        }
    }
}
