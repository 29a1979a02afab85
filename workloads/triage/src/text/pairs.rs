//! Every score of one report against single others.

use std::ops::Index;

use skerry_kernels::candidates::{HEAD_WORDS, Held, Report, Tables, Values};
use skerry_kernels::similarity::{Common, Comparer};
use skerry_kernels::{Isa, vectors};

use super::{Encoded, Probe};

/// A way to score a pair. All but the last two also find candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Cosine,
    Subsequence,
    Substring,
    Bm25f,
    Topic,
    Embedding,
    Title,
    Opening,
}

impl Measure {
    pub const ALL: [Self; 8] = [
        Self::Cosine,
        Self::Subsequence,
        Self::Substring,
        Self::Bm25f,
        Self::Topic,
        Self::Embedding,
        Self::Title,
        Self::Opening,
    ];

    pub fn name(self) -> &'static str {
        ["cosine", "subsequence", "substring", "bm25f", "topic", "embedding", "title", "opening"]
            [self as usize]
    }

    /// Those that a model has.
    pub fn present(has_embeddings: bool) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |&it| it != Self::Embedding || has_embeddings)
    }
}

/// How alike two reports' texts are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    /// By [`Measure`], each from 0 to 1.
    pub scores: [f64; 8],
    /// Of their heads.
    common: Common,
    /// The candidate's own words: in its title, and in all.
    pub title_length: u32,
    pub length: u32,
}

impl Index<Measure> for Pair {
    type Output = f64;

    fn index(&self, measure: Measure) -> &f64 {
        &self.scores[measure as usize]
    }
}

/// The words that subsequence and substring score. Past this many the kernels slow down, so that
/// one pasted log would take a query of a large index half a second.
pub fn head(words: &[u32]) -> &[u32] {
    &words[..words.len().min(HEAD_WORDS)]
}

/// The score of a common subsequence or substring of reports that have `words` between them.
pub fn sequence_score(length: u32, words: usize) -> f64 {
    f64::from(2 * length) / words.max(1) as f64
}

/// Scores one probe after another against a tracker's reports.
pub struct PairScorer<'a> {
    encoded: &'a Encoded,
    tables: Tables,
    /// For texts that are longer than their [`head`].
    whole: Comparer,
}

/// A [`PairScorer`] that holds a probe.
pub struct Scoring<'a> {
    encoded: &'a Encoded,
    pub probe: &'a Probe,
    held: Held<'a>,
    whole: &'a mut Comparer,
    has_whole: bool,
}

impl<'a> PairScorer<'a> {
    pub fn new(encoded: &'a Encoded) -> Self {
        let tables = Tables::new(encoded.worded.terms.len(), Isa::best());
        Self { encoded, tables, whole: Comparer::new() }
    }

    pub fn of<'b>(&'b mut self, probe: &'b Probe) -> Scoring<'b> {
        let held = self.tables.hold(Report {
            words: &probe.own.words,
            sparse: [&probe.tf_idf, &probe.query, &probe.details.title],
            hashed: &probe.details.opening,
            dense: [&probe.topics, &probe.embedding],
        });
        Scoring { encoded: self.encoded, probe, held, whole: &mut self.whole, has_whole: false }
    }
}

impl Scoring<'_> {
    pub fn pair(&self, candidate: u32) -> Pair {
        self.pairs(&[candidate])[0]
    }

    pub fn pairs(&self, candidates: &[u32]) -> Vec<Pair> {
        let Encoded { own, tf_idf, documents, topics, embeddings, .. } = self.encoded;
        let report = |&row: &u32| {
            let details = self.encoded.details(row);
            Report {
                words: own.of(row).words,
                sparse: [tf_idf.get(row), documents.get(row), &details.title],
                hashed: &details.opening,
                dense: [topics.get(row), embeddings.as_ref().map_or(&[], |all| all.get(row))],
            }
        };
        let pair = |(Values { common, sparse, hashed, dense }, &row): (Values, &u32)| {
            let text = own.of(row);
            let both = head(&self.probe.own.words).len() + head(text.words).len();
            let [subsequence, substring] =
                [common.subsequence, common.substring].map(|length| sequence_score(length, both));
            let ([cosine, bm25f, title], [topic, embedding]) =
                (sparse.map(vectors::score), dense.map(vectors::score));
            let opening = vectors::score(hashed);
            Pair {
                scores: [cosine, subsequence, substring, bm25f, topic, embedding, title, opening],
                common,
                title_length: text.title_length,
                length: text.words.len() as u32,
            }
        };
        let values = self.held.values(&Vec::from_iter(candidates.iter().map(report)));
        values.into_iter().zip(candidates).map(pair).collect()
    }

    /// What the whole texts have in common. `pair` is the probe's with `candidate`.
    pub fn common(&mut self, candidate: u32, pair: &Pair) -> Common {
        let (own, theirs) = (&self.probe.own.words, self.encoded.own.of(candidate).words);
        if head(own).len() == own.len() && head(theirs).len() == theirs.len() {
            return pair.common;
        }
        if !std::mem::replace(&mut self.has_whole, true) {
            self.whole.set(own);
        }
        self.whole.compare(theirs)
    }

    /// The words of both, the one that adds most to their cosine first.
    pub fn shared_words(&self, candidate: u32) -> impl Iterator<Item = u32> {
        let theirs = self.encoded.tf_idf.get(candidate);
        let (mut shared, mut count) = (vec![(0, 0); theirs.len()], 0);
        for &(word, weight) in theirs {
            let own = self.held.weight(word, 0);
            shared[count] = (word, u32::from(own) * u32::from(weight));
            count += usize::from(own > 0);
        }
        shared.truncate(count);
        shared.sort_by_key(|&(_, product)| std::cmp::Reverse(product));
        shared.into_iter().map(|(word, _)| word)
    }
}
