//! A tracker as blobs, apart so that a stage fetches only what it uses.

use serde::{Deserialize, Serialize};
use skerry_api::{Blob, Blocks, Failure, UnitOutput, decode, encode};
use skerry_tracker::topics::Topic;
use skerry_tracker::{
    Account, StoredTexts, Texts, damaged, get_numbers, get_vectors, ids_fit, offsets, put_numbers,
    put_vectors,
};

use super::{Material, Size, Tracker};

/// Every tracker has so many blobs. One for a measure with a model has [`MODEL_BLOBS`] more.
const PLAIN_BLOBS: usize = 7;
const MODEL_BLOBS: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTracker {
    pub size: Size,
    words: Blob,
    lengths: Blob,
    pub ids: StoredTexts,
    pub titles: StoredTexts,
    account: Blob,
    title_lengths: Blob,
    /// By topics, and the embeddings.
    vectors: [Blob; 2],
    topics: Blob,
}

impl Tracker {
    /// The output of the `read` stage, which [`StoredTracker::from_output`] takes apart.
    pub fn store(&self, blocks: &dyn Blocks) -> Result<UnitOutput, Failure> {
        let Material { words, title_lengths, topics, embeddings, .. } = &self.material;
        let Size { reports, words: word_count, id_bytes, dimensions } = self.size();
        let (ids, titles) = (self.ids.store(blocks)?, self.titles.store(blocks)?);
        let mut blobs = vec![
            put_numbers(blocks, words)?,
            put_numbers(blocks, &self.material.lengths())?,
            ids.text,
            ids.lengths,
            titles.text,
            titles.lengths,
            self.account.store(blocks)?,
        ];
        let mut note = encode(&(reports, word_count, id_bytes))?;
        if !title_lengths.is_empty() || dimensions != [0; 2] {
            blobs.push(put_numbers(blocks, title_lengths)?);
            for vectors in [topics, embeddings] {
                let blob = vectors.as_ref().map(|vectors| put_vectors(blocks, vectors));
                blobs.push(blob.transpose()?.unwrap_or_default());
            }
            blobs.push(blocks.put_blob(&encode(&self.topics)?)?);
            note = encode(&self.size())?;
        }
        Ok(UnitOutput { blobs, note, ..UnitOutput::default() })
    }
}

impl StoredTracker {
    pub fn from_output(UnitOutput { mut blobs, note, .. }: UnitOutput) -> Result<Self, Failure> {
        let size = if blobs.len() == PLAIN_BLOBS {
            blobs.resize(PLAIN_BLOBS + MODEL_BLOBS, Blob::default());
            let (reports, words, id_bytes) = decode(&note)?;
            Size { reports, words, id_bytes, dimensions: [0; 2] }
        } else {
            decode(&note)?
        };
        let blobs: [Blob; PLAIN_BLOBS + MODEL_BLOBS] =
            blobs.try_into().map_err(|_| damaged("the result of reading"))?;
        let [words, lengths, ids, id_bytes, titles, title_bytes, account, models @ ..] = blobs;
        // The coordinator cuts the next stage by this size, so it must not take it on trust.
        let is_sound = lengths.bytes() == 4 * u64::from(size.reports)
            && words.bytes() / 4 == size.words
            && ids_fit(size.reports, size.id_bytes)
            // Far more than any vector may have.
            && size.dimensions.iter().all(|&count| count <= u16::MAX.into());
        if !is_sound {
            return Err(damaged("the result of reading"));
        }
        let [title_lengths, vectors @ .., topics] = models;
        let ids = StoredTexts { text: ids, lengths: id_bytes };
        let titles = StoredTexts { text: titles, lengths: title_bytes };
        Ok(Self { size, words, lengths, ids, titles, account, title_lengths, vectors, topics })
    }

    pub fn all_ids(&self, blocks: &dyn Blocks) -> Result<Texts, Failure> {
        let ids = self.ids.load(blocks)?;
        let is_sound = ids.len() == self.size.reports as usize;
        is_sound.then_some(ids).ok_or_else(|| damaged("the list of ids"))
    }

    /// Each report's number of words.
    pub fn lengths(&self, blocks: &dyn Blocks) -> Result<Vec<u32>, Failure> {
        let lengths = get_numbers(blocks, &self.lengths)?;
        let words: u64 = lengths.iter().copied().map(u64::from).sum();
        let is_sound = (lengths.len(), words) == (self.size.reports as usize, self.size.words);
        is_sound.then_some(lengths).ok_or_else(|| damaged("the list of lengths"))
    }

    pub fn material(&self, blocks: &dyn Blocks) -> Result<Material, Failure> {
        let vectors = |kind: usize| match self.size.dimensions[kind] {
            0 => Ok(None),
            dimensions => get_vectors(blocks, &self.vectors[kind], dimensions).map(Some),
        };
        let material = Material {
            words: get_numbers(blocks, &self.words)?,
            offsets: offsets(&self.lengths(blocks)?),
            title_lengths: get_numbers(blocks, &self.title_lengths)?,
            topics: vectors(0)?,
            embeddings: vectors(1)?,
        };
        material.is_sound().then_some(material).ok_or_else(|| damaged("the result of reading"))
    }

    pub fn account(&self, blocks: &dyn Blocks) -> Result<Account, Failure> {
        Account::load(blocks, &self.account)
    }

    /// For a job that scores by topics.
    pub fn topics(&self, blocks: &dyn Blocks) -> Result<Vec<Topic>, Failure> {
        decode(&blocks.get_blob(&self.topics)?)
    }
}
