//! A coordinator on a loopback port inside the test, and a relay that can break a connection.

use std::future::pending;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use skerry_proto::v1::Job;
use skerry_proto::{Keepalive, Link};
use tokio::io::{AsyncReadExt, copy, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;
use tonic::transport::server::TcpIncoming;
use worker::{Cpu, Devices, Worker, WorkerError};

use super::looping::WORKLOADS;
use crate::client::{Client, JobFile};
use crate::hub::{Hub, Settings};
use crate::service::{self, Admission};
use crate::store::{Purpose, Store};

pub struct Rig {
    pub folder: tempfile::TempDir,
    pub address: SocketAddr,
    pub client: Client,
    pub hub: Arc<Hub>,
    pub workers: Vec<JoinHandle<Result<(), WorkerError>>>,
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

pub fn link(address: SocketAddr) -> Link {
    Link::remote(&address.to_string(), None).unwrap()
}

pub fn cpu() -> Devices {
    Cpu::new(1, "auto".parse().unwrap(), None).unwrap().into()
}

pub fn add_worker(address: SocketAddr) -> JoinHandle<Result<(), WorkerError>> {
    tokio::spawn(Worker::new(link(address), cpu(), WORKLOADS).unwrap().run(pending::<()>()))
}

/// Only a hang reaches the time limit.
pub async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let polling = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(120), polling).await;
    assert!(waited.is_ok(), "gave up waiting until {what}");
}

impl Rig {
    pub async fn start(workers: usize, keepalive: Option<Keepalive>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("input"), "seed").unwrap();
        Self::serve(folder, workers, keepalive, Settings::default()).await
    }

    async fn serve(
        folder: tempfile::TempDir,
        workers: usize,
        keepalive: Option<Keepalive>,
        settings: Settings,
    ) -> Self {
        let store = Store::open(&folder.path().join("state"), Purpose::Standing).unwrap();
        let hub = Hub::open(store, WORKLOADS, settings).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let connections = TcpIncoming::from(listener).with_nodelay(Some(true));
        let (admission, (stop, stopped)) =
            (Admission { keepalive, ..Admission::default() }, oneshot::channel());
        let serving = tokio::spawn(service::serve(hub.clone(), admission, connections, stopped));
        let client = Client::connect(&link(address)).await.unwrap();
        let workers = Vec::from_iter((0..workers).map(|_| add_worker(address)));
        until("the workers join", || hub.core().all_workers().len() == workers.len()).await;
        Self { folder, address, hub, client, workers, server: Some((stop, serving)) }
    }

    /// Stops the coordinator, and with it the workers, which take their caches along.
    pub async fn stop(&mut self) {
        let (stop, serving) = self.server.take().unwrap();
        self.workers.drain(..).for_each(|worker| worker.abort());
        drop(stop);
        serving.await.unwrap();
    }

    /// Starts a stopped coordinator again, with new workers.
    pub async fn restart(self, workers: usize, settings: Settings) -> Self {
        Self::serve(self.folder, workers, None, settings).await
    }

    pub fn job_folder(&self, job: &str) -> PathBuf {
        self.folder.path().join("state/jobs").join(job)
    }

    /// A job of one round and one island, but for what `keys` says.
    pub fn job_file(&self, keys: &str) -> JobFile {
        let defaults = ["rounds", "islands"].into_iter().filter(|key| !keys.contains(key));
        let defaults: String = defaults.map(|key| format!("{key} = 1\n")).collect();
        let path = self.folder.path().join("job.toml");
        std::fs::write(&path, format!("kind = 'looping'\n{defaults}{keys}")).unwrap();
        JobFile::open(&path, WORKLOADS).unwrap()
    }

    pub async fn submit(&mut self, keys: &str) -> String {
        self.client.submit(&self.job_file(keys), 0).await.unwrap().id
    }

    pub async fn wait(&mut self, job: &str) -> Job {
        self.client.watch(job, |_| {}).await.unwrap()
    }

    pub async fn run(&mut self, keys: &str) -> Job {
        let job = self.submit(keys).await;
        self.wait(&job).await
    }

    /// Fetches a job's results, and reads one of them.
    pub async fn result(&mut self, job: &Job, name: &str) -> Vec<u8> {
        let out = self.folder.path().join("out");
        self.client.fetch(job, &out).await.unwrap();
        std::fs::read(out.join(name)).unwrap()
    }

    /// How many blocks a job has on disk.
    pub fn blocks(&self, job: &str) -> usize {
        std::fs::read_dir(self.job_folder(job).join("blocks")).map_or(0, Iterator::count)
    }
}

/// Passes connections on to `target` until told to fall silent, and then holds them open.
pub async fn relay_that_falls_silent(target: SocketAddr) -> (SocketAddr, watch::Sender<bool>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, (silence, silent)) = (listener.local_addr().unwrap(), watch::channel(false));
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (mut far, mut silent) = (TcpStream::connect(target).await.unwrap(), silent.clone());
            tokio::spawn(async move {
                tokio::select! {
                    _ = copy_bidirectional(&mut near, &mut far) => return,
                    _ = silent.wait_for(|&silent| silent) => {}
                }
                pending::<()>().await;
            });
        }
    });
    (address, silence)
}

/// Cuts each connection once `bytes` have come back through it, and counts the connections.
pub async fn relay_that_cuts(target: SocketAddr, bytes: u64) -> (SocketAddr, watch::Receiver<u32>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, (count, counted)) = (listener.local_addr().unwrap(), watch::channel(0));
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            count.send_modify(|count| *count += 1);
            let mut far = TcpStream::connect(target).await.unwrap();
            tokio::spawn(async move {
                let ((mut asks, mut to_near), (answers, mut to_far)) = (near.split(), far.split());
                let mut answers = answers.take(bytes);
                tokio::select! {
                    _ = copy(&mut asks, &mut to_far) => {}
                    _ = copy(&mut answers, &mut to_near) => {}
                }
            });
        }
    });
    (address, counted)
}
