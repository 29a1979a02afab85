//! Findings for people, laid out as rustc's are.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::{Finding, Place, Severity, Sources};

/// A longer line is generated code, and is not shown.
const LONGEST_LINE: usize = 4000;

/// Each finding with its lines, and an empty line after it.
pub fn text(findings: &[Finding], sources: &Sources, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    findings.iter().map(|finding| renderer.render(&groups(finding, sources)) + "\n\n").collect()
}

/// `text` with a stand-in for each character that could steer a terminal. Lines and tabs stay.
pub fn printable(text: &str) -> String {
    text.replace(|c| steers_terminal(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

pub(crate) fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

fn groups(finding: &Finding, sources: &Sources) -> Vec<Group<'static>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let variable = finding.variable.as_deref();
    let title = level.primary_title(one_line(&finding.message)).id(one_line(&finding.rule));
    let mut first = title.element(excerpt(&finding.place, variable, sources));
    let mut elsewhere = Vec::new();
    for note in &finding.notes {
        if note.place == finding.place {
            first = first.element(Level::NOTE.message(one_line(&note.text)));
        } else {
            let title = Level::NOTE.secondary_title(one_line(&note.text));
            elsewhere.push(title.element(excerpt(&note.place, variable, sources)));
        }
    }
    if let Some(help) = &finding.help {
        first = first.element(Level::HELP.message(printable(help)));
    }
    [first].into_iter().chain(elsewhere).collect()
}

/// The line with the variable underlined. Of a continued line, all up to the one that has it.
fn excerpt(place: &Place, variable: Option<&str>, sources: &Sources) -> Element<'static> {
    let path = one_line(&place.file);
    let source = sources.get(&place.file);
    let numbers = source.map(|source| place.line..=*source.joined(place.line).end());
    let lines = numbers.into_iter().flatten().map_while(|number| source?.line(number));
    let lines: Vec<_> = lines.take_while(|it| it.len() <= LONGEST_LINE).map(printable).collect();
    let Some(first) = lines.first().filter(|line| !line.trim().is_empty()) else {
        return Origin::path(path).line(place.line as usize).into();
    };
    let whole = first.len() - first.trim_start().len()..first.trim_end().len();
    let mut shown = lines.join("\n");
    let span = variable.and_then(|variable| find(&shown, variable)).unwrap_or(whole);
    shown.truncate(shown[span.end..].find('\n').map_or(shown.len(), |end| span.end + end));
    let snippet = Snippet::source(shown).path(path).line_start(place.line as usize).fold(false);
    snippet.annotation(AnnotationKind::Primary.span(span)).into()
}

/// Where `name` stands as a word of its own. In a pragma it is looked for inside the clauses, since
/// a variable may be called `data` or `loop`.
fn find(code: &str, name: &str) -> Option<Range<usize>> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let from = if code.trim_start().starts_with('#') { code.find('(')? } else { 0 };
    let mut spans = code.match_indices(name).map(|(start, _)| start..start + name.len());
    spans.find(|span| {
        let (before, after) = (&code[..span.start], &code[span.end..]);
        span.start >= from
            && !span.is_empty()
            && !before.ends_with(in_word)
            && !after.starts_with(in_word)
    })
}
