//! Finds the text that a tracker's issue templates put in descriptions, and takes it out.
//!
//! Nobody need name a template: its text is whatever many descriptions have word for word.

use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_kernels::models::Text;

use crate::units::spread;

/// The most reports that are looked at.
const SAMPLE: usize = 100_000;
/// So many of the latest are also looked at by themselves, for a template that is new.
const LATEST: usize = 500;

/// Up to three words in a row, padded with [`NO_WORD`].
type Phrase = [u32; 3];
const NO_WORD: u32 = u32::MAX;

/// In how many of some reports a phrase of so many words must be. Shorter phrases recur by chance,
/// so only a heading that most reports have reaches their bar.
fn bar(words: usize, reports: usize) -> usize {
    match words {
        1 => (reports * 3 / 4).max(16),
        2 => (reports / 4).max(16),
        _ => (reports / 50).clamp(8, 30),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Phrase>", into = "Vec<Phrase>")]
pub struct Template(HashSet<Phrase>);

impl From<Vec<Phrase>> for Template {
    fn from(phrases: Vec<Phrase>) -> Self {
        Self(phrases.into_iter().collect())
    }
}

impl From<Template> for Vec<Phrase> {
    fn from(template: Template) -> Self {
        let mut phrases = Self::from_iter(template.0);
        phrases.sort_unstable();
        phrases
    }
}

/// A report's words without the template's.
#[derive(Clone, Debug, Default)]
pub struct Own {
    pub words: Vec<u32>,
    /// Where each stood among all the report's words.
    pub places: Vec<u32>,
    pub title_length: u32,
}

impl Own {
    pub fn text(&self) -> Text<'_> {
        Text { words: &self.words, title_length: self.title_length }
    }
}

fn description(text: Text<'_>) -> &[u32] {
    &text.words[text.title_length as usize..]
}

fn phrase(words: &[u32]) -> Phrase {
    std::array::from_fn(|at| words.get(at).copied().unwrap_or(NO_WORD))
}

impl Template {
    /// `reports` are in time order, and should not repeat each other.
    pub fn fit(reports: &[Text<'_>]) -> Self {
        let all = spread(reports, SAMPLE);
        let latest = &reports[reports.len().saturating_sub(LATEST)..];
        let mut template = Self::default();
        for (sample, length) in [(&all[..], 1), (&all, 2), (&all, 3), (latest, 3)] {
            let distinct = |&text: &Text<'_>| {
                let mut phrases = Vec::from_iter(description(text).windows(length).map(phrase));
                phrases.sort_unstable();
                phrases.dedup();
                phrases
            };
            let mut all: Vec<Phrase> = sample.par_iter().flat_map_iter(distinct).collect();
            all.par_sort_unstable();
            let runs = all.chunk_by(|a, b| a == b);
            template.0.extend(
                runs.filter(|run| run.len() >= bar(length, sample.len())).map(|run| run[0]),
            );
        }
        template
    }

    pub fn phrases(&self) -> usize {
        self.0.len()
    }

    /// A title is always the reporter's own.
    pub fn strip(&self, text: Text<'_>) -> Own {
        let room = || Vec::with_capacity(text.words.len());
        let mut own = Own { words: room(), places: room(), title_length: text.title_length };
        // Where the phrases that have started so far end.
        let mut covered = 0;
        for (at, &word) in text.words.iter().enumerate() {
            if at >= text.title_length as usize {
                let mut ends = (covered.max(at) + 1..=text.words.len().min(at + 3)).rev();
                let end = ends.find(|&end| self.0.contains(&phrase(&text.words[at..end])));
                covered = end.unwrap_or(covered);
            }
            if at >= covered {
                own.words.push(word);
                own.places.push(at as u32);
            }
        }
        own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recurring_phrases_leave_descriptions_but_not_titles() {
        // A title, a heading of one word, two own words, a sentence of four, an own word.
        let report = |n: u32| [1, 2, 3, 9, 100 + n, 200 + n, 1, 2, 3, 4, 300 + n];
        let reports: Vec<_> = (0..20).map(report).collect();
        let texts: Vec<_> = reports.iter().map(|words| Text { words, title_length: 3 }).collect();
        let own = Template::fit(&texts).strip(texts[5]);
        assert_eq!(
            (own.words, own.places),
            (vec![1, 2, 3, 105, 205, 305], vec![0, 1, 2, 4, 5, 10])
        );
        // Seven reports that share a passage are more likely duplicates than a template's users.
        assert_eq!(Template::fit(&texts[..7]).strip(texts[5]).words, reports[5]);
    }
}
