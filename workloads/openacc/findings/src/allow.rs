//! Comments that silence findings: `// skerry: allow(rule, rule)`.

use crate::sources::Source;
use crate::{Finding, Phase, Place, Rule, Severity, Sources};

const MARK: &str = "skerry:";

pub const UNKNOWN_RULE: Rule = Rule {
    name: "unknown-rule",
    summary: "A comment allows a rule that does not exist.",
    explanation: "A `skerry: allow(...)` comment with a misspelt name silences nothing. This is \
        always a warning.",
    faulty: r"int main(void) {
    /* skerry: allow(not-cheked) */ // here
    return 0;
}
",
    fix: "Write the name as the finding shows it in square brackets.",
    fixed: r"int main(void) {
    /* skerry: allow(not-checked) */
    return 0;
}
",
};

/// One name in one such comment.
#[derive(Clone, Debug)]
pub(crate) struct Allowance {
    rule: String,
    /// Where the name is.
    line: u32,
    /// Where the comment ends, which is what must touch the code.
    last_line: u32,
}

pub(crate) fn read(text: &str) -> Vec<Allowance> {
    let mut allowances = Vec::new();
    if !text.contains(MARK) {
        return allowances;
    }
    for (first_line, comment) in comments(text) {
        let line_at = |offset: usize| first_line + comment[..offset].matches('\n').count() as u32;
        for (offset, _) in comment.match_indices(MARK) {
            let names = allowed_names(&comment[offset + MARK.len()..]).unwrap_or_default();
            let names = names.split(|c: char| c == ',' || c.is_whitespace());
            allowances.extend(names.filter(|name| !name.is_empty()).map(|name| Allowance {
                rule: name.to_owned(),
                line: line_at(offset),
                last_line: line_at(comment.len()),
            }));
        }
    }
    allowances
}

fn allowed_names(after_mark: &str) -> Option<&str> {
    let rest = after_mark.trim_start().strip_prefix("allow")?.trim_start().strip_prefix('(')?;
    Some(rest.split_once(')')?.0)
}

/// Each comment with its first line. A literal is taken to end with its line at the latest, so
/// that a stray quote hides little.
fn comments(text: &str) -> Vec<(u32, &str)> {
    let (mut comments, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(start) = rest.find(['/', '"', '\'']) {
        line += rest[..start].matches('\n').count() as u32;
        let in_number = rest[..start].ends_with(|c: char| c.is_ascii_digit());
        rest = &rest[start..];
        let (length, is_comment) = match rest.as_bytes() {
            [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), true),
            [b'/', b'*', ..] => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), true),
            [b'\'', ..] if in_number => (1, false),
            [quote @ (b'"' | b'\''), ..] => (literal_length(rest.as_bytes(), *quote), false),
            _ => (1, false),
        };
        if is_comment {
            comments.push((line, &rest[..length]));
        }
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    comments
}

fn literal_length(text: &[u8], quote: u8) -> usize {
    let mut escaped = false;
    let end = text.iter().skip(1).position(|&byte| {
        let ends = !escaped && (byte == quote || byte == b'\n');
        escaped = !escaped && byte == b'\\';
        ends
    });
    end.map_or(text.len(), |end| end + 2)
}

/// Whether a comment allows it, at its own place or at a directive that one of its notes shows.
pub(crate) fn is_silenced(finding: &Finding, sources: &Sources) -> bool {
    let allowed = |source: &Source, place: &Place| allows(source, place.line, &finding.rule);
    sources.get(&finding.place.file).is_some_and(|source| allowed(source, &finding.place))
        || finding.notes.iter().any(|note| {
            let source = sources.get(&note.place.file);
            source.is_some_and(|it| it.is_pragma(note.place.line) && allowed(it, &note.place))
        })
}

/// A comment counts on the line, on the pragmas that stand right above it, and just above those.
fn allows(source: &Source, line: u32, rule: &str) -> bool {
    let (mut first, last) = source.joined(line).into_inner();
    while first > 1 && source.is_pragma(first - 1) {
        first = *source.joined(first - 1).start();
    }
    (source.allowances.iter())
        .any(|it| it.rule == rule && it.line <= last && it.last_line + 1 >= first)
}

/// A warning for each allowed name in `sources` that is not one of `rules`.
pub fn unknown_rules(sources: &Sources, rules: &[&Rule]) -> Vec<Finding> {
    let all = sources.iter().flat_map(|(file, it)| it.allowances.iter().map(move |it| (file, it)));
    all.filter(|(_, allowance)| rules.iter().all(|rule| rule.name != allowance.rule))
        .map(|(file, Allowance { rule, line, .. })| Finding {
            rule: UNKNOWN_RULE.name.to_owned(),
            severity: Severity::Warning,
            phase: Phase::Static,
            place: Place { file: file.clone(), line: *line },
            message: match nearest_rule(rule, rules) {
                Some(nearest) => format!("there is no rule `{rule}`; the nearest is `{nearest}`"),
                None => format!("there is no rule `{rule}`"),
            },
            variable: Some(rule.clone()),
            notes: Vec::new(),
            help: None,
        })
        .collect()
}

pub fn nearest_rule(name: &str, rules: &[&Rule]) -> Option<&'static str> {
    let likeness = |rule: &Rule| strsim::normalized_damerau_levenshtein(name, rule.name);
    rules.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))).map(|it| it.name)
}
