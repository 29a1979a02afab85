//! Follows reads and writes on either side, and finds the reads of a copy that is out of date.

use std::collections::HashMap;

use skerry_openacc_source::{ExprKind, Span, Type, VariableId};

use super::queues::Queue;
use super::state::{Cause, Flaw, Origin, Side, Touch};
use super::{FaultKind, Flow, User};
use crate::data::access::{Access, Effect, Effects, Mode};
use crate::data::footprint::Footprint;

/// Who makes an access.
#[derive(Clone, Copy)]
pub(super) struct Actor {
    pub side: Side,
    pub queue: Queue,
    /// The region's directive.
    pub operation: Option<Span>,
}

impl Actor {
    pub const HOST: Self = Self { side: Side::Host, queue: Queue::Synchronous, operation: None };
}

/// For each variable, where in a list of effects it is last overwritten.
pub(super) fn last_writes(effects: &Effects) -> HashMap<VariableId, usize> {
    let writes = effects.0.iter().enumerate().filter_map(|(at, effect)| match effect {
        Effect::Access(access) if !access.mode.reads() => Some((access.root, at)),
        _ => None,
    });
    writes.collect()
}

impl<'a> Flow<'a, '_> {
    pub fn on_host(&mut self, effects: &Effects<'a>) {
        let unit = self.context.unit;
        let last_writes = last_writes(effects);
        let mut lent = HashMap::<Span, Vec<_>>::new();
        let mut changed = Vec::new();
        for (at, effect) in effects.0.iter().enumerate() {
            match effect {
                _ if !self.state.reachable => return,
                Effect::Access(access) => {
                    let object = self.object(access.root);
                    if !matches!(access.mode, Mode::Read)
                        && matches!(unit[object].ty, Type::Integer { .. })
                    {
                        changed.push(object);
                    }
                    match access.mode {
                        Mode::Lent(Some(call)) => {
                            lent.entry(call.span).or_default().push((access.root, access.span));
                        }
                        Mode::Escape | Mode::Repoint => self.lose(access.root),
                        _ => {
                            let rewritten =
                                last_writes.get(&access.root).is_some_and(|it| *it > at);
                            self.access(access, rewritten, Actor::HOST);
                        }
                    }
                }
                Effect::Call { call, sure } => {
                    let lent = lent.remove(&call.span).unwrap_or_default();
                    if *sure {
                        self.call(call, &lent);
                    } else if matches!(&call.kind, ExprKind::Call { callee, .. } if self.is_inert(callee))
                    {
                        lent.iter().for_each(|(id, _)| self.lend(*id, Side::Host));
                    } else {
                        self.either(|flow| flow.call(call, &lent), |_| {});
                    }
                }
            }
        }
        lent.values().flatten().for_each(|(id, _)| self.lend(*id, Side::Host));
        if !changed.is_empty() {
            self.forget(|id| changed.contains(&id));
        }
    }

    /// One copy may have been read or written anywhere.
    pub fn lend(&mut self, id: VariableId, side: Side) {
        if let Some(datum) = self.state.data.get_mut(&self.object(id)) {
            *datum.flaw(side) = None;
            datum.mapping.iter_mut().for_each(|mapping| mapping.written |= side == Side::Device);
        }
    }

    /// `rewritten` is whether the same loop or region overwrites the variable further on.
    pub fn access(&mut self, access: &Access, rewritten: bool, actor: Actor) {
        let (id, mode) = (access.root, access.mode);
        let Some(datum) = self.state.data.get(&self.object(id)) else { return };
        if !mode.reads() && !mode.writes() {
            return self.lend(id, actor.side);
        }
        let section = datum.mapping.as_ref().map(|mapping| mapping.section.clone());
        let mut footprint = self.restated(&access.footprint);
        if let Some(section) = &section
            && footprint.bounds.iter().all(Option::is_none)
        {
            footprint = Footprint { bounds: section.bounds.clone(), tight: false, solid: false };
        }
        let bounded = access.footprint.bounds.iter().all(Option::is_some);
        let sure = access.sure && (bounded || actor.side == Side::Device);

        let operation = actor.operation.unwrap_or(access.span);
        let touch = self.touch(operation, actor.side, mode.writes(), footprint.clone());
        let user = if actor.side == Side::Host { User::Host } else { actor.queue.user() };
        self.order(id, operation, &Touch { sure, ..touch }, actor.queue, user);
        if mode.reads() {
            self.read(access, &footprint, sure, rewritten, actor.side);
        }
        if mode.writes() {
            self.write(access, footprint, sure, actor.side);
        }
    }

    fn read(&mut self, access: &Access, read: &Footprint, sure: bool, rewritten: bool, side: Side) {
        let Some(datum) = self.datum(access.root) else { return };
        let Some(flaw) = datum.flaw(side).clone() else { return };
        let (own, mapping) = (datum.origin == Origin::Own, datum.mapping.clone());
        let Some(trusted) = self.trust(flaw.born) else { return };
        // The device has nothing but the section, while the host has the rest too.
        let inside = (flaw.everywhere && side == Side::Device) || flaw.footprint.covers(read);
        let proven = inside || flaw.footprint.meets(read);
        // Only the first read is sure to come before the loop's own writes.
        let spared = rewritten && !(inside && sure);
        if spared || flaw.footprint.is_apart_from(read) || !(proven || flaw.everywhere) {
            return;
        }
        let intended = self.context.has_probe && flaw.cause != Cause::Unset;
        let certain = proven && sure && flaw.sure && own && trusted && !intended;
        let (mapped, at) = (flaw.site, access.span);
        let (kind, at) = match (flaw.cause, side) {
            (Cause::Unset, Side::Device) => {
                (FaultKind::UnsetRead { mapped, unused: mapping.and_then(|it| it.unused) }, at)
            }
            (Cause::Unset, Side::Host) => {
                (FaultKind::UnsetCopiedOut { copy: mapped, read: Some(at) }, mapped.directive)
            }
            (Cause::Written(write), Side::Device) => (FaultKind::StaleOnDevice { write }, at),
            (Cause::Written(write), Side::Host) => {
                (FaultKind::StaleOnHost { write, mapped, still_mapped: mapping.is_some() }, at)
            }
            (Cause::Dropped(write), _) => (FaultKind::ResultDropped { write, mapped }, at),
        };
        self.fault(access.root, at, certain, kind);
        // One report is enough, unless a later read could make it certain.
        if let Some(datum) = self.datum(access.root).filter(|_| sure && proven) {
            *datum.flaw(side) = None;
        }
    }

    fn write(&mut self, access: &Access, footprint: Footprint, sure: bool, side: Side) {
        let born = self.tick();
        let Some(datum) = self.datum(access.root) else { return };
        let sets_both =
            datum.flaw(side).as_ref().is_some_and(|it| matches!(it.cause, Cause::Written(_)));
        datum.mend(side, &footprint);
        let Some(mapping) = &mut datum.mapping else { return };
        mapping.written |= side == Side::Device;
        let (site, everywhere) = (mapping.site, footprint.covers(&mapping.section));
        let other = datum.flaw(if side == Side::Host { Side::Device } else { Side::Host });
        let wider =
            |old: &Flaw| !everywhere && (old.everywhere || old.footprint.covers(&footprint));
        let unset = |old: &Flaw| old.cause == Cause::Unset && old.everywhere && side == Side::Host;
        // Programs set both copies to the same values, each on its own side.
        let sure = sure && !sets_both;
        if !other.as_ref().is_some_and(|old| wider(old) || unset(old)) {
            let cause = Cause::Written(access.span);
            *other = Some(Flaw { cause, site, footprint, everywhere, sure, born });
        }
    }
}
