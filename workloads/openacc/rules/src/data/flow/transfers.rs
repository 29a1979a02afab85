//! Maps, unmaps and copies data as the specification's data actions do.

use skerry_openacc_source::{DataAction, Span, VariableId};

use super::queues::Queue;
use super::state::{Cause, Flaw, Mapping, Origin, Side, Touch};
use super::{FaultKind, Flow, Site, Spelling, User};
use crate::data::footprint::Footprint;

/// One variable of a data clause, or of a data routine.
#[derive(Clone)]
pub(super) struct Request {
    pub variable: VariableId,
    pub site: Site,
    pub section: Footprint,
    pub bytes: Option<i128>,
    pub zero: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Count {
    Structured,
    Dynamic,
}

impl Flow<'_, '_> {
    fn mapping(&mut self, request: &Request, held: bool) -> Mapping {
        Mapping {
            site: request.site,
            section: request.section.clone(),
            bytes: request.bytes,
            structured: 0,
            dynamic: 0,
            held,
            unused: None,
            written: held,
            born: self.tick(),
        }
    }

    /// It is on the device, with values that are taken to be good, and stays there.
    pub fn hold(&mut self, request: &Request) {
        let mapping = self.mapping(request, true);
        if let Some(datum) = self.datum(request.variable) {
            (datum.mapping, datum.on_host) = (Some(mapping), None);
        }
    }

    /// It is taken to be on the device. False if it is not, which a run reports.
    pub fn expect(&mut self, request: &Request) -> bool {
        match self.datum(request.variable) {
            Some(datum) if datum.mapping.is_some() => return true,
            Some(datum) if datum.origin == Origin::Foreign => self.hold(request),
            _ => self.lose(request.variable),
        }
        self.origin(request.variable) != Origin::Lost
    }

    pub fn map(&mut self, request: &Request, count: Count, queue: Queue) {
        let Request { variable, site, section, .. } = request;
        let expected = site.action == DataAction::Present;
        if expected && !self.expect(request) {
            return;
        }
        let fresh = self.mapping(request, false);
        let born = fresh.born;
        let Some(datum) = self.datum(*variable) else { return };
        let copies = matches!(site.action, DataAction::Copy | DataAction::CopyIn);
        let absent = datum.mapping.is_none();
        let mapping = datum.mapping.get_or_insert(fresh);
        let implied = expected || site.spelling == Spelling::Implicit;
        // Two sections of one array may be present at once, which is more than is followed.
        if !absent && !implied && !mapping.held && !mapping.section.covers(section) {
            return self.lose(*variable);
        }
        match count {
            Count::Structured => mapping.structured += 1,
            Count::Dynamic => mapping.dynamic += 1,
        }
        if !absent {
            if (copies || request.zero) && !implied {
                mapping.unused = Some(*site);
            }
        } else if copies {
            datum.on_device = datum.on_host.clone().and_then(|flaw| match flaw.cause {
                Cause::Written(write) => Some(Flaw {
                    cause: Cause::Dropped(write),
                    sure: false,
                    everywhere: false,
                    ..flaw
                }),
                Cause::Unset | Cause::Dropped(_) => None,
            });
            let sure = datum.origin == Origin::Own;
            self.transfer(request, Side::Device, queue, sure);
        } else if !request.zero {
            let (cause, site, footprint) = (Cause::Unset, *site, section.clone());
            datum.on_device =
                Some(Flaw { cause, site, footprint, everywhere: true, sure: true, born });
        }
    }

    pub fn unmap(&mut self, request: &Request, count: Count, queue: Queue, finalize: bool) {
        let Request { variable, site, section, .. } = request;
        let Some(datum) = self.datum(*variable) else { return };
        let own = datum.origin == Origin::Own;
        let entered = |mapping: &&mut Mapping| count == Count::Structured || mapping.dynamic > 0;
        let held = datum.mapping.as_ref().is_some_and(|mapping| mapping.held);
        let Some(mapping) = datum.mapping.as_mut().filter(entered) else {
            if !own || held || count == Count::Structured {
                self.lose(*variable);
            } else if self.trust(0).is_some() {
                self.fault(
                    *variable,
                    site.directive,
                    false,
                    FaultKind::NeverEntered { exit: *site },
                );
            }
            return;
        };
        match count {
            Count::Structured => mapping.structured = mapping.structured.saturating_sub(1),
            Count::Dynamic if !mapping.section.covers(section) => return self.lose(*variable),
            Count::Dynamic if finalize => mapping.dynamic = 0,
            Count::Dynamic => mapping.dynamic -= 1,
        }
        if mapping.held || mapping.structured + mapping.dynamic > 0 {
            return;
        }
        // The bounds of a construct's section are those that held when it began.
        let section = if count == Count::Structured { &mapping.section } else { section }.clone();
        let (request, written) = (Request { section, ..request.clone() }, mapping.written);
        let touch = self.touch(site.directive, Side::Device, true, Footprint::default());
        self.order(
            *variable,
            site.directive,
            &Touch { sure: own, ..touch },
            queue,
            User::Unmapping,
        );
        let copies = matches!(site.action, DataAction::Copy | DataAction::CopyOut);
        if copies && (written || site.spelling != Spelling::Implicit) {
            self.copy_out(&request, queue, own && written);
        }
        if let Some(datum) = self.datum(*variable) {
            (datum.mapping, datum.on_device) = (None, None);
            datum.queued.retain(|touch| touch.side == Side::Host);
        }
    }

    fn copy_out(&mut self, request: &Request, queue: Queue, sure: bool) {
        let Request { variable, site, section, .. } = request;
        let born = self.tick();
        let Some(datum) = self.datum(*variable) else { return };
        datum.mend(Side::Host, section);
        let unset = datum.on_device.clone().filter(|flaw| flaw.cause == Cause::Unset);
        match unset {
            Some(flaw) if flaw.everywhere => {
                let footprint = section.clone();
                datum.on_host = Some(Flaw { site: *site, footprint, born, ..flaw });
                if self.trust(flaw.born).is_some() {
                    let kind = FaultKind::UnsetCopiedOut { copy: *site, read: None };
                    self.fault(*variable, site.directive, false, kind);
                }
            }
            Some(flaw) if section.covers(&flaw.footprint) => {
                datum.on_host = Some(Flaw { site: *site, ..flaw });
            }
            Some(_) => {}
            None => datum.mend(Side::Device, section),
        }
        self.transfer(request, Side::Host, queue, sure);
    }

    /// A copy reads one side and writes the other, in its queue's turn.
    fn transfer(&mut self, request: &Request, to: Side, queue: Queue, sure: bool) {
        let at = request.site.directive;
        for side in [Side::Host, Side::Device] {
            let touch = Touch { sure, ..self.touch(at, side, side == to, request.section.clone()) };
            self.order(request.variable, at, &touch, queue, queue.user());
        }
    }

    /// What `enter data`, `exit data`, `update` and their routines do.
    pub fn unstructured(&mut self, request: &Request, queue: Queue, finalize: bool) {
        match request.site.action {
            DataAction::CopyIn | DataAction::Create => self.map(request, Count::Dynamic, queue),
            DataAction::CopyOut | DataAction::Delete => {
                self.unmap(request, Count::Dynamic, queue, finalize);
            }
            DataAction::UpdateSelf if self.expect(request) => self.copy_out(request, queue, true),
            DataAction::UpdateDevice if self.expect(request) => {
                if let Some(datum) = self.datum(request.variable) {
                    datum.mend(Side::Device, &request.section);
                    datum.mend(Side::Host, &request.section);
                }
                self.transfer(request, Side::Device, queue, true);
            }
            _ => self.lose(request.variable),
        }
    }

    /// Reports it if mapping this variable is what fills the device.
    pub fn check_memory(&mut self, id: VariableId, at: Span) {
        let size = |id: &VariableId| {
            let mapping = self.state.data.get(id)?.mapping.as_ref()?;
            Some((mapping.bytes?, mapping.site.directive))
        };
        let sizes = || self.state.data.keys().filter_map(size);
        let limit = i128::from(self.context.settings.device_memory);
        if size(&self.object(id)).is_none_or(|(_, mapped)| mapped != at) {
            return;
        }
        let add = |sum: i128, (bytes, _)| sum.saturating_add(bytes);
        let bytes = sizes().fold(0, add);
        if bytes > limit && sizes().filter(|(_, mapped)| *mapped != at).fold(0, add) <= limit {
            self.fault(id, at, false, FaultKind::DeviceFull { bytes });
        }
    }

    /// What was on the old device says nothing of the new one.
    pub fn change_device(&mut self) {
        let data = self.state.data.iter();
        let used = data.filter(|(_, datum)| datum.mapping.is_some() || !datum.queued.is_empty());
        let used: Vec<_> = used.map(|(id, _)| *id).collect();
        used.into_iter().for_each(|id| self.state.lose(id));
    }
}
