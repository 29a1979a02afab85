//! What a job's measures are scored on.

use std::sync::Arc;

use rayon::prelude::*;
use skerry_kernels::models::{Bm25f, Frequencies, Text};
use skerry_kernels::vectors::{Dense, Space, Sparse};

/// The reports that one thread weighs at a time.
const BATCH_REPORTS: usize = 1024;

/// Reports' words, and whatever else the job's measures need.
#[derive(Debug, Default, PartialEq)]
pub struct Material {
    pub words: Vec<u32>,
    /// Where each report's words start, and then where the last one's end.
    pub offsets: Vec<usize>,
    /// Only for BM25F.
    pub title_lengths: Vec<u32>,
    pub topics: Option<Dense>,
    pub embeddings: Option<Dense>,
}

impl Material {
    /// Each report's words.
    pub fn reports(&self) -> impl Iterator<Item = &[u32]> {
        self.offsets.windows(2).map(|ends| &self.words[ends[0]..ends[1]])
    }

    /// Each report's number of words.
    pub fn lengths(&self) -> Vec<u32> {
        skerry_tracker::lengths(&self.offsets)
    }

    /// Whether its parts agree with each other, as those that a faulty worker stored may not.
    pub fn is_sound(&self) -> bool {
        let lengths = self.lengths();
        let has_all = |it: &Dense| it.values().len() == lengths.len() * it.dimensions();
        self.offsets.last() == Some(&self.words.len())
            // Every id is in use, and tables grow with the largest.
            && self.words.iter().max().is_none_or(|&last| (last as usize) < self.words.len())
            && [0, lengths.len()].contains(&self.title_lengths.len())
            && self.title_lengths.iter().zip(&lengths).all(|(title, whole)| title <= whole)
            && [&self.topics, &self.embeddings].into_iter().flatten().all(has_all)
    }

    /// Each report as a query and as a document. These are larger than the words and quickly made,
    /// so each worker makes its own.
    pub fn bm25f(&self) -> Space {
        let text = |(words, &title_length)| Text { words, title_length };
        let texts: Vec<Text<'_>> = self.reports().zip(&self.title_lengths).map(text).collect();
        let (model, frequencies) = (Bm25f::default(), Frequencies::fit(texts.iter().copied()));
        let [rows, columns] = [Bm25f::query, Bm25f::document].map(|weigh| {
            let batch = |texts: &[Text<'_>]| {
                let mut batch = Sparse::default();
                texts.iter().for_each(|&text| batch.push(&weigh(&model, &frequencies, text)));
                batch
            };
            let batches: Vec<Sparse> = texts.par_chunks(BATCH_REPORTS).map(batch).collect();
            let mut all = Sparse::default();
            batches.into_iter().for_each(|batch| all.append(batch));
            Arc::new(all)
        });
        Space::Sparse { rows, columns }
    }

    /// Every `stride`th report.
    pub fn thinned(self, stride: usize) -> Self {
        if stride == 1 {
            return self;
        }
        let thin = |numbers: &[u32]| numbers.iter().copied().step_by(stride).collect::<Vec<_>>();
        let thin_vectors = |vectors: &Dense| {
            let kept = vectors.values().chunks(vectors.dimensions()).step_by(stride);
            Dense::new(vectors.dimensions(), kept.flatten().copied().collect())
        };
        Self {
            words: self.reports().step_by(stride).flatten().copied().collect(),
            offsets: skerry_tracker::offsets(&thin(&self.lengths())),
            title_lengths: thin(&self.title_lengths),
            topics: self.topics.as_ref().map(thin_vectors),
            embeddings: self.embeddings.as_ref().map(thin_vectors),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_whole_reports() {
        let whole = Material {
            words: vec![1, 2, 3, 4, 5, 6],
            offsets: vec![0, 2, 3, 3, 4, 6],
            title_lengths: vec![2, 1, 0, 0, 1],
            topics: None,
            embeddings: Some(Dense::new(2, (0..10).collect())),
        };
        let thinned = Material {
            words: vec![1, 2, 5, 6],
            offsets: vec![0, 2, 2, 4],
            title_lengths: vec![2, 0, 1],
            topics: None,
            embeddings: Some(Dense::new(2, vec![0, 1, 4, 5, 8, 9])),
        };
        assert_eq!(whole.thinned(2), thinned);
    }
}
