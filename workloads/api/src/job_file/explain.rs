//! Words the TOML library's complaints for the author of a job file.

use serde::de::DeserializeOwned;
use toml::de::DeTable;

use super::keys::{join, written_keys};
use super::{located, shown, syntax};
use crate::Failure;

/// Serde's report of an unknown field or variant, which it offers only as text.
pub struct Unknown<'a> {
    pub name: &'a str,
    pub known: Vec<&'a str>,
}

impl<'a> Unknown<'a> {
    pub fn from_message(what: &str, message: &'a str) -> Option<Self> {
        let rest = message.strip_prefix("unknown ")?.strip_prefix(what)?.strip_prefix(" `")?;
        let (name, known) = rest.rsplit_once("`, expected ")?;
        Some(Self { name, known: known.split('`').skip(1).step_by(2).collect() })
    }
}

/// The keys that `T` takes in a table, learnt from its complaint about one that it cannot have.
fn known_keys<T: DeserializeOwned>(table: &str) -> Vec<String> {
    let error = toml::from_str::<T>(&format!("{} = 0", join(table, "' '"))).err();
    let unknown = error.as_ref().and_then(|error| Unknown::from_message("field", error.message()));
    unknown.iter().flat_map(|unknown| &unknown.known).map(|&key| key.to_owned()).collect()
}

pub fn explain<T: DeserializeOwned>(
    job_name: &str,
    text: &str,
    error: &toml::de::Error,
) -> Failure {
    let message = error.message();
    let start = error.span().map(|span| span.start);
    if DeTable::parse(text).is_err() {
        let remedy = syntax::remedy(text, start.unwrap_or(0), message);
        return located(
            job_name,
            text,
            start,
            format!("this is not valid TOML: {message}. {remedy}"),
        );
    }
    if let Some(key) = message.strip_prefix("missing field `") {
        let key = key.trim_end_matches('`');
        return located(job_name, text, None, format!("{key} is missing. Add it to the file."));
    }
    let keys = written_keys(text);
    let innermost = keys.iter().rev().find(|key| {
        start.is_some_and(|start| key.name.contains(&start) || key.value.contains(&start))
    });
    let key = innermost.map_or("the job", |key| &key.path);
    let sentence = if let Some(unknown) = Unknown::from_message("field", message) {
        unknown_key::<T>(key, &unknown)
    } else if let Some(unknown) = Unknown::from_message("variant", message) {
        not_a_choice(key, unknown.name, &unknown.known)
    } else if let Some(wanted) = wanted(message) {
        let found = error.span().and_then(|span| text.get(span)).unwrap_or_default();
        if found == format!("[{key}]") && wanted.starts_with("a list") {
            format!("there may be several of {key}, so each is headed [[{key}]].")
        } else {
            format!("{key} must be {wanted}, not {}.", shown(found))
        }
    } else {
        format!("{key}: {}.", message.trim_end_matches('.'))
    };
    located(job_name, text, start, sentence)
}

fn unknown_key<T: DeserializeOwned>(path: &str, unknown: &Unknown<'_>) -> String {
    let top = known_keys::<T>("");
    let holds = |keys: &[String]| keys.iter().any(|key| key == unknown.name);
    let advice = if holds(&top) {
        "Move it to the top of the file, above any [table].".to_owned()
    } else if let Some(table) = top.iter().find(|table| holds(&known_keys::<T>(table))) {
        format!("Move it under [{table}].")
    } else {
        let (near, _) = nearest(unknown.name, &unknown.known).unwrap_or_default();
        format!("The nearest is \"{near}\"; the keys here are {}.", unknown.known.join(", "))
    };
    format!("{path} is not a known key. {advice}")
}

pub fn not_a_choice(key: &str, value: &str, known: &[&str]) -> String {
    let guess = nearest(value, known).filter(|&(_, likeness)| likeness >= 0.6);
    let guess = guess.map(|(name, _)| format!(" Did you mean \"{name}\"?")).unwrap_or_default();
    format!("{key} must be {}, not \"{}\".{guess}", alternatives(known), shown(value))
}

/// What a value of the wrong type should have been, in users' words rather than Rust's.
fn wanted(message: &str) -> Option<&str> {
    if message.starts_with("wanted ") {
        return Some("a name in quotes");
    }
    Some(match message.strip_prefix("invalid ")?.rsplit_once(", expected ")?.1 {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" => "a whole number that is not negative",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list in square brackets",
        "a string" => "a string in quotes",
        other if other == "a map" || other.starts_with("struct ") => "a table",
        other => other,
    })
}

/// The most alike of `known`, the first on a tie, and how alike it is from 0 to 1.
fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<(&'a str, f64)> {
    let name = shown(name).to_lowercase();
    let likeness = |key: &str| {
        (strsim::normalized_damerau_levenshtein(&name, key) + strsim::jaro_winkler(&name, key)) / 2.
    };
    known.iter().rev().map(|&key| (key, likeness(key))).max_by(|a, b| a.1.total_cmp(&b.1))
}

pub fn alternatives(names: &[&str]) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("\"{name}\"")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
