//! Lowers declarations of variables, aliases and templates.

use tree_sitter::Node;

use super::classes::{Methods, is_class};
use super::literals::fold;
use super::reader::{Reader, STATEMENT_LEVEL, children, field, fields};
use super::scopes::{ScopeKind, Symbol};
use super::tokens::{Kind, text_at};
use super::types::{Qualified, Specifiers};
use crate::{Expr, Storage, Type, Variable, VariableId};

/// The variables of a block, each with its initialiser.
pub(super) type Locals = Vec<(VariableId, Option<Expr>)>;

impl<'a> Reader<'a> {
    /// Reads what is in a chunk of the file or in a class, with the directives between.
    pub fn members<'t>(&mut self, list: Node<'t>, mut methods: Option<&mut Methods<'t>>) {
        for member in children(list) {
            let first = self.outline.lead(member)..self.outline.range(member).start + 1;
            self.outer_directives(first, !list.has_error());
            self.declaration(member, methods.as_deref_mut());
            self.end_routine();
        }
        let end = self.outline.range(list).end;
        if end > 0 && self.outline.tokens[end - 1].text == "}" && list.kind().ends_with("_list") {
            self.outer_directives(end - 1..end, !list.has_error());
            self.end_routine();
        }
    }

    /// Within a class, the bodies of methods are put off until `methods` is read.
    pub fn declaration<'t>(&mut self, node: Node<'t>, methods: Option<&mut Methods<'t>>) -> Locals {
        let read = |reader: &mut Self| reader.declaration_of_any_kind(node, methods);
        self.nested(STATEMENT_LEVEL, self.span(node), read).unwrap_or_default()
    }

    fn declaration_of_any_kind<'t>(
        &mut self,
        node: Node<'t>,
        mut methods: Option<&mut Methods<'t>>,
    ) -> Locals {
        match node.kind() {
            "declaration" | "field_declaration" => return self.variables_of(node, methods),
            "function_definition" => self.function(node, methods),
            "type_definition" => self.typedef(node),
            "alias_declaration" => self.alias(node),
            _ if is_class(node) => drop(self.class(node, methods)),
            "enum_specifier" => drop(self.enumeration(node)),

            "namespace_alias_definition" | "using_declaration" => self.using(node),
            "template_declaration" => self.scoped(ScopeKind::Template, |reader| {
                reader.template_parameters(field(node, "parameters"));
                for child in children(node).into_iter().skip(1) {
                    reader.declaration(child, methods.as_deref_mut());
                }
            }),
            "friend_declaration" | "linkage_specification" => {
                for child in children(node) {
                    if child.kind() != "declaration" || node.kind() == "linkage_specification" {
                        self.declaration(child, methods.as_deref_mut());
                    }
                }
            }
            "ERROR" => self.members(node, methods),
            _ => {}
        }
        Locals::new()
    }

    fn variables_of<'t>(&mut self, node: Node<'t>, methods: Option<&mut Methods<'t>>) -> Locals {
        let mut locals = Locals::new();
        let in_class = node.kind() == "field_declaration" || methods.is_some();
        if !in_class && self.in_function && self.settle_type(node) {
            return locals;
        }
        let specifiers = self.specifiers_among(node, methods);
        let declarators = fields(node, "declarator");
        if declarators.is_empty()
            && let Some(members) = specifiers.members
            && let Some(class) = self.open_class
            && field(node, "type").is_some_and(|ty| field(ty, "name").is_none())
        {
            self.scopes.import(class, members);
        }
        // Those of members, and of a variable in a condition, are not within their declarators.
        let mut values = fields(node, "default_value").into_iter().chain(field(node, "value"));
        for declarator in declarators {
            let value = match text_at(self.outline.tokens, self.outline.range(declarator).end) {
                "=" | "{" => values.next(),
                _ => field(declarator, "value"),
            };
            self.one_declarator(node, declarator, value, &specifiers, &mut locals);
        }
        locals
    }

    fn one_declarator(
        &mut self,
        declaration: Node,
        node: Node,
        value: Option<Node>,
        specifiers: &Specifiers<'a>,
        locals: &mut Locals,
    ) {
        let declarator = self.declarator(Some(node), specifiers.base.clone());
        let Some(name) = declarator.name else { return };
        let is_field = declaration.kind() == "field_declaration";
        if let Some(list) = declarator.parameters {
            if is_field || !self.cxx || !self.settle_parameters(list) {
                self.declare_function(name, Some(list), specifiers);
            }
            return;
        }
        if let Some(list) = value.filter(|value| value.kind() == "argument_list")
            && list.named_child(0).is_some_and(|first| self.is_known_type(self.tokens(first)))
        {
            self.declare_function(name, Some(list), specifiers);
            return;
        }
        // Like a function's, a variable template's name stands for no one object.
        if self.scopes.current != self.scopes.home() && !self.path(name).is_qualified() {
            self.declare_function(name, None, specifiers);
            return;
        }
        let in_block = !is_field && self.scopes.kind(self.scopes.home()) == ScopeKind::Block;
        let before = self.outline.lead(declaration).checked_sub(1);
        let is_linkage = before.is_some_and(|at| self.outline.tokens[at].kind == Kind::String);
        let storage = match () {
            () if specifiers.has("static") => Storage::Static,
            () if is_field => Storage::Member,
            () if (specifiers.has("extern") || is_linkage) && value.is_none() => Storage::Extern,
            () if in_block && specifiers.has("thread_local") => Storage::Static,
            () if in_block => Storage::Local,
            () => Storage::Global,
        };
        let ids = self.declare_names(name, &declarator.declared, specifiers, storage);
        let is_bit_field = text_at(self.outline.tokens, self.outline.range(node).end) == ":";
        let Some(&first) = ids.first() else { return };
        self.variables[first.0].register |= is_bit_field;
        let is_scalar =
            !matches!(declarator.declared.ty, Type::Record(_) | Type::Array(..) | Type::Unknown);
        let is_direct = text_at(self.outline.tokens, self.outline.range(name).end) != "=";
        // The brackets in `int n{4}` and `auto n(4)` make no list.
        let value = value.map(|value| match value.kind() {
            "argument_list" | "initializer_list"
                if value.named_child_count() == 1
                    && (is_scalar || is_direct && specifiers.is_deduced()) =>
            {
                value.named_child(0).unwrap_or(value)
            }
            _ => value,
        });
        // A constructor may give a member another value.
        let mut initial = value.filter(|_| storage != Storage::Member).map(|v| self.expression(v));
        if let Some(initial) = &initial
            && specifiers.is_deduced()
            && name.kind() != "structured_binding_declarator"
        {
            self.variables[first.0].ty = self.deduce(&declarator.declared, initial);
        }
        if self.variables[first.0].constant {
            self.constants.extend(initial.as_ref().and_then(fold).map(|value| (first, value)));
        }
        if in_block && storage != Storage::Extern {
            locals.extend(ids.into_iter().map(|id| (id, initial.take())));
        } else if initial.is_some() {
            self.variables[first.0].initial = initial;
        }
    }

    /// Declares one name, or the several of `auto [a, b]`.
    pub fn declare_names(
        &mut self,
        name: Node,
        declared: &Qualified,
        specifiers: &Specifiers,
        storage: Storage,
    ) -> Vec<VariableId> {
        let is_binding = name.kind() == "structured_binding_declarator";
        let names = if is_binding { children(name) } else { vec![name] };
        let ids = names.into_iter().filter_map(|name| {
            let id = self.declare_variable(name, declared.clone(), storage)?;
            self.variables[id.0].constant |= specifiers.has("constexpr");
            self.variables[id.0].register |= specifiers.has("register");
            Some(id)
        });
        ids.collect()
    }

    pub fn declare_variable(
        &mut self,
        name: Node,
        declared: Qualified,
        storage: Storage,
    ) -> Option<VariableId> {
        let path = self.path(name);
        let name_text = *path.names.last()?;
        let is_field = name.kind() == "field_identifier";
        let here = self.open_class.filter(|_| is_field).unwrap_or(self.scopes.home());
        let owner = match storage {
            _ if path.is_qualified() => self.scopes.qualifier(&path)?,
            Storage::Extern => self.scopes.namespace(),
            _ => here,
        };
        let id = match self.scopes.own(owner, name_text) {
            Some(&Symbol::Variable(id)) if self.scopes.kind(owner) != ScopeKind::Block => {
                let known = &mut self.variables[id.0];
                if known.storage == Storage::Extern {
                    known.storage = storage;
                }
                if matches!(known.ty, Type::Array(_, None)) {
                    known.ty = declared.ty;
                }
                id
            }
            _ => {
                let Qualified { ty, constant, volatile, restrict, reference } = declared;
                self.variables.push(Variable {
                    name: name_text.to_owned(),
                    span: self.span(name),
                    storage,
                    ty,
                    constant,
                    volatile,
                    restrict,
                    reference,
                    register: false,
                    initial: None,
                });
                VariableId(self.variables.len() - 1)
            }
        };
        self.scopes.declare(owner, name_text, Symbol::Variable(id));
        if !path.is_qualified() {
            self.scopes.declare(here, name_text, Symbol::Variable(id));
        }
        Some(id)
    }

    fn typedef(&mut self, node: Node) {
        let specifiers = self.specifiers(node);
        for declarator in fields(node, "declarator") {
            let declarator = self.declarator(Some(declarator), specifiers.base.clone());
            let Some(name) = declarator.name.map(|name| self.word(name)) else { continue };
            let mut declared = declarator.declared;
            self.name_anonymous(&mut declared.ty, name);
            self.scopes.declare(
                self.scopes.home(),
                name,
                Symbol::Type(declared, specifiers.members),
            );
        }
    }

    fn alias(&mut self, node: Node) {
        let (Some(name), Some(descriptor)) = (field(node, "name"), field(node, "type")) else {
            return;
        };
        let Specifiers { base, members, .. } = self.specifiers(descriptor);
        let declared = self.declarator(field(descriptor, "declarator"), base).declared;
        self.scopes.declare(self.scopes.home(), self.word(name), Symbol::Type(declared, members));
    }

    /// Declares them in the current scope.
    pub fn template_parameters(&mut self, list: Option<Node>) {
        for parameter in list.map(children).unwrap_or_default() {
            let is_value = field(parameter, "type").is_some();
            let tokens = self.tokens(parameter);
            let end = tokens.iter().position(|token| token.text == "=").unwrap_or(tokens.len());
            if let [_, .., name] = &tokens[..end]
                && name.kind == Kind::Word
            {
                let symbol = match is_value && !self.is_constrained(parameter) {
                    true => Symbol::Constant(None),
                    false => Symbol::Type(Type::Unknown.into(), None),
                };
                self.scopes.declare(self.scopes.current, name.text, symbol);
            }
        }
    }

    /// Whether a template's parameter starts with a concept, as in `std::floating_point T`.
    fn is_constrained(&mut self, parameter: Node) -> bool {
        field(parameter, "type").is_some_and(|ty| {
            matches!(ty.kind(), "type_identifier" | "qualified_identifier" | "template_type")
                && !self.is_type(self.tokens(ty))
        })
    }
}
