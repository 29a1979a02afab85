//! Statements and expressions.

use crate::{Directive, Type, VariableId};

/// A range of bytes in [`Unit::text`](crate::Unit::text).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// Its span takes in the closing `;` or `}`, and the directives that belong to it, so braces can
/// be put around it.
#[derive(Clone, Debug)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    /// Each variable with its initialiser.
    Declare(Vec<(VariableId, Option<Expr>)>),
    Expr(Expr),
    If {
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    For {
        init: Option<Box<Stmt>>,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Box<Stmt>,
    },
    /// C++'s `for (auto x : range)`.
    ForEach {
        variables: Vec<VariableId>,
        range: Expr,
        body: Box<Stmt>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    Switch {
        value: Expr,
        body: Box<Stmt>,
    },
    /// A `case` or `default`, with the statements up to the next.
    Case(Vec<Stmt>),
    Label(String, Box<Stmt>),
    Goto(String),
    Break,
    Continue,
    Return(Option<Expr>),
    /// A directive, with its statement if it is a construct. It starts at the `#`.
    Acc {
        directive: Box<Directive>,
        body: Option<Box<Stmt>>,
    },
    Empty,
    /// Any other statement, such as `try` or `asm`, with the statements that could be read in it.
    Other(Vec<Stmt>),
}

/// Parentheses are dropped from the tree, but a span is always a whole, balanced expression.
#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Variable(VariableId),
    /// A function, a template's parameter, or a name from a system header, such as `std::sqrt`.
    Name(String),
    This,
    /// Characters, `true`, `false` and enumerators of known value too.
    Integer(i128),
    Float(f64),
    /// A string, or another constant.
    Literal,
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and its like.
    Assign {
        op: Option<BinaryOp>,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    /// `++` is by 1, and `--` by -1.
    Step {
        target: Box<Expr>,
        by: i8,
        prefix: bool,
    },
    Index(Box<Expr>, Box<Expr>),
    Member {
        base: Box<Expr>,
        name: String,
        arrow: bool,
    },
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Cast(Type, Box<Expr>),
    /// Of a type, or of an expression's type. Nothing in it is evaluated.
    SizeOf(Type),
    /// C++'s `new T` or `new T[count]`.
    New {
        element: Type,
        count: Option<Box<Expr>>,
    },
    /// A lambda's body, or a GNU statement expression's.
    Body(Box<Stmt>),
    /// Any other expression, such as a list in braces, with the expressions in it. A declaration in
    /// a condition is one, with an `Assign` for each variable; no text may be put around these.
    Other(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
    Complement,
    Dereference,
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    Comma,
}
