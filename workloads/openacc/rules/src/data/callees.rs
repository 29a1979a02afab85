//! Finds what a call runs.

use std::collections::{HashMap, HashSet};

use skerry_openacc_source::{
    Calls, Directive, DirectiveKind, Expr, ExprKind, Function, Region, Unit, unqualified,
};

#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Defined(&'a Function),
    /// The user's, with a prototype here and its body in another unit.
    Declared(&'a str),
    /// From a system header, so it touches only what it is handed.
    System(&'a str),
    /// A pointer to a function, a method, or one of several overloads.
    Unknown,
}

pub(crate) struct Callees<'a> {
    pub defined: Calls<'a>,
    /// The names that the user's own text follows with `(` outside any function.
    declared: HashSet<&'a [u8]>,
    /// The names that a `routine` directive applies to.
    routines: HashMap<&'a [u8], &'a Directive>,
}

impl<'a> Callees<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut routines = HashMap::new();
        for directive in super::directives(unit) {
            match &directive.kind {
                DirectiveKind::Routine(Some(name)) => {
                    routines.insert(unqualified(name).as_bytes(), directive);
                }
                DirectiveKind::Routine(None) => {
                    let lines = unit.text[directive.span.end..].split(|byte| *byte == b'\n');
                    let code = lines.filter(|line| !line.trim_ascii_start().starts_with(b"#"));
                    let mut names = code.flat_map(called_names);
                    let name = names.find(|name| !name.starts_with(b"__"));
                    routines.extend(name.map(|name| (name, directive)));
                }
                _ => {}
            }
        }
        Self { defined: Calls::new(unit), declared: prototypes(unit), routines }
    }

    pub fn of(&self, callee: &'a Expr) -> Callee<'a> {
        let (name, method) = match &callee.kind {
            ExprKind::Name(name) if name.starts_with("std::") => return Callee::System(&name[5..]),
            ExprKind::Name(name) => (unqualified(name), false),
            ExprKind::Member { name, .. } => (name.as_str(), true),
            _ => return Callee::Unknown,
        };
        let declared = self.declared.contains(name.as_bytes());
        match self.defined.named(name) {
            [function] if !method && !function.method => Callee::Defined(function),
            [_, ..] => Callee::Unknown,
            [] if method => Callee::Unknown,
            [] if declared && !name.starts_with("acc_") => Callee::Declared(name),
            [] => Callee::System(name),
        }
    }

    /// The `routine` directive that stands before a callee or its prototype, or names it.
    pub fn routine(&self, callee: Callee<'a>) -> Option<&'a Directive> {
        let named = |name: &str| self.routines.get(name.as_bytes()).copied();
        match callee {
            Callee::Defined(function) => {
                function.routine.as_ref().or_else(|| named(&function.name))
            }
            Callee::Declared(name) => named(name),
            Callee::System(_) | Callee::Unknown => None,
        }
    }

    /// Those with a `routine` directive, and those that device code calls, which OpenACC 3.3 gives
    /// an implicit one.
    pub fn device_functions(&self, unit: &'a Unit, regions: &[Region<'a>]) -> Vec<&'a Function> {
        let marked = unit.functions.iter().filter(|it| self.routine(Callee::Defined(it)).is_some());
        let called = regions.iter().flat_map(|region| self.defined.called_in(region.body));
        self.defined.reached_from(marked.chain(called))
    }
}

/// The tree holds no prototypes, so they are read from the text.
fn prototypes(unit: &Unit) -> HashSet<&[u8]> {
    let mut names = HashSet::new();
    let mut bodies = unit.functions.iter().map(|function| function.body.span).peekable();
    let (mut offset, mut system) = (0, false);
    for line in unit.text.split(|byte| *byte == b'\n') {
        let (start, end) = (offset, offset + line.len());
        offset = end + 1;
        if line.starts_with(b"# ") {
            let flags = line.rsplit(|byte| *byte == b'"').next().unwrap_or_default();
            system = flags.contains(&b'3');
        } else if !system && !line.starts_with(b"#") {
            while bodies.next_if(|body| body.end <= start).is_some() {}
            let outside = bodies.peek().map_or(end, |body| body.start.clamp(start, end));
            let parts = line[..outside - start].split(|byte| *byte == b';');
            let heads = parts.filter_map(|part| part.split(|byte| *byte == b'=').next());
            names.extend(heads.flat_map(called_names));
        }
    }
    names
}

/// Each name that `(` follows.
fn called_names(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split_inclusive(|byte| *byte == b'(').filter_map(|piece| {
        let before = piece.strip_suffix(b"(")?.trim_ascii_end();
        let name = before.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next();
        name.filter(|name| !name.is_empty())
    })
}
