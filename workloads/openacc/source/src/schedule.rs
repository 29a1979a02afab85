//! Settles how a `loop` directive shares out its iterations.

use crate::{ClauseKind, Compute, Directive, DirectiveKind, Stmt, StmtKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The programmer vouches that the iterations may run at once.
    Independent,
    /// The compiler runs them at once only where it can prove that safe.
    Auto,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub mode: Mode,
    /// Whether the iterations are shared among gangs.
    pub gang: bool,
    /// Whether they are shared among the workers or vector lanes of a gang.
    pub lanes: bool,
    /// How many loops `collapse` or `tile` joins; else 1.
    pub depth: u32,
}

impl Schedule {
    /// Of a `loop` or a combined construct. `compute` is `None` for an orphaned loop. It is `nested`
    /// inside another loop directive that is not `seq`, or in a `worker` or `vector` routine.
    ///
    /// A loop that names no level goes to gangs if outermost, and to lanes if nested or innermost.
    pub fn of(statement: &Stmt, compute: Option<Compute>, nested: bool) -> Self {
        let mut schedule = Self { mode: Mode::Sequential, gang: false, lanes: false, depth: 1 };
        let StmtKind::Acc { directive, body: Some(body) } = &statement.kind else {
            return schedule;
        };
        let kernels = compute == Some(Compute::Kernels);
        let mut mode = if kernels { Mode::Auto } else { Mode::Independent };
        let (mut gang, mut lanes) = (false, false);
        for clause in &directive.clauses {
            match &clause.kind {
                ClauseKind::Gang { .. } => gang = true,
                ClauseKind::Worker(_) | ClauseKind::Vector(_) => lanes = true,
                ClauseKind::Auto => mode = Mode::Auto,
                ClauseKind::Independent => mode = Mode::Independent,
                ClauseKind::Collapse { loops, .. } => schedule.depth = (*loops).max(1),
                ClauseKind::Tile(sizes) => {
                    schedule.depth = u32::try_from(sizes.len()).unwrap_or(u32::MAX).max(1);
                }
                _ => {}
            }
        }
        if compute == Some(Compute::Serial) || is_sequential(directive) {
            return schedule;
        }
        if !gang && !lanes {
            let (mut holds_loop, mut holds_gang) = (false, false);
            body.walk(&mut |inner| {
                if let StmtKind::Acc { directive, .. } = &inner.kind
                    && directive.kind == DirectiveKind::Loop
                {
                    holds_loop |= !is_sequential(directive);
                    let mut clauses = directive.clauses.iter();
                    holds_gang |= clauses.any(|c| matches!(c.kind, ClauseKind::Gang { .. }));
                }
            });
            gang = !nested && !holds_gang;
            lanes = !holds_gang && (nested || !holds_loop);
        }
        Self { mode, gang, lanes, ..schedule }
    }
}

fn is_sequential(directive: &Directive) -> bool {
    directive.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::Seq))
}
