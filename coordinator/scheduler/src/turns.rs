//! Whose turn it is: the highest priority, and there the job that has had the least device time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::job::Job;
use super::kind::Kind;
use crate::ids::JobId;

/// How far a new job, or one that had nothing to run, may be behind the others in device time.
const HEAD_START: Duration = Duration::from_secs(10);

/// The least comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub priority: Reverse<i32>,
    /// Device time used, or promised to tasks under way.
    pub served: Duration,
    /// Jobs are numbered as they come.
    pub arrival: u64,
}

#[derive(Default)]
pub struct Turns {
    /// For each kind of device, the jobs with work for it, and the memory that they need.
    queues: [BTreeMap<Turn, (JobId, u64)>; Kind::ALL.len()],
    ranks: BTreeMap<Reverse<i32>, Rank>,
    pub arrivals: u64,
}

/// The jobs of one priority.
#[derive(Default)]
struct Rank {
    jobs: u32,
    /// The device time that a job which always had work would have been served.
    clock: Duration,
}

impl Turns {
    pub fn admit(&mut self, priority: i32) -> Turn {
        self.arrivals += 1;
        self.ranks.entry(Reverse(priority)).or_default().jobs += 1;
        Turn { priority: Reverse(priority), served: Duration::ZERO, arrival: self.arrivals }
    }

    pub fn dismiss(&mut self, job: &mut Job) {
        self.set_place(job, None);
        if let Some(rank @ Rank { jobs: 2.., .. }) = self.ranks.remove(&job.turn.priority) {
            self.ranks.insert(job.turn.priority, Rank { jobs: rank.jobs - 1, ..rank });
        }
    }

    /// How many jobs have the same priority as one, counting itself.
    pub fn equals(&self, turn: Turn) -> usize {
        self.ranks.get(&turn.priority).map_or(1, |rank| rank.jobs as usize)
    }

    /// Keeps a job from saving up the time that it did not use.
    pub fn catch_up(&self, turn: &mut Turn) {
        let clock = self.ranks.get(&turn.priority).map_or(Duration::ZERO, |rank| rank.clock);
        turn.served = turn.served.max(clock.saturating_sub(HEAD_START));
    }

    /// Charges a job for a task, given while `first` was at the head of the queue.
    pub fn charge(&mut self, turn: &mut Turn, first: Turn, time: Duration) {
        self.catch_up(turn);
        turn.served = turn.served.saturating_add(time);
        if let Some(rank) = self.ranks.get_mut(&turn.priority) {
            // It moves on even while newcomers hold the head, or they could starve the rest.
            let shared = rank.clock.saturating_add(time / rank.jobs);
            rank.clock = shared.min(turn.served).max(rank.clock).max(first.served);
        }
    }

    /// Puts a job where it now belongs in the queues.
    pub fn requeue(&mut self, job: &mut Job) {
        self.set_place(job, place_of(job));
    }

    fn set_place(&mut self, job: &mut Job, place: Option<Place>) {
        if job.queued == place {
            return;
        }
        if let Some((turn, needs)) = std::mem::replace(&mut job.queued, place) {
            let queues = self.queues.iter_mut().zip(needs).filter(|(_, need)| need.is_some());
            queues.for_each(|(queue, _)| _ = queue.remove(&turn));
        }
        if let Some((turn, needs)) = place {
            for (queue, need) in self.queues.iter_mut().zip(needs) {
                queue.extend(need.map(|need| (turn, (job.id, need))));
            }
        }
    }

    /// The jobs with work for a kind of device, in turn, each with the memory that it needs.
    pub fn queue(&self, kind: Kind) -> impl Iterator<Item = (JobId, u64)> {
        self.queues[kind.index()].values().copied()
    }

    #[cfg(test)]
    pub fn jobs(&self) -> usize {
        self.ranks.values().map(|rank| rank.jobs as usize).sum()
    }
}

/// A job's turn, and the memory that it needs of each kind of device that it queues for.
pub type Place = (Turn, [Option<u64>; Kind::ALL.len()]);

pub fn place_of(job: &Job) -> Option<Place> {
    let stage = job.stage.as_ref().filter(|stage| stage.has_work())?;
    // A CPU that only helps takes units of the jobs on its own GPUs, and finds them there.
    let queues = |kind: Kind| !kind.only_helps(stage) || stage.trials.any_waits();
    Some((job.turn, Kind::ALL.map(|kind| kind.needs(stage).filter(|_| queues(kind)))))
}
