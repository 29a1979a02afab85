//! Decides whether two accesses touch one element, by finding trips in which they do.
//!
//! The subscripts must be equal whatever the unknown sizes are, so the terms in `n`, in `n * m` and
//! so on each give a linear equation in the trip counters. That covers the classic ZIV, SIV, GCD
//! and Banerjee tests, and linearised subscripts too. Where no such trips are found, nothing is
//! claimed: the accesses may still meet through an index array or an alias.

use std::collections::{BTreeMap, HashMap};

use skerry_openacc_source::{Polynomial, VariableId};

use super::model::{Access, Kernel, LoopId, Part, Relation};
use super::solver::{self, LARGEST, Range, Row};

/// A loop of unknown length is taken to reach this counter value, if its trips are those compared.
const SURE_REACH: i128 = 8;
/// Any other is taken to reach this one, and may reach [`SURE_REACH`].
const SURE_INNER_REACH: i128 = 2;

/// Which trips of the loops around two accesses are compared. Those of other loops are free.
#[derive(Clone, Copy)]
pub(super) struct Trips<'t> {
    /// Both are in one trip of this loop, and of those around it.
    pub shared: Option<LoopId>,
    pub shifts: &'t [Shift],
}

/// The trip of a loop around one access comes after that of a loop around the other.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    /// For each access.
    pub loops: [LoopId; 2],
    /// Which access has the later trip.
    pub later: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Meeting {
    /// False if it rests on a condition on the data, or on a loop's being long.
    pub certain: bool,
    /// How many trips apart the first shift puts them, unless that depends on a size.
    pub distance: Option<i128>,
}

/// Where `first` and `second` meet, with `second` in a later trip of `carrier`.
pub(super) fn carried(
    kernel: &Kernel,
    first: &Access,
    second: &Access,
    carrier: LoopId,
) -> Option<Meeting> {
    let shifts = [Shift { loops: [carrier; 2], later: 1 }];
    meet(kernel, [first, second], Trips { shared: kernel[carrier].parent, shifts: &shifts })
}

pub(super) fn meet(kernel: &Kernel, accesses: [&Access; 2], trips: Trips) -> Option<Meeting> {
    if are_plainly_apart(kernel, accesses, trips) {
        return None;
    }
    // In `a[i] = a[n - 1 - i]` one of the trips is a known distance from the loop's end.
    let sized = |id: &LoopId| kernel[*id].last.as_ref().is_some_and(|it| it.constant().is_none());
    let has_end = trips.shifts.first().is_some_and(|shift| shift.loops.iter().all(sized));
    let anchors: &[_] =
        if has_end { &[Anchor::Start, Anchor::Both, Anchor::End] } else { &[Anchor::Start] };
    anchors.iter().find_map(|anchor| Problem::new(kernel, trips).solve(accesses, *anchor))
}

/// Settles most pairs without the cost of a [`Problem`].
fn are_plainly_apart(kernel: &Kernel, [a, b]: [&Access; 2], trips: Trips) -> bool {
    let tells_trips_apart = |offset: &Polynomial| {
        let mut moving = offset.variables().filter(|id| !is_shared(kernel, trips, *id));
        let Some(only) = moving.next().filter(|_| moving.next().is_none()) else { return false };
        trips.shifts.iter().any(|shift| shift.loops.iter().all(|id| kernel[*id].counter == only))
    };
    a.root != b.root
        || a.path.len() != b.path.len()
        || a.path.iter().zip(&b.path).any(|parts| match parts {
            (Part::Offset(a), Part::Offset(b)) if a == b => tells_trips_apart(a),
            (Part::Offset(a), Part::Offset(b)) => a.constant().and(b.constant()).is_some(),
            (a, b) => a != b,
        })
}

/// Whether a symbol has one value for both accesses.
fn is_shared(kernel: &Kernel, trips: Trips, symbol: VariableId) -> bool {
    kernel.symbols.get(symbol).home.is_none_or(|home| kernel.within(trips.shared, home))
}

/// Which end of its loop each trip of the first shift is counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Anchor {
    Start,
    Both,
    End,
}

struct Unknown {
    range: Range,
    home: Option<LoopId>,
    shifted: bool,
    /// Whether a size that is not known limits it.
    assumed: bool,
}

/// A test that is not linear in the unknowns alone, and so is checked on each solution.
struct Late {
    value: Polynomial,
    relation: Relation,
    /// Whether it is a loop's bound, which is taken to leave room.
    bound: bool,
}

/// Its polynomials hold the kernel's symbols, then the second access's own copies of them, and then
/// the unknowns.
struct Problem<'p> {
    kernel: &'p Kernel<'p>,
    trips: Trips<'p>,
    unknowns: Vec<Unknown>,
    /// What each solvable symbol is for each access.
    bindings: HashMap<(usize, VariableId), Polynomial>,
    rows: Vec<Row>,
    late: Vec<Late>,
    certain: bool,
}

impl<'p> Problem<'p> {
    fn new(kernel: &'p Kernel<'p>, trips: Trips<'p>) -> Self {
        let (unknowns, bindings, rows, late) = Default::default();
        Self { kernel, trips, unknowns, bindings, rows, late, certain: true }
    }

    fn solve(mut self, accesses: [&Access; 2], anchor: Anchor) -> Option<Meeting> {
        for (at, shift) in self.trips.shifts.iter().enumerate() {
            self.shift(shift, if at == 0 { anchor } else { Anchor::Start })?;
        }
        for (a, b) in accesses[0].offsets().zip(accesses[1].offsets()) {
            let gap = self.translate(0, a)?.minus(&self.translate(1, b)?)?;
            self.require(gap, Relation::Zero, false)?;
        }
        for side in 0..2 {
            self.reach(side, accesses[side], accesses[1 - side])?;
        }
        let mut doubted = false;
        let values = solver::solve(&self.rows, self.ranges(), &mut |values| {
            self.check(values).inspect(|certain| doubted = !certain).is_some()
        })?;
        let near = self.unknowns.iter().zip(&values).all(|(unknown, value)| {
            !unknown.assumed
                || *value <= if unknown.shifted { SURE_REACH } else { SURE_INNER_REACH }
        });
        let measured = anchor != Anchor::Both && !self.trips.shifts.is_empty();
        Some(Meeting {
            certain: self.certain && near && !doubted,
            distance: measured.then(|| values[0]),
        })
    }

    fn unknown(&mut self, least: i128, home: Option<LoopId>, shifted: bool) -> Polynomial {
        self.unknowns.push(Unknown { range: (least, LARGEST), home, shifted, assumed: false });
        VariableId(2 * self.kernel.symbols.end() + self.unknowns.len() - 1).into()
    }

    fn position(&self, id: VariableId) -> Option<usize> {
        id.0.checked_sub(2 * self.kernel.symbols.end())
    }

    fn shift(&mut self, shift: &Shift, anchor: Anchor) -> Option<()> {
        let (early, late) = (1 - shift.later, shift.later);
        let home = Some(shift.loops[early]);
        let gap = self.unknown((anchor != Anchor::Both).into(), home, true);
        let near = self.unknown(0, home, true);
        let kernel = self.kernel;
        let mut last = |side: usize| self.translate(side, kernel[shift.loops[side]].last.as_ref()?);
        let counters = match anchor {
            Anchor::Start => [near.clone(), near.plus(&gap)?],
            Anchor::Both => [near, last(late)?.minus(&gap)?],
            Anchor::End => [last(early)?.minus(&near)?.minus(&gap)?, last(late)?.minus(&near)?],
        };
        if anchor != Anchor::Start {
            self.require(counters[0].clone(), Relation::NotNegative, true)?;
            let ahead = counters[1].minus(&counters[0])?.minus(&1.into())?;
            self.require(ahead, Relation::NotNegative, true)?;
        }
        for (side, counter) in [early, late].into_iter().zip(counters) {
            self.bindings.insert((side, kernel[shift.loops[side]].counter), counter);
        }
        Some(())
    }

    fn translate(&mut self, side: usize, value: &Polynomial) -> Option<Polynomial> {
        substitute(value, |id| self.symbol(side, id))
    }

    fn symbol(&mut self, side: usize, id: VariableId) -> Option<Polynomial> {
        let symbols = &self.kernel.symbols;
        let side = if is_shared(self.kernel, self.trips, id) { 0 } else { side };
        if !symbols.is_solvable(id) {
            return Some(VariableId(id.0 + side * symbols.end()).into());
        }
        if let Some(known) = self.bindings.get(&(side, id)) {
            return Some(known.clone());
        }
        let unknown = self.unknown(0, symbols.get(id).home, false);
        if let Some((dividend, divisor)) = &symbols.get(id).quotient {
            let rest =
                self.translate(side, dividend)?.minus(&unknown.times(&(*divisor).into())?)?;
            if rest.variables().any(|id| self.position(id).is_none()) {
                return None;
            }
            self.require(Polynomial::from(divisor - 1).minus(&rest)?, Relation::NotNegative, true)?;
            self.require(rest, Relation::NotNegative, true)?;
        }
        self.bindings.insert((side, id), unknown.clone());
        Some(unknown)
    }

    /// Requires that the loops and conditions around an access let it happen.
    fn reach(&mut self, side: usize, access: &Access, other: &Access) -> Option<()> {
        let (kernel, trips) = (self.kernel, self.trips);
        let symbols = &kernel.symbols;
        let drifts = |id: &VariableId| !symbols.is_solvable(*id) && !is_shared(kernel, trips, *id);
        for id in &access.loops {
            if let Some(room) = &kernel[*id].room {
                self.certain &= !room.variables().any(|id| drifts(&id));
                let room = self.translate(side, room)?;
                self.require(room, Relation::NotNegative, true)?;
            } else {
                // An unknown length is one more size.
                let length = Polynomial::from(kernel[*id].counter);
                let room = length.minus(&self.symbol(side, kernel[*id].counter)?)?;
                self.require(room, Relation::NotNegative, true)?;
            }
        }
        for id in &access.guards {
            let guard = &kernel[*id];
            for (value, relation) in &guard.tests {
                if value.variables().any(|id| drifts(&id)) {
                    // A condition on the indices that cannot be solved is likely there to keep the
                    // iterations apart.
                    value
                        .variables()
                        .filter(drifts)
                        .any(|id| symbols.get(id).loaded)
                        .then_some(())?;
                    self.certain = false;
                } else if value.constant().is_some()
                    || value.variables().any(|id| symbols.is_solvable(id))
                {
                    let value = self.translate(side, value)?;
                    self.require(value, *relation, false)?;
                } else if !other.guards.contains(id) {
                    let mut others = other.guards.iter().map(|id| &kernel[*id]);
                    if others.any(|it| it.condition == guard.condition && it.taken != guard.taken) {
                        return None;
                    }
                    self.certain = false;
                }
            }
        }
        Some(())
    }

    /// `None` if it cannot hold, or is not linear in the unknowns.
    fn require(&mut self, value: Polynomial, relation: Relation, bound: bool) -> Option<()> {
        let equal = relation == Relation::Zero;
        let sized = value.variables().any(|id| self.position(id).is_none());
        if relation == Relation::NotZero || (sized && !equal) {
            for at in value.variables().filter_map(|id| self.position(id)).collect::<Vec<_>>() {
                self.unknowns[at].assumed |= relation == Relation::NotNegative;
            }
            self.late.push(Late { value, relation, bound });
            return Some(());
        }
        let mut rows = BTreeMap::new();
        for (factors, coefficient) in value.terms() {
            let (sizes, unknowns) =
                factors.split_at(factors.partition_point(|id| self.position(*id).is_none()));
            let row = rows.entry(sizes).or_insert(Row { terms: Vec::new(), constant: 0, equal });
            match unknowns {
                [] => row.constant = coefficient,
                [one] => row.terms.push((self.position(*one)?, coefficient)),
                _ => return None,
            }
        }
        let hopeless = |row: &Row| row.terms.is_empty() && (equal || row.constant < 0);
        (!rows.values().any(hopeless)).then(|| self.rows.extend(rows.into_values()))
    }

    fn ranges(&self) -> Vec<Range> {
        let limit = |(at, unknown): (usize, &Unknown)| {
            // The `j < n` of `a[i * 1024 + j]` is taken to stay within its row.
            let outstridden = self.rows.iter().filter(|row| row.equal).any(|row| {
                let own = row.terms.iter().find(|term| term.0 == at);
                let mut others =
                    row.terms.iter().filter(|it| self.unknowns[it.0].home != unknown.home);
                own.is_some_and(|own| others.any(|it| it.1.unsigned_abs() > own.1.unsigned_abs()))
            });
            match unknown {
                Unknown { assumed: true, .. } if outstridden => (unknown.range.0, 1),
                Unknown { assumed: true, shifted: false, .. } => (unknown.range.0, SURE_REACH),
                _ => unknown.range,
            }
        };
        self.unknowns.iter().enumerate().map(limit).collect()
    }

    /// Whether the late tests are sure to hold when sizes are large; `None` if one then fails.
    fn check(&self, values: &[i128]) -> Option<bool> {
        let mut certain = true;
        for Late { value, relation, bound } in &self.late {
            let fill = |id| Some(self.position(id).map_or(id.into(), |at| values[at].into()));
            let value = substitute(value, fill)?;
            let signs = || value.terms().filter(|it| !it.0.is_empty()).map(|it| it.1 > 0);
            let holds = match (value.constant(), relation) {
                (Some(value), Relation::NotZero) => value != 0,
                (Some(value), _) => value >= 0,
                (None, Relation::NotNegative) if !bound => {
                    certain &= signs().all(|rises| rises);
                    signs().any(|rises| rises)
                }
                (None, _) => true,
            };
            holds.then_some(())?;
        }
        Some(certain)
    }
}

fn substitute(
    value: &Polynomial,
    mut replace: impl FnMut(VariableId) -> Option<Polynomial>,
) -> Option<Polynomial> {
    value.terms().try_fold(Polynomial::default(), |sum, (factors, coefficient)| {
        let mut factors = factors.iter();
        sum.plus(
            &factors
                .try_fold(Polynomial::from(coefficient), |term, id| term.times(&replace(*id)?))?,
        )
    })
}
