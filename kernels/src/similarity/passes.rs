//! Which measures are searched for together, and by what means.

use super::batch::Rows;
use super::cosine::Bounded;
use super::goals::{Goal, Neighbours};
use super::list::List;
use super::subsequence::Verifier;
use super::substring::{Suffixes, Walk};
use super::tally::Tally;
use super::{Measure, Search, Stopped};
use crate::Isa;
use crate::simd::{Kernel, Simd, dispatch};

/// One way through the corpus for a batch of rows.
#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    /// Tile by tile.
    Alone(Measure),
    /// Pruned cosine and subsequence, whose bounds are summed at once.
    Together,
    /// Pruned substring, without tiles.
    BySuffixes(&'a Suffixes),
}

impl<'a> Pass<'a> {
    /// The passes that give each of `measures` once.
    pub fn plan(measures: &[Measure], search: Search, suffixes: Option<&'a Suffixes>) -> Vec<Self> {
        let together =
            !search.exhaustive && Together::MEASURES.iter().all(|it| measures.contains(it));
        let pass = |&measure| match measure {
            Measure::Cosine if together => Some(Self::Together),
            Measure::Subsequence if together => None,
            Measure::Substring => Some(suffixes.map_or(Self::Alone(measure), Self::BySuffixes)),
            _ => Some(Self::Alone(measure)),
        };
        measures.iter().filter_map(pass).collect()
    }

    /// Each row's list by each of the pass's measures, in any order.
    pub fn run(
        self,
        isa: Isa,
        rows: &Rows<'_>,
        goal: Neighbours<'_>,
    ) -> Result<Vec<List>, Stopped> {
        match self {
            Self::Alone(measure) => goal.run(isa, measure, rows),
            Self::Together => {
                Ok(dispatch(isa, Together { rows, goal })?.into_iter().flatten().collect())
            }
            Self::BySuffixes(suffixes) => dispatch(isa, BySuffixes { suffixes, rows, goal }),
        }
    }
}

struct Together<'a> {
    rows: &'a Rows<'a>,
    goal: Neighbours<'a>,
}

impl Together<'_> {
    const MEASURES: [Measure; 2] = [Measure::Cosine, Measure::Subsequence];
}

impl Kernel for Together<'_> {
    type Output = Result<[Vec<List>; 2], Stopped>;

    fn run(self, simd: impl Simd) -> Self::Output {
        let (rows, corpus, mut tally) = (self.rows, self.rows.corpus, Tally::<2>::new());
        let (mut cosine, mut subsequence) = (Bounded::new(rows), Verifier::new(corpus));
        self.goal.by_tiles(Self::MEASURES, rows, |tile, [cosines, subsequences]| {
            let columns = &tile.columns;
            for (index, (first, second)) in cosines.iter_mut().zip(subsequences).enumerate() {
                if rows.meets(index, columns)? {
                    let (bag, gains) =
                        (rows.bag(first.row), cosine.gains(corpus, tile, index, first));
                    let both = move |place| (gains(place), bag.counts[place]);
                    let [sums, shared] =
                        tally.sum(simd, tile.tally(corpus), bag.words, both, columns.len());
                    cosine.begin(simd, corpus, tile, sums, first);
                    subsequence.offer(simd, rows, tile, shared, second)?;
                    cosine.finish(simd, rows, tile, sums, first);
                }
            }
            Ok(())
        })
    }
}

struct BySuffixes<'a> {
    suffixes: &'a Suffixes,
    rows: &'a Rows<'a>,
    goal: Neighbours<'a>,
}

impl Kernel for BySuffixes<'_> {
    type Output = Result<Vec<List>, Stopped>;

    fn run(self, simd: impl Simd) -> Self::Output {
        let mut lists = self.goal.lists(Measure::Substring, self.rows);
        let mut walk = Walk::new(self.rows.corpus, self.suffixes);
        for list in &mut lists {
            self.rows.check_cancel()?;
            simd.vectorize(
                #[inline(always)]
                || walk.search(simd, list),
            );
            self.goal.count(|| list.len() as u64)?;
        }
        Ok(lists)
    }
}
