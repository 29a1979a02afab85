//! AVX2, with the bit instructions that came with it.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::portable::Portable;
use super::{
    Aligned, Amounts, CODES, COUNT_ROWS, CodeFilter, Interleaved, KEEP_SLACK, PANEL_COLUMNS,
    PANEL_ROWS, Simd, WordFilter,
};

/// Made only by `dispatch`, from an `Isa`, which exists only where the CPU has it, and by AVX-512,
/// which includes it.
#[derive(Clone, Copy)]
pub(super) struct Avx2;

/// For each mask of eight lanes, the positions of its bits, one to a byte.
static POSITIONS: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1usize;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// The same as a byte shuffle of 16-bit lanes.
static PAIRS: Aligned<[[u16; 8]; 256]> = {
    let mut table = [[0; 8]; 256];
    let mut cell = 0;
    while cell < 8 * 256 {
        let position = POSITIONS[cell / 8].to_le_bytes()[cell % 8];
        table[cell / 8][cell % 8] = u16::from_le_bytes([2 * position, 2 * position + 1]);
        cell += 1;
    }
    Aligned(table)
};

#[inline(always)]
pub(super) fn prefetch<T>(place: *const T) {
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(place.cast()) }
}

impl Avx2 {
    /// The mask of the lanes whose top bit is set.
    #[inline(always)]
    fn signs(self, lanes: __m256i) -> u8 {
        // SAFETY: `self` proves the features.
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(lanes)) as u8 }
    }

    #[inline(always)]
    fn load(self, values: &[u32; 8]) -> __m256i {
        // SAFETY: `self` proves the features, and the load covers exactly `values`.
        unsafe { _mm256_loadu_si256(values.as_ptr().cast()) }
    }
}

impl Simd for Avx2 {
    const LANES: usize = 4;

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,lzcnt")]
        #[inline(never)]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn bytes_at_least(self, bytes: &[u8; 64], floors: &[u8; 64]) -> u64 {
        let mut mask = 0;
        let parts = bytes.as_chunks::<32>().0.iter().zip(floors.as_chunks::<32>().0);
        for (index, (part, floors)) in parts.enumerate() {
            // SAFETY: `self` proves the features, and the loads cover exactly the arrays.
            let bits = unsafe {
                let part = _mm256_loadu_si256(part.as_ptr().cast());
                let raised = _mm256_max_epu8(part, _mm256_loadu_si256(floors.as_ptr().cast()));
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(raised, part))
            };
            mask |= u64::from(bits as u32) << (32 * index);
        }
        mask
    }

    #[inline(always)]
    fn at_least(self, values: &[u32; 64], floor: u32) -> u64 {
        let mut mask = 0;
        for (index, part) in values.as_chunks::<8>().0.iter().enumerate() {
            let part = self.load(part);
            // SAFETY: `self` proves the features.
            let reached = unsafe {
                _mm256_cmpeq_epi32(_mm256_max_epu32(part, _mm256_set1_epi32(floor as i32)), part)
            };
            mask |= u64::from(self.signs(reached)) << (8 * index);
        }
        mask
    }

    #[inline(always)]
    fn zeros(self, values: &[u32; 16]) -> u16 {
        let mut mask = 0;
        for (index, part) in values.as_chunks::<8>().0.iter().enumerate() {
            // SAFETY: `self` proves the features.
            let zero = unsafe { _mm256_cmpeq_epi32(self.load(part), _mm256_setzero_si256()) };
            mask |= u16::from(self.signs(zero)) << (8 * index);
        }
        mask
    }

    #[inline(always)]
    fn add_amounts<const S: usize>(
        self,
        sums: [&mut [u8; 128]; S],
        rows: [&[u8; 64]; COUNT_ROWS],
        amounts: &[[Amounts; S]; COUNT_ROWS],
    ) {
        // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
        unsafe {
            // A vector of each row at a time, or else they would not all stay in registers.
            let mut sums = sums.map(|sums| sums.as_chunks_mut::<32>().0);
            for half in 0..2 {
                let mut counts = [_mm256_setzero_si256(); COUNT_ROWS];
                for (counts, row) in counts.iter_mut().zip(rows) {
                    *counts = transmute::<[u8; 32], __m256i>(row.as_chunks().0[half]);
                }
                for place in [half, half + 2] {
                    for (number, sums) in sums.iter_mut().enumerate() {
                        let mut sum = transmute::<[u8; 32], __m256i>(sums[place]);
                        for (&counts, amounts) in counts.iter().zip(amounts) {
                            // A shuffle ignores bits 4 to 6, and bits 3 and 7 are clear.
                            let table = _mm256_set1_epi64x(i64::from_le_bytes(amounts[number]));
                            sum = _mm256_adds_epu8(sum, _mm256_shuffle_epi8(table, counts));
                        }
                        sums[place] = transmute::<__m256i, [u8; 32]>(sum);
                    }
                    for counts in &mut counts {
                        *counts = _mm256_srli_epi16::<4>(*counts);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_products(self, sums: &mut [u32; 64], rows: [&[i16; 64]; 2], weights: [i16; 2]) {
        // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
        unsafe {
            let weights = _mm256_set1_epi32(transmute::<[i16; 2], i32>(weights));
            let a = transmute::<[i16; 64], [__m256i; 4]>(*rows[0]);
            let b = transmute::<[i16; 64], [__m256i; 4]>(*rows[1]);
            let [mut low, mut high] = transmute::<[u32; 64], [[__m256i; 4]; 2]>(*sums);
            for i in 0..4 {
                low[i] = _mm256_add_epi32(
                    low[i],
                    _mm256_madd_epi16(_mm256_unpacklo_epi16(a[i], b[i]), weights),
                );
                high[i] = _mm256_add_epi32(
                    high[i],
                    _mm256_madd_epi16(_mm256_unpackhi_epi16(a[i], b[i]), weights),
                );
            }
            *sums = transmute::<[[__m256i; 4]; 2], [u32; 64]>([low, high]);
        }
    }

    #[inline(always)]
    fn panel_products(
        self,
        rows: &[Interleaved<PANEL_ROWS>],
        columns: &[Aligned<Interleaved<PANEL_COLUMNS>>],
    ) -> [[i32; PANEL_COLUMNS]; PANEL_ROWS] {
        // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
        unsafe {
            let mut sums = [[_mm256_setzero_si256(); 2]; PANEL_ROWS];
            for (rows, columns) in rows.iter().zip(columns) {
                let halves = transmute::<Interleaved<PANEL_COLUMNS>, [__m256i; 2]>(columns.0);
                for (sums, &row) in sums.iter_mut().zip(rows) {
                    let row = _mm256_set1_epi32(transmute::<[i16; 2], i32>(row));
                    for (sum, half) in sums.iter_mut().zip(halves) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(half, row));
                    }
                }
            }
            transmute::<[[__m256i; 2]; PANEL_ROWS], [[i32; PANEL_COLUMNS]; PANEL_ROWS]>(sums)
        }
    }

    #[inline(always)]
    fn dot(self, a: &[i16], b: &[i16]) -> i32 {
        let whole = a.len().min(b.len()) / 16 * 16;
        // SAFETY: `self` proves the features, and any 32 bytes are a vector.
        let sum = unsafe {
            let mut sums = _mm256_setzero_si256();
            for (&a, &b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
                let [a, b] = transmute::<[[i16; 16]; 2], [__m256i; 2]>([a, b]);
                sums = _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
            }
            let [low, high] = transmute::<__m256i, [__m128i; 2]>(sums);
            let four = _mm_add_epi32(low, high);
            let two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
            _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_srli_epi64::<32>(two)))
        };
        sum.wrapping_add(Portable.dot(&a[whole..], &b[whole..]))
    }

    #[inline(always)]
    fn keep_marked(self, words: &[u32], filter: &WordFilter, kept: &mut [u32]) -> usize {
        assert!(kept.len() >= words.len() + KEEP_SLACK);
        let quarters = filter.as_chunks::<8>().0;
        let mut count = 0;
        // SAFETY: `self` proves the features. The masked load touches only `part`. `count` never
        // passes `words.len()`, so by the assertion each store of 8 words ends inside `kept`.
        unsafe {
            for part in words.chunks(8) {
                let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
                let present = _mm256_cmpgt_epi32(_mm256_set1_epi32(part.len() as i32), lanes);
                let part = _mm256_maskload_epi32(part.as_ptr().cast(), present);
                let index = _mm256_srli_epi32::<5>(part);
                let mut found = [_mm256_setzero_ps(); 4];
                for (found, quarter) in found.iter_mut().zip(quarters) {
                    *found =
                        _mm256_castsi256_ps(_mm256_permutevar8x32_epi32(self.load(quarter), index));
                }
                let odd = _mm256_castsi256_ps(_mm256_slli_epi32::<23>(part));
                let upper = _mm256_castsi256_ps(_mm256_slli_epi32::<22>(part));
                let (low, high) = (
                    _mm256_blendv_ps(found[0], found[1], odd),
                    _mm256_blendv_ps(found[2], found[3], odd),
                );
                let bits = _mm256_castps_si256(_mm256_blendv_ps(low, high, upper));
                let to_top = _mm256_andnot_si256(part, _mm256_set1_epi32(31));
                let marked = self.signs(_mm256_and_si256(_mm256_sllv_epi32(bits, to_top), present));
                let order =
                    _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(POSITIONS[usize::from(marked)] as i64));
                _mm256_storeu_si256(
                    kept.as_mut_ptr().add(count).cast(),
                    _mm256_permutevar8x32_epi32(part, order),
                );
                count += marked.count_ones() as usize;
            }
        }
        count
    }

    #[inline(always)]
    fn filtered(self, codes: &[u16; CODES], filter: &CodeFilter) -> u32 {
        // SAFETY: `self` proves the features, and any bytes are valid vectors.
        unsafe {
            let bits = _mm256_set1_epi64x(i64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128]));
            // Packing interleaves its operands' halves, so they are interleaved here to undo that.
            let [a, b, c, d] = transmute::<[u16; CODES], [__m128i; 4]>(*codes);
            let (first, second) = (_mm256_set_m128i(c, a), _mm256_set_m128i(d, b));
            let mut lacking = _mm256_setzero_si256();
            for (table, factor) in filter.0.into_iter().zip(CodeFilter::FACTORS) {
                let factor = _mm256_set1_epi16(factor as i16);
                let bytes = _mm256_packus_epi16(
                    _mm256_srli_epi16::<8>(_mm256_mullo_epi16(first, factor)),
                    _mm256_srli_epi16::<8>(_mm256_mullo_epi16(second, factor)),
                );
                // Each half of a table is one shuffle's worth, and the top bit picks the half.
                let [low, high] = transmute::<[[u8; 16]; 2], [__m128i; 2]>(table);
                let byte = _mm256_and_si256(_mm256_srli_epi16::<3>(bytes), _mm256_set1_epi8(15));
                let found = _mm256_blendv_epi8(
                    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(low), byte),
                    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(high), byte),
                    bytes,
                );
                let bit = _mm256_and_si256(bytes, _mm256_set1_epi8(7));
                let lacks = _mm256_andnot_si256(found, _mm256_shuffle_epi8(bits, bit));
                lacking = _mm256_or_si256(lacking, lacks);
            }
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(lacking, _mm256_setzero_si256())) as u32
        }
    }

    #[inline(always)]
    fn compress(self, codes: &[u16; CODES], mask: u32, kept: &mut [u16; CODES]) {
        let mut count = 0;
        for (&eight, mask) in codes.as_chunks::<8>().0.iter().zip(mask.to_le_bytes()) {
            // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
            let eight = unsafe {
                let both = [eight, PAIRS.0[usize::from(mask)]];
                let [eight, order] = transmute::<[[u16; 8]; 2], [__m128i; 2]>(both);
                transmute::<__m128i, [u16; 8]>(_mm_shuffle_epi8(eight, order))
            };
            kept[count..][..8].copy_from_slice(&eight);
            count += mask.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn four_subsequence_steps<const N: usize>(
        self,
        states: &mut [[u64; 4]; N],
        masks: [&[u64; N]; 4],
        carries: &mut [u64; 4],
    ) {
        // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
        unsafe {
            let mut limbs = [transmute::<[u64; 4], __m256i>(masks.map(|mask| mask[0])); N];
            for (pair, limbs) in limbs.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                let [a, b, c, d] = masks.map(
                    #[inline(always)]
                    |mask| transmute::<[u64; 2], __m128i>(mask.as_chunks().0[pair]),
                );
                let (even, odd) = (_mm256_set_m128i(c, a), _mm256_set_m128i(d, b));
                *limbs = [_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd)];
            }
            let mut carry = transmute::<[u64; 4], __m256i>(*carries);
            for (state, mask) in states.iter_mut().zip(limbs) {
                let bits = transmute::<[u64; 4], __m256i>(*state);
                let matched = _mm256_and_si256(bits, mask);
                let sum = _mm256_add_epi64(_mm256_add_epi64(bits, carry), matched);
                carry = _mm256_srli_epi64::<63>(_mm256_or_si256(
                    matched,
                    _mm256_andnot_si256(sum, bits),
                ));
                *state = transmute::<__m256i, [u64; 4]>(_mm256_or_si256(
                    sum,
                    _mm256_andnot_si256(mask, bits),
                ));
            }
            *carries = transmute::<__m256i, [u64; 4]>(carry);
        }
    }

    #[inline(always)]
    fn common_prefix(self, a: &[u32], b: &[u32]) -> usize {
        let mut count = 0;
        for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
            // SAFETY: `self` proves the features.
            let equal = self.signs(unsafe { _mm256_cmpeq_epi32(self.load(a), self.load(b)) });
            if equal != u8::MAX {
                return count + equal.trailing_ones() as usize;
            }
            count += 8;
        }
        count + Portable.common_prefix(&a[count..], &b[count..])
    }

    #[inline(always)]
    fn prefetch<T>(self, place: *const T) {
        prefetch(place);
    }
}
