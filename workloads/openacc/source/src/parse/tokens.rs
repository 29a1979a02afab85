//! Splits preprocessed text into tokens, and finds the brackets and names among them.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Character,
    String,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub span: Span,
    pub kind: Kind,
    /// A replacement character, if the token is not UTF-8.
    pub text: &'a str,
}

/// The token that starts at `start`, which is within the text and is not white space.
pub(super) fn lex(text: &[u8], start: usize) -> Token<'_> {
    let (kind, end) = match text[start..] {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_end(text, start)),
        [b'"', ..] => (Kind::String, quoted_end(text, start)),
        [b'\'', ..] => (Kind::Character, quoted_end(text, start)),
        [first, ..] if in_word(first) => {
            let end = word_end(text, start);
            match (&text[start..end], text.get(end)) {
                (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(b'"')) => {
                    (Kind::String, raw_end(text, end).unwrap_or_else(|| quoted_end(text, end)))
                }
                (b"L" | b"u" | b"U" | b"u8", Some(b'"')) => (Kind::String, quoted_end(text, end)),
                (b"L" | b"u" | b"U" | b"u8", Some(b'\'')) => {
                    (Kind::Character, quoted_end(text, end))
                }
                _ => (Kind::Word, end),
            }
        }
        _ => (Kind::Symbol, start + symbol_length(&text[start..])),
    };
    let text = str::from_utf8(&text[start..end]).unwrap_or("\u{fffd}");
    Token { span: Span { start, end }, kind, text }
}

/// The backslash is that of a universal character name.
pub(super) fn in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'\\' | 0x80..)
}

fn word_end(text: &[u8], mut at: usize) -> usize {
    while at < text.len() && in_word(text[at]) {
        at += 1;
    }
    at
}

fn number_end(text: &[u8], mut at: usize) -> usize {
    loop {
        at += match text[at..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'\'', next, ..] if next.is_ascii_alphanumeric() => 2,
            [byte, ..] if byte == b'.' || in_word(byte) => 1,
            _ => return at,
        };
    }
}

/// A literal that is never closed ends with its line.
fn quoted_end(text: &[u8], open: usize) -> usize {
    let mut at = open + 1;
    while at < text.len() && text[at] != b'\n' {
        if text[at] == text[open] {
            return word_end(text, at + 1);
        }
        at += if text[at] == b'\\' && text.get(at + 1) != Some(&b'\n') { 2 } else { 1 };
    }
    at.min(text.len())
}

fn raw_end(text: &[u8], quote: usize) -> Option<usize> {
    const LONGEST_DELIMITER: usize = 16;
    let rest = &text[quote + 1..];
    let length = rest.iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(')?;
    let closer = [b")", &rest[..length], b"\""].concat();
    let found = memchr::memmem::find(rest, &closer);
    Some(found.map_or(text.len(), |at| word_end(text, quote + 1 + at + closer.len())))
}

fn symbol_length(text: &[u8]) -> usize {
    match text {
        [b'<', b'<', b'=', ..]
        | [b'>', b'>', b'=', ..]
        | [b'<', b'=', b'>', ..]
        | [b'-', b'>', b'*', ..]
        | [b'.', b'.', b'.', ..] => 3,
        [first @ (b'+' | b'-' | b'&' | b'|' | b'<' | b'>' | b':'), second, ..]
            if first == second =>
        {
            2
        }
        [b'-', b'>', ..] | [b'.', b'*', ..] => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        _ => 1,
    }
}

/// The text of a token, or nothing if there is none at that index.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    if index < tokens.len() { tokens[index].text } else { "" }
}

pub(super) fn span_of(tokens: &[Token]) -> Span {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => Span { start: first.span.start, end: last.span.end },
        _ => Span::default(),
    }
}

/// The tokens on one line, with a space wherever the text has any.
pub(super) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && tokens[index - 1].span.end != token.span.start {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}

/// For each opening bracket, the index of the one that closes it.
pub(super) fn closers(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut closers = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.text.as_bytes() {
            [b'(' | b'[' | b'{'] => open.push(index),
            [b')' | b']' | b'}'] => {
                if let Some(opener) = open.pop()
                    && matches!(
                        (tokens[opener].text, token.text),
                        ("(", ")") | ("[", "]") | ("{", "}")
                    )
                {
                    closers[opener] = Some(index);
                }
            }
            _ => {}
        }
    }
    closers
}

/// How a token changes the number of open brackets.
pub(super) fn nesting(token: &Token) -> isize {
    match token.text.as_bytes() {
        [b'(' | b'[' | b'{'] => 1,
        [b')' | b']' | b'}'] => -1,
        _ => 0,
    }
}

/// The index of the bracket that closes the one at `open`.
pub(super) fn closer(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..tokens.len()).find(|&index| {
        depth += nesting(&tokens[index]);
        depth <= 0
    })
}

/// The index of the `>` that closes the `<` at `open`, were it to start template arguments.
pub(super) fn angle_closer(tokens: &[Token], open: usize) -> Option<usize> {
    const LONGEST: usize = 512;
    let (mut angles, mut brackets) = (0, 0);
    for (index, token) in tokens.iter().enumerate().skip(open).take(LONGEST) {
        brackets += nesting(token);
        match token.text {
            _ if brackets < 0 => return None,
            ";" => return None,
            "<" if brackets == 0 => angles += 1,
            ">" if brackets == 0 => angles -= 1,
            ">>" if brackets == 0 => angles -= 2,
            _ => {}
        }
        if angles <= 0 {
            return Some(index);
        }
    }
    None
}

/// A name with its qualifiers, such as `std::vector<int>::size_type`.
#[derive(Debug, Default)]
pub(super) struct Path<'a> {
    /// Whether it starts with `::`.
    pub rooted: bool,
    pub names: Vec<&'a str>,
    /// Whether it has template arguments, which `names` leaves out.
    pub generic: bool,
    /// How many tokens it takes.
    pub length: usize,
}

impl<'a> Path<'a> {
    /// The path that the tokens start with.
    pub fn read(tokens: &[Token<'a>]) -> Self {
        let rooted = text_at(tokens, 0) == "::";
        let mut path = Self { rooted, ..Self::default() };
        let mut at = usize::from(rooted);
        loop {
            at += usize::from(matches!(text_at(tokens, at), "typename" | "template"));
            let Some(word) = tokens.get(at).filter(|token| token.kind == Kind::Word) else {
                return path;
            };
            path.names.push(word.text);
            at += 1;
            if text_at(tokens, at) == "<"
                && word.text != "operator"
                && let Some(close) = angle_closer(tokens, at)
            {
                path.generic = true;
                at = close + 1;
            }
            path.length = at;
            if text_at(tokens, at) != "::" {
                return path;
            }
            at += 1;
        }
    }

    pub fn last(&self) -> &'a str {
        self.names.last().copied().unwrap_or_default()
    }

    pub fn is_qualified(&self) -> bool {
        self.rooted || self.names.len() > 1
    }
}

/// Whether `&&` or `||` joins two operands between the `<` at `open` and its `>`.
pub(super) fn joins_comparisons(tokens: &[Token], open: usize) -> bool {
    let close = angle_closer(tokens, open).unwrap_or(open);
    let mut depth = 0;
    tokens[open..close].windows(2).any(|pair| {
        depth += nesting(&pair[0]);
        depth == 0 && matches!(operator(pair[0].text), "&&" | "||") && pair[1].text != ","
    })
}

/// The symbol for an operator that C++ also has a word for.
pub(super) fn operator(text: &str) -> &str {
    match text {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        "bitand" => "&",
        "bitor" => "|",
        "xor" => "^",
        "compl" => "~",
        "and_eq" => "&=",
        "or_eq" => "|=",
        "xor_eq" => "^=",
        _ => text,
    }
}
