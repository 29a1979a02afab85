//! Puts each pragma in its place: around its statement, in its block, or in a gap.

use std::mem;
use std::ops::Range;

use tree_sitter::Node;

use super::reader::{Reader, STATEMENT_LEVEL};
use super::routines::Routine;
use crate::{Directive, DirectiveKind, GapKind, Span, Stmt, StmtKind};

const UNPLACED: &str = "this directive was not checked, as it is not between statements or \
    declarations that could be parsed";

/// A pragma that belongs to the statement after it.
pub(super) struct Pending {
    start: usize,
    /// Nothing for a pragma that is not OpenACC's.
    construct: Option<Directive>,
}

impl Reader<'_> {
    /// The indices of the pragmas in a span.
    pub fn pragmas_within(&self, span: Span) -> Range<usize> {
        let index = |offset| self.pragmas.partition_point(|pragma| pragma.span.start < offset);
        index(span.start)..index(span.end)
    }

    /// Reads the pragmas that stand directly before any of these tokens.
    fn take(&mut self, tokens: Range<usize>) -> Vec<Pending> {
        let tokens = self.first_token + tokens.start..self.first_token + tokens.end;
        let pragmas = self.pragmas;
        let first = pragmas.partition_point(|pragma| pragma.before < tokens.start);
        let mut taken = Vec::new();
        for (index, pragma) in pragmas.iter().enumerate().skip(first) {
            if pragma.before >= tokens.end || self.discarding {
                break;
            }
            if !mem::replace(&mut self.placed[index], true) {
                let words = pragma.directive.as_deref();
                let construct = words.and_then(|words| self.directive(pragma.span, words));
                if words.is_none() || construct.is_some() {
                    taken.push(Pending { start: pragma.span.start, construct });
                }
            }
        }
        taken
    }

    fn take_before(&mut self, node: Node) -> Vec<Pending> {
        let lead = self.outline.lead(node);
        self.take(lead..lead + 1)
    }

    /// Reads the directives before a declaration outside any function. Unless the code around
    /// them is sound, they may be in a function that was not recognised.
    pub fn outer_directives(&mut self, tokens: Range<usize>, is_sound: bool) {
        for directive in self.take(tokens).into_iter().filter_map(|pending| pending.construct) {
            if matches!(directive.kind, DirectiveKind::Declare | DirectiveKind::Routine(_)) {
                self.note_routine(&directive);
                self.directives.push(directive);
            } else if is_sound {
                self.refuse(&directive, "must be inside a function");
            } else {
                self.gap(directive.span, GapKind::Unread, UNPLACED.to_owned());
            }
        }
    }

    fn note_routine(&mut self, directive: &Directive) {
        match directive.kind {
            DirectiveKind::Routine(None) => self.next_routine = Some(directive.clone()),
            DirectiveKind::Routine(Some(_)) => {
                self.routines.push(Routine::Named(self.scopes.current, directive.clone()));
            }
            _ => {}
        }
    }

    /// Reports a `routine` directive that the declaration just read did not take.
    pub fn end_routine(&mut self) {
        if let Some(directive) = self.next_routine.take() {
            let reason = "no function was found after this `routine` directive; \
                put it directly before one, or write `routine(name)`";
            self.gap(directive.span, GapKind::Unread, reason.to_owned());
        }
    }

    fn refuse(&mut self, directive: &Directive, fault: &str) {
        self.gap(directive.span, GapKind::Invalid, format!("`{}` {fault}", directive.name()));
    }

    /// Adds the standalone directives before a statement to its block, and returns the rest.
    pub fn directives_before(&mut self, node: Node, block: &mut Vec<Stmt>) -> Vec<Pending> {
        let taken = self.take_before(node);
        let mut pending = self.split_standalone(taken, block);
        match node.kind() {
            "case_statement" => {
                self.refuse_all(&mut pending, "needs a statement, not a label, after it")
            }
            "declaration" | "type_definition" if !self.cxx => {
                self.refuse_all(&mut pending, "needs a statement, not a declaration, after it");
            }
            _ => {}
        }
        pending
    }

    pub fn directives_at_end(&mut self, node: Node, block: &mut Vec<Stmt>) {
        let end = self.outline.range(node).end;
        let taken = self.take(end.saturating_sub(1)..end);
        let mut pending = self.split_standalone(taken, block);
        self.refuse_all(&mut pending, "needs a statement after it");
        self.end_routine();
    }

    /// The pragmas before the body of an `if` or a loop, where no standalone directive may be.
    pub fn directives_before_body(&mut self, node: Node) -> Vec<Pending> {
        let mut pending = self.take_before(node);
        for item in &mut pending {
            match item.construct.take_if(|directive| !is_construct(directive)) {
                Some(directive) if directive.kind == DirectiveKind::Cache => {
                    let reason =
                        "`cache` was not checked, as the body that it starts has no braces";
                    self.gap(directive.span, GapKind::Unread, reason.to_owned());
                }
                Some(directive) => self.refuse(
                    &directive,
                    "cannot stand in place of the statement after `if`, `else` or a loop; \
                    put braces around that body",
                ),
                None => {}
            }
        }
        pending
    }

    fn refuse_all(&mut self, pending: &mut Vec<Pending>, fault: &str) {
        for directive in pending.drain(..).filter_map(|pending| pending.construct) {
            self.refuse(&directive, fault);
        }
    }

    fn split_standalone(&mut self, taken: Vec<Pending>, block: &mut Vec<Stmt>) -> Vec<Pending> {
        let mut pending: Vec<Pending> = Vec::new();
        let mut after_construct = false;
        for mut item in taken {
            let Some(directive) = item.construct.take_if(|directive| !is_construct(directive))
            else {
                after_construct |= item.construct.is_some();
                pending.push(item);
                continue;
            };
            if after_construct {
                self.refuse(&directive, "cannot stand between a construct and its statement");
                continue;
            }
            pending.clear();
            self.note_routine(&directive);
            let span = directive.span;
            let statement =
                Stmt { span, kind: StmtKind::Acc { directive: directive.into(), body: None } };
            match block.last_mut() {
                Some(Stmt { span: case, kind: StmtKind::Case(statements) }) => {
                    case.end = span.end;
                    statements.push(statement);
                }
                _ => block.push(statement),
            }
        }
        pending
    }

    /// Reads a statement, and wraps it in its constructs.
    pub fn under(&mut self, pending: Vec<Pending>, read: impl FnOnce(&mut Self) -> Stmt) -> Stmt {
        let Some(first) = pending.first() else { return read(self) };
        let place = Span { start: first.start, end: first.start };
        let constructs = || pending.iter().filter_map(|pending| pending.construct.as_ref());
        let on_device = self.on_device
            || constructs()
                .any(|d| !matches!(d.kind, DirectiveKind::Data | DirectiveKind::HostData));
        let outer = mem::replace(&mut self.on_device, on_device);
        let statement = self.nested(constructs().count() * STATEMENT_LEVEL, place, read);
        self.on_device = outer;
        let Some(statement) = statement else { return Stmt { span: place, kind: StmtKind::Empty } };
        pending.into_iter().rev().fold(statement, |statement, Pending { start, construct }| {
            let span = Span { start, end: statement.span.end.max(start) };
            let kind = match construct {
                Some(directive) => {
                    StmtKind::Acc { directive: directive.into(), body: Some(statement.into()) }
                }
                None => statement.kind,
            };
            Stmt { span, kind }
        })
    }

    pub fn report_unplaced(&mut self) {
        for (index, pragma) in self.pragmas.iter().enumerate() {
            if pragma.directive.is_some() && !self.placed[index] {
                self.gap(pragma.span, GapKind::Unread, UNPLACED.to_owned());
            }
        }
    }
}

fn is_construct(directive: &Directive) -> bool {
    matches!(
        directive.kind,
        DirectiveKind::Compute(_)
            | DirectiveKind::Combined(_)
            | DirectiveKind::Loop
            | DirectiveKind::Data
            | DirectiveKind::HostData
            | DirectiveKind::Atomic(_)
    )
}
