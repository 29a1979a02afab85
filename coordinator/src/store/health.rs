//! What is wrong with the state folder: writes that fail now, and damage that was found.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use skerry_process::console::printable;

use super::{StoreError, lock};

/// Every writer tries again sooner than this, so an older failure has nobody waiting on it.
const STALE: Duration = Duration::from_secs(15);

/// One may fail while the other works, since the journal reuses its space.
#[derive(Clone, Copy)]
pub enum Writer {
    Files,
    Journal,
}

#[derive(Default)]
pub struct Health(Mutex<State>);

#[derive(Default)]
struct State {
    /// By [`Writer`].
    failures: [Option<(Instant, String)>; 2],
    damage: Vec<String>,
}

impl Health {
    /// Notes how a write went, and passes that on.
    pub(super) fn note<T>(
        &self,
        writer: Writer,
        outcome: Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let failure = outcome.as_ref().err().map(|error| (Instant::now(), error.to_string()));
        lock(&self.0).failures[writer as usize] = failure;
        outcome
    }

    /// Why writes fail, while they do.
    pub fn trouble(&self) -> Option<String> {
        let state = lock(&self.0);
        let mut fresh = state.failures.iter().flatten().filter(|(at, _)| at.elapsed() < STALE);
        fresh.next().map(|(_, cause)| cause.clone())
    }

    /// Logs damage that is not one job's blocks, and keeps it for [`Self::take_damage`].
    pub(super) fn found_damage(&self, sentence: String) {
        tracing::warn!("{}", printable(&sentence));
        lock(&self.0).damage.push(sentence);
    }

    pub fn take_damage(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0).damage)
    }
}
