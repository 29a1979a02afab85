//! Instruments loops: their iterations, their private copies, and the variables that they share.

use std::collections::BTreeSet;

use skerry_openacc_source::{
    ClauseKind, Directive, ExprKind, Item, Mode, Schedule, Stmt, Storage, Usage, VariableId,
};

use super::clauses::any_of;
use super::copies::Copies;
use super::shape::{Shape, is_automatic};
use super::splice::{Wrap, site};
use super::{Instrumenter, Own};

impl Instrumenter<'_> {
    /// A `loop` construct, or the loop of a combined one.
    pub(super) fn directed_loop(&mut self, statement: &Stmt, directive: &Directive, body: &Stmt) {
        let routine = self.routine.filter(|_| self.region.is_none());
        let in_routine = |wanted: fn(&ClauseKind) -> bool| routine.is_some_and(|it| it.has(wanted));
        let nested = self.nested
            || in_routine(|kind| matches!(kind, ClauseKind::Worker(_) | ClauseKind::Vector(_)));
        let mut schedule = Schedule::of(statement, self.region.map(|(compute, _)| compute), nested);
        if in_routine(|kind| matches!(kind, ClauseKind::Seq)) {
            schedule.mode = Mode::Sequential;
        }
        let mut nest = body.nest(schedule.depth);
        // Code between collapsed loops belongs to no one iteration of the inner.
        let perfect = nest.windows(2).take_while(|pair| {
            pair[0].loop_body().is_some_and(|it| it.unbraced().span == pair[1].span)
        });
        nest.truncate(perfect.count() + 1);
        let Some(iteration) = nest.last().and_then(|last| last.loop_body()) else {
            return self.statement(body);
        };

        let parallel = schedule.mode != Mode::Sequential;
        let mut copies = Copies::default();
        let indices: Vec<_> = nest.iter().filter_map(|level| level.index()).collect();
        // An index is private anyway, and it is the loop that gives it its value.
        let is_index = |item: &&Item| item.base.variable().is_some_and(|id| indices.contains(&id));
        for item in directive.privates().filter(|item| !is_index(item)) {
            self.private(&mut copies, item, iteration, parallel);
        }
        // On a combined construct, `reduction` is the region's.
        for (_, item) in directive.reductions().filter(|_| directive.compute().is_none()) {
            self.reduction(&mut copies, item);
        }
        for counted in
            nest.iter().filter_map(|level| level.counted()).filter(|_| self.region.is_some())
        {
            let index = &self.unit[counted.index];
            if !statement.span.contains(index.span)
                && !copies.owned.iter().any(|it| it.0 == counted.index)
            {
                copies.hide(&index.name);
                copies.owned.push((counted.index, Own::PerGang));
            }
        }
        if schedule.mode == Mode::Independent {
            for id in self.free_variables(statement, iteration) {
                if !indices.contains(&id) && !copies.owned.iter().any(|it| it.0 == id) {
                    copies.checked.extend(self.shared(id, iteration, schedule));
                }
            }
        }

        let mut flags = match schedule.mode {
            Mode::Independent => vec!["SKERRY_INDEPENDENT"],
            Mode::Auto => vec!["SKERRY_AUTO"],
            Mode::Sequential => Vec::new(),
        };
        flags.extend((parallel && schedule.gang).then_some("SKERRY_GANG"));
        // The compiler may give an unlabelled loop around a gang loop any level that is left.
        flags.extend((parallel && (schedule.lanes || !schedule.gang)).then_some("SKERRY_LANES"));

        let outer = (self.owned.len(), self.nested);
        self.owned.extend(&copies.owned);
        self.nested |= parallel;
        self.iterate(statement, iteration, &copies, &any_of(&flags));
        self.owned.truncate(outer.0);
        self.nested = outer.1;
    }

    /// A loop of a `kernels` region that has no directive, and that the compiler may parallelise.
    pub(super) fn auto_loop(&mut self, statement: &Stmt) {
        let flags = "SKERRY_AUTO | SKERRY_GANG | SKERRY_LANES";
        let iteration = statement.loop_body().unwrap_or(statement);
        self.iterate(statement, iteration, &Copies::default(), flags);
    }

    fn iterate(&mut self, statement: &Stmt, iteration: &Stmt, copies: &Copies, flags: &str) {
        let (mut outer, mut inner, handle) = (Wrap::default(), Wrap::default(), self.fresh_name());
        copies.declare(&mut outer);
        let site = site(self.unit, statement.span);
        // A cleanup takes its variable's address, which would put a hook on each read of it.
        outer.line(format!(
            "int {handle} = skerry_loop({site}, {flags}), \
             {handle}_end SKERRY_UNTIL(skerry_loop_end) = {handle};"
        ));
        copies.check(&mut outer, &handle);
        inner.block();
        inner.line(format!("skerry_iteration({handle});"));
        self.around(statement.span, outer, |this| {
            this.around(iteration.span, inner, |this| this.statement(iteration));
        });
    }

    fn free_variables(&self, statement: &Stmt, iteration: &Stmt) -> BTreeSet<VariableId> {
        let all = iteration.mentions().into_iter().map(|mention| mention.variable);
        all.filter(|&id| !statement.span.contains(self.unit[id].span)).collect()
    }

    /// The arguments of `skerry_local` for a variable of the device's own that the iterations
    /// share, unless reading the loop shows that they cannot race on it.
    fn shared(&self, id: VariableId, iteration: &Stmt, schedule: Schedule) -> Option<String> {
        let variable = &self.unit[id];
        let declared_here = self.region.is_none_or(|(_, span)| span.contains(variable.span));
        let own = match self.owned.iter().rfind(|it| it.0 == id) {
            Some(&(_, own)) => own,
            None if declared_here && is_automatic(variable) => Own::PerGang,
            None => return None,
        };
        if own == Own::Reduced || (own == Own::PerGang && !schedule.lanes) {
            return None;
        }
        if Shape::of(variable).is_aggregate() {
            return (variable.storage != Storage::Member).then(|| self.whole(id, "0"));
        }
        let mentions = iteration.mentions();
        let mut usages = mentions.iter().filter(|it| it.variable == id).map(|it| it.usage);
        // Compilers privatise a scalar that each iteration writes before it reads.
        if !usages.any(|usage| self.may_write(usage)) || !iteration.exposes(id) {
            return None;
        }
        let accumulates = if accumulates(iteration, id) { " | SKERRY_ACCUMULATES" } else { "" };
        Some(self.whole(id, &format!("SKERRY_TEMPORARY{accumulates}")))
    }
}

/// Whether a new value of the variable is made from its old one.
fn accumulates(iteration: &Stmt, id: VariableId) -> bool {
    let names = |mentions: Vec<skerry_openacc_source::Mention>, usage: Option<Usage>| {
        mentions.iter().any(|it| it.variable == id && usage.is_none_or(|usage| it.usage == usage))
    };
    let mut found = names(iteration.mentions(), Some(Usage::Update));
    iteration.walk_expressions(&mut |expression| {
        if let ExprKind::Assign { target, value, .. } = &expression.kind {
            found |= target.variable() == Some(id) && names(value.mentions(), None);
        }
    });
    found
}
