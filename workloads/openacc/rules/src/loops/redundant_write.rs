//! The rule `redundant-write`.

use std::collections::HashSet;

use skerry_openacc_findings::{Finding, Rule, Severity};
use skerry_openacc_source::{ClauseKind, Compute};

use super::Analysis;
use super::model::{Access, Kernel};
use super::syntax::quote;

pub(super) const RULE: Rule = Rule {
    name: "redundant-write",
    summary: "Every gang writes the same shared data, outside any gang loop.",
    explanation: "All gangs run the code of a `parallel` construct that is not in a gang loop, so \
        an update there is made once by each, and they race.\n\n\
        It is an error if `num_gangs` is above 1 and the write changes what it read. It is a \
        warning if all gangs store the same value, or if the compiler chooses their number because \
        the region has a gang loop. With neither, compilers start one gang, and nothing is reported.",
    faulty: r"int main(void) {
    int steps[1] = {0}, a[100];
    #pragma acc parallel num_gangs(4) copy(steps) copyout(a)
    {
        steps[0] += 1; // here
        #pragma acc loop gang
        for (int i = 0; i < 100; i++)
            a[i] = i;
    }
    return steps[0] != 1 || a[99] != 99;
}
",
    fix: "Move the write to a `serial` construct, or share its loop out with `loop gang`.",
    fixed: r"int main(void) {
    int steps[1] = {0}, a[100];
    #pragma acc serial copy(steps)
    steps[0] += 1;
    #pragma acc parallel loop gang num_gangs(4) copyout(a)
    for (int i = 0; i < 100; i++)
        a[i] = i;
    return steps[0] != 1 || a[99] != 99;
}
",
};

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let kernel = analysis.kernel;
    let Some(region) = kernel.region else { return };
    let mut seen = HashSet::new();
    for (write, severity) in redundant_writes(analysis) {
        if seen.insert(write.root) {
            let name = quote(kernel.context.unit, write.span);
            let help = if write.loops.is_empty() {
                "move it to a `serial` construct, or before the region"
            } else {
                "share a loop around it out with `#pragma acc loop gang`, or write `num_gangs(1)`"
            };
            kernel
                .context
                .finding(
                    &RULE,
                    severity,
                    write.span,
                    format!("every gang writes the same `{name}`"),
                )
                .variable(write.root)
                .note(region.directive.span, "each gang runs all that is not in a gang loop")
                .help(help)
                .report(findings);
        }
    }
}

/// Errors first.
pub(super) fn redundant_writes<'k>(analysis: &Analysis<'k>) -> Vec<(&'k Access<'k>, Severity)> {
    let kernel = analysis.kernel;
    let Some(region) = kernel.region.filter(|it| it.compute == Compute::Parallel) else {
        return Vec::new();
    };
    let sizes = region.directive.clauses.iter().flat_map(|clause| match &clause.kind {
        ClauseKind::NumGangs(sizes) => sizes.as_slice(),
        _ => &[],
    });
    let sizes: Vec<_> = sizes.map(|size| kernel.context.constants.value(size)).collect();
    let several = sizes.iter().any(|size| *size > Some(1));
    if !several && !sizes.contains(&None) && !kernel.constructs.iter().any(|it| it.schedule.gang) {
        return Vec::new();
    }
    let raced =
        |write: &Access| analysis.conflicts().iter().any(|it| it.clash.write.root == write.root);
    let writes = kernel.accesses.iter().filter(|it| it.writes() && !it.atomic);
    let writes = writes.filter(|it| kernel.gang_loop(it).is_none() && kernel.is_global(it));
    let mut all: Vec<_> = writes
        .filter(|write| !raced(write) && !is_index(kernel, write))
        .map(|write| {
            let sure =
                several && changes(kernel, write) && !kernel.is_guarded(write, region.body.span);
            (write, if sure { Severity::Error } else { Severity::Warning })
        })
        .collect();
    all.sort_by_key(|(_, severity)| *severity);
    all
}

/// A loop's header is evaluated outside the loop, but its index is private all the same.
fn is_index(kernel: &Kernel, write: &Access) -> bool {
    kernel.is_local(write, kernel.statement().span)
}

/// Whether doing it twice differs from doing it once.
fn changes(kernel: &Kernel, write: &Access) -> bool {
    let from_itself = |read: &Access| {
        let inside = write.stored.is_some_and(|value| value.span.contains(read.span));
        inside && read.root == write.root && read.path == write.path
    };
    write.reads() || kernel.accesses.iter().any(from_itself)
}
