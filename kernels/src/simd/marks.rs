//! A set of words that is large enough for a long row.

use super::WordFilter;

/// Unlike a row's masks, so many stay in cache.
const FLAGS: usize = 8192;

/// Words by their remainders, so with a few false members, in two forms.
pub(crate) struct Marks {
    /// 1 for a member: the quickest to test for one word.
    flags: [u8; FLAGS],
    /// Word `w` is bit `w % 4096`. AVX-512 holds it all in registers.
    pub(super) bits: [WordFilter; 4],
}

impl Marks {
    pub fn new() -> Self {
        Self { flags: [0; FLAGS], bits: [WordFilter::default(); 4] }
    }

    /// Replaces the members, which are `before`, by `words`.
    pub fn replace(&mut self, before: &[u32], words: &[u32]) {
        before.iter().for_each(|&word| self.flags[word as usize % FLAGS] = 0);
        let bits = self.bits.as_flattened_mut();
        bits.fill(0);
        for &word in words {
            self.flags[word as usize % FLAGS] = 1;
            bits[word as usize / 32 % bits.len()] |= 1 << (word % 32);
        }
    }

    /// [`Simd::keep_members`](super::Simd::keep_members), a word at a time.
    #[inline(always)]
    pub(super) fn keep(&self, words: &[u32], kept: &mut [u32]) -> usize {
        let (eights, rest) = words.as_chunks::<8>();
        let mut count = 0;
        for eight in eights {
            let (places, mut new) = (&mut kept[count..count + 8], 0);
            for &word in eight {
                places[new % 8] = word;
                new += usize::from(self.flags[word as usize % FLAGS]);
            }
            count += new;
        }
        for &word in rest {
            kept[count] = word;
            count += usize::from(self.flags[word as usize % FLAGS]);
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::Isa;
    use crate::simd::{KEEP_SLACK, Kernel, Simd, dispatch};

    struct Keep<'a>(&'a Marks, &'a [u32]);

    impl Kernel for Keep<'_> {
        type Output = Vec<u32>;

        fn run(self, simd: impl Simd) -> Vec<u32> {
            let Self(marks, words) = self;
            let mut kept = vec![0; words.len() + KEEP_SLACK];
            let count = simd.keep_members(words, marks, &mut kept);
            kept[..count].to_vec()
        }
    }

    #[test]
    fn members_are_kept_in_order_and_others_only_if_they_share_a_remainder() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let (mut marks, mut row) = (Marks::new(), Vec::new());
        for length in 0..200 {
            let new: Vec<u32> = (0..600).map(|_| random.random_range(0..100_000)).collect();
            marks.replace(&std::mem::replace(&mut row, new), &row);
            let word = |_| match random.random() {
                true => row[random.random_range(0..row.len())],
                false => random.random_range(0..100_000),
            };
            let words: Vec<u32> = (0..length).map(word).collect();
            let members =
                |words: &[u32]| Vec::from_iter(words.iter().copied().filter(|it| row.contains(it)));
            for isa in Isa::available() {
                let kept = dispatch(isa, Keep(&marks, &words));
                assert_eq!(members(&kept), members(&words), "{isa}");
                let is_near = |word: &u32| row.iter().any(|own| own % 4096 == word % 4096);
                assert!(kept.iter().all(is_near), "{isa}");
            }
        }
    }
}
