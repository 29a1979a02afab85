//! Which elements of an array a section names or a nest of loops reaches.

use skerry_openacc_source::{Polynomial, VariableId};

/// Both ends are in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub first: Polynomial,
    pub last: Polynomial,
}

impl Interval {
    pub fn point(at: Polynomial) -> Self {
        Self { first: at.clone(), last: at }
    }

    pub fn sized(first: Polynomial, length: &Polynomial) -> Option<Self> {
        Some(Self { last: first.plus(length)?.minus(&1.into())?, first })
    }

    pub fn length(&self) -> Option<Polynomial> {
        self.last.minus(&self.first)?.plus(&1.into())
    }

    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.first.variables().chain(self.last.variables())
    }

    fn contains(&self, other: &Self) -> bool {
        at_most(&self.first, &other.first) && at_most(&other.last, &self.last)
    }

    fn precedes(&self, other: &Self) -> bool {
        if let (Some(last), Some(first)) = (self.last.constant(), other.first.constant()) {
            return last < first;
        }
        let gap = other.first.minus(&self.last).and_then(|gap| gap.least(0));
        gap.is_some_and(|gap| gap > 0)
    }

    /// Neither is taken to be empty, so it is enough that they share an end.
    fn meets(&self, other: &Self) -> bool {
        self.first == other.first
            || self.last == other.last
            || (at_most(&self.first, &other.last) && at_most(&other.first, &self.last))
    }
}

/// Sizes that are not known are taken to be past the first few, where stencils degenerate.
fn at_most(small: &Polynomial, large: &Polynomial) -> bool {
    if let (Some(small), Some(large)) = (small.constant(), large.constant()) {
        return small <= large;
    }
    small == large || large.minus(small).and_then(|gap| gap.least(4)).is_some_and(|gap| gap >= 0)
}

/// The least interval that holds them all.
pub(crate) fn hull(mut intervals: impl Iterator<Item = Option<Interval>>) -> Option<Interval> {
    let first = intervals.next()??;
    intervals.try_fold(first, |hull, next| {
        let sorted = |a, b| match (at_most(&a, &b), at_most(&b, &a)) {
            (true, _) => Some((a, b)),
            (_, true) => Some((b, a)),
            _ => None,
        };
        let next = next?;
        Some(Interval {
            first: sorted(hull.first, next.first)?.0,
            last: sorted(hull.last, next.last)?.1,
        })
    })
}

/// A box around some elements. The default says nothing of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// One for each dimension, where it is known. A scalar has the one element 0.
    pub bounds: Vec<Option<Interval>>,
    /// Whether the known bounds are sure to be reached.
    pub tight: bool,
    /// Whether all of the box is.
    pub solid: bool,
}

impl Footprint {
    pub fn whole(bounds: Vec<Option<Interval>>) -> Self {
        Self { solid: bounds.iter().all(Option::is_some), tight: true, bounds }
    }

    fn pairs<'a>(&'a self, other: &'a Self) -> Vec<Option<(&'a Interval, &'a Interval)>> {
        if self.bounds.is_empty() || self.bounds.len() != other.bounds.len() {
            return vec![None];
        }
        self.bounds.iter().zip(&other.bounds).map(|(a, b)| a.as_ref().zip(b.as_ref())).collect()
    }

    pub fn is_apart_from(&self, other: &Self) -> bool {
        self.pairs(other).into_iter().flatten().any(|(a, b)| a.precedes(b) || b.precedes(a))
    }

    /// Whether it is sure to hold every element of the other.
    pub fn covers(&self, other: &Self) -> bool {
        self.solid && self.pairs(other).iter().all(|pair| pair.is_some_and(|(a, b)| a.contains(b)))
    }

    /// Whether they are sure to share an element, given that neither is empty.
    pub fn meets(&self, other: &Self) -> bool {
        let cross = || self.pairs(other).iter().all(|pair| pair.is_some_and(|(a, b)| a.meets(b)));
        self.covers(other) || other.covers(self) || (self.solid && other.solid && cross())
    }

    /// Some elements that are sure to be in it and not in the other.
    pub fn beyond(&self, other: &Self) -> Option<Self> {
        if self.is_apart_from(other) {
            return Some(self.clone());
        }
        let one = Polynomial::from(1);
        let pairs = self.pairs(other).into_iter().enumerate().filter(|_| self.solid);
        pairs.filter_map(|(at, pair)| Some((at, pair?))).find_map(|(at, (own, taken))| {
            let above = Interval { first: taken.last.plus(&one)?, last: own.last.clone() };
            let below = Interval { first: own.first.clone(), last: taken.first.minus(&one)? };
            let left = [above, below].into_iter().find(|part| {
                let extent = part.last.minus(&part.first).and_then(|extent| extent.constant());
                extent.is_some_and(|extent| extent >= 0) && own.contains(part)
            })?;
            let mut rest = self.clone();
            rest.bounds[at] = Some(left);
            Some(rest)
        })
    }

    /// Restates its bounds, and drops those that depend on a variable that has no value.
    pub fn restate(&mut self, value: impl Fn(VariableId) -> Option<Polynomial>) {
        for bound in &mut self.bounds {
            if let Some(old) = bound.take_if(|old| old.variables().next().is_some()) {
                let ends = old.first.substitute(&value).zip(old.last.substitute(&value));
                *bound = ends.map(|(first, last)| Interval { first, last });
            }
            self.solid &= bound.is_some();
        }
    }
}

/// A loop around an access.
#[derive(Clone, Debug)]
pub(crate) struct Sweep {
    pub index: VariableId,
    /// Every value that its index takes, in steps of 1.
    pub values: Interval,
}

/// What subscripts reach as the loops run, outermost first, if every iteration gets to them.
pub(crate) fn swept(subscripts: &[Option<Polynomial>], sweeps: &[Sweep]) -> Footprint {
    let reaches = subscripts.iter().map(|subscript| reach(subscript.as_ref()?, sweeps));
    let (bounds, dense): (Vec<_>, Vec<_>) = reaches.map(Option::unzip).unzip();
    let uses = |sweep: &Sweep| {
        let known = subscripts.iter().flatten();
        known.filter(|subscript| subscript.variables().any(|id| id == sweep.index)).count()
    };
    let solid =
        dense.iter().all(|dense| *dense == Some(true)) && sweeps.iter().all(|s| uses(s) < 2);
    Footprint { bounds, tight: true, solid }
}

/// The interval of one subscript, and whether it has no gaps.
fn reach(subscript: &Polynomial, sweeps: &[Sweep]) -> Option<(Interval, bool)> {
    let mut reached = Interval::point(subscript.clone());
    let mut strides = Vec::new();
    for Sweep { index, values } in sweeps.iter().rev() {
        if reached.variables().all(|id| id != *index) {
            continue;
        }
        let end = |end: &Polynomial, upper: bool| {
            let (slope, rest) = end.linear_in(*index)?;
            let rises = at_most(&0.into(), &slope);
            let known = rises || at_most(&slope, &0.into());
            let value = if rises == upper { &values.last } else { &values.first };
            slope.times(value)?.plus(&rest).filter(|_| known)
        };
        let (stride, _) = subscript.linear_in(*index)?;
        reached = Interval { first: end(&reached.first, false)?, last: end(&reached.last, true)? };
        if stride != 0.into() {
            strides.push((stride, values.length()?));
        }
    }
    // There are no gaps if each stride is the number of elements that the smaller ones span.
    let mut span = Polynomial::from(1);
    let fits = |stride: &Polynomial, span: &Polynomial| {
        stride == span || stride.plus(span) == Some(0.into())
    };
    while let Some(at) = strides.iter().position(|(stride, _)| fits(stride, &span)) {
        span = span.times(&strides.swap_remove(at).1)?;
    }
    Some((reached, strides.is_empty()))
}
