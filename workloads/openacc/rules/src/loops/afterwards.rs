//! Looks for a use of a scalar's value after a statement.

use skerry_openacc_source::{Function, Span, Stmt, StmtKind, Usage, VariableId};

/// What becomes of the value.
enum Fate {
    Read(Span),
    Dead,
    Open,
}

/// The place in `function` that reads what the scalar holds once `statement` has ended.
pub(super) fn read_after(function: &Function, statement: Span, id: VariableId) -> Option<Span> {
    match fate(&function.body, statement, id) {
        Fate::Read(span) => Some(span),
        Fate::Dead | Fate::Open => None,
    }
}

fn fate(outer: &Stmt, statement: Span, id: VariableId) -> Fate {
    let children = outer.children();
    let Some(at) = children.iter().position(|child| child.span.contains(statement)) else {
        return if outer.span == statement { Fate::Open } else { Fate::Dead };
    };
    if let settled @ (Fate::Read(_) | Fate::Dead) = fate(children[at], statement, id) {
        return settled;
    }
    if outer.loop_body().is_some() {
        let mut tested = outer.expressions().into_iter().flat_map(|it| it.mentions());
        return tested.find(|it| it.variable == id).map_or(Fate::Open, |it| Fate::Read(it.span));
    }
    if let StmtKind::Acc { directive, .. } = &outer.kind
        && directive.privates().any(|item| item.root == Some(id))
    {
        return Fate::Dead;
    }
    if matches!(outer.kind, StmtKind::If { .. }) {
        return Fate::Open;
    }
    for next in &children[at + 1..] {
        let exposure = next.exposure(id);
        let first = || next.mentions().into_iter().find(|mention| mention.variable == id);
        match exposure.read {
            Some(read)
                if read.usage != Usage::Escape
                    && first().is_some_and(|it| it.usage != Usage::Write) =>
            {
                return Fate::Read(read.span);
            }
            None if !exposure.overwritten => {}
            _ => return Fate::Dead,
        }
    }
    Fate::Open
}
