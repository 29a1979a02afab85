//! The few vector operations that a compiler does not find by itself, for each instruction set.
//!
//! Kernels are written once, over fixed-size arrays, and the compiler vectorises them for the
//! instruction set that [`Simd::vectorize`] turns on.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

use crate::Isa;
use crate::isa::Level;

/// Aligns its contents to a cache line, so that no vector load straddles two.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Aligned<T>(pub T);

/// A set of words that may have false members: word `w` is bit `w % 1024`.
pub(crate) type WordFilter = [u32; 32];

/// How many words past those that it keeps [`Simd::keep_marked`] may overwrite.
pub(crate) const KEEP_SLACK: usize = 16;

/// Proof that this CPU has an instruction set. In a mask, bit `i` stands for element `i`.
pub(crate) trait Simd: Copy {
    /// The 64-bit lanes in one register.
    const LANES: usize;

    /// Runs `kernel` with the instruction set on. Only inlined code gains from it.
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// The mask of the bytes that are `floor` or more.
    fn bytes_at_least(self, bytes: &[u8; 64], floor: u8) -> u64;

    /// The mask of the values that are `floor` or more.
    fn at_least(self, values: &[u32; 64], floor: u32) -> u64;

    /// The mask of the values that are zero.
    fn zeros(self, values: &[u32; 16]) -> u16;

    /// Turns bit planes into bytes: bit `p` of byte `i` is bit `i` of `planes[p]`.
    fn bytes_from_planes(self, planes: [u64; 8]) -> [u8; 64];

    /// Copies the words that are in `filter` to the start of `kept`, and counts them.
    ///
    /// # Panics
    /// Unless `kept` is [`KEEP_SLACK`] longer than `words`.
    #[inline(always)]
    fn keep_marked(self, words: &[u32], filter: &WordFilter, kept: &mut [u32]) -> usize {
        let mut count = 0;
        for &word in words {
            kept[count] = word;
            count += (filter[word as usize / 32 % 32] >> (word % 32) & 1) as usize;
        }
        count
    }

    /// How many words `a` and `b` begin with in common.
    #[inline(always)]
    fn common_prefix(self, a: &[u32], b: &[u32]) -> usize {
        a.iter().zip(b).take_while(|(a, b)| a == b).count()
    }

    /// Hints that `place` will be read soon.
    #[inline(always)]
    fn prefetch<T>(self, _place: *const T) {}
}

/// Work that can run on any instruction set.
pub(crate) trait Kernel {
    type Output;
    fn run(self, simd: impl Simd) -> Self::Output;
}

/// Runs `kernel` on `isa`.
pub(crate) fn dispatch<K: Kernel>(isa: Isa, kernel: K) -> K::Output {
    match isa.0 {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => kernel.run(avx512::Avx512),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => kernel.run(avx2::Avx2),
        Level::Portable => kernel.run(portable::Portable),
        #[cfg(not(target_arch = "x86_64"))]
        Level::Avx512 | Level::Avx2 => kernel.run(portable::Portable),
    }
}

/// The positions of a mask's bits, lowest first.
#[inline(always)]
pub(crate) fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}
