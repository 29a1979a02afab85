//! The `fit` stage: all that a model knows of a tracker's text.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_api::{Context, Failure};
use skerry_kernels::models::{Bm25f, Frequencies, Text, Topics};
use skerry_text::{Speller, TextSettings};
use skerry_tracker::topics::{self, Topic};

use super::opening::Openings;
use super::template::{Own, Template};
use crate::frames::{Frames, Unreadable, sound};
use crate::history::Outcomes;
use crate::tracker::{Stored, Worded};
use crate::units::{self, UNIT_ROWS};

/// The units whose text is read again to spell the topics' words.
const SPELLING_UNITS: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Language {
    pub settings: TextSettings,
    pub terms: Vec<String>,
    pub template: Template,
    pub frequencies: Frequencies,
    pub bm25f: Bm25f,
    pub openings: Openings,
    pub topics: Topics,
    /// Each topic's weightiest words as people write them.
    pub topic_words: Vec<Topic>,
    /// Of the embeddings that go with the model; 0 without them.
    pub dimensions: u32,
}

impl Language {
    /// Reads only the first `rows` reports.
    pub fn fit(
        tracker: &Stored,
        rows: u32,
        settings: TextSettings,
        topics: usize,
        context: Context<'_>,
    ) -> Result<Self, Failure> {
        let Worded { mut terms, words } = tracker.load_words(context.blocks)?;
        let texts: Vec<Text<'_>> = (0..rows).map(|row| words.of(row)).collect();
        let last = texts.iter().flat_map(|text| text.words).max();
        terms.truncate(last.map_or(0, |&word| word as usize + 1));
        // A crash that is reported again and again is no template.
        let facts = tracker.load_facts(context.blocks)?;
        let outcomes = Outcomes::before(&facts, rows);
        let distinct = (0..rows).filter(|&row| !outcomes.has_original(row));
        let template = Template::fit(&Vec::from_iter(distinct.map(|row| words.of(row))));
        context.check_cancel()?;

        let strip = |&text: &Text<'_>| Own { places: Vec::new(), ..template.strip(text) };
        let own: Vec<Own> = texts.par_iter().map(strip).collect();
        let texts: Vec<Text<'_>> = own.iter().map(Own::text).collect();
        let (frequencies, openings) = rayon::join(
            || Frequencies::fit(texts.iter().copied()),
            || Openings::fit(&texts, &terms),
        );
        context.check_cancel()?;
        let topics = Topics::fit(&Vec::from_iter(texts.iter().map(|text| text.words)), topics);
        let mut language = Self {
            settings,
            terms,
            template,
            frequencies,
            bm25f: Bm25f::default(),
            openings,
            topics,
            topic_words: Vec::new(),
            dimensions: tracker.size.dimensions,
        };
        language.topic_words = language.spell_topics(tracker, rows, context)?;
        Ok(language)
    }

    fn spell_topics(
        &self,
        tracker: &Stored,
        rows: u32,
        context: Context<'_>,
    ) -> Result<Vec<Topic>, Failure> {
        let sampled = units::spread(&Vec::from_iter(0..rows.div_ceil(UNIT_ROWS)), SPELLING_UNITS);
        let sampled: Vec<u32> = sampled.iter().flat_map(|&unit| units::rows(unit, rows)).collect();
        let (prose, speller) =
            (tracker.pick_prose(context.blocks, &sampled)?, Speller::new(&self.settings));
        let drafts = prose.par_iter().map(|it| speller.draft(&it.title, &it.description)).collect();
        Ok(topics::describe(&self.topics, &self.terms, |terms| speller.finish(drafts, terms)))
    }

    pub fn load(frames: &mut Frames<'_>) -> Result<Self, Unreadable> {
        sound(frames.value()?, |it: &Self| {
            it.topics.is_sound()
                && it.openings.is_sound()
                && it.topic_words.len() == it.topics.count()
                && it.settings.min_count == 1
                && (1..=skerry_text::MAX_WORDS_LIMIT).contains(&it.settings.max_words)
        })
    }
}
