//! Finds the variables on which a loop's iterations clash, and names the fault, once for each.

use std::collections::{BTreeMap, HashSet};

use skerry_openacc_findings::{Rule, Severity};
use skerry_openacc_source::{ClauseKind, Mode, ReductionOp, Span};

use super::dependence::{Meeting, carried};
use super::model::{Access, Action, Construct, Kernel, LoopId, Sharing};
use super::spin::awaited;
use super::syntax::{is_aggregate, quote, same};
use crate::context::Draft;

/// Accesses to one variable are compared in pairs, so only this many distinct ones are.
const MOST_ACCESSES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Reduction(ReductionOp),
    /// Every iteration uses it as a temporary.
    Scratch,
    Dependence,
    ReadWrite,
    WriteWrite,
}

/// Two accesses that meet in different iterations. They may be one and the same.
#[derive(Clone, Copy)]
pub(super) struct Clash<'k> {
    pub fault: Fault,
    pub write: &'k Access<'k>,
    pub other: &'k Access<'k>,
    pub meeting: Meeting,
    /// Whether `write` is in the earlier iteration.
    pub write_first: bool,
}

/// A clash in a loop that runs in parallel.
pub(super) struct Conflict<'k> {
    pub kernel: &'k Kernel<'k>,
    pub construct: &'k Construct<'k>,
    pub sharing: Sharing,
    pub clash: Clash<'k>,
}

impl<'k> Conflict<'k> {
    /// A finding at an access, with a note at the directive.
    pub fn draft(&self, rule: &Rule, at: &Access, message: String) -> Draft<'k> {
        let severity = if self.clash.meeting.certain { Severity::Error } else { Severity::Warning };
        let draft = self.kernel.context.finding(rule, severity, at.span, message).variable(at.root);
        let why = if self.construct.is_asserted() {
            "`independent` lets the iterations run at once"
        } else {
            "the iterations of this loop run at once"
        };
        draft.note(self.construct.directive.span, why)
    }

    pub fn quote(&self, access: &Access) -> String {
        quote(self.kernel.context.unit, access.span)
    }
}

impl Construct<'_> {
    pub fn is_asserted(&self) -> bool {
        self.directive.has(|kind| matches!(kind, ClauseKind::Independent))
    }

    pub fn names_lanes(&self) -> bool {
        self.directive.has(|kind| matches!(kind, ClauseKind::Worker(_) | ClauseKind::Vector(_)))
    }
}

/// Where nested loops clash on one access, the outermost of the surest stands for them.
pub(super) fn conflicts<'k>(kernel: &'k Kernel<'k>) -> Vec<Conflict<'k>> {
    let waits = kernel.loops.iter().filter_map(|it| awaited(kernel, it.statement));
    let waits: Vec<_> = waits.map(|read| read.span).collect();
    let mut all = Vec::new();
    for construct in kernel.constructs.iter().filter(|it| it.schedule.mode == Mode::Independent) {
        for mut group in groups(kernel, &construct.loops, construct.span) {
            group.retain(|access| !waits.contains(&access.span));
            all.extend(conflict(kernel, construct, &group));
        }
    }
    all.sort_by_key(|conflict| !conflict.clash.meeting.certain);
    let mut seen = HashSet::new();
    all.retain(|Conflict { clash, .. }| {
        let fresh = [clash.write, clash.other].iter().all(|it| !seen.contains(&it.span));
        seen.extend([clash.write.span, clash.other.span]);
        fresh
    });
    all
}

/// The accesses in a nest to each variable or member that it writes and that is not its own.
pub(super) fn groups<'k>(
    kernel: &'k Kernel<'k>,
    nest: &[LoopId],
    scope: Span,
) -> Vec<Vec<&'k Access<'k>>> {
    let inside = |access: &&Access| nest.first().is_some_and(|id| access.loops.contains(id));
    let writes = kernel.accesses.iter().filter(|access| access.writes()).filter(inside);
    let written: HashSet<_> = writes.map(|access| access.root).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for access in kernel.accesses.iter().filter(inside) {
        if written.contains(&access.root) && !kernel.is_local(access, scope) {
            groups.entry(access.shape()).or_default().push(access);
        }
    }
    groups.into_values().collect()
}

fn conflict<'k>(
    kernel: &'k Kernel<'k>,
    construct: &'k Construct<'k>,
    group: &[&'k Access<'k>],
) -> Option<Conflict<'k>> {
    let first = *group.first()?;
    let sharing = kernel.sharing(first, construct.span);
    let (gang, lanes) = (construct.schedule.gang, construct.schedule.lanes);
    let visible = sharing.among_gangs() || sharing == Sharing::FirstPrivate;
    if construct.reduces(first.root) || !(lanes || (gang && visible)) {
        return None;
    }
    let mut clash = clash(kernel, &construct.loops, group, sharing == Sharing::Mapped)?;
    // Each gang may have been handed an element of its own.
    if !lanes && kernel.is_untraced(clash.write) {
        return None;
    }
    // Without a level, the loop is shared among lanes only if the compiler so chooses.
    let maybe_lanes = gang && !construct.names_lanes();
    match sharing {
        // A gang may total its share in its own copy, but no result can rest on what that share is.
        Sharing::FirstPrivate if !lanes && clash.fault != Fault::Dependence => return None,
        Sharing::Reduced if maybe_lanes => return None,
        Sharing::Reduced => clash.meeting.certain = false,
        Sharing::Private if maybe_lanes => clash.meeting.certain = false,
        _ => {}
    }
    Some(Conflict { kernel, construct, sharing, clash })
}

/// The surest clash in one of [`groups`]. Compilers give each iteration its own copy of a scalar
/// temporary unless it is `mapped`.
pub(super) fn clash<'k>(
    kernel: &'k Kernel<'k>,
    nest: &[LoopId],
    group: &[&'k Access<'k>],
    mapped: bool,
) -> Option<Clash<'k>> {
    let (first, outer) = (*group.first()?, *nest.first()?);
    let body = kernel[outer].statement.loop_body()?;
    let scalar = first.path.is_empty() && !is_aggregate(&kernel.context.unit[first.root].ty);
    let temporary = kernel.opening_read(group, body.span).is_none();
    let (mut candidates, mut sure) = (distinct(group), true);
    if scalar && !temporary {
        // What is read after the iteration's own write is no sign of a recurrence.
        let overwritten = group.iter().position(|it| it.action == Action::Write);
        candidates = distinct(&group[..overwritten.map_or(group.len(), |at| at + 1)]);
    } else if scalar && !mapped {
        // `if (c) last = x; use(last);` carries a value from one iteration to a later one.
        let [write, read, ..] = group else { return None };
        let carries = write.guards.len() > read.guards.len() && write.loops == read.loops;
        let exposed = body.exposure(first.root).read.is_some_and(|it| it.span == read.span);
        (carries && exposed && write.writes() && read.reads()).then_some(())?;
        (candidates, sure) = (vec![*write, *read], false);
    }

    let mut found = surest(kernel, nest, &candidates)?;
    let Clash { write, other, .. } = found;
    let moves = |access: &Access| {
        access.symbols().any(|id| nest.iter().any(|it| kernel[*it].counter == id))
    };
    let drifts = |access: &&Access| {
        access.symbols().any(|id| kernel.symbols.get(id).home.is_some_and(|it| nest.contains(&it)))
    };
    let totals = write.accumulates().filter(|op| {
        let mut alike = group.iter().filter(|access| access.path == write.path);
        alike.all(|it| it.accumulates() == Some(*op)) && other.path == write.path
    });
    let reads = write.reads() || other.reads();
    found.fault = match totals {
        _ if write.atomic || other.atomic => {
            let plain = if write.atomic { other } else { write };
            if plain.reads() { Fault::ReadWrite } else { Fault::WriteWrite }
        }
        Some(op) if !kernel.varies(write, outer) => Fault::Reduction(op),
        _ if !reads => Fault::WriteWrite,
        _ if temporary && sure && !group.iter().any(drifts) => Fault::Scratch,
        _ if scalar
            || (moves(write) && kernel.varies(other, outer) && write.path != other.path) =>
        {
            Fault::Dependence
        }
        _ => Fault::ReadWrite,
    };
    found.meeting.certain &=
        sure && !(found.fault == Fault::WriteWrite && agree(kernel, outer, &found));
    Some(found)
}

/// Whether both writes store one constant, as is done to a flag.
fn agree(kernel: &Kernel, outer: LoopId, clash: &Clash) -> bool {
    let Some((value, other)) = clash.write.stored.zip(clash.other.stored) else { return false };
    let changing = kernel[outer].statement.mentions().into_iter().filter(|it| it.usage.writes());
    let changing: HashSet<_> = changing.map(|mention| mention.variable).collect();
    same(value, other)
        && value.mentions().iter().all(|mention| !changing.contains(&mention.variable))
}

/// Without those that repeat an earlier one.
pub(super) fn distinct<'k>(group: &[&'k Access<'k>]) -> Vec<&'k Access<'k>> {
    let mut seen = HashSet::new();
    let all = group.iter().copied().filter(|it| it.action != Action::Escape);
    all.filter(|it| {
        seen.insert((&it.path, it.reads(), it.writes(), it.atomic, &it.loops, &it.guards))
    })
    .take(MOST_ACCESSES)
    .collect()
}

/// Certain before doubtful, and then with a plain read before without.
fn surest<'k>(kernel: &Kernel, nest: &[LoopId], all: &[&'k Access<'k>]) -> Option<Clash<'k>> {
    let rank = |clash: &Clash| (clash.meeting.certain, !clash.other.writes());
    let mut best: Option<Clash> = None;
    for &write in all.iter().filter(|access| access.writes()) {
        for &other in all.iter().filter(|other| !(other.atomic && write.atomic)) {
            let both = |id: &&LoopId| write.loops.contains(id) && other.loops.contains(id);
            for (carrier, write_first) in
                nest.iter().filter(both).flat_map(|id| [(id, true), (id, false)])
            {
                let (first, second) = if write_first { (write, other) } else { (other, write) };
                let Some(meeting) = carried(kernel, first, second, *carrier) else { continue };
                let clash = Clash { fault: Fault::ReadWrite, write, other, meeting, write_first };
                if rank(&clash) == (true, true) {
                    return Some(clash);
                } else if best.is_none_or(|best| rank(&best) < rank(&clash)) {
                    best = Some(clash);
                }
            }
        }
    }
    best
}
