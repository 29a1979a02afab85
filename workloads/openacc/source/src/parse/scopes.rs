//! The symbol table: what each name means in each block, class and namespace.

use foldhash::HashMap;

use super::tokens::Path;
use super::types::Qualified;
use crate::VariableId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ScopeId(usize);

#[derive(Clone, Debug)]
pub(super) enum Symbol {
    Variable(VariableId),
    /// An enumerator, or a template's parameter.
    Constant(Option<i128>),
    /// With the scope that declares it.
    Function(ScopeId),
    /// With the scope of its members, if it has any.
    Type(Qualified, Option<ScopeId>),
    Namespace(ScopeId),
}

impl Symbol {
    pub fn members(&self) -> Option<ScopeId> {
        match *self {
            Self::Type(_, members) => members,
            Self::Namespace(members) => Some(members),
            _ => None,
        }
    }

    pub fn is_value(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Constant(_) | Self::Function(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScopeKind {
    Namespace,
    Class,
    /// A template's parameters. What the template declares belongs to the scope around it.
    Template,
    Block,
}

struct Scope<'a> {
    kind: ScopeKind,
    parent: Option<ScopeId>,
    names: HashMap<&'a str, Symbol>,
    /// Base classes, and namespaces whose names are visible here.
    imports: Vec<ScopeId>,
}

/// The most base classes and namespaces that are searched for one scope.
const MOST_IMPORTS: usize = 64;

pub(super) struct Scopes<'a> {
    all: Vec<Scope<'a>>,
    pub current: ScopeId,
}

impl<'a> Scopes<'a> {
    pub const FILE: ScopeId = ScopeId(0);

    pub fn new() -> Self {
        let mut scopes = Self { all: Vec::new(), current: Self::FILE };
        scopes.add(ScopeKind::Namespace);
        scopes.all[0].parent = None;
        scopes
    }

    /// A new scope within the current one.
    pub fn add(&mut self, kind: ScopeKind) -> ScopeId {
        let parent = Some(self.current);
        self.all.push(Scope { kind, parent, names: HashMap::default(), imports: Vec::new() });
        ScopeId(self.all.len() - 1)
    }

    pub fn kind(&self, scope: ScopeId) -> ScopeKind {
        self.all[scope.0].kind
    }

    /// From a scope outwards.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.all[scope.0].parent)
    }

    /// The scope that a declaration made here belongs to.
    pub fn home(&self) -> ScopeId {
        let is_home = |&scope: &ScopeId| self.kind(scope) != ScopeKind::Template;
        self.chain(self.current).find(is_home).unwrap_or(Self::FILE)
    }

    /// The innermost namespace.
    pub fn namespace(&self) -> ScopeId {
        let is_namespace = |&scope: &ScopeId| self.kind(scope) == ScopeKind::Namespace;
        self.chain(self.current).find(is_namespace).unwrap_or(Self::FILE)
    }

    pub fn declare(&mut self, scope: ScopeId, name: &'a str, symbol: Symbol) {
        self.all[scope.0].names.insert(name, symbol);
    }

    pub fn import(&mut self, scope: ScopeId, imported: ScopeId) {
        let imports = &mut self.all[scope.0].imports;
        if imports.len() < MOST_IMPORTS && !imports.contains(&imported) {
            imports.push(imported);
        }
    }

    pub fn own(&self, scope: ScopeId, name: &str) -> Option<&Symbol> {
        self.all[scope.0].names.get(name)
    }

    /// Looks in a scope and in what it imports.
    pub fn member(&self, scope: ScopeId, name: &str) -> Option<&Symbol> {
        if self.all[scope.0].imports.is_empty() {
            return self.own(scope, name);
        }
        // Namespaces may import each other.
        let mut queue = vec![scope];
        for index in 0..MOST_IMPORTS {
            let scope = *queue.get(index)?;
            if let Some(symbol) = self.own(scope, name) {
                return Some(symbol);
            }
            for import in &self.all[scope.0].imports {
                if !queue.contains(import) {
                    queue.push(*import);
                }
            }
        }
        None
    }

    pub fn find(&self, name: &str) -> Option<&Symbol> {
        self.find_from(self.current, name)
    }

    pub fn find_from(&self, scope: ScopeId, name: &str) -> Option<&Symbol> {
        self.chain(scope).find_map(|scope| self.member(scope, name))
    }

    pub fn resolve(&self, path: &Path) -> Option<&Symbol> {
        if path.is_qualified() {
            self.member(self.qualifier(path)?, path.last())
        } else {
            self.find(path.last())
        }
    }

    /// The scope that all but the last name of a qualified path lead to.
    pub fn qualifier(&self, path: &Path) -> Option<ScopeId> {
        let mut names = path.names.split_last()?.1.iter();
        let first = if path.rooted {
            Self::FILE
        } else {
            let name = names.next()?;
            self.chain(self.current).find_map(|scope| self.member(scope, name)?.members())?
        };
        names.try_fold(first, |scope, name| self.member(scope, name)?.members())
    }
}
