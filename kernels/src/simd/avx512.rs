//! AVX-512 F, BW, DQ and VL, which every AVX-512 server since Skylake has.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;

use super::{
    Aligned, Amounts, CODES, COUNT_ROWS, CodeFilter, Interleaved, KEEP_SLACK, Marks, PANEL_COLUMNS,
    PANEL_ROWS, Simd, WordFilter,
};

/// Made only by `dispatch`, from an `Isa`, which exists only where the CPU has it.
#[derive(Clone, Copy)]
pub(super) struct Avx512;

impl Avx512 {
    /// [`Simd::keep_marked`] for `N` filters end to end.
    #[inline(always)]
    fn keep<const N: usize>(
        self,
        words: &[u32],
        filters: &[WordFilter; N],
        kept: &mut [u32],
    ) -> usize {
        const { assert!(N.is_power_of_two()) };
        assert!(kept.len() >= words.len() + KEEP_SLACK);
        let (filters, mut count) = (*filters, 0);
        // SAFETY: `self` proves the features, and any bytes are valid vectors. The masked load
        // touches only `part`. `count` never passes `words.len()`, so by the assertion each store
        // of 16 words ends inside `kept`.
        unsafe {
            for part in words.chunks(16) {
                let present = _bzhi_u32(u32::MAX, part.len() as u32) as u16;
                let part = _mm512_maskz_loadu_epi32(present, part.as_ptr().cast());
                let mut bits = [_mm512_srli_epi32::<5>(part); N];
                for (bits, &filter) in bits.iter_mut().zip(&filters) {
                    let [low, high] = transmute::<WordFilter, [__m512i; 2]>(filter);
                    *bits = _mm512_permutex2var_epi32(low, *bits, high);
                }
                // Each further bit of a word halves the filters that it may be in.
                for half in (0..N.ilog2()).rev().map(|bit| 1 << bit) {
                    let upper = _mm512_test_epi32_mask(part, _mm512_set1_epi32(1024 * half as i32));
                    for low in 0..half {
                        bits[low] = _mm512_mask_blend_epi32(upper, bits[low], bits[low + half]);
                    }
                }
                let marked = _mm512_mask_test_epi32_mask(
                    present,
                    _mm512_rorv_epi32(bits[0], part),
                    _mm512_set1_epi32(1),
                );
                // Compressing straight to memory is microcoded on AMD.
                let packed = _mm512_mask_compress_epi32(part, marked, part);
                _mm512_storeu_si512(kept.as_mut_ptr().add(count).cast(), packed);
                count += marked.count_ones() as usize;
            }
        }
        count
    }
}

impl Simd for Avx512 {
    const LANES: usize = 8;

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,popcnt,lzcnt")]
        #[inline(never)]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `self` proves that the CPU has these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn bytes_at_least(self, bytes: &[u8; 64], floors: &[u8; 64]) -> u64 {
        // SAFETY: `self` proves the features, and the loads cover exactly the arrays.
        unsafe {
            _mm512_cmpge_epu8_mask(
                _mm512_loadu_si512(bytes.as_ptr().cast()),
                _mm512_loadu_si512(floors.as_ptr().cast()),
            )
        }
    }

    #[inline(always)]
    fn at_least(self, values: &[u32; 64], floor: u32) -> u64 {
        let mut mask = 0;
        for (index, part) in values.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: `self` proves the features, and the load covers exactly `part`.
            let bits = unsafe {
                _mm512_cmpge_epu32_mask(
                    _mm512_loadu_si512(part.as_ptr().cast()),
                    _mm512_set1_epi32(floor as i32),
                )
            };
            mask |= u64::from(bits) << (16 * index);
        }
        mask
    }

    #[inline(always)]
    fn zeros(self, values: &[u32; 16]) -> u16 {
        // SAFETY: `self` proves the features, and the load covers exactly `values`.
        unsafe {
            let values = _mm512_loadu_si512(values.as_ptr().cast());
            _mm512_testn_epi32_mask(values, values)
        }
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
            // Before any store, or the compiler would load them again for each sum.
            let rows = rows.map(|&row| transmute::<[u8; 64], __m512i>(row));
            for (number, sums) in sums.into_iter().enumerate() {
                let [mut low, mut high] = transmute::<[u8; 128], [__m512i; 2]>(*sums);
                for (counts, amounts) in rows.into_iter().zip(amounts) {
                    let table = _mm512_set1_epi64(i64::from_le_bytes(amounts[number]));
                    // A shuffle ignores bits 4 to 6, and bits 3 and 7 are clear.
                    let upper = _mm512_srli_epi16::<4>(counts);
                    low = _mm512_adds_epu8(low, _mm512_shuffle_epi8(table, counts));
                    high = _mm512_adds_epu8(high, _mm512_shuffle_epi8(table, upper));
                }
                *sums = transmute::<[__m512i; 2], [u8; 128]>([low, high]);
            }
        }
    }

    #[inline(always)]
    fn add_products(self, sums: &mut [u32; 64], rows: [&[i16; 64]; 2], weights: [i16; 2]) {
        // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
        unsafe {
            let weights = _mm512_set1_epi32(transmute::<[i16; 2], i32>(weights));
            let a = transmute::<[i16; 64], [__m512i; 2]>(*rows[0]);
            let b = transmute::<[i16; 64], [__m512i; 2]>(*rows[1]);
            let [mut low, mut high] = transmute::<[u32; 64], [[__m512i; 2]; 2]>(*sums);
            for i in 0..2 {
                low[i] = _mm512_add_epi32(
                    low[i],
                    _mm512_madd_epi16(_mm512_unpacklo_epi16(a[i], b[i]), weights),
                );
                high[i] = _mm512_add_epi32(
                    high[i],
                    _mm512_madd_epi16(_mm512_unpackhi_epi16(a[i], b[i]), weights),
                );
            }
            *sums = transmute::<[[__m512i; 2]; 2], [u32; 64]>([low, high]);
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
            let mut sums = [_mm512_setzero_si512(); PANEL_ROWS];
            for (rows, columns) in rows.iter().zip(columns) {
                let columns = transmute::<Interleaved<PANEL_COLUMNS>, __m512i>(columns.0);
                for (sum, &row) in sums.iter_mut().zip(rows) {
                    let row = _mm512_set1_epi32(transmute::<[i16; 2], i32>(row));
                    *sum = _mm512_add_epi32(*sum, _mm512_madd_epi16(columns, row));
                }
            }
            transmute::<[__m512i; PANEL_ROWS], [[i32; PANEL_COLUMNS]; PANEL_ROWS]>(sums)
        }
    }

    #[inline(always)]
    fn dot(self, a: &[i16], b: &[i16]) -> i32 {
        super::avx2::Avx2.dot(a, b)
    }

    #[inline(always)]
    fn filtered(self, codes: &[u16; CODES], filter: &CodeFilter) -> u32 {
        let mut mask = u32::MAX;
        // SAFETY: `self` proves the features, and any bytes are valid vectors.
        unsafe {
            let codes = transmute::<[u16; CODES], __m512i>(*codes);
            let bits = transmute::<[u16; CODES], __m512i>(from_fn(|lane| 1 << (lane % 16)));
            for (table, factor) in filter.0.into_iter().zip(CodeFilter::FACTORS) {
                let table = _mm512_zextsi256_si512(transmute::<[[u8; 16]; 2], __m256i>(table));
                let products = _mm512_mullo_epi16(codes, _mm512_set1_epi16(factor as i16));
                mask = _mm512_mask_test_epi16_mask(
                    mask,
                    _mm512_permutexvar_epi16(_mm512_srli_epi16::<12>(products), table),
                    _mm512_permutexvar_epi16(_mm512_srli_epi16::<8>(products), bits),
                );
            }
        }
        mask
    }

    #[inline(always)]
    fn compress(self, codes: &[u16; CODES], mask: u32, kept: &mut [u16; CODES]) {
        let mut count = 0;
        // By way of 32-bit lanes, since the first CPUs with AVX-512 compress no narrower ones.
        for (&half, mask) in codes.as_chunks().0.iter().zip([mask as u16, (mask >> 16) as u16]) {
            // SAFETY: `self` proves the features, and any bytes are valid vectors and integers.
            let half = unsafe {
                let wide = _mm512_cvtepu16_epi32(transmute::<[u16; 16], __m256i>(half));
                let packed = _mm512_mask_compress_epi32(wide, mask, wide);
                transmute::<__m256i, [u16; 16]>(_mm512_cvtepi32_epi16(packed))
            };
            kept[count..][..16].copy_from_slice(&half);
            count += mask.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn keep_marked(self, words: &[u32], filter: &WordFilter, kept: &mut [u32]) -> usize {
        self.keep(words, std::array::from_ref(filter), kept)
    }

    #[inline(always)]
    fn keep_members(self, words: &[u32], marks: &Marks, kept: &mut [u32]) -> usize {
        self.keep(words, &marks.bits, kept)
    }

    #[inline(always)]
    fn four_subsequence_steps<const N: usize>(
        self,
        states: &mut [[u64; 4]; N],
        masks: [&[u64; N]; 4],
        carries: &mut [u64; 4],
    ) {
        super::avx2::Avx2.four_subsequence_steps(states, masks, carries);
    }

    #[inline(always)]
    fn common_prefix(self, a: &[u32], b: &[u32]) -> usize {
        let (shorter, mut count) = (a.len().min(b.len()), 0);
        loop {
            // SAFETY: `self` proves the features. `count` never passes `shorter`, and the masked
            // loads touch only the words from there up to `shorter`.
            let equal = unsafe {
                let present = _bzhi_u32(u32::MAX, (shorter - count).min(16) as u32) as u16;
                let a = _mm512_maskz_loadu_epi32(present, a.as_ptr().add(count).cast());
                let b = _mm512_maskz_loadu_epi32(present, b.as_ptr().add(count).cast());
                _mm512_mask_cmpeq_epi32_mask(present, a, b)
            };
            count += equal.trailing_ones() as usize;
            if equal != u16::MAX {
                return count;
            }
        }
    }

    #[inline(always)]
    fn prefetch<T>(self, place: *const T) {
        super::avx2::prefetch(place);
    }
}
