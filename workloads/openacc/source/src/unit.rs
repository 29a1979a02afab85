//! A translation unit: its text, its variables and its functions.

use std::borrow::Cow;
use std::ops::Index;

use skerry_openacc_findings::Place;

use crate::{Directive, Expr, Span, Stmt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// The user's own code in one preprocessed file. System headers are in `text` alone.
#[derive(Debug)]
pub struct Unit {
    pub language: Language,
    /// The preprocessor's output, unchanged. Every [`Span`] points into it.
    pub text: Vec<u8>,
    pub lines: Lines,
    pub variables: Vec<Variable>,
    /// Every definition, methods and templates too, in the order of the text.
    pub functions: Vec<Function>,
    /// Those outside any function: `declare` and `routine`.
    pub directives: Vec<Directive>,
    pub gaps: Vec<Gap>,
}

impl Unit {
    pub fn text_of(&self, span: Span) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.text[span.start..span.end])
    }

    /// The text of a span on one line, without the line markers that a system macro leaves in it.
    pub fn code(&self, span: Span) -> String {
        let text = self.text_of(span);
        Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.starts_with('#'))).join(" ")
    }

    /// Whether a [`Type::Float`] may be a `std::complex`, which is a class and starts at zero.
    pub fn may_have_complex_class(&self) -> bool {
        self.language == Language::Cxx && memchr::memmem::find(&self.text, b"complex<").is_some()
    }

    /// Where a span starts in the user's source.
    pub fn place(&self, span: Span) -> Place {
        self.lines.place(span.start)
    }
}

impl Index<VariableId> for Unit {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }
}

/// Where each line of the preprocessed text came from.
#[derive(Debug, Default)]
pub struct Lines {
    pub files: Vec<String>,
    /// By ascending offset.
    pub starts: Vec<LineStart>,
}

#[derive(Clone, Copy, Debug)]
pub struct LineStart {
    pub offset: usize,
    /// An index into [`Lines::files`].
    pub file: usize,
    pub line: u32,
}

impl Lines {
    pub fn place(&self, offset: usize) -> Place {
        let after = self.starts.partition_point(|start| start.offset <= offset);
        match self.starts.get(after.saturating_sub(1)) {
            Some(start) => Place { file: self.files[start.file].clone(), line: start.line },
            None => Place { file: String::new(), line: 1 },
        }
    }
}

/// Something that the tree does not hold as it was written.
#[derive(Clone, Debug)]
pub struct Gap {
    pub span: Span,
    pub kind: GapKind,
    /// Worded as a finding's message.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// A directive that breaks OpenACC's grammar.
    Invalid,
    /// Code that may be right, but that touches OpenACC and could not be read.
    Unread,
}

/// An index into [`Unit::variables`]. Declarations of one global share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

#[derive(Clone, Debug)]
pub struct Variable {
    /// With its namespace or class, if some use of it needs that.
    pub name: String,
    /// The name in its first declaration.
    pub span: Span,
    pub storage: Storage,
    /// With typedefs resolved. A parameter written as an array keeps that type, though it is a
    /// pointer. A reference has the type that it refers to.
    pub ty: Type,
    /// Whether the variable itself is `const` or `constexpr`; for an array, its elements.
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    pub reference: bool,
    /// A bit-field too, as neither has an address.
    pub register: bool,
    /// The initialiser of a variable outside any function. A local's is in its [`Stmt`].
    pub initial: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Parameter,
    /// `static`, in a function or outside.
    Static,
    /// Defined here, and visible to other units.
    Global,
    /// Only declared here.
    Extern,
    /// A data member, named in a method without `this->`.
    Member,
}

#[derive(Clone, Debug)]
pub enum Type {
    /// `bool`, characters and enumerations too.
    Integer {
        bytes: u8,
        signed: bool,
    },
    /// Complex numbers too.
    Float {
        bytes: u8,
    },
    Pointer(Box<Type>),
    Array(Box<Type>, Option<Box<Expr>>),
    /// A struct, class or union, by name.
    Record(String),
    /// `void`, functions, template parameters, and whatever else the text does not settle.
    Unknown,
}

#[derive(Debug)]
pub struct Function {
    /// Without its class or namespace.
    pub name: String,
    /// The whole definition.
    pub span: Span,
    pub parameters: Vec<VariableId>,
    /// A block.
    pub body: Stmt,
    /// The `routine` directive that names it, or that stands before it or its prototype.
    pub routine: Option<Directive>,
    /// Whether it has a `this`.
    pub method: bool,
    /// `constexpr` or `consteval`.
    pub constant: bool,
}
