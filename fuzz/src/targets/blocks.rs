//! What a faulty worker might send: a unit's note or blob, rightly hashed, with other bytes in it.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use skerry_api::{Blob, Blocks, Failure, UnitOutput, Workload, decode, encode};

use super::jobs::small_jobs;
use crate::input::{choice, with_choice};
use crate::runner::{self, Layer};
use crate::{Target, frames};

pub const BLOCKS: Target = Target { name: "blocks", run, seeds };

/// A part of the first output of a stage, in a job that has run.
struct Piece {
    workload: &'static dyn Workload,
    state: Vec<u8>,
    outputs: Vec<UnitOutput>,
    /// The blob that it lies in, or else it is the note.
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
static PIECES: LazyLock<Vec<Piece>> = LazyLock::new(|| {
    let (blocks, mut pieces): (&dyn Blocks, _) = (&*STORED, Vec::new());
    for (job_text, input) in small_jobs() {
        let (workload, step) = runner::start(&job_text, &input, blocks).unwrap();
        let record = |state: &[u8], outputs: &[UnitOutput]| {
            let note = Part { bytes: outputs[0].note.clone(), wrappers: Vec::new() };
            let blobs = outputs[0].blobs.iter().enumerate().flat_map(|(at, blob)| {
                parts(blob, &[], blocks).into_iter().map(move |part| (Some(at), part))
            });
            for (blob, part) in [(None, note)].into_iter().chain(blobs) {
                let (state, outputs) = (state.to_vec(), outputs.to_vec());
                pieces.push(Piece { workload, state, outputs, blob, part });
            }
        };
        runner::finish(workload, step, blocks, record).unwrap();
    }
    // The large ones are finished pages, which nothing decodes, and what `index` covers.
    pieces.retain(|piece| (1..16 << 10).contains(&piece.part.bytes.len()));
    // A regression names its piece by its place, so deeper ones come last.
    pieces.sort_by_key(|piece| piece.part.wrappers.len() > 1);
    assert!(pieces.len() <= 256, "one byte chooses the piece");
    pieces
});

/// A blob's bytes, or else its frames and the parts of the blobs that those name.
fn parts(blob: &Blob, around: &[Wrapper], blocks: &dyn Blocks) -> Vec<Part> {
    let bytes = blocks.get_blob(blob).unwrap();
    let Some(frames) = frames::open(&bytes) else {
        return vec![Part { bytes, wrappers: around.to_vec() }];
    };
    let mut all = Vec::new();
    for (at, bytes) in frames.iter().enumerate() {
        let wrappers = [around, &[Wrapper::Frames(frames.clone(), at)]].concat();
        for (blob, name) in named(bytes, blocks) {
            let around = [&wrappers[..], &[Wrapper::Name(bytes.clone(), name)]].concat();
            all.extend(parts(&blob, &around, blocks));
        }
        all.push(Part { bytes: bytes.clone(), wrappers });
    }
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

fn seeds() -> Vec<Vec<u8>> {
    PIECES.iter().enumerate().map(|(at, piece)| with_choice(at, &piece.part.bytes)).collect()
}

fn run(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    go_on(&PIECES[choice % PIECES.len()], bytes, &Layer::over(&STORED)).is_ok()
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
