//! What has gone wrong lately, and running totals, since this process started.

use std::collections::VecDeque;

use jiff::Timestamp;
use skerry_process::console::printable;
use skerry_proto::clip;

use crate::ids::JobId;

const INCIDENTS_KEPT: usize = 200;
const INCIDENT_BYTES: usize = 2000;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub incidents: VecDeque<Incident>,
    pub counters: Counters,
}

#[derive(Clone)]
pub struct Incident {
    pub at: Timestamp,
    pub job: Option<JobId>,
    /// A sentence, which may quote users' text.
    pub text: String,
}

#[derive(Clone, Copy, Default)]
pub struct Counters {
    pub jobs_submitted: u64,
    pub jobs_failed: u64,
    /// Those that finished a unit first.
    pub tasks_finished: u64,
    /// Of those, the ones that a worker brought along from an earlier connection.
    pub tasks_offered: u64,
    pub tasks_retried: u64,
    pub workers_lost: u64,
    pub devices_retired: u64,
    /// Blocks and other files.
    pub damage_found: u64,
}

impl History {
    /// Logs an incident, and keeps it.
    pub fn note(&mut self, job: Option<JobId>, text: String) {
        tracing::warn!("{}", printable(&text));
        self.keep(job, &text);
    }

    /// Keeps an incident that has been logged.
    pub fn keep(&mut self, job: Option<JobId>, text: &str) {
        if self.incidents.len() == INCIDENTS_KEPT {
            self.incidents.pop_front();
        }
        let text = clip(text, INCIDENT_BYTES);
        self.incidents.push_back(Incident { at: Timestamp::now(), job, text });
    }
}
