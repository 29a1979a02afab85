//! What is known, at one point of the host's code, of each variable's two copies.

use std::collections::BTreeMap;

use skerry_openacc_source::{Span, Storage, Type, Unit, VariableId};

use super::fault::Site;
use crate::data::access::leaf;
use crate::data::footprint::Footprint;

/// How much of some data's past has been seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// All of it.
    Own,
    /// Code out of sight may have put it on the device. It is taken not to have, with doubt.
    Foreign,
    /// Too little to say anything, as when it has a second name.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Host,
    Device,
}

#[derive(Clone, Debug)]
pub(super) struct Datum {
    pub origin: Origin,
    pub mapping: Option<Mapping>,
    /// Why the host's copy is not to be read.
    pub on_host: Option<Flaw>,
    pub on_device: Option<Flaw>,
    pub queued: Vec<Touch>,
    /// A clause in force that maps the pointer to it, and not the data.
    pub bare: Option<Site>,
}

#[derive(Clone, Debug)]
pub(super) struct Mapping {
    pub site: Site,
    pub section: Footprint,
    pub bytes: Option<i128>,
    /// The specification's two reference counts.
    pub structured: u32,
    pub dynamic: u32,
    /// Whether a `declare`, or code out of sight, keeps it there whatever the counts.
    pub held: bool,
    /// The latest clause that would have given it values, had it not been present.
    pub unused: Option<Site>,
    /// Whether the device may have written it.
    pub written: bool,
    pub born: Time,
}

/// Counts the steps of the analysis.
pub(super) type Time = u64;

#[derive(Clone, Debug)]
pub(super) struct Flaw {
    pub cause: Cause,
    /// What mapped the data; for [`Cause::Unset`] on the host, what copied it out.
    pub site: Site,
    pub footprint: Footprint,
    /// Whether it is in all of the section.
    pub everywhere: bool,
    pub sure: bool,
    pub born: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Unset,
    /// The other side wrote it here.
    Written(Span),
    /// It is a copy of the host's, which missed this write on the device.
    Dropped(Span),
}

/// An access by an operation that nothing has waited for.
#[derive(Clone, Debug)]
pub(super) struct Touch {
    pub operation: Span,
    /// Its own queue, and those that wait for it. Empty if its own is not known.
    pub queues: Vec<i128>,
    pub side: Side,
    pub writes: bool,
    pub footprint: Footprint,
    pub sure: bool,
    pub born: Time,
}

impl Touch {
    pub fn repeats(&self, other: &Self) -> bool {
        (self.operation, self.side, self.writes) == (other.operation, other.side, other.writes)
            && self.queues == other.queues
            && self.footprint == other.footprint
    }
}

impl Datum {
    pub fn new(origin: Origin) -> Self {
        let queued = Vec::new();
        Self { origin, mapping: None, on_host: None, on_device: None, queued, bare: None }
    }

    pub fn flaw(&mut self, side: Side) -> &mut Option<Flaw> {
        match side {
            Side::Host => &mut self.on_host,
            Side::Device => &mut self.on_device,
        }
    }

    /// Some elements of one copy may have been given good values.
    pub fn mend(&mut self, side: Side, mended: &Footprint) {
        let flaw = self.flaw(side);
        *flaw = flaw.take().and_then(|flaw| {
            Some(Flaw { footprint: flaw.footprint.beyond(mended)?, everywhere: false, ..flaw })
        });
    }

    fn is_blank(&self) -> bool {
        self.mapping.is_none()
            && self.on_host.is_none()
            && self.queued.is_empty()
            && self.bare.is_none()
    }

    fn footprints(&mut self) -> impl Iterator<Item = &mut Footprint> {
        let flaws = self.on_host.iter_mut().chain(&mut self.on_device).map(|it| &mut it.footprint);
        let section = self.mapping.iter_mut().map(|mapping| &mut mapping.section);
        flaws.chain(section).chain(self.queued.iter_mut().map(|touch| &mut touch.footprint))
    }

    /// What holds after either of two paths.
    fn join(mut self, other: Self) -> Self {
        let origin = self.origin.max(other.origin);
        let outline = |it: &Mapping| (it.structured, it.dynamic, it.held, it.section.clone());
        if origin == Origin::Lost
            || self.mapping.as_ref().map(outline) != other.mapping.as_ref().map(outline)
        {
            return Self::new(Origin::Lost);
        }
        if let Some((own, theirs)) = self.mapping.as_mut().zip(other.mapping) {
            own.written |= theirs.written;
        }
        let common = |a: Option<Flaw>, b: Option<Flaw>| {
            let (a, b) = a.zip(b).filter(|(a, b)| a.cause == b.cause)?;
            let (sure, everywhere) = (a.sure && b.sure, a.everywhere && b.everywhere);
            let smaller = if a.footprint == b.footprint || b.footprint.covers(&a.footprint) {
                a
            } else {
                a.footprint.covers(&b.footprint).then_some(b)?
            };
            Some(Flaw { sure, everywhere, ..smaller })
        };
        self.queued.retain(|touch| other.queued.iter().any(|theirs| theirs.repeats(touch)));
        Self {
            origin,
            on_host: common(self.on_host, other.on_host),
            on_device: common(self.on_device, other.on_device),
            bare: self.bare.filter(|_| other.bare.is_some()),
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// Data that is not here is as its declaration left it.
    pub data: BTreeMap<VariableId, Datum>,
    /// The best that the origin of a variable outside any function can be.
    pub outside: Origin,
    /// False after a jump, and after a call that does not return.
    pub reachable: bool,
}

impl State {
    pub fn new(outside: Origin) -> Self {
        Self { data: BTreeMap::new(), outside, reachable: true }
    }

    pub fn unreachable() -> Self {
        Self { reachable: false, ..Self::new(Origin::Lost) }
    }

    fn untouched(&self, unit: &Unit, id: VariableId) -> Datum {
        let variable = &unit[id];
        let pointer = is_pointer(unit, id);
        Datum::new(match variable.storage {
            _ if !is_followed(unit, id) => Origin::Lost,
            Storage::Local if pointer => Origin::Lost,
            Storage::Parameter if pointer => Origin::Foreign,
            Storage::Local | Storage::Parameter => Origin::Own,
            Storage::Member if !pointer => Origin::Lost,
            Storage::Static | Storage::Global if !pointer => self.outside,
            _ => self.outside.max(Origin::Foreign),
        })
    }

    pub fn origin(&self, unit: &Unit, id: VariableId) -> Origin {
        self.data.get(&id).map_or_else(|| self.untouched(unit, id).origin, |datum| datum.origin)
    }

    /// `None` if it is lost.
    pub fn datum(&mut self, unit: &Unit, id: VariableId) -> Option<&mut Datum> {
        let untouched = self.untouched(unit, id);
        (self.origin(unit, id) != Origin::Lost).then(|| self.data.entry(id).or_insert(untouched))
    }

    pub fn lose(&mut self, id: VariableId) {
        self.data.insert(id, Datum::new(Origin::Lost));
    }

    /// These variables have changed, so no bound can be stated in them any more.
    pub fn forget(&mut self, changed: impl Fn(VariableId) -> bool) {
        for footprint in self.data.values_mut().flat_map(Datum::footprints) {
            if footprint.bounds.iter().flatten().any(|bound| bound.variables().any(&changed)) {
                footprint.restate(|id| (!changed(id)).then(|| id.into()));
            }
        }
    }

    /// Keeps what also holds after another path to the same point.
    pub fn join(&mut self, unit: &Unit, mut other: Self) {
        if !self.reachable {
            *self = other;
        } else if other.reachable {
            for &id in other.data.keys() {
                let untouched = self.untouched(unit, id);
                self.data.entry(id).or_insert(untouched);
            }
            let joined = std::mem::take(&mut self.data).into_iter().map(|(id, own)| {
                let theirs = other.data.remove(&id).unwrap_or_else(|| other.untouched(unit, id));
                (id, own.join(theirs))
            });
            let joined: Vec<_> = joined.collect();
            self.outside = self.outside.max(other.outside);
            // Every branch copies the state, so what says nothing is dropped.
            let says = |(id, datum): &(VariableId, Datum)| {
                !datum.is_blank() || datum.origin != self.untouched(unit, *id).origin
            };
            self.data = joined.into_iter().filter(says).collect();
        }
    }
}

/// Whether it holds an address, as a parameter that is written as an array does.
pub(super) fn is_pointer(unit: &Unit, id: VariableId) -> bool {
    match unit[id].ty {
        Type::Pointer(_) => true,
        Type::Array(..) => unit[id].storage == Storage::Parameter,
        _ => false,
    }
}

/// Data that holds pointers is not followed, nor is a reference's.
pub(super) fn is_followed(unit: &Unit, id: VariableId) -> bool {
    let variable = &unit[id];
    !variable.reference
        && !variable.volatile
        && !matches!(leaf(&variable.ty), Type::Pointer(_) | Type::Unknown)
}

pub(super) fn is_automatic(unit: &Unit, id: VariableId) -> bool {
    matches!(unit[id].storage, Storage::Local | Storage::Parameter)
}
