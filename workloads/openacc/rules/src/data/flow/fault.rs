//! What following the data finds. The rules put it into words.

use skerry_openacc_findings::Severity;
use skerry_openacc_source::{DataAction, Span, VariableId};

use crate::data::footprint::Interval;

pub(crate) struct Fault {
    pub kind: FaultKind,
    /// By its name at `at`.
    pub variable: VariableId,
    pub at: Span,
    pub certain: bool,
}

impl Fault {
    pub fn severity(&self) -> Severity {
        if self.certain { Severity::Error } else { Severity::Warning }
    }
}

/// A place that maps, unmaps or updates data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    /// The directive, or the call of a data routine.
    pub directive: Span,
    pub item: Span,
    pub action: DataAction,
    pub spelling: Spelling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Clause,
    Routine,
    /// No clause names it, so the region copies it.
    Implicit,
}

pub(crate) enum FaultKind {
    /// The device reads memory that was only allocated. `unused` is a later clause that did not
    /// copy the data in, since it was present.
    UnsetRead {
        mapped: Site,
        unused: Option<Site>,
    },
    StaleOnDevice {
        write: Span,
    },
    /// The device reads what an earlier region wrote and never copied back.
    ResultDropped {
        write: Span,
        mapped: Site,
    },
    StaleOnHost {
        write: Span,
        mapped: Site,
        still_mapped: bool,
    },
    /// Memory that was only allocated is copied over the host's.
    UnsetCopiedOut {
        copy: Site,
        read: Option<Span>,
    },
    OutsideSection {
        mapped: Site,
        reached: Interval,
        section: Interval,
    },
    /// A region follows a pointer to what is not on the device. `bare` maps the pointer alone.
    Unmapped {
        directive: Span,
        needed: Option<Interval>,
        action: DataAction,
        bare: Option<Site>,
    },
    BareUpdate {
        update: Site,
        mapped: Site,
    },
    DeviceFull {
        bytes: i128,
    },
    NeverExited {
        entered: Site,
        end: Span,
        ending: Ending,
    },
    NeverEntered {
        exit: Site,
    },
    Unwaited {
        operation: Span,
        queue: Option<i128>,
        user: User,
    },
}

/// How data that is still on the device goes out of reach.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Freed,
    Replaced,
    Returned,
}

/// Who gets to data while a queued operation may still be at it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum User {
    Host,
    Synchronous,
    OtherQueue,
    Unmapping,
}
