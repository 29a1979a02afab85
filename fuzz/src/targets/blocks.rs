//! What a faulty worker might send: a unit's note or blob, rightly hashed, with other bytes in it.

use std::sync::LazyLock;
use std::time::Duration;

use skerry_api::{Blocks, Failure, UnitOutput, Workload};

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
    place: Place,
    bytes: Vec<u8>,
}

enum Place {
    Note,
    Blob(usize),
    Frame { blob: usize, frames: Vec<Vec<u8>>, frame: usize },
}

static STORED: LazyLock<Layer> = LazyLock::new(Layer::default);
static PIECES: LazyLock<Vec<Piece>> = LazyLock::new(|| {
    let (blocks, mut pieces): (&dyn Blocks, _) = (&*STORED, Vec::new());
    for (job_text, input) in small_jobs() {
        let (workload, step) = runner::start(&job_text, &input, blocks).unwrap();
        let record = |state: &[u8], outputs: &[UnitOutput]| {
            for (place, bytes) in parts(&outputs[0], blocks) {
                let (state, outputs) = (state.to_vec(), outputs.to_vec());
                pieces.push(Piece { workload, state, outputs, place, bytes });
            }
        };
        runner::finish(workload, step, blocks, record).unwrap();
    }
    assert!(pieces.len() <= 256, "one byte chooses the piece");
    pieces
});

fn parts(output: &UnitOutput, blocks: &dyn Blocks) -> Vec<(Place, Vec<u8>)> {
    let mut parts = vec![(Place::Note, output.note.clone())];
    for (blob, stored) in output.blobs.iter().enumerate() {
        let bytes = blocks.get_blob(stored).unwrap();
        match frames::open(&bytes) {
            Some(frames) => parts.extend(frames.iter().enumerate().map(|(frame, bytes)| {
                (Place::Frame { blob, frames: frames.clone(), frame }, bytes.clone())
            })),
            None => parts.push((Place::Blob(blob), bytes)),
        }
    }
    // The large ones are finished pages, which nothing decodes.
    parts.retain(|(_, bytes)| (1..16 << 10).contains(&bytes.len()));
    parts
}

fn seeds() -> Vec<Vec<u8>> {
    PIECES.iter().enumerate().map(|(at, piece)| with_choice(at, &piece.bytes)).collect()
}

fn run(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    go_on(&PIECES[choice % PIECES.len()], bytes, &Layer::over(&STORED)).is_ok()
}

fn go_on(piece: &Piece, bytes: &[u8], blocks: &dyn Blocks) -> Result<(), Failure> {
    let mut outputs = piece.outputs.clone();
    match &piece.place {
        Place::Note => outputs[0].note = bytes.to_vec(),
        Place::Blob(blob) => outputs[0].blobs[*blob] = blocks.put_blob(bytes)?,
        Place::Frame { blob, frames, frame } => {
            outputs[0].blobs[*blob] = blocks.put_blob(&frames::seal(frames, *frame, bytes))?;
        }
    }
    let step = piece.workload.advance(&piece.state, outputs, Duration::ZERO, blocks)?;
    runner::finish(piece.workload, step, blocks, |_, _| {})
}
