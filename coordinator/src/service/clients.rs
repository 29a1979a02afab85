//! The public service, `skerry.v1.Coordinator`.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use skerry_proto::clip;
use skerry_proto::v1::coordinator_server::Coordinator;
use skerry_proto::v1::{
    CancelRequest, FetchRequest, FetchResponse, Job, ListJobsRequest, ListWorkersRequest,
    StatusRequest, SubmitRequest, UploadRequest, UploadResponse, WatchRequest, Worker,
};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status, Streaming};

use super::{Reply, files, within};
use crate::disk::Disk;
use crate::hub::{self, Hub, HubError};
use crate::ids::JobId;
use crate::limits::JOB_FILE_BYTES;

/// The least time between two updates to a watcher. A job's end is sent at once.
const UPDATE_GAP: Duration = Duration::from_millis(100);
const KEY_BYTES: usize = 256;
const PRIORITIES: RangeInclusive<i32> = -100..=100;

pub struct ClientService(pub Arc<Hub>);

fn job_id(text: &str) -> Result<JobId, HubError> {
    JobId::parse(text).ok_or_else(|| HubError::NoJob(clip(text, 100)))
}

fn stream_of<T: Send + 'static>(items: Vec<T>) -> Reply<BoxStream<T>> {
    Ok(Response::new(Box::pin(tokio_stream::iter(items.into_iter().map(Ok)))))
}

fn checked(request: SubmitRequest) -> Result<hub::Request, Status> {
    let SubmitRequest { idempotency_key, job_name, job_text, upload_id, destination, priority } =
        request;
    if !PRIORITIES.contains(&priority) {
        return Err(Status::invalid_argument("priority must be from -100 to 100."));
    }
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let destination = destination.unwrap_or_default();
    let job_name = given(within("job_name", job_name, files::NAME_BYTES)?);
    Ok(hub::Request {
        key: given(within("idempotency_key", idempotency_key, KEY_BYTES)?),
        job_name: job_name.unwrap_or_else(|| "job.toml".to_owned()),
        job_text: within("job_text", job_text, JOB_FILE_BYTES)?,
        upload: JobId::parse(&upload_id).ok_or(HubError::NoUpload(clip(&upload_id, 100)))?,
        output: given(within("destination.path", destination.path, files::NAME_BYTES)?),
        output_disk: (destination.free_bytes)
            .map(|free_bytes| Disk { name: clip(&destination.disk, KEY_BYTES * 2), free_bytes }),
        priority,
    })
}

#[tonic::async_trait]
impl Coordinator for ClientService {
    type ListJobsStream = BoxStream<Job>;
    type ListWorkersStream = BoxStream<Worker>;
    type WatchStream = ReceiverStream<Result<Job, Status>>;
    type FetchStream = BoxStream<FetchResponse>;

    async fn upload(&self, request: Request<Streaming<UploadRequest>>) -> Reply<UploadResponse> {
        files::receive(&self.0, request.into_inner()).await.map(Response::new)
    }

    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<Job> {
        Ok(Response::new(self.0.submit(checked(request.into_inner())?).await?))
    }

    async fn status(&self, request: Request<StatusRequest>) -> Reply<Job> {
        Ok(Response::new(self.0.core().job(job_id(&request.get_ref().job_id)?)?))
    }

    async fn list_jobs(&self, _: Request<ListJobsRequest>) -> Reply<Self::ListJobsStream> {
        stream_of(self.0.core().all_jobs())
    }

    async fn list_workers(&self, _: Request<ListWorkersRequest>) -> Reply<Self::ListWorkersStream> {
        stream_of(self.0.core().all_workers())
    }

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let job = job_id(&request.get_ref().job_id)?;
        let ended = self.0.core().subscribe(job)?;
        let (updates, stream) = mpsc::channel(1);
        tokio::spawn(send_updates(self.0.clone(), job, ended, updates));
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<Job> {
        let job = job_id(&request.get_ref().job_id)?;
        self.0.cancel(job).await?;
        Ok(Response::new(self.0.core().job(job)?))
    }

    async fn fetch(&self, request: Request<FetchRequest>) -> Reply<Self::FetchStream> {
        let FetchRequest { job_id: id, file_index, offset } = request.into_inner();
        let (space, results) = self.0.core().results(job_id(&id)?)?;
        files::send(self.0.clone(), space, results, file_index, offset).map(Response::new)
    }
}

/// Sends the latest state whenever the watcher has room, so a slow one skips updates.
async fn send_updates(
    hub: Arc<Hub>,
    job: JobId,
    mut ended: watch::Receiver<bool>,
    updates: mpsc::Sender<Result<Job, Status>>,
) {
    while let Ok(room) = updates.reserve().await {
        ended.mark_unchanged();
        let view = hub.core().news(job);
        let last = view.as_ref().map_or(true, |view| view.state().has_ended());
        room.send(view.map_err(Status::from));
        if last {
            return;
        }
        let mut ending = ended.clone();
        let next_change = async {
            tokio::time::sleep(UPDATE_GAP).await;
            ended.changed().await
        };
        tokio::select! {
            _ = next_change => {}
            _ = ending.wait_for(|&ended| ended) => {}
            () = updates.closed() => return,
        }
    }
}
