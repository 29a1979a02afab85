//! Sums of products of variables, so that `n * n` can be compared with `n`.

use crate::VariableId;

/// Past this many terms, or factors in a term, arithmetic gives up, as it does on overflow.
const LIMIT: usize = 16;

/// Equal polynomials compare equal: `(n - 1) + 1` is `n`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial {
    /// Sorted factors and a coefficient that is not 0, in the order of the factors.
    terms: Vec<(Vec<VariableId>, i128)>,
}

impl From<i128> for Polynomial {
    fn from(value: i128) -> Self {
        Self { terms: (value != 0).then_some((Vec::new(), value)).into_iter().collect() }
    }
}

impl From<VariableId> for Polynomial {
    fn from(id: VariableId) -> Self {
        Self { terms: vec![(vec![id], 1)] }
    }
}

impl Polynomial {
    fn sum(terms: impl IntoIterator<Item = Option<(Vec<VariableId>, i128)>>) -> Option<Self> {
        let mut sum = Vec::<(Vec<VariableId>, i128)>::new();
        for term in terms {
            let (factors, coefficient) = term.filter(|(factors, _)| factors.len() <= LIMIT)?;
            match sum.binary_search_by(|(held, _)| held.cmp(&factors)) {
                Ok(at) => sum[at].1 = sum[at].1.checked_add(coefficient)?,
                Err(at) => sum.insert(at, (factors, coefficient)),
            }
        }
        sum.retain(|(_, coefficient)| *coefficient != 0);
        (sum.len() <= LIMIT).then_some(Self { terms: sum })
    }

    /// Each product of variables with its coefficient. The constant term has no factors.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&[VariableId], i128)> {
        self.terms.iter().map(|(factors, coefficient)| (factors.as_slice(), *coefficient))
    }

    /// With repeats.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.terms.iter().flat_map(|(factors, _)| factors).copied()
    }

    /// Its value, if it has no variables.
    pub fn constant(&self) -> Option<i128> {
        self.variables().next().is_none().then(|| self.constant_term())
    }

    fn constant_term(&self) -> i128 {
        self.terms().next().filter(|(factors, _)| factors.is_empty()).map_or(0, |(_, value)| value)
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        Self::sum(self.terms.iter().chain(&other.terms).cloned().map(Some))
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        let negated = other.terms().map(|(factors, by)| Some((factors.into(), by.checked_neg()?)));
        Self::sum(self.terms.iter().cloned().map(Some).chain(negated))
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        Self::sum(self.terms().flat_map(|(left, a)| {
            other.terms().map(move |(right, b)| {
                let mut factors = [left, right].concat();
                factors.sort_unstable();
                Some((factors, a.checked_mul(b)?))
            })
        }))
    }

    /// The quotient, if the divisor divides every coefficient.
    pub fn divided_by(&self, divisor: i128) -> Option<Self> {
        Self::sum(self.terms().map(|(factors, coefficient)| {
            (coefficient.checked_rem(divisor)? == 0)
                .then(|| (factors.into(), coefficient / divisor))
        }))
    }

    /// `(a, b)` such that this is `a * id + b`, unless `id` is multiplied by itself.
    pub fn linear_in(&self, id: VariableId) -> Option<(Self, Self)> {
        let (mut slope, mut rest) = (Self::default(), Self::default());
        for (factors, coefficient) in self.terms() {
            let others: Vec<_> = factors.iter().copied().filter(|factor| *factor != id).collect();
            match factors.len() - others.len() {
                0 => rest.terms.push((others, coefficient)),
                1 => slope.terms.push((others, coefficient)),
                _ => return None,
            }
        }
        slope.terms.sort();
        Some((slope, rest))
    }

    /// With each variable replaced by what `value` gives for it.
    pub fn substitute(&self, value: impl Fn(VariableId) -> Option<Self>) -> Option<Self> {
        let kept = |id| value(id).is_some_and(|it| it.terms().eq([([id].as_slice(), 1)]));
        if self.variables().all(kept) {
            return Some(self.clone());
        }
        self.terms().try_fold(Self::default(), |sum, (factors, coefficient)| {
            let mut factors = factors.iter();
            let term =
                factors.try_fold(Self::from(coefficient), |term, id| term.times(&value(*id)?));
            sum.plus(&term?)
        })
    }

    /// The least value that it takes while every variable is `floor` or more, if it can be shown
    /// to rise with each of them from there. At a floor of 2, `n * n - n` has the least value 2.
    pub fn least(&self, floor: i128) -> Option<i128> {
        // Most comparisons end here.
        if self.terms().filter(|(factors, _)| !factors.is_empty()).all(|(_, by)| by < 0) {
            return self.constant();
        }
        let shifted = self.substitute(|id| Self::from(id).plus(&floor.into()))?;
        let rises = shifted.terms().all(|(factors, by)| factors.is_empty() || by > 0);
        rises.then(|| shifted.constant_term())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_passes_its_root_from_two_on() {
        let n = Polynomial::from(VariableId(0));
        let excess = n.times(&n).unwrap().minus(&n).unwrap();
        assert_eq!([0, 1, 2].map(|floor| excess.least(floor)), [None, Some(0), Some(2)]);
        assert_eq!(excess.linear_in(VariableId(0)), None);
    }

    #[test]
    fn unrelated_variables_are_not_ordered() {
        let [n, m] = [0, 1].map(|id| Polynomial::from(VariableId(id)));
        assert_eq!(n.minus(&m).unwrap().least(2), None);
        assert_eq!(n.minus(&n).unwrap().constant(), Some(0));
    }

    #[test]
    fn overflow_and_inexact_division_give_up() {
        assert_eq!(Polynomial::from(i128::MAX).plus(&1.into()), None);
        assert_eq!(Polynomial::from(i128::MIN).divided_by(-1), None);
        assert_eq!(Polynomial::from(VariableId(0)).divided_by(2), None);
        assert_eq!(Polynomial::from(6).divided_by(0), None);
    }
}
