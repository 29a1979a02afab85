//! Tells, from a line that is not TOML, what its author should change.

use super::shown;

const CURLY_QUOTES: [char; 7] = ['“', '”', '„', '‘', '’', '«', '»'];
const HOW_TO_WRITE: &str = "Write each line as key = value, or as a [table]'s name.";

/// A sentence for the `complaint` that the parser made at `offset`.
pub fn remedy(text: &str, offset: usize, complaint: &str) -> String {
    let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let line = line.split(" #").next().unwrap_or_default().trim_matches([' ', '\t']);
    let is_unseen = |c: &char| {
        !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}')
    };
    // A mark at the start of the file is in its right place.
    let line = if start == 0 { line.trim_start_matches('\u{feff}') } else { line };
    if let Some(unseen) = line.chars().find(is_unseen) {
        let code = u32::from(unseen);
        return format!("Replace the character U+{code:04X}, which does not show, with a space.");
    }
    let fixed = if complaint.contains("duplicate key") {
        "Keep one of the two."
    } else if line.starts_with("{\\rtf") {
        "It is rich text. Save it as plain text."
    } else if line.contains(CURLY_QUOTES) {
        "Replace the curly quotes with straight ones (\")."
    } else if complaint.contains("escape") || complaint.contains("unicode") {
        "Put a path that holds backslashes in single quotes."
    } else if line.starts_with("```") {
        "Remove this line, which is Markdown."
    } else if line.starts_with([';', '%']) || line.starts_with("//") {
        "Start a comment with #."
    } else if start == 0 && (line.starts_with('{') || line == "---") {
        "A job file is not JSON or YAML. \"coordinator init KIND\" writes one."
    } else if let Some((_, value)) = line.split_once('=') {
        return for_value(value.trim());
    } else {
        HOW_TO_WRITE
    };
    fixed.to_owned()
}

fn for_value(value: &str) -> String {
    let is_truth = |word: &&str| value.eq_ignore_ascii_case(word);
    let is_number = value.chars().all(|c| c.is_ascii_digit() || ",. ".contains(c))
        && value.matches('.').count() < 2;
    let quote = value.chars().next().filter(|c| ['"', '\''].contains(c));
    if value.is_empty() {
        "Give it a value, or remove the line.".to_owned()
    } else if value.ends_with([',', ';']) && !value.starts_with(['[', '{']) {
        format!("Remove the \"{}\" at the end of the line.", &value[value.len() - 1..])
    } else if ["true", "false", "yes", "no", "on", "off"].iter().any(is_truth) {
        "Write true or false, in lower case.".to_owned()
    } else if is_number {
        "Write a number like 0.5 or 1000.".to_owned()
    } else if quote.is_some_and(|quote| value.matches(quote).count() % 2 == 1) {
        "Close the quote with one of the same kind.".to_owned()
    } else if quote.is_some() {
        "Give one value, or a list such as [\"a\", \"b\"].".to_owned()
    } else if value.starts_with(['[', '{']) {
        "Put each text in quotes, a comma between items, and a bracket at the end.".to_owned()
    } else {
        let quote = if value.contains(['\\', '"']) { '\'' } else { '"' };
        format!("Put text in quotes: {quote}{}{quote}.", shown(value))
    }
}
