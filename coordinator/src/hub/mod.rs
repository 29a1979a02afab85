//! Everything around the scheduler that a running coordinator needs, short of the network.

mod core;
mod driver;
mod effort;
mod history;
mod jobs;
mod member;
mod members;
mod record;
mod repair;
mod replay;
mod reports;
mod results;
mod room;
mod submit;
mod summary;
mod upkeep;
pub(crate) mod views;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skerry_api::{Failure, Workload, Workloads, contain_panic};

pub(crate) use self::core::Core;
pub(crate) use self::member::Member;
pub(crate) use self::reports::{Outputs, Report};
pub(crate) use self::results::ResultFiles;
pub(crate) use self::submit::{Request, Upload};
use crate::store::{Purpose, Store, StoreError};

/// Why a request was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("there is no job \"{0}\". \"coordinator jobs\" lists those that this coordinator has.")]
    NoJob(String),
    #[error("there is no upload \"{0}\". An upload serves one job, within an hour; send it again.")]
    NoUpload(String),
    #[error("this idempotency key was used for job {0}, which is another job. Use a new key.")]
    KeyReused(String),
    #[error("job {0} has not finished. Follow it with \"coordinator watch {0}\".")]
    NotFinished(String),
    #[error("job {0} has no results. \"coordinator status {0}\" says why.")]
    NoResults(String),
    #[error(
        "the results of job {0} were fetched, and then removed to make room for another job. \
         Use that copy, or submit the job again."
    )]
    Removed(String),
    #[error("the coordinator has {0} {1}, which is its limit. Try again later.")]
    Full(usize, &'static str),
    #[error("the coordinator is stopping.")]
    Stopping,
    #[error(transparent)]
    Job(#[from] Failure),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What an operator chooses.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long a worker may be silent, or take to come back.
    pub lease: Duration,
    /// The share of tasks that a second device runs too.
    pub verify: f64,
    /// How long a job stays after it has ended.
    pub keep: Duration,
    /// Whether jobs may run submitted code. Set only where each client is known.
    pub allows_exec: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(30),
            verify: 0.0,
            keep: Duration::from_hours(30 * 24),
            allows_exec: false,
        }
    }
}

impl Settings {
    /// Refuses a job that runs submitted code, unless that is allowed here.
    fn permit(self, workload: &dyn Workload) -> Result<(), Failure> {
        if self.allows_exec || !workload.runs_code() {
            return Ok(());
        }
        Err(Failure::Input(format!(
            "a job of the kind {} runs submitted code, so it needs a coordinator with a token. \
             Start \"coordinator serve\" with SKERRY_TOKEN set or with --tls, or submit without a \
             server.",
            workload.kind()
        )))
    }
}

/// One coordinator's jobs, workers and blocks.
pub struct Hub {
    workloads: Workloads,
    store: Arc<Store>,
    core: Mutex<Core>,
    /// Held from the look for an idempotency key until its job is on disk.
    admitting: tokio::sync::Mutex<()>,
}

impl Hub {
    /// Takes up the store's jobs, on the current runtime. An embedded run's wait to be submitted
    /// again, since their inputs may have changed.
    pub fn open(
        store: Arc<Store>,
        workloads: Workloads,
        settings: Settings,
    ) -> Result<Arc<Self>, StoreError> {
        let stored = store.recover()?;
        let (core, admitting) =
            (Mutex::new(Core::new(store.clone(), settings)), Default::default());
        let hub = Arc::new(Self { workloads, store, core, admitting });
        match hub.store.purpose() {
            Purpose::Standing => hub.resume(stored),
            Purpose::Embedded => hub.core().dormant = stored,
        }
        tokio::spawn(upkeep::keep_up(Arc::downgrade(&hub)));
        Ok(hub)
    }

    /// Sends workers and watchers away, and commits what waits. Jobs go on at the next start.
    pub async fn stop(&self) {
        self.core().stop();
        let store = self.store.clone();
        let _ = tokio::task::spawn_blocking(move || store.close()).await;
    }

    pub(crate) fn store(&self) -> &Arc<Store> {
        &self.store
    }

    /// The shared state. Nothing waits for a disk or a peer while it holds this.
    pub(crate) fn core(&self) -> MutexGuard<'_, Core> {
        self.core.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs a workload's code away from the threads that serve the network.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(|| contain_panic(work)).await.unwrap_or(Err(Failure::Cancelled))
}

/// Waits for the disk away from the threads that serve the network.
pub(crate) async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    tokio::task::spawn_blocking(work).await.unwrap_or(Err(StoreError::Closed))
}
