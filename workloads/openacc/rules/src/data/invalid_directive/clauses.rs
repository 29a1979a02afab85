//! Which clauses each directive takes and needs, by OpenACC 3.3.

use skerry_openacc_findings::{Finding, Severity};
use skerry_openacc_source::{Clause, ClauseKind, Compute, DataAction, Directive, DirectiveKind};

use super::RULE;
use crate::Context;

const DATA: &str = "copy copyin copyout create no_create present deviceptr attach default";
const COMPUTE: &str = "async wait device_type if self";
const SIZES: &str = "num_gangs num_workers vector_length";
const COPIES: &str = "private firstprivate reduction";
const LOOP: &str = "collapse gang worker vector seq independent auto tile";
const LEVELS: &str = "gang worker vector seq";
const DECLARE: &str = "copy copyin copyout create present deviceptr device_resident link";

/// Lists of the clauses that it takes.
fn allowed(kind: &DirectiveKind) -> Vec<&'static str> {
    match kind {
        DirectiveKind::Compute(Compute::Parallel) => vec![DATA, COMPUTE, SIZES, COPIES],
        DirectiveKind::Compute(Compute::Serial) => vec![DATA, COMPUTE, COPIES],
        DirectiveKind::Compute(Compute::Kernels) => vec![DATA, COMPUTE, SIZES],
        DirectiveKind::Combined(compute) => {
            [allowed(&DirectiveKind::Compute(*compute)), allowed(&DirectiveKind::Loop)].concat()
        }
        DirectiveKind::Loop => vec![LOOP, "device_type private reduction"],
        DirectiveKind::Data => vec![DATA, "if async wait device_type"],
        DirectiveKind::EnterData => vec!["copyin create attach if async wait"],
        DirectiveKind::ExitData => vec!["copyout delete detach finalize if async wait"],
        DirectiveKind::HostData => vec!["use_device if if_present"],
        DirectiveKind::Update => vec!["self device if if_present async wait device_type"],
        DirectiveKind::Wait => vec!["wait async if"],
        // OpenACC 3.4 adds it.
        DirectiveKind::Atomic(_) => vec!["if"],
        DirectiveKind::Cache => vec!["cache"],
        DirectiveKind::Declare => vec![DECLARE],
        DirectiveKind::Routine(_) => vec![LEVELS, "bind nohost device_type"],
        DirectiveKind::Init | DirectiveKind::Shutdown => vec!["device_type device_num if"],
        DirectiveKind::Set => vec!["default_async device_num device_type if"],
    }
}

/// The clauses of which it needs one, and whether compilers insist.
fn required(kind: &DirectiveKind) -> Option<(&'static str, Severity)> {
    Some(match kind {
        DirectiveKind::Data => (DATA, Severity::Warning),
        DirectiveKind::EnterData => ("copyin create attach", Severity::Error),
        DirectiveKind::ExitData => ("copyout delete detach", Severity::Error),
        DirectiveKind::HostData => ("use_device", Severity::Error),
        DirectiveKind::Update => ("self device", Severity::Error),
        DirectiveKind::Declare => (DECLARE, Severity::Error),
        DirectiveKind::Routine(_) => (LEVELS, Severity::Warning),
        DirectiveKind::Set => ("default_async device_num device_type", Severity::Error),
        _ => return None,
    })
}

/// Its name in OpenACC 3, however it is spelt.
fn name(clause: &Clause) -> &str {
    match &clause.kind {
        ClauseKind::Data { action, .. } => action.name(),
        ClauseKind::DeviceType(_) => "device_type",
        ClauseKind::Wait(_) => "wait",
        ClauseKind::Cache(_) => "cache",
        ClauseKind::DefaultNone | ClauseKind::DefaultPresent => "default",
        _ => &clause.name,
    }
}

fn is_in(list: &str, clause: &Clause) -> bool {
    list.split(' ').any(|listed| listed == name(clause))
}

fn quoted(lists: &[&str]) -> String {
    let mut names: Vec<_> = lists.iter().flat_map(|list| list.split(' ')).collect();
    names.sort_unstable();
    names.dedup();
    format!("`{}`", names.join("`, `"))
}

pub(super) fn check(context: &Context, directive: &Directive, findings: &mut Vec<Finding>) {
    let (at, title) = (directive.span, directive.name());
    let allowed = allowed(&directive.kind);
    for clause in &directive.clauses {
        // `update host` is read as `self`, which a compute construct takes in another sense.
        let misread =
            matches!(clause.kind, ClauseKind::Data { action: DataAction::UpdateSelf, .. })
                && directive.kind != DirectiveKind::Update;
        if misread || !allowed.iter().any(|list| is_in(list, clause)) {
            context
                .error(&RULE, at, format!("`{title}` does not take a `{}` clause", clause.name))
                .help(format!("it takes {}", quoted(&allowed)))
                .report(findings);
            return;
        }
    }
    if let Some((list, severity)) = required(&directive.kind)
        && !directive.clauses.iter().any(|clause| is_in(list, clause))
    {
        context
            .finding(&RULE, severity, at, format!("`{title}` lacks a clause that it needs"))
            .help(format!("add one of {}", quoted(&[list])))
            .report(findings);
    }
    if !matches!(directive.kind, DirectiveKind::Init | DirectiveKind::Shutdown | DirectiveKind::Set)
    {
        let groups = directive.clauses.split(|it| matches!(it.kind, ClauseKind::DeviceType(_)));
        for (number, group) in groups.enumerate() {
            check_group(context, directive, group, number > 0, findings);
        }
    }
}

/// The clauses before any `device_type`, or those that follow one.
fn check_group(
    context: &Context,
    directive: &Directive,
    group: &[Clause],
    specific: bool,
    findings: &mut Vec<Finding>,
) {
    let at = directive.span;
    let routine = matches!(directive.kind, DirectiveKind::Routine(_));
    let once = |clause: &Clause| {
        matches!(clause.kind, ClauseKind::OnHost(_))
            || [SIZES, "if default async collapse"].iter().any(|list| is_in(list, clause))
    };
    let judged = |clause: &&Clause| once(clause) || is_in(LOOP, clause);
    let judged: Vec<_> = group.iter().filter(judged).collect();
    let conflict = |first: &Clause, second: &Clause| {
        let both = |list| is_in(list, first) && is_in(list, second);
        let (a, b) = (name(first), name(second));
        if a == b {
            once(first).then(|| format!("`{a}` is given twice"))
        } else {
            let levels = both(LEVELS) && (routine || a == "seq" || b == "seq");
            (levels || both("seq independent auto")).then(|| format!("`{a}` contradicts `{b}`"))
        }
    };
    let mut pairs = judged
        .iter()
        .enumerate()
        .flat_map(|(number, second)| judged[..number].iter().map(move |first| (first, second)));
    if let Some(message) = pairs.find_map(|(first, second)| conflict(first, second)) {
        context.error(&RULE, at, message).help("remove one of them").report(findings);
    }
    let general =
        |it: &&Clause| ![SIZES, LOOP, "async wait bind"].iter().any(|list| is_in(list, it));
    if let Some(clause) = group.iter().find(general).filter(|_| specific) {
        context
            .warning(&RULE, at, format!("`{}` may not follow `device_type`", clause.name))
            .help("move it before the first `device_type`")
            .report(findings);
    }
}

pub(super) fn check_at_file_scope(
    context: &Context,
    directive: &Directive,
    findings: &mut Vec<Finding>,
) {
    use DataAction::{Copy, CopyOut, Present};
    let mut actions = directive.data_items().map(|(action, _)| action);
    if let Some(action) = actions.find(|action| matches!(action, Copy | CopyOut | Present))
        && directive.kind == DirectiveKind::Declare
    {
        let message = format!("`declare` outside a function does not take `{}`", action.name());
        context
            .error(&RULE, directive.span, message)
            .help("write `create` or `copyin`, and move the values with `update`")
            .report(findings);
    }
}
