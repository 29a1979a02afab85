//! Finds what a call runs.

use std::collections::{BTreeMap, HashMap, HashSet};

use skerry_openacc_source::{
    Directive, DirectiveKind, Expr, ExprKind, Function, Region, Stmt, Unit,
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
    defined: HashMap<&'a str, Vec<&'a Function>>,
    /// The names that the user's own text follows with `(` outside any function.
    declared: HashSet<&'a [u8]>,
    /// The names that a `routine` directive applies to.
    routines: HashMap<&'a [u8], &'a Directive>,
}

impl<'a> Callees<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut defined = HashMap::<_, Vec<_>>::new();
        for function in &unit.functions {
            defined.entry(function.name.as_str()).or_default().push(function);
        }
        let mut routines = HashMap::new();
        for directive in super::directives(unit) {
            match &directive.kind {
                DirectiveKind::Routine(Some(name)) => {
                    routines.insert(last_part(name).as_bytes(), directive);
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
        Self { defined, declared: prototypes(unit), routines }
    }

    pub fn of(&self, callee: &'a Expr) -> Callee<'a> {
        let (name, method) = match &callee.kind {
            ExprKind::Name(name) if name.starts_with("std::") => return Callee::System(&name[5..]),
            ExprKind::Name(name) => (last_part(name), false),
            ExprKind::Member { name, .. } => (name.as_str(), true),
            _ => return Callee::Unknown,
        };
        let declared = self.declared.contains(name.as_bytes());
        match self.defined.get(name).map(Vec::as_slice) {
            Some([function]) if !method && !function.method => Callee::Defined(function),
            Some(_) => Callee::Unknown,
            None if method => Callee::Unknown,
            None if declared && !name.starts_with("acc_") => Callee::Declared(name),
            None => Callee::System(name),
        }
    }

    /// The functions of this unit that a statement may call itself, going by their names.
    pub fn called_in(&self, statement: &'a Stmt) -> Vec<&'a Function> {
        let mut called = Vec::new();
        statement.walk_expressions(&mut |expression| {
            if let ExprKind::Call { callee, .. } = &expression.kind
                && let ExprKind::Name(name) | ExprKind::Member { name, .. } = &callee.kind
            {
                called.extend(self.defined.get(last_part(name)).into_iter().flatten());
            }
        });
        called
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
        let called = regions.iter().flat_map(|region| self.called_in(region.body));
        let mut pending: Vec<_> = marked.chain(called).collect();
        let mut found = BTreeMap::new();
        while let Some(function) = pending.pop() {
            if found.insert(function.span, function).is_none() {
                pending.extend(self.called_in(&function.body));
            }
        }
        found.into_values().collect()
    }
}

/// The `f` of `space::f<int>`.
fn last_part(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name).trim()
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
