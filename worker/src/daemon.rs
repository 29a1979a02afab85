//! Keeps a worker connected: it waits for a coordinator, comes back after losing one, and leaves.

use std::future::pending;
use std::path::PathBuf;
use std::pin::pin;
use std::time::{Duration, Instant};

use skerry_api::{ExecLimits, Workloads};
use skerry_proto::internal::Hello;
use skerry_proto::{Connection, Link, explain};
use tokio::sync::watch;
use tokio::time::MissedTickBehavior;
use tonic::{Code, Status};

use crate::console::printable;
use crate::crew::{Crew, GpuThreads, Roster};
use crate::departure::{Departure, Standing, Verdict};
use crate::session::Session;
use crate::shift::Shift;
use crate::transfer::Transfers;
use crate::{Backoff, Devices, DiskCache, Leaving, machine};

/// How often deadlines are looked at.
const TICK: Duration = Duration::from_millis(100);

/// Why a worker gives up.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("{0}")]
    Refused(String),
    #[error("{0} is not a Skerry coordinator of this version. Check --coordinator.")]
    Stranger(String),
    #[error("cannot start a thread: {0}.")]
    Thread(std::io::Error),
    #[error("no GPU is left to work on.\n{0}\nWith --device auto, the CPU would have taken over.")]
    Spent(String),
    #[error("cannot keep a cache in {}: {}. Give --cache another folder.", .0.display(), .1)]
    Cache(PathBuf, std::io::Error),
}

/// A machine's devices, and the coordinator that they work for.
pub struct Worker {
    dialler: Dialler,
    workloads: Workloads,
    crew: Crew,
    gpu_threads: GpuThreads,
    disk: Option<DiskCache>,
    leaving: Leaving,
    started: Instant,
}

impl Worker {
    pub fn new(link: Link, devices: Devices, workloads: Workloads) -> Result<Self, WorkerError> {
        let (crew, gpu_threads) = Crew::start(devices).map_err(WorkerError::Thread)?;
        let (instance, memory_bytes) = (fastrand::u64(..), machine::memory_bytes());
        let dialler =
            Dialler { link, instance, memory_bytes, roster: crew.roster.clone(), exec: None };
        let (leaving, started) = (Leaving::default(), Instant::now());
        Ok(Self { dialler, workloads, crew, gpu_threads, disk: None, leaving, started })
    }

    pub fn with_cache(self, disk: Option<DiskCache>) -> Self {
        Self { disk, ..self }
    }

    /// With limits, it runs submitted code within them.
    pub fn allowing(self, exec: Option<ExecLimits>) -> Self {
        Self { dialler: Dialler { exec, ..self.dialler }, ..self }
    }

    /// The wall time counts from `started`.
    pub fn leaving(self, leaving: Leaving, started: Instant) -> Self {
        Self { leaving, started, ..self }
    }

    /// Works until `stop` completes, the coordinator refuses this worker, or it has lost the GPUs
    /// that it was told to use.
    pub async fn run(self, stop: impl Future) -> Result<(), WorkerError> {
        self.run_and_drain(stop, pending::<()>()).await
    }

    /// The same, and once `drain` completes it finishes its tasks and leaves.
    pub async fn run_and_drain(
        self,
        stop: impl Future,
        drain: impl Future,
    ) -> Result<(), WorkerError> {
        let Self { dialler, workloads, crew, gpu_threads, disk, leaving, started } = self;
        let (mut roster, transfers) =
            (crew.roster.clone(), Transfers::new(&dialler.link, disk, crew.size()));
        let mut shift = Shift::new(workloads, dialler.exec, crew, transfers);
        let departure = Departure::new(leaving, started, Instant::now());
        let outcome = tokio::select! {
            outcome = work(&mut shift, &dialler, departure, drain) => outcome,
            _ = stop => Ok(()),
            Ok(spent) = roster.wait_for(Roster::is_spent) => Err(WorkerError::Spent(spent.causes())),
        };
        shift.leave().await;
        gpu_threads.wait().await;
        outcome
    }
}

async fn work(
    shift: &mut Shift,
    dialler: &Dialler,
    mut departure: Departure,
    drain: impl Future,
) -> Result<(), WorkerError> {
    let mut drain = pin!(drain);
    let mut joining = pin!(dialler.join(false));
    let (mut ticks, mut is_asked) = (tokio::time::interval(TICK), false);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            joined = &mut joining, if !shift.is_connected() => {
                let (session, data) = joined?;
                tracing::info!("joined the coordinator at {}", dialler.link);
                shift.connect(session, data);
            }
            stepped = shift.step() => if let Err(reason) = stepped {
                tracing::info!("lost the coordinator: {}", printable(&explain(&reason)));
                joining.set(dialler.join(true));
            },
            _ = &mut drain, if !is_asked => {
                is_asked = true;
                departure.ask();
            }
            _ = ticks.tick() => shift.review(Instant::now()),
        }
        let standing = Standing {
            is_connected: shift.is_connected(),
            has_tasks: shift.has_tasks(),
            is_settled: shift.is_settled(),
        };
        loop {
            match departure.verdict(Instant::now(), standing) {
                Verdict::Stay => break,
                Verdict::Drain(reason) => {
                    tracing::info!("draining: {reason}");
                    shift.drain();
                }
                Verdict::Leave(reason) => {
                    tracing::info!("leaving: {reason}");
                    return Ok(());
                }
            }
        }
    }
}

/// Makes a worker a member of its cluster.
struct Dialler {
    link: Link,
    instance: u64,
    memory_bytes: u64,
    roster: watch::Receiver<Roster>,
    exec: Option<ExecLimits>,
}

impl Dialler {
    /// Tries until it is admitted or refused, and gives the control and the data connection.
    async fn join(&self, is_again: bool) -> Result<(Session, Connection), WorkerError> {
        let (mut backoff, mut has_said) = (Backoff::default(), false);
        if is_again {
            tokio::time::sleep(backoff.next_wait()).await;
        }
        loop {
            let status = match self.open().await {
                Ok(joined) => return Ok(joined),
                Err(status) => status,
            };
            match status.code() {
                Code::Unauthenticated | Code::PermissionDenied | Code::FailedPrecondition => {
                    return Err(WorkerError::Refused(status.message().to_owned()));
                }
                Code::Unimplemented => return Err(WorkerError::Stranger(self.link.to_string())),
                _ if !has_said => {
                    let cause = printable(&explain(&status));
                    tracing::info!("waiting for a coordinator at {}: {cause}", self.link);
                    has_said = true;
                }
                _ => {}
            }
            tokio::time::sleep(backoff.next_wait()).await;
        }
    }

    async fn open(&self) -> Result<(Session, Connection), Status> {
        // Blocks have a connection of their own, so that they never delay an order or a ping.
        let (control, data) = tokio::try_join!(self.link.connect(), self.link.connect())?;
        let hello = Hello {
            host: machine::host_name(),
            pid: std::process::id(),
            instance: self.instance,
            memory_bytes: self.memory_bytes,
            devices: self.roster.borrow().devices.clone(),
            allows_exec: self.exec.is_some(),
        };
        Ok((Session::open(control, hello).await?, data))
    }
}
