//! Findings as SARIF 2.1.0, which code hosts and editors read.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Findings, Place, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn sarif(findings: &Findings, rules: &[&Rule]) -> String {
    let shown = findings.shown.iter().map(|finding| result(finding, rules, json!([])));
    let in_source = || json!([{ "kind": "inSource" }]);
    let silenced = findings.silenced.iter().map(|finding| result(finding, rules, in_source()));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Skerry",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().copied().map(descriptor)),
            } },
            "results": Vec::from_iter(shown.chain(silenced)),
        }],
    });
    crate::json::escaped(&format!("{log:#}"))
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": braces_doubled(rule.summary) },
        "fullDescription": { "text": braces_doubled(rule.explanation) },
        "help": { "text": braces_doubled(rule.fix), "markdown": braces_doubled(rule.fix) },
    })
}

fn result(finding: &Finding, rules: &[&Rule], suppressions: Value) -> Value {
    let text = match &finding.help {
        Some(help) => format!("{}\nhelp: {help}", finding.message),
        None => finding.message.clone(),
    };
    let related = finding.notes.iter().zip(1..).map(|(note, id)| {
        json!({ "id": id, "physicalLocation": location(&note.place), "message": message(&note.text) })
    });
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&text),
        "locations": [{ "physicalLocation": location(&finding.place) }],
        "relatedLocations": Vec::from_iter(related),
        "suppressions": suppressions,
        "properties": { "phase": finding.phase },
    });
    if let Some(index) = rules.iter().position(|rule| rule.name == finding.rule) {
        result["ruleIndex"] = index.into();
    }
    result
}

/// In a message, `[text](target)` would be a link.
fn message(text: &str) -> Value {
    json!({ "text": braces_doubled(text).replace("](", "] (") })
}

/// Single braces mark a message's placeholders.
fn braces_doubled(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn location(place: &Place) -> Value {
    let path = utf8_percent_encode(place.file.trim_start_matches("./"), ESCAPED);
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    json!({
        "artifactLocation": { "uri": format!("{scheme}{path}") },
        "region": { "startLine": place.line.max(1) },
    })
}
