//! Follows calls: into the unit's functions, through OpenACC's routines, and past the rest.

use std::collections::HashSet;
use std::mem::replace;

use skerry_openacc_source::{
    DataAction, Expr, ExprKind, Function, Span, StmtKind, Type, VariableId,
};

use super::queues::Queue;
use super::state::{Datum, Origin, Side, State, is_automatic, is_followed, is_pointer};
use super::transfers::Request;
use super::{Ending, Flow, Site, Spelling, User};
use crate::Context;
use crate::data::access::{element, leaf, pointee};
use crate::data::callees::Callee;
use crate::data::footprint::{Footprint, Interval};

/// These two keep the work in proportion to the size of the unit.
const MOST_VISITS: u32 = 16;
const DEEPEST_CALL: usize = 8;

/// Those that take only numbers, and touch nothing outside themselves.
pub(super) fn inert_functions(context: &Context) -> HashSet<Span> {
    let unit = context.unit;
    let mut inert = HashSet::new();
    for function in &unit.functions {
        let mut quiet = function.parameters.iter().all(|&id| {
            matches!(unit[id].ty, Type::Integer { .. } | Type::Float { .. }) && !unit[id].reference
        });
        function
            .body
            .walk(&mut |statement| quiet &= !matches!(statement.kind, StmtKind::Acc { .. }));
        function.body.walk_expressions(&mut |expression| match &expression.kind {
            ExprKind::Variable(id) => quiet &= unit[*id].constant || is_automatic(unit, *id),
            ExprKind::Call { callee, .. } => quiet &= is_inert(context, &inert, callee),
            _ => {}
        });
        if quiet {
            inert.insert(function.span);
        }
    }
    inert
}

fn is_inert<'a>(context: &Context<'a>, inert: &HashSet<Span>, callee: &'a Expr) -> bool {
    match context.callees.of(callee) {
        Callee::System(name) => !name.starts_with("acc_") && name != "free",
        Callee::Defined(function) => inert.contains(&function.span),
        Callee::Declared(_) | Callee::Unknown => false,
    }
}

impl<'a> Flow<'a, '_> {
    /// Whether a call of it does nothing but to what it is handed.
    pub fn is_inert(&self, callee: &'a Expr) -> bool {
        is_inert(self.context, &self.inert, callee)
    }

    /// `lent` holds each variable whose data an argument points into, with the argument's place.
    pub fn call(&mut self, call: &'a Expr, lent: &[(VariableId, Span)]) {
        let ExprKind::Call { callee, arguments } = &call.kind else { return };
        match (self.context.callees.of(callee), arguments.as_slice()) {
            (Callee::System("exit" | "_Exit" | "abort" | "__assert_fail"), _) => {
                self.state = State::unreachable();
            }
            (Callee::System("free"), [address]) => self.free(address),
            (Callee::System(name), _) if name.starts_with("acc_") => {
                if !self.routine(&name[4..], call, arguments) {
                    lent.iter().for_each(|(id, _)| self.lose(*id));
                }
            }
            _ if self.is_inert(callee) => {
                lent.iter().for_each(|(id, _)| self.lend(*id, Side::Host))
            }
            (Callee::Defined(function), _) if self.can_follow(function) => {
                self.enter(function, arguments, lent);
            }
            (target, _) => {
                lent.iter().for_each(|(id, _)| self.lose(*id));
                let elsewhere = matches!(target, Callee::Declared(_));
                self.unseen(if elsewhere { Origin::Foreign } else { Origin::Lost });
            }
        }
    }

    pub fn free(&mut self, address: &Expr) {
        let Some(id) = pointee(self.context.unit, address) else { return };
        let section =
            self.datum(id).and_then(|it| it.queued.first().map(|it| it.footprint.clone()));
        let touch = self.touch(address.span, Side::Host, true, section.unwrap_or_default());
        self.order(id, address.span, &touch, Queue::Synchronous, User::Host);
        self.abandon(self.object(id), address.span, Ending::Freed);
        self.lose(id);
    }

    /// Code out of sight may wait for anything, and do anything to what is not a local.
    fn unseen(&mut self, origin: Origin) {
        let unit = self.context.unit;
        self.state.outside = self.state.outside.max(origin);
        self.forget(|id| !is_automatic(unit, id));
        for (id, datum) in &mut self.state.data {
            datum.queued.clear();
            if !is_automatic(unit, *id) {
                let mapping = datum.mapping.take().filter(|_| origin != Origin::Lost);
                *datum = Datum { mapping, ..Datum::new(datum.origin.max(origin)) };
            }
        }
    }

    fn can_follow(&self, function: &Function) -> bool {
        self.stack.len() < DEEPEST_CALL
            && self.stack.iter().all(|active| active.span != function.span)
            && self.visits.get(&function.span).is_none_or(|visits| *visits < MOST_VISITS)
            && self.is_whole(function)
    }

    fn enter(&mut self, function: &'a Function, arguments: &[Expr], lent: &[(VariableId, Span)]) {
        let (unit, constants) = (self.context.unit, &self.context.constants);
        let mut lost: Vec<_> = lent.to_vec();
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            let fixed = constants.is_fixed(parameter);
            let target = pointee(unit, argument).filter(|&target| {
                fixed && is_followed(unit, parameter) && self.is_alike(parameter, target)
            });
            if !is_pointer(unit, parameter) {
                let value = constants.polynomial(argument).filter(|_| fixed);
                let value = value.and_then(|value| value.substitute(|id| self.value_of(id)));
                self.values.extend(value.map(|value| (parameter, value)));
            } else if let Some(target) = target {
                self.targets.insert(parameter, self.object(target));
                lost.retain(|(_, at)| !argument.span.contains(*at));
            } else {
                // Only what is known to be off the device can be taken to be so under a new name.
                let mut sources = lent.iter().filter(|(_, at)| argument.span.contains(*at));
                let source = sources.next().and_then(|(id, _)| self.datum(*id));
                if source.is_none_or(|datum| datum.mapping.is_some()) {
                    self.state.lose(parameter);
                }
            }
        }
        lost.iter().for_each(|(id, _)| self.lose(*id));
        self.follow(function);
        for parameter in &function.parameters {
            self.targets.remove(parameter);
            self.values.remove(parameter);
        }
    }

    /// Whether the two have elements of one size, so that their subscripts can be compared.
    fn is_alike(&self, first: VariableId, second: VariableId) -> bool {
        let (unit, constants) = (self.context.unit, &self.context.constants);
        match (leaf(&unit[first].ty), leaf(&unit[second].ty)) {
            (Type::Record(first), Type::Record(second)) => first == second,
            (first, second) => constants.size_of(first) == constants.size_of(second),
        }
    }

    pub fn follow(&mut self, function: &'a Function) {
        *self.visits.entry(function.span).or_default() += 1;
        self.stack.push(function);
        let returns = replace(&mut self.returns, State::unreachable());
        let outer = (self.guard, replace(&mut self.depth, 0), self.jumps);
        self.statement(&function.body);
        let end = function.body.span.end;
        self.leave(Span { start: end.saturating_sub(1), end });
        self.state = replace(&mut self.returns, returns);
        (self.guard, self.depth, self.jumps) = outer;
        self.stack.pop();
    }

    /// One of OpenACC's routines, named without its `acc_`. False if its arguments' fate is unknown.
    fn routine(&mut self, name: &str, call: &'a Expr, arguments: &'a [Expr]) -> bool {
        let (name, queue, arguments) = match (name.strip_suffix("_async"), arguments) {
            (Some(name), [rest @ .., last]) => (name, self.queue(Some(last)), rest),
            _ => (name, Queue::Synchronous, arguments),
        };
        let finalize = name.ends_with("_finalize");
        let action = match name.trim_end_matches("_finalize") {
            "copyin" | "pcopyin" | "present_or_copyin" => DataAction::CopyIn,
            "create" | "pcreate" | "present_or_create" => DataAction::Create,
            "copyout" => DataAction::CopyOut,
            "delete" => DataAction::Delete,
            "update_device" => DataAction::UpdateDevice,
            "update_self" => DataAction::UpdateSelf,
            "wait" => {
                self.wait(arguments, queue);
                return true;
            }
            "wait_all" | "async_wait_all" | "async_wait" | "async_test" | "async_test_all"
            | "wait_any" => {
                self.wait(&[], queue);
                return false;
            }
            "is_present" => return true,
            other => {
                if other.starts_with("set_device") || other.starts_with("shutdown") {
                    self.change_device();
                } else if other.contains("wait") || other.contains("test") {
                    self.wait(&[], Queue::Synchronous);
                }
                return false;
            }
        };
        let [address, bytes] = arguments else { return false };
        let (unit, constants) = (self.context.unit, &self.context.constants);
        let Some(variable) = pointee(unit, address) else { return false };
        let ty = &unit[variable].ty;
        let length = self.context.elements_in(bytes, element(ty).unwrap_or(ty));
        let mut bounds = self.context.extents(variable);
        bounds[0] = length.and_then(|length| Interval::sized(0.into(), &length));
        let spelling = Spelling::Routine;
        let request = Request {
            variable,
            site: Site { directive: call.span, item: address.span, action, spelling },
            section: self.restated(&Footprint::whole(bounds)),
            bytes: constants.value(bytes),
            zero: false,
        };
        self.unstructured(&request, queue, finalize);
        self.check_memory(variable, call.span);
        true
    }
}
