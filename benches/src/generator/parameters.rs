//! The numbers that are fitted to a real tracker.

use serde::{Deserialize, Serialize};

/// All are positive. A `_scale` and its `_tail` are the arguments of `Random::rank`: the first
/// is about how many items are common, and the second how quickly new ones keep coming.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameters {
    /// The median words in a description.
    pub length: f64,
    /// How lengths spread below the median, and above it.
    pub short_spread: f64,
    pub long_spread: f64,
    /// How much further the longest twentieth spread.
    pub giant_spread: f64,

    /// The vocabulary of prose.
    pub word_scale: f64,
    pub word_tail: f64,
    /// The share of words drawn from the handful that most reports use.
    pub staple: f64,
    /// The chance that a word is one of the usual successors of the word before.
    pub follow: f64,
    pub follow_scale: f64,
    /// The chance that a word of prose belongs to the report's topic.
    pub topical: f64,
    pub topic_scale: f64,
    /// About how many words a topic has, and the vocabulary that they come from.
    pub topic_words: f64,
    pub jargon_scale: f64,
    /// The chance that a word of prose is one that the report has used.
    pub burst: f64,

    /// The odds that a stretch of a report of median length is pasted code, log or stack trace.
    pub pasted: f64,
    /// The power of a report's length by which those odds grow.
    pub pasted_growth: f64,
    /// Passages are made of lines, which other passages share, and lines of words.
    pub passage_scale: f64,
    pub passage_tail: f64,
    pub passage_lines: f64,
    pub line_scale: f64,
    pub line_tail: f64,
    pub line_words: f64,
    pub code_scale: f64,
    /// The chance that a passage belongs to the report's topic.
    pub own_passage: f64,
    /// The chance that a word of a pasted line is one of the report's own names or numbers.
    pub variable: f64,
    pub variable_tail: f64,
    pub names_scale: f64,
    /// The words after which half of a report's stretches repeat its earlier ones, as logs do.
    pub echo: f64,

    /// The chance that a report fills in one of the templates of its time.
    pub templated: f64,
    pub template_scale: f64,
    pub template_words: f64,

    /// The chance that a report is one of a series filed from the same text.
    pub serial: f64,
    pub series_scale: f64,
    /// The chance that a report is a rewording of an earlier one.
    pub duplicate: f64,
    /// The mean share of words that are changed in either.
    pub edits: f64,
}

impl Parameters {
    /// Refuses values that would make reports endless, or chains of duplicates too long to follow.
    pub fn check(&self) -> crate::Result<()> {
        for (name, value) in toml::Table::try_from(self)? {
            let most = if name == "duplicate" { 0.9 } else { 100_000.0 };
            if !value.as_float().is_some_and(|value| value > 0.0 && value <= most) {
                return Err(format!("{name} must be above 0 and at most {most}").into());
            }
        }
        Ok(())
    }
}

impl Default for Parameters {
    /// As fitted to the Titanium tracker.
    fn default() -> Self {
        toml::from_str(include_str!("titanium.toml")).expect("the built-in parameters are valid")
    }
}
