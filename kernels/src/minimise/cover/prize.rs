//! Prize-collecting local search: at fixed rates, makes worth less cost as high as it can.
//!
//! A kick forces a few related tests in or out, a descent makes every move that then pays, and
//! the whole is undone if it lost. Only tests that share a goal with a moved one are looked at,
//! so the cost of a kick does not grow with the problem.

use super::tally::{Members, Tally};
use super::walker::{Rates, Walker};
use crate::minimise::{Archive, Random, Score};
use crate::simd::ones;

/// A move has to pay by this factor, so that rounding cannot make a descent go in circles.
const MARGIN: f64 = 1.0 + 1e-9;
/// The most that a kick may ever lose and stand, as a fraction of what the kicked test costs.
const SLACK: f64 = 1.0;
/// Ends a chain of moves that would run through a whole large problem.
const MOST_FLIPS: usize = 100;

pub struct Collector {
    /// Columns whose flip may have come to pay.
    pending: Members,
    opened: [Vec<u32>; 2],
    /// Room for the columns of long rows that were looked at, as bits, and for those that pay.
    seen: Vec<u64>,
    paying: Vec<u32>,
    /// The kicked columns, which the first descent may not flip back.
    held: Vec<u32>,
    /// The flips since the last choice that was accepted.
    trail: Vec<u32>,
    rates: Rates,
}

impl Collector {
    pub fn new(walker: &Walker) -> Self {
        Self {
            pending: Members::none(walker.width() as usize),
            opened: [Vec::new(), Vec::new()],
            seen: Vec::new(),
            paying: vec![0; walker.width() as usize],
            held: Vec::new(),
            trail: Vec::new(),
            rates: Rates { goals: 0.0, faults: 0.0 },
        }
    }

    /// Kicks up to `kicks` times, or until the walker's steps reach `until`. Every choice on the
    /// way is offered, if there is an archive.
    pub fn collect(
        &mut self,
        walker: &mut Walker,
        rates: Rates,
        (kicks, until): (usize, u64),
        mut archive: Option<&mut Archive>,
        random: &mut Random,
    ) {
        self.rates = rates;
        let profit = |walker: &Walker| {
            let score = walker.score();
            rates.worth(score.covered, score.faults) - score.cost as f64
        };
        // Some problems want heat and some want none, so each call draws its own. With nothing
        // offered on the way, only the end counts, and that is best cold.
        let heat =
            if archive.is_some() { SLACK * random.fraction() * random.fraction() } else { 0.0 };
        for _ in 0..kicks {
            if walker.steps() >= until {
                break;
            }
            let before = profit(walker);
            self.trail.clear();
            self.pending.clear();
            self.kick(walker, &mut archive, random);
            let Some(&first) = self.held.first() else { continue };
            self.descend(walker, &mut archive);
            self.held.drain(..).for_each(|column| self.pending.insert(column));
            self.descend(walker, &mut archive);
            // A small loss is let through, which crosses ridges that no one kick does.
            let slack = heat * random.fraction() * walker.stake(first).cost as f64;
            if profit(walker) < before - slack {
                self.trail.iter().rev().for_each(|&column| walker.flip(column));
            }
        }
    }

    fn kick(
        &mut self,
        walker: &mut Walker,
        archive: &mut Option<&mut Archive>,
        random: &mut Random,
    ) {
        walker.spend(50);
        let mut column = if random.chance(0.5) { pick(walker.chosen(), random) } else { None };
        column = column.or_else(|| walker.newcomer(self.rates, random));
        for _ in 0..=random.below(3) {
            let Some(kicked) = column.filter(|column| !self.held.contains(column)) else { break };
            self.held.push(kicked);
            self.flip(walker, kicked, archive);
            column = if walker.has(kicked) {
                None
            } else if random.chance(0.5) {
                relative(&walker.goals, kicked, random)
            } else {
                let row = pick(&self.opened[0], random);
                let rivals = row.map_or(&[][..], |row| walker.goals.matrix.row(row));
                walker.good_column(rivals, &self.held, self.rates, random)
            };
        }
    }

    /// Makes the move that pays best until none pays. Drops go before additions.
    fn descend(&mut self, walker: &mut Walker, archive: &mut Option<&mut Archive>) {
        loop {
            self.note_opened(walker);
            walker.spend(6 * self.pending.list().len());
            let mut best = None;
            for place in (0..self.pending.list().len()).rev() {
                let column = self.pending.list()[place];
                let (ratio, is_in) = (walker.ratio(column, self.rates), walker.has(column));
                let pays = if is_in { ratio * MARGIN < 1.0 } else { ratio > MARGIN };
                let merit = (is_in, if is_in { -ratio } else { ratio });
                if !pays || self.held.contains(&column) {
                    self.pending.remove(column);
                } else if best.is_none_or(|(most, _)| merit > most) {
                    best = Some((merit, column));
                }
            }
            let Some((_, column)) = best.filter(|_| self.trail.len() < MOST_FLIPS) else { return };
            self.flip(walker, column, archive);
        }
    }

    /// Makes pending the columns of newly opened rows that now pay.
    fn note_opened(&mut self, walker: &mut Walker) {
        let (rates, paying, mut steps) = (self.rates, self.paying.as_mut_slice(), 0);
        self.seen.clear();
        for (rows, tally) in self.opened.iter_mut().zip([&walker.goals, &walker.faults]) {
            for row in rows.drain(..) {
                // Every column is written down, and counted only if it pays, which spares a branch.
                let (columns, mut count) = (tally.matrix.row(row), 0);
                let mut look = |column: u32| {
                    let Score { cost, covered, faults } = walker.stake(column);
                    paying[count] = column;
                    count += usize::from(rates.worth(covered, faults) > cost as i64 as f64);
                };
                if let Some(bits) = tally.long.bits(row) {
                    // Rows that open together have most of their columns in common.
                    self.seen.resize(bits.len(), 0);
                    for (word, (&bits, seen)) in bits.iter().zip(&mut self.seen).enumerate() {
                        ones(bits & !*seen).for_each(|bit| look((64 * word + bit) as u32));
                        *seen |= bits;
                    }
                } else {
                    for &column in columns {
                        look(column);
                    }
                }
                paying[..count].iter().for_each(|&column| self.pending.insert(column));
                steps += 2 * columns.len();
            }
        }
        walker.spend(steps);
    }

    fn flip(&mut self, walker: &mut Walker, column: u32, archive: &mut Option<&mut Archive>) {
        for (tally, opened) in
            [&mut walker.goals, &mut walker.faults].into_iter().zip(&mut self.opened)
        {
            if tally.chosen.has(column) {
                tally.remove(column, |row| opened.push(row));
            } else {
                tally.add(column, |other| self.pending.insert(other));
            }
        }
        self.trail.push(column);
        if let Some(archive) = archive {
            walker.offer(archive);
        }
    }
}

fn pick(items: &[u32], random: &mut Random) -> Option<u32> {
    items.get(random.below(items.len())).copied()
}

/// A chosen column such that some third column could stand in for part of it and of `column`.
fn relative(tally: &Tally, column: u32, random: &mut Random) -> Option<u32> {
    (0..4).find_map(|_| {
        let row = pick(tally.matrix.column(column), random)?;
        let bridge = pick(tally.matrix.row(row), random)?;
        tally.owner(pick(tally.matrix.column(bridge), random)?)
    })
}
