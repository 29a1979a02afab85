//! Carries one block to or from the coordinator, waiting for as long as that is away.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use skerry_api::{BlockRef, Failure};
use skerry_proto::internal::BlockAddress;
use skerry_proto::internal::workers_client::WorkersClient;
use skerry_proto::{Connection, Packed, explain, may_pass};
use tokio::sync::watch;
use tonic::{Code, Status};

use crate::console::printable;
use crate::{Backoff, DiskCache};

/// A block that arrives damaged so many times fails its task.
const DOWNLOADS: usize = 3;

type Client = WorkersClient<Connection>;

pub struct Courier {
    /// The data connection, while the worker is a member of a cluster.
    connection: watch::Sender<Option<Client>>,
    disk: Option<Arc<DiskCache>>,
    setbacks: AtomicU64,
}

impl Courier {
    pub fn new(disk: Option<DiskCache>) -> Self {
        let (connection, disk) = (watch::Sender::new(None), disk.map(Arc::new));
        Self { connection, disk, setbacks: AtomicU64::new(0) }
    }

    /// Transfers under way start again on the new connection, since the old may be half open.
    pub fn use_connection(&self, connection: Option<Connection>) {
        self.connection.send_replace(connection.map(WorkersClient::new));
    }

    /// Grows whenever a transfer has had to wait for the coordinator.
    pub fn setbacks(&self) -> u64 {
        self.setbacks.load(Ordering::Relaxed)
    }

    pub async fn download(&self, job: u32, block: BlockRef) -> Result<Vec<u8>, Failure> {
        if let Some(disk) = self.disk.clone()
            && let Some(bytes) = off_runtime(move || disk.get(block)).await?
        {
            return Ok(bytes);
        }
        for attempt in 0..DOWNLOADS {
            let address = BlockAddress { job, block: Some(block.into()), suspect: attempt > 0 };
            let receive = |mut client: Client| {
                let address = address.clone();
                async move { Packed::receive(client.get_block(address).await?.into_inner()).await }
            };
            let bytes = match self.persist(receive).await {
                Ok((_, packed)) => {
                    let disk = self.disk.clone();
                    off_runtime(move || unpack(packed, block, disk.as_deref())).await?
                }
                // It was longer than the block can be.
                Err(status) if status.code() == Code::InvalidArgument => None,
                Err(status) => return Err(not_had(explain(&status))),
            };
            match bytes {
                Some(bytes) => return Ok(bytes),
                None => tracing::warn!("block {} arrived damaged", block.id),
            }
        }
        Err(not_had(format_args!("block {} arrived damaged {DOWNLOADS} times", block.id)))
    }

    pub async fn upload(&self, job: u32, block: BlockRef, packed: Packed) -> Result<(), Failure> {
        let address = BlockAddress { job, block: Some(block.into()), suspect: false };
        let send = |mut client: Client| {
            let parts = packed.clone().into_parts(address.clone());
            async move { client.put_block(tokio_stream::iter(parts)).await }
        };
        self.persist(send).await.map(drop).map_err(|status| {
            let cause = explain(&status);
            Failure::Transient(format!("a block could not be stored on the coordinator: {cause}."))
        })
    }

    /// Makes a call until the coordinator gives an answer that waiting would not change.
    async fn persist<T, Call>(&self, call: impl Fn(Client) -> Call) -> Result<T, Status>
    where
        Call: Future<Output = Result<T, Status>>,
    {
        let (mut connection, mut backoff) = (self.connection.subscribe(), Backoff::default());
        loop {
            let client = connection.borrow_and_update().clone();
            let attempt = async {
                let Some(client) = client else { return std::future::pending().await };
                match call(client).await {
                    Err(status) if may_pass(&status) => {
                        tracing::debug!("a block waits: {}", printable(&explain(&status)));
                        tokio::time::sleep(backoff.next_wait()).await;
                        None
                    }
                    answer => Some(answer),
                }
            };
            let answer = tokio::select! {
                answer = attempt => answer,
                _ = connection.changed() => None,
            };
            if let Some(answer) = answer {
                return answer;
            }
            self.setbacks.fetch_add(1, Ordering::Relaxed);
        }
    }
}

fn unpack(packed: Packed, block: BlockRef, disk: Option<&DiskCache>) -> Option<Vec<u8>> {
    let bytes = packed.unpack(block).ok()?;
    // With no other owner left, the buffer is taken over and not copied.
    drop(packed);
    disk.inspect(|disk| disk.insert(block, &bytes));
    Some(Vec::from(bytes))
}

/// The runtime's own threads must stay free to answer keepalives.
async fn off_runtime<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(not_had)
}

pub fn not_had(cause: impl std::fmt::Display) -> Failure {
    Failure::Transient(format!("a block could not be had from the coordinator: {cause}."))
}
