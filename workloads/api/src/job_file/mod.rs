//! Reads job files, and says where and why one is wrong.

mod explain;
mod keys;
mod respell;
mod syntax;

use std::fmt::{self, Display};

use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use self::explain::{alternatives, explain, not_a_choice};
use self::keys::written_keys;
use self::respell::respelt;
use crate::{Failure, wording};

/// The longest job file. It travels in one message.
pub const MAX_BYTES: usize = 1 << 20;

/// Each respelling costs a parse of the whole file, so this bounds the text parsed in all.
const RESPELLING_BYTES: usize = 8 * MAX_BYTES;

/// Reads a job file. A key or a value that can mean only one thing may be spelt loosely: in any
/// letter case, a number in quotes, one item for a list.
pub fn parse<T: DeserializeOwned>(job_name: &str, job_text: &str) -> Result<T, Failure> {
    if job_text.len() > MAX_BYTES {
        return Err(Failure::Input(format!(
            "{job_name}: a job file may hold at most 1 MiB. Name many inputs with a glob."
        )));
    }
    let mut text = job_text.to_owned();
    let mut parsed = 0;
    loop {
        let error = match toml::from_str(&text) {
            Ok(job) => return Ok(job),
            Err(error) => error,
        };
        parsed += text.len();
        // No respelling adds or removes a line, so messages keep their places.
        match error
            .span()
            .and_then(|at| Some((respelt(text.get(at.clone())?, error.message())?, at)))
        {
            Some((strict, at)) if parsed < RESPELLING_BYTES => text.replace_range(at, &strict),
            _ => return Err(explain::<T>(job_name, &text, &error)),
        }
    }
}

/// The job's `kind`, as it is spelt in `known`.
pub fn kind(job_name: &str, job_text: &str, known: &[&str]) -> Result<String, Failure> {
    #[derive(Deserialize)]
    struct Head {
        #[serde(alias = "Kind", alias = "KIND")]
        kind: Option<String>,
    }
    let Some(kind) = parse::<Head>(job_name, job_text)?.kind else {
        return Err(Failure::Input(format!(
            "{job_name}: kind is missing. Set it to {} on the first line, above any [table].",
            alternatives(known)
        )));
    };
    match known.iter().find(|name| name.eq_ignore_ascii_case(kind.trim())) {
        Some(name) => Ok((*name).to_owned()),
        None => Err(invalid(job_name, job_text, "kind", not_a_choice("kind", &kind, known))),
    }
}

/// A failure placed at the line of a dotted `key`, or of its table if the key is not written.
pub fn invalid(job_name: &str, job_text: &str, key: &str, message: impl Display) -> Failure {
    let keys = written_keys(job_text);
    let find = |path: &str| keys.iter().find(|written| written.path.eq_ignore_ascii_case(path));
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

/// The start of users' text, on one line and without control characters.
fn shown(text: &str) -> String {
    wording::one_line(text, 60)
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
