//! Plain Rust that compiles to the target's baseline vectors: NEON on Arm, SSE2 on x86-64.

use std::array::from_fn;

use super::{Amounts, COUNT_ROWS, Simd};

#[derive(Clone, Copy)]
pub(super) struct Portable;

/// Packs bytes that are each 0 or 1 into a mask, eight to a multiplication.
#[inline(always)]
fn pack<const N: usize>(flags: [u8; N]) -> u64 {
    let mut mask = 0;
    for (index, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        mask |=
            (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index);
    }
    mask
}

impl Simd for Portable {
    const LANES: usize = 2;

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn bytes_at_least(self, bytes: &[u8; 64], floors: &[u8; 64]) -> u64 {
        if !bytes.iter().zip(floors).fold(false, |any, (byte, floor)| any | (byte >= floor)) {
            return 0;
        }
        pack::<64>(from_fn(|i| u8::from(bytes[i] >= floors[i])))
    }

    #[inline(always)]
    fn at_least(self, values: &[u32; 64], floor: u32) -> u64 {
        if !values.iter().fold(false, |any, &value| any | (value >= floor)) {
            return 0;
        }
        pack::<64>(from_fn(|i| u8::from(values[i] >= floor)))
    }

    #[inline(always)]
    fn zeros(self, values: &[u32; 16]) -> u16 {
        let mut mask = 0;
        for (lane, &value) in values.iter().enumerate() {
            mask |= if value == 0 { 1u32 << lane } else { 0 };
        }
        mask as u16
    }

    #[inline(always)]
    fn add_amounts<const S: usize>(
        self,
        sums: [&mut [u8; 128]; S],
        rows: [&[u8; 64]; COUNT_ROWS],
        amounts: &[[Amounts; S]; COUNT_ROWS],
    ) {
        for (number, sums) in sums.into_iter().enumerate() {
            let mut held = *sums;
            for (row, amounts) in rows.into_iter().zip(amounts) {
                add_row(&mut held, row, amounts[number]);
            }
            *sums = held;
        }
    }
}

#[inline(always)]
fn add_row(sums: &mut [u8; 128], counts: &[u8; 64], amounts: Amounts) {
    let [_, one, .., most] = amounts;
    // The highest count whose product fits a byte, so that two bytes can share a multiplier.
    let fits = u8::MAX / one.max(1);
    for (sums, shift) in sums.as_chunks_mut::<64>().0.iter_mut().zip([0, 4]) {
        let counts = counts.map(|count| count >> shift & 7);
        let pairs: [u16; 32] = bytemuck::cast(counts.map(|count| count.min(fits)));
        let products: [u8; 64] = bytemuck::cast(pairs.map(|pair| pair * u16::from(one)));
        for i in 0..64 {
            let past = if counts[i] > fits { u8::MAX } else { 0 };
            sums[i] = sums[i].saturating_add((products[i] | past).min(most));
        }
    }
}
