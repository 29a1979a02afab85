//! Finds a row's best cosines from a bound in one byte, and scores few columns exactly.
//!
//! A cosine is a sum over the row's words, divided by the column's norm. The sum is scaled so that
//! a column with one of the tile's largest norms needs 255 to reach the list's floor. What every
//! other column needs then follows from its norm, whatever the row.

use std::ops::Range;

use crate::simd::{Amounts, Simd};
use crate::similarity::Corpus;
use crate::similarity::bags::{Bags, MANY};
use crate::similarity::batch::Rows;
use crate::similarity::columns::{Columns, GROUP, PerColumn, zeroed};
use crate::similarity::list::{FIRST_FLOOR, List};
use crate::similarity::sweep::Sweep;
use crate::similarity::tally::{Entry, Gain};
use crate::similarity::tile::Tile;
use crate::similarity::weights::{COSINE_ONE, FINE_ONE, cosine_value};

/// How far a quantised cosine may lie above the true one, with room for rounding in `f32`.
const MARGIN: f64 = 0.00105;

/// The share of a tile's columns whose norms are within the scale. The rest need 255.
const WITHIN_SCALE: f64 = 0.97;

/// Under this floor, every column that shares a word is scored.
const LOWEST_FLOOR: f64 = 0.001;

/// The bits of fraction in [`Word::unit`], and in each of [`Word::weights`].
const UNIT_FRACTION: u32 = 8;
const WEIGHT_FRACTION: u32 = 12;

/// A tile's unit vectors, and what each column's sum must reach.
pub(in crate::similarity) struct Weights {
    /// On the fine scale, beside the words of the tile's [`Bags`].
    values: Vec<u32>,
    /// The norm that needs 255.
    norm: f64,
    /// At least 1.
    needs: Box<PerColumn<u8>>,
}

impl Weights {
    pub fn new(corpus: &Corpus, bags: &Bags, columns: &Columns) -> Self {
        let mut values = Vec::with_capacity(bags.terms());
        let weigh = |(index, report)| {
            let vector = corpus.vector_from(report, bags.get(index));
            values.extend(vector.terms.iter().map(|term| term.weight));
            vector.norm
        };
        let norms: Vec<f64> = columns.span.clone().enumerate().map(weigh).collect();
        let place = (norms.len() as f64 * WITHIN_SCALE) as usize;
        let norm = norms.clone().select_nth_unstable_by(place, f64::total_cmp).1.max(1.0);
        let mut needs = zeroed();
        for (need, report) in needs.0.iter_mut().zip(&columns.reports) {
            *need = ((norms[(report - columns.span.start) as usize] / norm * 255.0) as u8).max(1);
        }
        Self { values, norm, needs }
    }
}

/// A word of the row, scaled for one tile.
#[derive(Clone, Copy)]
pub(in crate::similarity) struct Word {
    /// What a column gains from having the word once; under 256.
    unit: u32,
    /// The weight of each count that a dense row can hold.
    weights: [u32; size_of::<Amounts>()],
}

impl Gain for Word {
    #[inline(always)]
    fn by_count(self) -> [Amounts; 1] {
        let mut amounts = Amounts::default();
        for (amount, weight) in amounts.iter_mut().zip(self.weights) {
            *amount = up(self.unit * weight, UNIT_FRACTION + WEIGHT_FRACTION).min(255) as u8;
        }
        [amounts]
    }

    #[inline(always)]
    fn by_entry(self, entry: Entry) -> [u32; 1] {
        let unknown = if entry.count() == MANY.into() { 255 } else { 0 };
        [up(self.unit * entry.weight(), UNIT_FRACTION + Entry::FRACTION) | unknown]
    }
}

/// Drops bits of fraction, rounding up.
#[inline(always)]
fn up(number: u32, bits: u32) -> u32 {
    (number + ((1 << bits) - 1)) >> bits
}

/// One batch's state.
pub(in crate::similarity) struct Bounded {
    /// Each row's words in turn: the word's weight in the row's unit vector, times its idf.
    factors: Vec<f32>,
    /// Where each row's are.
    starts: Vec<usize>,
    count_weights: [u32; size_of::<Amounts>()],
    sweep: Sweep,
    /// The needs for a floor under that of the scale.
    lowered: Box<PerColumn<u8>>,
    /// By word, the weights of the row in hand. All zero between rows.
    spread: Vec<u32>,
}

/// A report's distinct words, and their weights.
#[inline(always)]
fn terms<'a>(corpus: &Corpus, tile: &'a Tile, report: u32) -> (&'a [u32], &'a [u32]) {
    let (bags, index) = (tile.bags(corpus), (report - tile.columns.span.start) as usize);
    let place: Range<usize> = bags.place(index);
    (bags.get(index).words, &tile.weights(corpus).values[place])
}

impl Bounded {
    pub fn new(rows: &Rows<'_>) -> Self {
        let (corpus, mut factors, mut starts) = (rows.corpus, Vec::new(), Vec::new());
        for row in rows.range.clone() {
            starts.push(factors.len());
            let (words, weights) = terms(corpus, rows.home(row), row);
            factors.extend(words.iter().zip(weights).map(|(&word, &weight)| {
                (f64::from(weight) / f64::from(FINE_ONE) * corpus.idf(word)) as f32
            }));
        }
        let count_weights = std::array::from_fn(|count| {
            let weight = corpus.weighting().of_count(count as u32);
            (weight * f64::from(1 << WEIGHT_FRACTION)).ceil() as u32
        });
        Self {
            factors,
            starts,
            count_weights,
            sweep: Sweep::new(),
            lowered: zeroed(),
            spread: vec![0; corpus.vocabulary()],
        }
    }

    /// What each word of the row at `index` in the batch adds to the sums for `tile`.
    #[inline(always)]
    pub fn gains(
        &self,
        corpus: &Corpus,
        tile: &Tile,
        index: usize,
        list: &List,
    ) -> impl Fn(usize) -> Word {
        let scale = f64::from(255 << UNIT_FRACTION) / (top(list) * tile.weights(corpus).norm);
        let (factors, scale) = (&self.factors[self.starts[index]..], scale as f32);
        #[inline(always)]
        move |place| {
            let unit = (factors[place] * scale).min((255 << UNIT_FRACTION) as f32) as u32 + 1;
            Word { unit, weights: self.count_weights }
        }
    }

    /// Offers `list` every column that could enter it, and spoils `sums`, which are those of
    /// [`gains`](Self::gains) for the list as it is.
    pub fn offer(
        &mut self,
        simd: impl Simd,
        rows: &Rows<'_>,
        tile: &Tile,
        sums: &mut [u8],
        list: &mut List,
    ) {
        let (corpus, columns, top) = (rows.corpus, &tile.columns, top(list));
        let (words, weights) = terms(corpus, rows.home(list.row), list.row);
        let (sweep, lowered, spread) = (&mut self.sweep, &mut self.lowered.0, &mut self.spread);
        let mut is_spread = false;
        simd.vectorize(
            #[inline(always)]
            || {
                columns.blank(sums, list.row, list.against);
                let mut next = list.next_floor(None);
                while let Some(floor) = next {
                    let share = ((floor.max(list.floor()) - MARGIN) / top * 256.0) as u16;
                    let mut needs = &tile.weights(corpus).needs.0;
                    if share < 256 {
                        for (lowered, &need) in lowered.iter_mut().zip(needs) {
                            *lowered = (((u16::from(need) * share) >> 8) as u8).max(1);
                        }
                        needs = lowered;
                    }
                    let groups = sums.as_chunks::<GROUP>().0.iter().zip(needs.as_chunks().0);
                    let masks = groups.map(
                        #[inline(always)]
                        |(sums, needs)| simd.bytes_at_least(sums, needs),
                    );
                    let picked = sweep.pick(columns, masks);
                    if !picked.is_empty() && !std::mem::replace(&mut is_spread, true) {
                        list.prefetch(simd);
                        for (&word, &weight) in words.iter().zip(weights) {
                            spread[word as usize] = weight;
                        }
                    }
                    verify(simd, corpus, tile, picked, sums, spread, list);
                    next = list.next_floor(next);
                }
            },
        );
        if is_spread {
            words.iter().for_each(|&word| spread[word as usize] = 0);
        }
    }
}

/// The cosine that the sums for `list` are scaled to.
#[inline(always)]
fn top(list: &List) -> f64 {
    let floor = if list.is_cold() { FIRST_FLOOR } else { list.floor().min(1.0) };
    (floor - MARGIN).max(LOWEST_FLOOR)
}

/// Offers `list` each of the `picked` columns, and zeroes their sums.
#[inline(always)]
fn verify(
    simd: impl Simd,
    corpus: &Corpus,
    tile: &Tile,
    picked: &[u32],
    sums: &mut [u8],
    spread: &[u32],
    list: &mut List,
) {
    const AT_ONCE: usize = 16;
    let columns = &tile.columns;
    for picked in picked.chunks(AT_ONCE) {
        // Looked up ahead, so that their cache misses overlap.
        let mut found = [(&[][..], &[][..]); AT_ONCE];
        for (found, &column) in found.iter_mut().zip(picked) {
            *found = terms(corpus, tile, columns.reports[column as usize]);
            for line in 0..3 {
                simd.prefetch(found.0.as_ptr().wrapping_add(16 * line));
                simd.prefetch(found.1.as_ptr().wrapping_add(16 * line));
            }
        }
        for (&column, (words, weights)) in picked.iter().zip(found) {
            let column = column as usize;
            sums[column] = 0;
            // Among many equal reports, only the earliest are worth scoring.
            if list.admits(COSINE_ONE, columns.get(column)) {
                let product = |(&word, &weight): (&u32, &u32)| {
                    u64::from(spread[word as usize]) * u64::from(weight)
                };
                let value = cosine_value(words.iter().zip(weights).map(product).sum());
                list.offer(value, columns.get(column));
            }
        }
    }
}
