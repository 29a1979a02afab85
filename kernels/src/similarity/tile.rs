//! A tile's columns with the indexes that its measures need.

use std::ops::Range;
use std::sync::OnceLock;

use super::columns::Columns;
use super::{Corpus, Measure, cosine, shared, substring};

/// Each index is built on first use.
pub(super) struct Tile {
    pub columns: Columns,
    cosine: OnceLock<cosine::Index>,
    shared: OnceLock<shared::Index>,
    pairs: OnceLock<substring::Index>,
}

impl Tile {
    pub fn new(corpus: &Corpus, span: Range<u32>) -> Self {
        let columns = Columns::new(corpus, span);
        Self { columns, cosine: OnceLock::new(), shared: OnceLock::new(), pairs: OnceLock::new() }
    }

    /// Builds what `measure` needs ahead of time, so that threads do not wait on each other for it.
    pub fn prepare(&self, corpus: &Corpus, measure: Measure, exhaustive: bool) {
        match measure {
            Measure::Cosine => _ = self.cosine(corpus),
            Measure::Subsequence if exhaustive => {}
            Measure::Subsequence => _ = self.shared(corpus),
            Measure::Substring => _ = (self.shared(corpus), self.pairs(corpus)),
        }
    }

    pub fn cosine(&self, corpus: &Corpus) -> &cosine::Index {
        self.cosine.get_or_init(|| cosine::Index::new(corpus, &self.columns))
    }

    pub fn shared(&self, corpus: &Corpus) -> &shared::Index {
        self.shared.get_or_init(|| shared::Index::new(corpus, &self.columns))
    }

    pub fn pairs(&self, corpus: &Corpus) -> &substring::Index {
        self.pairs.get_or_init(|| substring::Index::new(corpus, &self.columns))
    }
}
