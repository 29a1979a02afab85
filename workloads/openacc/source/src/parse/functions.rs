//! Lowers functions, methods and lambdas.

use std::mem;

use tree_sitter::Node;

use super::classes::Methods;
use super::reader::{Cause, Reader, children, field, fields};
use super::routines::{Definition, FunctionKey, Routine};
use super::scopes::{ScopeId, ScopeKind, Symbol};
use super::tokens::{Kind, Path, Token, spell};
use super::types::{INT, Qualified, Specifiers};
use crate::{
    Directive, Expr, ExprKind, Function, GapKind, Span, StmtKind, Storage, Type, VariableId,
};

/// A definition whose body has yet to be read.
pub(super) struct Header<'t> {
    node: Node<'t>,
    name: Node<'t>,
    parameters: Option<Node<'t>>,
    scope: ScopeId,
    owner: ScopeId,
    routine: Option<Directive>,
    is_friend: bool,
    constant: bool,
}

impl<'a> Reader<'a> {
    fn key(&self, owner: ScopeId, name: Node, list: Option<Node>) -> FunctionKey<'a> {
        let list = list.filter(|&list| self.cxx && spell(self.tokens(list)) != "(void)");
        let parameters = list.map_or(0, |list| list.named_child_count());
        FunctionKey { owner, name: self.path(name).last(), parameters }
    }

    /// Returns the scope that the function belongs to.
    pub fn declare_function(
        &mut self,
        name: Node,
        list: Option<Node>,
        specifiers: &Specifiers,
    ) -> ScopeId {
        let (path, here) = (self.path(name), self.scopes.home());
        let owner = match self.scopes.kind(here) {
            _ if path.is_qualified() => self.scopes.qualifier(&path).unwrap_or(here),
            ScopeKind::Block => self.scopes.namespace(),
            _ => here,
        };
        let is_constructor = self.cxx && !specifiers.has_type;
        if !path.is_qualified() && !is_constructor {
            self.scopes.declare(here, path.last(), Symbol::Function(owner));
        }
        let key = self.key(owner, name, list);
        if specifiers.has("static") {
            self.static_methods.insert(key);
        }
        if let Some(directive) = self.next_routine.take() {
            self.routines.push(Routine::Before(key, directive));
        }
        owner
    }

    pub fn function<'t>(&mut self, node: Node<'t>, methods: Option<&mut Methods<'t>>) {
        let specifiers = self.specifiers(node);
        let declarator = self.declarator(field(node, "declarator"), Type::Unknown.into());
        let Some(name) = declarator.name else { return };
        let routine = self.next_routine.clone();
        let owner = self.declare_function(name, declarator.parameters, &specifiers);
        let start = self.outline.range(node).start;
        let header = Header {
            node,
            name,
            parameters: declarator.parameters,
            scope: self.scopes.current,
            owner,
            routine,
            is_friend: start > 0 && self.outline.tokens[start - 1].text == "friend",
            constant: specifiers.has("constexpr") || specifiers.has("consteval"),
        };
        match methods {
            Some(methods) => methods.push(header),
            None => self.function_body(header),
        }
    }

    pub fn function_body(&mut self, header: Header) {
        let Header { node, name, owner, .. } = header;
        let is_try = |child: &Node| child.kind() == "try_statement";
        let Some(body) = field(node, "body").or_else(|| children(node).into_iter().find(is_try))
        else {
            return;
        };
        let body = if is_try(&body) { field(body, "body").unwrap_or(body) } else { body };
        let key = self.key(owner, name, header.parameters);
        let is_member = self.scopes.kind(owner) == ScopeKind::Class;
        let span = self.outline.span_between(self.outline.lead(node)..self.outline.range(node).end);
        let function = self.within(header.scope, |reader| {
            reader.scoped(ScopeKind::Block, |reader| {
                // Out of line, what its class and namespaces declare is still in sight.
                let outer: Vec<_> = reader.scopes.chain(header.scope).collect();
                let hidden = reader.scopes.chain(owner).take_while(|scope| !outer.contains(scope));
                for scope in hidden.collect::<Vec<_>>() {
                    reader.scopes.import(reader.scopes.current, scope);
                }
                reader.own_function(span, |reader| {
                    let mut parameters = reader.parameters(header.parameters);
                    reader.old_style_parameters(node, &mut parameters);
                    if header.parameters.is_some_and(|list| list.has_error()) {
                        reader.fault(reader.span(name), Cause::Syntax, true);
                    }
                    Function {
                        name: function_name(reader.tokens(name)),
                        span,
                        parameters,
                        body: reader.bare_statement(body),
                        routine: header.routine,
                        method: is_member
                            && !header.is_friend
                            && !reader.static_methods.contains(&key),
                        constant: header.constant,
                    }
                })
            })
        });
        self.definitions
            .extend(function.map(|definition| Definition { key: Some(key), ..definition }));
    }

    /// Reads a function. If too little of it can be read to check its directives, that is a gap,
    /// and nothing is returned.
    fn own_function(
        &mut self,
        span: Span,
        read: impl FnOnce(&mut Self) -> Function,
    ) -> Option<Definition<'a>> {
        let outer = (
            mem::take(&mut self.faults),
            mem::replace(&mut self.in_function, true),
            mem::take(&mut self.on_device),
            self.open_class.take(),
        );
        let mut function = read(self);
        let faults = mem::replace(&mut self.faults, outer.0);
        (self.in_function, self.on_device, self.open_class) = (outer.1, outer.2, outer.3);
        let pragmas = self.pragmas_within(span);
        let has_directives = function.routine.is_some()
            || self.pragmas[pragmas.clone()].iter().any(|pragma| pragma.directive.is_some());
        let fatal = faults.iter().find(|fault| !fault.confined);
        match fatal {
            Some(fault) if has_directives => {
                let trouble = match fault.cause {
                    Cause::Syntax => "could not be parsed",
                    Cause::Depth => "is nested too deeply",
                };
                let reason = format!("`{}` was not checked, as this code {trouble}", function.name);
                self.gap(fault.span, GapKind::Unread, reason);
                self.placed[pragmas].fill(true);
                return None;
            }
            Some(fault) if fault.cause == Cause::Syntax && !self.is_whole(&function.body) => {
                return None;
            }
            _ => {}
        }
        if !matches!(function.body.kind, StmtKind::Block(_)) {
            function.body.kind = StmtKind::Block(vec![function.body.clone()]);
        }
        let unread = faults.iter().map(|fault| fault.span).collect();
        Some(Definition { function, key: None, has_directives, unread })
    }

    pub fn parameters(&mut self, list: Option<Node>) -> Vec<VariableId> {
        let mut ids = Vec::new();
        for parameter in list.map(children).unwrap_or_default() {
            // In C, `f(n)` has a parameter of the type `int`.
            if let [name] = self.tokens(parameter)
                && !self.cxx
                && name.kind == Kind::Word
                && name.text != "void"
            {
                ids.extend(self.declare_variable(parameter, INT.into(), Storage::Parameter));
                continue;
            }
            let specifiers = self.specifiers(parameter);
            let declarator =
                self.declarator(field(parameter, "declarator"), specifiers.base.clone());
            if let Some(name) = declarator.name {
                ids.extend(self.declare_names(
                    name,
                    &declarator.declared,
                    &specifiers,
                    Storage::Parameter,
                ));
            }
        }
        ids
    }

    /// The declarations between the names and the body, in `f(a, n) double *a; { ... }`.
    fn old_style_parameters(&mut self, definition: Node, ids: &mut [VariableId]) {
        for declaration in children(definition).into_iter().filter(|n| n.kind() == "declaration") {
            let base = self.specifiers(declaration).base;
            for node in fields(declaration, "declarator") {
                let declarator = self.declarator(Some(node), base.clone());
                let name = declarator.name.map(|name| self.word(name));
                if let Some(id) = ids.iter().find(|id| Some(&*self.variables[id.0].name) == name) {
                    self.variables[id.0].ty = declarator.declared.ty;
                    self.variables[id.0].constant = declarator.declared.constant;
                }
            }
        }
    }

    /// Outside any function, a lambda is listed as a function of its own.
    pub fn lambda(&mut self, node: Node) -> Option<ExprKind> {
        let (body, routine) = (field(node, "body")?, self.next_routine.take());
        self.scoped(ScopeKind::Block, |reader| {
            let mut parts = reader.captures(field(node, "captures")?);
            reader.template_parameters(field(node, "template_parameters"));
            let list = field(node, "declarator").and_then(|node| field(node, "parameters"));
            let parameters = reader.parameters(list);
            if !reader.in_function && !reader.discarding {
                let span = reader.span(node);
                let function = reader.own_function(span, |reader| Function {
                    name: "operator()".to_owned(),
                    span,
                    parameters,
                    body: reader.bare_statement(body),
                    routine,
                    method: false,
                    constant: false,
                });
                reader.definitions.extend(function);
                return Some(ExprKind::Other(parts));
            }
            let body = reader.bare_statement(body);
            let (span, kind) = (body.span, ExprKind::Body(Box::new(body)));
            if parts.is_empty() {
                return Some(kind);
            }
            parts.push(Expr { span, kind });
            Some(ExprKind::Other(parts))
        })
    }

    /// Declares the variables of `[n = size()]`, and returns their assignments.
    fn captures(&mut self, list: Node) -> Vec<Expr> {
        let assignments = children(list).into_iter().filter_map(|capture| {
            let (name, value) = (field(capture, "left")?, field(capture, "right")?);
            let value = self.expression(value);
            let mut declared = Qualified::from(Type::Unknown);
            declared.reference = self.word(capture) == "&";
            declared.ty = self.deduce(&declared, &value);
            let id = self.declare_variable(name, declared, Storage::Local)?;
            Some(self.initialisation(id, value))
        });
        assignments.collect()
    }
}

/// Without qualifiers, template arguments, or the parameters of `operator double()`.
fn function_name(tokens: &[Token]) -> String {
    let special = tokens.iter().position(|token| matches!(token.text, "operator" | "~"));
    match special {
        Some(start) => {
            let length = tokens[start..].iter().skip(2).position(|token| token.text == "(");
            spell(&tokens[start..length.map_or(tokens.len(), |length| start + 2 + length)])
        }
        None => Path::read(tokens).last().to_owned(),
    }
}
