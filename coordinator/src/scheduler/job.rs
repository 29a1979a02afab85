//! What the scheduler knows of one job: its current stage's units, and its speed on each device.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use skerry_api::{Stage, TallyLimit, UnitOutput};

use crate::ids::{DeviceId, JobId};

/// Bounds the outputs that one task holds in memory.
const MOST_UNITS: usize = 16_384;

pub struct Job {
    pub id: JobId,
    /// `None` between stages.
    pub stage: Option<StageRun>,
    /// Device time used, or promised to tasks under way.
    pub served: Duration,
    /// By stage name, so that a stage that recurs starts at its known speed. Jobs share none,
    /// since one's unit of cost may take a hundred times as long as another's.
    speeds: BTreeMap<String, BTreeMap<DeviceId, Speed>>,
}

/// Recent work over recent time.
#[derive(Default)]
struct Speed {
    weight: f64,
    seconds: f64,
    samples: u64,
}

impl Speed {
    fn add(&mut self, weight: f64, busy: Duration) {
        // A device's first task also fetches blocks and builds indexes, so it is soon forgotten.
        let kept = if self.samples < 2 { 0.0 } else { 0.75 };
        self.weight = self.weight * kept + weight;
        self.seconds = self.seconds * kept + busy.as_secs_f64().max(1e-6);
        self.samples += 1;
    }

    fn per_second(&self) -> f64 {
        self.weight / self.seconds
    }
}

impl Job {
    pub fn new(id: JobId, stage: StageRun) -> Self {
        Self { id, stage: Some(stage), served: Duration::ZERO, speeds: BTreeMap::new() }
    }

    fn current_speeds(&self) -> Option<&BTreeMap<DeviceId, Speed>> {
        self.speeds.get(&self.stage.as_ref()?.name)
    }

    /// A device's speed on the current stage, in weight a second.
    pub fn speed(&self, device: DeviceId) -> Option<f64> {
        self.current_speeds()?.get(&device).map(Speed::per_second)
    }

    /// The speeds of the devices that have been measured on the current stage.
    pub fn speeds(&self) -> impl Iterator<Item = f64> {
        self.current_speeds().into_iter().flat_map(BTreeMap::values).map(Speed::per_second)
    }

    /// How long a device should take over some units of the current stage.
    pub fn expected(&self, device: DeviceId, units: Range<u32>) -> Option<Duration> {
        let seconds = self.stage.as_ref()?.weight_of(units) / self.speed(device)?;
        Duration::try_from_secs_f64(seconds).ok()
    }

    pub fn measure(&mut self, device: DeviceId, units: Range<u32>, busy: Duration) {
        if let Some(stage) = &self.stage {
            let speeds = self.speeds.entry(stage.name.clone()).or_default();
            speeds.entry(device).or_default().add(stage.weight_of(units), busy);
        }
    }

    pub fn forget_device(&mut self, device: DeviceId) {
        for speeds in self.speeds.values_mut() {
            speeds.remove(&device);
        }
    }
}

/// A stage under way. Each unit is done, pending, or in exactly one wanted task.
pub struct StageRun {
    /// Tells this stage from every other, of any job.
    pub serial: u64,
    pub name: String,
    pub memory_bytes: u64,
    pub(super) costs: Vec<u64>,
    pub(super) outputs: Vec<Option<UnitOutput>>,
    pub(super) attempts: Vec<u8>,
    pub(super) pending: BTreeSet<u32>,
    pub(super) pending_weight: u128,
    pub(super) units_done: usize,
    cost_done: u64,
    cost_total: u64,
    tally: u64,
    limit: Option<TallyLimit>,
    /// Set where costs grow with the unit's number, so that the stage ends on its small units.
    last_first: bool,
}

/// A unit's cost, made positive: even a free unit takes some time.
pub fn weight(cost: u64) -> u128 {
    u128::from(cost.max(1))
}

impl StageRun {
    pub fn new(serial: u64, stage: Stage) -> Self {
        let Stage { name, costs, needs, limit, .. } = stage;
        let sum = |costs: &[u64]| costs.iter().copied().map(weight).sum::<u128>();
        let (units, half) = (costs.len(), costs.len() / 2);
        Self {
            serial,
            name,
            memory_bytes: needs.memory_bytes,
            outputs: vec![None; units],
            attempts: vec![0; units],
            pending: (0..units as u32).collect(),
            pending_weight: sum(&costs),
            units_done: 0,
            cost_done: 0,
            cost_total: costs.iter().fold(0, |total, &cost| total.saturating_add(cost)),
            tally: 0,
            limit,
            last_first: 4 * sum(&costs[units - half..]) > 5 * sum(&costs[..half]),
            costs,
        }
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        self.units_done == self.costs.len()
    }

    pub fn cost_done_and_total(&self) -> (u64, u64) {
        (self.cost_done, self.cost_total)
    }

    /// The limit's message, once the tallies have passed it.
    pub fn over_limit(&self) -> Option<String> {
        let passed = self.limit.as_ref().filter(|limit| self.tally > limit.most);
        passed.map(|limit| limit.message.clone())
    }

    fn unit_weight(&self, unit: u32) -> u128 {
        weight(self.costs[unit as usize])
    }

    fn weight_of(&self, units: Range<u32>) -> f64 {
        units.map(|unit| self.unit_weight(unit)).sum::<u128>() as f64
    }

    /// Takes consecutive pending units: one, and then as many as `budget` allows.
    pub fn take(&mut self, budget: f64) -> Option<Range<u32>> {
        let first = *if self.last_first { self.pending.last() } else { self.pending.first() }?;
        let (mut units, mut taken) = (first..first + 1, self.unit_weight(first));
        self.pending.remove(&first);
        while units.len() < MOST_UNITS {
            let next = if self.last_first { units.start.wrapping_sub(1) } else { units.end };
            if !self.pending.contains(&next) || (taken + self.unit_weight(next)) as f64 > budget {
                break;
            }
            self.pending.remove(&next);
            taken += self.unit_weight(next);
            units = units.start.min(next)..units.end.max(next + 1);
        }
        self.pending_weight -= taken;
        Some(units)
    }

    /// Makes the unfinished ones of `units` pending again.
    pub fn give_back(&mut self, units: Range<u32>) {
        for unit in units {
            if self.outputs[unit as usize].is_none() && self.pending.insert(unit) {
                self.pending_weight += self.unit_weight(unit);
            }
        }
    }

    /// Counts a failed attempt at the unfinished ones of `units`, and gives the highest count.
    pub fn blame(&mut self, units: Range<u32>) -> u8 {
        let unfinished = units.map(|unit| unit as usize).filter(|&at| self.outputs[at].is_none());
        let counts = unfinished.map(|at| {
            self.attempts[at] += 1;
            self.attempts[at]
        });
        counts.max().unwrap_or(0)
    }

    /// Keeps each unit's first output, and says how many were the first.
    pub fn record(&mut self, units: Range<u32>, outputs: Vec<UnitOutput>) -> u32 {
        let before = self.units_done;
        for (unit, output) in units.zip(outputs) {
            if self.outputs[unit as usize].is_some() {
                continue;
            }
            if self.pending.remove(&unit) {
                self.pending_weight -= self.unit_weight(unit);
            }
            self.units_done += 1;
            self.cost_done = self.cost_done.saturating_add(self.costs[unit as usize]);
            self.tally = self.tally.saturating_add(output.tally);
            self.outputs[unit as usize] = Some(output);
        }
        (self.units_done - before) as u32
    }

    pub fn into_outputs(self) -> Vec<UnitOutput> {
        self.outputs.into_iter().flatten().collect()
    }
}
