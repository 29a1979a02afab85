//! A simulated worker: the real protocol on two connections of its own, with one device that
//! sleeps where a real one would compute.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use skerry_api::{Blob, BlockRef, decode, encode};
use skerry_proto::internal::task_report::Outcome as Outputs;
use skerry_proto::internal::workers_client::WorkersClient;
use skerry_proto::internal::{
    BlockAddress, Device, FromWorker, Hello, Task, TaskReport, ToWorker, from_worker, to_worker,
};
use skerry_proto::{Connection, Link, Packed};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Status};

use crate::Outcome;
use crate::tally::Job;

/// The time of one unit. It is the shortest task that the scheduler makes.
const UNIT_TIME: Duration = Duration::from_millis(20);

/// The tasks that all the workers have reported.
pub static REPORTED: AtomicU64 = AtomicU64::new(0);

pub struct Worker {
    link: Link,
    data: WorkersClient<Connection>,
    reports: mpsc::Sender<FromWorker>,
    /// The parameters of the latest stage, after its key.
    stage: Option<(u64, Job)>,
}

impl Worker {
    /// Joins the cluster, and gives the work that then goes on until the coordinator is lost.
    pub async fn join(link: Link, number: u32) -> Outcome<impl Future<Output = Outcome<()>>> {
        let (control, data) = tokio::try_join!(link.connect(), link.connect())?;
        let (backend, device) = ("simulated".into(), "cpu".into());
        let hello = Hello {
            host: format!("simulated-{number}"),
            pid: number,
            memory_bytes: 1 << 30,
            devices: vec![Device { backend, device, threads: 1, ..Device::default() }],
            instance: u64::from(number) + 1,
            allows_exec: false,
        };
        let (reports, outgoing) = mpsc::channel(8);
        reports.send(FromWorker { message: Some(from_worker::Message::Hello(hello)) }).await?;
        let orders = WorkersClient::new(control).work(ReceiverStream::new(outgoing)).await?;
        let mut orders = orders.into_inner();
        let mut worker = Self { link, data: WorkersClient::new(data), reports, stage: None };
        Ok(async move {
            while let Some(ToWorker { message }) = orders.message().await? {
                if let Some(to_worker::Message::Run(task)) = message {
                    worker.run(task).await.or_else(unless_job_has_ended)?;
                }
            }
            Err("the coordinator closed a worker's stream".into())
        })
    }

    async fn run(&mut self, task: Task) -> Outcome<()> {
        let work = task.work.ok_or("a task names no work")?;
        let job = match self.stage {
            Some((key, job)) if key == work.stage => job,
            _ => {
                self.download(work.job, &Blob::try_from(&task.params.unwrap_or_default())?).await?
            }
        };
        self.stage = Some((work.stage, job));
        let busy = UNIT_TIME * (work.end_unit - work.first_unit);
        tokio::time::sleep(busy).await;
        let (mut outputs, mut blocks) = (Vec::new(), Vec::new());
        for (output, block) in (work.first_unit..work.end_unit).map(|unit| job.unit(unit)) {
            outputs.push(output);
            if let Some(bytes) = block {
                blocks.extend(self.upload(work.job, bytes).await?.id.0);
            }
        }
        let report = TaskReport {
            task: Some(task.id),
            busy_nanoseconds: busy.as_nanos() as u64,
            outcome: Some(Outputs::Outputs(encode(&outputs)?.into())),
            work: Some(work),
            device: task.device,
            blocks: blocks.into(),
        };
        REPORTED.fetch_add(1, Ordering::Relaxed);
        let message = Some(from_worker::Message::Report(report));
        Ok(self.reports.send(FromWorker { message }).await?)
    }

    async fn download(&mut self, job: u32, params: &Blob) -> Outcome<Job> {
        let mut bytes = Vec::new();
        for &block in &params.0 {
            let parts = self.data.get_block(address(job, block)).await?.into_inner();
            bytes.extend(Packed::receive(parts).await?.1.unpack(block)?);
        }
        Ok(decode(&bytes)?)
    }

    async fn upload(&mut self, job: u32, bytes: Vec<u8>) -> Outcome<BlockRef> {
        let block = BlockRef::of(&bytes);
        let packed = Packed::new(Arc::new(bytes), self.link.compression());
        self.data.put_block(tokio_stream::iter(packed.into_parts(address(job, block)))).await?;
        Ok(block)
    }
}

/// A second copy of a task may outlive the job, whose blocks are then gone.
fn unless_job_has_ended(error: Box<dyn Error + Send + Sync>) -> Outcome<()> {
    let code = error.downcast_ref::<Status>().map(Status::code);
    if code == Some(Code::NotFound) { Ok(()) } else { Err(error) }
}

fn address(job: u32, block: BlockRef) -> BlockAddress {
    BlockAddress { job, block: Some(block.into()), suspect: false }
}
