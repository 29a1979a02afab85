//! What is special about Jira's issues: their links, and the address of their page.

use super::record::Extras;
use super::value::Json;
use crate::Fault;
use crate::entry::{Entry, Tracker};
use crate::fields::Field;

pub fn complete(entry: &mut Entry<'_>, extras: &Extras<'_>) -> Result<(), Fault> {
    if extras.fields.is_none() {
        return Ok(());
    }
    entry.traits.tracker = Some(Tracker::Jira);
    if !entry.traits.mapped.contains(Field::DuplicateOf) {
        // A link shows on both issues. On the duplicate, it points outward to the original.
        for link in extras.issue_links.into_iter().flat_map(Json::items) {
            if let Some(original) = link.get("outwardIssue")
                && is_duplicate(link)?
            {
                entry.duplicate_of.extend(original.text_of("key")?.map(String::from));
            }
        }
    }
    if let Some(address) = extras.address.map_or(Ok(None), Json::scalar)?
        && let Some((site, _)) = address.split_once("/rest/")
        && entry.get(Field::Url).is_empty()
        && !entry.traits.mapped.contains(Field::Id)
    {
        entry.set(Field::Url, format!("{site}/browse/{}", entry.get(Field::Id)));
    }
    Ok(())
}

/// Sites rename the type, to "Duplicates" for one, and some turn its direction round.
fn is_duplicate(link: Json<'_>) -> Result<bool, Fault> {
    let Some(kind) = link.get("type") else { return Ok(false) };
    let name = kind.text_of("name")?.unwrap_or_default().to_lowercase();
    let outward = kind.text_of("outward")?.unwrap_or_default();
    Ok((name.starts_with("duplicate") && !outward.ends_with(" by")) || outward == "duplicates")
}
