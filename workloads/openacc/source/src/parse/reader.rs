//! The state of one pass over a file, and what every part of the lowering needs of it.

use std::mem;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use tree_sitter::{Node, Parser};

use super::outline::Outline;
use super::routines::{Definition, FunctionKey, Routine};
use super::scan::{Pragma, SystemHeaders};
use super::scopes::{ScopeId, ScopeKind, Scopes};
use super::spelling::Readings;
use super::tokens::{Kind, Path, Token, text_at};
use crate::{Directive, Expr, Gap, GapKind, Language, Span, Unit, Variable, VariableId};

/// The deepest that a tree may be, so that any walk of it fits in a thread's usual stack.
const DEEPEST: usize = 1024;
/// What a level of each kind counts towards that.
pub(super) const STATEMENT_LEVEL: usize = 4;
pub(super) const EXPRESSION_LEVEL: usize = 1;

/// Code that could not be read. It is a gap if its function has directives.
pub(super) struct Fault {
    pub span: Span,
    pub cause: Cause,
    /// Whether the rest of the function can be checked without it.
    pub confined: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Syntax,
    Depth,
}

pub(super) struct Reader<'a> {
    pub cxx: bool,
    parser: &'a mut Parser,
    pub readings: &'a mut Readings,
    pub last_pass: bool,
    pub pragmas: &'a [Pragma<'a>],
    /// For each pragma, whether it is in the tree or in a gap.
    pub placed: Vec<bool>,
    pub headers: &'a SystemHeaders<'a>,
    /// What `headers` said of each name that may be a type.
    pub system_types: HashMap<&'a str, bool>,
    pub outline: Outline<'a>,
    /// The index in the file of the outline's first token.
    pub first_token: usize,
    pub scopes: Scopes<'a>,
    /// The members of each class, by the name in its type.
    pub records: HashMap<String, ScopeId>,
    /// The class whose members are being declared. In C, names are not looked up in it.
    pub open_class: Option<ScopeId>,
    pub variables: Vec<Variable>,
    /// The values of `const` integers, where their initialisers are plain.
    pub constants: HashMap<VariableId, i128>,
    pub definitions: Vec<Definition<'a>>,
    /// The methods that have no `this`.
    pub static_methods: HashSet<FunctionKey<'a>>,
    pub directives: Vec<Directive>,
    pub routines: Vec<Routine<'a>>,
    /// A `routine` directive without a name, until the declaration after it is read.
    pub next_routine: Option<Directive>,
    pub gaps: Vec<Gap>,
    /// Those of the function being read.
    pub faults: Vec<Fault>,
    pub in_function: bool,
    /// Whether the statement being read is in a compute, `loop` or `atomic` construct.
    pub on_device: bool,
    /// Whether the code being read is left out of the tree, so that it can hold no directive.
    pub discarding: bool,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        language: Language,
        parser: &'a mut Parser,
        readings: &'a mut Readings,
        pragmas: &'a [Pragma<'a>],
        headers: &'a SystemHeaders<'a>,
    ) -> Self {
        Self {
            cxx: language == Language::Cxx,
            parser,
            readings,
            last_pass: false,
            pragmas,
            placed: vec![false; pragmas.len()],
            headers,
            system_types: HashMap::default(),
            outline: Outline::default(),
            first_token: 0,
            scopes: Scopes::new(),
            records: HashMap::default(),
            open_class: None,
            variables: Vec::new(),
            constants: HashMap::default(),
            definitions: Vec::new(),
            static_methods: HashSet::default(),
            directives: Vec::new(),
            routines: Vec::new(),
            next_routine: None,
            gaps: Vec::new(),
            faults: Vec::new(),
            in_function: false,
            on_device: false,
            discarding: false,
            depth: 0,
        }
    }

    /// Parses and reads some of the file's tokens alone, so that an error in them cannot spread.
    pub fn chunk(&mut self, file: &'a [Token<'a>], range: Range<usize>) {
        self.first_token = range.start;
        self.outline = Outline::new(&file[range], self.cxx, self.readings, ["", ""]);
        if let Some(tree) = self.parser.parse(&self.outline.text, None) {
            if tree.root_node().has_error() {
                self.settle_broken(self.outline.tokens);
            }
            self.members(tree.root_node(), None);
        }
        self.first_token = 0;
    }

    pub fn finish(mut self, unit: &mut Unit) {
        self.report_unplaced();
        unit.functions = self.take_functions();
        unit.variables = self.variables;
        unit.directives = self.directives;
        unit.gaps = self.gaps;
        unit.gaps.sort_by_key(|gap| gap.span);
    }

    /// Reads tokens that are not in the file's outline, such as a clause's, as one expression.
    pub fn fragment(&mut self, tokens: &'a [Token<'a>]) -> Option<Expr> {
        if let [token] = tokens {
            match token.kind {
                Kind::Word if token.text != "this" && self.scopes.find(token.text).is_some() => {
                    return Some(Expr { span: token.span, kind: self.name(tokens) });
                }
                Kind::Number => return Some(Expr { span: token.span, kind: self.literal(token) }),
                _ => {}
            }
        }
        if tokens.iter().any(|token| token.text == ";") {
            return None;
        }
        let outline = Outline::new(tokens, self.cxx, self.readings, ["void x() { return", "; }"]);
        let tree = self.parser.parse(&outline.text, None)?;
        let root = Some(tree.root_node()).filter(|root| !root.has_error())?;
        let node = root.child(0)?.child_by_field_name("body")?.named_child(0)?.named_child(0)?;
        if outline.range(node).end != tokens.len() {
            return None;
        }
        let outer = mem::replace(&mut self.outline, outline);
        let expression = self.discarded(|reader| reader.expression(node));
        self.outline = outer;
        Some(expression)
    }

    pub fn discarded<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.discarding, true);
        let result = read(self);
        self.discarding = outer;
        result
    }

    /// Reads one level further down, unless that is too deep.
    pub fn nested<T>(
        &mut self,
        level: usize,
        span: Span,
        read: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.depth + level > DEEPEST {
            self.fault(span, Cause::Depth, false);
            return None;
        }
        self.depth += level;
        let result = read(self);
        self.depth -= level;
        Some(result)
    }

    pub fn within<T>(&mut self, scope: ScopeId, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.scopes.current, scope);
        let result = read(self);
        self.scopes.current = outer;
        result
    }

    pub fn scoped<T>(&mut self, kind: ScopeKind, read: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.add(kind);
        self.within(scope, read)
    }

    pub fn fault(&mut self, span: Span, cause: Cause, confined: bool) {
        self.faults.push(Fault { span, cause, confined: confined && !self.on_device });
    }

    pub fn gap(&mut self, span: Span, kind: GapKind, reason: String) {
        self.gaps.push(Gap { span, kind, reason });
    }

    pub fn tokens(&self, node: Node) -> &'a [Token<'a>] {
        self.outline.tokens_of(node)
    }

    pub fn span(&self, node: Node) -> Span {
        self.outline.span(node)
    }

    /// The text of a node's first token.
    pub fn word(&self, node: Node) -> &'a str {
        text_at(self.tokens(node), 0)
    }

    pub fn path(&self, node: Node) -> Path<'a> {
        Path::read(self.tokens(node))
    }
}

/// The named children of a node.
pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

pub(super) fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

pub(super) fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}
