//! What two reports share, in the words that their reporters wrote.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use skerry_text::{Located, Locator};
use skerry_triage_views::Mark;

use super::{Measure, Own, Pair, Scoring};
use crate::tracker::Prose;

const SHARED_WORDS: usize = 6;
/// One word is no passage.
const SHORTEST_PASSAGE: u32 = 2;
const PASSAGE_BYTES: usize = 200;
/// Beside the longest passage, a page marks those of so many words.
const MARKED_WORDS: usize = 3;

/// Why a candidate is listed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// By [`Measure`].
    pub scores: [f32; 8],
    pub shared_words: Vec<String>,
    pub passage: String,
}

impl Evidence {
    pub fn measures(&self, has_embeddings: bool) -> Vec<(String, f64)> {
        let named = |it: Measure| (it.name().to_owned(), self.scores[it as usize].into());
        Measure::present(has_embeddings).map(named).collect()
    }
}

/// Quotes from one report.
pub struct Quoter<'a> {
    prose: &'a Prose,
    own: &'a Own,
    /// Of all the report's words, as far as its prose was kept.
    located: Vec<Located>,
    /// Where each own word first is.
    first: HashMap<u32, usize>,
}

impl<'a> Quoter<'a> {
    pub fn new(locator: &Locator, prose: &'a Prose, own: &'a Own) -> Self {
        let first = own.words.iter().enumerate().rev().map(|(at, &word)| (word, at)).collect();
        Self { prose, own, located: locator.locate(&prose.title, &prose.description), first }
    }

    /// `scoring` holds this report, and `pair` is its pair with `candidate`.
    pub fn evidence(&self, scoring: &mut Scoring<'_>, candidate: u32, pair: &Pair) -> Evidence {
        let written = |word: u32| {
            let located = self.locate(*self.first.get(&word)?)?;
            Some(self.text(located).to_owned())
        };
        let common = scoring.common(candidate, pair);
        let (start, length) = (common.row_start as usize, common.substring);
        Evidence {
            scores: pair.scores.map(|score| score as f32),
            shared_words: scoring
                .shared_words(candidate)
                .filter_map(written)
                .take(SHARED_WORDS)
                .collect(),
            passage: match length {
                SHORTEST_PASSAGE.. => self.passage(start..start + length as usize),
                _ => String::new(),
            },
        }
    }

    fn locate(&self, at: usize) -> Option<&Located> {
        self.located.get(self.own.places[at] as usize)
    }

    fn text(&self, located: &Located) -> &str {
        let field = if located.in_title { &self.prose.title } else { &self.prose.description };
        field.get(located.bytes.clone()).unwrap_or_default()
    }

    /// The stretches of text that hold some own words: a template's words or the title's end
    /// divide them.
    fn stretches(&self, words: Range<usize>) -> Vec<Located> {
        let mut stretches: Vec<Located> = Vec::new();
        for (at, word) in words.map_while(|at| Some((at, self.locate(at)?))) {
            let follows = || self.own.places[at - 1] + 1 == self.own.places[at];
            match stretches.last_mut() {
                Some(last) if last.in_title == word.in_title && follows() => {
                    last.bytes.end = word.bytes.end;
                }
                _ => stretches.push(word.clone()),
            }
        }
        stretches
    }

    /// On one line.
    fn passage(&self, words: Range<usize>) -> String {
        let mut passage = String::new();
        for stretch in self.stretches(words) {
            let pieces = self.text(&stretch).split(|c: char| c.is_whitespace() || c.is_control());
            for (index, piece) in pieces.filter(|piece| !piece.is_empty()).enumerate() {
                if !passage.is_empty() {
                    passage.push_str(if index == 0 { " … " } else { " " });
                }
                passage.push_str(piece);
                if passage.len() > PASSAGE_BYTES {
                    passage.truncate(passage.floor_char_boundary(PASSAGE_BYTES));
                    return passage + "…";
                }
            }
        }
        passage
    }

    /// The description's passages that `other` has too. The longest starts at own word `start`.
    pub fn marks(&self, other: &[u32], start: u32, length: u32) -> Vec<Mark> {
        let theirs: HashSet<&[u32]> = other.windows(MARKED_WORDS).collect();
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (at, words) in self.own.words.windows(MARKED_WORDS).enumerate() {
            match runs.last_mut() {
                _ if !theirs.contains(words) => {}
                Some(run) if run.end > at => run.end = at + MARKED_WORDS,
                _ => runs.push(at..at + MARKED_WORDS),
            }
        }
        let longest = start as usize..(start + length) as usize;
        let longest = (length >= SHORTEST_PASSAGE).then_some((longest, true));
        let marks = |(words, longest): (Range<usize>, bool)| {
            let stretches = self.stretches(words).into_iter().filter(|it| !it.in_title);
            stretches.map(move |stretch| Mark { range: stretch.bytes, longest })
        };
        longest
            .into_iter()
            .chain(runs.into_iter().map(|run| (run, false)))
            .flat_map(marks)
            .collect()
    }
}
