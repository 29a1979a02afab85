//! Gives a region or a loop its own copies of variables, by declaring them again inside it.

use skerry_openacc_source::{Item, Language, Length, Stmt, Type, VariableId};

use super::shape::{Shape, element_size, elements, subscripted};
use super::splice::{Wrap, quoted};
use super::{Instrumenter, Own};

/// The code of some copies, in the three places where it goes.
#[derive(Default)]
pub(super) struct Copies {
    /// Where the originals are still in sight.
    outside: Vec<String>,
    declarations: Vec<String>,
    /// The arguments of `skerry_local`, but for the first.
    pub checked: Vec<String>,
    /// A reduction's copy, and the temporary through which it returns.
    returned: Vec<(String, String)>,
    /// What each variable is inside.
    pub owned: Vec<(VariableId, Own)>,
}

impl Copies {
    /// Starts the block in which the copies hide their originals.
    pub fn declare(&self, wrap: &mut Wrap) {
        wrap.block();
        wrap.line(self.outside.join("\n"));
        self.returned.iter().for_each(|(name, held)| wrap.at_end(format!("{name} = {held};")));
        wrap.block();
        wrap.line(self.declarations.join("\n"));
        self.returned.iter().for_each(|(name, held)| wrap.at_end(format!("{held} = {name};")));
    }

    /// Has the run-time check them for as long as a loop or the region runs.
    pub fn check(&self, wrap: &mut Wrap, owner: &str) {
        self.checked.iter().for_each(|rest| wrap.line(format!("skerry_local({owner}, {rest});")));
    }

    /// Declares a variable again, without a value.
    pub fn hide(&mut self, name: &str) {
        self.declarations.push(format!("__typeof__({name}) {name};"));
    }
}

impl Instrumenter<'_> {
    /// The arguments of `skerry_local` for a whole variable.
    pub(super) fn whole(&self, id: VariableId, flags: &str) -> String {
        let (name, element) = (&self.unit[id].name, element_size(&self.unit[id]));
        format!("{}, &{name}, sizeof({name}), {element}, {flags}", quoted(name))
    }

    /// Declares a scalar or a struct again with its value, and returns the temporary between.
    pub(super) fn copy_value(&mut self, copies: &mut Copies, id: VariableId) -> String {
        let (name, held) = (&self.unit[id].name, self.fresh_name());
        copies.outside.push(format!("__typeof__({name}) {held} = {name};"));
        copies.declarations.push(format!("__typeof__({held}) {name} = {held};"));
        held
    }

    /// Copies a C++ variable of unknown type if it turns out to be a scalar.
    pub(super) fn copy_if_scalar(&mut self, copies: &mut Copies, id: VariableId) {
        let (name, held) = (&self.unit[id].name, self.fresh_name());
        copies.outside.push(format!("__typeof__({name}) &{held} = {name};"));
        copies.declarations.push(format!(
            "typename skerry_hold<__typeof__({held}), SKERRY_IS_AGGREGATE({held})>::type \
             {name} = {held};"
        ));
    }

    /// `renewed` is whether each iteration has its own copy.
    pub(super) fn private(&mut self, copies: &mut Copies, item: &Item, body: &Stmt, renewed: bool) {
        let Some(id) = self.copyable(copies, item) else { return };
        let variable = &self.unit[id];
        let each = if renewed { "SKERRY_EACH_ITERATION" } else { "0" };
        let unset = format!("SKERRY_UNSET | {each}");
        if self.is_section_of_pointer(item) {
            return self.section(copies, item, id, false, &unset);
        }
        copies.hide(&variable.name);
        // A constructor may have given it a value.
        let constructed = self.unit.language == Language::Cxx
            && matches!(elements(&variable.ty).1, Type::Record(_) | Type::Unknown);
        if Shape::of(variable).is_aggregate() || body.exposes(id) {
            copies.checked.push(self.whole(id, if constructed { each } else { &unset }));
        }
    }

    pub(super) fn first_private(&mut self, copies: &mut Copies, item: &Item) {
        let Some(id) = self.copyable(copies, item) else { return };
        let name = &self.unit[id].name;
        if self.is_section_of_pointer(item) {
            self.section(copies, item, id, true, "0");
        } else if Shape::of(&self.unit[id]) != Shape::Array {
            self.copy_value(copies, id);
        } else if !self.unit[id].constant {
            let held = self.fresh_name();
            copies.outside.push(format!("skerry_address {held} = {name};"));
            copies.hide(name);
            copies.declarations.push(format!("skerry_copy({name}, {held}, sizeof({name}));"));
        }
    }

    /// The run keeps the serial order, so one copy that starts from the original gives the result.
    pub(super) fn reduction(&mut self, copies: &mut Copies, item: &Item) {
        let base = self.unit.code(item.base.span);
        if let Some(id) = item.base.variable() {
            if copies.owned.contains(&(id, Own::Reduced)) {
                return;
            }
            copies.owned.push((id, Own::Reduced));
            if item.ranges.is_empty() && !Shape::of(&self.unit[id]).is_aggregate() {
                let held = self.copy_value(copies, id);
                return copies.returned.push((base, held));
            }
        }
        let (start, size) = match item.ranges.first() {
            None => (format!("&({base})"), format!("sizeof({base})")),
            Some(_) => {
                let (lower, size) = self.measure(copies, item);
                (format!("&({base})[{lower}]"), size)
            }
        };
        let element = subscripted(&base, item.ranges.len());
        let name = quoted(&base);
        copies.checked.push(format!("{name}, {start}, {size}, sizeof({element}), SKERRY_REDUCED"));
    }

    fn is_section_of_pointer(&self, item: &Item) -> bool {
        self.variable_of(item).is_some_and(|variable| match Shape::of(variable) {
            Shape::Pointer if item.ranges.is_empty() => self.declared_size(variable).is_some(),
            shape => !item.ranges.is_empty() && shape != Shape::Array,
        })
    }

    /// The variable of a `private` or `firstprivate` item, unless it has its copy or can have none.
    fn copyable(&mut self, copies: &mut Copies, item: &Item) -> Option<VariableId> {
        let flat = |id: &VariableId| item.ranges.len() <= elements(&self.unit[*id].ty).0.max(1);
        let Some(id) = item.base.variable().filter(flat) else {
            let text = self.unit.code(item.span);
            self.not_checked(item.span, format!("the run cannot give `{text}` private copies"));
            return None;
        };
        let known = copies.owned.iter().any(|&(owned, _)| owned == id);
        copies.owned.push((id, Own::PerGang));
        (!known).then_some(id)
    }

    /// Temporaries that hold where a section starts, in elements, and its size in bytes.
    fn measure(&mut self, copies: &mut Copies, item: &Item) -> (String, String) {
        let base = self.unit.code(item.base.span);
        let (lower, size) = (self.fresh_name(), self.fresh_name());
        let whole = self.variable_of(item).and_then(|variable| self.declared_size(variable));
        let whole = whole.unwrap_or(format!("sizeof({base})"));
        let (first, bytes) = match item.ranges.first() {
            None => ("0".into(), whole),
            Some(range) => match (self.bounds(range), &range.length) {
                ((first, _), Length::Rest) => {
                    (first, format!("{whole} - {lower} * sizeof(({base})[0])"))
                }
                ((first, length), _) => (first, format!("{length} * sizeof(({base})[0])")),
            },
        };
        copies.outside.push(format!(
            "skerry_mute(1); long {lower} = {first}; skerry_size {size} = {bytes}; skerry_mute(0);"
        ));
        (lower, size)
    }

    fn section(
        &mut self,
        copies: &mut Copies,
        item: &Item,
        id: VariableId,
        filled: bool,
        flags: &str,
    ) {
        let variable = &self.unit[id];
        let name = &variable.name;
        let ((lower, size), memory) = (self.measure(copies, item), self.fresh_name());
        copies.outside.push(format!(
            "void *{memory} SKERRY_UNTIL(skerry_scratch_end) = skerry_scratch({size}); \
             typedef __typeof__({name}) {memory}_type;"
        ));
        if filled {
            copies.outside.push(format!("skerry_copy({memory}, &{name}[{lower}], {size});"));
        }
        copies
            .declarations
            .push(format!("{memory}_type {name} = ({memory}_type){memory} - {lower};"));
        let element = subscripted(name, elements(&variable.ty).0.max(1));
        let name = quoted(name);
        copies.checked.push(format!("{name}, {memory}, {size}, sizeof({element}), {flags}"));
    }
}
