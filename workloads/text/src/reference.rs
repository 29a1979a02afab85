//! The plain way to tokenise, against which [`Tokeniser`](crate::Tokeniser) is tested.

use std::collections::HashMap;

use crate::TextSettings;
use crate::split::Splitter;
use crate::terms::Terms;

/// The words that are scored, for each title and description.
pub fn tokenise<S: AsRef<str>>(settings: &TextSettings, reports: &[(S, S)]) -> Vec<Vec<String>> {
    let (splitter, terms) = (Splitter::new(settings), Terms::new(settings));
    let read = |(title, description): &(S, S)| {
        let mut words = Vec::new();
        for text in [title.as_ref(), description.as_ref()] {
            splitter.for_each_word(text, |word| words.extend(terms.of(word).map(String::from)));
        }
        words
    };
    let uncut: Vec<Vec<String>> = reports.iter().map(read).collect();

    let mut counts: HashMap<&String, u32> = HashMap::new();
    for word in uncut.iter().flatten() {
        *counts.entry(word).or_default() += 1;
    }
    let cut = |words: &Vec<String>| {
        let common = words.iter().filter(|word| counts[word] >= settings.min_count);
        common.take(settings.max_words as usize).cloned().collect()
    };
    uncut.iter().map(cut).collect()
}
