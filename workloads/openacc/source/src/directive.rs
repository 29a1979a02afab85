//! The directives and clauses of OpenACC 3.

use crate::{Expr, Span, VariableId};

#[derive(Clone, Debug)]
pub struct Directive {
    /// From the `#` to the end of its line, without the line break.
    pub span: Span,
    pub kind: DirectiveKind,
    /// The arguments of `wait(...)` and `cache(...)` are a first clause.
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Compute(Compute),
    /// A compute construct and a loop in one, such as `parallel loop`.
    Combined(Compute),
    Loop,
    Data,
    EnterData,
    ExitData,
    HostData,
    Update,
    Wait,
    Atomic(Atomic),
    Cache,
    Declare,
    /// With the name in `routine(name)`.
    Routine(Option<String>),
    Init,
    Shutdown,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compute {
    Parallel,
    Kernels,
    Serial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Read,
    Write,
    Update,
    Capture,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub span: Span,
    /// As written, such as `pcopyin`.
    pub name: String,
    pub kind: ClauseKind,
}

#[derive(Clone, Debug)]
pub enum ClauseKind {
    /// `zero` is the modifier of `create` and `copyout`.
    Data {
        action: DataAction,
        zero: bool,
        items: Vec<Item>,
    },
    Private(Vec<Item>),
    FirstPrivate(Vec<Item>),
    Reduction(ReductionOp, Vec<Item>),
    Cache(Vec<Item>),
    Async(Option<Expr>),
    /// No queues means all of them.
    Wait(Vec<Expr>),
    If(Expr),
    /// The `self` of a compute construct.
    OnHost(Option<Expr>),
    IfPresent,
    Finalize,
    DefaultNone,
    DefaultPresent,
    /// One for each dimension.
    NumGangs(Vec<Expr>),
    NumWorkers(Expr),
    VectorLength(Expr),
    Gang {
        count: Option<Expr>,
        dimension: Option<Expr>,
    },
    Worker(Option<Expr>),
    Vector(Option<Expr>),
    Seq,
    Auto,
    Independent,
    Collapse {
        loops: u32,
        force: bool,
    },
    /// A size for each loop; `None` is `*`.
    Tile(Vec<Option<Expr>>),
    /// The clauses after it are for those devices alone.
    DeviceType(Vec<String>),
    DeviceNum(Expr),
    DefaultAsync(Expr),
    Bind(String),
    NoHost,
}

/// Old spellings, such as `present_or_copy`, are read as the new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataAction {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    NoCreate,
    Present,
    Delete,
    DevicePtr,
    Attach,
    Detach,
    DeviceResident,
    Link,
    UseDevice,
    /// `update self` and `update host`.
    UpdateSelf,
    UpdateDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReductionOp {
    Add,
    Multiply,
    Max,
    Min,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
}

/// What a clause names: `s.rows[i][0:n]` has the base `s.rows[i]`, the root `s` and one range.
#[derive(Clone, Debug)]
pub struct Item {
    pub span: Span,
    /// Everything before the first range.
    pub base: Expr,
    /// The variable that `base` starts from, unless that is `this` or unknown.
    pub root: Option<VariableId>,
    pub ranges: Vec<Range>,
}

/// `[lower:length]`, or a plain subscript that follows one.
#[derive(Clone, Debug)]
pub struct Range {
    pub lower: Option<Expr>,
    pub length: Length,
}

#[derive(Clone, Debug)]
pub enum Length {
    Given(Expr),
    /// Left out, so up to the end of the array.
    Rest,
    /// A plain subscript.
    One,
}
