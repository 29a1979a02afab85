//! The workers' service, `skerry.internal.Workers`.

use std::sync::Arc;

use skerry_proto::internal::workers_server::Workers;
use skerry_proto::internal::{
    BlockAddress, BlockPart, FromWorker, Hello, Stored, ToWorker, from_worker,
};
use skerry_proto::{Malformed, Packed, clip, v1};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status, Streaming};

use super::Reply;
use super::session::{self, CAUSE_BYTES};
use crate::hub::{Hub, Member, on_disk};
use crate::ids::JobId;
use crate::store::StoreError;

const MOST_DEVICES: usize = 256;
const NAME_BYTES: usize = 255;
/// Room for every device's tasks and their cancellations, and for every job to end at once.
const ORDERS: usize = 4096;

pub struct WorkerService(pub Arc<Hub>);

#[tonic::async_trait]
impl Workers for WorkerService {
    type WorkStream = BoxStream<ToWorker>;
    type GetBlockStream = BoxStream<BlockPart>;

    async fn work(&self, request: Request<Streaming<FromWorker>>) -> Reply<Self::WorkStream> {
        let mut messages = request.into_inner();
        let first = messages.message().await?.and_then(|first| first.message);
        let Some(from_worker::Message::Hello(hello)) = first else {
            return Err(Malformed("a worker did not start with a greeting").into());
        };
        let (orders, stream) = mpsc::channel(ORDERS);
        let roles = hello.devices.iter().map(|device| device.role()).collect();
        let member =
            Member { instance: hello.instance, view: view_of(hello)?, roles, orders: Some(orders) };
        let worker = self.0.core().join(member)?;
        tokio::spawn(session::attend(self.0.clone(), worker, messages));
        let orders = ReceiverStream::new(stream).map(|order| Ok(ToWorker { message: Some(order) }));
        Ok(Response::new(Box::pin(orders)))
    }

    async fn get_block(&self, request: Request<BlockAddress>) -> Reply<Self::GetBlockStream> {
        let address = request.into_inner();
        let (block, space) = (address.checked_block()?, self.0.core().space(JobId(address.job))?);
        let suspect = address.suspect;
        let read = move || {
            // The worker checks every block, so this end need only when that has failed.
            suspect.then(|| space.read(block)).transpose()?;
            space.read_packed(block)
        };
        let packed = on_disk(read).await.map_err(to_worker)?;
        Ok(Response::new(Box::pin(tokio_stream::iter(packed.into_parts(address)).map(Ok))))
    }

    async fn put_block(&self, request: Request<Streaming<BlockPart>>) -> Reply<Stored> {
        let (address, packed) = Packed::receive(request.into_inner()).await?;
        let (block, space) = (address.checked_block()?, self.0.core().space(JobId(address.job))?);
        on_disk(move || space.accept(block, &packed)).await.map_err(to_worker)?;
        Ok(Response::new(Stored {}))
    }
}

/// A worker tries again for as long as it hears `UNAVAILABLE`.
fn to_worker(error: StoreError) -> Status {
    if error.may_pass() { Status::unavailable(error.to_string()) } else { error.into() }
}

fn view_of(hello: Hello) -> Result<v1::Worker, Malformed> {
    let Hello { host, pid, memory_bytes, devices, allows_exec, .. } = hello;
    if !(1..=MOST_DEVICES).contains(&devices.len()) {
        return Err(Malformed("a worker has no devices, or too many"));
    }
    let devices = devices.iter().map(|device| v1::Device {
        backend: clip(&device.backend, NAME_BYTES),
        threads: device.threads,
        device: clip(&device.device, NAME_BYTES),
        name: clip(&device.name, NAME_BYTES),
        retired: clip(&device.retired, CAUSE_BYTES),
        ..v1::Device::default()
    });
    let host = clip(&host, NAME_BYTES);
    Ok(v1::Worker {
        id: 0,
        host,
        pid,
        memory_bytes,
        devices: devices.collect(),
        draining: false,
        allows_exec,
    })
}
