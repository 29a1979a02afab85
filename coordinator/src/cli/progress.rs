//! Shows a running job on standard error: a bar on a terminal, and a few plain lines elsewhere.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use skerry_proto::v1::{Job, JobState, Progress};
use worker::console::{note, printable};

use super::text;
use crate::units::{counted, work};

/// It fits 80 columns with the longest usual message.
const BAR: &str = "{spinner} {prefix:5} [{bar:16}] {wide_msg}";
const TICK: Duration = Duration::from_millis(200);
const LINE_GAP: Duration = Duration::from_secs(10);

/// Clears its bar when dropped.
pub struct Reporter {
    /// Hidden where standard error is not a terminal.
    bar: ProgressBar,
    says_waiting: bool,
    waiting: bool,
    stages_seen: HashSet<String>,
    last_line: Instant,
    warnings_seen: usize,
    retried_seen: u64,
}

impl Reporter {
    pub fn new(says_waiting: bool) -> Self {
        let style = ProgressStyle::with_template(BAR).unwrap_or(ProgressStyle::default_bar());
        let bar = ProgressBar::new(1).with_style(style.progress_chars("=> ").tick_chars("-\\|/ "));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Self {
            bar,
            says_waiting,
            waiting: false,
            stages_seen: HashSet::new(),
            last_line: Instant::now(),
            warnings_seen: 0,
            retried_seen: 0,
        }
    }

    pub fn show(&mut self, job: &Job) {
        for warning in job.warnings.iter().skip(self.warnings_seen) {
            self.line(&format!("warning: {warning}"));
        }
        self.warnings_seen = job.warnings.len();
        if job.retried_tasks > self.retried_seen {
            let tasks = counted(job.retried_tasks - self.retried_seen, "task");
            self.line(&format!("{tasks} failed or lost a worker, and will run again."));
            self.retried_seen = job.retried_tasks;
        }
        let waiting = self.says_waiting && job.state() == JobState::Waiting;
        if waiting && !self.waiting {
            self.line("Waiting: no worker is connected. Start one with \"worker run\".");
        }
        self.waiting = waiting;
        match &job.progress {
            Some(progress) if self.bar.is_hidden() => self.print(progress),
            Some(progress) => self.draw(progress),
            None => {}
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
            _ if self.waiting => "waiting for a worker".to_owned(),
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
