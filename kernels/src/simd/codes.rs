//! A set of 16-bit codes that byte shuffles can test 32 at a time.

use super::Simd;

/// The codes that are tested at once.
pub(crate) const CODES: usize = 32;

/// A Bloom filter of two tables, each with a bit for every byte. With 60 codes in it, about one in
/// twenty of the others passes.
#[derive(Clone, Copy, Default)]
pub(crate) struct CodeFilter(pub(super) [[[u8; 16]; 2]; 2]);

impl CodeFilter {
    /// A code's bit in each table is the high byte of its product with that table's factor. Codes
    /// are even, so the first keeps the lowest 256 apart.
    pub(super) const FACTORS: [u16; 2] = [1 << 7, 0x4f1b];

    #[inline(always)]
    pub fn new(simd: impl Simd, codes: &[u16]) -> Self {
        // Whole bytes are set and then packed, since setting bits would wait on the last to be set.
        let mut flags = [[[0; 64]; 4]; 2];
        for &code in codes {
            for (table, flags) in flags.iter_mut().enumerate() {
                flags.as_flattened_mut()[Self::bit(code, table)] = 1;
            }
        }
        let mut tables = [[0; 4]; 2];
        for (bits, flags) in tables.as_flattened_mut().iter_mut().zip(flags.as_flattened()) {
            *bits = simd.bytes_at_least(flags, &[1; 64]).to_le();
        }
        Self(bytemuck::cast(tables))
    }

    #[inline(always)]
    fn bit(code: u16, table: usize) -> usize {
        usize::from(code.wrapping_mul(Self::FACTORS[table]) >> 8)
    }

    /// The first table's test alone, which more codes pass.
    #[inline(always)]
    pub(super) fn may_hold(&self, code: u16) -> bool {
        let bit = Self::bit(code, 0);
        self.0[0].as_flattened()[bit / 8] >> (bit % 8) & 1 != 0
    }
}
