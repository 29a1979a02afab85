//! The services, which check what peers send and pass it to the hub, and the ports that they use.

mod clients;
mod files;
mod gate;
mod health;
mod lobby;
mod port;
mod session;
mod workers;

use std::sync::Arc;

use axum::Router;
use skerry_api::Failure;
use skerry_proto::internal::workers_server::WorkersServer;
use skerry_proto::v1::coordinator_server::CoordinatorServer;
use skerry_proto::{Keepalive, clip};
use tokio_stream::Stream;
use tonic::service::Routes;
use tonic::{Code, Response, Status};

pub use self::gate::{Tokens, offered_token};
pub use self::health::Health;
pub use self::lobby::Limits;
use self::port::{Port, Socket};
use crate::dashboard;
use crate::hub::{Hub, HubError};
use crate::store::StoreError;

/// A status travels in a header, which clients limit to 8 KiB, and escaping may triple it.
const STATUS_BYTES: usize = 2000;

type Reply<T> = Result<Response<T>, Status>;

/// Who is admitted, how many, and for how long they may be silent.
#[derive(Clone, Default)]
pub struct Admission {
    pub tokens: Tokens,
    pub tls: Option<Arc<rustls::ServerConfig>>,
    pub keepalive: Option<Keepalive>,
    pub limits: Limits,
    pub health: Health,
}

/// Serves clients and workers on `connections` until `stop` completes, and then stops the hub.
pub async fn serve<Io: Socket>(
    hub: Arc<Hub>,
    admission: Admission,
    connections: impl Stream<Item = std::io::Result<Io>>,
    stop: impl Future,
) {
    let Admission { tokens, tls, keepalive, limits, health } = admission;
    let (grpc, pages) = (grpc(&hub, &health), dashboard::routes(hub.clone()));
    let port =
        Port { grpc, pages, gate: Some(tokens), tls: tls.map(Into::into), keepalive, limits };
    let stopping = async {
        stop.await;
        health.set(false).await;
        hub.stop().await;
    };
    port.serve(connections, stopping).await;
}

/// Serves `pages` alone, behind the same gate, until `stop` completes.
pub async fn serve_pages<Io: Socket>(
    pages: Router,
    tokens: Tokens,
    tls: Option<Arc<rustls::ServerConfig>>,
    connections: impl Stream<Item = std::io::Result<Io>>,
    stop: impl Future,
) {
    let (gate, tls, limits) = (Some(tokens), tls.map(Into::into), Limits::claim_files());
    let port = Port { grpc: Router::new(), pages, gate, tls, keepalive: None, limits };
    port.serve(connections, stop).await;
}

fn grpc(hub: &Arc<Hub>, health: &Health) -> Router {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(skerry_proto::v1::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let built = "the descriptors were made at build time";
    Routes::new(CoordinatorServer::new(clients::ClientService(hub.clone())))
        .add_service(WorkersServer::new(workers::WorkerService(hub.clone())))
        .add_service(health.service())
        .add_service(reflection().build_v1().expect(built))
        .add_service(reflection().build_v1alpha().expect(built))
        .prepare()
        .into_axum_router()
}

impl From<HubError> for Status {
    fn from(error: HubError) -> Self {
        let code = match error {
            HubError::NoJob(_) | HubError::NoUpload(_) => Code::NotFound,
            HubError::KeyReused(_) => Code::AlreadyExists,
            HubError::NotFinished(_) | HubError::NoResults(_) | HubError::Removed(_) => {
                Code::FailedPrecondition
            }
            HubError::Full(..) | HubError::Store(StoreError::Full(_)) => Code::ResourceExhausted,
            HubError::Stopping | HubError::Store(StoreError::Closed) => Code::Unavailable,
            HubError::Store(StoreError::Sealed) => Code::NotFound,
            HubError::Store(StoreError::Damaged(_)) => Code::DataLoss,
            HubError::Job(Failure::Input(_)) => Code::InvalidArgument,
            HubError::Job(_) | HubError::Store(_) => Code::Internal,
        };
        Self::new(code, clip(&error.to_string(), STATUS_BYTES))
    }
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Self {
        HubError::Store(error).into()
    }
}

/// Refuses a text field that is longer than `most` bytes.
fn within(field: &str, text: String, most: usize) -> Result<String, Status> {
    if text.len() > most {
        return Err(Status::invalid_argument(format!("{field} is longer than {most} bytes.")));
    }
    Ok(text)
}
