//! Finds a row's best cosines from a bound in one byte, and scores few columns exactly.
//!
//! A cosine is a sum over the row's words, divided by the column's norm. The sum is scaled so that
//! a column with one of the tile's largest norms needs 255 to reach the list's floor. What every
//! other column needs then follows from its norm, whatever the row.

use super::terms::{Place, Spread, Terms};
use crate::simd::{Amounts, Simd};
use crate::similarity::Corpus;
use crate::similarity::bags::{Bags, MANY};
use crate::similarity::batch::Rows;
use crate::similarity::columns::{Column, Columns, GROUP, PerColumn, zeroed};
use crate::similarity::list::List;
use crate::similarity::sweep::Sweep;
use crate::similarity::tally::{Entry, Gain};
use crate::similarity::tile::Tile;
use crate::similarity::weights::{COSINE_ONE, FINE_ONE};

/// How far a quantised cosine may lie above the true one, with room for rounding in `f32`.
const MARGIN: f64 = 0.00105;

/// The share of a tile's columns whose norms are within the scale. The rest need 255.
const WITHIN_SCALE: f64 = 0.97;

/// Under this floor, every column that shares a word is scored.
const LOWEST_FLOOR: f64 = 0.001;

/// How many candidates before its turn a candidate's terms are fetched.
const AHEAD: usize = 16;

/// The bits of fraction in [`Word::unit`], and in each of [`Word::weights`].
const UNIT_FRACTION: u32 = 8;
const WEIGHT_FRACTION: u32 = 12;

/// A tile's unit vectors, and what each column's sum must reach.
pub(in crate::similarity) struct Weights {
    terms: Terms,
    /// The norm that needs 255.
    norm: f64,
    /// At least 1.
    needs: Box<PerColumn<u8>>,
}

impl Weights {
    pub fn new(corpus: &Corpus, bags: &Bags, columns: &Columns) -> Self {
        let mut norms = Vec::with_capacity(columns.len());
        let vector = |(index, report)| corpus.vector_from(report, bags.get(index));
        let vectors = columns.span.clone().enumerate().map(vector);
        let terms = Terms::new(bags, vectors.inspect(|vector| norms.push(vector.norm)));
        let place = (norms.len() as f64 * WITHIN_SCALE) as usize;
        let norm = norms.clone().select_nth_unstable_by(place, f64::total_cmp).1.max(1.0);
        let mut needs = zeroed();
        for (need, report) in needs.0.iter_mut().zip(&columns.reports) {
            *need = ((norms[(report - columns.span.start) as usize] / norm * 255.0) as u8).max(1);
        }
        Self { terms, norm, needs }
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

#[derive(Clone, Copy)]
struct Candidate {
    report: u32,
    place: Place,
    /// The cosine that it cannot pass, as a multiple of the scale's top.
    most: f32,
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
    /// What the last sweep picked.
    picked: Vec<Candidate>,
    /// All zero between rows.
    spread: Spread,
}

/// A row's distinct words, and their weights.
#[inline(always)]
fn terms<'a>(rows: &Rows<'a>, row: u32) -> impl Iterator<Item = (u32, u32)> {
    let home = rows.home(row);
    let terms = &home.weights(rows.corpus).terms;
    terms.get(home.bags(rows.corpus), terms.place(&home.columns, row))
}

impl Bounded {
    pub fn new(rows: &Rows<'_>) -> Self {
        let (corpus, mut factors, mut starts) = (rows.corpus, Vec::new(), Vec::new());
        for row in rows.range.clone() {
            starts.push(factors.len());
            factors.extend(terms(rows, row).map(|(word, weight)| {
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
            picked: Vec::new(),
            spread: Spread::new(corpus.vocabulary()),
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

    /// Picks the first candidates, which then arrive in the cache while other work is done. `sums`
    /// are those of [`gains`](Self::gains) for the list as it is, and are spoilt.
    pub fn begin(
        &mut self,
        simd: impl Simd,
        corpus: &Corpus,
        tile: &Tile,
        sums: &mut [u8],
        list: &List,
    ) {
        simd.vectorize(|| tile.columns.blank(sums, list.row, list.against));
        self.pick(simd, corpus, tile, sums, (list.first_floor() - MARGIN) / top(list));
        if !self.picked.is_empty() {
            list.prefetch(simd);
        }
    }

    /// After [`begin`](Self::begin), offers `list` every column that could enter it.
    pub fn finish(
        &mut self,
        simd: impl Simd,
        rows: &Rows<'_>,
        tile: &Tile,
        sums: &mut [u8],
        list: &mut List,
    ) {
        if self.picked.is_empty() && !list.is_cold() {
            return;
        }
        let (corpus, top, mut floor) = (rows.corpus, top(list), list.first_floor());
        self.spread.set(terms(rows, list.row));
        loop {
            simd.vectorize(
                #[inline(always)]
                || self.verify(simd, corpus, tile, top, list),
            );
            let Some(next) = list.next_floor(floor) else { break };
            floor = next;
            self.pick(simd, corpus, tile, sums, (floor.max(list.floor()) - MARGIN) / top);
        }
        self.spread.set(rows.bag(list.row).words.iter().map(|&word| (word, 0)));
    }

    /// Picks the columns that could reach `share` of the scale's top, and zeroes their sums.
    fn pick(&mut self, simd: impl Simd, corpus: &Corpus, tile: &Tile, sums: &mut [u8], share: f64) {
        let (columns, bags, weights) = (&tile.columns, tile.bags(corpus), tile.weights(corpus));
        simd.vectorize(
            #[inline(always)]
            || {
                let (share, mut needs) = ((share * 256.0) as u16, &weights.needs.0);
                if share < 256 {
                    for (lowered, &need) in self.lowered.0.iter_mut().zip(needs) {
                        *lowered = (((u16::from(need) * share) >> 8) as u8).max(1);
                    }
                    needs = &self.lowered.0;
                }
                let masks = sums.as_chunks::<GROUP>().0.iter().zip(needs.as_chunks().0).map(
                    #[inline(always)]
                    |(sums, needs)| simd.bytes_at_least(sums, needs),
                );
                self.picked.clear();
                self.picked.extend(self.sweep.pick(columns, masks).iter().map(|&column| {
                    let report = columns.reports[column as usize];
                    let sum = std::mem::take(&mut sums[column as usize]);
                    let most = match (sum, weights.needs.0[column as usize]) {
                        // 255 stands for any greater sum, and 1 for any lesser need.
                        (u8::MAX, _) | (_, 1) => f32::INFINITY,
                        (sum, need) => f32::from(sum) / f32::from(need),
                    };
                    Candidate { report, place: weights.terms.place(columns, report), most }
                }));
                for candidate in self.picked.iter().take(AHEAD) {
                    weights.terms.prefetch(simd, bags, candidate.place);
                }
            },
        );
    }

    /// Offers `list` what was picked.
    #[inline(always)]
    fn verify(&self, simd: impl Simd, corpus: &Corpus, tile: &Tile, top: f64, list: &mut List) {
        let (bags, terms) = (tile.bags(corpus), &tile.weights(corpus).terms);
        for (number, &Candidate { report, place, most }) in self.picked.iter().enumerate() {
            if let Some(later) = self.picked.get(number + AHEAD) {
                terms.prefetch(simd, bags, later.place);
            }
            // A cosine's rank takes no length. Among many equal reports, only the earliest are
            // worth scoring.
            let column = Column { report, length: 0 };
            let bound = (f64::from(most) * top + MARGIN).min(1.0) * f64::from(COSINE_ONE);
            if list.admits(bound as u32, column) {
                list.offer(terms.cosine(bags, place, &self.spread), column);
            }
        }
    }
}

/// The cosine that the sums for `list` are scaled to.
#[inline(always)]
fn top(list: &List) -> f64 {
    (list.first_floor().min(1.0) - MARGIN).max(LOWEST_FLOOR)
}
