//! Walks a file's namespaces by their tokens, and cuts what is in them into chunks to parse.

use std::ops::Range;

use tree_sitter::Node;

use super::reader::{Reader, STATEMENT_LEVEL};
use super::scopes::{ScopeKind, Symbol};
use super::tokens::{Kind, Path, Token, closers, text_at};

/// The most tokens between `namespace` and its brace.
const LONGEST_HEAD: usize = 32;

struct File<'a> {
    tokens: &'a [Token<'a>],
    closers: Vec<Option<usize>>,
}

impl File<'_> {
    fn text(&self, at: usize) -> &str {
        text_at(self.tokens, at)
    }

    /// The index of the brace of the namespace or `extern "C"` block that starts at `at`.
    fn block_at(&self, at: usize) -> Option<usize> {
        match (self.text(at), self.text(at + 1)) {
            ("namespace", _) | ("inline", "namespace") => {
                let end = (at..at + LONGEST_HEAD).find(|&at| matches!(self.text(at), "{" | ";"))?;
                (self.text(end) == "{").then_some(end)
            }
            ("extern", linkage) if linkage.starts_with('"') && self.text(at + 2) == "{" => {
                Some(at + 2)
            }
            _ => None,
        }
    }

    /// Where the first declaration ends, or a later one where that is in doubt.
    fn chunk_end(&self, Range { start, end }: Range<usize>, cxx: bool) -> usize {
        let (mut at, mut after_parameters) = (start, false);
        while at < end {
            let next = self.closers[at].map_or(at + 1, |close| close + 1);
            let is_last = match self.text(at) {
                // An old definition has declarations between its parameters and its body.
                ";" => cxx || !after_parameters,
                "{" if self.closers[at].is_none() => return end,
                "{" => {
                    after_parameters
                        && self.tokens.get(next).is_some_and(|token| token.kind == Kind::Word)
                        && self.text(next) != "catch"
                        && matches!(self.text(at - 1), ")" | "}" | ";" | "const" | "noexcept")
                        || cxx && self.block_at(next).is_some()
                }
                "(" => {
                    let word = self.text(at.wrapping_sub(1));
                    after_parameters |= !matches!(word, "__attribute__" | "alignas" | "__declspec");
                    false
                }
                _ => false,
            };
            if is_last {
                return next.min(end);
            }
            at = next;
        }
        end
    }
}

impl<'a> Reader<'a> {
    pub fn file(&mut self, tokens: &'a [Token<'a>]) {
        self.outer(&File { tokens, closers: closers(tokens) }, 0..tokens.len());
    }

    /// Reads what is in the file, or in one of its namespaces.
    fn outer(&mut self, file: &File<'a>, Range { mut start, end }: Range<usize>) {
        while start < end {
            let Some(open) = file.block_at(start).filter(|&open| self.cxx && open < end) else {
                let next = file.chunk_end(start..end, self.cxx);
                self.chunk(file.tokens, start..next);
                start = next;
                continue;
            };
            self.outer_directives(start..start + 1, true);
            let close = file.closers[open].unwrap_or(end);
            let around = self.scopes.current;
            self.enter_namespace(&file.tokens[start..open]);
            let span = file.tokens[open].span;
            self.nested(STATEMENT_LEVEL, span, |reader| reader.outer(file, open + 1..close));
            self.scopes.current = around;
            start = close + 1;
        }
        self.outer_directives(end..end + 1, true);
        self.end_routine();
    }

    fn enter_namespace(&mut self, head: &[Token<'a>]) {
        let Some(keyword) = head.iter().position(|token| token.text == "namespace") else { return };
        let mut names = Path::read(&head[keyword + 1..]).names;
        if names.is_empty() {
            names.push("");
        }
        for name in names {
            let parent = self.scopes.current;
            let inner = match self.scopes.own(parent, name) {
                Some(&Symbol::Namespace(inner)) => inner,
                _ => self.scopes.add(ScopeKind::Namespace),
            };
            self.scopes.declare(parent, name, Symbol::Namespace(inner));
            if name.is_empty() || head[0].text == "inline" {
                self.scopes.import(parent, inner);
            }
            self.scopes.current = inner;
        }
    }

    /// `using a::b`, `using namespace a`, `using enum e` and `namespace a = b`.
    pub fn using(&mut self, node: Node) {
        let tokens = self.tokens(node);
        let (start, alias) = match (text_at(tokens, 0), text_at(tokens, 1)) {
            ("namespace", alias) => (3, Some(alias)),
            (_, "namespace" | "enum") => (2, None),
            _ => (1, None),
        };
        let path = Path::read(tokens.get(start..).unwrap_or_default());
        let Some(symbol) = self.scopes.resolve(&path).cloned() else { return };
        let here = self.scopes.home();
        match symbol.members() {
            Some(members) if start == 2 => self.scopes.import(here, members),
            _ => self.scopes.declare(here, alias.unwrap_or(path.last()), symbol),
        }
    }
}
