//! Tells who else sees the memory that an access touches.

use skerry_openacc_source::{Attribute, Span, Storage, Type, VariableId};

use super::{Access, Construct, Kernel, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// One copy for the device: by a data clause, or as a global that a routine names.
    Mapped,
    /// One copy for the device, by default.
    Implicit,
    /// A copy for each gang, by default.
    FirstPrivate,
    /// A copy for each gang or each outer iteration, because the program says so.
    Private,
    /// The same, by a `reduction` further out.
    Reduced,
}

impl Sharing {
    pub fn among_gangs(self) -> bool {
        matches!(self, Self::Mapped | Self::Implicit)
    }
}

impl Construct<'_> {
    pub fn reduces(&self, id: VariableId) -> bool {
        self.directive.reductions().any(|(_, item)| item.root == Some(id))
    }
}

impl<'a> Kernel<'a> {
    fn privatises(&self, construct: &Construct, id: VariableId) -> bool {
        construct.directive.privates().any(|item| item.root == Some(id))
            || construct.loops.iter().any(|it| self[*it].statement.index() == Some(id))
    }

    /// Whether the variable is declared or made private inside `scope`, or by its own directive.
    pub fn is_local(&self, access: &Access, scope: Span) -> bool {
        let variable = &self.context.unit[access.root];
        let mut inner = self.around(access.span).filter(|it| scope.contains(it.span));
        (variable.storage == Storage::Local && scope.contains(variable.span))
            || inner.any(|construct| self.privatises(construct, access.root))
    }

    /// As seen from outside `scope`, whose own clauses and inner ones do not count.
    pub fn sharing(&self, access: &Access, scope: Span) -> Sharing {
        let id = access.root;
        for outer in self.around(scope).rev().filter(|outer| outer.span != scope) {
            if self.privatises(outer, id) {
                return Sharing::Private;
            } else if outer.reduces(id) {
                return Sharing::Reduced;
            }
        }
        let variable = &self.context.unit[id];
        let indirect = matches!(access.path.first(), Some(Part::Offset(_)));
        let Some(region) = self.region else {
            return match variable.storage {
                Storage::Local => Sharing::Private,
                Storage::Parameter if indirect => Sharing::Implicit,
                Storage::Parameter => Sharing::Private,
                _ => Sharing::Mapped,
            };
        };
        let pointer = access.path.is_empty() && matches!(variable.ty, Type::Pointer(_));
        match region.variable(id).map(|variable| variable.attribute) {
            None if variable.storage == Storage::Static => Sharing::Mapped,
            None | Some(Attribute::Private | Attribute::FirstPrivate | Attribute::LoopIndex) => {
                Sharing::Private
            }
            Some(Attribute::Reduction(_)) => Sharing::Reduced,
            Some(Attribute::ImplicitFirstPrivate) => Sharing::FirstPrivate,
            // A clause on `p[0:n]` maps the elements, and leaves each gang its own `p`.
            Some(_) if pointer => Sharing::FirstPrivate,
            Some(Attribute::Clause(_)) => Sharing::Mapped,
            Some(_) => Sharing::Implicit,
        }
    }

    /// Whether every gang reaches the same memory by it.
    pub fn is_global(&self, access: &Access) -> bool {
        self.sharing(access, access.span).among_gangs() && !self.is_untraced(access)
    }

    /// The accesses inside `scope` to the copy of a variable that its directive `owner` makes.
    pub fn to_copy(&self, id: VariableId, scope: Span, owner: Span) -> Vec<&Access<'a>> {
        let hidden = |access: &Access| {
            let mut inner = self.around(access.span).filter(|it| owner.contains(it.span));
            inner.any(|construct| construct.span != owner && self.privatises(construct, id))
        };
        let all = self.accesses.iter().filter(|it| it.root == id && scope.contains(it.span));
        all.filter(|access| !hidden(access)).collect()
    }
}
