//! Shows a running job on standard error: a bar on a terminal, and a few plain lines elsewhere.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use skerry_process::console::{logs_json, note, printable};
use skerry_proto::v1::{Job, JobState, Progress};

use super::text;
use crate::client::Notice;
use crate::units::{counted, work};

/// It fits 80 columns with the longest usual message.
const BAR: &str = "{spinner} {prefix:5} [{bar:16}] {wide_msg}";
const TICK: Duration = Duration::from_millis(200);
const LINE_GAP: Duration = Duration::from_secs(10);
const NO_WORKER: &str = "no worker is connected";

/// Clears its bar when dropped.
pub struct Reporter {
    /// Hidden where standard error is not a terminal, or takes JSON.
    bar: ProgressBar,
    expects_worker: bool,
    /// Why the job waits, if it does.
    waiting: Option<String>,
    stages_seen: HashSet<String>,
    last_line: Instant,
    /// By their text, since a restarted coordinator may list them in another order.
    warnings_seen: HashSet<String>,
    retried_seen: u64,
}

impl Reporter {
    /// `expects_worker` is set where one is sure to come. The warnings in `seen` are not repeated.
    pub fn new(expects_worker: bool, seen: &[String]) -> Self {
        let style = ProgressStyle::with_template(BAR).unwrap_or(ProgressStyle::default_bar());
        let bar = if logs_json() { ProgressBar::hidden() } else { ProgressBar::new(1) };
        let bar = bar.with_style(style.progress_chars("=> ").tick_chars("-\\|/ "));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Self {
            bar,
            expects_worker,
            waiting: None,
            stages_seen: HashSet::new(),
            last_line: Instant::now(),
            warnings_seen: seen.iter().cloned().collect(),
            retried_seen: 0,
        }
    }

    /// Prints a line above the bar.
    pub fn notice(&self) -> Notice {
        let bar = self.bar.clone();
        Arc::new(move |line| bar.suspend(|| note(line)))
    }

    pub fn show(&mut self, job: &Job) {
        for warning in job.warnings.iter().filter(|&one| !self.warnings_seen.contains(one)) {
            self.line(&format!("warning: {warning}"));
        }
        self.warnings_seen = job.warnings.iter().cloned().collect();
        if job.retried_tasks > self.retried_seen {
            let tasks = counted(job.retried_tasks - self.retried_seen, "task");
            self.line(&format!("{tasks} failed or lost a worker, and will run again."));
        }
        self.retried_seen = job.retried_tasks;
        let waiting = self.why_waiting(job);
        if let Some(line) = waiting.as_ref().filter(|_| waiting != self.waiting) {
            self.line(line);
        }
        self.waiting = waiting;
        match &job.progress {
            Some(progress) if self.bar.is_hidden() => self.print(progress),
            Some(progress) => self.draw(progress),
            None => {}
        }
    }

    fn why_waiting(&self, job: &Job) -> Option<String> {
        let message = &job.message;
        match (job.state(), message.starts_with(NO_WORKER)) {
            (JobState::Waiting, true) if self.expects_worker => None,
            (JobState::Waiting, true) => {
                Some(format!("Waiting: {message} Start one with \"worker run\"."))
            }
            (JobState::Waiting, false) => Some(format!("Waiting: {message}")),
            _ => None,
        }
    }

    fn line(&self, line: &str) {
        self.bar.suspend(|| note(line));
    }

    /// A looping job has thousands of stages, so only a new name is worth a line at once.
    fn print(&mut self, progress: &Progress) {
        if self.stages_seen.insert(progress.stage.clone()) || self.last_line.elapsed() >= LINE_GAP {
            note(text::progress(progress));
            self.last_line = Instant::now();
        }
    }

    fn draw(&self, progress: &Progress) {
        let detail = match text::pace(progress) {
            _ if self.waiting.is_some() => "waiting".to_owned(),
            Some(pace) => pace,
            None => format!("of {}", work(progress.total, &progress.unit)),
        };
        self.bar.update(|state| {
            state.set_len(progress.total.max(1));
            state.set_pos(progress.done);
        });
        self.bar.set_prefix(printable(&progress.stage));
        self.bar.set_message(printable(&format!("{}% {detail}", text::percent(progress))));
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
