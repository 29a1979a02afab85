//! Finds where tree-sitter took a value for a type or the reverse, and notes the right reading.

use tree_sitter::Node;

use super::reader::{Cause, Reader, children, field};
use super::scopes::{ScopeKind, Symbol};
use super::spelling::Reading;
use super::tokens::{Kind, Path, Token, closer, joins_comparisons, nesting, span_of, text_at};
use super::types::{arithmetic, library_type};

impl<'a> Reader<'a> {
    fn correct(&mut self, tokens: &[Token], reading: Reading) {
        let span = span_of(tokens);
        if !tokens.is_empty() && !self.readings.contains_key(&span.start) {
            self.readings.insert(span.start, reading);
            if self.last_pass {
                self.fault(span, Cause::Syntax, false);
            }
        }
    }

    /// Whether the tokens are just the name of one of the user's types, or of a standard one.
    pub fn is_known_type(&self, tokens: &[Token]) -> bool {
        let path = Path::read(tokens);
        path.length == tokens.len()
            && match self.scopes.resolve(&path) {
                Some(symbol) => matches!(symbol, Symbol::Type(..)),
                None if path.generic => matches!(path.last(), "vector" | "array" | "complex"),
                None => library_type(&path, tokens, self.cxx).is_some(),
            }
    }

    /// The same, but it searches the system's headers too.
    pub fn is_type(&mut self, tokens: &'a [Token<'a>]) -> bool {
        let path = Path::read(tokens);
        self.is_known_type(tokens)
            || path.length == tokens.len()
                && self.scopes.resolve(&path).is_none()
                && matches!(path.names[..], [name] | ["std", name] if self.is_system_type(name))
    }

    fn is_system_type(&mut self, name: &'a str) -> bool {
        *self.system_types.entry(name).or_insert_with(|| self.headers.define_type(name))
    }

    /// The tokens of the name that a declaration or a cast has for its type, if that is no keyword.
    fn type_name(&self, holder: Node) -> Option<&'a [Token<'a>]> {
        let node = field(holder, "type").filter(|node| node.start_byte() == holder.start_byte())?;
        match node.kind() {
            "type_identifier" | "qualified_identifier" | "template_type" => Some(self.tokens(node)),
            "macro_type_specifier" => Some(self.tokens(field(node, "name")?)),
            _ => None,
        }
    }

    /// Corrects a type that is known to be a value, as in `a * b;`. Returns whether it was one.
    pub fn settle_type(&mut self, holder: Node) -> bool {
        let Some(name) = self.type_name(holder) else { return false };
        if self.settle_less(name) {
            return true;
        }
        let Some(ty) = field(holder, "type") else { return false };
        let after = self.outline.tokens.get(self.outline.range(ty).end);
        if after.is_some_and(|token| token.kind == Kind::Word) {
            return false;
        }
        let is_call = ty.kind() == "macro_type_specifier";
        let is_value =
            is_call || self.scopes.resolve(&Path::read(name)).is_some_and(Symbol::is_value);
        if is_value {
            self.correct(name, Reading::Value(name.len()));
        }
        is_value
    }

    /// Corrects `(n) - 1` and `(a[i]) * x`, read as casts.
    pub fn settle_cast(&mut self, descriptor: Node) {
        if self.settle_type(descriptor) {
            return;
        }
        let Some(name) = self.type_name(descriptor) else { return };
        let after = self.outline.range(descriptor).end + 1;
        let may_be_operand = match field(descriptor, "declarator").map(|node| node.kind()) {
            None => matches!(
                text_at(self.outline.tokens, after),
                "+" | "-" | "*" | "&" | "&&" | "(" | "++" | "--"
            ),
            Some(_) => !self.tokens(descriptor).iter().any(|token| matches!(token.text, "*" | "&")),
        };
        if may_be_operand && !self.is_type(name) {
            self.correct(name, Reading::Value(name.len()));
        }
    }

    /// Corrects an operand that is a type, as in `(T) -x` and `T * p;`.
    pub fn settle_operand(&mut self, node: Node) {
        let tokens = self.tokens(node);
        if matches!(node.kind(), "identifier" | "qualified_identifier" | "template_function")
            && self.is_type(tokens)
        {
            self.correct(tokens, Reading::Type(tokens.len()));
        }
    }

    /// Corrects `T (*rows)[n];`, read as a call.
    pub fn settle_statement(&mut self, expression: Node) {
        let tokens = self.tokens(expression);
        let (name, rest) = tokens.split_at(Path::read(tokens).length);
        let texts = [0, 1, 2, 3, 4].map(|index| text_at(rest, index));
        let declares = match texts {
            ["(", "*" | "&", _, ")", "[" | "(" | "=" | ""] | ["(", _, ")", "" | "=" | "[", _] => {
                true
            }
            ["(", "*", "*" | "const" | "restrict" | "__restrict" | "__restrict__", ..] => true,
            ["(", "*", _, "[", _] => true,
            ["(", ..] => !self.cxx,
            _ => false,
        };
        let is_keyword =
            arithmetic(name).is_some() || text_at(name, 0) == "void" && texts[3] == ")";
        if declares && (is_keyword || self.is_known_type(name)) {
            self.correct(name, Reading::Type(name.len()));
        }
    }

    /// Corrects `i < n && j > (m)`, read as a template and its arguments. Returns whether it was.
    pub fn settle_less(&mut self, name: &'a [Token<'a>]) -> bool {
        let Some(open) = name.iter().position(|token| token.text == "<") else { return false };
        let is_less = match self.scopes.resolve(&Path::read(&name[..open])) {
            Some(Symbol::Variable(_) | Symbol::Constant(_)) => true,
            Some(_) => false,
            None => joins_comparisons(name, open),
        };
        if is_less {
            self.correct(&name[open..], Reading::Less);
        }
        is_less
    }

    /// Corrects `s.i < n && j > (m)`.
    pub fn settle_member(&mut self, name: &'a [Token<'a>]) {
        if text_at(name, 1) == "<" && joins_comparisons(name, 1) {
            self.correct(&name[1..], Reading::Less);
        }
    }

    /// Corrects `T *p(q);`, which the grammar has only with braces.
    pub fn settle_broken(&mut self, tokens: &[Token]) {
        let mut depth = 0;
        for (at, token) in tokens.iter().enumerate().take_while(|(_, token)| token.text != "=") {
            if self.cxx
                && depth == 0
                && at >= 3
                && token.text == "("
                && tokens[at - 1].kind == Kind::Word
                && matches!(tokens[at - 2].text, "*" | "&" | "&&" | "const" | "__restrict__")
                && !matches!(tokens[0].text, "return" | "throw")
                && closer(tokens, at)
                    .is_some_and(|close| matches!(text_at(tokens, close + 1), ";" | ","))
            {
                self.correct(&tokens[at..], Reading::Initialiser);
            }
            depth += nesting(token);
        }
    }

    /// Corrects `T x(n);`, read as a function. Returns whether it declares a variable.
    pub fn settle_parameters(&mut self, list: Node) -> bool {
        let in_block = self.scopes.kind(self.scopes.home()) == ScopeKind::Block;
        children(list).into_iter().any(|parameter| {
            let Some(name) = self.type_name(parameter) else { return false };
            if self.settle_type(parameter) {
                return true;
            }
            // Of a name from a header, only `f(a)` and `f()` are surely not parameters.
            let is_call = text_at(self.tokens(parameter), name.len()) == "("
                && text_at(self.tokens(parameter), name.len() + 1) != "*";
            let is_value = in_block && (is_call || name.len() == self.tokens(parameter).len());
            is_value && !self.is_type(name) && {
                self.correct(name, Reading::Value(name.len()));
                true
            }
        })
    }
}
