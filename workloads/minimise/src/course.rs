//! The record of a search from epoch to epoch, and the decision to end it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use skerry_kernels::minimise::Stop;

use crate::job::Search;
use crate::search::Standing;

/// More than a chart can show. Past this the history loses every other entry.
const MOST_HISTORY: usize = 512;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Course {
    /// Of the epochs that changed the front, and of the latest. It never depends on a clock.
    pub history: Vec<Standing>,
    /// Search time, which leaves out waiting.
    pub spent: Duration,
    pub fitness_time: Duration,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Exact,
    Generations,
    NoProgress,
    Effort,
    Epochs,
    TimeLimit,
}

impl Course {
    pub fn standing(&self) -> Standing {
        self.history.last().copied().unwrap_or_default()
    }

    pub fn record(&mut self, standing: Standing) {
        let front = |of: &Standing| (of.hypervolume, of.full_cost);
        if matches!(&self.history[..], [.., before, last] if front(before) == front(last)) {
            self.history.pop();
        }
        if self.history.len() == MOST_HISTORY {
            self.history = self.history.iter().step_by(2).copied().collect();
        }
        self.history.push(standing);
    }

    /// A time limit ends the search when another epoch would be likely to pass it.
    pub fn ending(&self, search: &Search) -> Option<Ending> {
        let standing = self.standing();
        match standing.stop {
            Some(Stop::Exact) => Some(Ending::Exact),
            Some(Stop::Generations) => Some(Ending::Generations),
            Some(Stop::NoProgress) => Some(Ending::NoProgress),
            Some(Stop::Effort) => Some(Ending::Effort),
            None if search.epochs.is_some_and(|most| standing.epochs >= most) => {
                Some(Ending::Epochs)
            }
            None => (self.epochs_in_time(search) == Some(0)).then_some(Ending::TimeLimit),
        }
    }

    /// A guess at the epochs still to start, which supposes no more progress.
    pub fn epochs_left(&self, search: &Search) -> u64 {
        let standing = self.standing();
        let counted = search.epochs.map(|most| most.saturating_sub(standing.epochs).into());
        let guesses = [standing.epochs_left, counted, self.epochs_in_time(search)];
        guesses.into_iter().flatten().min().unwrap_or(1)
    }

    /// How many more epochs the time limit has room for.
    pub fn epochs_in_time(&self, search: &Search) -> Option<u64> {
        let each = self.spent.checked_div(self.standing().epochs)?;
        let left = search.time_limit?.saturating_sub(self.spent);
        Some((left.as_nanos() / each.as_nanos().max(1)).try_into().unwrap_or(u64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::JobFile;

    /// The epochs that a search runs if each takes 300 ms, and why it ends.
    fn run(keys: &str) -> (u32, Ending) {
        let text = format!("kind = 'minimise'\ninput = 'a'\noutput = 'b'\n[search]\n{keys}");
        let search = JobFile::new("job.toml", &text).check().unwrap().search;
        let mut course = Course::default();
        let ends = (1..).find_map(|epochs| {
            course.spent += Duration::from_millis(300);
            course.record(Standing { epochs, ..Standing::default() });
            Some((epochs, course.ending(&search)?))
        });
        ends.unwrap()
    }

    #[test]
    fn a_time_limit_is_not_passed_but_by_the_first_epoch() {
        assert_eq!(run("time_limit = '1s'"), (3, Ending::TimeLimit));
        assert_eq!(run("time_limit = 1.2"), (4, Ending::TimeLimit));
        assert_eq!(run("time_limit = '1ms'"), (1, Ending::TimeLimit));
        assert_eq!(run("time_limit = '1m'\nepochs = 7"), (7, Ending::Epochs));
    }

    #[test]
    fn the_history_is_bounded_and_keeps_its_ends() {
        let mut course = Course::default();
        for epochs in 1..=5000 {
            let hypervolume = epochs.min(4000).into();
            course.record(Standing { epochs, hypervolume, ..Standing::default() });
        }
        assert!((MOST_HISTORY / 2..=MOST_HISTORY).contains(&course.history.len()));
        assert_eq!((course.history[0].epochs, course.standing().epochs), (1, 5000));
    }
}
