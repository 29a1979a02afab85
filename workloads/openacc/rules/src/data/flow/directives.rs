//! Follows the directives that the host runs.

use skerry_openacc_source::{
    ClauseKind, DataAction, Directive, DirectiveKind, Item, Stmt, VariableId,
};

use super::queues::Queue;
use super::state::{Origin, is_automatic};
use super::transfers::{Count, Request};
use super::{FaultKind, Flow, Site, Spelling};
use crate::data::access::{element, leaf};
use crate::data::footprint::Footprint;

impl<'a> Flow<'a, '_> {
    pub fn directive(&mut self, directive: &'a Directive, body: Option<&'a Stmt>) {
        let queue = self.enqueue(directive);
        let constants = &self.context.constants;
        let optional = directive.has(|kind| match kind {
            ClauseKind::If(condition) => constants.value(condition).is_none_or(|it| it == 0),
            kind => matches!(kind, ClauseKind::OnHost(_) | ClauseKind::IfPresent),
        });
        let follows = matches!(
            directive.kind,
            DirectiveKind::Compute(_)
                | DirectiveKind::Combined(_)
                | DirectiveKind::Data
                | DirectiveKind::EnterData
                | DirectiveKind::ExitData
                | DirectiveKind::Update
        );
        if optional || !follows {
            directive.data_items().for_each(|(_, item)| self.lose_item(item));
        }
        match &directive.kind {
            DirectiveKind::Compute(_) | DirectiveKind::Combined(_) | DirectiveKind::Data => {
                self.construct(directive, body, queue, optional);
            }
            DirectiveKind::EnterData | DirectiveKind::ExitData | DirectiveKind::Update => {
                let finalize = directive.has(|kind| matches!(kind, ClauseKind::Finalize));
                let requests = self.requests(directive).0;
                requests.iter().for_each(|request| self.unstructured(request, queue, finalize));
                self.check_requests(directive, &requests);
            }
            DirectiveKind::Set
                if directive
                    .clauses
                    .iter()
                    .all(|it| matches!(it.kind, ClauseKind::DefaultAsync(_))) => {}
            DirectiveKind::Set | DirectiveKind::Shutdown => self.change_device(),
            _ => body.into_iter().for_each(|body| self.statement(body)),
        }
    }

    fn construct(
        &mut self,
        directive: &'a Directive,
        body: Option<&'a Stmt>,
        queue: Queue,
        optional: bool,
    ) {
        let regions = &self.context.regions;
        let at = regions.binary_search_by_key(&directive.span, |region| region.directive.span).ok();
        let region = at.map(|at| &regions[at]);
        let (mut requests, bare) = self.requests(directive);
        let effects = at.map(|at| &self.effects[at]);
        if let Some((region, effects)) = region.zip(effects) {
            if optional {
                region.variables.iter().for_each(|variable| self.lose(variable.id));
            }
            requests.extend(self.implicit_requests(region, effects));
        }
        requests.iter().for_each(|request| self.map(request, Count::Structured, queue));
        self.check_requests(directive, &requests);
        match region.zip(effects) {
            Some((region, effects)) => self.on_device(region, effects, queue),
            None => body.into_iter().for_each(|body| self.statement(body)),
        }
        if self.state.reachable {
            requests.iter().for_each(|it| self.unmap(it, Count::Structured, queue, false));
            for id in bare {
                self.datum(id).into_iter().for_each(|datum| datum.bare = None);
            }
        }
    }

    /// The largest of them stands for all in a report that the device is full.
    fn check_requests(&mut self, directive: &Directive, requests: &[Request]) {
        let mapped_here = |request: &&Request| {
            let datum = self.state.data.get(&self.object(request.variable));
            datum.and_then(|it| it.mapping.as_ref()).is_some_and(|it| it.site == request.site)
        };
        if let Some(largest) = requests.iter().rev().filter(mapped_here).max_by_key(|it| it.bytes) {
            self.check_memory(largest.variable, directive.span);
        }
    }

    pub fn lose_item(&mut self, item: &Item) {
        let unit = self.context.unit;
        let named = item.base.mentions().into_iter().map(|mention| mention.variable);
        let arrays = named.filter(|id| element(&unit[*id].ty).is_some());
        arrays.chain(item.root).for_each(|id| self.lose(id));
    }

    /// One for each variable of the data clauses, and the pointers that they name bare.
    fn requests(&mut self, directive: &Directive) -> (Vec<Request>, Vec<VariableId>) {
        use DataAction::{
            Copy, CopyIn, CopyOut, Create, Delete, Present, UpdateDevice, UpdateSelf,
        };
        let (mut requests, mut bare) = (Vec::<Request>::new(), Vec::new());
        let followed: &[_] = match directive.kind {
            DirectiveKind::EnterData => &[CopyIn, Create],
            DirectiveKind::ExitData => &[CopyOut, Delete],
            DirectiveKind::Update => &[UpdateDevice, UpdateSelf],
            _ => &[Copy, CopyIn, CopyOut, Create, Present],
        };
        for clause in &directive.clauses {
            let ClauseKind::Data { action, zero, items } = &clause.kind else { continue };

            // The old spellings say that the data may well be present.
            let hedged = clause.name.starts_with('p') && matches!(action, Create | CopyOut);
            for item in items {
                let request = self.request(directive, *action, item).filter(|request| {
                    followed.contains(action)
                        && (!hedged || self.origin(request.variable) == Origin::Own)
                });
                let Some(mut request) = request else {
                    self.lose_item(item);
                    continue;
                };
                request.zero = *zero;
                let (id, object) = (request.variable, self.object(request.variable));
                if item.ranges.is_empty() && self.context.is_unsized(id) && *action != Present {
                    self.name_bare(&request);
                    bare.push(id);
                    continue;
                }
                let structured =
                    directive.compute().is_some() || directive.kind == DirectiveKind::Data;
                match requests.iter_mut().find(|earlier| self.object(earlier.variable) == object) {
                    None => requests.push(request),
                    Some(_) if directive.kind == DirectiveKind::Update => requests.push(request),
                    Some(earlier) if structured && earlier.section.covers(&request.section) => {
                        match (earlier.site.action, *action) {
                            (CopyIn, CopyOut | Copy) | (CopyOut, CopyIn | Copy) => {
                                earlier.site.action = Copy;
                            }
                            (first, second) if first == second => {}
                            _ => self.lose(id),
                        }
                    }
                    Some(_) => self.lose(id),
                }
            }
        }
        (requests, bare)
    }

    /// A clause names a pointer with no section, and so acts on the pointer alone.
    fn name_bare(&mut self, request: &Request) {
        let Request { variable, site, .. } = *request;
        let automatic = is_automatic(self.context.unit, variable);
        let Some(datum) = self.datum(variable) else { return };
        match (site.action, &datum.mapping) {
            (DataAction::UpdateSelf | DataAction::UpdateDevice, Some(mapping)) => {
                let (mapped, alone) = (mapping.site, datum.bare.is_none());
                let certain = automatic && datum.origin == Origin::Own;
                if alone {
                    let kind = FaultKind::BareUpdate { update: site, mapped };
                    self.fault(variable, site.directive, certain, kind);
                }
                self.lose(variable);
            }
            (_, None) if site.action != DataAction::Delete => {
                datum.bare.get_or_insert(site);
            }
            // Some compilers take `exit data delete(p)` to mean the target.
            (DataAction::Delete | DataAction::CopyOut, _) => self.lose(variable),
            _ => {}
        }
    }

    /// `None` if it names anything but a variable or a section of one.
    pub fn request(
        &self,
        directive: &Directive,
        action: DataAction,
        item: &Item,
    ) -> Option<Request> {
        let variable = item.base.variable()?;
        let site =
            Site { directive: directive.span, item: item.span, action, spelling: Spelling::Clause };
        Some(self.request_for(variable, site, &self.context.section(item)?))
    }

    pub fn request_for(&self, variable: VariableId, site: Site, section: &Footprint) -> Request {
        let section = self.restated(section);
        let ty = leaf(&self.context.unit[variable].ty);
        let bytes = self.context.constants.size_of(ty).and_then(|size| {
            let mut bounds = section.bounds.iter();
            bounds.try_fold(size, |bytes, it| bytes.checked_mul(it.as_ref()?.length()?.constant()?))
        });
        Request { variable, site, section, bytes, zero: false }
    }
}
