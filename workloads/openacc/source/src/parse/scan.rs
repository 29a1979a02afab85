//! Sorts the preprocessor's output into line markers, pragmas, system headers and the user's code.

use foldhash::HashMap;
use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::tokens::{Kind, Token, in_word, lex, text_at};
use crate::{LineStart, Lines, Span};

#[derive(Default)]
pub(super) struct Scan<'a> {
    pub lines: Lines,
    /// The user's code, with what system macros expand to in it.
    pub tokens: Vec<Token<'a>>,
    pub pragmas: Vec<Pragma<'a>>,
    pub headers: SystemHeaders<'a>,
}

/// One of OpenACC's pragmas, or another that binds to the statement after it.
pub(super) struct Pragma<'a> {
    pub span: Span,
    /// The index of the first token of code after it.
    pub before: usize,
    /// What follows `acc`, if it is OpenACC's.
    pub directive: Option<Vec<Token<'a>>>,
}

/// Text that is searched, but never parsed.
#[derive(Default)]
pub(super) struct SystemHeaders<'a>(Vec<&'a [u8]>);

impl SystemHeaders<'_> {
    pub fn mention(&self, name: &str) -> bool {
        self.any_line_with(name, |_, _| true)
    }

    /// Goes by the look of a line, which is regular in headers.
    pub fn define_type(&self, name: &str) -> bool {
        self.any_line_with(name, |before, after| {
            let before = before.trim_ascii();
            let ends = after.starts_with(b";") || after.starts_with(b" __attribute__");
            before == b"using"
                || ends && (before == b"}" || memmem::find(before, b"typedef ").is_some())
        })
    }

    fn any_line_with(&self, name: &str, test: impl Fn(&[u8], &[u8]) -> bool) -> bool {
        let finder = memmem::Finder::new(name);
        self.0.iter().any(|text| {
            finder.find_iter(text).any(|at| {
                let (before, after) = (&text[..at], &text[at + name.len()..]);
                !before.last().is_some_and(|&byte| in_word(byte))
                    && !after.first().is_some_and(|&byte| in_word(byte))
                    && test(&before[memrchr(b'\n', before).map_or(0, |at| at + 1)..], after)
            })
        })
    }
}

pub(super) fn scan(text: &[u8]) -> Scan<'_> {
    let mut scanner = Scanner { text, line: 1, ..Scanner::default() };
    scanner.file = scanner.file_named(b"");
    scanner.run();
    scanner.scan
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a [u8],
    scan: Scan<'a>,
    files: HashMap<&'a [u8], usize>,
    file: usize,
    line: u32,
    /// For each open `#include`, whether it is of a system header. The flag on any other marker
    /// says only where a macro was defined.
    includes: Vec<bool>,
}

impl<'a> Scanner<'a> {
    fn run(&mut self) {
        let text = self.text;
        let next_marker = memmem::Finder::new("\n# ");
        let mut at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        while at < text.len() {
            self.start_line(at);
            let in_system = self.includes.last() == Some(&true);
            if in_system && !text[at..].starts_with(b"# ") {
                let end = next_marker.find(&text[at..]).map_or(text.len(), |found| at + found);
                self.scan.headers.0.push(&text[at..end]);
                at = end + 1;
                continue;
            }
            while matches!(text.get(at), Some(b' ' | b'\t')) {
                at += 1;
            }
            at = 1 + if text.get(at) == Some(&b'#') { self.hash_line(at) } else { self.code(at) };
        }
    }

    fn start_line(&mut self, offset: usize) {
        self.scan.lines.starts.push(LineStart { offset, file: self.file, line: self.line });
        self.line = self.line.saturating_add(1);
    }

    /// Reads to the end of the line, or of a later one if a raw string or a comment runs on.
    fn code(&mut self, start: usize) -> usize {
        let end = lex_line(self.text, start, &mut self.scan.tokens);
        for inner in memchr_iter(b'\n', &self.text[start..end]) {
            self.start_line(start + inner + 1);
        }
        end
    }

    fn hash_line(&mut self, start: usize) -> usize {
        let end = line_end(self.text, start);
        let mut tokens = Vec::new();
        lex_line(&self.text[..end], start + 1, &mut tokens);
        match text_at(&tokens, 0) {
            "pragma" => self.pragma(start, end, &tokens[1..]),
            "line" => self.marker(&tokens[1..]),
            _ => self.marker(&tokens),
        }
        end
    }

    fn pragma(&mut self, start: usize, end: usize, tokens: &[Token<'a>]) {
        let directive = match (text_at(tokens, 0), text_at(tokens, 1)) {
            ("acc", _) => Some(tokens[1..].to_vec()),
            // These stand alone, or must stay directly within their block.
            (
                "omp",
                "barrier" | "cancel" | "cancellation" | "declare" | "end" | "flush" | "scan"
                | "section" | "taskwait" | "taskyield" | "threadprivate",
            ) => return,
            ("omp" | "unroll" | "nounroll" | "ivdep", _)
            | ("GCC", "ivdep" | "unroll" | "novector")
            | ("clang", "loop") => None,
            _ => return,
        };
        let span = Span { start, end: end - usize::from(self.text[end - 1] == b'\r') };
        self.scan.pragmas.push(Pragma { span, before: self.scan.tokens.len(), directive });
    }

    fn marker(&mut self, tokens: &[Token]) {
        let Ok(line) = text_at(tokens, 0).parse() else { return };
        self.line = line;
        let Some(name) = tokens.get(1).filter(|token| token.kind == Kind::String) else { return };
        let quoted = &self.text[name.span.start + 1..name.span.end];
        self.file = self.file_named(quoted.strip_suffix(b"\"").unwrap_or(quoted));
        match text_at(tokens, 2) {
            "1" => self.includes.push(text_at(tokens, 3) == "3"),
            "2" => drop(self.includes.pop()),
            _ => {}
        }
    }

    fn file_named(&mut self, escaped: &'a [u8]) -> usize {
        let files = &mut self.scan.lines.files;
        *self.files.entry(escaped).or_insert_with(|| {
            files.push(String::from_utf8_lossy(&unescape(escaped)).into_owned());
            files.len() - 1
        })
    }
}

fn line_end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |found| at + found)
}

/// Returns the offset of the line break that it stopped at.
fn lex_line<'a>(text: &'a [u8], mut at: usize, tokens: &mut Vec<Token<'a>>) -> usize {
    loop {
        at = match text[at..] {
            [] | [b'\n', ..] => return at,
            [..=b' ', ..] => at + 1,
            [b'/', b'/', ..] => line_end(text, at),
            [b'/', b'*', ref rest @ ..] => {
                memmem::find(rest, b"*/").map_or(text.len(), |found| at + found + 4)
            }
            _ => {
                let token = lex(text, at);
                tokens.push(token);
                token.span.end
            }
        };
    }
}

/// The bytes that the inside of a string or character literal stands for.
pub(super) fn unescape(mut escaped: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let number = |digits: &[u8], radix: u8, most: usize| {
        let values = digits.iter().take(most).map_while(|&d| char::from(d).to_digit(radix.into()));
        values.fold((0_u8, 0), |(value, length), digit| {
            (value.wrapping_mul(radix).wrapping_add(digit as u8), length + 1)
        })
    };
    loop {
        let (byte, length) = match *escaped {
            [] => return bytes,
            [b'\\', b'0'..=b'7', ..] => number(&escaped[1..], 8, 3),
            [b'\\', b'x', ref digits @ ..] => {
                let (value, length) = number(digits, 16, usize::MAX);
                (value, length + 1)
            }
            [b'\\', b'e', ..] => (0x1b, 1),
            // The control characters from 7 to 13, in order.
            [b'\\', letter, ..] => match memchr(letter, b"abtnvfr") {
                Some(index) => (7 + index as u8, 1),
                None => (letter, 1),
            },
            [byte, ..] => (byte, 0),
        };
        bytes.push(byte);
        escaped = &escaped[length + 1..];
    }
}
