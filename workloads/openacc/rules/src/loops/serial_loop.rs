//! The rule `serial-loop`.

use skerry_openacc_findings::{Finding, Rule};
use skerry_openacc_source::{
    ClauseKind, Compute, ExprKind, Mode, Span, StmtKind, Storage, Type, VariableId,
};

use super::Analysis;
use super::conflicts::{Fault, clash, groups};
use super::model::{Construct, Kernel, LoopId, Part};
use super::redundant_write::redundant_writes;
use super::syntax::{callee_name, exit, is_harmless, quote, uncast};

pub(super) const RULE: Rule = Rule {
    name: "serial-loop",
    summary: "A loop in a compute region is predicted to run on one thread.",
    explanation: "A `parallel` construct shares out only the loops that have a `loop` directive. \
        Under `kernels` or `auto`, the compiler shares out only what it proves independent, which \
        a dependence or a pointer that may overlap another prevents. No loop can be shared out \
        unless its trips can be counted before it starts.\n\n\
        The result is right but slow, and compilers differ, so this is always a warning. `seq` \
        and `serial` say that it is meant.",
    faulty: r"int main(void) {
    int a[100];
    #pragma acc parallel copyout(a)
    for (int i = 0; i < 100; i++) // here
        a[i] = i;
    return a[99] != 99;
}
",
    fix: "Add `loop`; under `kernels`, add `independent`, or declare the pointers `restrict`.",
    fixed: r"int main(void) {
    int a[100];
    #pragma acc parallel loop copyout(a)
    for (int i = 0; i < 100; i++)
        a[i] = i;
    return a[99] != 99;
}
",
};

/// Why a loop will not be shared out, and what would change that.
struct Obstacle {
    reason: String,
    help: String,
    variable: Option<VariableId>,
}

impl Obstacle {
    fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: help.into(), variable: None }
    }
}

pub(super) fn check(analysis: &Analysis, findings: &mut Vec<Finding>) {
    let kernel = analysis.kernel;
    let mut report = |at: Span, Obstacle { reason, help, variable }| {
        let message = format!("this loop will probably run serially: {reason}");
        let draft = kernel.context.warning(&RULE, at, message).help(help);
        variable.into_iter().fold(draft, |draft, id| draft.variable(id)).report(findings);
    };
    if let Some((id, obstacle)) = undirected(analysis).or_else(|| one_gang(kernel)) {
        return report(kernel[id].statement.span, obstacle);
    }
    for construct in kernel.constructs.iter().filter(|it| it.schedule.mode == Mode::Independent) {
        if let Some((id, obstacle)) =
            construct.loops.iter().find_map(|id| Some((*id, uncounted(kernel, *id)?)))
        {
            report(kernel[id].statement.span, obstacle);
        }
    }
    for top in ids(kernel).filter(|id| kernel[*id].parent.is_none()) {
        if let Some((id, obstacle)) = blocked_nest(kernel, top) {
            report(kernel[id].statement.span, obstacle);
        }
    }
}

fn ids(kernel: &Kernel) -> impl Iterator<Item = LoopId> + use<> {
    (0..kernel.loops.len()).map(LoopId)
}

fn construct_of<'k>(kernel: &'k Kernel<'k>, id: LoopId) -> Option<&'k Construct<'k>> {
    kernel.constructs.iter().find(|construct| construct.loops.contains(&id))
}

fn undirected(analysis: &Analysis) -> Option<(LoopId, Obstacle)> {
    let kernel = analysis.kernel;
    if kernel.compute() != Some(Compute::Parallel) || !kernel.constructs.is_empty() {
        return None;
    }
    let id = ids(kernel).find(|id| kernel[*id].statement.counted().is_some())?;
    let obstacle = Obstacle::new(
        "the `parallel` construct has no `loop` directive",
        "put `#pragma acc loop` before it, or use `serial` if that is meant",
    );
    (!may_call_loops(kernel) && redundant_writes(analysis).is_empty()).then_some((id, obstacle))
}

/// Whether it calls a routine that may share out loops of its own.
fn may_call_loops(kernel: &Kernel) -> bool {
    let mut found = false;
    kernel.statement().walk_expressions(&mut |expression| {
        let ExprKind::Call { callee, .. } = &expression.kind else { return };
        let mut functions = kernel.context.unit.functions.iter();
        let known = functions.find(|it| Some(it.name.as_str()) == callee_name(callee));
        found |= known.map_or(!is_harmless(callee), |function| {
            function
                .routine
                .as_ref()
                .is_some_and(|it| !it.has(|kind| matches!(kind, ClauseKind::Seq)))
        });
    });
    found
}

fn one_gang(kernel: &Kernel) -> Option<(LoopId, Obstacle)> {
    let one = |size| kernel.context.constants.value(size) == Some(1);
    let mut clauses = kernel.region?.directive.clauses.iter();
    clauses.find(|it| matches!(&it.kind, ClauseKind::NumGangs(sizes) if sizes.iter().all(one)))?;
    let shares = kernel.constructs.iter().any(|it| it.schedule.lanes) || may_call_loops(kernel);
    let construct = kernel.constructs.iter().find(|it| it.schedule.mode != Mode::Sequential)?;
    let obstacle = Obstacle::new(
        "it is shared only among gangs, and `num_gangs` is 1",
        "remove `num_gangs(1)`, or add `vector` to the loop",
    );
    (!shares).then_some((*construct.loops.first()?, obstacle))
}

fn uncounted(kernel: &Kernel, id: LoopId) -> Option<Obstacle> {
    let statement = kernel[id].statement;
    if exit(statement.loop_body()?).is_some() {
        let help = "let every iteration run, and take the answer out with a `reduction`";
        return Some(Obstacle::new("it can be left early", help));
    }
    let countable =
        statement.counted().is_some() || matches!(statement.kind, StmtKind::ForEach { .. });
    let help = "write it as `for (i = first; i < bound; i += step)`, and leave `i` alone inside";
    (!countable).then(|| Obstacle::new("its trips cannot be counted before it starts", help))
}

/// The first loop of a nest that is left to the compiler, if it can share none of them out.
fn blocked_nest(kernel: &Kernel, top: LoopId) -> Option<(LoopId, Obstacle)> {
    let mut first = None;
    for id in ids(kernel).filter(|id| kernel.within(Some(*id), top)) {
        let plain =
            if kernel.compute() == Some(Compute::Kernels) { Mode::Auto } else { Mode::Sequential };
        let construct = construct_of(kernel, id);
        match construct.map_or(plain, |construct| construct.schedule.mode) {
            Mode::Independent => return None,
            Mode::Sequential => {}
            Mode::Auto => {
                let obstacle = uncounted(kernel, id)
                    .or_else(|| dependence(kernel, id, construct))
                    .or_else(|| overlap(kernel, id))?;
                first.get_or_insert((id, obstacle));
            }
        }
    }
    first
}

fn dependence(kernel: &Kernel, id: LoopId, construct: Option<&Construct>) -> Option<Obstacle> {
    let scope = construct.map_or(kernel[id].statement.span, |construct| construct.span);
    groups(kernel, &[id], scope).into_iter().find_map(|group| {
        let clash = clash(kernel, &[id], &group, false)?;
        let root = clash.write.root;
        // Compilers find a scalar's reduction by themselves.
        let inferred = matches!(clash.fault, Fault::Reduction(_)) && clash.write.path.is_empty();
        let reason =
            format!("its iterations meet on `{}`", quote(kernel.context.unit, clash.write.span));
        let obstacle = Obstacle::new(reason, "remove the dependence, or mark the loop `seq`");
        let harmless = inferred || construct.is_some_and(|it| it.reduces(root));
        (!harmless).then_some(Obstacle { variable: Some(root), ..obstacle })
    })
}

/// A write through a pointer that, for all the compiler knows, overlaps another that the loop uses.
fn overlap(kernel: &Kernel, id: LoopId) -> Option<Obstacle> {
    let (unit, constants) = (kernel.context.unit, &kernel.context.constants);
    let loose = kernel.accesses.iter().filter(|access| {
        let variable = &unit[access.root];
        let pointer = matches!(variable.ty, Type::Pointer(_))
            || (matches!(variable.ty, Type::Array(..)) && variable.storage == Storage::Parameter);
        let fresh = constants.only_source(access.root).is_some_and(|source| {
            matches!(uncast(source).kind, ExprKind::Call { .. } | ExprKind::New { .. })
        });
        pointer
            && !variable.restrict
            && !(fresh && variable.storage == Storage::Local)
            && matches!(access.path.first(), Some(Part::Offset(_)))
            && access.loops.contains(&id)
            && !kernel[id].statement.span.contains(variable.span)
    });
    let write = loose.clone().find(|access| access.writes())?;
    let other = loose.clone().find(|access| access.root != write.root)?;
    let [written, used] = [write, other].map(|access| &unit[access.root].name);
    let obstacle = Obstacle::new(
        format!("`{written}` may overlap `{used}`"),
        format!("if it never does, declare `{written}` `restrict`, or add `loop independent`"),
    );
    Some(Obstacle { variable: Some(write.root), ..obstacle })
}
