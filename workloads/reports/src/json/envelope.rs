//! Tells a report from a response that wraps a list of them, without reading all of the response.

use super::syntax::{self, Stop};
use super::value::Json;
use crate::fields::{Field, Mapping, normal};

/// Names that hold a list of reports, or an object on the way to one (as in GraphQL's answers).
const WRAPPERS: [&str; 17] = [
    "issues",
    "bugs",
    "reports",
    "tickets",
    "items",
    "nodes",
    "edges",
    "values",
    "value",
    "data",
    "results",
    "result",
    "records",
    "rows",
    "repository",
    "project",
    "search",
];
const DEEPEST: usize = 6;
/// How far into an object with a list to look for an id and a text of its own.
const LOOKAHEAD: usize = 1 << 20;

/// What an object's own members say of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Signs {
    has_id: bool,
    has_text: bool,
    /// How many results a search has, on all its pages.
    pub total: u64,
}

impl Signs {
    pub fn note(&mut self, name: &str, value: Json<'_>, mapping: &Mapping) {
        let mut buffer = String::new();
        let name = normal(name, &mut buffer);
        if value.is_array() || value.is_object() {
            self.has_text |= name == "fields" && value.is_object();
            return;
        }
        if matches!(name, "total" | "totalcount") {
            self.total = value.0.parse().unwrap_or(0);
        }
        for (field, _) in mapping.fields(name) {
            self.has_id |= field == Field::Id;
            self.has_text |= field.is_text();
        }
    }

    /// An id alone is not enough: a JSON-RPC response has one too.
    pub fn show_report(self) -> bool {
        self.has_id && self.has_text
    }
}

/// The way into a response.
pub struct Opening {
    /// The offset after the bracket that opens the list.
    pub at: usize,
    /// The objects that are open there.
    pub objects: usize,
    /// The list is Bugzilla's object of comments by bug id.
    pub is_comments: bool,
    is_empty: bool,
}

/// Looks for a list of reports in the object that `text` starts with.
pub fn find(text: &str, at_end: bool, mapping: &Mapping) -> Result<Option<(Opening, Signs)>, Stop> {
    let Some(opening) = within(text, 0, 1, mapping)? else { return Ok(None) };
    // A report may have such a list before its id.
    let seen = match syntax::value(&text.as_bytes()[..text.len().min(LOOKAHEAD)], 0) {
        Ok(end) => end,
        Err(Stop::More) if text.len() < LOOKAHEAD && !at_end => return Err(Stop::More),
        Err(_) => opening.at,
    };
    let mut signs = Signs::default();
    Json(&text[..seen]).members().for_each(|(name, value)| signs.note(&name, value, mapping));
    Ok((!signs.show_report()).then_some((opening, signs)))
}

fn within(
    text: &str,
    open: usize,
    objects: usize,
    mapping: &Mapping,
) -> Result<Option<Opening>, Stop> {
    let bytes = text.as_bytes();
    let mut buffer = String::new();
    let mut at = open + 1;
    // An empty list makes this an empty response only if nothing shows it to be a report.
    let (mut empty, mut has_text) = (None, false);
    while let (name_start, b'"') = syntax::next(bytes, at)? {
        let (name_end, start) = syntax::key(bytes, name_start)?;
        let name = normal(&text[name_start + 1..name_end - 1], &mut buffer);
        let is_nested = matches!(bytes[start], b'[' | b'{');
        for (field, _) in mapping.fields(name).filter(|_| !is_nested && objects == 1) {
            if field == Field::Id {
                return Ok(None);
            }
            has_text |= field.is_text();
        }
        if is_nested && WRAPPERS.contains(&name) {
            let opening =
                |is_comments| Opening { at: start + 1, objects, is_comments, is_empty: false };
            let (first, byte) = syntax::next(bytes, start + 1)?;
            let found = match (name, bytes[start], byte) {
                ("bugs", b'{', b'}') => Some(Opening { is_empty: true, ..opening(true) }),
                (_, b'[', b']') => Some(Opening { is_empty: true, ..opening(false) }),
                ("bugs", b'{', b'"') if starts_comments(text, first)? => Some(opening(true)),
                ("issues" | "bugs" | "reports", b'[', b'{') => Some(opening(false)),
                ("edges", b'[', b'{') if is_edge(text, first)? => Some(opening(false)),
                (_, b'[', b'{') if is_report(text, first, mapping)? => Some(opening(false)),
                (_, b'{', _) if objects < DEEPEST => within(text, start, objects + 1, mapping)?,
                _ => None,
            };
            match found {
                Some(found) if !found.is_empty => return Ok(Some(found)),
                found => empty = empty.or(found),
            }
        }
        let (comma, b',') = syntax::next(bytes, syntax::value(bytes, start)?)? else { break };
        at = comma + 1;
    }
    Ok(empty.filter(|_| !has_text))
}

/// Whether the member at `at` begins `"12345": {"comments"`.
fn starts_comments(text: &str, at: usize) -> Result<bool, Stop> {
    let (_, start) = syntax::key(text.as_bytes(), at)?;
    let end = syntax::value(text.as_bytes(), start)?;
    Ok(Json(&text[start..end]).get("comments").is_some_and(Json::is_array))
}

/// Whether the object at `at` holds a `node`, as GraphQL's edges do.
fn is_edge(text: &str, at: usize) -> Result<bool, Stop> {
    let object = Json(&text[at..syntax::value(text.as_bytes(), at)?]);
    Ok(object.get("node").is_some_and(Json::is_object))
}

/// A report may have a list called `data` or `items` of its own, so such a list must show more.
fn is_report(text: &str, at: usize, mapping: &Mapping) -> Result<bool, Stop> {
    let object = Json(&text[at..syntax::value(text.as_bytes(), at)?]);
    let (mut has_id, mut has_text, mut buffer) = (false, false, String::new());
    for (name, _) in object.members() {
        has_text |= name == "fields";
        for (field, _) in mapping.fields(normal(&name, &mut buffer)) {
            has_id |= field == Field::Id;
            has_text |= field.is_text();
        }
    }
    Ok(has_id && has_text)
}
