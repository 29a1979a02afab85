//! Plain Rust that compiles to the target's baseline vectors: NEON on Arm, SSE2 on x86-64.

use std::array::from_fn;

use super::Simd;

#[derive(Clone, Copy)]
pub(super) struct Portable;

/// Each byte's eight bits, one to a byte.
static SPREAD: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        table[byte] = table[byte / 2] << 8 | (byte as u64 & 1);
        byte += 1;
    }
    table
};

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
    fn bytes_at_least(self, bytes: &[u8; 64], floor: u8) -> u64 {
        if bytes.iter().fold(0, |most, &byte| byte.max(most)) < floor {
            return 0;
        }
        pack::<64>(from_fn(|i| u8::from(bytes[i] >= floor)))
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
    fn bytes_from_planes(self, planes: [u64; 8]) -> [u8; 64] {
        let mut eights = [0; 8];
        for (bit, plane) in planes.into_iter().enumerate().filter(|&(_, plane)| plane != 0) {
            for (eight, byte) in eights.iter_mut().zip(plane.to_le_bytes()) {
                *eight |= SPREAD[usize::from(byte)] << bit;
            }
        }
        bytemuck::cast(eights.map(u64::to_le))
    }
}
