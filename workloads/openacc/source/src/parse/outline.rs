//! The text that tree-sitter is given, and the way back from its nodes to the tokens.
//!
//! Only the grammar of the tokens is left in it, so what a node says is read from those behind it.

use std::ops::Range;

use tree_sitter::Node;

use super::spelling::{Readings, Speller};
use super::tokens::Token;
use crate::Span;

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub text: Vec<u8>,
    pub tokens: &'a [Token<'a>],
    pieces: Vec<Piece>,
    /// For each byte of the text, the index of its piece.
    owners: Vec<u32>,
}

/// The tokens that one word or symbol of the outline stands for.
#[derive(Clone, Copy, Default)]
struct Piece {
    /// The first of the dropped tokens before it, or else `start`.
    lead: usize,
    start: usize,
    end: usize,
}

impl<'a> Outline<'a> {
    /// The outline of the tokens, between two texts that stand for none.
    pub fn new(
        tokens: &'a [Token<'a>],
        cxx: bool,
        readings: &Readings,
        [prefix, suffix]: [&str; 2],
    ) -> Self {
        let mut outline = Self { tokens, ..Self::default() };
        outline.write(prefix, Piece::default());
        let mut speller = Speller::new(tokens, cxx, readings);
        let (mut lead, mut start) = (0, 0);
        while start < tokens.len() {
            let (spelling, end) = speller.spell(start);
            if !spelling.is_empty() {
                // The grammar has `operator()` and `operator[]` only without a space inside.
                if matches!(spelling, ")" | "]") {
                    outline.text.pop();
                    outline.owners.pop();
                }
                outline.write(spelling, Piece { lead, start, end });
                lead = end;
            }
            start = end;
        }
        outline.write(suffix, Piece { lead, start, end: start });
        outline
    }

    fn write(&mut self, spelling: &str, piece: Piece) {
        self.text.extend_from_slice(spelling.as_bytes());
        self.text.push(b' ');
        self.owners.resize(self.text.len(), self.pieces.len() as u32);
        self.pieces.push(piece);
    }

    fn piece_at(&self, byte: usize) -> Piece {
        self.pieces[self.owners[byte.min(self.owners.len() - 1)] as usize]
    }

    /// A node that starts with a missing token starts at the space after the piece before.
    fn first_byte(&self, node: Node) -> usize {
        let start = node.start_byte();
        start + usize::from(self.text.get(start) == Some(&b' '))
    }

    /// The indices of a node's tokens.
    pub fn range(&self, node: Node) -> Range<usize> {
        let (start, end) = (self.first_byte(node), node.end_byte());
        let last = self.piece_at(end.saturating_sub(1)).end;
        if start < end { self.piece_at(start).start..last } else { last..last }
    }

    /// The index of a node's first token, counting attributes and their like before it.
    pub fn lead(&self, node: Node) -> usize {
        if self.first_byte(node) >= node.end_byte() {
            return self.range(node).start;
        }
        self.piece_at(self.first_byte(node)).lead
    }

    pub fn tokens_of(&self, node: Node) -> &'a [Token<'a>] {
        &self.tokens[self.range(node)]
    }

    pub fn span(&self, node: Node) -> Span {
        self.span_between(self.range(node))
    }

    /// No tokens have the empty span after the token before them.
    pub fn span_between(&self, range: Range<usize>) -> Span {
        let end = range.end.checked_sub(1).map_or(0, |last| self.tokens[last].span.end);
        Span {
            start: if range.is_empty() { end } else { self.tokens[range.start].span.start },
            end,
        }
    }
}
