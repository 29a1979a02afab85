//! Lowers structs, classes, unions and enumerations.

use std::mem;

use tree_sitter::Node;

use super::functions::Header;
use super::literals::fold;
use super::reader::{Reader, children, field};
use super::scopes::{ScopeId, ScopeKind, Symbol};
use super::tokens::text_at;
use super::types::{INT, Qualified};
use crate::Type;

/// Methods whose bodies wait for the end of their class, as they may use any member of it.
pub(super) type Methods<'t> = Vec<Header<'t>>;

const UNNAMED: &str = "(unnamed ";

pub(super) fn is_class(node: Node) -> bool {
    matches!(node.kind(), "struct_specifier" | "class_specifier" | "union_specifier")
}

impl Reader<'_> {
    /// A class within another adds its methods to `outer`.
    pub fn class<'t>(
        &mut self,
        node: Node<'t>,
        outer: Option<&mut Methods<'t>>,
    ) -> (Qualified, Option<ScopeId>) {
        let path = field(node, "name").map(|name| self.path(name)).unwrap_or_default();
        let name = match path.last() {
            "" => format!("{UNNAMED}{})", self.records.len() + 1),
            name => name.to_owned(),
        };
        let class = Qualified::from(Type::Record(name.clone()));
        let body = field(node, "body");
        let members = match body {
            Some(_) => Some(self.scopes.add(ScopeKind::Class)),
            None => self.records.get(&name).copied(),
        };
        // In C, a tag is no name of a type.
        let symbol = Symbol::Type(class.clone(), members);
        if self.cxx && !path.names.is_empty() {
            let owner = self.scopes.qualifier(&path).unwrap_or(self.scopes.home());
            let is_new = match body {
                Some(_) => {
                    !path.generic
                        && !self.scopes.own(owner, path.last()).is_some_and(Symbol::is_value)
                }
                None => self.scopes.resolve(&path).is_none() && !self.in_function,
            };
            if is_new {
                self.scopes.declare(owner, path.last(), symbol.clone());
            }
        }
        let (Some(body), Some(scope)) = (body, members) else { return (class, members) };
        self.records.insert(name, scope);
        self.scopes.declare(scope, "this", symbol);
        for clause in children(node).into_iter().filter(|n| n.kind() == "base_class_clause") {
            for base in children(clause) {
                if let Some(base) = self.scopes.resolve(&self.path(base)).and_then(Symbol::members)
                {
                    self.scopes.import(scope, base);
                }
            }
        }
        let mut own = Methods::new();
        let methods = outer.unwrap_or(&mut own);
        let around = (self.open_class.replace(scope), self.next_routine.take());
        let lookup = if self.cxx { scope } else { self.scopes.current };
        self.within(lookup, |reader| reader.members(body, Some(methods)));
        (self.open_class, self.next_routine) = around;
        own.into_iter().for_each(|method| self.function_body(method));
        (class, members)
    }

    /// Gives the class in `typedef struct { ... } name` that name.
    pub fn name_anonymous(&mut self, ty: &mut Type, name: &str) {
        if let Type::Record(class) = ty
            && class.starts_with(UNNAMED)
            && let Some(&members) = self.records.get(&mem::replace(class, name.to_owned()))
        {
            self.records.insert(name.to_owned(), members);
        }
    }

    pub fn enumeration(&mut self, node: Node) -> (Qualified, Option<ScopeId>) {
        let base = field(node, "base").or_else(|| field(node, "underlying_type"));
        let ty = base.map_or(INT.into(), |base| self.type_named(self.tokens(base)).0);
        let Some(body) = field(node, "body") else { return (ty, None) };
        let (home, members) = (self.scopes.home(), self.scopes.add(ScopeKind::Namespace));
        if let Some(name) = field(node, "name").filter(|_| self.cxx) {
            self.scopes.declare(
                home,
                self.path(name).last(),
                Symbol::Type(ty.clone(), Some(members)),
            );
        }
        let is_scoped = matches!(text_at(self.tokens(node), 1), "class" | "struct") && self.cxx;
        let mut next = Some(0);
        for enumerator in children(body) {
            let value =
                match field(enumerator, "value") {
                    Some(value) => fold(&self.within(members, |reader| {
                        reader.discarded(|reader| reader.expression(value))
                    })),
                    None => next,
                };
            next = value.map(|value| value + 1);
            self.scopes.declare(members, self.word(enumerator), Symbol::Constant(value));
            if !is_scoped {
                self.scopes.declare(home, self.word(enumerator), Symbol::Constant(value));
            }
        }
        (ty, Some(members))
    }
}
