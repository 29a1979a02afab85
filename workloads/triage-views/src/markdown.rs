//! A digest as Markdown, for a chat or an issue.
//!
//! A backslash does not stop a tracker from making a mention or a link of a word, since it finds
//! those after it has read the Markdown. A code span does. So each of the users' words that is more
//! than an ordinary word goes in one, and no line starts with their text. There are no tables,
//! which many chats do not show.

use skerry_api::wording::{counted, grouped};

use crate::words::{day, line, link, notes, percent, standing};
use crate::{Candidate, Card, Digest, Entry};

impl Digest {
    pub fn markdown(&self) -> String {
        let since = self.since.strftime("%Y-%m-%d %H:%M UTC").to_string();
        let title = format!("# Likely duplicates since {}", since.trim_end_matches(" 00:00 UTC"));
        let mut blocks = vec![title, self.summary()];
        let notes = notes(self.learned, &self.notes);
        blocks.extend(notes.map(|note| format!("Note: {}", sentence(&note))));
        blocks.extend(self.entries.iter().flat_map(entry));
        blocks.join("\n\n") + "\n"
    }

    fn summary(&self) -> String {
        if self.filed == 0 {
            return "No report was filed.".into();
        }
        let listed = self.entries.len() as u64;
        let counts = format!(
            "{} filed, {} open and not linked.",
            counted(self.filed, "report"),
            grouped(self.unlinked)
        );
        if listed == 0 {
            return counts;
        }
        let part = if listed < self.unlinked { " This lists only the likeliest." } else { "" };
        format!(
            "{counts}{part} A heading has the chance that its report is a duplicate, and a \
             candidate the chance that it is then the original."
        )
    }
}

/// A heading, a line of facts if there are any, and a list.
fn entry(Entry { card, probability, candidates, assignees }: &Entry) -> Vec<String> {
    let place = Vec::from_iter([&card.product, &card.component].into_iter().flatten());
    let place = Vec::from_iter(place.iter().map(|it| text(it, 60)).filter(|it| !it.is_empty()));
    let people =
        assignees.iter().map(|it| format!("{} {}", code(&line(&it.name, 80)), percent(it.score)));
    let facts = [
        card.created.map(|time| format!("Filed {}", day(time))),
        (!place.is_empty()).then(|| format!("In {}", place.join(" / "))),
        (!assignees.is_empty())
            .then(|| format!("Likely assignees: {}", Vec::from_iter(people).join(", "))),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(" · ");
    let list = match candidates.is_empty() {
        true => "No earlier report is like it.".into(),
        false => Vec::from_iter(candidates.iter().map(candidate)).join("\n"),
    };
    let heading = format!("### {} · {}", percent(*probability), named(card));
    [heading, facts, list].into_iter().filter(|block| !block.is_empty()).collect()
}

fn candidate(
    Candidate { card, score, shared_words, passage, group_size, .. }: &Candidate,
) -> String {
    let (score, standing) = (percent(*score), text(&standing(card), usize::MAX));
    let mut item = format!("- {score} · {} · {standing}", named(card));
    if *group_size > 1 {
        item += &format!(" · in a group of {}", grouped(*group_size));
    }
    match (line(passage, 200), text(&shared_words.join(", "), 120)) {
        (passage, _) if !passage.is_empty() => item + "\n  - Both say: " + &code(&passage),
        (_, words) if !words.is_empty() => item + "\n  - Shared words: " + &words,
        _ => item,
    }
}

/// The id, as a link if there is one, and the title.
fn named(card: &Card) -> String {
    // Not every reader of Markdown knows that a bracket in a code span does not end a link.
    let id = code(&line(&card.id, 80).replace('[', "(").replace(']', ")"));
    let id = link(card).map_or(id.clone(), |link| format!("[{id}]({link})"));
    format!("{id} {}", text(&card.title, 200)).trim_end().to_owned()
}

/// Skerry's own text, whose full stop is no part of a last word that goes in a code span.
fn sentence(note: &str) -> String {
    let (words, stop) = note.strip_suffix('.').map_or((note, ""), |words| (words, "."));
    text(words, usize::MAX) + stop
}

fn text(text: &str, most: usize) -> String {
    let line = line(text, most);
    let words = Vec::from_iter(line.split_whitespace());
    let runs = words.chunk_by(|a, b| is_ordinary(a) == is_ordinary(b));
    let run = |run: &[&str]| if is_ordinary(run[0]) { run.join(" ") } else { code(&run.join(" ")) };
    Vec::from_iter(runs.map(run)).join(" ")
}

/// Letters and digits, with the punctuation of prose. `GH-1` is not one: GitHub links it.
fn is_ordinary(word: &str) -> bool {
    let core = word.trim_start_matches(['(', '"', '\'']);
    let core = core.trim_end_matches([')', '"', '\'', '.', ',', ':', ';', '!', '?']);
    let is_key = core.split('-').skip(1).any(|part| part.starts_with(|c: char| c.is_ascii_digit()));
    let is_letter = |c: char| !c.is_ascii_punctuation() || "-'".contains(c);
    !core.is_empty() && !is_key && core.chars().all(is_letter)
}

/// Chats know no longer fence than one backtick, so the text's own become apostrophes.
fn code(line: &str) -> String {
    format!("`{}`", if line.is_empty() { "?".into() } else { line.replace('`', "'") })
}
