//! What is kept in memory of one job.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use skerry_api::{Blob, Failure, GpuUse, Picture, Stage, UnitOutput};
use skerry_proto::clip;
use skerry_proto::v1::{self, JobState};
use skerry_scheduler::Progress;
use tokio::sync::{oneshot, watch};

use super::effort::Effort;
use super::replay::Recalled;
use super::{HubError, Report, ResultFiles};
use crate::ids::StageKey;
use crate::store::{Ending, Manifest, Space, Ticket};

// These keep a status message far below gRPC's limit.
pub const MOST_LINES: usize = 200;
pub const LINE_BYTES: usize = 2000;
const MESSAGE_BYTES: usize = 32 << 10;

pub struct Record {
    pub space: Arc<Space>,
    pub manifest: Manifest,
    /// Set once the manifest on disk says that the job is done. Only then do clients learn of it.
    pub files: Option<Arc<ResultFiles>>,
    pub stage: Option<RunningStage>,
    pub effort: Effort,
    /// The latest that a stage gave.
    pub picture: Option<Picture>,
    /// Why its next stage does not fit on the disk yet.
    pub shortage: Option<String>,
    /// Reports from earlier connections, for stages that it has not reached.
    pub early: Vec<Report>,
    /// Held by its driver, so that a job which is taken up again has only one.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    /// Sent on every change; true while clients see the job as ended.
    pub ended: watch::Sender<bool>,
}

pub struct RunningStage {
    pub name: String,
    pub key: StageKey,
    pub params: Blob,
    pub memory_bytes: u64,
    pub gpu: Option<GpuUse>,
    pub runs_code: bool,
    /// Whether [`Record::picture`] is this stage's.
    pub pictured: bool,
    cost_unit: String,
    started: Instant,
    /// What progress adds for the stage's earlier and later runs.
    cost_before: u64,
    cost_to_come: u64,
    end: oneshot::Sender<StageEnd>,
}

/// What a finished stage gave.
pub struct StageEnd {
    pub outputs: Vec<UnitOutput>,
    /// How long the busiest device worked on it.
    pub busy: Duration,
}

impl Record {
    /// The manifest is on disk.
    pub fn new(manifest: Manifest, space: Arc<Space>) -> Self {
        let (files, stage, effort, picture, shortage, early, turn, ended) = Default::default();
        let mut record =
            Self { space, manifest, files, stage, effort, picture, shortage, early, turn, ended };
        record.saved();
        record
    }

    pub fn ticket(&self) -> &Arc<Ticket> {
        &self.manifest.ticket
    }

    pub fn stage_key(&self) -> Option<StageKey> {
        self.stage.as_ref().map(|stage| stage.key)
    }

    /// How the job ended, as clients see it.
    pub fn ending(&self) -> Option<&Ending> {
        self.manifest.ending.as_ref().filter(|end| end.outcome.is_err() || self.files.is_some())
    }

    /// The results, if they are on disk.
    pub fn results(&self) -> Result<&Arc<ResultFiles>, HubError> {
        let id = || self.space.id().to_string();
        match (self.ending(), &self.files) {
            (None, _) => Err(HubError::NotFinished(id())),
            (Some(ending), _) if ending.results_removed => Err(HubError::Removed(id())),
            (_, files) => files.as_ref().ok_or_else(|| HubError::NoResults(id())),
        }
    }

    pub fn is_being_fetched(&self) -> bool {
        self.files.as_ref().is_some_and(|files| Arc::strong_count(files) > 1)
    }

    /// Since submission, by the wall clock, which alone outlasts a process.
    pub fn elapsed(&self) -> Duration {
        let until = self.manifest.ending.as_ref().map_or_else(Timestamp::now, |ending| ending.at);
        until.duration_since(self.ticket().submitted).try_into().unwrap_or_default()
    }

    /// Wakes those who watch the job.
    pub fn changed(&self) {
        self.ended.send_replace(self.ending().is_some());
    }

    pub fn warn(&mut self, warning: String) {
        let (warning, warnings) = (clip(&warning, LINE_BYTES), &mut self.manifest.warnings);
        if warnings.len() < MOST_LINES && !warnings.contains(&warning) {
            warnings.push(warning);
            self.changed();
        }
    }

    /// Counts a stage, and the tasks of it that the journal holds. Gives its earlier runs' cost.
    fn enter_stage(&mut self, stage: &mut Stage, recalled: &Recalled) -> u64 {
        self.picture = stage.picture.take().or(self.picture.take());
        let cost_before = self.effort.start_stage(stage);
        for (maker, units, busy) in &recalled.tasks {
            self.effort.add_task(maker, *units, *busy);
            self.effort.resumed_units += u64::from(*units);
        }
        self.effort.add_time(&stage.name, self.effort.busiest());
        cost_before
    }

    /// Passes a stage that the journal holds whole, and gives its busiest device's time.
    pub fn pass_stage(&mut self, mut stage: Stage, recalled: &Recalled) -> Duration {
        self.enter_stage(&mut stage, recalled);
        self.effort.busiest()
    }

    /// The receiver gets the stage's outputs, or is closed if the stage is given up.
    pub fn start_stage(
        &mut self,
        stage: &mut Stage,
        (key, params): (StageKey, Blob),
        recalled: &Recalled,
    ) -> oneshot::Receiver<StageEnd> {
        let pictured = stage.picture.is_some();
        let cost_before = self.enter_stage(stage, recalled);
        let (end, receiver) = oneshot::channel();
        self.stage = Some(RunningStage {
            name: stage.name.clone(),
            key,
            params,
            memory_bytes: stage.needs.memory_bytes,
            gpu: stage.gpu,
            runs_code: stage.needs.exec_time.is_some(),
            pictured,
            cost_unit: stage.cost_unit.clone(),
            started: Instant::now(),
            cost_before: if stage.cost_to_come.is_some() { cost_before } else { 0 },
            cost_to_come: stage.cost_to_come.unwrap_or(0),
            end,
        });
        receiver
    }

    pub fn finish_stage(&mut self, outputs: Vec<UnitOutput>) {
        if let Some(stage) = self.stage.take() {
            self.effort.add_time(&stage.name, stage.started.elapsed());
            // A driver that has stopped listening is about to replay the journal.
            let _ = stage.end.send(StageEnd { outputs, busy: self.effort.busiest() });
        }
    }

    /// Ends the job, or with `None` takes it up again. Either is yet to be saved.
    pub fn set_ending(&mut self, ending: Option<Ending>) {
        (self.stage, self.shortage, self.files, self.early) = Default::default();
        self.manifest.ending = ending;
        self.manifest.serial += 1;
        self.changed();
    }

    /// Notes that the manifest is on disk as it stands.
    pub fn saved(&mut self) {
        if let (None, Some(Ending { outcome: Ok(results), .. })) =
            (&self.files, &self.manifest.ending)
        {
            self.files = Some(Arc::new(ResultFiles::new(results.files.clone())));
        }
        self.changed();
    }

    pub fn state(&self, is_held_up: bool) -> JobState {
        match self.ending().map(|ending| &ending.outcome) {
            None if is_held_up || self.shortage.is_some() => JobState::Waiting,
            None => JobState::Running,
            Some(Ok(_)) => JobState::Done,
            Some(Err(Failure::Input(_))) => JobState::Refused,
            Some(Err(Failure::Cancelled)) => JobState::Cancelled,
            Some(Err(_)) => JobState::Failed,
        }
    }

    /// The job as clients see it. `obstacle` is what holds it up from outside, if anything does.
    pub fn view(&self, progress: Option<Progress>, obstacle: Option<&str>) -> v1::Job {
        let outcome = self.ending().map(|ending| &ending.outcome);
        let message = match outcome {
            None => self.shortage.as_deref().or(obstacle).unwrap_or_default().to_owned(),
            Some(Ok(_)) if self.manifest.results().is_none() => {
                "its results were fetched, and then removed to make room.".to_owned()
            }
            Some(Ok(_) | Err(Failure::Cancelled)) => String::new(),
            Some(Err(failure)) => failure.to_string(),
        };
        let (ticket, results) = (self.ticket(), outcome.and_then(|outcome| outcome.as_ref().ok()));
        v1::Job {
            id: self.space.id().to_string(),
            name: ticket.submission.job_name.clone(),
            kind: ticket.kind.clone(),
            state: self.state(obstacle.is_some()).into(),
            message: clip(&message, MESSAGE_BYTES),
            warnings: self.manifest.warnings.clone(),
            output: ticket.output.clone(),
            submitted_unix_seconds: ticket.submitted.as_second(),
            seconds: self.elapsed().as_secs_f64(),
            progress: self.stage.as_ref().zip(progress).map(|(stage, progress)| v1::Progress {
                stage: stage.name.clone(),
                stage_number: self.effort.stages_started,
                unit: stage.cost_unit.clone(),
                done: progress.done.saturating_add(stage.cost_before),
                total: (progress.total.saturating_add(stage.cost_before))
                    .saturating_add(stage.cost_to_come),
                per_second: progress.per_second,
            }),
            priority: ticket.priority,
            retried_tasks: self.manifest.retried_tasks,
            highlights: results.map(|results| results.highlights.clone()).unwrap_or_default(),
            found_errors: results.is_some_and(|results| results.found_errors),
            result_files: self.files.as_ref().map_or(0, |files| files.files.len() as u64),
            result_size: self.files.as_ref().map_or(0, |files| files.size),
        }
    }
}
