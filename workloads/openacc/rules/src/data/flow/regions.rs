//! Follows what a compute region does to the device's copies.

use std::collections::HashSet;

use skerry_openacc_source::{Attribute, DataAction, Region, RegionVariable, Type, VariableId};

use super::memory::{Actor, last_writes};
use super::queues::Queue;
use super::state::{Origin, Side, is_automatic};
use super::transfers::Request;
use super::{FaultKind, Flow, Site, Spelling};
use crate::data::access::{Access, Effect, Effects, Mode};
use crate::data::footprint::{Footprint, hull};
use crate::data::sections::{Excess, excess};

impl<'a> Flow<'a, '_> {
    /// For the variables that the region maps without a clause.
    pub fn implicit_requests(&mut self, region: &Region, effects: &Effects) -> Vec<Request> {
        let unit = self.context.unit;
        let changes = effects.accesses().filter(|access| !matches!(access.mode, Mode::Read));
        let changed: HashSet<_> = changes.map(|access| access.root).collect();
        let mut requests = Vec::new();
        for &RegionVariable { id, attribute, clause } in &region.variables {
            let scalar = matches!(unit[id].ty, Type::Integer { .. } | Type::Float { .. });
            let action = match attribute {
                // Compilers copy no scalar that is only read, or that is only a temporary.
                Attribute::ImplicitCopy
                    if scalar && !(changed.contains(&id) && region.body.exposes(id)) =>
                {
                    continue;
                }
                Attribute::Reduction(_) if !scalar => {
                    clause.into_iter().for_each(|item| self.lose_item(item));
                    continue;
                }
                Attribute::Reduction(_) if is_listed(region, id) => continue,
                Attribute::ImplicitCopy | Attribute::Reduction(_) => DataAction::Copy,
                Attribute::ImplicitPresent => DataAction::Present,
                _ => continue,
            };
            let (directive, spelling) = (region.directive.span, Spelling::Implicit);
            let site = Site { directive, item: unit[id].span, action, spelling };
            requests.push(self.request_for(id, site, &Footprint::whole(self.context.extents(id))));
        }
        requests
    }

    pub fn on_device(&mut self, region: &Region, effects: &Effects<'a>, queue: Queue) {
        let unit = self.context.unit;
        if effects.callees().any(|(callee, _)| !self.is_inert(callee)) {
            let outside = self.state.data.keys().copied().filter(|id| !is_automatic(unit, *id));
            outside.collect::<Vec<_>>().into_iter().for_each(|id| self.lend(id, Side::Device));
        }
        let device = Actor { side: Side::Device, queue, operation: Some(region.directive.span) };
        let last_writes = last_writes(effects);
        let mut seen = HashSet::new();
        for (at, effect) in effects.0.iter().enumerate() {
            let Effect::Access(access) = effect else { continue };
            let Some(variable) = region.variable(access.root) else { continue };
            let (id, first) = (variable.id, seen.insert(variable.id));
            let mapped =
                self.state.data.get(&self.object(id)).is_some_and(|it| it.mapping.is_some());
            match variable.attribute {
                // Its copies start from the host's value.
                Attribute::FirstPrivate | Attribute::ImplicitFirstPrivate
                    if first && access.mode.reads() =>
                {
                    let copied = Access { mode: Mode::Read, sure: false, ..access.clone() };
                    self.access(&copied, false, Actor::HOST);
                }
                Attribute::Private
                | Attribute::LoopIndex
                | Attribute::FirstPrivate
                | Attribute::ImplicitFirstPrivate => {}
                _ if mapped => {
                    self.check_section(access);
                    self.access(access, last_writes.get(&id).is_some_and(|it| *it > at), device);
                }
                _ if self.origin(id) == Origin::Lost => self.check_clause(region, variable, access),
                _ if self.context.is_unsized(id) => self.unmapped(region, effects, access),
                _ => {}
            }
        }
        let changes = effects.accesses().filter(|access| !matches!(access.mode, Mode::Read));
        let shared = changes.map(|access| access.root).filter(|id| {
            region.variable(*id).is_some_and(|variable| {
                use Attribute::{Clause, ImplicitCopy, Reduction};
                matches!(variable.attribute, Clause(_) | ImplicitCopy | Reduction(_))
            })
        });
        let shared: HashSet<_> = shared.collect();
        self.forget(|id| shared.contains(&id));
    }

    fn check_section(&mut self, access: &Access) {
        let Some(datum) = self.state.data.get(&self.object(access.root)) else { return };
        let Some(mapping) = &datum.mapping else { return };
        if mapping.held || mapping.site.spelling == Spelling::Implicit {
            return;
        }
        let own = datum.origin == Origin::Own;
        let Some(trusted) = self.trust(mapping.born) else { return };
        let (site, section) = (mapping.site, mapping.section.clone());
        self.check_within(access, site, &section, own, trusted && (own || !self.enters_data));
    }

    /// Of data that is not followed, the region's own clause is still worth a doubt.
    fn check_clause(&mut self, region: &Region, variable: &RegionVariable, access: &Access) {
        use DataAction::{Copy, CopyIn, CopyOut, Create};
        let mut items = region.directive.data_items();
        let mut named = items.by_ref().filter(|(_, item)| item.root == Some(variable.id));
        if let (Some((action @ (Copy | CopyIn | CopyOut | Create), item)), None) =
            (named.next(), named.next())
            && let Some(request) = self.request(region.directive, action, item)
        {
            self.check_within(access, request.site, &request.section, false, false);
        }
    }

    fn check_within(
        &mut self,
        access: &Access,
        mapped: Site,
        section: &Footprint,
        own: bool,
        sure: bool,
    ) {
        let footprint = self.restated(&access.footprint);
        let plain = access.mode.reads() || access.mode.writes();
        if !plain || !footprint.tight || footprint.bounds.len() != section.bounds.len() {
            return;
        }
        for (reached, section) in footprint.bounds.iter().zip(&section.bounds) {
            let (Some(reached), Some(section)) = (reached, section) else { continue };
            // `p[0:1]` is a way to say that the data is present.
            let token = section.length().and_then(|it| it.constant()).is_some_and(|it| it <= 1);
            if let Some(excess) = excess(reached, section).filter(|_| own || !token) {
                let (reached, section) = (reached.clone(), section.clone());
                let kind = FaultKind::OutsideSection { mapped, reached, section };
                return self.fault(
                    access.root,
                    access.span,
                    sure && excess == Excess::Certain,
                    kind,
                );
            }
        }
    }

    /// The region follows a pointer whose target nothing is known to have mapped.
    fn unmapped(&mut self, region: &Region, effects: &Effects, first: &Access) {
        let id = first.root;
        if !first.mode.reads() && !first.mode.writes() {
            return self.lose(id);
        }
        let Some(datum) = self.datum(id) else { return };
        let (own, bare) = (datum.origin == Origin::Own, datum.bare);
        let all: Vec<_> = effects.accesses().filter(|access| access.root == id).collect();
        let needed = hull(all.iter().map(|access| access.footprint.bounds.first()?.clone()));
        let action = match all.iter().all(|access| matches!(access.mode, Mode::Read)) {
            true => DataAction::CopyIn,
            false => DataAction::Copy,
        };
        if let Some(trusted) = self.trust(0).filter(|_| own || bare.is_some()) {
            let at = bare.map_or(first.span, |site| site.directive);
            let kind =
                FaultKind::Unmapped { directive: region.directive.span, needed, action, bare };
            self.fault(id, at, own && trusted && first.sure && bare.is_some(), kind);
        }
        self.lose(id);
    }
}

fn is_listed(region: &Region, id: VariableId) -> bool {
    region.directive.data_items().any(|(_, item)| item.root == Some(id))
}
