//! `wrong-data-clause`: a read of the copy that does not hold the values.

use skerry_openacc_findings::{Finding, Rule};
use skerry_openacc_source::DataAction;

use super::flow::{Fault, FaultKind, Site, Spelling};
use crate::Context;
use crate::context::Draft;

pub(super) const RULE: Rule = Rule {
    name: "wrong-data-clause",
    summary: "Data is read on one side while its values are only on the other.",
    explanation: "The host and the device each have a copy. `create` and `copyout` leave the \
        device's without values, `copyin` and `create` drop what the device writes, and between the \
        start and the end of a data region only `update` moves anything. A clause does nothing when \
        the data is already present. So it is an error only when the whole past of the data is in \
        sight, and the read is sure to happen and to reach the elements in question. It is a warning \
        when a caller may have mapped the data, when a condition may rule the read out, and in a \
        program that tests for separate memory, which reads stale data on purpose.",
    faulty: r"int main(void) {
    double a[100] = {0};
    #pragma acc parallel loop copyin(a)
    for (int i = 0; i < 100; i++)
        a[i] += i;
    return a[99] != 99; // here
}
",
    fix: "Use `copyin` for what the device reads, `copyout` for what it writes, and `copy` for both. \
        Inside a data region, write `update device` after the host writes, and `update self` before \
        it reads.",
    fixed: r"int main(void) {
    double a[100] = {0};
    #pragma acc parallel loop copy(a)
    for (int i = 0; i < 100; i++)
        a[i] += i;
    return a[99] != 99;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for draft in context.faults().iter().filter_map(|fault| word(context, fault)) {
        draft.report(findings);
    }
}

fn word<'a>(context: &Context<'a>, fault: &Fault) -> Option<Draft<'a>> {
    let name = &context.unit[fault.variable].name;
    let draft = |message| {
        context.finding(&RULE, fault.severity(), fault.at, message).variable(fault.variable)
    };
    let instead = |site: &Site, action: DataAction| {
        let item = context.unit.text_of(site.item);
        match site.spelling {
            Spelling::Routine => format!("call `acc_{}`", action.name()),
            _ => format!("write `{}({item})`", action.name()),
        }
    };
    let update = |direction| {
        let section = if context.is_unsized(fault.variable) { "[0:length]" } else { "" };
        format!("write `#pragma acc update {direction}({name}{section})` in between")
    };
    let copy_back = |site: &Site| {
        let text = context.unit.text_of(site.directive);
        match site.action {
            _ if site.spelling == Spelling::Routine => "call `acc_copyout` on all of it".into(),
            _ if text.contains("enter") => "name all of it in `exit data copyout`".into(),
            DataAction::Create => instead(site, DataAction::CopyOut),
            _ => instead(site, DataAction::Copy),
        }
    };
    Some(match &fault.kind {
        FaultKind::UnsetRead { mapped, unused } => {
            let action = match mapped.action {
                DataAction::CopyOut => DataAction::Copy,
                _ => DataAction::CopyIn,
            };
            let draft = draft(format!("the device reads `{name}` before it has values there"))
                .note(mapped.directive, format!("{} only allocates it", context.show_site(mapped)))
                .help(instead(mapped, action));
            unused.iter().fold(draft, |draft, site| {
                let clause = context.show_site(site);
                draft.note(
                    site.directive,
                    format!("{clause} does nothing, as it is present by then"),
                )
            })
        }
        FaultKind::StaleOnDevice { write } => {
            draft(format!("the device reads `{name}` without what the host wrote to it"))
                .note(*write, "the host writes it here, while it is on the device")
                .help(update("device"))
        }
        FaultKind::ResultDropped { write, mapped } => {
            draft(format!("the device reads `{name}` without what an earlier region wrote to it"))
                .note(*write, "the device writes it here")
                .note(mapped.directive, "it is mapped here, and not copied back")
                .help(copy_back(mapped))
        }
        FaultKind::StaleOnHost { write, mapped, still_mapped } => {
            let fate =
                if *still_mapped { "it is still there" } else { "this part is not copied back" };
            draft(format!("the host reads `{name}` without what the device wrote to it"))
                .note(*write, "the device writes it here")
                .note(
                    mapped.directive,
                    format!("{} maps it, and {fate}", context.show_site(mapped)),
                )
                .help(if *still_mapped { update("self") } else { copy_back(mapped) })
        }
        FaultKind::UnsetCopiedOut { copy, read } => {
            let clause = context.show_site(copy);
            let message =
                format!("{clause} overwrites `{name}` with values that the device never set");
            let draft =
                draft(message).help("copy it in first, or copy out only what the device writes");
            read.iter().fold(draft, |draft, read| draft.note(*read, "the host reads them here"))
        }
        _ => return None,
    })
}
