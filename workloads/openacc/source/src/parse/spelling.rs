//! Respells tokens for tree-sitter: every name becomes `x` and every number `0`, and what its
//! grammars fail on is dropped or replaced.

use foldhash::HashMap;

use super::tokens::{
    Kind, Path, Token, angle_closer, closers, joins_comparisons, nesting, operator, text_at,
};

/// How to read tokens that only the symbol table settles. The count is of tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Value(usize),
    Type(usize),
    /// A `<` that opens no template arguments.
    Less,
    /// A `(` that opens a variable's initialiser.
    Initialiser,
}

/// By the offset of the first token.
pub(super) type Readings = HashMap<usize, Reading>;

/// A list of plain constants with more tokens than this is read as one constant.
const LONGEST_TABLE: usize = 1024;

pub(super) const NAMED_CASTS: [&str; 4] =
    ["static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"];

pub(super) struct Speller<'a, 'r> {
    tokens: &'a [Token<'a>],
    closers: Vec<Option<usize>>,
    cxx: bool,
    readings: &'r Readings,
    /// What an earlier token decided for a later one, by its index.
    ahead: HashMap<usize, (&'a str, usize)>,
    braces: isize,
}

impl<'a, 'r> Speller<'a, 'r> {
    pub fn new(tokens: &'a [Token<'a>], cxx: bool, readings: &'r Readings) -> Self {
        Self {
            tokens,
            closers: closers(tokens),
            cxx,
            readings,
            ahead: HashMap::default(),
            braces: 0,
        }
    }

    /// What to write for the tokens from `at`, and the index after the last that it stands for.
    pub fn spell(&mut self, at: usize) -> (&'a str, usize) {
        let token = self.tokens[at];
        if !self.ahead.is_empty()
            && let Some(decided) = self.ahead.remove(&at)
        {
            return decided;
        }
        if !self.readings.is_empty() {
            match self.readings.get(&token.span.start) {
                Some(Reading::Value(count)) => return ("((x))", self.tokens.len().min(at + count)),
                // Two words, as one may be read as a functional cast.
                Some(Reading::Type(count)) => {
                    return ("long int", self.tokens.len().min(at + count));
                }
                Some(Reading::Less) => return ("<=", at + 1),
                Some(Reading::Initialiser) => {
                    self.ahead.extend(self.after_group(at).map(|end| (end - 1, ("}", end))));
                    return ("{", at + 1);
                }
                None => {}
            }
        }
        match token.kind {
            Kind::Number | Kind::Character => ("0", at + 1),
            Kind::String if self.before(at) == "operator" && token.text.len() > 2 => {
                ("\"\" x", at + 1)
            }
            Kind::String => ("\"\"", at + 1),
            Kind::Symbol => self.symbol(at),
            Kind::Word => self.word(at),
        }
    }

    fn text(&self, at: usize) -> &'a str {
        text_at(self.tokens, at)
    }

    fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    fn is(&self, at: usize, kind: Kind) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == kind)
    }

    /// The index after the parentheses that open at `at`, if any do.
    fn after_group(&self, at: usize) -> Option<usize> {
        if self.text(at) == "(" { self.closers[at].map(|close| close + 1) } else { None }
    }

    fn symbol(&mut self, at: usize) -> (&'a str, usize) {
        let (text, next) = (self.text(at), at + 1);
        match (text.as_bytes(), self.closers[at]) {
            ([b'['], Some(close)) if self.text(next) == "[" => return ("", close + 1),
            ([b'{'], close) => {
                self.braces += 1;
                if let Some(close) = close.filter(|close| close - at > LONGEST_TABLE)
                    && matches!(self.before(at), "=" | "]")
                    && self.tokens[next..close].iter().all(|token| token.kind != Kind::Word)
                {
                    self.ahead.insert(next, ("\"\"", close));
                }
            }
            ([b'}'], _) => self.braces -= 1,
            // GNU's `case 1 ... 9`.
            ([b'.', b'.', b'.'], _)
                if self.is(next, Kind::Number) || self.is(next, Kind::Character) =>
            {
                return ("-", next);
            }
            ([b'.', b'*'] | [b'-', b'>', b'*'], _) => return ("%", next),
            // The grammars read `-a++` as `(-a)++`, but give a member the right precedence.
            ([b'+', b'+'] | [b'-', b'-'], _) if self.is_postfix(at) => return (". x", next),
            ([b'*'], _) if self.starts_old_style_definition(next) => return ("", next),
            _ => {}
        }
        (text, next)
    }

    fn word(&mut self, at: usize) -> (&'a str, usize) {
        let (word, next) = (self.text(at), at + 1);
        let group = self.after_group(next);
        if let Some(keyword) = keyword(word, self.cxx) {
            return (keyword, next);
        }
        let spelling = match (word, group) {
            (
                "__attribute__" | "__attribute" | "__declspec" | "_Alignas" | "alignas",
                Some(end),
            )
            | ("_Static_assert" | "static_assert", Some(end)) => return ("", end),
            ("asm" | "__asm" | "__asm__", _) => {
                let open = (next..next + 4).find(|&index| !self.is(index, Kind::Word));
                match open.and_then(|open| self.after_group(open)) {
                    Some(end) => return ("", end),
                    None => "x",
                }
            }
            ("typeof" | "__typeof" | "__typeof__" | "typeof_unqual" | "_Atomic", Some(end)) => {
                return ("int", end);
            }
            ("decltype" | "__decltype", Some(end)) if self.cxx => {
                return (if self.text(end) == "::" { "x" } else { "int" }, end);
            }
            (
                "__builtin_offsetof"
                | "__builtin_types_compatible_p"
                | "_Alignof"
                | "__alignof"
                | "__alignof__"
                | "alignof",
                Some(end),
            ) => return ("0", end),
            ("__builtin_va_arg", Some(end)) => {
                if let Some(comma) = (next..end).find(|&index| self.text(index) == ",") {
                    self.ahead.insert(comma, ("", end - 1));
                }
                "x"
            }
            // Or `sizeof (T) * n` may be read as the size of a cast.
            ("sizeof", Some(end)) if matches!(self.text(end), "*" | "&" | "&&" | "+" | "-") => {
                self.ahead.insert(end - 1, ("))", end));
                "(sizeof"
            }
            ("sizeof", _) => word,
            // The grammar has `throw` only as a statement.
            ("throw", _) if self.cxx && matches!(self.before(at), "?" | "(" | ",") => "*",
            ("throw", _) if self.cxx => word,
            ("new", _) if self.cxx => {
                self.drop_stars(group.unwrap_or(next));
                word
            }
            ("_Atomic" | "__extension__" | "_Noreturn" | "_Thread_local" | "__thread", _) => "",
            ("__restrict" | "__restrict__", _) if matches!(self.before(at), "&" | "&&") => "",
            ("__restrict" | "__restrict__", _) => "const",
            ("final" | "override", _) if self.cxx && self.is_virtual_specifier(at) => "",
            // The grammar has no `typename T::x()`, and no `a.operator()(1)`.
            ("typename", _) if self.cxx => {
                let end = next + Path::read(&self.tokens[next..]).length;
                if matches!(self.text(end), "(" | "{") { "" } else { word }
            }
            ("template", _) if self.cxx => {
                if self.before(at) == "::" {
                    ""
                } else {
                    word
                }
            }
            ("operator", _) if self.cxx => {
                match (next + 1..next + 4).find(|&at| self.text(at) == "(") {
                    Some(open) if matches!(self.before(at), "." | "->") => return ("x", open),
                    _ => word,
                }
            }
            (_, Some(_)) if self.lacks_return_type(at) => "int x",
            _ if self.cxx => return ("x", self.after_path(at)),
            _ => "x",
        };
        (spelling, next)
    }

    /// The index after a name with its qualifiers. The grammar may read `a::b;` as `a ::b;`.
    fn after_path(&self, mut at: usize) -> usize {
        loop {
            let end = self.after_arguments(at).unwrap_or(at + 1);
            at = end + 1 + usize::from(self.text(end + 1) == "template");
            if self.text(end) != "::" || !self.is(at, Kind::Word) || self.text(at) == "operator" {
                return end;
            }
        }
    }

    /// The index after what look like the template arguments of the name at `at`. They have so many
    /// readings that tree-sitter may drop the right one, and only a cast's are needed as a tree.
    fn after_arguments(&self, at: usize) -> Option<usize> {
        if self.text(at + 1) != "<"
            || NAMED_CASTS.contains(&self.text(at))
            || matches!(self.before(at), "." | "->")
            || self.before(at) == "template" && self.before(at - 1) != "::"
            || self.readings.contains_key(&self.tokens[at + 1].span.start)
        {
            return None;
        }
        let close = angle_closer(self.tokens, at + 1)?;
        let (mut angles, mut brackets) = (0, 0);
        for token in &self.tokens[at + 1..=close] {
            brackets += nesting(token);
            match token.text {
                _ if brackets > 0 => {}
                "<" => angles += 1,
                ">" => angles -= 1,
                ">>" => angles -= 2,
                "?" | "=" | "<<" => return None,
                _ => {}
            }
        }
        (angles == 0 && !joins_comparisons(self.tokens, at + 1)).then_some(close + 1)
    }

    fn is_postfix(&self, at: usize) -> bool {
        match self.before(at) {
            "]" => !self.is(at + 1, Kind::Word),
            ")" => !self.is(at + 1, Kind::Word) && !matches!(self.text(at + 1), "(" | "*" | "::"),
            word => {
                self.is(at.wrapping_sub(1), Kind::Word)
                    && !self.is(at + 1, Kind::Word)
                    && keyword(word, self.cxx).is_none()
                    && !matches!(word, "sizeof" | "throw" | "operator")
            }
        }
    }

    /// The grammar has no `char *f(s) char *s; { ... }`, but a function's result is not kept.
    fn starts_old_style_definition(&self, mut at: usize) -> bool {
        if self.cxx || self.braces != 0 {
            return false;
        }
        at += self.tokens[at..].iter().take(4).take_while(|token| token.text == "*").count();
        self.is(at, Kind::Word)
            && self.after_group(at + 1).is_some_and(|end| {
                self.is(end, Kind::Word)
                    && !self.text(end).starts_with("__")
                    && self.text(end) != "asm"
            })
    }

    /// The grammar has no `new T*[n]`.
    fn drop_stars(&mut self, mut at: usize) {
        while self.is(at, Kind::Word) || self.text(at) == "::" {
            at += 1;
            if self.text(at) == "<" {
                at = angle_closer(self.tokens, at).map_or(at, |close| close + 1);
            }
        }
        let stars = self.tokens[at..].iter().take_while(|token| token.text == "*").count();
        if stars > 0 {
            self.ahead.insert(at, ("", at + stars));
        }
    }

    fn is_virtual_specifier(&self, at: usize) -> bool {
        self.before(at) == ">" && (self.text(at + 1) == "{" || self.text(at + 2) == "public")
            || matches!(self.text(at.wrapping_sub(2)), "class" | "struct")
                && matches!(self.text(at + 1), "{" | ":")
            || matches!(self.before(at), ")" | "const" | "noexcept" | "final" | "override")
                && matches!(self.text(at + 1), "{" | ";" | "=" | "final" | "override")
    }

    /// Old C's `main() { ... }`.
    fn lacks_return_type(&self, at: usize) -> bool {
        !self.cxx
            && self.braces == 0
            && (matches!(self.before(at), ";" | "}" | "static" | "extern")
                || at == 0 && self.text(self.tokens.len() - 1) == "}")
    }
}

/// The spelling of a keyword that needs no context.
fn keyword(word: &str, cxx: bool) -> Option<&str> {
    Some(match word {
        "auto" | "break" | "case" | "char" | "const" | "continue" | "default" | "do" | "double"
        | "else" | "enum" | "extern" | "float" | "for" | "goto" | "if" | "inline" | "int"
        | "long" | "register" | "return" | "short" | "signed" | "static" | "struct" | "switch"
        | "typedef" | "union" | "unsigned" | "void" | "volatile" | "while" | "_Generic" => word,
        "_Bool" | "__int128" | "__auto_type" => "int",
        "_Complex" | "__complex__" | "__const" | "__volatile" | "__volatile__" => "const",
        "__inline" | "__inline__" => "inline",
        "__signed" | "__signed__" => "signed",
        "__real" | "__real__" | "__imag" | "__imag__" => "*",
        "__null" => "0",
        "restrict" if !cxx => "const",
        _ if !cxx => return None,
        "catch" | "class" | "co_await" | "co_return" | "co_yield" | "concept" | "consteval"
        | "constexpr" | "constinit" | "delete" | "explicit" | "friend" | "mutable"
        | "namespace" | "noexcept" | "private" | "protected" | "public" | "requires" | "this"
        | "thread_local" | "try" | "using" | "virtual" => word,
        "bool" | "wchar_t" | "char8_t" | "char16_t" | "char32_t" => "int",
        "true" | "false" | "nullptr" => "0",
        _ => return Some(operator(word)).filter(|&symbol| symbol != word),
    })
}
