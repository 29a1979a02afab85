//! Lowers expressions.

use tree_sitter::Node;

use super::reader::{EXPRESSION_LEVEL, Reader, children, field};
use super::scopes::Symbol;
use super::spelling::NAMED_CASTS;
use super::tokens::{Path, Token, operator, spell, text_at};
use super::types::{arithmetic, bounded};
use crate::{BinaryOp, Expr, ExprKind, Span, Storage, Type, UnaryOp};

impl<'a> Reader<'a> {
    pub fn expression(&mut self, mut node: Node) -> Expr {
        while node.kind() == "parenthesized_expression"
            && let Some(inner) = node.named_child(0)
            && inner.kind() != "compound_statement"
        {
            self.settle_operand(inner);
            node = inner;
        }
        let span = self.span(node);
        let kind = self.nested(EXPRESSION_LEVEL, span, |reader| reader.expression_kind(node));
        Expr { span, kind: kind.flatten().unwrap_or(ExprKind::Other(Vec::new())) }
    }

    fn operand(&mut self, node: Node, name: &str) -> Option<Box<Expr>> {
        Some(Box::new(self.expression(field(node, name)?)))
    }

    pub fn expressions_in(&mut self, list: Node) -> Vec<Expr> {
        let parts = children(list).into_iter().filter_map(|child| match child.kind() {
            "initializer_pair" => field(child, "value"),
            "type_descriptor" => None,
            _ => Some(child),
        });
        parts.map(|part| self.expression(part)).collect()
    }

    fn operator(&self, node: Node) -> Option<&'a str> {
        Some(operator(self.word(field(node, "operator")?)))
    }

    /// Nothing, if a part of it is missing.
    fn expression_kind(&mut self, node: Node) -> Option<ExprKind> {
        Some(match node.kind() {
            "identifier" | "qualified_identifier" | "template_function" => {
                self.name(self.tokens(node))
            }
            "number_literal" => self.literal(self.tokens(node).first()?),
            "string_literal" | "concatenated_string" | "user_defined_literal" => ExprKind::Literal,
            "this" => ExprKind::This,
            "binary_expression" => self.binary(node)?,
            "comma_expression" => {
                let left = self.operand(node, "left")?;
                ExprKind::Binary(BinaryOp::Comma, left, self.operand(node, "right")?)
            }
            "assignment_expression" => ExprKind::Assign {
                op: binary_operator(self.operator(node)?.strip_suffix('=')?),
                target: self.operand(node, "left")?,
                value: self.operand(node, "right")?,
            },
            "unary_expression" | "pointer_expression" => {
                let operand = self.operand(node, "argument")?;
                match unary_operator(self.operator(node)?) {
                    Some(op) => ExprKind::Unary(op, operand),
                    None => ExprKind::Other(vec![*operand]),
                }
            }
            "update_expression" => self.step(node)?,
            "subscript_expression" => self.subscript(node)?,
            "field_expression" if matches!(self.operator(node)?, "++" | "--") => self.step(node)?,
            "field_expression" => {
                let name = self.tokens(field(node, "field")?);
                self.settle_member(name);
                let path = Path::read(name);
                ExprKind::Member {
                    base: self.operand(node, "argument")?,
                    name: if path.length == name.len() {
                        path.last().to_owned()
                    } else {
                        spell(name)
                    },
                    arrow: self.operator(node)? == "->",
                }
            }
            "call_expression" => self.call(node)?,
            "conditional_expression" => {
                let condition = self.operand(node, "condition")?;
                let then = self.operand(node, "consequence");
                let otherwise = self.operand(node, "alternative")?;
                match then {
                    Some(then) => ExprKind::Conditional { condition, then, otherwise },
                    None => ExprKind::Other(vec![*condition, *otherwise]),
                }
            }
            "cast_expression" | "compound_literal_expression" => {
                let descriptor = field(node, "type")?;
                if node.kind() == "cast_expression" {
                    self.settle_cast(descriptor);
                }
                let ty = self.type_descriptor(descriptor).ty;
                ExprKind::Cast(ty, self.operand(node, "value")?)
            }
            "sizeof_expression" => {
                ExprKind::SizeOf(self.discarded(|reader| reader.measured(node))?)
            }
            "new_expression" => self.allocation(node)?,
            "lambda_expression" => self.lambda(node)?,
            "parenthesized_expression" => self.expression_kind(node.named_child(0)?)?,
            "compound_statement" => ExprKind::Body(Box::new(self.bare_statement(node))),
            "requires_expression" | "requires_clause" => ExprKind::Literal,
            _ => ExprKind::Other(self.expressions_in(node)),
        })
    }

    pub fn name(&mut self, tokens: &'a [Token<'a>]) -> ExprKind {
        self.settle_less(tokens);
        let path = Path::read(tokens);
        if path.length != tokens.len() {
            return ExprKind::Name(spell(tokens));
        }
        match self.scopes.resolve(&path) {
            Some(&Symbol::Variable(id)) if !path.generic => {
                // A variable's name must do for it in a clause, wherever it is used.
                let is_in_sight = || matches!(self.scopes.find(path.last()), Some(&Symbol::Variable(v)) if v == id);
                let is_member = self.variables[id.0].storage == Storage::Member;
                if path.is_qualified() && !is_member && !is_in_sight() {
                    self.variables[id.0].name = tokens.iter().map(|token| token.text).collect();
                }
                ExprKind::Variable(id)
            }
            Some(&Symbol::Constant(Some(value))) if !path.generic => ExprKind::Integer(value),
            Some(Symbol::Function(_)) => ExprKind::Name(path.last().to_owned()),
            // Keywords since C23.
            None if matches!(path.names[..], ["true" | "false" | "nullptr"]) => {
                self.literal(&tokens[0])
            }
            _ => ExprKind::Name(path.names.join("::")),
        }
    }

    fn binary(&mut self, node: Node) -> Option<ExprKind> {
        let op = binary_operator(self.operator(node)?);
        if matches!(op, Some(BinaryOp::Multiply | BinaryOp::BitAnd | BinaryOp::And)) {
            self.settle_operand(field(node, "left")?);
        }
        let (left, right) = (self.operand(node, "left")?, self.operand(node, "right")?);
        Some(match op {
            Some(op) => ExprKind::Binary(op, left, right),
            None => ExprKind::Other(vec![*left, *right]),
        })
    }

    fn step(&mut self, node: Node) -> Option<ExprKind> {
        Some(ExprKind::Step {
            target: self.operand(node, "argument")?,
            by: if self.operator(node)? == "++" { 1 } else { -1 },
            prefix: field(node, "operator")?.start_byte() == node.start_byte(),
        })
    }

    fn subscript(&mut self, node: Node) -> Option<ExprKind> {
        let base = self.operand(node, "argument")?;
        let index = match field(node, "indices") {
            Some(list) => {
                let indices = self.expressions_in(list);
                Box::new(one_or_list(indices, self.span(list)))
            }
            None => self.operand(node, "index")?,
        };
        Some(ExprKind::Index(base, index))
    }

    fn call(&mut self, node: Node) -> Option<ExprKind> {
        let (function, list) = (field(node, "function")?, field(node, "arguments")?);
        match self.cast_target(function) {
            Some(ty) => {
                let operands = self.expressions_in(list);
                Some(ExprKind::Cast(ty, Box::new(one_or_list(operands, self.span(list)))))
            }
            None => {
                let callee = Box::new(self.expression(function));
                Some(ExprKind::Call { callee, arguments: self.expressions_in(list) })
            }
        }
    }

    /// The type in `T(x)` or `static_cast<T>(x)`.
    fn cast_target(&mut self, function: Node) -> Option<Type> {
        let tokens = self.tokens(function);
        let is_named = NAMED_CASTS.contains(&text_at(tokens, 0));
        match function.kind() {
            "template_function" if is_named => {
                Some(self.type_descriptor(field(function, "arguments")?.named_child(0)?).ty)
            }
            "primitive_type" => Some(self.type_named(tokens).0.ty),
            "identifier" if arithmetic(tokens).is_some() => arithmetic(tokens),
            "identifier" | "qualified_identifier" | "template_function"
                if self.cxx && self.is_known_type(tokens) =>
            {
                Some(self.type_named(tokens).0.ty)
            }
            _ => None,
        }
    }

    /// The type that `sizeof` measures.
    fn measured(&mut self, node: Node) -> Option<Type> {
        if let Some(descriptor) = field(node, "type") {
            self.settle_type(descriptor);
            return Some(self.type_descriptor(descriptor).ty);
        }
        let value = field(node, "value")?;
        if let [open, name @ .., _] = self.tokens(value)
            && open.text == "("
            && self.is_type(name)
        {
            return Some(self.type_named(name).0.ty);
        }
        let operand = self.expression(value);
        Some(self.type_of(&operand))
    }

    fn allocation(&mut self, node: Node) -> Option<ExprKind> {
        let specifier = field(node, "type")?;
        let mut element = self.type_specifier(specifier).0.ty;
        let after = &self.outline.tokens[self.outline.range(specifier).end..];
        for _ in after.iter().take_while(|token| token.text == "*") {
            element = bounded(Type::Pointer(Box::new(element)));
        }
        let mut extents = Vec::new();
        let mut next = field(node, "declarator");
        while let Some(declarator) = next {
            extents.push(self.operand(declarator, "length")?);
            next = children(declarator).into_iter().find(|child| child.kind() == "new_declarator");
        }
        let count = (!extents.is_empty()).then(|| extents.remove(0));
        for extent in extents.into_iter().rev() {
            element = bounded(Type::Array(Box::new(element), Some(extent)));
        }
        Some(ExprKind::New { element, count })
    }
}

fn one_or_list(parts: Vec<Expr>, span: Span) -> Expr {
    match <[Expr; 1]>::try_from(parts) {
        Ok([only]) => only,
        Err(parts) => Expr { span, kind: ExprKind::Other(parts) },
    }
}

fn unary_operator(symbol: &str) -> Option<UnaryOp> {
    Some(match symbol {
        "+" => UnaryOp::Plus,
        "-" => UnaryOp::Minus,
        "!" => UnaryOp::Not,
        "~" => UnaryOp::Complement,
        "*" => UnaryOp::Dereference,
        "&" => UnaryOp::Address,
        _ => return None,
    })
}

fn binary_operator(symbol: &str) -> Option<BinaryOp> {
    Some(match symbol {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "%" => BinaryOp::Remainder,
        "<<" => BinaryOp::ShiftLeft,
        ">>" => BinaryOp::ShiftRight,
        "&" => BinaryOp::BitAnd,
        "|" => BinaryOp::BitOr,
        "^" => BinaryOp::BitXor,
        "&&" => BinaryOp::And,
        "||" => BinaryOp::Or,
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterEqual,
        "==" => BinaryOp::Equal,
        "!=" => BinaryOp::NotEqual,
        _ => return None,
    })
}
