//! A coordinator and a worker inside this process, joined by pipes. Their state stays only if the
//! run is cut short, so that the same command resumes it.

use std::fs;
use std::future::pending;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use skerry_api::{ExecLimits, Workloads};
use skerry_process::console::note;
use skerry_proto::Link;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use worker::{Devices, Worker, WorkerError};

use crate::hub::{Hub, Settings};
use crate::service::{self, Admission};
use crate::store::{Purpose, Store, StoreError};

const SHARED_FOLDER: &str = ".skerry";
const JOB_PREFIX: &str = "job-";
const RUN_PREFIX: &str = "run-";
/// How long an interrupted run waits to be resumed, before another in its folder removes it.
const PATIENCE: Duration = Duration::from_hours(7 * 24);

/// The state of one run, which goes when this is dropped, unless it is kept.
pub struct Scratch {
    store: Arc<Store>,
    /// `.skerry`, which other runs may be using too.
    shared: PathBuf,
    /// Whether the next run of the same job file would find it.
    is_resumable: bool,
    is_kept: bool,
}

impl Scratch {
    /// The state that belongs to a job file, or a throw-away one if another run has that.
    pub fn of_job(job_file: &Path, job_folder: &Path) -> Result<Self, StoreError> {
        let name = job_file.file_name().unwrap_or_default().as_encoded_bytes();
        let own = format!("{JOB_PREFIX}{}", &blake3::hash(name).to_hex()[..12]);
        let shared = job_folder.join(SHARED_FOLDER);
        remove_abandoned(&shared, Some(&own));
        match Store::open(&shared.join(&own), Purpose::Embedded) {
            Ok(store) => Ok(Self { store, shared, is_resumable: true, is_kept: false }),
            Err(_) => {
                let _ = fs::remove_dir(shared.join(own));
                Self::beside(job_folder)
            }
        }
    }

    /// A throw-away state under `.skerry` in `job_folder`, or a temporary one if that cannot be.
    pub fn beside(job_folder: &Path) -> Result<Self, StoreError> {
        let shared = job_folder.join(SHARED_FOLDER);
        remove_abandoned(&shared, None);
        let open = |parent: &Path, prefix: &str| {
            let folder = parent.join(format!("{prefix}{:016x}", fastrand::u64(..)));
            let private = |store: Arc<Store>| {
                let _ = rustix::fs::chmod(store.root(), rustix::fs::Mode::RWXU);
                store
            };
            let opened = Store::open(&folder, Purpose::Embedded).map(private);
            opened.inspect_err(|_| drop(fs::remove_dir(folder)))
        };
        // A run that is just ending may remove the shared folder in the middle of a try.
        let beside = (0..3).find_map(|_| open(&shared, RUN_PREFIX).ok());
        let store = beside.map_or_else(|| open(&std::env::temp_dir(), "skerry-"), Ok)?;
        Ok(Self { store, shared, is_resumable: false, is_kept: false })
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }
}

fn remove_abandoned(shared: &Path, but: Option<&str>) {
    for entry in fs::read_dir(shared).into_iter().flatten().flatten() {
        let patience = match entry.file_name().to_str() {
            Some(name) if name.starts_with(JOB_PREFIX) && Some(name) != but => PATIENCE,
            Some(name) if name.starts_with(RUN_PREFIX) => Duration::ZERO,
            _ => continue,
        };
        Store::remove_if_abandoned(&entry.path(), patience);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.is_kept {
            return self.store.close();
        }
        self.store.remove();
        // This fails, as it should, while another run has a folder there.
        let _ = fs::remove_dir(&self.shared);
    }
}

/// A running coordinator and worker.
pub struct Embedded {
    pub link: Link,
    hub: Arc<Hub>,
    scratch: Scratch,
    is_delivered: bool,
    stop: Option<oneshot::Sender<()>>,
    worker: JoinHandle<Result<(), WorkerError>>,
}

impl Embedded {
    /// Starts both on the current runtime.
    pub fn start<E: From<StoreError> + From<WorkerError>>(
        scratch: Scratch,
        devices: Devices,
        workloads: Workloads,
    ) -> Result<Self, E> {
        let (link, pipes) = Link::in_process();
        let connections = ReceiverStream::new(pipes).map(Ok);
        // No port is open, so the only code that can come is the user's own.
        let settings = Settings { allows_exec: true, ..Settings::default() };
        let hub = Hub::open(scratch.store.clone(), workloads, settings)?;
        if hub.core().has_work_to_keep() {
            note(
                "An interrupted run was found. It resumes if the job and its inputs are the same.",
            );
        }
        let (stop, stopped) = oneshot::channel();
        let worker =
            Worker::new(link.clone(), devices, workloads)?.allowing(Some(ExecLimits::NONE));
        tokio::spawn(service::serve(
            hub.clone(),
            Admission::default(),
            connections,
            pending::<()>(),
        ));
        let worker = tokio::spawn(worker.run(stopped));
        Ok(Self { link, hub, scratch, is_delivered: false, stop: Some(stop), worker })
    }

    /// Runs `client`, unless the worker gives up first, since no other would come. Then stops the
    /// worker.
    pub async fn serve<T, E>(
        mut self,
        client: impl Future<Output = Result<T, E>>,
    ) -> Result<Result<T, E>, WorkerError> {
        let outcome = tokio::select! {
            outcome = client => outcome,
            Ok(Err(error)) = &mut self.worker => return Err(error),
        };
        self.is_delivered = outcome.is_ok();
        self.stop = None;
        if !self.worker.is_finished() {
            // The client has what it came for, whatever becomes of the worker now.
            let _ = (&mut self.worker).await;
        }
        Ok(outcome)
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        let mut core = self.hub.core();
        core.stop();
        if self.scratch.is_resumable && !self.is_delivered && core.has_work_to_keep() {
            self.scratch.is_kept = true;
            let folder = self.scratch.store.root().display();
            note(format_args!("The work so far is kept in {folder}. The same command resumes it."));
        }
    }
}
