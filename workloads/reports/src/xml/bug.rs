//! Reads one `<bug>` as a report.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use crate::Fault;
use crate::entry::{Entry, Parsed, Tracker};
use crate::error::{listed, quoted_up_to};
use crate::fields::{Choices, Field, Mapping, normal};

type Xml<'a> = Reader<&'a [u8]>;

pub fn parse<'a>(
    text: &'a str,
    site: Option<&str>,
    mapping: &Mapping,
) -> Result<Parsed<'a>, Fault> {
    let mut xml = Reader::from_str(text);
    let config = xml.config_mut();
    config.expand_empty_elements = true;
    config.allow_dangling_amp = true;
    let is_withheld = |bug: BytesStart<'_>| matches!(bug.try_get_attribute("error"), Ok(Some(_)));
    if child(&mut xml)?.is_some_and(is_withheld) {
        return Ok(Parsed::Unavailable);
    }

    let (mut entry, mut choices) = (Entry::default(), Choices::default());
    let (mut description, mut names, mut buffer) = (None, Vec::new(), String::new());
    while let Some(element) = child(&mut xml)? {
        match element.name().0 {
            "long_desc" if description.is_none() => description = first_comment(&mut xml)?,
            "long_desc" | "attachment" => {
                xml.read_to_end(element.name()).map_err(invalid)?;
            }
            name => {
                let value = content(&mut xml)?;
                for (field, rank) in mapping.fields(normal(name, &mut buffer)) {
                    entry.traits.note(field, rank);
                    choices.offer(field, rank, (name.to_owned(), value.clone()));
                }
            }
        }
        names.push(element);
    }
    for field in Field::all() {
        match choices.get(field) {
            Some((_, (_, ids))) if field == Field::DuplicateOf => entry.add_duplicates(ids),
            Some((_, (name, value))) => {
                entry.set(field, value.clone());
                if field == Field::Created {
                    entry.created_name = name.clone().into();
                }
            }
            None => {}
        }
    }
    if let Some(text) = description.filter(|_| !entry.traits.present.contains(Field::Description)) {
        entry.set(Field::Description, text);
        entry.traits.present.insert(Field::Description);
    }
    let names = || listed(names.iter().map(|element| element.name().0));
    if !entry.traits.present.contains(Field::Id) {
        return Err(Fault::NoId(names()));
    }
    entry.names = (!entry.traits.present.has_text()).then(names);
    if let Some(site) = site
        && entry.get(Field::Url).is_empty()
        && !entry.traits.mapped.contains(Field::Id)
    {
        entry.set(Field::Url, format!("{site}show_bug.cgi?id={}", entry.get(Field::Id)));
    }
    entry.traits.tracker = Some(Tracker::Bugzilla);
    Ok(Parsed::Report(entry))
}

/// The text of a `<long_desc>`, unless its count shows that it is a later comment. Old versions
/// give no count.
fn first_comment<'a>(xml: &mut Xml<'a>) -> Result<Option<Cow<'a, str>>, Fault> {
    let (mut text, mut is_first) = (Cow::default(), true);
    while let Some(element) = child(xml)? {
        let value = content(xml)?;
        match element.name().0 {
            "comment_count" => is_first = value.trim() == "0",
            "thetext" => text = value,
            _ => {}
        }
    }
    Ok(is_first.then_some(text))
}

/// The next element within the open one, or `None` at its end.
fn child<'a>(xml: &mut Xml<'a>) -> Result<Option<BytesStart<'a>>, Fault> {
    loop {
        match xml.read_event().map_err(invalid)? {
            Event::Start(element) => return Ok(Some(element)),
            Event::End(_) => return Ok(None),
            Event::Eof => return Err(unclosed()),
            _ => {}
        }
    }
}

/// All the text up to the end of the open element.
fn content<'a>(xml: &mut Xml<'a>) -> Result<Cow<'a, str>, Fault> {
    let mut text = Cow::default();
    let mut depth = 1;
    while depth > 0 {
        match xml.read_event().map_err(invalid)? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Text(part) => text += part.into_inner(),
            Event::CData(part) => text += part.into_inner(),
            Event::GeneralRef(name) => push_reference(&name, text.to_mut()),
            Event::Eof => return Err(unclosed()),
            _ => {}
        }
    }
    Ok(text)
}

/// Bugzilla writes control characters, which XML forbids. An unknown entity stays as it is written.
fn push_reference(name: &str, text: &mut String) {
    let code = name.strip_prefix('#').and_then(|number| match number.strip_prefix(['x', 'X']) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok(),
        None => number.parse().ok(),
    });
    match (code, resolve_xml_entity(name)) {
        (Some(code), _) => text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)),
        (None, Some(known)) => text.push_str(known),
        (None, None) => text.extend(["&", name, ";"]),
    }
}

fn invalid(error: quick_xml::Error) -> Fault {
    Fault::Xml(quoted_up_to(&error.to_string(), 160))
}

fn unclosed() -> Fault {
    Fault::Xml("an element is not closed".to_owned())
}
