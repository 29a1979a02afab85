//! A tile's columns with the indexes that its measures need.

use std::ops::Range;
use std::sync::OnceLock;

use super::bags::Bags;
use super::columns::Columns;
use super::{Corpus, Measure, cosine, subsequence, substring, tally};

/// Each index is built on first use.
pub(super) struct Tile {
    pub columns: Columns,
    bags: OnceLock<Bags>,
    tally: OnceLock<tally::Index>,
    weights: OnceLock<cosine::Weights>,
    cosine: OnceLock<cosine::Index>,
    codes: OnceLock<subsequence::Text>,
    pairs: OnceLock<substring::Index>,
}

impl Tile {
    pub fn new(corpus: &Corpus, span: Range<u32>) -> Self {
        Self {
            columns: Columns::new(corpus, span),
            bags: OnceLock::new(),
            tally: OnceLock::new(),
            weights: OnceLock::new(),
            cosine: OnceLock::new(),
            codes: OnceLock::new(),
            pairs: OnceLock::new(),
        }
    }

    /// Builds what `measure` needs ahead of time, so that threads do not wait on each other for it.
    pub fn prepare(&self, corpus: &Corpus, measure: Measure, exhaustive: bool) {
        match measure {
            Measure::Cosine if exhaustive => _ = self.cosine(corpus),
            Measure::Cosine => _ = (self.tally(corpus), self.weights(corpus)),
            Measure::Subsequence if exhaustive => {}
            Measure::Subsequence => _ = (self.tally(corpus), self.codes(corpus)),
            Measure::Substring => _ = (self.tally(corpus), self.pairs(corpus)),
        }
    }

    /// In the order of the reports, not of the columns.
    #[inline(always)]
    pub fn bags(&self, corpus: &Corpus) -> &Bags {
        let reports = || self.columns.span.clone().map(|report| corpus.words(report));
        self.bags.get_or_init(|| Bags::new(reports()))
    }

    pub fn tally(&self, corpus: &Corpus) -> &tally::Index {
        let build = || tally::Index::new(self.bags(corpus), &self.columns, corpus.weighting());
        self.tally.get_or_init(build)
    }

    #[inline(always)]
    pub fn weights(&self, corpus: &Corpus) -> &cosine::Weights {
        self.weights.get_or_init(|| cosine::Weights::new(corpus, self.bags(corpus), &self.columns))
    }

    pub fn cosine(&self, corpus: &Corpus) -> &cosine::Index {
        self.cosine.get_or_init(|| cosine::Index::new(corpus, &self.columns))
    }

    pub fn codes(&self, corpus: &Corpus) -> &subsequence::Text {
        self.codes.get_or_init(|| subsequence::Text::new(corpus, &self.columns))
    }

    pub fn pairs(&self, corpus: &Corpus) -> &substring::Index {
        self.pairs.get_or_init(|| substring::Index::new(corpus, &self.columns))
    }
}
