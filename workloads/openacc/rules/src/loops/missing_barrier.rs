//! The rule `missing-barrier`.

use std::collections::BTreeMap;

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{Compute, Mode, Span};

use super::Analysis;
use super::conflicts::distinct;
use super::dependence::{Shift, Trips, meet};
use super::model::{Access, Action, Construct, Kernel, LoopId};
use super::syntax::quote;

pub(super) const RULE: Rule = Rule {
    name: "missing-barrier",
    summary: "Code in a `parallel` region needs a gang loop before it to have finished.",
    explanation: "Gangs do not wait for each other inside one `parallel` construct. One may start \
        the next loop, or the next trip of a loop around it, while another is still in the last. \
        Likewise, the result of a `reduction` over gangs exists only when the construct has ended.\n\n\
        It is a warning if both loops have the same number of iterations and each iteration keeps \
        to its own elements, since compilers then tend to give it to the same gang.",
    faulty: r"int main(void) {
    int a[100], b[100];
    #pragma acc parallel create(a) copyout(b)
    {
        #pragma acc loop gang
        for (int i = 0; i < 100; i++)
            a[i] = i;
        #pragma acc loop gang
        for (int i = 0; i < 100; i++)
            b[i] = a[99 - i]; // here
    }
    return b[0] != 99;
}
",
    fix: "Give each loop a `parallel` construct of its own, inside one `data` construct.",
    fixed: r"int main(void) {
    int a[100], b[100];
    #pragma acc data create(a) copyout(b)
    {
        #pragma acc parallel loop gang
        for (int i = 0; i < 100; i++)
            a[i] = i;
        #pragma acc parallel loop gang
        for (int i = 0; i < 100; i++)
            b[i] = a[99 - i];
    }
    return b[0] != 99;
}
",
};

const SPLIT: &str = "end the `parallel` construct between the two, and start another";

/// An access, and the gang loop that it is in unless every gang makes it.
#[derive(Clone, Copy)]
struct Site<'k> {
    access: &'k Access<'k>,
    gangs: Option<&'k Construct<'k>>,
}

struct Hazard<'k> {
    severity: Severity,
    /// In the order in which they are meant to happen.
    sites: [Site<'k>; 2],
}

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let kernel = analysis.kernel;
    let combined = kernel.region.is_some_and(|region| region.directive.is_loop());
    let whole = combined && kernel.constructs.first().is_some_and(|it| it.schedule.gang);
    if whole || kernel.compute().is_some_and(|compute| compute != Compute::Parallel) {
        return;
    }
    early_totals(kernel, findings);
    // Races within one loop are other rules' matter, and reductions are dealt with above.
    let mut judged: Vec<_> = analysis.conflicts().iter().map(|it| it.clash.write.root).collect();
    let reduced = kernel.constructs.iter().flat_map(|it| it.directive.reductions());
    judged.extend(reduced.filter_map(|(_, item)| item.root));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for access in
        kernel.accesses.iter().filter(|it| !judged.contains(&it.root) && kernel.is_global(it))
    {
        groups.entry(access.shape()).or_default().push(access);
    }
    // One barrier would mend all the hazards in front of a loop, so the gravest stands for them.
    let mut gravest = BTreeMap::<Option<Span>, Hazard>::new();
    let mut repeated = Vec::new();
    for group in groups.values() {
        let sites = distinct(group)
            .into_iter()
            .map(|access| Site { access, gangs: kernel.gang_loop(access) });
        let sites: Vec<_> = sites.filter(Site::counts).collect();
        for (at, second) in sites.iter().enumerate() {
            for first in &sites[..=at] {
                let place = second.place().or(first.place());
                if gravest.get(&place).is_some_and(|it| it.severity == Severity::Error) {
                    break;
                }
                match hazard(kernel, [*first, *second]) {
                    Some(found) if found.severity == Severity::Error => {
                        _ = gravest.insert(place, found)
                    }
                    Some(found) if first.place() == second.place() => repeated.push(found),
                    Some(found) => _ = gravest.entry(place).or_insert(found),
                    None => {}
                }
            }
        }
    }
    repeated.truncate(gravest.is_empty().into());
    gravest.into_values().chain(repeated).for_each(|hazard| report(kernel, &hazard, findings));
}

impl Site<'_> {
    fn place(&self) -> Option<Span> {
        self.gangs.map(|construct| construct.span)
    }

    /// What every gang writes is the matter of `redundant-write`.
    fn counts(&self) -> bool {
        self.gangs.map_or(!self.access.writes(), |it| it.schedule.mode == Mode::Independent)
    }
}

fn hazard<'k>(kernel: &Kernel, sites: [Site<'k>; 2]) -> Option<Hazard<'k>> {
    let [first, second] = sites;
    let (a, b) = (first.access, second.access);
    if !(a.writes() || b.writes()) || (a.atomic && b.atomic) {
        return None;
    }
    let outside = |id: &&LoopId| {
        sites.iter().flat_map(|it| it.gangs).all(|it| !kernel.within(Some(**id), it.loops[0]))
    };
    let common: Vec<_> = a.loops.iter().filter(|id| b.loops.contains(id)).filter(outside).collect();
    let in_turn =
        (first.place() != second.place()).then(|| (sites, common.last().map(|id| **id), None));
    let next_trip = common.iter().flat_map(|&&id| {
        [sites, [second, first]]
            .map(|sites| (sites, kernel[id].parent, Some(Shift { loops: [id; 2], later: 1 })))
    });
    let all = in_turn.into_iter().chain(next_trip).filter_map(|(sites, shared, shift)| {
        Some(Hazard { severity: severity(kernel, sites, shared, shift)?, sites })
    });
    all.min_by_key(|hazard| hazard.severity)
}

fn severity(
    kernel: &Kernel,
    sites: [Site; 2],
    shared: Option<LoopId>,
    trip: Option<Shift>,
) -> Option<Severity> {
    let accesses = sites.map(|site| site.access);
    let test = |apart: Option<Shift>| {
        let shifts: Vec<_> = apart.into_iter().chain(trip).collect();
        meet(kernel, accesses, Trips { shared, shifts: &shifts })
    };
    let anywhere = test(None);
    let mut apart = None;
    let mut aligned = false;
    if let [Some(a), Some(b)] = sites.map(|site| site.gangs) {
        let levels = || a.loops.iter().copied().zip(b.loops.iter().copied());
        let has = |(x, y): &(LoopId, LoopId)| {
            accesses[0].loops.contains(x) && accesses[1].loops.contains(y)
        };
        let shifts = levels()
            .filter(has)
            .flat_map(|(x, y)| [0, 1].map(|later| Shift { loops: [x, y], later }));
        apart = shifts.filter_map(|shift| test(Some(shift))).max_by_key(|meeting| meeting.certain);
        let unlike =
            |(x, y): (LoopId, LoopId)| kernel[x].last.is_some() && kernel[x].last != kernel[y].last;
        aligned = a.loops.len() == b.loops.len() && !levels().any(unlike);
        // `gang(static:n)` promises equal loops the same gangs.
        let is_static =
            |it: &Construct| kernel.context.unit.text_of(it.directive.span).contains("static");
        if aligned && apart.is_none() && is_static(a) && is_static(b) {
            return None;
        }
    }
    let sure =
        apart.is_some_and(|it| it.certain) || (!aligned && anywhere.is_some_and(|it| it.certain));
    apart.or(anywhere).map(|_| if sure { Severity::Error } else { Severity::Warning })
}

fn report(kernel: &Kernel, hazard: &Hazard, findings: &mut Vec<Finding>) {
    let [first, second] = hazard.sites.map(|site| site.access);
    let unit = kernel.context.unit;
    let done = if second.reads() && first.writes() { "read" } else { "overwritten" };
    let (past, doing) = if first.writes() { ("written", "writing") } else { ("read", "reading") };
    let name = quote(unit, second.span);
    let message = format!("`{name}` is {done} while another gang may still be {doing} it");
    let mut draft = kernel.context.finding(&RULE, hazard.severity, second.span, message);
    draft = draft.note(first.span, format!("`{}` is {past} here", quote(unit, first.span)));
    if let Some(construct) = hazard.sites[0].gangs {
        draft = draft.note(construct.directive.span, "gangs do not wait at the end of this loop");
    }
    draft.variable(second.root).help(SPLIT).report(findings);
}

/// Uses of a gang loop's `reduction` before the region has ended.
fn early_totals(kernel: &Kernel, findings: &mut Vec<Finding>) {
    for construct in kernel.constructs.iter().filter(|it| it.schedule.gang) {
        for id in construct.directive.reductions().filter_map(|(_, item)| item.base.variable()) {
            let later = kernel.accesses.iter().filter(|it| it.span.start >= construct.span.end);
            let mut later = later.filter(|it| it.root == id && it.accumulates().is_none());
            let Some(read) = later.next().filter(|it| it.action == Action::Read) else { continue };
            // A gang may total its share in its own variable, if it then adds that to a shared one.
            let severity = match kernel.is_global(read) {
                true => Severity::Error,
                false if kernel.gang_loop(read).is_some() => Severity::Warning,
                false => continue,
            };
            let name = &kernel.context.unit[id].name;
            let message = format!("`{name}` is read before the gangs' parts of it are combined");
            let note = "the result of this `reduction` exists only when the region has ended";
            let draft = kernel.context.finding(&RULE, severity, read.span, message).variable(id);
            draft.note(construct.directive.span, note).help(SPLIT).report(findings);
        }
    }
}
