//! Streams a job's inputs up, and its results down.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use skerry_api::Failure;
use skerry_proto::CHUNK_BYTES;
use skerry_proto::v1::{
    FetchRequest, InputFile, Job, JobState, ResultFile, UploadRequest, fetch_response,
    upload_request,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{Client, ClientError, Input, Retries, Staging};
use crate::disk::Disk;
use crate::units::size;

const CHUNKS_AHEAD: usize = 4;
/// A job's time may be rounded by so much when it is stored.
const ROUNDING_SECONDS: f64 = 0.01;

impl Client {
    /// Gives the upload's id.
    pub(super) async fn upload(&mut self, inputs: Vec<Input>) -> Result<String, ClientError> {
        let (parts, stream) = mpsc::channel(CHUNKS_AHEAD);
        let reading = tokio::task::spawn_blocking(move || {
            inputs.iter().try_for_each(|input| send_file(input, &parts))
        });
        let response = self.calls.upload(ReceiverStream::new(stream)).await?;
        // A file that could not be read ends the stream early, and that upload must not be used.
        reading.await.map_err(|_| Failure::Cancelled)??;
        Ok(response.into_inner().upload_id)
    }

    /// Downloads the results of a job that is done into `folder`, resuming if the connection
    /// breaks. Gives the old and new path of each file of the user's that had to make way.
    pub async fn fetch(
        &mut self,
        job: &Job,
        folder: &Path,
    ) -> Result<Vec<(PathBuf, PathBuf)>, ClientError> {
        if let Some(disk) = Disk::of(folder).filter(|disk| disk.free_bytes < job.result_size) {
            let (needed, free) = (size(job.result_size), size(disk.free_bytes));
            return Err(ClientError::NoRoom { path: folder.to_owned(), needed, free });
        }
        let path = folder.to_owned();
        let staging = tokio::task::spawn_blocking(move || Staging::begin(&path)).await;
        let staging = staging.map_err(|_| Failure::Cancelled)??;
        let mut download = Download { staging, current: None };
        let mut retries = Retries::new(&self.patience);
        loop {
            let before = download.position();
            let Err(error) = self.continue_download(job, folder, &mut download).await else {
                return download.staging.commit();
            };
            if download.position() != before {
                retries.reset();
            }
            retries.after(error).await?;
        }
    }

    async fn continue_download(
        &mut self,
        job: &Job,
        folder: &Path,
        download: &mut Download,
    ) -> Result<(), ClientError> {
        let (file_index, offset) = download.position();
        let request = FetchRequest { job_id: job.id.clone(), file_index, offset };
        // Asked first, since its answer would otherwise queue behind a window of data.
        if (file_index, offset) != (0, 0) {
            self.require_same_results(job).await?;
        }
        let mut parts = match self.calls.fetch(request).await {
            Ok(parts) => parts.into_inner(),
            Err(status) => return self.require_same_results(job).await.and(Err(status.into())),
        };
        while let Some(response) = parts.message().await? {
            match (response.part, &mut download.current) {
                (Some(fetch_response::Part::File(file)), _) => download.start(file)?,
                (Some(fetch_response::Part::Data(data)), Some((at, file)))
                    if data.len() as u64 <= at.size - at.offset =>
                {
                    file.write_all(&data).map_err(ClientError::writing(folder))?;
                    at.offset += data.len() as u64;
                }
                _ => return Err(ClientError::Nonsense("data that belongs to no file".into())),
            }
        }
        if download.whole_files() != Some(job.result_files) {
            return Err(ClientError::Lost("the results were cut short".into()));
        }
        Ok(())
    }

    /// A job that is computed again ends later, and its summary differs.
    async fn require_same_results(&mut self, job: &Job) -> Result<(), ClientError> {
        let now = self.status(&job.id).await?;
        let is_alike = (job.result_files, job.result_size) == (now.result_files, now.result_size);
        // Results that were removed have no files, and the refusal to fetch them says why.
        let is_same = now.state() == JobState::Done
            && (is_alike || now.result_files == 0)
            && (job.seconds - now.seconds).abs() <= ROUNDING_SECONDS;
        if is_same { Ok(()) } else { Err(ClientError::Redone) }
    }
}

struct Download {
    staging: Staging,
    /// The last file begun. Its `offset` counts what has been written.
    current: Option<(ResultFile, File)>,
}

impl Download {
    fn position(&self) -> (u64, u64) {
        self.current.as_ref().map_or((0, 0), |(at, _)| (at.index, at.offset))
    }

    /// How many files there are, if the last is whole.
    fn whole_files(&self) -> Option<u64> {
        self.current
            .as_ref()
            .map_or(Some(0), |(at, _)| (at.offset == at.size).then_some(at.index + 1))
    }

    fn start(&mut self, next: ResultFile) -> Result<(), ClientError> {
        if self.current.as_ref().is_some_and(|(resumed, _)| *resumed == next) {
            return Ok(());
        }
        if self.whole_files() != Some(next.index) || next.offset != 0 {
            return Err(ClientError::Nonsense("result files out of order".into()));
        }
        let file = self.staging.create(&next.name)?;
        self.current = Some((next, file));
        Ok(())
    }
}

fn send_file(input: &Input, parts: &mpsc::Sender<UploadRequest>) -> Result<(), ClientError> {
    let send = |part| {
        let sent = parts.blocking_send(UploadRequest { part: Some(part) });
        sent.map_err(|_| ClientError::Lost("it stopped taking the upload".into()))
    };
    let file = File::open(&input.path).map_err(ClientError::reading(&input.path))?;
    let (key, name) = (input.key.clone(), input.name.clone());
    send(upload_request::Part::File(InputFile { key, name }))?;
    loop {
        let mut data = Vec::with_capacity(CHUNK_BYTES);
        let read = (&file).take(CHUNK_BYTES as u64).read_to_end(&mut data);
        if read.map_err(ClientError::reading(&input.path))? == 0 {
            return Ok(());
        }
        send(upload_request::Part::Data(data.into()))?;
    }
}
