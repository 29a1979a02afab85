//! The arguments of clauses: expressions, variables and array sections.

use super::directives::{Parsed, invalid, unread};
use super::reader::Reader;
use super::scopes::Symbol;
use super::tokens::{Kind, Token, angle_closer, closer, nesting, span_of, spell, text_at};
use crate::{Expr, ExprKind, Item, Length, Range, UnaryOp};

impl<'a> Reader<'a> {
    /// Splits at the commas that are outside brackets and template arguments.
    pub fn split(&self, tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
        let mut parts = Vec::new();
        let (mut start, mut at, mut depth) = (0, 0, 0);
        while at < tokens.len() {
            depth += nesting(&tokens[at]);
            if depth == 0 && tokens[at].text == "," {
                parts.push(&tokens[start..at]);
                start = at + 1;
            } else if self.cxx
                && tokens[at].kind == Kind::Word
                && text_at(tokens, at + 1) == "<"
                && !matches!(self.scopes.find(tokens[at].text), Some(Symbol::Variable(_)))
            {
                at = angle_closer(tokens, at + 1).unwrap_or(at);
            }
            at += 1;
        }
        parts.push(&tokens[start..]);
        parts
    }

    pub fn argument(&mut self, clause: &str, tokens: &'a [Token<'a>]) -> Parsed<Expr> {
        if tokens.is_empty() {
            return invalid(format!("`{clause}` lacks an argument"));
        }
        let Some(expression) = self.fragment(tokens) else {
            return invalid(format!("`{}` in `{clause}` is not an expression", spell(tokens)));
        };
        match self.undeclared(&expression) {
            Some(name) => unread(format!(
                "no declaration of `{name}` in `{clause}` was found, so this is not checked"
            )),
            None => Ok(expression),
        }
    }

    /// A name that neither the user's code nor a system header can have declared.
    fn undeclared<'e>(&mut self, expression: &'e Expr) -> Option<&'e str> {
        match &expression.kind {
            ExprKind::Name(name) if name.starts_with("__") || name.contains("::") => None,
            ExprKind::Name(name) if self.scopes.find(name).is_some() => None,
            // Compilers know these without their header.
            ExprKind::Name(name) if name.starts_with("acc_") => None,
            ExprKind::Name(name) => (!self.headers.mention(name)).then_some(name),
            // A function may be found by its arguments, or be declared by its use.
            ExprKind::Call { callee, arguments } if matches!(callee.kind, ExprKind::Name(_)) => {
                arguments.iter().find_map(|argument| self.undeclared(argument))
            }
            _ => expression.children().find_map(|child| self.undeclared(child)),
        }
    }

    pub fn items(&mut self, clause: &str, tokens: &'a [Token<'a>]) -> Parsed<Vec<Item>> {
        self.split(tokens).into_iter().map(|item| self.item(clause, item)).collect()
    }

    fn item(&mut self, clause: &str, tokens: &'a [Token<'a>]) -> Parsed<Item> {
        let mut at = first_range(tokens).unwrap_or(tokens.len());
        let base = self.argument(clause, &tokens[..at])?;
        let mut root = &base;
        let root = loop {
            root = match &root.kind {
                ExprKind::Variable(id) => break Some(*id),
                ExprKind::Name(_) | ExprKind::This => break None,
                ExprKind::Index(inner, _)
                | ExprKind::Member { base: inner, .. }
                | ExprKind::Unary(UnaryOp::Dereference, inner) => inner,
                ExprKind::Call { .. } | ExprKind::Cast(..) => {
                    let item = spell(tokens);
                    return unread(format!(
                        "`{item}` in `{clause}` does not start from a variable"
                    ));
                }
                _ => {
                    let item = spell(tokens);
                    return invalid(format!(
                        "`{clause}` takes variables and sections, not `{item}`"
                    ));
                }
            };
        };
        let mut ranges = Vec::new();
        while at < tokens.len() {
            match (tokens[at].text, closer(tokens, at)) {
                ("[", Some(close)) if tokens[close].text == "]" => {
                    ranges.push(self.range(clause, &tokens[at + 1..close])?);
                    at = close + 1;
                }
                ("." | "->", _) => {
                    return unread(format!(
                        "the section `{}` goes on into a member, which is not supported",
                        spell(tokens)
                    ));
                }
                (other, _) => {
                    let section = spell(&tokens[..at]);
                    return invalid(format!("expected `,` after `{section}`, but found `{other}`"));
                }
            }
        }
        Ok(Item { span: span_of(tokens), base, root, ranges })
    }

    fn range(&mut self, clause: &str, tokens: &'a [Token<'a>]) -> Parsed<Range> {
        let Some(colon) = first_colon(tokens) else {
            return Ok(Range { lower: Some(self.argument(clause, tokens)?), length: Length::One });
        };
        let (lower, length) = (&tokens[..colon], &tokens[colon + 1..]);
        if first_colon(length).is_some() {
            return invalid(format!(
                "`[{}]` has a stride; a section is `[start:length]`",
                spell(tokens)
            ));
        }
        let mut part = |part: &'a [Token<'a>]| {
            (!part.is_empty()).then(|| self.argument(clause, part)).transpose()
        };
        Ok(Range { lower: part(lower)?, length: part(length)?.map_or(Length::Rest, Length::Given) })
    }
}

/// The index of the `[` of the first subscript that holds a range.
fn first_range(tokens: &[Token]) -> Option<usize> {
    let mut at = 0;
    while at < tokens.len() {
        let close = closer(tokens, at)?;
        if tokens[at].text == "[" && first_colon(&tokens[at + 1..close]).is_some() {
            return Some(at);
        }
        at = close + 1;
    }
    None
}

/// The first colon that is outside brackets and is no part of `? :`.
pub(super) fn first_colon(tokens: &[Token]) -> Option<usize> {
    let (mut depth, mut questions) = (0, 0);
    tokens.iter().position(|token| {
        depth += nesting(token);
        match token.text {
            "?" if depth == 0 => questions += 1,
            ":" if depth == 0 => questions -= 1,
            _ => {}
        }
        questions < 0
    })
}
