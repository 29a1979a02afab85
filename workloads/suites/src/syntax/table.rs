//! Finds a table's separator and first row, and gives its rows.

use skerry_reports::plumbing::{SEPARATORS, Stop, blank_rows, declared_separator, is_fence, scan};

use super::number::Decimals;
use super::text::Text;
use crate::columns::Column;
use crate::log::Log;
use crate::{Fault, Place, ReadError, limits};

/// Rows that are looked at to tell a table's shape and its decimal mark.
const SAMPLE: usize = 10_000;

pub struct Table<'t, 'a> {
    text: &'t mut Text<'a>,
    separator: u8,
    row: u64,
    /// The rows above the table and its header, which joined files repeat.
    preamble: Vec<Vec<String>>,
    /// The first rows, starting with the header if there is one. Never empty.
    pub sample: Vec<Vec<String>>,
}

impl<'t, 'a> Table<'t, 'a> {
    /// The table starts at the first row of several cells that has the name of a known column,
    /// unless rows as wide as that come first.
    pub fn find(text: &'t mut Text<'a>) -> Result<Option<Self>, ReadError> {
        // A matrix may have rows longer than the first block.
        while text.rest().lines().nth(3).is_none() && text.more()? {}
        let declared = text.rest().lines().next().and_then(declared_separator);
        let separators = declared.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let candidates = separators.iter().filter_map(|&separator| {
            let rows = first_rows(text.rest(), separator, text.at_end());
            let (start, is_named) = start(&rows)?;
            let below = &rows[start..];
            let alike = below.iter().filter(|row| row.len() == below[0].len()).count();
            Some(((is_named, alike, below[0].len()), separator, start, rows))
        });
        let Some((_, separator, start, mut preamble)) = candidates.max_by_key(|it| it.0) else {
            return Ok(None);
        };
        let mut sample = preamble.split_off(start);
        sample.retain(|row| filled(row) > 0);
        Ok(Some(Self { text, separator, row: 0, preamble, sample }))
    }

    /// Makes the first row a header, which `next_row` passes over wherever it stands.
    pub fn take_header(&mut self) -> Vec<String> {
        let header = self.sample.remove(0);
        self.preamble.push(header.clone());
        header
    }

    pub fn decimals(&self, column: usize) -> Decimals {
        Decimals::of(self.sample.iter().filter_map(|row| Some(row.get(column)?.as_str())))
    }

    /// Whether only empty rows are left.
    pub fn is_finished(&self) -> bool {
        let is_blank = |byte: u8| byte == self.separator || byte.is_ascii_whitespace();
        self.text.at_end() && self.text.rest().bytes().all(is_blank)
    }

    /// Fills `cells` with the next row that holds data.
    pub fn next_row(
        &mut self,
        cells: &mut Vec<String>,
        log: &mut Log<'_>,
    ) -> Result<Option<Place>, ReadError> {
        while !self.text.rest().is_empty() || self.text.more()? {
            let (text, at_end) = (self.text.rest(), self.text.at_end());
            if let Some((length, rows)) = blank_rows(text, self.separator) {
                self.row += rows;
                self.text.advance(length);
                continue;
            }
            let place = Place::Row { row: self.row + 1, line: self.text.line() };
            let fault = match cut(text, self.separator, at_end, cells) {
                Ok(length) => {
                    self.text.advance(length);
                    None
                }
                Err(Stop::More) => {
                    self.text.more()?;
                    continue;
                }
                Err(Stop::Unclosed { cell, at }) => {
                    self.text.advance(at);
                    Some(Fault::UnclosedQuote(cell))
                }
                Err(Stop::TooManyCells) => Some(Fault::TooManyCells),
            };
            self.row += 1;
            if let Some(fault) = fault {
                log.bad(place, fault)?;
                let length = self.text.line_length()?;
                self.text.advance(length);
            } else if filled(cells) > 0 && !is_fence(&cells[0]) && !self.preamble.contains(cells) {
                log.records += 1;
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}

/// Gives the length of the row with its end. The strings in `cells` are reused.
fn cut(text: &str, separator: u8, at_end: bool, cells: &mut Vec<String>) -> Result<usize, Stop> {
    let mut count = 0;
    let length = scan(text, separator, at_end, limits::COLUMNS, |cell| {
        if count == cells.len() {
            cells.push(String::new());
        }
        cells[count].clear();
        cells[count].push_str(&cell.text());
        count += 1;
    })?;
    cells.truncate(count);
    Ok(text.len().min(length + 1))
}

fn first_rows(mut text: &str, separator: u8, at_end: bool) -> Vec<Vec<String>> {
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    while rows.len() < SAMPLE && !text.is_empty() {
        let Ok(length) = cut(text, separator, at_end, &mut cells) else { break };
        rows.push(std::mem::take(&mut cells));
        text = &text[length..];
    }
    rows
}

/// The index of the table's first row, and whether that names known columns.
fn start(rows: &[Vec<String>]) -> Option<(usize, bool)> {
    let wide = || {
        let rows = rows.iter().enumerate().take(limits::TITLE_LINES + 1);
        rows.filter(|(_, row)| filled(row) >= 2)
    };
    let known = |row: &[String]| row.iter().take(64).filter_map(|it| Column::named(it)).count();
    // A title seldom has more than a label and a value, nor a header fewer cells than its rows.
    let named = wide().take(8).find(|(_, row)| known(row) > 0).filter(|&(at, row)| {
        wide()
            .take_while(|&(above, _)| above < at)
            .all(|(_, title)| filled(title) < filled(row) || known(row) >= 2)
    });
    let as_wide_as_next = || wide().zip(wide().skip(1)).find(|(a, b)| a.1.len() == b.1.len());
    match named {
        Some((at, _)) => Some((at, true)),
        None => as_wide_as_next()
            .map(|it| it.0)
            .filter(|(at, _)| *at < 8)
            .or(wide().next())
            .map(|(at, _)| (at, false)),
    }
}

pub fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Some programs leave off the empty cells at the end of a row, and some add them.
pub fn check_width(cells: &[String], least: usize, expected: usize) -> Result<(), Fault> {
    if cells.len() >= least && filled(cells.get(expected..).unwrap_or_default()) == 0 {
        return Ok(());
    }
    Err(Fault::CellCount { found: cells.len(), expected })
}
