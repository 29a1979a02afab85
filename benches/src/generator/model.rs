//! Makes a report's words, as numbers that are smaller the commoner the word.
//!
//! Nothing is stored: a topic, passage or earlier report is made again from its own random stream
//! whenever it is needed.

use super::Parameters;
use crate::random::Random;

/// The share of reports that are only a title.
const TITLE_ONLY: f64 = 0.07;
const LONGEST: f64 = 150_000.0;
/// The reports in a period that has its own templates, series and passing topics.
const ERA: u32 = 4000;
const TEMPLATE_HEADINGS: u64 = 5;

/// The parts of the language. They do not depend on the seed, as English does not.
#[derive(Clone, Copy)]
enum Library {
    Successors,
    Topics,
    Passages,
    Lines,
    Templates,
    Series,
}

impl Library {
    fn entry(self, name: u64) -> Random {
        Random::new(self as u64).child(name)
    }
}

/// What sets one report's words apart.
#[derive(Clone, Copy)]
struct Subject {
    /// Shared with some other reports.
    topic: Random,
    /// The report's own variables, paths and numbers.
    names: Random,
}

/// A report without its spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sketch {
    /// The title's, then the description's.
    pub words: Vec<u32>,
    /// How many are the title's.
    pub title: usize,
    /// The report that this one duplicates.
    pub original: Option<u32>,
}

/// An endless tracker.
pub struct Model {
    parameters: Parameters,
    seed: Random,
}

impl Model {
    pub fn new(parameters: Parameters, seed: u64) -> Self {
        Self { parameters, seed: Random::new(seed).child(u64::MAX) }
    }

    pub fn report(&self, index: u32) -> Sketch {
        let p = &self.parameters;
        let mut random = self.seed.child(index.into());
        let era = u64::from(index / ERA)
            + u64::from(random.chance(f64::from(index % ERA) / f64::from(ERA)));
        let (duplicate, serial) = (random.chance(p.duplicate), random.chance(p.serial));
        let age = random.rank(20.0, 2.5).saturating_add(1);
        let series = random.rank(p.series_scale, 1.0);
        if duplicate && age <= index.into() {
            let original = index - age as u32;
            Sketch { original: Some(original), ..self.edit(self.report(original), random) }
        } else if serial {
            let first = self.compose(era, Library::Series.entry(era).child(series));
            self.edit(first, random)
        } else {
            self.compose(era, random)
        }
    }

    fn edit(&self, mut sketch: Sketch, mut random: Random) -> Sketch {
        let share = -self.parameters.edits * libm::log(random.unit());
        for word in &mut sketch.words {
            if random.chance(share) {
                *word = self.word(self.parameters.word_scale, random.fork());
            }
        }
        sketch
    }

    fn compose(&self, era: u64, mut random: Random) -> Sketch {
        let p = &self.parameters;
        let title = 3 + random.below(4) + random.count(2.5);
        let description = self.description_length(&mut random);
        let topic = Library::Topics.entry(random.rank(p.topic_scale, 1.0));
        let topic = if random.chance(0.5) { topic.child(era) } else { topic };
        let subject = Subject { topic, names: random.fork() };
        let template = Library::Templates.entry(era).child(random.rank(p.template_scale, 1.0));
        let headings = if random.chance(p.templated) { TEMPLATE_HEADINGS } else { 0 };
        let odds = p.pasted * libm::pow(description as f64 / p.length, p.pasted_growth);

        let mut words = Vec::with_capacity(title + description);
        self.prose(&mut words, title, subject, random.fork());
        let mut stretches = 0;
        while words.len() < title + description {
            if stretches < headings {
                self.phrase(&mut words, p.template_words, template.child(stretches));
            }
            stretches += 1;
            let mut random = random.fork();
            let (written, length) = (words.len(), 2 + random.count(8.0));
            if random.chance(written as f64 / (written as f64 + p.echo)) {
                let start = random.below(written);
                words.extend_from_within(start..written.min(start + 2 * length));
            } else if random.chance(odds / (1.0 + odds)) {
                self.passage(&mut words, subject, random);
            } else {
                self.prose(&mut words, length, subject, random);
            }
        }
        words.truncate(title + description);
        Sketch { words, title, original: None }
    }

    /// Log-logistic, whose upper tail is a power law.
    fn description_length(&self, random: &mut Random) -> usize {
        let p = &self.parameters;
        let (title_only, quantile) = (random.chance(TITLE_ONLY), random.unit());
        let spread = if quantile < 0.5 { p.short_spread } else { p.long_spread };
        let odds = quantile / (1.0 - quantile);
        let giant = libm::pow((odds / 19.0).max(1.0), p.giant_spread);
        let length = p.length * libm::pow(odds, spread) * giant;
        if title_only { 0 } else { length.min(LONGEST) as usize }
    }

    fn prose(&self, words: &mut Vec<u32>, length: usize, subject: Subject, mut random: Random) {
        let p = &self.parameters;
        for _ in 0..length {
            let mut random = random.fork();
            let (follow, burst) = (random.chance(p.follow), random.chance(p.burst));
            let word = match words.last() {
                Some(&last) if follow => self.successor(last, p.word_scale, random),
                Some(_) if burst => words[random.below(words.len())],
                _ if random.chance(p.topical) => {
                    self.word(p.jargon_scale, subject.topic.child(random.rank(p.topic_words, 0.5)))
                }
                _ => self.word(p.word_scale, random),
            };
            words.push(word);
        }
    }

    /// The first lines of a well-known piece of code, log or stack trace, or of a new one.
    fn passage(&self, words: &mut Vec<u32>, subject: Subject, mut random: Random) {
        let p = &self.parameters;
        let mut passage = Library::Passages.entry(random.rank(p.passage_scale, p.passage_tail));
        if random.chance(p.own_passage) {
            passage = subject.topic.child(u64::MAX - random.count(2.0) as u64);
        }
        let start = words.len();
        for _ in 0..=random.count(p.passage_lines) {
            let line = Library::Lines.entry(passage.rank(p.line_scale, p.line_tail));
            self.phrase(words, p.line_words, line);
        }
        for word in &mut words[start..] {
            if random.chance(p.variable) {
                let mut name = subject.names.child(random.rank(p.names_scale, 1.5));
                *word = number(name.rank(p.word_scale, p.variable_tail));
            }
        }
    }

    /// A line or heading, which `name` alone decides.
    fn phrase(&self, words: &mut Vec<u32>, mean_length: f64, mut name: Random) {
        let p = &self.parameters;
        let length = 1 + (mean_length * (0.5 + name.unit())) as usize;
        let mut word = self.word(p.code_scale, name.fork());
        for _ in 0..length {
            words.push(word);
            word = if name.chance(p.follow) {
                self.successor(word, p.code_scale, name.fork())
            } else {
                self.word(p.code_scale, name.fork())
            };
        }
    }

    fn successor(&self, word: u32, scale: f64, mut random: Random) -> u32 {
        let choice = random.rank(self.parameters.follow_scale, 1.0);
        self.word(scale, Library::Successors.entry(word.into()).child(choice))
    }

    fn word(&self, scale: f64, mut random: Random) -> u32 {
        let p = &self.parameters;
        let (scale, tail) =
            if random.chance(p.staple) { (20.0, 0.3) } else { (scale, p.word_tail) };
        number(random.rank(scale, tail))
    }
}

/// Ranks too large for a word's number are scattered over all numbers, so they too stay rare.
fn number(rank: u64) -> u32 {
    u32::try_from(rank).unwrap_or_else(|_| Random::new(rank).bits() as u32)
}
