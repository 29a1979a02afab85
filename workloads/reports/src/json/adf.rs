//! The plain text of an Atlassian document, which is how version 3 of Jira's API gives rich text.

use super::value::Json;
use crate::Fault;

pub fn is_document(value: Json<'_>) -> bool {
    value.get("type").is_some_and(|kind| kind.0 == "\"doc\"")
}

pub fn text(document: Json<'_>) -> Result<String, Fault> {
    let mut text = String::new();
    append(document, &mut text)?;
    Ok(text)
}

/// A node that is not known counts as a block, so that new kinds keep their words.
fn append(node: Json<'_>, text: &mut String) -> Result<(), Fault> {
    let (mut kind, mut own, mut attributes, mut content) = ("", None, Json("null"), Json("null"));
    for (name, value) in node.members() {
        match &*name {
            "type" => kind = value.0.trim_matches('"'),
            "text" => own = value.scalar()?,
            "attrs" => attributes = value,
            "content" => content = value,
            _ => {}
        }
    }
    let attribute = |name| attributes.text_of(name);
    let (own, is_inline) = match kind {
        "text" => (own, true),
        "hardBreak" => (Some("\n".into()), true),
        "mention" | "status" => (attribute("text")?, true),
        "emoji" => (attribute("text")?.or(attribute("shortName")?), true),
        "inlineCard" => (attribute("url")?, true),
        "date" => {
            let date = attribute("timestamp")?.and_then(|it| crate::parse_date(&it).ok());
            (date.map(|date| date.strftime("%F").to_string().into()), true)
        }
        "blockCard" | "embedCard" => (attribute("url")?, false),
        "expand" | "nestedExpand" => (attribute("title")?, false),
        _ => (own, false),
    };
    let end_line = |text: &mut String| {
        if !is_inline && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    };
    end_line(text);
    text.push_str(&own.unwrap_or_default());
    end_line(text);
    content.items().try_for_each(|child| append(child, text))?;
    end_line(text);
    Ok(())
}
