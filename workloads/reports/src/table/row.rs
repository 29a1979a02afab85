//! Cuts a row into cells.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use crate::limits;
use crate::split::is_filler;

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    raw: &'a str,
    is_quoted: bool,
}

impl<'a> Cell<'a> {
    pub fn text(self) -> Cow<'a, str> {
        let text = self.raw.trim_matches(is_filler);
        if self.is_quoted && text.contains('"') {
            text.replace("\"\"", "\"").into()
        } else {
            text.into()
        }
    }

    pub fn is_empty(self) -> bool {
        self.raw.chars().all(is_filler)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    /// The text ran out.
    More,
    /// The quote that opens this cell, from 1, at this offset, is not closed at the end of a cell.
    Unclosed {
        cell: usize,
        at: usize,
    },
    TooManyCells,
}

/// Calls `each` for the cells of the row that `text` starts with, and gives the row's length
/// without its line end.
pub fn scan<'a>(
    text: &'a str,
    separator: u8,
    at_end: bool,
    max_cells: usize,
    mut each: impl FnMut(Cell<'a>),
) -> Result<usize, Stop> {
    let bytes = text.as_bytes();
    let mut start = if text.starts_with('\u{feff}') { 3 } else { 0 };
    for cell in 1..=max_cells {
        let open = after_spaces(bytes, start);
        let quoted = match bytes.get(open) {
            Some(b'"') => closing_quote(bytes, open, separator, at_end, cell)?,
            _ => None,
        };
        let end = if let Some((close, end)) = quoted {
            each(Cell { raw: &text[open + 1..close], is_quoted: true });
            end
        } else {
            let length = memchr2(separator, b'\n', &bytes[start..]);
            let end =
                length.map(|it| start + it).or(at_end.then_some(text.len())).ok_or(Stop::More)?;
            each(Cell { raw: &text[start..end], is_quoted: false });
            end
        };
        if bytes.get(end) != Some(&separator) {
            return Ok(end);
        }
        start = end + 1;
    }
    Err(Stop::TooManyCells)
}

/// The length and the number of the blank rows that `text` starts with, if there are any. Passing
/// them at once is far quicker than [`scan`], and an archive may hold hundreds of millions.
pub fn blank_rows(text: &str, separator: u8) -> Option<(usize, u64)> {
    let (mut length, mut rows) = (0, 0);
    for (byte, end) in text.bytes().zip(1..) {
        match byte {
            b'\n' => (length, rows) = (end, rows + 1),
            b' ' | b'\t' | 0 => {}
            _ if byte == separator => {}
            _ => break,
        }
    }
    (rows > 0).then_some((length, rows))
}

/// The cells of a whole row.
pub fn cells(text: &str, separator: u8) -> Option<Vec<Cell<'_>>> {
    let mut cells = Vec::new();
    scan(text, separator, true, limits::COLUMNS, |cell| cells.push(cell)).ok().map(|_| cells)
}

fn after_spaces(bytes: &[u8], at: usize) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| byte == b' ').count()
}

/// The offsets of the closing quote and of the cell's end, or `None` if the quotes are part of the
/// text, as in `"Save" does nothing`.
fn closing_quote(
    bytes: &[u8],
    open: usize,
    separator: u8,
    at_end: bool,
    cell: usize,
) -> Result<Option<(usize, usize)>, Stop> {
    let unclosed = Stop::Unclosed { cell, at: open };
    let mut close = open + 1;
    loop {
        match memchr(b'"', &bytes[close..]) {
            Some(offset) => close += offset,
            None => return Err(if at_end { unclosed } else { Stop::More }),
        }
        if bytes.get(close + 1) != Some(&b'"') {
            break;
        }
        close += 2;
    }
    let end = after_spaces(bytes, close + 1);
    match bytes.get(end) {
        None if !at_end => Err(Stop::More),
        Some(&byte) if byte != separator && byte != b'\n' => {
            memchr2(separator, b'\n', &bytes[open..close]).map_or(Ok(None), |_| Err(unclosed))
        }
        _ => Ok(Some((close, end))),
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn reads_back_what_the_csv_crate_writes_and_asks_for_more_of_every_prefix() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let alphabet = ['a', '"', ',', ';', '\n', 'é', ' ', '\\'];
        for _ in 0..3000 {
            let row: Vec<String> = (0..rng.random_range(2..6))
                .map(|_| {
                    (0..rng.random_range(0..7)).map(|_| alphabet[rng.random_range(0..8)]).collect()
                })
                .collect();
            let separator = if rng.random() { b',' } else { b';' };
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            writer.write_record(&row).unwrap();
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();

            let mut read = Vec::new();
            let length = scan(&text, separator, false, 9, |cell| read.push(cell.text()));
            assert_eq!(length, Ok(text.len() - 1), "{text:?}");
            assert_eq!(read, row.iter().map(|cell| cell.trim()).collect::<Vec<_>>(), "{text:?}");
            let prefix = &text[..text.floor_char_boundary(rng.random_range(0..text.len()))];
            assert_eq!(scan(prefix, separator, false, 9, drop), Err(Stop::More), "{text:?}");
        }
    }
}
