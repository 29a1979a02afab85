//! Finds the `routine` directive of each function, once the whole file is read.

use std::mem;

use foldhash::HashMap;

use super::reader::Reader;
use super::scopes::{ScopeId, Symbol};
use super::tokens::Path;
use crate::{Directive, DirectiveKind, Function, GapKind, Span};

/// What the declarations of one function share. Overloads differ only if their parameters do in
/// number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FunctionKey<'a> {
    pub owner: ScopeId,
    pub name: &'a str,
    pub parameters: usize,
}

pub(super) struct Definition<'a> {
    pub function: Function,
    /// A lambda has none.
    pub key: Option<FunctionKey<'a>>,
    pub has_directives: bool,
    /// The parts of it that could not be read.
    pub unread: Vec<Span>,
}

pub(super) enum Routine<'a> {
    Before(FunctionKey<'a>, Directive),
    /// With the scope in which the name is to be looked up.
    Named(ScopeId, Directive),
}

impl Reader<'_> {
    /// The functions in the order of the text, each with its `routine` directive.
    pub fn take_functions(&mut self) -> Vec<Function> {
        let routines = mem::take(&mut self.routines);
        let (mut before, mut named) = (HashMap::default(), HashMap::default());
        for routine in &routines {
            match routine {
                Routine::Before(key, directive) => drop(before.insert(*key, directive)),
                Routine::Named(scope, directive) => {
                    named.extend(self.named_by(*scope, directive).map(|key| (key, directive)));
                }
            }
        }
        let mut functions = Vec::new();
        for definition in mem::take(&mut self.definitions) {
            let Definition { mut function, key, has_directives, unread } = definition;
            if let (None, Some(key)) = (&function.routine, key) {
                let found = before.get(&key).or_else(|| named.get(&(key.owner, key.name)));
                function.routine = found.map(|&directive| directive.clone());
            }
            if has_directives || function.routine.is_some() {
                for span in unread {
                    let reason = "this code could not be parsed, so what it does was not checked";
                    self.gap(span, GapKind::Unread, reason.to_owned());
                }
            }
            functions.push(function);
        }
        functions.sort_by_key(|function| function.span.start);
        functions
    }

    /// The scope and the name of the user's function in `routine(name)`.
    fn named_by<'d>(
        &mut self,
        scope: ScopeId,
        directive: &'d Directive,
    ) -> Option<(ScopeId, &'d str)> {
        let DirectiveKind::Routine(Some(name)) = &directive.kind else { return None };
        let names = name.split("::").filter(|name| !name.is_empty()).collect();
        let path = Path { rooted: name.starts_with("::"), names, ..Path::default() };
        self.scopes.current = scope;
        match self.scopes.resolve(&path) {
            Some(&Symbol::Function(owner)) => return Some((owner, path.last())),
            None if !name.contains("operator") && !self.headers.mention(path.last()) => {
                let reason = format!("no declaration of `{name}` in `routine` was found");
                self.gap(directive.span, GapKind::Unread, reason);
            }
            _ => {}
        }
        None
    }
}
