//! Jobs as they start, pass from stage to stage, end, and are looked at.

use std::sync::Arc;

use jiff::Timestamp;
use skerry_api::{Blob, Failure, Stage};
use skerry_process::console::printable;
use skerry_proto::internal::to_worker::Message;
use skerry_proto::v1;
use skerry_scheduler::Event;
use tokio::sync::{oneshot, watch};

use super::record::{Record, StageEnd};
use super::replay::Recalled;
use super::{Core, HubError, ResultFiles};
use crate::ids::{JobId, StageKey};
use crate::store::{Ending, Results, Space};

impl Core {
    pub(super) fn add_job(&mut self, record: Record) {
        let id = record.space.id();
        // Not before now, or a run that is stopped meanwhile would seem to have nothing to keep.
        self.dormant.clear();
        self.submitted.push(id);
        self.ended.extend(record.manifest.ending.is_some().then_some(id));
        self.jobs.insert(id, record);
    }

    /// The receiver gets the stage's outputs, or is closed if the job ends first.
    pub(super) fn start_stage(
        &mut self,
        job: JobId,
        mut stage: Stage,
        (key, params): (StageKey, Blob),
        recalled: Recalled,
    ) -> Option<oneshot::Receiver<StageEnd>> {
        let record = self.unfinished(job)?;
        let outputs = record.start_stage(&mut stage, (key, params), &recalled);
        let early = Vec::from_iter(record.early.extract_if(.., |early| early.stage == key));
        let priority = record.ticket().priority;
        self.apply(Event::StageStarted { job, priority, stage, done: recalled.outputs });
        early.into_iter().for_each(|early| self.report(early));
        self.review(&[job]);
        Some(outputs)
    }

    /// Gives up a job's stage, and what it has counted, so that its journal can be replayed.
    pub(super) fn halt(&mut self, job: JobId) {
        if let Some(record) = self.unfinished(job) {
            (record.stage, record.shortage, record.effort, record.early) = Default::default();
            self.apply(Event::JobEnded { job });
        }
    }

    pub(super) fn warn(&mut self, job: JobId, warnings: impl IntoIterator<Item = String>) {
        if let Some(record) = self.unfinished(job) {
            warnings.into_iter().for_each(|warning| record.warn(warning));
        }
    }

    pub(super) fn warn_all(&mut self, warning: &str) {
        let unfinished = self.jobs.values_mut().filter(|record| record.manifest.ending.is_none());
        unfinished.for_each(|record| record.warn(warning.to_owned()));
    }

    /// Ends a job, unless it has ended already.
    pub(super) fn end_job(&mut self, job: JobId, outcome: Result<Results, Failure>) {
        if self.close_record(job, outcome) {
            self.apply(Event::JobEnded { job });
        }
    }

    pub(super) fn close_record(&mut self, job: JobId, outcome: Result<Results, Failure>) -> bool {
        // Results that wait for a full disk can still be cancelled.
        let record = self.jobs.get_mut(&job).filter(|record| record.ending().is_none());
        let Some(record) = record.filter(|_| !self.stopping) else { return false };
        match &outcome {
            Ok(_) => tracing::info!("job {job} is done"),
            Err(failure) => {
                let sentence = format!("job {job} ended: {failure}");
                tracing::info!("{}", printable(&sentence));
                if *failure != Failure::Cancelled {
                    self.history.counters.jobs_failed += 1;
                    self.history.keep(Some(job), &sentence);
                }
            }
        }
        self.ended.extend(record.manifest.ending.is_none().then_some(job));
        record.set_ending(Some(Ending { at: Timestamp::now(), outcome, results_removed: false }));
        self.tell_all(&Message::ForgetJob(job.0));
        true
    }

    pub(super) fn unfinished(&mut self, job: JobId) -> Option<&mut Record> {
        self.jobs.get_mut(&job).filter(|record| record.manifest.ending.is_none())
    }

    pub(super) fn review_all(&mut self) {
        self.review(&self.submitted.clone());
    }

    /// Warns if no worker has the memory for a job's stage, and wakes the job's watchers.
    fn review(&mut self, jobs: &[JobId]) {
        let largest = self.members.values().max_by_key(|member| member.view.memory_bytes);
        for job in jobs {
            let record = self.jobs.get_mut(job).filter(|record| record.ending().is_none());
            let Some(record) = record else { continue };
            let shortage = largest.zip(record.stage.as_ref());
            if let Some(warning) = shortage.and_then(|(largest, stage)| largest.shortage(stage)) {
                record.warn(warning);
            }
            record.changed();
        }
    }

    pub(super) fn record(&self, job: JobId) -> Result<&Record, HubError> {
        self.jobs.get(&job).ok_or_else(|| HubError::NoJob(job.to_string()))
    }

    /// Why a job cannot go on, if the disk or a lack of workers is the cause.
    pub(super) fn obstacle(&self, record: &Record) -> Option<&str> {
        let runs_code = record.stage.as_ref().is_some_and(|stage| stage.runs_code);
        let mut workers = self.members.values().map(|member| &member.view);
        let lack = if runs_code {
            (!workers.any(|worker| worker.allows_exec))
                .then_some("it runs submitted code, and no worker with --allow-exec is connected.")
        } else {
            workers.next().is_none().then_some("no worker is connected.")
        };
        self.trouble.as_deref().or(lack)
    }

    pub fn job(&self, job: JobId) -> Result<v1::Job, HubError> {
        let record = self.record(job)?;
        Ok(record.view(self.scheduler.progress(job), self.obstacle(record)))
    }

    /// The same, but a coordinator that is stopping has no more news.
    pub fn news(&self, job: JobId) -> Result<v1::Job, HubError> {
        if self.stopping { Err(HubError::Stopping) } else { self.job(job) }
    }

    pub fn all_jobs(&self) -> Vec<v1::Job> {
        self.submitted.iter().filter_map(|&job| self.job(job).ok()).collect()
    }

    /// Whether some job is unfinished, or has results.
    pub fn has_work_to_keep(&self) -> bool {
        let dormant = self.dormant.iter().map(|(_, manifest)| manifest);
        let mut manifests = self.jobs.values().map(|record| &record.manifest).chain(dormant);
        manifests.any(|manifest| manifest.ending.is_none() || manifest.results().is_some())
    }

    /// Changes whenever the job does, and holds whether it has ended.
    pub fn subscribe(&self, job: JobId) -> Result<watch::Receiver<bool>, HubError> {
        Ok(self.record(job)?.ended.subscribe())
    }

    /// The space of a job that has not ended.
    pub fn space(&self, job: JobId) -> Result<Arc<Space>, HubError> {
        let record = self.jobs.get(&job).filter(|record| record.manifest.ending.is_none());
        record.map(|record| record.space.clone()).ok_or_else(|| HubError::NoJob(job.to_string()))
    }

    pub fn results(&self, job: JobId) -> Result<(Arc<Space>, Arc<ResultFiles>), HubError> {
        let record = self.record(job)?;
        Ok((record.space.clone(), record.results()?.clone()))
    }
}
