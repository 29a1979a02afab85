//! A tile's unit vectors, packed so that a candidate takes few cache lines.

use crate::simd::Simd;
use crate::similarity::bags::Bags;
use crate::similarity::columns::Columns;
use crate::similarity::weights::{FINE_BITS, Vector, cosine_value};

/// Words below this can share 32 bits with a coarse weight.
const NARROW_WORDS: usize = 1 << 16;

/// Where a report's terms are.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    start: usize,
    /// So many come first, and are a word above its coarse weight.
    narrow: u32,
    /// The rest are a fine weight, whose word is in the tile's [`Bags`].
    wide: u32,
}

pub(super) struct Terms {
    /// Beside the words of the tile's [`Bags`].
    values: Vec<u32>,
    /// In the order of the reports.
    places: Vec<Place>,
}

impl Terms {
    pub fn new(bags: &Bags, vectors: impl Iterator<Item = Vector>) -> Self {
        let mut values = Vec::with_capacity(bags.words().len());
        let place = |Vector { terms, fine, .. }| {
            let count = terms.partition_point(|term| !fine && (term.word as usize) < NARROW_WORDS);
            let (start, (narrow, wide)) = (values.len(), terms.split_at(count));
            values.extend(narrow.iter().map(|term| term.word << 16 | term.weight >> FINE_BITS));
            values.extend(wide.iter().map(|term| term.weight));
            Place { start, narrow: narrow.len() as u32, wide: wide.len() as u32 }
        };
        let places = vectors.map(place).collect();
        Self { values, places }
    }

    #[inline(always)]
    pub fn place(&self, columns: &Columns, report: u32) -> Place {
        self.places[(report - columns.span.start) as usize]
    }

    #[inline(always)]
    fn parts<'a>(&'a self, bags: &'a Bags, place: Place) -> [&'a [u32]; 3] {
        let (middle, wide) = (place.start + place.narrow as usize, place.wide as usize);
        let narrow = &self.values[place.start..middle];
        [narrow, &bags.words()[middle..][..wide], &self.values[middle..][..wide]]
    }

    /// Each word with its weight on the fine scale.
    #[inline(always)]
    pub fn get<'a>(&'a self, bags: &'a Bags, place: Place) -> impl Iterator<Item = (u32, u32)> {
        let [narrow, words, weights] = self.parts(bags, place);
        let narrow = narrow.iter().map(|&term| (term >> 16, (term & 0xffff) << FINE_BITS));
        narrow.chain(words.iter().copied().zip(weights.iter().copied()))
    }

    #[inline(always)]
    pub fn prefetch(&self, simd: impl Simd, bags: &Bags, place: Place) {
        for line in 0..4 {
            simd.prefetch(self.values.as_ptr().wrapping_add(place.start + 16 * line));
        }
        if place.wide > 0 {
            simd.prefetch(bags.words().as_ptr().wrapping_add(place.start + place.narrow as usize));
        }
    }

    /// The value of a report's cosine with the row in `spread`.
    #[inline(always)]
    pub fn cosine(&self, bags: &Bags, place: Place, spread: &Spread) -> u32 {
        let [narrow, words, weights] = self.parts(bags, place);
        let product = |weight: u32, other: u32| u64::from(weight) * u64::from(other);
        let near = &spread.0[..NARROW_WORDS];
        let narrow = narrow.iter().map(|&term| product(near[term as usize >> 16], term & 0xffff));
        let wide =
            words.iter().zip(weights).map(|(&word, &it)| product(spread.0[word as usize], it));
        cosine_value((narrow.sum::<u64>() << FINE_BITS) + wide.sum::<u64>())
    }
}

/// By word, the fine weights of one row.
pub(super) struct Spread(Vec<u32>);

impl Spread {
    pub fn new(vocabulary: usize) -> Self {
        Self(vec![0; vocabulary.max(NARROW_WORDS)])
    }

    #[inline(always)]
    pub fn set(&mut self, terms: impl Iterator<Item = (u32, u32)>) {
        let weights = &mut self.0[..];
        terms.for_each(|(word, weight)| weights[word as usize] = weight);
    }
}
