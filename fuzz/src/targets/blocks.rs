//! What a faulty worker might send: a unit's note or blob, rightly hashed, with other bytes in it.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use skerry_api::{Blob, Blocks, Failure, UnitOutput, Workload, decode, encode};

use super::jobs::{knotted_job, small_jobs};
use crate::input::{choice, with_choice};
use crate::runner::{self, Layer};
use crate::{Target, frames};

pub const BLOCKS: Target =
    Target { name: "blocks", run: |bytes| run(&PIECES, bytes), seeds: || seeds(&PIECES) };

/// The same for a minimise job whose islands have a set-cover search under way.
pub const ISLANDS: Target =
    Target { name: "islands", run: |bytes| run(&KNOTTED, bytes), seeds: || seeds(&KNOTTED) };

/// A part of the first output of a stage, in a job that has run.
struct Piece {
    workload: &'static dyn Workload,
    state: Vec<u8>,
    outputs: Vec<UnitOutput>,
    /// The blob that it lies in, or else it lies in the note.
    blob: Option<usize>,
    part: Part,
}

/// Bytes, and what lies around them, from the outside in.
struct Part {
    bytes: Vec<u8>,
    wrappers: Vec<Wrapper>,
}

#[derive(Clone)]
enum Wrapper {
    /// They are one of these frames.
    Frames(Vec<Vec<u8>>, usize),
    /// They are the blob that a stretch of these bytes names.
    Name(Vec<u8>, Range<usize>),
}

static STORED: LazyLock<Layer> = LazyLock::new(Layer::default);
static PIECES: LazyLock<Vec<Piece>> = LazyLock::new(|| pieces(small_jobs()));
static KNOTTED: LazyLock<Vec<Piece>> = LazyLock::new(|| pieces([knotted_job()]));

fn pieces(jobs: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<Piece> {
    let (blocks, mut pieces): (&dyn Blocks, _) = (&*STORED, Vec::new());
    for (job_text, input) in jobs {
        let (workload, step) = runner::start(&job_text, &input, blocks).unwrap();
        let record = |state: &[u8], outputs: &[UnitOutput]| {
            let blobs = outputs[0].blobs.iter().enumerate().flat_map(|(at, blob)| {
                parts(blob, &[], blocks).into_iter().map(move |part| (Some(at), part))
            });
            let in_note = within(&outputs[0].note, Vec::new(), blocks);
            for (blob, part) in in_note.into_iter().map(|part| (None, part)).chain(blobs) {
                let (state, outputs) = (state.to_vec(), outputs.to_vec());
                pieces.push(Piece { workload, state, outputs, blob, part });
            }
        };
        runner::finish(workload, step, blocks, record).unwrap();
    }
    // The large ones are finished pages, which nothing decodes, and what `index` covers.
    pieces.retain(|piece| (1..16 << 10).contains(&piece.part.bytes.len()));
    // A regression names its piece by its place, so this order must stay.
    pieces.sort_by_key(|Piece { blob, part, .. }| {
        (blob.is_none() && !part.wrappers.is_empty(), part.wrappers.len() > 1)
    });
    assert!(pieces.len() <= 256, "one byte chooses the piece");
    pieces
}

/// A blob's bytes, or else its frames and the parts of the blobs that those name.
fn parts(blob: &Blob, around: &[Wrapper], blocks: &dyn Blocks) -> Vec<Part> {
    let bytes = blocks.get_blob(blob).unwrap();
    let Some(frames) = frames::open(&bytes) else {
        return vec![Part { bytes, wrappers: around.to_vec() }];
    };
    let in_frame = |(at, bytes): (usize, &Vec<u8>)| {
        within(bytes, [around, &[Wrapper::Frames(frames.clone(), at)]].concat(), blocks)
    };
    frames.iter().enumerate().flat_map(in_frame).collect()
}

/// The parts of the blobs that some bytes name, and then those bytes.
fn within(bytes: &[u8], wrappers: Vec<Wrapper>, blocks: &dyn Blocks) -> Vec<Part> {
    let mut all = Vec::new();
    for (blob, name) in named(bytes, blocks) {
        let around = [&wrappers[..], &[Wrapper::Name(bytes.to_vec(), name)]].concat();
        all.extend(parts(&blob, &around, blocks));
    }
    all.push(Part { bytes: bytes.to_vec(), wrappers });
    all
}

/// The stored blobs of one block that the bytes name, and where they do.
fn named(bytes: &[u8], blocks: &dyn Blocks) -> Vec<(Blob, Range<usize>)> {
    // A name starts with its count of blocks.
    let starts = (0..bytes.len()).filter(|&at| bytes[at] == 1);
    let stored = |at: usize| {
        let blob: Blob = decode(&bytes[at..]).ok()?;
        let name = at..at + encode(&blob).ok()?.len();
        blocks.get_blob(&blob).is_ok().then_some((blob, name))
    };
    starts.filter_map(stored).collect()
}

fn seeds(pieces: &[Piece]) -> Vec<Vec<u8>> {
    pieces.iter().enumerate().map(|(at, piece)| with_choice(at, &piece.part.bytes)).collect()
}

fn run(pieces: &[Piece], bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    go_on(&pieces[choice % pieces.len()], bytes, &Layer::over(&STORED)).is_ok()
}

fn go_on(piece: &Piece, bytes: &[u8], blocks: &dyn Blocks) -> Result<(), Failure> {
    let (mut outputs, mut bytes) = (piece.outputs.clone(), bytes.to_vec());
    for wrapper in piece.part.wrappers.iter().rev() {
        bytes = match wrapper {
            Wrapper::Frames(frames, at) => frames::seal(frames, *at, &bytes),
            Wrapper::Name(outer, name) => {
                let new_name = encode(&blocks.put_blob(&bytes)?)?;
                [&outer[..name.start], &new_name, &outer[name.end..]].concat()
            }
        };
    }
    match piece.blob {
        Some(blob) => outputs[0].blobs[blob] = blocks.put_blob(&bytes)?,
        None => outputs[0].note = bytes,
    }
    let step = piece.workload.advance(&piece.state, outputs, Duration::ZERO, blocks)?;
    runner::finish(piece.workload, step, blocks, |_, _| {})
}
