//! Lowers specifiers and declarators to types.

use tree_sitter::Node;

use super::classes::{Methods, is_class};
use super::reader::{Reader, children, field};
use super::scopes::{ScopeId, Symbol};
use super::tokens::{Path, Token, text_at};
use crate::{Expr, ExprKind, Type};

pub(super) const INT: Type = Type::Integer { bytes: 4, signed: true };
pub(super) const SIZE: Type = Type::Integer { bytes: 8, signed: false };

/// The most parts that a type may have, counting those of its extents. Typedefs can double a type's
/// size with each line.
const LARGEST_TYPE: usize = 128;

/// A type with what is said of the variable itself.
#[derive(Clone, Debug)]
pub(super) struct Qualified {
    pub ty: Type,
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    pub reference: bool,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, constant: false, volatile: false, restrict: false, reference: false }
    }
}

impl Qualified {
    fn qualify(&mut self, word: &str) {
        match word {
            "const" | "__const" => self.constant = true,
            "volatile" | "__volatile" | "__volatile__" => self.volatile = true,
            "restrict" | "__restrict" | "__restrict__" => self.restrict = true,
            _ => {}
        }
    }
}

/// What stands before the declarators of a declaration.
pub(super) struct Specifiers<'a> {
    pub base: Qualified,
    /// The scope of the type's members.
    pub members: Option<ScopeId>,
    /// Constructors and deduction guides have none.
    pub has_type: bool,
    /// The keywords, such as `static`.
    words: Vec<&'a str>,
}

impl Specifiers<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn is_deduced(&self) -> bool {
        (self.has("auto") || self.has("__auto_type")) && matches!(self.base.ty, Type::Unknown)
    }
}

pub(super) struct Declarator<'t> {
    pub name: Option<Node<'t>>,
    pub declared: Qualified,
    /// The list of parameters, if it declares a function.
    pub parameters: Option<Node<'t>>,
}

impl<'a> Reader<'a> {
    /// Also declares the class or enumeration that they define.
    pub fn specifiers(&mut self, declaration: Node) -> Specifiers<'a> {
        self.specifiers_among(declaration, None)
    }

    /// The same, in a class that has yet to read its methods.
    pub fn specifiers_among<'t>(
        &mut self,
        declaration: Node<'t>,
        methods: Option<&mut Methods<'t>>,
    ) -> Specifiers<'a> {
        let mut words = Vec::new();
        for child in children(declaration) {
            match child.kind() {
                "type_qualifier" | "storage_class_specifier" => words.push(self.word(child)),
                "primitive_type" | "sized_type_specifier" | "placeholder_type_specifier" => {
                    words.extend(self.tokens(child).iter().map(|token| token.text));
                }
                kind if kind.ends_with("declarator") => break,
                _ => {}
            }
        }
        let (mut base, members) = match field(declaration, "type") {
            Some(node) if is_class(node) => self.class(node, methods),
            Some(node) => self.type_specifier(node),
            None => (Type::Unknown.into(), None),
        };
        words.iter().for_each(|word| base.qualify(word));
        if let Type::Float { bytes } = &mut base.ty
            && (words.contains(&"_Complex") || words.contains(&"__complex__"))
        {
            *bytes = bytes.saturating_mul(2);
        }
        Specifiers { base, members, has_type: field(declaration, "type").is_some(), words }
    }

    pub fn type_specifier(&mut self, node: Node) -> (Qualified, Option<ScopeId>) {
        match node.kind() {
            _ if is_class(node) => self.class(node, None),
            "enum_specifier" => self.enumeration(node),
            _ => self.type_named(self.tokens(node)),
        }
    }

    /// The type that keywords, a name or `typeof` stand for.
    pub fn type_named(&mut self, tokens: &'a [Token<'a>]) -> (Qualified, Option<ScopeId>) {
        if let [keyword, open, operand @ .., close] = tokens
            && (open.text, close.text) == ("(", ")")
        {
            let is_typeof = keyword.text.contains("typeof") || keyword.text.contains("decltype");
            return if is_typeof {
                self.type_of_tokens(operand)
            } else {
                (Type::Unknown.into(), None)
            };
        }
        let path = Path::read(tokens);
        match self.scopes.resolve(&path) {
            Some(Symbol::Type(named, members)) if path.length == tokens.len() => {
                (named.clone(), *members)
            }
            _ => {
                let ty = arithmetic(tokens).or_else(|| library_type(&path, tokens, self.cxx));
                (ty.unwrap_or(Type::Unknown).into(), None)
            }
        }
    }

    /// A type without a name, as in a cast.
    pub fn type_descriptor(&mut self, node: Node) -> Qualified {
        if node.kind() != "type_descriptor" {
            return self.type_specifier(node).0;
        }
        let base = self.specifiers(node).base;
        self.declarator(field(node, "declarator"), base).declared
    }

    pub fn declarator<'t>(
        &mut self,
        mut next: Option<Node<'t>>,
        base: Qualified,
    ) -> Declarator<'t> {
        let (mut declared, mut parameters) = (base, None);
        while let Some(node) = next {
            next = field(node, "declarator");
            match node.kind().trim_start_matches("abstract_") {
                "pointer_declarator" => {
                    declared = bounded(Type::Pointer(Box::new(declared.ty))).into();
                    parameters = None;
                    children(node).into_iter().for_each(|child| self.qualify(&mut declared, child));
                }
                "array_declarator" => {
                    let size = field(node, "size").filter(Node::is_named);
                    let size = size.map(|size| self.discarded(|reader| reader.expression(size)));
                    let size = size.filter(|size| fits(size, &mut (LARGEST_TYPE / 2)));
                    declared.ty = bounded(Type::Array(Box::new(declared.ty), size.map(Box::new)));
                    declared.reference = false;
                    parameters = None;
                    for child in children(node) {
                        declared.restrict |= child.kind() == "type_qualifier"
                            && self.word(child).contains("restrict");
                    }
                }
                "function_declarator" => {
                    declared = Type::Unknown.into();
                    parameters = field(node, "parameters");
                }
                "reference_declarator" => {
                    declared.reference = true;
                    declared.restrict = text_at(self.tokens(node), 1).starts_with("__restrict");
                    parameters = None;
                    next = node.named_child(0);
                }
                "parenthesized_declarator" | "attributed_declarator" | "variadic_declarator" => {
                    next = node.named_child(0);
                }
                "init_declarator" => {}
                _ => return Declarator { name: Some(node), declared, parameters },
            }
        }
        Declarator { name: None, declared, parameters }
    }

    fn qualify(&self, declared: &mut Qualified, node: Node) {
        if node.kind() == "type_qualifier" {
            declared.qualify(self.word(node));
        }
    }
}

/// The type, unless it is too large to keep.
pub(super) fn bounded(ty: Type) -> Type {
    if type_fits(&ty, &mut { LARGEST_TYPE }) { ty } else { Type::Unknown }
}

fn take_one(room: &mut usize) -> bool {
    *room = room.saturating_sub(1);
    *room > 0
}

fn type_fits(ty: &Type, room: &mut usize) -> bool {
    take_one(room)
        && match ty {
            Type::Pointer(inner) | Type::Array(inner, None) => type_fits(inner, room),
            Type::Array(element, Some(size)) => type_fits(element, room) && fits(size, room),
            _ => true,
        }
}

fn fits(expression: &Expr, room: &mut usize) -> bool {
    let own = match &expression.kind {
        ExprKind::Cast(ty, _) | ExprKind::SizeOf(ty) | ExprKind::New { element: ty, .. } => {
            type_fits(ty, room)
        }
        ExprKind::Body(_) => false,
        _ => take_one(room),
    };
    own && expression.children().all(|child| fits(child, room))
}

/// The type that keywords such as `unsigned long` make, on a 64-bit target.
pub(super) fn arithmetic(tokens: &[Token]) -> Option<Type> {
    let has = |word| tokens.iter().any(|token| token.text == word);
    let is_keyword = matches!(
        text_at(tokens, 0),
        "char"
            | "short"
            | "int"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "__signed"
            | "__signed__"
            | "__int128"
    );
    let signed = !has("unsigned");
    Some(match () {
        () if !is_keyword => return None,
        () if has("float") => Type::Float { bytes: 4 },
        () if has("double") => Type::Float { bytes: if has("long") { 16 } else { 8 } },
        () if has("char") => Type::Integer { bytes: 1, signed },
        () if has("short") => Type::Integer { bytes: 2, signed },
        () if has("long") => Type::Integer { bytes: 8, signed },
        () if has("__int128") => Type::Integer { bytes: 16, signed },
        () => Type::Integer { bytes: 4, signed },
    })
}

/// A type from the system's headers, which are not read.
pub(super) fn library_type(path: &Path, tokens: &[Token], cxx: bool) -> Option<Type> {
    match path.names[..] {
        ["complex"] | ["std", "complex"] if path.generic => {
            let argument = tokens.iter().position(|token| token.text == "<")? + 1;
            match arithmetic(&tokens[argument..]) {
                Some(Type::Float { bytes }) => Some(Type::Float { bytes: 2 * bytes }),
                _ => Some(Type::Record("complex".to_owned())),
            }
        }
        // Aliases such as `std::conditional_t<...>` may be any type.
        [name] | [_, name] if path.generic && name.ends_with("_t") => None,
        [name] | ["std", name] if path.generic => Some(Type::Record(name.to_owned())),
        [name @ "string"] | ["std", name @ "string"] if cxx => Some(Type::Record(name.to_owned())),
        [name] | ["std", name] => standard_typedef(name),
        ["std", _, "size_type"] => Some(SIZE),
        _ => None,
    }
}

fn standard_typedef(name: &str) -> Option<Type> {
    let (bytes, signed) = match name {
        "_Float16" => return Some(Type::Float { bytes: 2 }),
        "_Float32" | "float_t" => return Some(Type::Float { bytes: 4 }),
        "_Float64" | "double_t" => return Some(Type::Float { bytes: 8 }),
        "_Float128" | "__float128" => return Some(Type::Float { bytes: 16 }),
        "bool" | "_Bool" | "char8_t" | "int8_t" | "uint8_t" | "int_least8_t" | "uint_least8_t"
        | "int_fast8_t" | "uint_fast8_t" => (1, name.starts_with("int")),
        "char16_t" | "int16_t" | "uint16_t" | "int_least16_t" | "uint_least16_t" | "ushort" => {
            (2, name.starts_with("int"))
        }
        "char32_t" | "int32_t" | "uint32_t" | "int_least32_t" | "uint_least32_t" | "uint" => {
            (4, name.starts_with("int"))
        }
        "wchar_t" | "acc_device_t" | "acc_device_property_t" => (4, true),
        "ptrdiff_t" | "ssize_t" | "off_t" | "time_t" | "clock_t" | "int64_t" | "intptr_t"
        | "intmax_t" | "int_least64_t" | "int_fast16_t" | "int_fast32_t" | "int_fast64_t" => {
            (8, true)
        }
        "size_t" | "ulong" | "uint64_t" | "uintptr_t" | "uintmax_t" | "uint_least64_t"
        | "uint_fast16_t" | "uint_fast32_t" | "uint_fast64_t" => (8, false),
        "__int128_t" => (16, true),
        "__uint128_t" => (16, false),
        _ => return None,
    };
    Some(Type::Integer { bytes, signed })
}
