//! Lowers statements, and confines those that could not be parsed.

use std::ops::Range;

use tree_sitter::Node;

use super::reader::{Cause, Reader, STATEMENT_LEVEL, children, field};
use super::scopes::ScopeKind;
use super::tokens::{nesting, text_at};
use crate::{Expr, ExprKind, Span, Stmt, StmtKind, Storage, Type, VariableId};

impl Reader<'_> {
    /// A statement without the directives before it.
    pub fn bare_statement(&mut self, node: Node) -> Stmt {
        let tokens = self.outline.lead(node)..self.outline.range(node).end;
        let span = self.outline.span_between(tokens.clone());
        // What the grammar supplies after a label that ends its block.
        if tokens.is_empty() && text_at(self.outline.tokens, tokens.start.wrapping_sub(1)) == ":" {
            return Stmt { span, kind: StmtKind::Empty };
        }
        let kind = self.nested(STATEMENT_LEVEL, span, |reader| {
            let kind = if is_broken(node) { None } else { reader.statement_kind(node) };
            kind.unwrap_or_else(|| reader.unreadable(&[node], tokens))
        });
        Stmt { span, kind: kind.unwrap_or(StmtKind::Other(Vec::new())) }
    }

    /// Notes the fault, and declares what it can, so that later names are not taken for others.
    fn unreadable(&mut self, nodes: &[Node], tokens: Range<usize>) -> StmtKind {
        let span = self.outline.span_between(tokens.clone());
        let pragmas = &self.pragmas[self.pragmas_within(span)];
        self.settle_broken(&self.outline.tokens[tokens.clone()]);
        let swallows = pragmas.iter().any(|pragma| pragma.directive.is_some());
        self.fault(span, Cause::Syntax, !swallows && self.is_complete(tokens));
        for &node in nodes.iter().filter(|node| node.kind() == "declaration") {
            self.discarded(|reader| reader.declaration(node, None));
        }
        StmtKind::Other(Vec::new())
    }

    /// Whether the tokens are balanced, and end as a statement does.
    fn is_complete(&self, range: Range<usize>) -> bool {
        let tokens = &self.outline.tokens[range];
        tokens.last().is_some_and(|last| matches!(last.text, ";" | "}"))
            && tokens.iter().map(nesting).sum::<isize>() == 0
    }

    /// Whether a function's body runs from its `{` to the matching `}`.
    pub fn is_whole(&self, body: &Stmt) -> bool {
        let index = |offset| self.outline.tokens.partition_point(|token| token.span.start < offset);
        self.is_complete(index(body.span.start)..index(body.span.end))
    }

    /// The statements of a block or a `case`.
    fn sequence(&mut self, nodes: &[Node]) -> Vec<Stmt> {
        let mut statements = Vec::new();
        let mut at = 0;
        while at < nodes.len() {
            let count = if nodes[at].has_error() { self.fragments(&nodes[at..]) } else { 1 };
            if count == 1 {
                self.block_item(nodes[at], &mut statements);
            } else {
                let run = &nodes[at..at + count];
                let tokens = self.outline.lead(run[0])..self.outline.range(run[count - 1]).end;
                let span = self.outline.span_between(tokens.clone());
                let pending = self.directives_before(run[0], &mut statements);
                let read = |reader: &mut Self| Stmt { span, kind: reader.unreadable(run, tokens) };
                statements.push(self.under(pending, read));
            }
            at += count;
        }
        statements
    }

    /// How many nodes the first statement was split into by an error.
    fn fragments(&self, nodes: &[Node]) -> usize {
        let mut depth = 0;
        let last = nodes.iter().position(|&node| {
            let tokens = self.tokens(node);
            depth += tokens.iter().map(nesting).sum::<isize>();
            depth <= 0 && tokens.last().is_some_and(|last| matches!(last.text, ";" | "}"))
        });
        last.map_or(nodes.len(), |last| last + 1)
    }

    fn block_item(&mut self, node: Node, statements: &mut Vec<Stmt>) {
        let pending = self.directives_before(node, statements);
        if node.kind() == "labeled_statement"
            && let Some(inner) = node.named_child(1).filter(|_| !is_broken(node))
            && pending.is_empty()
        {
            // A standalone directive after the label is its statement, and the rest follow it.
            let label = self.span(node);
            let mut rest = Vec::new();
            self.nested(STATEMENT_LEVEL, label, |reader| reader.block_item(inner, &mut rest));
            let mut rest = rest.into_iter();
            statements.extend(rest.next().map(|inner| Stmt {
                span: Span { start: label.start, end: inner.span.end },
                kind: StmtKind::Label(self.word(node).to_owned(), Box::new(inner)),
            }));
            statements.extend(rest);
            return;
        }
        statements.push(self.under(pending, |reader| reader.bare_statement(node)));
        self.end_routine();
    }

    /// The body of an `if`, a loop or their like.
    fn body(&mut self, node: Node) -> Box<Stmt> {
        let pending = self.directives_before_body(node);
        Box::new(self.under(pending, |reader| reader.bare_statement(node)))
    }

    fn body_in(&mut self, node: Node, name: &str) -> Option<Box<Stmt>> {
        Some(self.body(field(node, name)?))
    }

    fn statement_kind(&mut self, node: Node) -> Option<StmtKind> {
        Some(match node.kind() {
            "expression_statement" => match node.named_child(0) {
                Some(expression) => self.expression_statement(expression),
                None if text_at(self.outline.tokens, self.outline.lead(node)).contains("asm") => {
                    StmtKind::Other(Vec::new())
                }
                None => StmtKind::Empty,
            },
            "compound_statement" => self.scoped(ScopeKind::Block, |reader| {
                let mut statements = reader.sequence(&children(node));
                reader.directives_at_end(node, &mut statements);
                StmtKind::Block(statements)
            }),
            "if_statement" | "for_statement" | "for_range_loop" | "while_statement"
            | "switch_statement" => self.scoped(ScopeKind::Block, |reader| reader.control(node))?,
            "do_statement" => StmtKind::DoWhile {
                body: self.body_in(node, "body")?,
                condition: self.condition(node)?,
            },
            "case_statement" => {
                let skipped = usize::from(field(node, "value").is_some());
                StmtKind::Case(self.sequence(children(node).get(skipped..)?))
            }
            "labeled_statement" => {
                StmtKind::Label(self.word(node).to_owned(), self.body(node.named_child(1)?))
            }
            "goto_statement" => StmtKind::Goto(self.word(field(node, "label")?).to_owned()),
            "break_statement" => StmtKind::Break,
            "continue_statement" => StmtKind::Continue,
            "return_statement" => StmtKind::Return(node.named_child(0).map(|n| self.expression(n))),
            "try_statement" => self.try_statement(node)?,
            "throw_statement" | "co_return_statement" | "co_yield_statement" => {
                let operand = node.named_child(0).map(|operand| self.expression(operand));
                let span = self.span(node);
                StmtKind::Other(
                    operand.map(|e| Stmt { span, kind: StmtKind::Expr(e) }).into_iter().collect(),
                )
            }
            _ => StmtKind::Declare(self.declaration(node, None)),
        })
    }

    /// The statements whose heads may declare variables.
    fn control(&mut self, node: Node) -> Option<StmtKind> {
        Some(match node.kind() {
            "if_statement" => StmtKind::If {
                condition: self.condition(node)?,
                then: self.body_in(node, "consequence")?,
                otherwise: match field(node, "alternative") {
                    Some(clause) => Some(self.body(clause.named_child(0)?)),
                    None => None,
                },
            },
            "for_statement" => StmtKind::For {
                init: field(node, "initializer").map(|init| Box::new(self.for_init(init))),
                condition: field(node, "condition").map(|condition| self.expression(condition)),
                step: field(node, "update").map(|step| self.expression(step)),
                body: self.body_in(node, "body")?,
            },
            "for_range_loop" => {
                let range = self.after_init(node, field(node, "right")?);
                let specifiers = self.specifiers(node);
                let declarator =
                    self.declarator(field(node, "declarator"), specifiers.base.clone());
                let mut declared = declarator.declared;
                if let Type::Array(element, _) = self.type_of(&range)
                    && specifiers.is_deduced()
                    && declarator.name?.kind() == "identifier"
                {
                    declared.ty = *element;
                }
                let variables =
                    self.declare_names(declarator.name?, &declared, &specifiers, Storage::Local);
                StmtKind::ForEach { variables, range, body: self.body_in(node, "body")? }
            }
            "while_statement" => StmtKind::While {
                condition: self.condition(node)?,
                body: self.body_in(node, "body")?,
            },
            _ => {
                StmtKind::Switch { value: self.condition(node)?, body: self.body_in(node, "body")? }
            }
        })
    }

    fn for_init(&mut self, node: Node) -> Stmt {
        if node.kind() == "declaration" {
            return self.bare_statement(node);
        }
        let with_semicolon = self.outline.tokens.len().min(self.outline.range(node).end + 1);
        let span = self.outline.span_between(self.outline.lead(node)..with_semicolon);
        Stmt { span, kind: self.expression_statement(node) }
    }

    fn expression_statement(&mut self, expression: Node) -> StmtKind {
        self.settle_statement(expression);
        StmtKind::Expr(self.expression(expression))
    }

    fn condition(&mut self, statement: Node) -> Option<Expr> {
        let clause = field(statement, "condition")?;
        Some(match clause.kind() {
            "condition_clause" => self.after_init(clause, field(clause, "value")?),
            _ => self.expression(clause),
        })
    }

    /// The value in C++'s `(init; value)`, either of which may be a declaration.
    fn after_init(&mut self, head: Node, value: Node) -> Expr {
        let init = field(head, "initializer").and_then(|init| init.named_child(0));
        if init.is_none() && value.kind() != "declaration" {
            return self.expression(value);
        }
        let mut parts = Vec::new();
        for node in init.into_iter().chain([value]) {
            match node.kind() {
                "expression_statement" => parts.extend(self.expressions_in(node)),
                "declaration" | "type_definition" | "alias_declaration" => {
                    for (id, initial) in self.declaration(node, None) {
                        parts.extend(initial.map(|initial| self.initialisation(id, initial)));
                    }
                }
                _ => parts.push(self.expression(node)),
            }
        }
        let span =
            Span { start: self.span(init.unwrap_or(value)).start, end: self.span(value).end };
        Expr { span, kind: ExprKind::Other(parts) }
    }

    /// A declaration where the tree has room only for an expression.
    pub fn initialisation(&self, id: VariableId, value: Expr) -> Expr {
        let target = Expr { span: self.variables[id.0].span, kind: ExprKind::Variable(id) };
        let span = Span { start: target.span.start, end: value.span.end };
        Expr {
            span,
            kind: ExprKind::Assign { op: None, target: target.into(), value: value.into() },
        }
    }

    fn try_statement(&mut self, node: Node) -> Option<StmtKind> {
        let mut blocks = vec![self.bare_statement(field(node, "body")?)];
        for handler in children(node).into_iter().filter(|child| child.kind() == "catch_clause") {
            let body = field(handler, "body")?;
            blocks.push(self.scoped(ScopeKind::Block, |reader| {
                reader.parameters(field(handler, "parameters"));
                reader.bare_statement(body)
            }));
        }
        Some(StmtKind::Other(blocks))
    }
}

/// Whether a statement has an error of its own, rather than in a statement within it.
fn is_broken(statement: Node) -> bool {
    let mut suspects = vec![statement];
    while let Some(node) = suspects.pop() {
        if !node.has_error() {
            continue;
        }
        if node.is_error() || node.is_missing() || node.child_count() == 0 {
            return true;
        }
        let is_list = matches!(node.kind(), "compound_statement" | "case_statement");
        for child in node.children(&mut node.walk()) {
            let is_statement =
                child.kind().ends_with("_statement") || child.kind() == "for_range_loop";
            let is_item = is_list && child.is_named() && Some(child) != field(node, "value");
            if !is_statement && !is_item {
                suspects.push(child);
            }
        }
    }
    false
}
