//! Reads job files, and says where and why one is wrong.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use crate::Failure;

/// The longest job file.
pub const MAX_BYTES: usize = 1 << 20;

/// How many choices may be written with capitals. Each costs a parse of the whole file.
const MAX_RESPELLINGS: usize = 32;

/// Reads a job file. A choice among lower-case names, such as `"csv"`, may be in any letter case.
pub fn parse<T: DeserializeOwned>(job_name: &str, job_text: &str) -> Result<T, Failure> {
    if job_text.len() > MAX_BYTES {
        return Err(Failure::Input(format!(
            "{job_name}: a job file may hold at most 1 MiB. Name many inputs with a glob."
        )));
    }
    let mut text = job_text.to_owned();
    let mut respellings = 0;
    loop {
        let error = match toml::from_str(&text) {
            Ok(job) => return Ok(job),
            Err(error) => error,
        };
        let miscased = Unknown::from_message("variant", error.message())
            .is_some_and(|unknown| unknown.known.contains(&&*unknown.name.to_ascii_lowercase()));
        match error.span().and_then(|span| text.get_mut(span)) {
            Some(value) if miscased && respellings < MAX_RESPELLINGS => {
                value.make_ascii_lowercase();
                respellings += 1;
            }
            _ => return Err(explain::<T>(job_name, job_text, &error)),
        }
    }
}

/// The job's `kind`, as it is spelt in `known`.
pub fn kind(job_name: &str, job_text: &str, known: &[&str]) -> Result<String, Failure> {
    #[derive(Deserialize)]
    struct Head {
        kind: Option<String>,
    }
    let Some(kind) = parse::<Head>(job_name, job_text)?.kind else {
        return Err(Failure::Input(format!(
            "{job_name}: kind is missing. Set it to {} on the first line, above any [table].",
            alternatives(known)
        )));
    };
    match known.iter().find(|name| name.eq_ignore_ascii_case(&kind)) {
        Some(name) => Ok((*name).to_owned()),
        None => Err(invalid(job_name, job_text, "kind", not_a_choice("kind", &kind, known))),
    }
}

/// A failure placed at the line of a dotted `key`, or of its table if the key is not written.
pub fn invalid(job_name: &str, job_text: &str, key: &str, message: impl Display) -> Failure {
    let keys = written_keys(job_text);
    let find = |path: &str| keys.iter().find(|written| written.path == path);
    let written = find(key).or_else(|| find(key.rsplit_once('.')?.0));
    located(job_name, job_text, written.map(|written| written.name.start), message)
}

/// The value of a key that takes one string or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Strings(pub Vec<String>);

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;
        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Vec<String>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list of strings")
            }

            fn visit_str<E: de::Error>(self, one: &str) -> Result<Self::Value, E> {
                Ok(vec![one.to_owned()])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut many: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| many.next_element().transpose()).collect()
            }
        }
        deserializer.deserialize_any(OneOrMany).map(Self)
    }
}

/// A key in the file, with the places of its name and its value.
struct WrittenKey {
    path: String,
    name: Range<usize>,
    value: Range<usize>,
}

/// Every key of a file, tables before what they hold. Broken TOML has none. The tables of a list
/// go by their places in it, from 0.
fn written_keys(text: &str) -> Vec<WrittenKey> {
    fn walk(prefix: &str, table: &DeTable<'_>, keys: &mut Vec<WrittenKey>) {
        for (name, value) in table {
            let path = join(prefix, &shown(name.get_ref()));
            keys.push(WrittenKey { path: path.clone(), name: name.span(), value: value.span() });
            if let DeValue::Table(inner) = value.get_ref() {
                walk(&path, inner, keys);
            }
            let items = value.get_ref().as_array().into_iter().flat_map(|items| items.iter());
            for (item, at) in items.zip(0..) {
                if let DeValue::Table(inner) = item.get_ref() {
                    let path = format!("{path}.{at}");
                    keys.push(WrittenKey {
                        path: path.clone(),
                        name: item.span(),
                        value: item.span(),
                    });
                    walk(&path, inner, keys);
                }
            }
        }
    }
    let mut keys = Vec::new();
    if let Ok(root) = DeTable::parse(text) {
        walk("", root.get_ref(), &mut keys);
    }
    keys
}

fn join(table: &str, key: &str) -> String {
    if table.is_empty() { key.to_owned() } else { format!("{table}.{key}") }
}

/// Serde's report of an unknown field or variant, which it offers only as text.
struct Unknown<'a> {
    name: &'a str,
    known: Vec<&'a str>,
}

impl<'a> Unknown<'a> {
    fn from_message(what: &str, message: &'a str) -> Option<Self> {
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

fn explain<T: DeserializeOwned>(job_name: &str, text: &str, error: &toml::de::Error) -> Failure {
    let message = error.message();
    let start = error.span().map(|span| span.start);
    if DeTable::parse(text).is_err() {
        let hint = if message.contains("escape") || message.contains("unicode") {
            " Put a path that holds backslashes in single quotes."
        } else {
            ""
        };
        return located(job_name, text, start, format!("this is not valid TOML: {message}.{hint}"));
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

fn not_a_choice(key: &str, value: &str, known: &[&str]) -> String {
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

fn alternatives(names: &[&str]) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("\"{name}\"")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

/// The start of users' text, on one line and without control characters.
fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(60).collect();
    if characters.next().is_some() { start + "..." } else { start }
}

fn located(job_name: &str, text: &str, offset: Option<usize>, message: impl Display) -> Failure {
    Failure::Input(match offset {
        Some(offset) => {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            format!("{job_name}, line {line}: {message}")
        }
        None => format!("{job_name}: {message}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Job {
        input: Strings,
        #[serde(default)]
        scores: Scores,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default, deny_unknown_fields)]
    struct Scores {
        k: u32,
        formats: Vec<Format>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(rename_all = "lowercase")]
    enum Format {
        Csv,
        Parquet,
    }

    fn message(text: &str) -> String {
        parse::<Job>("job.toml", text).unwrap_err().to_string()
    }

    #[test]
    fn takes_a_byte_order_mark_and_choices_in_any_case() {
        let text = "\u{feff}input = 'A'\r\n[scores]\r\nformats = ['CSV', \"Parquet\"]\r\n";
        let job: Job = parse("job.toml", text).unwrap();
        assert_eq!(job.input.0, ["A"]);
        assert_eq!(job.scores.formats, [Format::Csv, Format::Parquet]);
    }

    #[test]
    fn says_where_and_why() {
        for (text, expected) in [
            (
                "input = 'a'\n[scores]\nfromat = 1",
                "job.toml, line 3: scores.fromat is not a known key. \
                 The nearest is \"formats\"; the keys here are k, formats.",
            ),
            ("input = 'a'\nk = 1", "line 2: k is not a known key. Move it under [scores]."),
            ("[scores]\ninput = 'a'", "line 2: scores.input is not a known key. Move it to the"),
            ("input = 'a'\n[score]\nk = 1", "line 2: score is not a known key. The nearest is"),
            ("[scores]\nk = 1", "job.toml: input is missing."),
            ("input = 3", "line 1: input must be a string or a list of strings, not 3."),
            ("input = 'a'\nscores.k = -1", "line 2: scores.k must be a whole number from 0"),
            ("input = 'a'\nscores = 1", "line 2: scores must be a table, not 1."),
            (
                "input = 'a'\n[scores]\nformats = [\n'csv',\n'parket']",
                "line 5: scores.formats must be \"csv\" or \"parquet\", not \"parket\". \
                 Did you mean \"parquet\"?",
            ),
            ("\ninput = reports.csv", "line 2: this is not valid TOML"),
            ("input = \"C:\\data\\bugs.csv\"", "backslashes in single quotes"),
            ("input = \"C:\\Users\\bugs.csv\"", "backslashes in single quotes"),
        ] {
            assert!(message(text).contains(expected), "{text:?} gave {:?}", message(text));
        }
    }

    #[test]
    fn refuses_huge_and_deep_files() {
        assert!(message(&"#".repeat(MAX_BYTES + 1)).contains("at most 1 MiB"));
        assert!(message(&format!("input = {}", "[".repeat(100_000))).contains("not valid TOML"));
        assert!(message(&format!("{}a = 1", "a.".repeat(100_000))).contains("not valid TOML"));
    }

    #[test]
    fn finds_the_kind() {
        let kind = |text| kind("job.toml", text, &["similarity", "triage"]);
        assert_eq!(kind("kind = 'Triage'\n[other]\nkeys = 1").unwrap(), "triage");
        assert!(kind("").unwrap_err().to_string().contains("kind is missing"));
        let wrong = kind("\nkind = 'similar'").unwrap_err().to_string();
        assert!(wrong.contains("line 2") && wrong.contains("mean \"similarity\""), "{wrong}");
    }

    #[test]
    fn places_a_failure_at_its_key_or_table() {
        let at = |key| invalid("job.toml", "\n[scores]\nk = 0", key, "no.").to_string();
        assert_eq!(at("scores.k"), "job.toml, line 3: no.");
        assert_eq!(at("scores.min_score"), "job.toml, line 2: no.");
        assert_eq!(at("output"), "job.toml: no.");
    }
}
