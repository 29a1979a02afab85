//! A stage under way: which of its units wait, and the outputs of those that are done.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use skerry_api::{GpuUse, Stage, TallyLimit, UnitOutput};

use super::barring::Loss;
use super::suspicion::Suspicion;
use super::trials::Trials;
use crate::ids::DeviceId;

/// Bounds the outputs that one task holds in memory.
const MOST_UNITS: usize = 16_384;

/// An end of the waiting units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The last unit where costs grow with the unit's number, and otherwise the first.
    Costly,
    Cheap,
}

/// What a task is to have: `least_units`, and then as many as `weight` allows.
#[derive(Clone, Copy)]
pub struct Portion {
    pub end: End,
    pub least_units: usize,
    pub weight: f64,
}

/// Each unit is done, in exactly one task that answers for it, or in one of three waiting sets.
#[derive(Default)]
pub struct StageRun {
    /// Tells this stage from every other, of any job.
    pub serial: u64,
    pub name: String,
    pub memory_bytes: u64,
    pub gpu: Option<GpuUse>,
    /// Whether its job gets no more GPUs.
    pub gpus_barred: bool,
    pub single_threaded: bool,
    /// Set if it runs submitted code, to the longest that a unit may take.
    pub exec_time: Option<Duration>,
    /// The devices that get no more of that code, since a task of it failed there.
    pub set_aside: BTreeSet<DeviceId>,
    pub costs: Vec<u64>,
    pub outputs: Vec<Option<UnitOutput>>,
    /// The device that gave each output.
    pub authors: Vec<Option<DeviceId>>,
    /// The units that each device gave the last time that this stage ran.
    pub homes: BTreeSet<(DeviceId, u32)>,
    /// Units that any device may have.
    pub pending: BTreeSet<u32>,
    /// Suspects that may run on a worker which holds no other job's tasks.
    pub isolated: BTreeSet<u32>,
    /// Suspects that may not run yet.
    pub detained: BTreeSet<u32>,
    /// Of those three sets together.
    pub waiting_weight: u128,
    /// Of the unfinished units that were on a lost worker.
    pub suspicions: BTreeMap<u32, Suspicion>,
    /// Set while the whole stage may be what kills workers.
    pub paused: bool,
    pub losses: Vec<Loss>,
    pub trials: Trials,
    /// How often each unit has failed.
    pub attempts: Vec<u8>,
    /// How often each unit has been handed out again for being late.
    pub copies: Vec<u8>,
    pub units_done: usize,
    /// The most units that any of its tasks has had.
    pub longest_task: u32,
    /// When it began, or last gained an output from a device that is not slow.
    pub advanced_at: Duration,
    cost_done: u128,
    cost_total: u128,
    tally: u128,
    limit: Option<TallyLimit>,
    /// Set where costs grow with the unit's number, so that the stage ends on its small units.
    last_first: bool,
}

/// A unit's cost, made positive: even a free unit takes some time.
pub fn weight(cost: u64) -> u128 {
    u128::from(cost.max(1))
}

impl StageRun {
    pub fn new(serial: u64, now: Duration, stage: Stage) -> Self {
        let Stage { name, costs, needs, gpu, limit, single_threaded, .. } = stage;
        let sum = |costs: &[u64]| costs.iter().copied().map(weight).sum::<u128>();
        let (units, half) = (costs.len(), costs.len() / 2);
        Self {
            serial,
            name,
            memory_bytes: needs.memory_bytes,
            gpu,
            single_threaded,
            exec_time: needs.exec_time,
            outputs: vec![None; units],
            authors: vec![None; units],
            attempts: vec![0; units],
            copies: vec![0; units],
            pending: (0..units as u32).collect(),
            waiting_weight: sum(&costs),
            advanced_at: now,
            cost_total: costs.iter().copied().map(u128::from).sum(),
            limit,
            last_first: 4 * sum(&costs[units - half..]) > 5 * sum(&costs[..half]),
            costs,
            ..Self::default()
        }
    }

    /// Whether it has units or checks to hand out.
    pub fn has_work(&self) -> bool {
        let has_units = !self.pending.is_empty() || !self.isolated.is_empty();
        !self.paused && (has_units || self.trials.any_waits())
    }

    pub fn waiting_units(&self) -> impl Iterator<Item = u32> {
        self.pending.iter().chain(&self.isolated).chain(&self.detained).copied()
    }

    /// Whether every unit is done, and every check.
    pub fn is_complete(&self) -> bool {
        self.units_done == self.costs.len() && self.trials.is_empty()
    }

    pub fn cost_done_and_total(&self) -> (u64, u64) {
        let narrow = |cost| u64::try_from(cost).unwrap_or(u64::MAX);
        (narrow(self.cost_done), narrow(self.cost_total))
    }

    pub fn is_done(&self, unit: u32) -> bool {
        self.outputs[unit as usize].is_some()
    }

    /// Whether every one of `units` is done.
    pub fn has_done(&self, mut units: Range<u32>) -> bool {
        units.all(|unit| self.is_done(unit))
    }

    /// The units of so many outputs, if they lie within the stage.
    pub fn span(&self, first: u32, outputs: usize) -> Option<Range<u32>> {
        let end = first.checked_add(outputs.try_into().ok()?)?;
        (outputs > 0 && end as usize <= self.costs.len()).then_some(first..end)
    }

    /// The weight of the units that are not done, whether waiting or held.
    pub fn weight_left(&self) -> f64 {
        (self.cost_total - self.cost_done).max(1) as f64
    }

    /// The limit's message, once the tallies have passed it.
    pub fn over_limit(&self) -> Option<String> {
        let passed = self.limit.as_ref().filter(|limit| self.tally > u128::from(limit.most));
        passed.map(|limit| limit.message.clone())
    }

    fn unit_weight(&self, unit: u32) -> u128 {
        weight(self.costs[unit as usize])
    }

    pub fn weight_of(&self, units: Range<u32>) -> f64 {
        units.map(|unit| self.unit_weight(unit)).sum::<u128>() as f64
    }

    fn goes_down_from(&self, end: End) -> bool {
        self.last_first == (end == End::Costly)
    }

    /// The unit at one end of the isolated units, or of the pending ones.
    pub fn next_unit(&self, isolated: bool, end: End) -> Option<u32> {
        let units = if isolated { &self.isolated } else { &self.pending };
        if self.goes_down_from(end) { units.last() } else { units.first() }.copied()
    }

    /// The weight of the next unit at one end, or zero if there is none.
    pub fn next_weight(&self, end: End) -> f64 {
        let next = self.next_unit(true, end).or(self.next_unit(false, end));
        next.map_or(0.0, |unit| self.unit_weight(unit) as f64)
    }

    /// A pending unit that a device gave last time.
    fn next_home(&mut self, device: DeviceId, end: End) -> Option<u32> {
        loop {
            let mut own = self.homes.range((device, 0)..=(device, u32::MAX));
            let home = *if self.goes_down_from(end) { own.next_back() } else { own.next() }?;
            self.homes.remove(&home);
            if self.pending.contains(&home.1) {
                return Some(home.1);
            }
        }
    }

    /// Takes consecutive units, isolated or pending, and at least one.
    pub fn take(&mut self, device: DeviceId, isolated: bool, want: Portion) -> Option<Range<u32>> {
        let home = if isolated { None } else { self.next_home(device, want.end) };
        let first = home.or(self.next_unit(isolated, want.end))?;
        let down = self.goes_down_from(want.end);
        let from = if isolated { &mut self.isolated } else { &mut self.pending };
        let (mut units, mut taken) = (first..first + 1, weight(self.costs[first as usize]));
        from.remove(&first);
        while units.len() < MOST_UNITS {
            let next = if down { units.start.wrapping_sub(1) } else { units.end };
            let Some(more) = self.costs.get(next as usize).copied().map(weight) else { break };
            let fits = units.len() < want.least_units || (taken + more) as f64 <= want.weight;
            if !fits || !from.remove(&next) {
                break;
            }
            taken += more;
            units = units.start.min(next)..units.end.max(next + 1);
        }
        self.waiting_weight -= taken;
        self.longest_task = self.longest_task.max(units.end - units.start);
        Some(units)
    }

    /// Takes a unit out of the waiting sets, and says whether it was in one.
    fn stop_waiting(&mut self, unit: u32) -> bool {
        let waited = self.pending.remove(&unit)
            || self.isolated.remove(&unit)
            || self.detained.remove(&unit);
        if waited {
            self.waiting_weight -= self.unit_weight(unit);
        }
        waited
    }

    /// Makes the unfinished ones of `units` wait again.
    pub fn give_back(&mut self, units: Range<u32>) {
        for unit in units {
            if self.is_done(unit) {
                continue;
            }
            self.stop_waiting(unit);
            self.waiting_weight += self.unit_weight(unit);
            match self.suspicions.get(&unit) {
                None => self.pending.insert(unit),
                Some(suspicion) if suspicion.detains() => self.detained.insert(unit),
                Some(_) => self.isolated.insert(unit),
            };
        }
    }

    /// Moves a waiting unit to the set that the suspicion on it now calls for.
    pub fn sort_again(&mut self, unit: u32) {
        if self.stop_waiting(unit) {
            self.give_back(unit..unit + 1);
        }
    }

    /// Counts a failed attempt at the unfinished ones of `units`, and gives the highest count.
    pub fn count_failure(&mut self, units: Range<u32>) -> u8 {
        let unfinished = units.map(|unit| unit as usize).filter(|&at| self.outputs[at].is_none());
        let counts = unfinished.map(|at| {
            self.attempts[at] += 1;
            self.attempts[at]
        });
        counts.max().unwrap_or(0)
    }

    /// Keeps each unit's first output, and says how many were the first.
    pub fn record(&mut self, by: Option<DeviceId>, first: u32, outputs: Vec<UnitOutput>) -> u32 {
        let before = self.units_done;
        for (output, unit) in outputs.into_iter().zip(first..) {
            if self.is_done(unit) {
                continue;
            }
            self.stop_waiting(unit);
            self.suspicions.remove(&unit);
            self.units_done += 1;
            self.cost_done += u128::from(self.costs[unit as usize]);
            self.tally += u128::from(output.tally);
            (self.outputs[unit as usize], self.authors[unit as usize]) = (Some(output), by);
        }
        (self.units_done - before) as u32
    }

    /// Drops every output that a device gave. No task may hold those units.
    pub fn discard(&mut self, by: DeviceId) {
        for at in 0..self.costs.len() {
            let own = self.authors[at].take_if(|author| *author == by);
            if let Some(output) = own.and_then(|_| self.outputs[at].take()) {
                self.units_done -= 1;
                self.cost_done -= u128::from(self.costs[at]);
                self.tally -= u128::from(output.tally);
                self.give_back(at as u32..at as u32 + 1);
            }
        }
    }

    pub fn into_outputs(self) -> Vec<UnitOutput> {
        self.outputs.into_iter().flatten().collect()
    }
}
