//! Findings in the documented JSON.

use serde_json::json;

use crate::Finding;

/// One line: `{"findings": [{"rule", "severity", "file", "line", "message"}]}`.
pub fn json(findings: &[Finding]) -> String {
    let findings = findings.iter().map(|Finding { rule, severity, place, message, .. }| {
        json!({
            "rule": rule, "severity": severity, "file": place.file, "line": place.line,
            "message": message,
        })
    });
    escaped(&json!({ "findings": Vec::from_iter(findings) }).to_string())
}

/// JSON with an escape for each character that is valid in it, but could steer a terminal.
pub(crate) fn escaped(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character != '\n' && crate::text::steers_terminal(character) {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}
