//! What is special about Bugzilla's bugs: the description is the first comment.

use std::borrow::Cow;

use super::record::Extras;
use super::syntax;
use super::value::Json;
use crate::Fault;
use crate::entry::{Entry, Tracker};
use crate::fields::Field;

pub fn complete<'a>(entry: &mut Entry<'a>, extras: &Extras<'a>) -> Result<(), Fault> {
    let is_bugzilla = entry.traits.tracker == Some(Tracker::Bugzilla);
    // Bugzilla's `url` is a page that shows the fault, not the bug's own.
    if is_bugzilla && !entry.traits.mapped.contains(Field::Url) {
        entry.set(Field::Url, "");
    }
    if !entry.traits.present.contains(Field::Description)
        && let Some(comments) = extras.comments
        && (is_bugzilla || comments.items().next().is_some_and(|it| it.get("count").is_some()))
        && let Some(description) = description(comments)?
    {
        entry.set(Field::Description, description);
        entry.traits.present.insert(Field::Description);
    }
    Ok(())
}

/// The id and description in `"12345": {"comments": [...]}`, a member of a comments response.
pub fn description_in(member: &str) -> Result<Option<(String, String)>, Fault> {
    let (id_end, start) = syntax::key(member.as_bytes(), 0).map_err(|it| it.fault(member).1)?;
    let Some(comments) = Json(&member[start..]).get("comments") else { return Ok(None) };
    Ok(description(comments)?.map(|text| (member[1..id_end - 1].to_owned(), text.into_owned())))
}

/// Comment 0, which is absent if it is private. Before version 4.4, comments had no `count`.
fn description(comments: Json<'_>) -> Result<Option<Cow<'_, str>>, Fault> {
    let is_zero = |comment: &Json<'_>| matches!(comment.text_of("count"), Ok(Some(n)) if n == "0");
    let uncounted = || comments.items().next().filter(|first| first.get("count").is_none());
    comments.items().find(is_zero).or_else(uncounted).map_or(Ok(None), |it| it.text_of("text"))
}
