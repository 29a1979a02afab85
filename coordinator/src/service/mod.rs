//! The gRPC services, which check what peers send and pass it to the hub.

mod clients;
mod files;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use skerry_api::Failure;
use skerry_proto::internal::workers_server::WorkersServer;
use skerry_proto::v1::coordinator_server::CoordinatorServer;
use skerry_proto::{Gate, Keepalive, Token, clip};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tokio_stream::Stream;
use tonic::transport::server::Connected;
use tonic::{Code, Status};

use crate::hub::{Hub, HubError};

/// How long a stopping coordinator lets open streams finish.
const GRACE: Duration = Duration::from_secs(1);
/// A status travels in a header, which clients limit to 8 KiB, and escaping may triple it.
const STATUS_BYTES: usize = 2000;

/// Who is admitted, and for how long they may be silent.
#[derive(Clone, Default)]
pub struct Admission {
    pub token: Option<Token>,
    pub keepalive: Option<Keepalive>,
}

/// Serves clients and workers on `connections` until `stop` completes, and then ends every job.
pub async fn serve<Io>(
    hub: Arc<Hub>,
    admission: Admission,
    connections: impl Stream<Item = std::io::Result<Io>>,
    stop: impl Future,
) -> Result<(), tonic::transport::Error>
where
    Io: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let Admission { token, keepalive } = admission;
    let clients = clients::ClientService(hub.clone());
    let workers = workers::WorkerService(hub.clone());
    let (drain, draining) = oneshot::channel::<()>();
    let serving = skerry_proto::server(keepalive)
        .add_service(CoordinatorServer::with_interceptor(clients, Gate::for_clients(token.clone())))
        .add_service(WorkersServer::with_interceptor(workers, Gate::for_workers(token)))
        .serve_with_incoming_shutdown(connections, async { drop(draining.await) });
    let stopping = async {
        stop.await;
        hub.core().stop();
        drop(drain);
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = serving => served,
        () = stopping => Ok(()),
    }
}

impl From<HubError> for Status {
    fn from(error: HubError) -> Self {
        let code = match error {
            HubError::NoJob(_) | HubError::NoUpload(_) => Code::NotFound,
            HubError::KeyReused(_) => Code::AlreadyExists,
            HubError::NotFinished(_) | HubError::NoResults(_) | HubError::Removed(_) => {
                Code::FailedPrecondition
            }
            HubError::Full(_) => Code::ResourceExhausted,
            HubError::Stopping => Code::Unavailable,
            HubError::Job(Failure::Input(_)) => Code::InvalidArgument,
            HubError::Job(_) | HubError::Store(_) => Code::Internal,
        };
        Self::new(code, clip(&error.to_string(), STATUS_BYTES))
    }
}

/// Waits for the disk away from the threads that serve the network.
async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Status> {
    Ok(crate::hub::blocking(work).await.map_err(HubError::Job)?)
}

/// Refuses a text field that is longer than `most` bytes.
fn within(field: &str, text: String, most: usize) -> Result<String, Status> {
    if text.len() > most {
        return Err(Status::invalid_argument(format!("{field} is longer than {most} bytes.")));
    }
    Ok(text)
}
