//! The few vector operations that a compiler does not find by itself, for each instruction set.
//!
//! Kernels are written once, over fixed-size arrays, and the compiler vectorises them for the
//! instruction set that [`Simd::vectorize`] turns on.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod codes;
mod marks;
mod portable;
mod scalar;

pub(crate) use self::codes::{CODES, CodeFilter};
pub(crate) use self::marks::Marks;
use self::scalar::subsequence_step;

use crate::Isa;
use crate::isa::Level;

/// Aligns its contents to a cache line, so that no vector load straddles two.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Aligned<T>(pub T);

/// An amount for each count. They rise from zero, and none is above its count times the first.
pub(crate) type Amounts = [u8; 8];

/// The rows that [`Simd::add_amounts`] takes at once. Two sums' amounts fill half of AVX2's registers.
pub(crate) const COUNT_ROWS: usize = 4;

/// A set of words that may have false members: word `w` is bit `w % 1024`.
pub(crate) type WordFilter = [u32; 32];

/// How many words past those that it keeps [`Simd::keep_marked`] may overwrite.
pub(crate) const KEEP_SLACK: usize = 16;

/// Where a row for [`Simd::add_products`] keeps its element for sum `index`: the order in which
/// vectors of any width interleave two rows.
pub(crate) const fn paired_place(index: usize) -> usize {
    index % 32 / 4 * 8 + index / 32 * 4 + index % 4
}

/// The rows and columns that [`Simd::panel_products`] takes at once. Their sums fill half of AVX2's
/// registers.
pub(crate) const PANEL_ROWS: usize = 4;
pub(crate) const PANEL_COLUMNS: usize = 16;

/// The same two dimensions of `N` vectors.
pub(crate) type Interleaved<const N: usize> = [[i16; 2]; N];

/// Proof that this CPU has an instruction set. In a mask, bit `i` stands for element `i`.
pub(crate) trait Simd: Copy {
    /// The 64-bit lanes in one register.
    const LANES: usize;

    /// Runs `kernel` with the instruction set on. Only inlined code gains from it.
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// The mask of the bytes that are their floor or more.
    fn bytes_at_least(self, bytes: &[u8; 64], floors: &[u8; 64]) -> u64;

    /// The mask of the values that are `floor` or more.
    fn at_least(self, values: &[u32; 64], floor: u32) -> u64;

    /// The mask of the values that are zero.
    fn zeros(self, values: &[u32; 16]) -> u16;

    /// Adds to each of a column's sums, saturating, each row's amount for the column's count. The
    /// low half of a row's byte `i` is column `i`'s count, and the high half that of column
    /// `64 + i`. Each is under 8.
    ///
    /// Without a byte shuffle it adds more, but only where `amounts` is not a line that levels off.
    fn add_amounts<const S: usize>(
        self,
        sums: [&mut [u8; 128]; S],
        rows: [&[u8; 64]; COUNT_ROWS],
        amounts: &[[Amounts; S]; COUNT_ROWS],
    );

    /// Adds to `sums[i]` each row's element [`paired_place`]`(i)` times its weight.
    #[inline(always)]
    fn add_products(self, sums: &mut [u32; 64], rows: [&[i16; 64]; 2], weights: [i16; 2]) {
        let (low, high) = sums.split_at_mut(32);
        let fours = low.as_chunks_mut::<4>().0.iter_mut().zip(high.as_chunks_mut::<4>().0);
        for ((low, high), (a, b)) in
            fours.zip(rows[0].as_chunks::<8>().0.iter().zip(rows[1].as_chunks::<8>().0))
        {
            let product = |i: usize| {
                (i32::from(a[i]) * i32::from(weights[0]) + i32::from(b[i]) * i32::from(weights[1]))
                    as u32
            };
            *low = std::array::from_fn(|i| low[i].wrapping_add(product(i)));
            *high = std::array::from_fn(|i| high[i].wrapping_add(product(i + 4)));
        }
    }

    /// The dot product, wrapped, of each row with each column.
    #[inline(always)]
    fn panel_products(
        self,
        rows: &[Interleaved<PANEL_ROWS>],
        columns: &[Aligned<Interleaved<PANEL_COLUMNS>>],
    ) -> [[i32; PANEL_COLUMNS]; PANEL_ROWS] {
        let mut sums = [[0i32; PANEL_COLUMNS]; PANEL_ROWS];
        for (row, sums) in sums.iter_mut().enumerate() {
            for (rows, columns) in rows.iter().zip(columns) {
                for (sum, column) in sums.iter_mut().zip(&columns.0) {
                    let product = |i: usize| i32::from(rows[row][i]) * i32::from(column[i]);
                    *sum = sum.wrapping_add(product(0).wrapping_add(product(1)));
                }
            }
        }
        sums
    }

    /// The dot product, wrapped, over the length of the shorter.
    #[inline(always)]
    fn dot(self, a: &[i16], b: &[i16]) -> i32 {
        a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).fold(0, i32::wrapping_add)
    }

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

    /// The same for the larger set of a long row. Every member is kept, but which other words are
    /// depends on the instruction set.
    #[inline(always)]
    fn keep_members(self, words: &[u32], marks: &Marks, kept: &mut [u32]) -> usize {
        marks.keep(words, kept)
    }

    /// The mask of the codes that are in `filter`, and of some others.
    #[inline(always)]
    fn filtered(self, codes: &[u16; CODES], filter: &CodeFilter) -> u32 {
        codes.iter().rfold(0, |mask, &code| mask << 1 | u32::from(filter.may_hold(code)))
    }

    /// Copies the codes in `mask` to the start of `kept`, and may overwrite the rest of it.
    #[inline(always)]
    fn compress(self, codes: &[u16; CODES], mask: u32, kept: &mut [u16; CODES]) {
        kept.iter_mut()
            .zip(ones(mask.into()))
            .for_each(|(kept, place)| *kept = codes[place % CODES]);
    }

    /// [`subsequence_step`] on four states, which are given limb by limb. `N` is 1, or even.
    /// Each carry is 0 or 1.
    #[inline(always)]
    fn four_subsequence_steps<const N: usize>(
        self,
        states: &mut [[u64; 4]; N],
        masks: [&[u64; N]; 4],
        carries: &mut [u64; 4],
    ) {
        for (side, mask) in masks.into_iter().enumerate() {
            let mut state = states.map(|limbs| limbs[side]);
            carries[side] = subsequence_step(&mut state, mask, carries[side] != 0).into();
            states.iter_mut().zip(state).for_each(|(limbs, limb)| limbs[side] = limb);
        }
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
