//! Instruments each kind of directive, or hands it to the module that does.

use skerry_openacc_source::{ClauseKind, Directive, DirectiveKind, Language, Stmt};

use super::clauses::Extras;
use super::shape::Shape;
use super::splice::{Wrap, quoted, site};
use super::{Instrumenter, atomic};

impl Instrumenter<'_> {
    pub(super) fn directive(
        &mut self,
        statement: &Stmt,
        directive: &Directive,
        body: Option<&Stmt>,
    ) {
        let mut wrap = Wrap::default();
        if let Some(region) = self.regions.get(&statement.span.start) {
            self.owned = self.compute(&mut wrap, region);
            self.region = Some((region.compute, statement.span));
            self.around(statement.span, wrap, |this| match directive.is_loop() {
                true => this.directed_loop(statement, directive, region.body),
                false => this.statement(region.body),
            });
            self.region = None;
            return self.owned.clear();
        }
        let kind = match (&directive.kind, body) {
            (DirectiveKind::Loop | DirectiveKind::Combined(_), Some(body)) => {
                return self.directed_loop(statement, directive, body);
            }
            (DirectiveKind::Atomic(kind), Some(body)) => {
                wrap = atomic::wrap(self.unit, *kind, body);
                None
            }
            // A device runs none of the rest.
            _ if self.region.is_some() => None,
            (DirectiveKind::HostData, _) => {
                self.host_data(&mut wrap, directive);
                None
            }
            (DirectiveKind::Set, _) => {
                self.set(&mut wrap, directive);
                None
            }
            (DirectiveKind::Data | DirectiveKind::Declare, _) => Some("SKERRY_DATA"),
            (DirectiveKind::EnterData, _) => Some("SKERRY_ENTER"),
            (DirectiveKind::ExitData, _) => Some("SKERRY_EXIT"),
            (DirectiveKind::Update, _) => Some("SKERRY_UPDATE"),
            (DirectiveKind::Wait, _) => Some("SKERRY_WAIT"),
            _ => None,
        };
        if let Some(kind) = kind {
            // A `declare` lasts as long as the block that it stands in.
            if directive.kind != DirectiveKind::Declare {
                wrap.block();
            }
            let handle = self.fresh_name();
            self.begin(&mut wrap, directive, &handle, kind, Extras::default());
        }
        match body {
            Some(body) => self.around(statement.span, wrap, |this| this.statement(body)),
            None => self.splices.insert(statement.span.start, wrap.before + &wrap.after),
        }
    }

    /// A `declare` outside any function maps its variables before `main` starts.
    pub(super) fn declare_globals(&mut self, directive: &Directive) {
        let (mut wrap, function, handle) = (Wrap::default(), self.fresh_name(), self.fresh_name());
        wrap.line(format!("__attribute__((__constructor__)) static void {function}(void)"));
        wrap.block();
        self.begin(&mut wrap, directive, &handle, "SKERRY_DECLARE", Extras::default());
        // An array's size may come with a later definition, but C++ may be inside a namespace.
        let offset = match self.unit.language {
            Language::C => self.unit.text.len(),
            Language::Cxx => directive.span.start,
        };
        self.splices.insert(offset, wrap.before + &wrap.after);
    }

    fn host_data(&mut self, wrap: &mut Wrap, directive: &Directive) {
        let optional = directive.has(|kind| matches!(kind, ClauseKind::IfPresent));
        let flags = if optional { "SKERRY_IF_PRESENT" } else { "0" };
        let (condition, site) = (self.condition(directive), site(self.unit, directive.span));
        let mut declarations = Vec::new();
        wrap.block();
        for (_, item) in directive.data_items() {
            let name = self.unit.code(item.base.span);
            let shape = self.variable_of(item).map(Shape::of);
            if !matches!(shape, Some(Shape::Pointer | Shape::Array | Shape::Unknown)) {
                self.not_checked(item.span, format!("the run leaves `{name}` at its host address"));
                continue;
            }
            let held = self.fresh_name();
            wrap.line(format!(
                "__typeof__({name} + 0) {held} = {condition} ? (__typeof__({name} + 0))\
                 skerry_use_device({site}, {}, {name}, {flags}) : {name};",
                quoted(&name)
            ));
            declarations.push(format!("__typeof__({held}) {name} = {held};"));
        }
        wrap.block();
        wrap.line(declarations.join("\n"));
    }

    fn set(&self, wrap: &mut Wrap, directive: &Directive) {
        wrap.line(format!("if {}", self.condition(directive)));
        wrap.block();
        for clause in &directive.clauses {
            match &clause.kind {
                ClauseKind::DefaultAsync(queue) => {
                    wrap.line(format!("skerry_default_queue({});", self.unit.code(queue.span)));
                }
                ClauseKind::DeviceType(types) => {
                    let host = types.iter().any(|name| name == "host" || name == "multicore");
                    wrap.line(format!("skerry_use_host({});", u8::from(host)));
                }
                _ => {}
            }
        }
    }

    /// That of its `if` clause, in parentheses.
    fn condition(&self, directive: &Directive) -> String {
        let given = directive.clauses.iter().find_map(|clause| match &clause.kind {
            ClauseKind::If(condition) => Some(self.unit.code(condition.span)),
            _ => None,
        });
        format!("({})", given.as_deref().unwrap_or("1"))
    }
}
