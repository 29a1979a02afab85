//! Cuts JSON into records: lines, array elements, or the elements of a response's list, in any
//! number of documents one after another.

use memchr::memmem;

use super::envelope::{self, Signs};
use super::syntax::{self, Stop};
use super::value::Json;
use crate::fields::Mapping;
use crate::split::{Kind, Splitter, Step, found, is_fence, is_filler, line_length};
use crate::{Fault, Place, limits};

/// What is open around the cursor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frame {
    List,
    Comments,
    /// A response whose list is over, or still open.
    Envelope(Signs),
}

pub struct JsonSplitter<'m> {
    mapping: &'m Mapping,
    open: Vec<Frame>,
    items: u64,
    /// The most results that any response has said its search has.
    announced: u64,
    /// Whether a record has been found outside any list.
    has_lines: bool,
    /// Whether anything has been found that JSON Lines would not have.
    has_documents: bool,
}

impl<'m> JsonSplitter<'m> {
    pub fn new(mapping: &'m Mapping) -> Self {
        Self {
            mapping,
            open: Vec::new(),
            items: 0,
            announced: 0,
            has_lines: false,
            has_documents: false,
        }
    }

    fn enter(&mut self, frames: impl IntoIterator<Item = Frame>, length: usize) -> Step {
        self.open.extend(frames);
        self.has_documents = true;
        if self.open.len() > limits::NESTING {
            return Step::Broken(0, Fault::TooDeep);
        }
        Step::Pass(length)
    }

    /// Enters the object at the start of `text` if it is a response, or else takes it whole.
    fn object(&mut self, text: &str, at_end: bool) -> Result<Step, Stop> {
        if let Some((opening, signs)) = envelope::find(text, at_end, self.mapping)? {
            self.announced = self.announced.max(signs.total);
            let list = if opening.is_comments { Frame::Comments } else { Frame::List };
            let inner = std::iter::repeat_n(Frame::Envelope(Signs::default()), opening.objects - 1);
            let frames = [Frame::Envelope(signs)].into_iter().chain(inner).chain([list]);
            return Ok(self.enter(frames, opening.at));
        }
        Ok(Step::Record(syntax::value(text.as_bytes(), 0)?, Kind::Json))
    }

    fn outside(&mut self, text: &str, at_end: bool) -> Step {
        let is_list =
            match text.strip_prefix('[').map(|rest| rest.trim_ascii_start().bytes().next()) {
                Some(None) => return Step::More,
                Some(Some(byte)) => !self.has_lines || matches!(byte, b'{' | b'[' | b']'),
                None => false,
            };
        if is_list {
            return self.enter([Frame::List], 1);
        }
        if !text.starts_with('{') {
            return match line_length(text, at_end) {
                None => Step::More,
                Some(length) if is_fence(&text[..length]) => Step::Pass(length),
                Some(length) => Step::bad(length, Fault::NotAnObject(found(text))),
            };
        }
        match self.object(text, at_end) {
            Ok(step) => {
                if matches!(step, Step::Record(..)) {
                    self.has_lines = true;
                    self.has_documents |= text.starts_with("{\n");
                }
                step
            }
            Err(Stop::More) if !at_end => Step::More,
            Err(stop) => bad_line(text, at_end, stop),
        }
    }

    fn item(&mut self, text: &str, at_end: bool) -> Step {
        let scanned = match text.as_bytes()[0] {
            // `gh api --slurp` makes an array of pages.
            b'[' => return self.enter([Frame::List], 1),
            b'{' => self.object(text, at_end),
            _ => syntax::value(text.as_bytes(), 0)
                .map(|length| Step::bad(length, Fault::NotAnObject(found(&text[..length])))),
        };
        let step = match scanned {
            Ok(step) => step,
            Err(Stop::More) => Step::More,
            Err(stop) => {
                let (at, fault) = stop.fault(text);
                match text.starts_with('{').then(|| syntax::brackets(text.as_bytes())) {
                    Some(Ok(length)) => Step::bad(length, fault),
                    Some(Err(Stop::More)) => Step::More,
                    _ => Step::Broken(at, fault),
                }
            }
        };
        self.items += u64::from(matches!(step, Step::Record(..) | Step::Broken(..)));
        step
    }

    /// A member of Bugzilla's comments, or one that follows a response's list.
    fn member(&mut self, text: &str, frame: Frame) -> Step {
        let bytes = text.as_bytes();
        let ends = |(name_end, start)| Ok((name_end, start, syntax::value(bytes, start)?));
        match syntax::key(bytes, 0).and_then(ends) {
            Ok((.., length)) if frame == Frame::Comments => Step::Record(length, Kind::Comments),
            Ok((name_end, start, length)) => {
                if let Some(Frame::Envelope(signs)) = self.open.last_mut() {
                    signs.note(&text[1..name_end - 1], Json(&text[start..length]), self.mapping);
                    self.announced = self.announced.max(signs.total);
                    if signs.show_report() {
                        return Step::Broken(0, Fault::IdAfterList);
                    }
                }
                Step::Pass(length)
            }
            Err(Stop::More) => Step::More,
            Err(stop) => {
                let (at, fault) = stop.fault(text);
                Step::Broken(at, fault)
            }
        }
    }
}

/// Takes a faulty object outside any list: its line, or if it is laid out over several, all up to
/// the next line that starts an object.
fn bad_line(text: &str, at_end: bool, stop: Stop) -> Step {
    let Some(line) = line_length(text, at_end) else { return Step::More };
    let length = match text[line..].trim_ascii_start().bytes().next() {
        None if !at_end => return Step::More,
        Some(byte) if byte == b'"' || text.starts_with("{\n") && byte != b'{' => {
            match memmem::find(text.as_bytes(), b"\n{") {
                None if !at_end => return Step::More,
                next => next.unwrap_or(text.len()),
            }
        }
        _ => line,
    };
    match stop.fault(text) {
        (at, fault) if at < length || length == text.len() => Step::bad(length, fault),
        _ => {
            let found = "the end of the line".to_owned();
            Step::bad(length, Fault::Json { expected: "the rest of the record", found })
        }
    }
}

impl Splitter for JsonSplitter<'_> {
    fn step(&mut self, text: &str, at_end: bool) -> Step {
        let rest = text.trim_start_matches(|character| character == ',' || is_filler(character));
        if rest.len() < text.len() {
            return Step::Pass(text.len() - rest.len());
        }
        match (self.open.last().copied(), text.as_bytes()[0]) {
            (None, _) => self.outside(text, at_end),
            (Some(Frame::List), b']') | (Some(Frame::Comments | Frame::Envelope(_)), b'}') => {
                self.open.pop();
                Step::Pass(1)
            }
            (Some(Frame::List), _) => self.item(text, at_end),
            (Some(frame), _) => self.member(text, frame),
        }
    }

    fn unclosed(&self) -> Option<&'static str> {
        self.open
            .last()
            .map(|&it| if it == Frame::List { "the list of reports" } else { "the response" })
    }

    fn announced(&self) -> u64 {
        self.announced
    }

    fn place(&self, line: u64) -> Place {
        match self.open.last() {
            Some(Frame::List) if self.items > 0 => Place::Item { item: self.items, line },
            _ => Place::Line(line),
        }
    }

    fn format(&self) -> &'static str {
        if self.has_documents { "json" } else { "jsonl" }
    }
}
