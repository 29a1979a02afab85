//! All of a job's measures as one scorer, on any device.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use skerry_api::{Device, Failure};
use skerry_kernels::similarity::{Against, Hit, Keep, Score, Search, Stopped};
use skerry_kernels::vectors::Space;
use skerry_text::TextSettings;
use skerry_tracker::score::{self, SharedSpace, SharedWords, SpaceScorer, WordScorer};

use crate::measure::{self, Measure};
use crate::tracker::Material;

/// What the devices of one worker share.
pub struct Shared {
    measures: Vec<Measure>,
    lengths: Arc<Vec<u32>>,
    words: Option<SharedWords>,
    spaces: Vec<SharedSpace>,
}

impl Shared {
    /// `measures` are in the order of the results, and `material` has what they need.
    pub fn new(
        material: Material,
        measures: &[Measure],
        text: &TextSettings,
    ) -> Result<Self, Failure> {
        let lengths = Arc::new(material.lengths());
        let has_titles = material.title_lengths.len() == lengths.len();
        let bm25f = (has_titles && measures.contains(&Measure::Bm25f)).then(|| material.bm25f());
        let Material { words, offsets, topics, embeddings, .. } = material;
        let dense = topics.into_iter().chain(embeddings).map(|it| Space::Dense(Arc::new(it)));
        let spaces = Vec::from_iter(bm25f.into_iter().chain(dense).map(SharedSpace::new));
        if spaces.len() + measure::on_words(measures).len() < measures.len() {
            return Err(crate::damaged("the result of reading"));
        }
        let on_words = !measure::on_words(measures).is_empty();
        let corpus = on_words.then(|| score::corpus(words, offsets, text)).transpose()?;
        let words = corpus.map(SharedWords::new);
        Ok(Self { measures: measures.to_vec(), lengths, words, spaces })
    }
}

/// One device's scorer. Its results go by row, and then by measure.
pub struct Scorer {
    measures: Vec<Measure>,
    lengths: Arc<Vec<u32>>,
    busy_rows: u32,
    words: Option<WordScorer>,
    spaces: Vec<SpaceScorer>,
}

impl Scorer {
    /// `exhaustive` says whether every pair will be scored in full.
    pub fn new(shared: &Shared, exhaustive: bool, device: Device<'_>) -> Self {
        let on_words = measure::on_words(&shared.measures);
        let words = |words| WordScorer::new(words, &on_words, exhaustive, device);
        Self {
            measures: shared.measures.clone(),
            lengths: shared.lengths.clone(),
            busy_rows: score::busy_rows(device),
            words: shared.words.as_ref().map(words),
            spaces: shared.spaces.iter().map(|space| SpaceScorer::new(space, device)).collect(),
        }
    }

    pub fn measures(&self) -> &[Measure] {
        &self.measures
    }

    pub fn reports(&self) -> u32 {
        self.lengths.len() as u32
    }

    /// The fewest rows that keep the whole device busy.
    pub fn busy_rows(&self) -> u32 {
        self.busy_rows
    }

    /// The score of an entry of `row`'s list.
    pub fn score(&self, measure: Measure, row: u32, hit: Hit) -> Score {
        measure.score(hit.value, self.lengths[row as usize] + self.lengths[hit.neighbour as usize])
    }

    /// A threshold's limit on hits holds for all the measures together.
    pub fn neighbours(
        &self,
        rows: Range<u32>,
        mut search: Search,
        cancel: &AtomicBool,
    ) -> Result<Vec<Vec<Hit>>, Stopped> {
        let spend = |search: &mut Search, lists: Vec<Vec<Hit>>| {
            if let Keep::AtLeast { max_hits, .. } = &mut search.keep {
                let hits = lists.iter().map(|list| list.len() as u64).sum();
                *max_hits = max_hits.checked_sub(hits).ok_or(Stopped::TooManyHits)?;
            }
            // How many lists a row has, and the lists.
            Ok::<_, Stopped>((lists.len() / rows.len().max(1), lists.into_iter()))
        };
        let mut parts = Vec::new();
        if let Some(words) = &self.words {
            let lists = words.neighbours(rows.clone(), search, cancel)?;
            parts.push(spend(&mut search, lists)?);
        }
        for space in &self.spaces {
            let lists = space.neighbours(rows.clone(), search, None, cancel)?;
            parts.push(spend(&mut search, lists)?);
        }
        let mut all = Vec::with_capacity(rows.len() * self.measures.len());
        for _ in rows.clone() {
            parts.iter_mut().for_each(|(each, lists)| all.extend(lists.take(*each)));
        }
        Ok(all)
    }

    /// For each measure, the cells of `rows` × `columns`, row by row.
    pub fn matrix(
        &self,
        rows: Range<u32>,
        columns: Range<u32>,
        against: Against,
        cancel: &AtomicBool,
    ) -> Result<Vec<Vec<u16>>, Failure> {
        let mut planes = match &self.words {
            Some(words) => words.matrix(rows.clone(), columns.clone(), against, cancel)?,
            None => Vec::new(),
        };
        for space in &self.spaces {
            planes.push(space.matrix(rows.clone(), columns.clone(), against, cancel)?);
        }
        Ok(planes)
    }
}

#[cfg(test)]
impl Scorer {
    /// A CPU's scorer of reports that have no titles.
    pub fn of(reports: &[Vec<u32>], measures: &[Measure]) -> Self {
        let lengths: Vec<u32> = reports.iter().map(|words| words.len() as u32).collect();
        let material = Material {
            words: reports.concat(),
            offsets: skerry_tracker::offsets(&lengths),
            title_lengths: vec![0; reports.len()],
            ..Material::default()
        };
        let text = skerry_text::Preset::Default.settings();
        let device = Device::Cpu { isa: skerry_kernels::Isa::best(), tile: None };
        Self::new(&Shared::new(material, measures, &text).unwrap(), false, device)
    }
}
