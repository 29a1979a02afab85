//! The client's side: the job file and its inputs, calls to `skerry.v1`, and the output folder.

mod error;
mod inputs;
mod job;
mod output;
pub mod paths;
mod retries;
mod staging;
mod transfer;
mod windows;

use skerry_proto::v1::coordinator_client::CoordinatorClient;
use skerry_proto::v1::{
    CancelRequest, Destination, Job, ListJobsRequest, ListWorkersRequest, StatusRequest,
    SubmitRequest, WatchRequest, Worker,
};
use skerry_proto::{ConnectError, Connection, Link};
use tokio_stream::StreamExt;
use tonic::Code;

pub use self::error::ClientError;
pub use self::inputs::Input;
pub use self::job::{JobFile, decode_text};
pub use self::output::OutputFolder;
use self::retries::Retries;
pub use self::retries::{Notice, Patience};
pub use self::staging::Staging;
use crate::disk::Disk;

/// A connection to a coordinator, which is opened again if it breaks.
pub struct Client {
    calls: CoordinatorClient<Connection>,
    is_in_process: bool,
    pub patience: Patience,
}

impl Client {
    pub async fn connect(link: &Link) -> Result<Self, ClientError> {
        let connection = link.connect().await.map_err(|error| match error {
            ConnectError::Absent(cause) => {
                ClientError::Unreachable { address: link.to_string(), cause }
            }
            ConnectError::Refused(message) => ClientError::Refused(message),
        })?;
        let (calls, is_in_process) = (CoordinatorClient::new(connection), link.is_in_process());
        Ok(Self { calls, is_in_process, patience: Patience::default() })
    }

    /// Whether the coordinator shares this process.
    pub fn is_in_process(&self) -> bool {
        self.is_in_process
    }

    /// Uploads a job's inputs and starts it. However often it has to be sent, it makes one job.
    pub async fn submit(&mut self, job: &JobFile, priority: i32) -> Result<Job, ClientError> {
        let disk = Disk::of(&job.output);
        let path = std::path::absolute(&job.output).ok();
        let mut request = SubmitRequest {
            idempotency_key: format!("{:032x}", fastrand::u128(..)),
            job_name: job.name.clone(),
            job_text: job.text.clone(),
            upload_id: String::new(),
            priority,
            destination: Some(Destination {
                path: path.and_then(|path| Some(path.to_str()?.to_owned())).unwrap_or_default(),
                free_bytes: disk.as_ref().map(|disk| disk.free_bytes),
                disk: disk.map(|disk| disk.name).unwrap_or_default(),
            }),
        };
        self.greet().await?;
        let mut retries = Retries::new(&self.patience);
        loop {
            let error = match self.send(job, &mut request).await {
                Ok(job) => return Ok(job),
                Err(error) => error,
            };
            // A pipe has given its bytes, and would give others or none.
            if request.upload_id.is_empty() && !job.inputs.iter().all(|one| one.path.is_file()) {
                return Err(error);
            }
            retries.after(error).await?;
        }
    }

    /// One try. It leaves the request's upload set for as long as the coordinator may have it.
    async fn send(
        &mut self,
        job: &JobFile,
        request: &mut SubmitRequest,
    ) -> Result<Job, ClientError> {
        if request.upload_id.is_empty() {
            request.upload_id = self.upload(job.inputs.clone()).await?;
        }
        match self.calls.submit(request.clone()).await {
            Err(status) if status.code() == Code::NotFound => {
                request.upload_id.clear();
                Err(ClientError::Lost("it no longer has the upload".into()))
            }
            answer => Ok(answer?.into_inner()),
        }
    }

    /// Makes sure that a coordinator is there, before it is worth waiting long for one.
    pub async fn greet(&mut self) -> Result<(), ClientError> {
        let mut retries = Retries::brief(&self.patience);
        loop {
            match self.calls.status(StatusRequest::default()).await {
                Err(status) if status.code() != Code::NotFound => {
                    retries.after(status.into()).await?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// A job's status, as soon as the coordinator can give it.
    pub async fn patient_status(&mut self, job: &str) -> Result<Job, ClientError> {
        let mut retries = Retries::new(&self.patience);
        loop {
            match self.status(job).await {
                Ok(job) => return Ok(job),
                Err(error) => retries.after(error).await?,
            }
        }
    }

    pub async fn status(&mut self, job: &str) -> Result<Job, ClientError> {
        Ok(self.calls.status(StatusRequest { job_id: job.to_owned() }).await?.into_inner())
    }

    pub async fn cancel(&mut self, job: &str) -> Result<Job, ClientError> {
        Ok(self.calls.cancel(CancelRequest { job_id: job.to_owned() }).await?.into_inner())
    }

    pub async fn jobs(&mut self) -> Result<Vec<Job>, ClientError> {
        let jobs = self.calls.list_jobs(ListJobsRequest {}).await?.into_inner();
        Ok(jobs.collect::<Result<_, _>>().await?)
    }

    pub async fn workers(&mut self) -> Result<Vec<Worker>, ClientError> {
        let workers = self.calls.list_workers(ListWorkersRequest {}).await?.into_inner();
        Ok(workers.collect::<Result<_, _>>().await?)
    }

    /// Shows each state of a job to `show`, and gives the last.
    pub async fn watch(
        &mut self,
        job: &str,
        mut show: impl FnMut(&Job),
    ) -> Result<Job, ClientError> {
        let mut retries = Retries::new(&self.patience);
        loop {
            let watching = async {
                let request = WatchRequest { job_id: job.to_owned() };
                let mut updates = self.calls.watch(request).await?.into_inner();
                while let Some(update) = updates.message().await? {
                    retries.reset();
                    show(&update);
                    if update.state().has_ended() {
                        return Ok(update);
                    }
                }
                Err(ClientError::Lost("it stopped reporting".to_owned()))
            };
            match watching.await {
                Ok(job) => return Ok(job),
                Err(error) => retries.after(error).await?,
            }
        }
    }
}
