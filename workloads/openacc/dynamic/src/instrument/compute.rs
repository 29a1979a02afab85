//! Instruments a compute construct: its implicit data, its own copies, and its launch.

use std::collections::HashSet;

use skerry_openacc_source::{
    Attribute, ClauseKind, Compute, DataAction, Directive, ExprKind, Language, Region,
    RegionVariable, Storage, Type, Usage, Variable, VariableId,
};

use super::clauses::{COPY, COPY_IN, Extras, object_item};
use super::copies::Copies;
use super::shape::{Shape, has_size};
use super::splice::{Wrap, quoted};
use super::stores::stored_through;
use super::{Instrumenter, Own};

/// What is being gathered for one region.
struct Launch<'a> {
    region: &'a Region<'a>,
    handle: String,
    extras: Extras,
    copies: Copies,
    written: HashSet<VariableId>,
    stored: Option<HashSet<VariableId>>,
}

impl Launch<'_> {
    fn map(&mut self, object: &str, variable: Option<&Variable>, flags: &str) {
        let required = flags == "SKERRY_REQUIRE";
        let clause = if required { "default(present)" } else { "copy" };
        let flags = format!("SKERRY_IMPLICIT | ({flags})");
        self.extras.calls.push(object_item(&self.handle, clause, &flags, object, variable));
    }

    /// Copies an aggregate, and makes anything else firstprivate where it is.
    fn map_by_type(&mut self, variable: &Variable) {
        let (name, aggregate) = (&variable.name, self.aggregate_flags());
        let scalar = format!("SKERRY_BY_VALUE | SKERRY_TEMPORARY | {COPY_IN}");
        self.map(
            name,
            Some(variable),
            &format!("SKERRY_IS_AGGREGATE({name}) ? {aggregate} : {scalar}"),
        );
    }

    fn aggregate_flags(&self) -> &'static str {
        match self.region.default_clause() {
            Some(ClauseKind::DefaultPresent) => "SKERRY_REQUIRE",
            _ => COPY,
        }
    }

    fn name(&mut self, id: VariableId, variable: &Variable) {
        let name = &variable.name;
        let place = match Shape::of(variable) {
            Shape::Number | Shape::Unknown => return,
            Shape::Array | Shape::Record if has_size(variable) => {
                format!("&{name}, sizeof({name})")
            }
            _ => format!("(skerry_address){name}, 0"),
        };
        let read_only = u8::from(self.stored.as_ref().is_some_and(|stored| !stored.contains(&id)));
        let (handle, name) = (&self.handle, quoted(name));
        let call = format!("skerry_name({handle}, {name}, {place}, {read_only});");
        self.extras.calls.push(call);
    }
}

impl Instrumenter<'_> {
    /// Returns what each variable with a copy is inside the region.
    pub(super) fn compute(&mut self, wrap: &mut Wrap, region: &Region) -> Vec<(VariableId, Own)> {
        let directive = region.directive;
        let changes = region.body.mentions().into_iter().filter(|it| self.may_write(it.usage));
        let mut launch = Launch {
            region,
            written: changes.map(|mention| mention.variable).collect(),
            stored: stored_through(self.unit, region),
            handle: self.fresh_name(),
            extras: Extras::default(),
            copies: Copies::default(),
        };
        if region.is_probe() {
            launch.extras.flags.push("SKERRY_PROBE");
        }
        if launch.aggregate_flags() != COPY {
            launch.extras.flags.push("SKERRY_DEFAULT_PRESENT");
        }
        for item in directive.first_privates() {
            self.first_private(&mut launch.copies, item);
        }
        // On a combined construct, `private` is the loop's.
        for item in directive.privates().filter(|_| !directive.is_loop()) {
            self.private(&mut launch.copies, item, region.body, false);
        }
        let mut reductions = Copies::default();
        for (_, item) in directive.reductions() {
            self.reduction(&mut reductions, item);
            let plain =
                item.ranges.is_empty() && item.base.variable().is_some_and(|id| self.is_plain(id));
            if !plain || directive.is_async() {
                let flags = format!("SKERRY_IMPLICIT | {COPY}");
                launch.extras.calls.push(self.item(&launch.handle, "reduction", &flags, item));
            }
        }
        for variable in &region.variables {
            self.variable(&mut launch, variable);
        }
        if self.uses_this(region) {
            launch.map("*this", None, launch.aggregate_flags());
        }
        // A pointer may lead into one of the function's own arrays.
        let mut hidden = HashSet::new();
        for &id in self.in_sight.iter().rev().filter(|_| !self.in_lambda) {
            let variable = &self.unit[id];
            let array = hidden.insert(&variable.name) && Shape::of(variable) == Shape::Array;
            if array && variable.storage == Storage::Local && region.variable(id).is_none() {
                launch.name(id, variable);
            }
        }

        let kind = match region.compute {
            Compute::Parallel => "SKERRY_PARALLEL",
            Compute::Kernels => "SKERRY_KERNELS",
            Compute::Serial => "SKERRY_SERIAL",
        };
        let Launch { handle, extras, mut copies, .. } = launch;
        wrap.block();
        self.begin(wrap, directive, &handle, kind, extras);
        copies.declare(wrap);
        wrap.line(format!("skerry_launch({handle}, __builtin_dwarf_cfa());"));
        copies.check(wrap, "SKERRY_REGION");
        if directive.reductions().next().is_some() {
            reductions.declare(wrap);
            reductions.check(wrap, "SKERRY_REGION");
        }
        copies.owned.append(&mut reductions.owned);
        copies.owned
    }

    fn variable(&mut self, launch: &mut Launch, named: &RegionVariable) {
        let (id, variable) = (named.id, &self.unit[named.id]);
        let (name, shape) = (&variable.name, Shape::of(variable));
        let action = match named.attribute {
            Attribute::Private | Attribute::FirstPrivate | Attribute::LoopIndex => return,
            Attribute::Reduction(_) if shape != Shape::Pointer => return,
            Attribute::Clause(action) => Some(action),
            _ => None,
        };
        launch.name(id, variable);
        if variable.storage == Storage::Member {
            return;
        }
        match (shape, action) {
            (Shape::Pointer, _) if self.maps_pointer_itself(named) => {}
            // Such a name cannot be declared again.
            _ if name.contains("::") => {
                if action.is_none() && named.attribute == Attribute::ImplicitCopy {
                    launch.map(name, Some(variable), &format!("SKERRY_TEMPORARY | {COPY}"));
                } else if shape.is_aggregate() || !self.is_compile_time(variable) {
                    launch.map_by_type(variable);
                }
            }
            (Shape::Pointer, _) => self.first_private_scalar(launch, id),
            (_, Some(DataAction::NoCreate | DataAction::Link)) => {}
            (Shape::Unknown, Some(_))
                if named.clause.is_some_and(|item| !item.ranges.is_empty()) =>
            {
                self.unknown(launch, id);
            }
            (_, Some(_)) if names_whole(launch.region.directive, id) => {}
            // It takes effect where the clause names only a member, or stands under a false `if`.
            (_, Some(_)) => launch.map(name, Some(variable), COPY),
            (Shape::Array | Shape::Record, None) => {
                launch.map(name, Some(variable), launch.aggregate_flags());
            }
            (Shape::Number, None) if named.attribute == Attribute::ImplicitFirstPrivate => {
                self.first_private_scalar(launch, id);
            }
            (Shape::Unknown, None)
                if !launch.written.contains(&id)
                    || named.attribute == Attribute::ImplicitFirstPrivate =>
            {
                self.unknown(launch, id);
            }
            (Shape::Number | Shape::Unknown, None) => self.copied_scalar(launch, id),
        }
    }

    /// Whether a clause moves the pointer's own value, rather than what it points to.
    fn maps_pointer_itself(&self, named: &RegionVariable) -> bool {
        use DataAction::{Copy, CopyIn, CopyOut, Create, DeviceResident};
        matches!(
            named.attribute,
            Attribute::Clause(Copy | CopyIn | CopyOut | Create | DeviceResident)
        ) && named
            .clause
            .is_some_and(|item| item.ranges.is_empty() && item.base.variable().is_some())
            && self.declared_size(&self.unit[named.id]).is_none()
    }

    /// A constant may stand where the language wants one, so it must not be declared again.
    fn is_compile_time(&self, variable: &Variable) -> bool {
        let mut computed = variable.storage == Storage::Extern || variable.reference;
        if let Some(initial) = &variable.initial {
            initial.walk(&mut |part| computed |= matches!(part.kind, ExprKind::Call { .. }));
        }
        variable.constant
            && !(computed && !matches!(variable.ty, Type::Integer { .. }) || variable.reference)
    }

    fn first_private_scalar(&mut self, launch: &mut Launch, id: VariableId) {
        let written = launch.written.contains(&id);
        if self.is_compile_time(&self.unit[id]) || (!written && self.is_plain(id)) {
            return;
        }
        launch.copies.owned.push((id, Own::Temporary));
        if self.is_plain(id) || launch.region.body.exposes(id) {
            self.copy_value(&mut launch.copies, id);
        } else {
            launch.copies.hide(&self.unit[id].name);
        }
    }

    /// The compiler decides: an aggregate is copied, and a scalar is firstprivate.
    fn unknown(&mut self, launch: &mut Launch, id: VariableId) {
        let variable = &self.unit[id];
        // C has no reference, with which to declare it again only if it is a scalar.
        if self.unit.language == Language::C {
            return launch.map_by_type(variable);
        }
        let name = &variable.name;
        let flags = format!("SKERRY_IS_AGGREGATE({name}) ? {} : 0", launch.aggregate_flags());
        launch.map(name, Some(variable), &flags);
        if !self.is_compile_time(variable) {
            self.copy_if_scalar(&mut launch.copies, id);
            launch.copies.owned.push((id, Own::Temporary));
        }
    }

    /// A scalar of a `kernels` region, or of an outermost loop's reduction.
    fn copied_scalar(&mut self, launch: &mut Launch, id: VariableId) {
        let (variable, region) = (&self.unit[id], launch.region);
        let written = launch.written.contains(&id);
        let carried = written && region.body.exposes(id);
        let mut index = false;
        region.body.walk(&mut |statement| index |= statement.index() == Some(id));
        if self.is_plain(id) && !(carried && region.directive.is_async()) {
            // Nothing can have mapped it, so copying it in and out is the same as using it.
            launch.copies.owned.push((id, Own::Temporary));
        } else if index && !carried {
            launch.copies.hide(&variable.name);
        } else if !self.is_compile_time(variable) {
            let flags = format!("SKERRY_TEMPORARY | {}", if written { COPY } else { COPY_IN });
            launch.map(&variable.name, Some(variable), &flags);
        }
    }

    fn uses_this(&self, region: &Region) -> bool {
        let mut uses = region.variables.iter().any(|named| {
            self.unit[named.id].storage == Storage::Member
                && !matches!(named.attribute, Attribute::Private | Attribute::FirstPrivate)
        });
        region.body.walk_expressions(&mut |expression| match &expression.kind {
            ExprKind::This => uses = true,
            ExprKind::Name(name) => {
                uses |= self.unit.functions.iter().any(|it| it.method && it.name == *name);
            }
            _ => {}
        });
        uses && region.function.method
    }

    pub(super) fn may_write(&self, usage: Usage) -> bool {
        let by_reference = self.unit.language == Language::Cxx;
        usage.writes() || usage == Usage::Escape || (usage == Usage::Argument && by_reference)
    }
}

/// Whether a data clause names the variable or a section of it, and not just a member.
fn names_whole(directive: &Directive, id: VariableId) -> bool {
    directive.data_items().any(|(_, item)| item.base.variable() == Some(id))
}
