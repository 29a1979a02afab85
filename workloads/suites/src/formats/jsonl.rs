//! The plain format: `{"test": "name", "cost": 1.5, "covers": [3, 17], "faults": [2]}`, one test a
//! line. The same objects may be spread over lines, or be in an array.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::Value;

use crate::columns::Column;
use crate::costs::Amount;
use crate::draft::{Draft, Origin};
use crate::error::listed;
use crate::log::{Log, Role};
use crate::syntax::json;
use crate::syntax::number::Decimals;
use crate::syntax::text::Text;
use crate::{Fault, Goal, ReadError};

pub fn read(text: &mut Text<'_>, draft: &mut Draft, log: &mut Log<'_>) -> Result<(), ReadError> {
    let (mut is_in_array, mut repeated) = (false, Vec::new());
    while text.pass_remarks()?
        && let Some(next) = text.peek()?
    {
        let place = text.place();
        if next == ',' || next == if is_in_array { ']' } else { '[' } {
            is_in_array ^= next != ',';
            text.advance(1);
            continue;
        }
        let record = match json::try_value::<Record>(text)? {
            Ok(record) => record,
            Err(fault) => {
                log.bad(place, fault)?;
                json::pass_bad(text)?;
                continue;
            }
        };
        log.records += 1;
        let (name, cost) = match record.check(draft, log) {
            Ok(checked) => checked,
            Err(fault) => {
                log.bad(place, fault)?;
                continue;
            }
        };
        if draft.knows(&name) {
            repeated.push(name.clone());
        }
        let test = draft.test(&name, Origin::Written)?;
        draft.set_cost(test, cost);
        if log.role == Role::Coverage {
            let goals = record.covers.unwrap_or_default();
            draft.tests[test].covers.reserve(goals.small.len() + goals.others.len());
            goals.each(|goal| draft.cover(test, goal))?;
        }
        record.faults.unwrap_or_default().each(|fault| draft.catch(test, fault))?;
    }
    if is_in_array {
        return Err(text.broken(Fault::CutShort("the array")));
    } else if !repeated.is_empty() {
        log.warn(format!(
            "lines with the same name were merged into one test: {}.",
            listed(repeated)
        ));
    }
    Ok(())
}

#[derive(Default)]
struct Record {
    keys: Vec<String>,
    test: Option<(Column, Value)>,
    cost: Option<(Column, Value)>,
    covers: Option<Ids>,
    faults: Option<Ids>,
}

impl Record {
    /// The name and the cost.
    fn check(&self, draft: &Draft, log: &Log<'_>) -> Result<(String, Option<Amount>), Fault> {
        let missing = |key| Fault::NoKey { key, keys: listed(&self.keys) };
        let name = match &self.test.as_ref().ok_or_else(|| missing("test"))?.1 {
            Value::String(name) if name.trim().is_empty() => return Err(Fault::NoName("test")),
            Value::String(name) => name.clone(),
            Value::Number(number) => number.to_string(),
            other => return Err(Fault::expected("the name of a test", &other.to_string())),
        };
        match log.role {
            Role::Coverage if self.covers.is_none() => return Err(missing("covers")),
            Role::Costs if self.cost.is_none() => return Err(missing("cost")),
            Role::Faults if self.faults.is_none() => return Err(missing("faults")),
            _ => {}
        }
        let parse =
            |column: &Column, text: &str| Decimals::default().cost(text, column.unit(log.options));
        let cost = match &self.cost {
            None | Some((_, Value::Null)) => None,
            Some((column, Value::String(text))) => Some(parse(column, text)?),
            Some((column, other)) => Some(parse(column, &other.to_string())?),
        };
        draft.check_cost(&name, cost).map(|()| (name, cost))
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Record {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with the keys \"test\" and \"covers\"")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let named = self.test.as_ref().map(|it| it.0);
            match Column::named(&key) {
                Some(column @ (Column::Test | Column::Name | Column::Id))
                    if named.is_none_or(|it| it == Column::Id) || column == Column::Test =>
                {
                    self.test = Some((column, map.next_value()?));
                }
                Some(column @ (Column::Cost(_) | Column::Time))
                    if self.cost.is_none() || column == Column::Cost(None) =>
                {
                    self.cost = Some((column, map.next_value()?));
                }
                Some(Column::Goals) if is_ours(&key, "covers", "goals") => {
                    map.next_value_seed(self.covers.get_or_insert_default())?;
                }
                Some(Column::Faults) if is_ours(&key, "faults", "catches") => {
                    map.next_value_seed(self.faults.get_or_insert_default())?;
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
            self.keys.push(key);
        }
        Ok(self)
    }
}

/// A key such as `lines` may well hold a count, so fewer names are known here than in a table.
fn is_ours(key: &str, name: &str, other: &str) -> bool {
    key.trim().eq_ignore_ascii_case(name) || key.trim().eq_ignore_ascii_case(other)
}

/// Goals or faults, in no order. Most are small numbers, which take a sixth of a [`Goal`]'s room.
#[derive(Default)]
struct Ids {
    small: Vec<u32>,
    others: Vec<Goal>,
}

impl Ids {
    fn each(self, mut take: impl FnMut(Goal) -> Result<(), ReadError>) -> Result<(), ReadError> {
        self.small.into_iter().try_for_each(|number| take(Goal::Number(number.into())))?;
        self.others.into_iter().try_for_each(take)
    }
}

/// Adds those of a list, or none for `null`.
impl<'de> DeserializeSeed<'de> for &mut Ids {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Ids {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(Id(goal)) = list.next_element()? {
            match goal {
                Goal::Number(number) if number <= u32::MAX.into() => self.small.push(number as u32),
                other => self.others.push(other),
            }
        }
        Ok(())
    }
}

/// The number or name of a goal or a fault.
struct Id(Goal);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IdVisitor).map(Self)
    }
}

struct IdVisitor;

impl Visitor<'_> for IdVisitor {
    type Value = Goal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number or a name")
    }

    fn visit_u64<E>(self, number: u64) -> Result<Goal, E> {
        Ok(Goal::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Goal, E> {
        Ok(Goal::named(&number.to_string()))
    }

    /// Data frames write `3.0`. Larger numbers have lost digits, and would run together.
    fn visit_f64<E: Error>(self, number: f64) -> Result<Goal, E> {
        if number.fract() != 0.0 || number.abs() > 9e15 {
            return Err(E::invalid_value(serde::de::Unexpected::Float(number), &self));
        }
        self.visit_i64(number as i64)
    }

    fn visit_str<E>(self, name: &str) -> Result<Goal, E> {
        Ok(Goal::named(name))
    }
}
