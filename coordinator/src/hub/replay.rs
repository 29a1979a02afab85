//! Takes a job from stage to stage, by asking its workload what comes next.
//!
//! A workload's steps are pure, so none of its state is stored. After a restart or a repair they
//! run again from the start, and the journal answers for every unit that it holds.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use skerry_api::{
    Blob, Blocks, Failure, Finished, NamedBlob, Stage, Step, UnitOutput, Workload, encode,
};
use skerry_proto::{VERSION, clip};

use super::blocking;
use super::driver::Driver;
use super::record::{LINE_BYTES, MOST_LINES, Record, StageEnd};
use super::summary::RunFacts;
use crate::ids::StageKey;
use crate::names::{self, SUMMARY};
use crate::store::{Maker, Results, Row, Ticket};

/// A hash of the job, and of every output so far.
#[derive(Clone)]
struct Chain(blake3::Hasher);

impl Chain {
    fn new(workload: &dyn Workload, ticket: &Ticket) -> Result<Self, Failure> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&encode(&(VERSION, workload.revision(), &ticket.submission))?);
        Ok(Self(hasher))
    }

    /// Parameters stay out, since they may hold times that differ if a unit runs again.
    fn enter(&mut self, stage: &Stage) -> Result<StageKey, Failure> {
        let mut key = [0; 8];
        self.0.update(&encode(&(&stage.name, &stage.costs))?).finalize_xof().fill(&mut key);
        Ok(StageKey(u64::from_le_bytes(key)))
    }

    fn leave(&mut self, outputs: &[UnitOutput]) -> Result<(), Failure> {
        for UnitOutput { blobs, note, tally, timing: _ } in outputs {
            self.0.update(&encode(&(blobs, tally, note.len()))?).update(note);
        }
        Ok(())
    }
}

/// What the journal holds of a stage.
#[derive(Default)]
pub struct Recalled {
    /// Each run of outputs, after the number of its first unit. No two overlap.
    pub outputs: Vec<(u32, Vec<UnitOutput>)>,
    /// Who ran each task, the units that it was the first to finish, and its time.
    pub tasks: Vec<(Maker, u32, Duration)>,
}

impl Recalled {
    fn of(rows: Vec<Row>, units: usize) -> Self {
        let (mut recalled, mut is_done) = (Self::default(), vec![false; units]);
        for row in rows {
            let first = row.first_unit as usize;
            let fits = |outputs: &Vec<_>| first + outputs.len() <= units;
            let Some(outputs) = row.decode_outputs().ok().filter(fits) else { continue };
            let mut fresh = 0;
            for (unit, output) in (row.first_unit..).zip(outputs) {
                if std::mem::replace(&mut is_done[unit as usize], true) {
                    continue;
                }
                fresh += 1;
                match recalled.outputs.last_mut() {
                    Some((start, run)) if *start + run.len() as u32 == unit => run.push(output),
                    _ => recalled.outputs.push((unit, vec![output])),
                }
            }
            recalled.tasks.extend((fresh > 0).then_some((row.maker, fresh, row.busy)));
        }
        recalled
    }

    fn units(&self) -> usize {
        self.outputs.iter().map(|(_, run)| run.len()).sum()
    }

    fn into_outputs(mut self) -> Vec<UnitOutput> {
        self.outputs.sort_by_key(|(first, _)| *first);
        self.outputs.into_iter().flat_map(|(_, run)| run).collect()
    }
}

impl Driver {
    /// If `is_wary`, results count only once they have been read back.
    pub(super) async fn run_stages(self: Arc<Self>, is_wary: bool) -> Result<Results, Failure> {
        let (id, ticket, journal) = (self.id(), self.ticket.clone(), self.hub.store.journal());
        let workload = self.hub.workloads.find(&ticket.kind).ok_or_else(|| {
            Failure::Fatal(format!("this version has no jobs of the kind {:?}.", ticket.kind))
        })?;
        // It may have been admitted before a restart, under other settings. It is kept for the next.
        if self.hub.core().settings.permit(workload).is_err() {
            let why = "this job runs submitted code, so it waits until the coordinator is started \
                       with a token again.";
            self.hub.core().warn(id, vec![why.to_owned()]);
            return std::future::pending().await;
        }
        let journalled = if is_wary { journal.stages(id).await? } else { HashSet::new() };
        self.hub.core().note_damage();
        let start =
            move || Ok((Chain::new(workload, &ticket)?, workload.start(&ticket.submission)?));
        let (mut chain, mut step) = blocking(start).await?;
        loop {
            let driver = self.clone();
            let (state, stage) = match step {
                Step::Run { state, stage, warnings } => {
                    self.hub.core().warn(id, warnings);
                    (state, stage)
                }
                Step::Done(finished) => {
                    return blocking(move || driver.finish(finished, is_wary)).await;
                }
            };
            let (key, units) = (chain.enter(&stage)?, stage.costs.len());
            let is_offered = |record: &mut Record| record.early.iter().any(|one| one.stage == key);
            let is_offered = self.hub.core().unfinished(id).is_some_and(is_offered);
            let recalled = if is_offered || journalled.contains(&key) {
                let rows = journal.rows(id, key).await?;
                blocking(move || Ok(Recalled::of(rows, units))).await?
            } else {
                Recalled::default()
            };
            let StageEnd { outputs, busy } = self.clone().run_stage(stage, key, recalled).await?;
            (chain, step) = blocking(move || {
                chain.leave(&outputs)?;
                Ok((chain, workload.advance(&state, outputs, busy, driver.blocks())?))
            })
            .await?;
        }
    }

    async fn run_stage(
        self: Arc<Self>,
        mut stage: Stage,
        key: StageKey,
        recalled: Recalled,
    ) -> Result<StageEnd, Failure> {
        // `Cancelled` says that the job has ended already, and its first ending stands.
        let id = self.id();
        match recalled.units() {
            0 => self.wait_for_room(&stage.needs).await?,
            units if units == stage.costs.len() => {
                let busy =
                    self.hub.core().unfinished(id).map(|job| job.pass_stage(stage, &recalled));
                let busy = busy.ok_or(Failure::Cancelled)?;
                return Ok(StageEnd { outputs: recalled.into_outputs(), busy });
            }
            // Part of what it needs is on the disk already.
            _ => {}
        }
        let (driver, params) = (self.clone(), std::mem::take(&mut stage.params));
        let params: Blob = blocking(move || driver.blocks().put_blob(&params)).await?;
        let outputs = self.hub.core().start_stage(id, stage, (key, params), recalled);
        outputs.ok_or(Failure::Cancelled)?.await.map_err(|_| Failure::Cancelled)
    }

    fn blocks(&self) -> &dyn Blocks {
        &*self.space
    }

    fn finish(&self, finished: Finished, is_wary: bool) -> Result<Results, Failure> {
        let Finished { mut files, summary, highlights, warnings, found_errors } = finished;
        self.hub.core().warn(self.id(), warnings);
        let mut seen = HashSet::from([SUMMARY]);
        for NamedBlob { name, .. } in &files {
            if !names::is_result_name(name) || !seen.insert(name) {
                return Err(Failure::Fatal(format!("a result file may not be named {name:?}.")));
            }
        }
        // The journal and the blocks between the stages go next, and a repair is cheap till then.
        let mut doubted = files.iter().flat_map(|file| &file.blob.0).filter(|_| is_wary);
        doubted.try_for_each(|&block| self.blocks().get(block).map(drop))?;
        let facts = self.hub.core().jobs.get(&self.id()).map(RunFacts::of);
        let summary = facts.ok_or(Failure::Cancelled)?.into_summary(summary, &files);
        let blob = self.blocks().put_blob(summary.as_bytes())?;
        files.push(NamedBlob { name: SUMMARY.to_owned(), blob });
        let highlights = highlights.iter().take(MOST_LINES).map(|line| clip(line, LINE_BYTES));
        Ok(Results { files: files.into(), highlights: highlights.collect(), found_errors })
    }
}
