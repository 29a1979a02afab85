//! A position in a file's decoded text.

use std::io::{self, BufRead, Read};

use memchr::{memchr, memchr_iter};
use skerry_reports::plumbing::{Window, is_fence, is_filler};

use crate::{Fault, Place, ReadError, Source, limits};

pub struct Text<'a> {
    name: String,
    window: Window<'a>,
    at: usize,
    line: u64,
    /// Bytes given out through `BufRead` since `begin_record`.
    record: usize,
}

impl<'a> Text<'a> {
    pub fn open(source: &Source<'a>) -> Result<Self, ReadError> {
        let window = Window::open(source)?;
        Ok(Self { name: source.name.clone(), window, at: 0, line: 1, record: 0 })
    }

    /// What is in memory from here on.
    pub fn rest(&self) -> &str {
        self.window.text().get(self.at..).unwrap_or_default()
    }

    /// Whether `rest` reaches the end of the file.
    pub fn at_end(&self) -> bool {
        self.window.at_end()
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn place(&self) -> Place {
        Place::Line(self.line)
    }

    pub fn broken(&self, fault: Fault) -> ReadError {
        ReadError::Broken { file: self.name.clone(), place: self.place(), fault }
    }

    pub fn advance(&mut self, length: usize) {
        let passed = &self.window.text().as_bytes()[self.at..][..length];
        self.line += memchr_iter(b'\n', passed).count() as u64;
        self.at += length;
    }

    /// Doubles `rest`, so that parsing a long record again and again takes linear time. False at
    /// the end of the file.
    pub fn more(&mut self) -> Result<bool, ReadError> {
        let length = self.rest().len();
        if self.at_end() {
            return Ok(false);
        } else if length.max(self.record) > limits::RECORD_BYTES {
            return Err(self.broken(Fault::TooLarge));
        }
        self.window.take(std::mem::take(&mut self.at), String::new());
        self.window.extend(length.min(limits::RECORD_BYTES - length))?;
        Ok(true)
    }

    /// Passes white space and the like, and gives the next character.
    pub fn peek(&mut self) -> Result<Option<char>, ReadError> {
        loop {
            self.advance(self.rest().len() - self.rest().trim_start_matches(is_filler).len());
            if !self.rest().is_empty() || !self.more()? {
                return Ok(self.rest().chars().next());
            }
        }
    }

    /// The length of the current line with its end, all of which is then in `rest`.
    pub fn line_length(&mut self) -> Result<usize, ReadError> {
        loop {
            if let Some(end) = memchr(b'\n', self.rest().as_bytes()) {
                return Ok(end + 1);
            } else if !self.more()? {
                return Ok(self.rest().len());
            }
        }
    }

    /// Passes blank lines and comments. False at the end of the file.
    pub fn pass_remarks(&mut self) -> Result<bool, ReadError> {
        while let Some(first) = self.peek()? {
            let length = if matches!(first, '#' | '/' | '`') { self.line_length()? } else { 0 };
            if !is_remark(&self.rest()[..length]) {
                return Ok(true);
            }
            self.advance(length);
        }
        Ok(false)
    }

    /// The next line that is neither blank nor a comment, trimmed, with its place.
    pub fn next_line(&mut self) -> Result<Option<(Place, &str)>, ReadError> {
        if !self.pass_remarks()? {
            return Ok(None);
        }
        let (length, place) = (self.line_length()?, self.place());
        self.advance(length);
        Ok(Some((place, self.window.text()[self.at - length..self.at].trim_end_matches(is_filler))))
    }

    pub fn begin_record(&mut self) {
        self.record = 0;
    }
}

/// A comment, or the fence that text copied from Markdown has around it.
pub fn is_remark(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("// ") || line.starts_with('`') && is_fence(line)
}

/// Errors are `ReadError`s inside `io::Error`s.
impl BufRead for Text<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.at == self.window.text().len() && self.more().map_err(io::Error::other)? {}
        Ok(&self.window.text().as_bytes()[self.at..])
    }

    fn consume(&mut self, length: usize) {
        self.record += length;
        self.advance(length);
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
