//! Puts code into the preprocessed text, marked so that the plain program is still there.

use std::fmt::Write;

use skerry_openacc_source::{Span, Unit};

/// What goes before and after a statement.
#[derive(Default)]
pub(super) struct Wrap {
    pub before: String,
    pub after: String,
}

impl Wrap {
    pub fn line(&mut self, code: impl AsRef<str>) {
        if !code.as_ref().is_empty() {
            self.before += code.as_ref();
            self.before.push('\n');
        }
    }

    /// Starts a block, inside those started so far.
    pub fn block(&mut self) {
        self.line("{");
        self.at_end("}");
    }

    /// Adds to the end of the innermost block, before what was added earlier.
    pub fn at_end(&mut self, code: impl AsRef<str>) {
        self.after.insert_str(0, &format!("{}\n", code.as_ref()));
    }
}

/// Insertions at one offset keep the order in which they were made.
#[derive(Default)]
pub(super) struct Splices(Vec<(usize, String)>);

impl Splices {
    pub fn insert(&mut self, offset: usize, code: String) {
        if !code.is_empty() {
            self.0.push((offset, code));
        }
    }

    pub fn apply(mut self, unit: &Unit, prelude: &str) -> Vec<u8> {
        self.0.sort_by_key(|&(offset, _)| offset);
        let mut out = format!("#ifdef SKERRY_CHECK\n{prelude}#endif\n").into_bytes();
        let mut copied = 0;
        for group in self.0.chunk_by(|a, b| a.0 == b.0) {
            let offset = group[0].0;
            out.extend(&unit.text[copied..offset]);
            copied = offset;
            let place = unit.lines.place(offset);
            let marker = format!("#line {} {}\n", place.line, quoted(&place.file));
            // On one line, so that every access in it counts as the statement's.
            let lines: Vec<_> = group.iter().flat_map(|(_, code)| code.lines()).collect();
            let code = lines.join(" ");
            out.extend(format!("\n#ifdef SKERRY_CHECK\n{marker}{code}\n#endif\n{marker}").bytes());
        }
        out.extend(&unit.text[copied..]);
        out
    }
}

/// As a C string.
pub(super) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' | b'?' => out.extend(['\\', char::from(byte)]),
            b' '..=b'~' => out.push(char::from(byte)),
            _ => _ = write!(out, "\\{byte:03o}"),
        }
    }
    out + "\""
}

/// `"file:line"`, by which the run-time knows a place.
pub(super) fn site(unit: &Unit, span: Span) -> String {
    let place = unit.place(span);
    quoted(&format!("{}:{}", place.file, place.line))
}
