//! Questions about a directive that its clauses answer.

use crate::{ClauseKind, Compute, DataAction, Directive, DirectiveKind, Item, ReductionOp};

impl Directive {
    /// What its data clauses name, those of `update` and `host_data` too.
    pub fn data_items(&self) -> impl Iterator<Item = (DataAction, &Item)> {
        let lists = self.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Data { action, items, .. } => Some((*action, items)),
            _ => None,
        });
        lists.flat_map(|(action, items)| items.iter().map(move |item| (action, item)))
    }

    pub fn privates(&self) -> impl Iterator<Item = &Item> {
        self.clauses.iter().flat_map(|clause| match &clause.kind {
            ClauseKind::Private(items) => items.as_slice(),
            _ => &[],
        })
    }

    pub fn first_privates(&self) -> impl Iterator<Item = &Item> {
        self.clauses.iter().flat_map(|clause| match &clause.kind {
            ClauseKind::FirstPrivate(items) => items.as_slice(),
            _ => &[],
        })
    }

    pub fn reductions(&self) -> impl Iterator<Item = (ReductionOp, &Item)> {
        let lists = self.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Reduction(op, items) => Some((*op, items)),
            _ => None,
        });
        lists.flat_map(|(op, items)| items.iter().map(move |item| (op, item)))
    }

    /// Whether any of its clauses is of the wanted kind.
    pub fn has(&self, wanted: impl Fn(&ClauseKind) -> bool) -> bool {
        self.clauses.iter().any(|clause| wanted(&clause.kind))
    }

    /// Which compute construct it is, combined with a loop or not.
    pub fn compute(&self) -> Option<Compute> {
        match self.kind {
            DirectiveKind::Compute(compute) | DirectiveKind::Combined(compute) => Some(compute),
            _ => None,
        }
    }

    /// Whether it is `loop`, alone or combined.
    pub fn is_loop(&self) -> bool {
        matches!(self.kind, DirectiveKind::Loop | DirectiveKind::Combined(_))
    }

    pub fn is_async(&self) -> bool {
        self.has(|kind| matches!(kind, ClauseKind::Async(_)))
    }

    /// How many nested loops a `loop` directive governs, by its `collapse` or `tile`.
    pub fn loop_depth(&self) -> u32 {
        let depths = self.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Collapse { loops, .. } => Some(*loops),
            ClauseKind::Tile(sizes) => u32::try_from(sizes.len()).ok(),
            _ => None,
        });
        depths.fold(1, u32::max)
    }

    /// As it is written after `#pragma acc`, such as `parallel loop`.
    pub fn name(&self) -> &'static str {
        match self.kind {
            DirectiveKind::Compute(Compute::Parallel) => "parallel",
            DirectiveKind::Compute(Compute::Kernels) => "kernels",
            DirectiveKind::Compute(Compute::Serial) => "serial",
            DirectiveKind::Combined(Compute::Parallel) => "parallel loop",
            DirectiveKind::Combined(Compute::Kernels) => "kernels loop",
            DirectiveKind::Combined(Compute::Serial) => "serial loop",
            DirectiveKind::Loop => "loop",
            DirectiveKind::Data => "data",
            DirectiveKind::EnterData => "enter data",
            DirectiveKind::ExitData => "exit data",
            DirectiveKind::HostData => "host_data",
            DirectiveKind::Update => "update",
            DirectiveKind::Wait => "wait",
            DirectiveKind::Atomic(_) => "atomic",
            DirectiveKind::Cache => "cache",
            DirectiveKind::Declare => "declare",
            DirectiveKind::Routine(_) => "routine",
            DirectiveKind::Init => "init",
            DirectiveKind::Shutdown => "shutdown",
            DirectiveKind::Set => "set",
        }
    }
}

impl DataAction {
    /// The clause's name in OpenACC 3.
    pub fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::CopyIn => "copyin",
            Self::CopyOut => "copyout",
            Self::Create => "create",
            Self::NoCreate => "no_create",
            Self::Present => "present",
            Self::Delete => "delete",
            Self::DevicePtr => "deviceptr",
            Self::Attach => "attach",
            Self::Detach => "detach",
            Self::DeviceResident => "device_resident",
            Self::Link => "link",
            Self::UseDevice => "use_device",
            Self::UpdateSelf => "self",
            Self::UpdateDevice => "device",
        }
    }
}

impl ReductionOp {
    /// As it is written in a `reduction` clause.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Multiply => "*",
            Self::Max => "max",
            Self::Min => "min",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::And => "&&",
            Self::Or => "||",
        }
    }
}
