//! Values of keys that may be written in more than one form.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use skerry_api::{duration, size};

/// Flags or arguments: a list, or one string that is split as a shell would, with no expansion.
#[derive(Debug, Default)]
pub struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct LineOrList;
        impl<'de> Visitor<'de> for LineOrList {
            type Value = Vec<String>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list of strings")
            }

            fn visit_str<E: de::Error>(self, line: &str) -> Result<Self::Value, E> {
                shlex::split(line).ok_or_else(|| E::custom("a quotation mark is not closed"))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| list.next_element().transpose()).collect()
            }
        }
        let words = deserializer.deserialize_any(LineOrList)?;
        if words.iter().any(|word| word.contains('\0')) {
            return Err(de::Error::custom("a program cannot be given the character \\u0000"));
        }
        Ok(Self(words))
    }
}

/// A time such as `"5m"`, or a number of seconds.
#[derive(Debug)]
pub struct Time(pub Duration);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        positive(deserializer, duration::parse).map(Self)
    }
}

/// A size such as `"4G"`, or a number of bytes.
#[derive(Debug)]
pub struct Bytes(pub u64);

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        positive(deserializer, size::parse).map(Self)
    }
}

fn positive<'de, D: Deserializer<'de>, T: Default + PartialEq>(
    deserializer: D,
    parse: fn(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    let value = Some(parse(&text).map_err(de::Error::custom)?).filter(|it| *it != T::default());
    value.ok_or_else(|| de::Error::custom("that must be more than 0"))
}
