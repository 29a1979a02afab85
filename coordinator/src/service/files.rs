//! Turns a client's stream of plain files into blocks, and blocks back into such a stream.

use std::collections::VecDeque;
use std::sync::Arc;

use skerry_api::{BLOCK_BYTES, Blob, BlockRef, NamedBlob};
use skerry_proto::v1::{
    FetchResponse, InputFile, ResultFile, UploadRequest, UploadResponse, fetch_response,
    upload_request,
};
use skerry_proto::{CHUNK_BYTES, Malformed, chunks};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::codegen::BoxStream;
use tonic::{Code, Status, Streaming};

use super::within;
use crate::hub::{Hub, ResultFiles, Upload, on_disk};
use crate::limits::{INPUT_BYTES, inputs_too_large};
use crate::store::{Space, StoreError};
use crate::units::size;

pub const NAME_BYTES: usize = 4096;
const KEY_BYTES: usize = 64;
const MOST_FILES: usize = 1_000_000;
/// Of all the files' names together, which stay in memory for as long as their job.
const MOST_NAME_BYTES: usize = 256_000_000;
/// Enough to keep the connection busy while the next block is read.
const CHUNKS_AHEAD: usize = BLOCK_BYTES / CHUNK_BYTES;
/// The blocks of one upload that are hashed, compressed and written while more arrive.
const STORED_AT_ONCE: usize = 4;

/// An upload under way. If it is dropped, so are its blocks.
struct Intake {
    space: Arc<Space>,
    inputs: Vec<(String, NamedBlob)>,
    /// The last file's bytes that are in no block yet.
    pending: Vec<u8>,
    /// Blocks on their way to the disk, in order, each with its file's place in `inputs`.
    storing: VecDeque<(usize, JoinHandle<Result<BlockRef, StoreError>>)>,
    bytes: u64,
    name_bytes: usize,
}

impl Intake {
    async fn start_file(&mut self, InputFile { key, name }: InputFile) -> Result<(), Status> {
        self.store_pending().await?;
        self.name_bytes += name.len();
        if self.inputs.len() == MOST_FILES || self.name_bytes > MOST_NAME_BYTES {
            return Err(Status::invalid_argument(format!(
                "a job may have {MOST_FILES} input files, with {} of names. Join some of them.",
                size(MOST_NAME_BYTES as u64)
            )));
        }
        let file = NamedBlob { name: within("name", name, NAME_BYTES)?, blob: Blob::default() };
        self.inputs.push((within("key", key, KEY_BYTES)?, file));
        Ok(())
    }

    async fn add(&mut self, mut data: &[u8]) -> Result<(), Status> {
        self.bytes += data.len() as u64;
        if self.bytes > INPUT_BYTES {
            return Err(Status::invalid_argument(inputs_too_large()));
        }
        while !data.is_empty() {
            let (now, later) = data.split_at(data.len().min(BLOCK_BYTES - self.pending.len()));
            self.pending.extend_from_slice(now);
            if self.pending.len() == BLOCK_BYTES {
                self.store_pending().await?;
                self.pending.reserve_exact(BLOCK_BYTES);
            }
            data = later;
        }
        Ok(())
    }

    async fn store_pending(&mut self) -> Result<(), Status> {
        if !self.pending.is_empty() {
            let file =
                self.inputs.len().checked_sub(1).ok_or(Malformed("data came before any file"))?;
            let (space, bytes) = (self.space.clone(), std::mem::take(&mut self.pending));
            self.storing.push_back((file, tokio::spawn(on_disk(move || space.store(bytes)))));
        }
        self.wait_until_storing(STORED_AT_ONCE - 1).await
    }

    async fn wait_until_storing(&mut self, most: usize) -> Result<(), Status> {
        while self.storing.len() > most
            && let Some((file, stored)) = self.storing.pop_front()
        {
            let block = stored.await.map_err(|error| Status::internal(error.to_string()))??;
            self.inputs[file].1.blob.0.push(block);
        }
        Ok(())
    }
}

pub async fn receive(
    hub: &Arc<Hub>,
    mut parts: Streaming<UploadRequest>,
) -> Result<UploadResponse, Status> {
    let store = hub.store().clone();
    let space = on_disk(move || store.create_space()).await?;
    let (inputs, pending, storing) = Default::default();
    let mut intake = Intake { space, inputs, pending, storing, bytes: 0, name_bytes: 0 };
    while let Some(UploadRequest { part }) = parts.message().await? {
        match part.ok_or(Malformed("a part is neither a file nor data"))? {
            upload_request::Part::File(file) => intake.start_file(file).await?,
            upload_request::Part::Data(data) => intake.add(&data).await?,
        }
    }
    intake.store_pending().await?;
    intake.wait_until_storing(0).await?;
    let Intake { space, inputs, bytes: size, .. } = intake;
    let files = inputs.len() as u64;
    let id = hub.hold(Upload::new(space, inputs))?;
    Ok(UploadResponse { upload_id: id.to_string(), files, size })
}

/// Streams the files, from `offset` bytes into the one numbered `first`.
pub fn send(
    hub: Arc<Hub>,
    space: Arc<Space>,
    results: Arc<ResultFiles>,
    first: u64,
    offset: u64,
) -> Result<BoxStream<FetchResponse>, Status> {
    let first = usize::try_from(first).unwrap_or(usize::MAX);
    if results.files.get(first).is_none_or(|file| offset > file.blob.bytes()) {
        return Err(Status::out_of_range("file_index or offset is past the end of the results."));
    }
    let mut at = results.files[..first].iter().map(|file| file.blob.bytes()).sum::<u64>() + offset;
    let counted = results.clone();
    // Bytes count as they leave the queue for the connection.
    let count = move |part: Result<FetchResponse, Status>| {
        if let Ok(FetchResponse { part: Some(fetch_response::Part::Data(data)) }) = &part {
            let start = at;
            at += data.len() as u64;
            counted.note_sent(start, at);
        }
        part
    };
    let (parts, stream) = mpsc::channel(CHUNKS_AHEAD);
    tokio::spawn(async move {
        for (index, file) in results.files.iter().enumerate().skip(first) {
            let offset = if index == first { offset } else { 0 };
            if let Err(status) = send_file(&space, index, file, offset, &parts).await {
                if status.code() == Code::DataLoss {
                    hub.reopen(space.id(), &results);
                }
                return drop(parts.send(Err(status)).await);
            }
        }
    });
    Ok(Box::pin(ReceiverStream::new(stream).map(count)))
}

async fn send_file(
    space: &Arc<Space>,
    index: usize,
    file: &NamedBlob,
    offset: u64,
    parts: &mpsc::Sender<Result<FetchResponse, Status>>,
) -> Result<(), Status> {
    let send = async |part| {
        let sent = parts.send(Ok(FetchResponse { part: Some(part) })).await;
        sent.map_err(|_| Status::cancelled("the client has gone"))
    };
    let (index, name, size) = (index as u64, file.name.clone(), file.blob.bytes());
    send(fetch_response::Part::File(ResultFile { index, name, size, offset })).await?;
    let mut to_skip = offset;
    for &block in &file.blob.0 {
        let skipped = to_skip.min(block.bytes.into());
        to_skip -= skipped;
        if skipped < block.bytes.into() {
            let space = space.clone();
            let bytes = on_disk(move || space.read(block)).await?;
            for chunk in chunks(bytes.slice(skipped as usize..)) {
                send(fetch_response::Part::Data(chunk)).await?;
            }
        }
    }
    Ok(())
}
