//! Turns a directive's clauses into the calls that tell them to the run-time.

use skerry_openacc_source::{
    ClauseKind, DataAction, Directive, DirectiveKind, Expr, ExprKind, Item, Length, Range, Storage,
    Type, UnaryOp, Variable,
};

use super::Instrumenter;
use super::shape::{Shape, elements, has_size, is_automatic, subscripted};
use super::splice::{Wrap, quoted, site};

pub(super) const COPY: &str = "SKERRY_ALLOCATE | SKERRY_IN | SKERRY_OUT";
pub(super) const COPY_IN: &str = "SKERRY_ALLOCATE | SKERRY_IN";

/// What a directive has beyond its clauses.
#[derive(Default)]
pub(super) struct Extras {
    pub flags: Vec<&'static str>,
    pub calls: Vec<String>,
}

impl Instrumenter<'_> {
    /// Opens and begins a directive under the name `handle`. It closes where the block ends.
    pub(super) fn begin(
        &self,
        wrap: &mut Wrap,
        directive: &Directive,
        handle: &str,
        kind: &str,
        Extras { mut flags, mut calls }: Extras,
    ) {
        let text = |expression: &Expr| format!("({})", self.unit.code(expression.span));
        let mut conditions = Vec::new();
        let lasting = kind == "SKERRY_DECLARE";
        for clause in &directive.clauses {
            match &clause.kind {
                ClauseKind::Data { action, zero, items } => {
                    calls.extend(items.iter().map(|item| {
                        if lasting {
                            self.lasting_item(handle, *action, item)
                        } else {
                            self.data_item(handle, *action, *zero, item)
                        }
                    }))
                }
                ClauseKind::Async(queue) => {
                    let queue = queue.as_ref().map_or("-1".into(), text);
                    calls.push(format!("skerry_async({handle}, {queue});"));
                }
                ClauseKind::Wait(queues) if queues.is_empty() => {
                    calls.push(format!("skerry_wait_all({handle});"));
                }
                ClauseKind::Wait(queues) => calls.extend(
                    queues.iter().map(|it| format!("skerry_wait({handle}, {});", text(it))),
                ),
                ClauseKind::NumGangs(counts) => {
                    let count = counts.iter().map(text).collect::<Vec<_>>().join(" * ");
                    calls.push(format!("skerry_width({handle}, 1, {count});"));
                }
                ClauseKind::NumWorkers(count) | ClauseKind::VectorLength(count) => {
                    calls.push(format!("skerry_width({handle}, 0, {});", text(count)));
                }
                ClauseKind::If(condition) => conditions.push(text(condition)),
                ClauseKind::OnHost(condition) => {
                    conditions
                        .push(condition.as_ref().map_or("0".into(), |it| format!("!{}", text(it))));
                }
                ClauseKind::IfPresent => flags.push("SKERRY_IF_PRESENT"),
                ClauseKind::Finalize => flags.push("SKERRY_FINALIZE"),
                _ => {}
            }
        }
        if directive.kind == DirectiveKind::Wait
            && !directive.has(|kind| matches!(kind, ClauseKind::Wait(_)))
        {
            calls.push(format!("skerry_wait_all({handle});"));
        }
        wrap.line(format!(
            "struct skerry_directive *{handle} SKERRY_UNTIL(skerry_close) = \
             skerry_open({}, {}, {kind}, {});",
            site(self.unit, directive.span),
            quoted(directive.name()),
            any_of(&flags),
        ));
        calls.push(format!("skerry_begin({handle});"));
        if conditions.is_empty() {
            wrap.line(calls.join("\n"));
        } else {
            wrap.line(format!("if ({}) {{ {} }}", conditions.join(" && "), calls.join("\n")));
        }
    }

    fn data_item(&self, handle: &str, action: DataAction, zero: bool, item: &Item) -> String {
        let base = self.unit.code(item.base.span);
        let is_pointer = |variable| Shape::of(variable) == Shape::Pointer;
        let flags = match action {
            DataAction::Copy => COPY,
            DataAction::CopyIn => COPY_IN,
            DataAction::CopyOut => "SKERRY_ALLOCATE | SKERRY_OUT",
            DataAction::Create | DataAction::DeviceResident => "SKERRY_ALLOCATE",
            DataAction::NoCreate | DataAction::Delete => "0",
            DataAction::UpdateDevice => "SKERRY_IN",
            DataAction::UpdateSelf => "SKERRY_OUT",
            DataAction::Link | DataAction::UseDevice => return String::new(),
            DataAction::Attach | DataAction::Detach => {
                let place = format!("0, 0, 0, &({base})");
                return item_call(handle, action.name(), "SKERRY_ATTACH", &base, &base, &place);
            }
            DataAction::DevicePtr if !self.variable_of(item).is_some_and(is_pointer) => {
                return String::new();
            }
            DataAction::DevicePtr => {
                return pointer_item(handle, "deviceptr", "SKERRY_DEVICE_POINTER", &base);
            }
            // Compilers take a bare pointer here to mean its target.
            DataAction::Present if item.ranges.is_empty() && is_lvalue(&item.base) => {
                let whole = self.item(handle, "present", "SKERRY_REQUIRE", item);
                let target = pointer_item(handle, "present", "SKERRY_POINTER", &base);
                return format!("if (SKERRY_IS_POINTER({base})) {{ {target} }} else {{ {whole} }}");
            }
            DataAction::Present => "SKERRY_REQUIRE",
        };
        let zero = if zero { " | SKERRY_ZERO" } else { "" };
        self.item(handle, action.name(), &format!("{flags}{zero}"), item)
    }

    /// An item of a `declare` outside any function. The unit that defines a variable maps it, and
    /// it starts with its initialiser, as it does on real devices.
    fn lasting_item(&self, handle: &str, action: DataAction, item: &Item) -> String {
        let mapped = !matches!(action, DataAction::Link | DataAction::DevicePtr);
        match item.root.map(|root| &self.unit[root]) {
            Some(variable) if mapped && variable.storage != Storage::Extern => {
                let base = self.unit.code(item.base.span);
                object_item(handle, action.name(), COPY_IN, &base, Some(variable))
            }
            _ => String::new(),
        }
    }

    /// The variable that an item's base is, if it is just one.
    pub(super) fn variable_of(&self, item: &Item) -> Option<&Variable> {
        item.base.variable().map(|id| &self.unit[id])
    }

    pub(super) fn item(&self, handle: &str, clause: &str, flags: &str, item: &Item) -> String {
        let base = self.unit.code(item.base.span);
        let variable = self.variable_of(item);
        let depth = variable.map_or(0, |it| elements(&it.ty).0).max(item.ranges.len());
        let element = format!("sizeof({})", subscripted(&base, depth));
        let declared = variable.and_then(|variable| self.declared_size(variable));
        if item.ranges.is_empty() {
            return match declared {
                _ if matches!(item.base.kind, ExprKind::This) => {
                    object_item(handle, clause, flags, "*this", None)
                }
                Some(size) => {
                    let place = format!("{base}, {size}, {element}, 0");
                    item_call(handle, clause, flags, &base, &base, &place)
                }
                None => object_item(handle, clause, flags, &base, variable),
            };
        }
        // Asking for a local pointer's address would slow every use of it.
        let holder = match item.base.variable() {
            Some(id) if self.is_plain(id) => "0".into(),
            _ if is_lvalue(&item.base) => format!("SKERRY_IS_POINTER({base}) ? &({base}) : 0"),
            _ => "0".into(),
        };
        let place = format!("&({base})[0], 0, {element}, {holder}");
        let text = self.unit.code(item.span);
        let mut calls = vec![item_call(handle, clause, flags, &base, &text, &place)];
        for (level, range) in item.ranges.iter().enumerate() {
            let array = subscripted(&base, level);
            let to_end = matches!(range.length, Length::Rest);
            let sized = variable.is_some_and(|it| Shape::of(it) == Shape::Array && has_size(it));
            let bytes = match &declared {
                Some(size) if level == 0 && to_end => size.clone(),
                // A struct's last member may be longer than it is declared.
                _ if level == 0 && !to_end && !sized => "0".into(),
                _ => format!("SKERRY_IS_ARRAY({array}) ? sizeof({array}) : 0"),
            };
            let (lower, length) = self.bounds(range);
            calls.push(format!(
                "skerry_range({handle}, {lower}, {length}, {}, sizeof({array}[0]), {bytes});",
                u8::from(to_end)
            ));
        }
        calls.join("\n")
    }

    /// The first index and the length of a range. An omitted length is 0.
    pub(super) fn bounds(&self, range: &Range) -> (String, String) {
        let text = |expression: &Expr| format!("(long)({})", self.unit.code(expression.span));
        let length = match &range.length {
            Length::Given(length) => text(length),
            Length::Rest => "0".into(),
            Length::One => "1".into(),
        };
        (range.lower.as_ref().map_or("0".into(), text), length)
    }

    /// The size of a parameter that is written as an array, which compilers take at its word.
    pub(super) fn declared_size(&self, variable: &Variable) -> Option<String> {
        match &variable.ty {
            Type::Array(_, Some(extent))
                if is_automatic(variable) && Shape::of(variable) == Shape::Pointer =>
            {
                Some(format!("({}) * sizeof({}[0])", self.unit.code(extent.span), variable.name))
            }
            _ => None,
        }
    }
}

/// A whole variable, member or element.
pub(super) fn object_item(
    handle: &str,
    clause: &str,
    flags: &str,
    object: &str,
    variable: Option<&Variable>,
) -> String {
    if variable.is_some_and(|variable| !has_size(variable)) {
        return String::new();
    }
    let array = variable.filter(|variable| Shape::of(variable) == Shape::Array);
    let element = subscripted(object, array.map_or(0, |array| elements(&array.ty).0));
    let place = format!("&({object}), sizeof({object}), sizeof({element}), 0");
    item_call(handle, clause, flags, object, object, &place)
}

fn pointer_item(handle: &str, clause: &str, flags: &str, pointer: &str) -> String {
    item_call(handle, clause, flags, pointer, pointer, &format!("&({pointer}), 0, 0, 0"))
}

fn item_call(
    handle: &str,
    clause: &str,
    flags: &str,
    variable: &str,
    text: &str,
    place: &str,
) -> String {
    let [clause, variable, text] = [clause, variable, text].map(quoted);
    format!("skerry_item({handle}, {clause}, {flags}, {variable}, {text}, {place});")
}

fn is_lvalue(expression: &Expr) -> bool {
    matches!(
        expression.kind,
        ExprKind::Variable(_)
            | ExprKind::Name(_)
            | ExprKind::Member { .. }
            | ExprKind::Index(..)
            | ExprKind::Unary(UnaryOp::Dereference, _)
    )
}

pub(super) fn any_of(flags: &[&str]) -> String {
    if flags.is_empty() { "0".into() } else { flags.join(" | ") }
}
