//! Passes a coordinator's orders to the devices, and their reports back. Nothing here waits.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skerry_api::{Blob, ExecLimits, Failure, Workloads};
use skerry_proto::internal::from_worker::Message;
use skerry_proto::internal::task_report::Outcome;
use skerry_proto::internal::{self, Draining, Retirement, TaskReport, to_worker};
use skerry_proto::{Connection, Malformed};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tonic::Status;

use crate::cancel::Cancel;
use crate::crew::Crew;
use crate::ledger::{Entry, GRACE, Held, Ledger, Serial};
use crate::runner::{Computed, Task};
use crate::session::Session;
use crate::transfer::Transfers;

/// All of a worker that outlives its connections. Dropping it cancels its tasks.
pub struct Shift {
    workloads: Workloads,
    exec: Option<ExecLimits>,
    crew: Crew,
    transfers: Arc<Transfers>,
    ledger: Ledger<Task>,
    running: JoinSet<(Serial, TaskReport)>,
    session: Option<Session>,
    /// The jobs kept from earlier connections, which may have ended unannounced, and when each is
    /// forgotten unless a task of it comes first.
    doubted: HashMap<u32, Instant>,
    is_draining: bool,
}

impl Shift {
    pub fn new(
        workloads: Workloads,
        exec: Option<ExecLimits>,
        crew: Crew,
        transfers: Arc<Transfers>,
    ) -> Self {
        let (running, session, doubted, is_draining) = Default::default();
        let ledger = Ledger::new();
        Self { workloads, exec, crew, transfers, ledger, running, session, doubted, is_draining }
    }

    pub fn is_connected(&self) -> bool {
        self.session.is_some()
    }

    pub fn has_tasks(&self) -> bool {
        !self.ledger.is_idle()
    }

    /// Whether leaving now would waste nothing.
    pub fn is_settled(&self) -> bool {
        self.ledger.is_idle() && self.ledger.reports.is_empty()
    }

    pub fn connect(&mut self, mut session: Session, data: Connection) {
        if self.is_draining {
            session.send(Message::Draining(Draining {}));
        }
        self.ledger.reports.start_connection();
        let offers = self.ledger.reports.offers();
        match offers.map(|report| session.send(Message::Report(report.clone()))).count() {
            0 => {}
            1 => tracing::info!("offering 1 task that was finished earlier"),
            count => tracing::info!("offering {count} tasks that were finished earlier"),
        }
        let deadline = Instant::now() + GRACE;
        self.doubted = self.crew.jobs().map(|job| (job, deadline)).collect();
        self.transfers.courier.use_connection(Some(data));
        self.session = Some(session);
        self.tell_retirements();
    }

    pub fn drain(&mut self) {
        self.is_draining = true;
        self.send(Message::Draining(Draining {}));
    }

    pub async fn leave(mut self) {
        self.tell_retirements();
        if let Some(session) = self.session.take() {
            session.leave().await;
        }
    }

    /// Deals with the next event. An error says why the coordinator has just been lost. Nothing is
    /// lost if this is dropped.
    pub async fn step(&mut self) -> Result<(), Status> {
        let order = async {
            let Some(session) = &mut self.session else { return std::future::pending().await };
            session.next_order().await
        };
        let outcome = tokio::select! {
            biased;
            Ok(()) = self.crew.roster.changed() => {
                self.tell_retirements();
                Ok(())
            }
            Some(Ok((serial, report))) = self.running.join_next() => {
                // A retirement goes first, so that its task is blamed, and is not sent back there.
                self.tell_retirements();
                if let Some(report) = self.ledger.end(serial, report) {
                    self.send(Message::Report(report));
                }
                Ok(())
            }
            order = order => order.and_then(|order| Ok(self.obey(order)?)),
        };
        if outcome.is_err() {
            self.session = None;
            self.transfers.courier.use_connection(None);
            self.ledger.disconnect();
            self.doubted.clear();
        }
        self.start_tasks(Instant::now());
        outcome
    }

    /// Gives up what is left of earlier connections, once it has had its time.
    pub fn review(&mut self, now: Instant) {
        self.ledger.clear_the_way(now);
        let is_over = |job: &u32, deadline: &mut _| now >= *deadline && !self.ledger.has_job(*job);
        self.doubted.extract_if(is_over).for_each(|(job, _)| self.crew.forget(job));
        self.start_tasks(now);
    }

    fn send(&mut self, message: Message) {
        if let Some(session) = &mut self.session {
            session.send(message);
        }
    }

    fn tell_retirements(&mut self) {
        let Some(session) = &mut self.session else { return };
        let roster = self.crew.roster.borrow();
        for (index, listed) in roster.devices.iter().enumerate() {
            if !listed.retired.is_empty() && !session.told_retired[index] {
                let suspect = roster.suspects.get(&index).and_then(|&task| self.ledger.id_of(task));
                let (device, cause) = (index as u32, listed.retired.clone());
                session.send(Message::Retirement(Retirement { device, cause, suspect }));
                session.told_retired[index] = true;
            }
        }
    }

    fn obey(&mut self, order: to_worker::Message) -> Result<(), Malformed> {
        match order {
            to_worker::Message::Run(task) => self.accept(task)?,
            to_worker::Message::CancelTask(id) => self.ledger.cancel(id),
            to_worker::Message::Acknowledged(count) => self.ledger.reports.acknowledge(count),
            to_worker::Message::ForgetJob(job) => {
                self.ledger.forget(job);
                self.crew.forget(job);
            }
        }
        Ok(())
    }

    fn accept(&mut self, task: internal::Task) -> Result<(), Malformed> {
        let internal::Task { id, work, device, kind, params, suits_gpu } = task;
        let work = work.ok_or(Malformed("a task names no work"))?;
        let workload = self.workloads.find(&kind).ok_or(Malformed("a kind is unknown"))?;
        let params = Blob::try_from(&params.unwrap_or_default())?;
        if device as usize >= self.crew.size() {
            return Err(Malformed("a device is unknown"));
        }
        if !self.ledger.has_room(device) {
            let failure = Failure::Transient("a device is stuck, and its queue is full.".into());
            let (task, work, outcome) =
                (Some(id), Some(work), Some(Outcome::Failure(failure.into())));
            let report = TaskReport { task, work, device, outcome, ..TaskReport::default() };
            self.ledger.reports.record(&report);
            self.send(Message::Report(report));
            return Ok(());
        }
        self.doubted.remove(&work.job);
        let (cancel, arrived) = (Arc::<Cancel>::default(), Instant::now());
        let blocks = self.transfers.for_task(work.job, cancel.clone());
        let entry = Entry { id: Some(id), work, device, cancel: cancel.clone(), arrived };
        self.ledger.accept(entry, |serial| Task {
            serial,
            device: device as usize,
            job: work.job,
            workload,
            params,
            units: work.first_unit..work.end_unit,
            suits_gpu,
            exec: self.exec,
            earlier: Vec::new(),
            cancel,
            blocks,
        });
        Ok(())
    }

    fn start_tasks(&mut self, now: Instant) {
        for Held { task, earlier } in self.ledger.release(now) {
            let serial = task.serial;
            let computed = self.crew.run(Task { earlier, ..task });
            self.running.spawn(async move { (serial, report(computed).await) });
        }
    }
}

/// Waits for a task and then for its uploads, while the device goes on to the next.
async fn report(computed: oneshot::Receiver<Computed>) -> TaskReport {
    let (outcome, busy) = match computed.await {
        Ok(Computed { outcome: Ok(outcome), busy, blocks }) => {
            (blocks.flush().await.map(|hashes| (outcome, hashes)), busy)
        }
        Ok(Computed { outcome: Err(failure), busy, .. }) => (Err(failure), busy),
        Err(_) => (Err(Failure::Transient("the device has stopped.".into())), Duration::ZERO),
    };
    let (outcome, hashes) =
        outcome.unwrap_or_else(|failure| (Outcome::Failure(failure.into()), Vec::new()));
    TaskReport {
        busy_nanoseconds: busy.as_nanos() as u64,
        outcome: Some(outcome),
        blocks: hashes.into(),
        ..TaskReport::default()
    }
}
