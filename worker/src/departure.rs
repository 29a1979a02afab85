//! When a worker stops taking tasks, and when it leaves. This is told the time.

use std::time::{Duration, Instant};

use skerry_api::duration;

use crate::crew::CLOSING_WAIT;
use crate::session::GOODBYE_WAIT;

/// The flags that make a worker leave.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = "Leaving")]
pub struct Leaving {
    /// Leave after so long with no task, or with no coordinator
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub idle_exit: Option<Duration>,
    /// Drain in time to be gone so long after starting
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub wall_time: Option<Duration>,
    /// How long running tasks have to finish, after SIGTERM or before the wall time
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "25s")]
    pub drain_time: Duration,
}

/// What a worker is doing.
#[derive(Clone, Copy)]
pub struct Standing {
    pub is_connected: bool,
    pub has_tasks: bool,
    /// Whether all its work is finished and acknowledged.
    pub is_settled: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Stay,
    /// With the reason. It is given once.
    Drain(&'static str),
    Leave(&'static str),
}

pub struct Departure {
    flags: Leaving,
    /// When the wall time starts a drain, and when it ends any.
    wall: Option<(Instant, Instant)>,
    last_busy: Instant,
    was_busy: bool,
    is_asked: bool,
    drains_until: Option<Instant>,
}

impl Departure {
    pub fn new(flags: Leaving, started: Instant, now: Instant) -> Self {
        let wall = flags.wall_time.map(|wall| {
            let leave = wall - (GOODBYE_WAIT + CLOSING_WAIT).min(wall / 4);
            // Even a short wall time is mostly for work.
            let drain = leave.saturating_sub(flags.drain_time).max(wall / 2);
            (started + drain, started + leave)
        });
        Self { flags, wall, last_busy: now, was_busy: false, is_asked: false, drains_until: None }
    }

    /// Has the next verdict start a drain.
    pub fn ask(&mut self) {
        self.is_asked = true;
    }

    /// Call this after each event, and as time passes.
    pub fn verdict(&mut self, now: Instant, standing: Standing) -> Verdict {
        let is_busy = standing.is_connected && standing.has_tasks;
        if std::mem::replace(&mut self.was_busy, is_busy) || is_busy {
            self.last_busy = now;
        }
        let is_idle = |most| !is_busy && now >= self.last_busy + most;
        let is_idle = self.flags.idle_exit.is_some_and(is_idle);
        let reason = match self.drains_until {
            Some(_) if standing.is_settled => return Verdict::Leave("all its work is handed in"),
            Some(end) if now >= end => return Verdict::Leave("the time to drain is up"),
            _ if is_idle && !standing.is_connected => {
                return Verdict::Leave("it has been idle, and has no coordinator");
            }
            Some(_) => return Verdict::Stay,
            None if self.is_asked => "it was told to stop",
            None if is_idle => "it has been idle",
            None if self.wall.is_some_and(|(drain, _)| now >= drain) => "its wall time is near",
            None => return Verdict::Stay,
        };
        let end = now + self.flags.drain_time;
        self.drains_until = Some(self.wall.map_or(end, |(_, leave)| leave.min(end)));
        Verdict::Drain(reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUSY: Standing = Standing { is_connected: true, has_tasks: true, is_settled: false };
    const IDLE: Standing = Standing { is_connected: true, has_tasks: false, is_settled: true };

    /// The seconds at which a worker starts to drain, and leaves.
    fn course(
        (idle_exit, wall_time, signal): (Option<u64>, Option<u64>, Option<u64>),
        standing: impl Fn(u64) -> Standing,
    ) -> (Option<u64>, Option<u64>) {
        let [idle_exit, wall_time] = [idle_exit, wall_time].map(|s| s.map(Duration::from_secs));
        let flags = Leaving { idle_exit, wall_time, drain_time: Duration::from_secs(25) };
        let (start, mut drained) = (Instant::now(), None);
        let mut departure = Departure::new(flags, start, start);
        for second in 0..1000 {
            departure.is_asked |= signal == Some(second);
            match departure.verdict(start + Duration::from_secs(second), standing(second)) {
                Verdict::Stay => {}
                Verdict::Drain(_) => assert_eq!(drained.replace(second), None),
                Verdict::Leave(_) => return (drained, Some(second)),
            }
        }
        (drained, None)
    }

    fn until(end: u64, then: Standing) -> impl Fn(u64) -> Standing {
        move |second| if second < end { BUSY } else { then }
    }

    #[test]
    fn a_drain_ends_with_the_work_or_with_its_time() {
        assert_eq!(course((None, None, None), |_| IDLE), (None, None));
        assert_eq!(course((None, None, Some(10)), until(14, IDLE)), (Some(10), Some(14)));
        assert_eq!(course((None, None, Some(10)), |_| BUSY), (Some(10), Some(35)));
    }

    #[test]
    fn a_worker_is_gone_before_its_wall_time() {
        assert_eq!(course((None, Some(600), None), |_| BUSY), (Some(572), Some(597)));
        assert_eq!(course((None, Some(20), None), |_| BUSY), (Some(10), Some(17)));
        assert_eq!(course((None, Some(20), Some(2)), |_| BUSY), (Some(2), Some(17)));
    }

    #[test]
    fn idleness_counts_from_the_last_task_or_the_loss_of_the_coordinator() {
        let idle = (Some(60), None, None);
        assert_eq!(course(idle, |_| BUSY), (None, None));
        assert_eq!(course(idle, until(100, IDLE)), (Some(160), Some(161)));
        let stranded = Standing { is_connected: false, ..BUSY };
        assert_eq!(course(idle, until(100, stranded)), (None, Some(160)));
    }
}
