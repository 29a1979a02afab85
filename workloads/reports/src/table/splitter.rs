//! Finds a table's header and separator, and cuts the rest into rows.

use std::sync::Arc;

use super::header::Header;
use super::row::{self, Stop};
use crate::error::listed;
use crate::fields::{Field, Mapping, normal};
use crate::split::{Kind, Splitter, Step, is_fence, is_filler, line_length};
use crate::{Fault, FileFault, Place, limits};

/// The last is the best on a tie, as in a header of one column.
pub const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];

pub struct TableSplitter<'m> {
    mapping: &'m Mapping,
    header: Arc<Header>,
    /// The lines above the header, which joined files repeat.
    titles: Vec<String>,
    /// Bytes still to pass, and the rows in them, up to the end of the header.
    preamble: Option<(usize, u64)>,
    row: u64,
    /// Whether a record has been found below this header.
    has_rows: bool,
    buffer: String,
}

impl<'m> TableSplitter<'m> {
    /// The header is the first row that names an id, and a title or description.
    pub fn new(
        head: &str,
        at_end: bool,
        separator: Option<u8>,
        mapping: &'m Mapping,
    ) -> Result<Self, FileFault> {
        let forced = separator.or_else(|| declared_separator(head.lines().next()?));
        let separators = forced.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let merit = |header: &Header| (header.is_usable(), header.traits.present.count());
        let mut closest: Option<Header> = None;
        let mut start = 0;
        for (line, rows) in head.split_inclusive('\n').take(limits::TITLE_LINES + 1).zip(1..) {
            let candidates = separators.iter().filter_map(|&separator| {
                let length =
                    row::scan(&head[start..], separator, at_end, limits::COLUMNS, drop).ok()?;
                Some((length, Header::new(&head[start..start + length], separator, mapping)?))
            });
            let best = candidates.max_by_key(|(_, header)| (merit(header), header.names.len()));
            match best {
                Some((length, header)) if header.is_usable() => {
                    return Ok(Self {
                        mapping,
                        header: Arc::new(header),
                        titles: head[..start].lines().map(|it| tidy(it).to_owned()).collect(),
                        preamble: Some((head.len().min(start + length + 1), rows)),
                        row: 0,
                        has_rows: false,
                        buffer: String::new(),
                    });
                }
                Some((_, header)) if is_likelier(&header, closest.as_ref()) => {
                    closest = Some(header)
                }
                _ => {}
            }
            start += line.len();
        }
        Err(no_header(closest))
    }

    /// Whether a row is the header of another file, joined on. Its columns may differ.
    fn take_header(&mut self, line: &str, first: &str) -> bool {
        let is_name = first.len() <= 64
            && self.mapping.fields(normal(first, &mut self.buffer)).next().is_some();
        if !is_name && first != self.header.names[0] {
            return false;
        }
        // A report called "Title" with the id "Bug" names two fields too, but not as many as that.
        let known = self.header.traits.present.count();
        let header = Header::new(line, self.header.separator, self.mapping)
            .filter(|it| it.is_usable() && 2 * it.traits.present.count() > known);
        let Some(header) = header else { return false };
        // The same header again keeps the id column that its first row chose.
        if header.names != self.header.names {
            (self.header, self.has_rows) = (Arc::new(header), false);
        }
        true
    }
}

fn tidy(line: &str) -> &str {
    line.trim_matches(is_filler)
}

/// Excel's `sep=;` line.
pub fn declared_separator(line: &str) -> Option<u8> {
    match line.trim_start_matches('\u{feff}').trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] => {
            Some(*separator).filter(|&it| it == b'\t' || it.is_ascii_punctuation() && it != b'"')
        }
        _ => None,
    }
}

/// Which row to show when none is a usable header: the first of several cells, unless a later one
/// has known names and that has none.
fn is_likelier(header: &Header, than: Option<&Header>) -> bool {
    let filled = |header: &Header| header.names.iter().filter(|name| !name.is_empty()).count();
    let merit = |it: &Header| (filled(it).min(2), it.traits.present.count() >= 2);
    than.is_none_or(|other| merit(header) > merit(other))
}

fn no_header(closest: Option<Header>) -> FileFault {
    let present = closest.as_ref().map(|header| header.traits.present).unwrap_or_default();
    let names = listed(closest.iter().flat_map(|header| &header.names));
    match (present.contains(Field::Id), present.has_text()) {
        (false, false) => FileFault::NoHeader(names),
        (false, true) => FileFault::NoIdColumn(names),
        (true, _) => FileFault::NoTextColumn(names),
    }
}

impl Splitter for TableSplitter<'_> {
    fn step(&mut self, text: &str, at_end: bool) -> Step {
        let passed = self.preamble.take().or_else(|| row::blank_rows(text, self.header.separator));
        if let Some((length, rows)) = passed {
            self.row += rows;
            return Step::Pass(length);
        }
        let (mut first, mut is_blank) = (None, true);
        let scanned = row::scan(text, self.header.separator, at_end, limits::COLUMNS, |cell| {
            first.get_or_insert(cell);
            is_blank = is_blank && cell.is_empty();
        });
        let (length, fault) = match scanned {
            Ok(length) => (Some(length), None),
            Err(Stop::More) => (None, None),
            // Reading goes on with the next line, so every row after the quote is seen.
            Err(Stop::Unclosed { cell, at }) => (
                line_length(&text[at..], at_end).map(|it| at + it),
                Some(Fault::UnclosedQuote(cell)),
            ),
            Err(Stop::TooManyCells) => (line_length(text, at_end), Some(Fault::TooManyCells)),
        };
        let Some(length) = length else { return Step::More };
        let (line, length) = (&text[..length], text.len().min(length + 1));
        self.row += 1;
        if let Some(fault) = fault {
            return Step::bad(length, fault);
        }
        if is_blank
            || is_fence(line)
            || self.titles.iter().any(|title| title == tidy(line))
            || first.is_some_and(|first| self.take_header(line, &first.text()))
        {
            return Step::Pass(length);
        }
        if !std::mem::replace(&mut self.has_rows, true)
            && let Some(header) = Arc::get_mut(&mut self.header)
        {
            header.settle_id(line);
        }
        Step::Record(length, Kind::Row(self.header.clone()))
    }

    fn unclosed(&self) -> Option<&'static str> {
        None
    }

    fn place(&self, line: u64) -> Place {
        Place::Row { row: self.row, line }
    }

    fn format(&self) -> &'static str {
        if self.header.separator == b'\t' { "tsv" } else { "csv" }
    }
}
