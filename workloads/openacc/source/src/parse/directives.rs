//! The grammar of a directive's line: its name, and where each clause starts and ends.

use super::reader::Reader;
use super::tokens::{Kind, Path, Token, closer, span_of, spell, text_at};
use crate::{Atomic, Clause, ClauseKind, Compute, Directive, DirectiveKind, GapKind, Span};

const NAMES: &[&str] = &[
    "parallel",
    "kernels",
    "serial",
    "loop",
    "data",
    "enter data",
    "exit data",
    "host_data",
    "update",
    "wait",
    "atomic",
    "cache",
    "declare",
    "routine",
    "init",
    "shutdown",
    "set",
];

/// Why a directive is left out of the tree.
pub(super) struct Refusal {
    kind: GapKind,
    reason: String,
}

pub(super) type Parsed<T> = Result<T, Refusal>;

pub(super) fn invalid<T>(reason: impl Into<String>) -> Parsed<T> {
    Err(Refusal { kind: GapKind::Invalid, reason: reason.into() })
}

pub(super) fn unread<T>(reason: impl Into<String>) -> Parsed<T> {
    Err(Refusal { kind: GapKind::Unread, reason: reason.into() })
}

/// Refuses a word that is none of those known, and names the nearest if it is near.
pub(super) fn unknown<T>(what: &str, word: &str, known: &[&str]) -> Parsed<T> {
    const LONGEST_COMPARED: usize = 64;
    let lower: String = word.chars().take(LONGEST_COMPARED).flat_map(char::to_lowercase).collect();
    let distances = known.iter().map(|name| (strsim::damerau_levenshtein(&lower, name), name));
    match distances.min_by_key(|&(distance, _)| distance) {
        Some((distance, name)) if 2 * distance <= name.len() + 1 => {
            invalid(format!("unknown {what} `{word}`; did you mean `{name}`?"))
        }
        _ => invalid(format!("unknown {what} `{word}`")),
    }
}

/// A word, and what is in the parentheses after it.
#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    pub span: Span,
    pub name: &'a str,
    pub arguments: Option<&'a [Token<'a>]>,
}

impl<'a> Reader<'a> {
    /// Reads the words after `acc`. A directive that cannot be read becomes a gap.
    pub fn directive(&mut self, span: Span, words: &'a [Token<'a>]) -> Option<Directive> {
        match self.directive_parts(words) {
            Ok((kind, clauses)) => Some(Directive { span, kind, clauses }),
            Err(Refusal { kind, reason }) => {
                self.gap(span, kind, reason);
                None
            }
        }
    }

    fn directive_parts(&mut self, words: &'a [Token<'a>]) -> Parsed<(DirectiveKind, Vec<Clause>)> {
        let mut phrases = phrases(words)?.into_iter().peekable();
        let Some(first) = phrases.next() else {
            return invalid("`#pragma acc` needs the name of a directive, such as `parallel`");
        };
        let mut then =
            |word| phrases.next_if(|next| next.name == word && next.arguments.is_none()).is_some();
        let mut compute = |compute| match then("loop") {
            true => DirectiveKind::Combined(compute),
            false => DirectiveKind::Compute(compute),
        };
        let mut kind = match first.name {
            "parallel" => compute(Compute::Parallel),
            "kernels" => compute(Compute::Kernels),
            "serial" => compute(Compute::Serial),
            "enter" if then("data") => DirectiveKind::EnterData,
            "exit" if then("data") => DirectiveKind::ExitData,
            "enter" | "exit" => return invalid(format!("`{}` needs `data` after it", first.name)),
            "loop" => DirectiveKind::Loop,
            "data" => DirectiveKind::Data,
            "host_data" => DirectiveKind::HostData,
            "update" => DirectiveKind::Update,
            "wait" => DirectiveKind::Wait,
            "atomic" => DirectiveKind::Atomic(Atomic::Update),
            "cache" => DirectiveKind::Cache,
            "declare" => DirectiveKind::Declare,
            "routine" => DirectiveKind::Routine(first.arguments.map(routine_name).transpose()?),
            "init" => DirectiveKind::Init,
            "shutdown" => DirectiveKind::Shutdown,
            "set" => DirectiveKind::Set,
            other => return unknown("directive", other, NAMES),
        };
        let mut clauses = Vec::new();
        let clause =
            |phrase: Phrase, kind| Clause { span: phrase.span, name: phrase.name.to_owned(), kind };
        match (&kind, first.arguments) {
            (DirectiveKind::Cache, _) => clauses.push(clause(first, self.cache(first)?)),
            (DirectiveKind::Wait, Some(_)) => {
                clauses.push(clause(first, self.clause(first, &kind)?))
            }
            (DirectiveKind::Routine(_), _) | (_, None) => {}
            _ => {
                return invalid(format!(
                    "`{}` takes no arguments; put them in a clause",
                    first.name
                ));
            }
        }
        let mut has_form = false;
        for phrase in phrases {
            match (&mut kind, atomic_form(phrase)) {
                (DirectiveKind::Atomic(_), Some(_)) if has_form => {
                    return invalid(
                        "`atomic` takes one of `read`, `write`, `update` and `capture`",
                    );
                }
                (DirectiveKind::Atomic(atomic), Some(form)) => (*atomic, has_form) = (form, true),
                (DirectiveKind::Atomic(_), None) if phrase.arguments.is_none() => {
                    return unknown(
                        "form of `atomic`",
                        phrase.name,
                        &["read", "write", "update", "capture"],
                    );
                }
                _ => clauses.push(clause(phrase, self.clause(phrase, &kind)?)),
            }
        }
        Ok((kind, clauses))
    }

    fn cache(&mut self, phrase: Phrase<'a>) -> Parsed<ClauseKind> {
        let (_, list) = phrase.modified(&["readonly"])?;
        Ok(ClauseKind::Cache(self.items(phrase.name, list)?))
    }
}

fn phrases<'a>(words: &'a [Token<'a>]) -> Parsed<Vec<Phrase<'a>>> {
    let mut phrases = Vec::new();
    let mut at = 0;
    while let Some(word) = words.get(at) {
        if word.kind != Kind::Word {
            let after = phrases.last().map_or("acc", |phrase: &Phrase| phrase.name);
            return invalid(format!("unexpected `{}` after `{after}`", word.text));
        }
        let (mut end, mut arguments) = (at + 1, None);
        if text_at(words, end) == "(" {
            let Some(close) = closer(words, end).filter(|&close| words[close].text == ")") else {
                return invalid(format!("the brackets after `{}` do not match", word.text));
            };
            (arguments, end) = (Some(&words[end + 1..close]), close + 1);
        }
        phrases.push(Phrase { span: span_of(&words[at..end]), name: word.text, arguments });
        at = end + usize::from(text_at(words, end) == "," && end + 1 < words.len());
    }
    Ok(phrases)
}

fn atomic_form(phrase: Phrase) -> Option<Atomic> {
    match (phrase.name, phrase.arguments) {
        ("read", None) => Some(Atomic::Read),
        ("write", None) => Some(Atomic::Write),
        ("update", None) => Some(Atomic::Update),
        ("capture", None) => Some(Atomic::Capture),
        _ => None,
    }
}

fn routine_name(tokens: &[Token]) -> Parsed<String> {
    let path = Path::read(tokens);
    if tokens.iter().any(|token| token.text == "operator") {
        return Ok(spell(tokens));
    }
    if tokens.is_empty() || path.length != tokens.len() {
        return invalid("`routine(...)` takes the name of one function");
    }
    Ok(format!("{}{}", if path.rooted { "::" } else { "" }, path.names.join("::")))
}
