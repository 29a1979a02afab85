//! The bounds of arrays and of their sections, and how to write them.

use skerry_openacc_source::{
    BinaryOp, Expr, ExprKind, Item, Length, Polynomial, Range, Storage, Type, VariableId,
};

use super::access::element;
use super::flow::{Site, Spelling};
use super::footprint::{Footprint, Interval};
use crate::Context;

impl Context<'_> {
    /// Whether it is a pointer, so that its name alone does not stand for its data.
    pub fn is_unsized(&self, id: VariableId) -> bool {
        match self.unit[id].ty {
            Type::Pointer(_) => true,
            Type::Array(_, None) => self.unit[id].storage == Storage::Parameter,
            _ => false,
        }
    }

    /// The declared bounds of each dimension of its data. There is at least one.
    pub fn extents(&self, id: VariableId) -> Vec<Option<Interval>> {
        let mut ty = &self.unit[id].ty;
        let mut extents = Vec::new();
        while let Some(inner) = element(ty)
            && (extents.is_empty() || matches!(ty, Type::Array(..)))
        {
            extents.push(self.extent(ty).and_then(|extent| Interval::sized(0.into(), &extent)));
            ty = inner;
        }
        if extents.is_empty() { vec![Some(Interval::point(0.into()))] } else { extents }
    }

    /// The length of an array, in terms that still hold after its declaration.
    pub fn extent(&self, ty: &Type) -> Option<Polynomial> {
        let Type::Array(_, Some(extent)) = ty else { return None };
        let extent = self.constants.polynomial(extent)?;
        let lasting = extent.variables().all(|id| self.constants.is_fixed(id));
        lasting.then_some(extent)
    }

    /// What a range of a section names, in a dimension with these bounds.
    pub fn range(&self, range: &Range, whole: Option<&Interval>) -> Option<Interval> {
        let first =
            range.lower.as_ref().map_or(Some(0.into()), |it| self.constants.polynomial(it))?;
        match &range.length {
            Length::Given(length) => Interval::sized(first, &self.constants.polynomial(length)?),
            Length::Rest => Some(Interval { first, last: whole?.last.clone() }),
            Length::One => Some(Interval::point(first)),
        }
    }

    /// What an item names, if that is a variable's own data or a section of it.
    pub fn section(&self, item: &Item) -> Option<Footprint> {
        let id = item.base.variable()?;
        let mut bounds = self.extents(id);
        let dimensions = element(&self.unit[id].ty).map_or(0, |_| bounds.len());
        for (bound, range) in bounds.iter_mut().zip(&item.ranges) {
            *bound = self.range(range, bound.as_ref());
        }
        (item.ranges.len() <= dimensions).then(|| Footprint::whole(bounds))
    }

    /// How many values of a type fit in a number of bytes.
    pub fn elements_in(&self, bytes: &Expr, ty: &Type) -> Option<Polynomial> {
        if let Some(size) = self.constants.size_of(ty) {
            return self.constants.polynomial(bytes)?.divided_by(size);
        }
        // A record's size is not known, but cancels out of `n * sizeof(struct s)`.
        match (&bytes.kind, ty) {
            (ExprKind::SizeOf(Type::Record(measured)), Type::Record(name)) => {
                (measured == name && !name.is_empty()).then(|| 1.into())
            }
            (ExprKind::Binary(BinaryOp::Multiply, left, right), _) => {
                [(left, right), (right, left)].into_iter().find_map(|(size, count)| {
                    self.elements_in(size, ty)?.times(&self.constants.polynomial(count)?)
                })
            }
            _ => None,
        }
    }

    /// As C writes it.
    pub fn show(&self, value: &Polynomial) -> String {
        let mut terms: Vec<_> = value.terms().collect();
        terms.sort_by_key(|(factors, by)| (factors.is_empty(), *by < 0));
        let mut text = String::new();
        for (factors, by) in terms {
            let number = (by.unsigned_abs() != 1 || factors.is_empty()).then(|| by.unsigned_abs());
            let names = factors.iter().map(|id| self.unit[*id].name.clone());
            let product: Vec<_> = number.iter().map(u128::to_string).chain(names).collect();
            let sign = if by < 0 { "-" } else { "+" };
            text = text + sign + &product.join("*");
        }
        if text.is_empty() { "0".into() } else { text.trim_start_matches('+').into() }
    }

    /// As a clause writes it, such as `a[0:n]`.
    pub fn show_section(&self, id: VariableId, interval: Option<&Interval>) -> String {
        let known = interval.and_then(|it| Some((self.show(&it.first), self.show(&it.length()?))));
        let (first, length) = known.unwrap_or(("0".into(), "length".into()));
        format!("{}[{first}:{length}]", self.unit[id].name)
    }

    /// Such as "`create(a[0:n])`".
    pub fn show_site(&self, site: &Site) -> String {
        let item = self.unit.text_of(site.item);
        match site.spelling {
            Spelling::Clause => format!("`{}({item})`", site.action.name()),
            Spelling::Routine => {
                let call = self.unit.text_of(site.directive);
                format!("`{}`", call.split('(').next().unwrap_or_default().trim())
            }
            Spelling::Implicit => format!("the implicit `{}({item})`", site.action.name()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Excess {
    /// Unless a size that the limit does not mention is 1.
    Likely,
    Certain,
}

/// Whether an interval sticks out of another. A variable counts as 2 or more where it is a size,
/// as `n` is in `a[0:n]`; any other, such as an offset, may be anything.
pub(crate) fn excess(interval: &Interval, limit: &Interval) -> Option<Excess> {
    let sizes = |interval: &Interval| {
        let length = interval.length().unwrap_or_default();
        let varying: Vec<_> = length.terms().filter(|(factors, _)| !factors.is_empty()).collect();
        match varying[..] {
            [(factors, by)] if by > 0 => factors.to_vec(),
            _ => Vec::new(),
        }
    };
    let (own, limits) = (sizes(interval), sizes(limit));
    let gaps = [interval.last.minus(&limit.last), limit.first.minus(&interval.first)];
    let judged = gaps.into_iter().flatten().filter_map(|gap| {
        let certain = gap.variables().all(|id| limits.contains(&id));
        let likely = gap.variables().all(|id| limits.contains(&id) || own.contains(&id));
        let excess = if certain { Excess::Certain } else { Excess::Likely };
        (likely && gap.least(2)? > 0).then_some(excess)
    });
    judged.max()
}
