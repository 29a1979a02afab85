//! A tracker's reports as the vectors that a model makes of them.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use skerry_api::{Blob, Blocks, Failure};
use skerry_kernels::models::Text;
use skerry_kernels::vectors::{Dense, Sparse};

use super::{Language, Own};
use crate::frames::Frames;
use crate::tracker::{Stored, Worded, Words};

/// The reports that are encoded at once, and so held twice.
const BATCH: u32 = 8192;

pub struct Encoded {
    pub language: Language,
    pub worded: Worded,
    /// Without the template's words.
    pub own: Words,
    pub tf_idf: Arc<Sparse>,
    /// BM25F's side of a candidate.
    pub documents: Arc<Sparse>,
    pub topics: Arc<Dense>,
    pub embeddings: Option<Arc<Dense>>,
    /// Made on first use: a query meets few of them.
    details: Vec<OnceLock<Details>>,
}

/// The vectors that rank candidates but find none.
#[derive(Clone)]
pub struct Details {
    pub title: Box<[(u32, u16)]>,
    pub opening: Box<[(u16, u16)]>,
}

/// The report that candidates are sought and ranked for.
pub struct Probe {
    pub own: Own,
    pub tf_idf: Vec<(u32, u16)>,
    /// BM25F's side of it.
    pub query: Vec<(u32, u16)>,
    pub topics: Vec<i16>,
    /// Empty if it has none.
    pub embedding: Vec<i16>,
    pub details: Details,
}

impl Encoded {
    pub fn new(language: Language, worded: Worded, embeddings: Option<Dense>) -> Self {
        let Language { template, frequencies, bm25f, topics, .. } = &language;
        let encode = |row: u32| {
            let own = template.strip(worded.words.of(row));
            let document = bm25f.document(frequencies, own.text());
            (frequencies.tf_idf(&own.words), document, topics.transform(&own.words), own)
        };
        let reports = worded.words.count();
        let (mut own, mut mixtures) = (Words::default(), Vec::new());
        let (mut tf_idf, mut documents) = (Sparse::default(), Sparse::default());
        for start in (0..reports).step_by(BATCH as usize) {
            let batch = (start..reports.min(start + BATCH)).into_par_iter().map(encode);
            for (weights, document, mixture, words) in batch.collect::<Vec<_>>() {
                tf_idf.push(&weights);
                documents.push(&document);
                mixtures.extend(mixture);
                own.push(words.text());
            }
        }
        Self {
            own,
            tf_idf: Arc::new(tf_idf),
            documents: Arc::new(documents),
            topics: Arc::new(Dense::new(topics.dimensions(), mixtures)),
            embeddings: embeddings.map(Arc::new),
            details: (0..reports).map(|_| OnceLock::new()).collect(),
            language,
            worded,
        }
    }

    pub fn load(tracker: &Stored, language: &Blob, blocks: &dyn Blocks) -> Result<Self, Failure> {
        let language = Language::load(&mut Frames::of_blob(blocks, language))?;
        Ok(Self::new(language, tracker.load_words(blocks)?, tracker.load_embeddings(blocks)?))
    }

    pub fn term(&self, word: u32) -> &str {
        &self.worded.terms[word as usize]
    }

    pub fn details(&self, row: u32) -> &Details {
        let make = || self.make_details(self.own.of(row), |word| self.term(word));
        self.details[row as usize].get_or_init(make)
    }

    fn make_details<'a>(&self, own: Text<'_>, term: impl Fn(u32) -> &'a str) -> Details {
        let title = self.language.frequencies.tf_idf(&own.words[..own.title_length as usize]);
        Details { title: title.into(), opening: self.language.openings.vector(own, term) }
    }

    pub fn query(&self, own: Text<'_>) -> Vec<(u32, u16)> {
        self.language.bm25f.query(&self.language.frequencies, own)
    }

    /// A report's words without the template's, and where they stood.
    pub fn strip(&self, row: u32) -> Own {
        self.language.template.strip(self.worded.words.of(row))
    }

    pub fn probe(&self, row: u32) -> Probe {
        Probe {
            own: self.strip(row),
            tf_idf: self.tf_idf.get(row).to_vec(),
            query: self.query(self.own.of(row)),
            topics: self.topics.get(row).to_vec(),
            embedding: self.embeddings.as_ref().map_or(Vec::new(), |all| all.get(row).to_vec()),
            details: self.details(row).clone(),
        }
    }

    /// The probe of a report that is not in the tracker. Its `unseen` terms are numbered on from
    /// the tracker's.
    pub fn guest(&self, text: Text<'_>, unseen: &[String], embedding: Vec<i16>) -> Probe {
        let own = self.language.template.strip(text);
        let term = |word: u32| match (word as usize).checked_sub(self.worded.terms.len()) {
            Some(at) => unseen[at].as_str(),
            None => self.term(word),
        };
        Probe {
            tf_idf: self.language.frequencies.tf_idf(&own.words),
            query: self.query(own.text()),
            topics: self.language.topics.transform(&own.words),
            embedding,
            details: self.make_details(own.text(), term),
            own,
        }
    }
}
