//! Recognises a loop that only waits for another thread of the device.

use skerry_openacc_source::{Stmt, StmtKind};

use super::model::{Access, Action, Kernel};

/// The read of shared memory that such a loop repeats. Trying for a lock counts as waiting.
pub(super) fn awaited<'k>(kernel: &'k Kernel<'k>, statement: &Stmt) -> Option<&'k Access<'k>> {
    if matches!(statement.kind, StmtKind::For { step: Some(_), .. } | StmtKind::ForEach { .. }) {
        return None;
    }
    statement.loop_body()?;
    let inside = || kernel.accesses.iter().filter(|it| statement.span.contains(it.span));
    let shared = |access: &Access| kernel.sharing(access, access.span).among_gangs();
    let captures = |write: &Access| {
        write.stored.is_some_and(|value| inside().any(|it| it.atomic && it.span == value.span))
    };
    let works = |access: &Access| match access.action {
        Action::Read => false,
        Action::Write => !access.atomic && !captures(access),
        Action::Update(_) | Action::Escape => true,
    };
    if inside().any(works) {
        return None;
    }
    let written = |read: &Access| {
        let volatile = kernel.context.unit[read.root].volatile;
        let mut all = kernel.accesses.iter();
        read.atomic || volatile || all.any(|it| it.writes() && it.shape() == read.shape())
    };
    inside().find(|access| access.reads() && shared(access) && written(access))
}
