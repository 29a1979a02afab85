//! Cuts Bugzilla's XML into bugs, in any number of documents one after another.

use std::sync::Arc;

use memchr::{memchr, memmem};
use quick_xml::events::BytesStart;

use crate::error::quoted;
use crate::split::{Kind, Splitter, Step, found, is_fence, is_filler};
use crate::{Fault, FileFault, Place};

#[derive(Default)]
pub struct XmlSplitter {
    is_open: bool,
    site: Option<Arc<str>>,
}

impl XmlSplitter {
    /// Refuses markup that is not Bugzilla's, by its first element.
    pub fn new(head: &str) -> Result<Self, FileFault> {
        let mut rest = head;
        let mut root = "";
        while let Some(start) = rest.find('<').filter(|_| root.is_empty()) {
            let Some(length) = markup_length(&rest[start..]) else { break };
            root = name(&rest[start..]);
            rest = &rest[start + length..];
        }
        let lower = head.to_ascii_lowercase();
        let (kind, remedy) = match root {
            "bugzilla" | "bug" => return Ok(Self::default()),
            "rss" | "feed" => ("an RSS or Atom feed, such as Jira's XML", "Export as CSV or JSON."),
            "Workbook" => ("a spreadsheet in XML", "Save the sheet as CSV."),
            _ if ["<html", "<!doctype html", "<body"].iter().any(|tag| lower.contains(tag)) => {
                let title = lower.find("<title>").zip(lower.find("</title>"));
                let title = title.and_then(|(start, end)| head.get(start + 7..end));
                let title = title.map(|title| format!(" ({})", quoted(title.trim())));
                return Err(FileFault::WebPage(title.unwrap_or_default()));
            }
            _ => (
                "not Bugzilla's XML but other text",
                "Export as CSV or JSON, and check read.format.",
            ),
        };
        Err(FileFault::Unsupported { kind, remedy })
    }

    /// Takes the bug whose start tag ends at `at`.
    fn bug(&self, text: &str, mut at: usize) -> Option<Step> {
        loop {
            at += memchr(b'<', &text.as_bytes()[at..])?;
            let tag = &text[at..];
            // A fault within one bug must not hide its end, so only these are followed through.
            if tag.starts_with("<![CDATA[") || tag.starts_with("<!--") {
                at += markup_length(tag)?;
            } else if tag.strip_prefix("</").is_some_and(|rest| word(rest) == "bug") {
                let length = at + markup_length(tag)?;
                return Some(Step::Record(length, Kind::Bug(self.site.clone())));
            } else if (name(tag) == "bug" && tag.len() > 4) || tag.starts_with("</bugzilla>") {
                return Some(Step::bad(at, Fault::Xml("<bug> is not closed".to_owned())));
            } else {
                at += 1;
            }
        }
    }

    fn markup(&mut self, text: &str) -> Option<Step> {
        let length = markup_length(text)?;
        let tag = &text[..length];
        match name(tag) {
            "bug" if tag.ends_with("/>") => return Some(Step::Record(length, Kind::Bug(None))),
            "bug" => return self.bug(text, length),
            "bugzilla" => {
                let start = BytesStart::from_content(&tag[1..length - 1], "bugzilla".len());
                let site = start.try_get_attribute("urlbase").ok().flatten();
                self.site = site.map(|site| Arc::from(&*site.value));
                self.is_open = !tag.ends_with("/>");
            }
            "" if tag.starts_with("</bugzilla") => self.is_open = false,
            "" if tag.starts_with("<?") || tag.starts_with("<!") => {}
            _ => return Some(Step::Broken(0, outside_bug(text))),
        }
        Some(Step::Pass(length))
    }
}

fn outside_bug(text: &str) -> Fault {
    Fault::Xml(format!("{} stands outside any <bug>", found(text)))
}

/// The name in a start tag. Empty for other markup.
fn name(tag: &str) -> &str {
    word(&tag[1..])
}

fn word(text: &str) -> &str {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte);
    &text[..text.bytes().take_while(is_part).count()]
}

/// The length of the tag, comment or declaration that `text` starts with, if all of it is there.
fn markup_length(text: &str) -> Option<usize> {
    for (open, close) in [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")] {
        if text.starts_with(open) {
            return Some(memmem::find(text.as_bytes(), close.as_bytes())? + close.len());
        }
    }
    // A DOCTYPE may hold declarations in square brackets. They are passed over, never expanded.
    let (mut quote, mut is_in_brackets) = (None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            (None, b'"' | b'\'') if !is_in_brackets => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            (None, b'[' | b']') => is_in_brackets = byte == b'[',
            (None, b'>') if !is_in_brackets => return Some(at + 1),
            _ => {}
        }
    }
    None
}

impl Splitter for XmlSplitter {
    fn step(&mut self, text: &str, at_end: bool) -> Step {
        let rest = text.trim_start_matches(is_filler);
        if rest.len() < text.len() {
            return Step::Pass(text.len() - rest.len());
        } else if text.starts_with('<') {
            return self.markup(text).unwrap_or(Step::More);
        }
        match memchr(b'<', text.as_bytes()).or(at_end.then_some(text.len())) {
            Some(length) if is_fence(&text[..length]) => Step::Pass(length),
            Some(length) => Step::bad(length, outside_bug(text)),
            None => Step::More,
        }
    }

    fn unclosed(&self) -> Option<&'static str> {
        self.is_open.then_some("<bugzilla>")
    }

    fn place(&self, line: u64) -> Place {
        Place::Line(line)
    }

    fn format(&self) -> &'static str {
        "bugzilla-xml"
    }
}
