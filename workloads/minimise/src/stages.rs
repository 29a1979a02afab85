//! Each stage's units, and the memory and disk that it needs.

use skerry_api::{BLOCK_BYTES, GpuUse, Needs, Stage};
use skerry_kernels::minimise::long_row_bytes;

use crate::job::{Evaluation, Search};
use crate::read::{Inputs, Prepared, Size};
use crate::search::Archipelago;

/// Room for the buffers of any one stage.
const BUFFER_BYTES: u64 = 8 * BLOCK_BYTES as u64;
/// How much larger than its encoding a list of tests or goals is in memory, at most.
const DECODED: u64 = 4;
/// A worker runs one island on each thread, and few have more threads than this.
const ISLANDS_AT_ONCE: u64 = 64;

fn stage(name: &str, costs: Vec<u64>, cost_unit: &str, needs: Needs) -> Stage {
    let remedy = "Lower search.max_front, search.islands or search.population.".to_owned();
    let (name, cost_unit, needs) = (name.into(), cost_unit.into(), Needs { remedy, ..needs });
    Stage { name, costs, cost_unit, needs, ..Stage::default() }
}

/// What reading needs is not known until it is done, since an input may be compressed.
pub fn read(inputs: &Inputs) -> Stage {
    stage("read", vec![inputs.bytes()], "bytes", Needs::default())
}

/// One epoch, with so many expected after it.
pub fn search(
    prepared: &Prepared,
    search: &Search,
    from: &Archipelago,
    epochs_after: u64,
) -> Stage {
    let settings = &search.settings;
    let islands = u64::from(settings.islands);
    // Parents and children, a bit for each test.
    let population = 2 * settings.population as u64 * prepared.reduced_size.tests.div_ceil(8);
    let states: u64 = from.islands.iter().map(|island| island.bytes).sum();
    let running = islands.min(ISLANDS_AT_ONCE) * long_row_bytes(prepared.reduced_size.entries);
    let memory_bytes = problem_bytes(prepared.reduced_size)
        + running
        + islands * population
        + 2 * DECODED * states;
    let store_bytes = 2 * from.islands.iter().map(|island| island.stored_bytes()).sum::<u64>();
    let needs = Needs { memory_bytes, store_bytes, ..Needs::default() };
    let gpu = GpuUse { memory_bytes, batch_units: 1 };
    Stage {
        gpu: (search.evaluation == Evaluation::Fast).then_some(gpu),
        single_threaded: true,
        cost_to_come: Some(epochs_after.saturating_mul(islands)),
        ..stage("search", vec![1; islands as usize], "island epochs", needs)
    }
}

/// Merging archives that take so many bytes.
pub fn merge(bytes: u64) -> Stage {
    let needs = Needs { memory_bytes: BUFFER_BYTES + DECODED * bytes, ..Needs::default() };
    stage("merge", vec![bytes], "bytes", needs)
}

/// The files' size is not known until the front is expanded.
pub fn write(prepared: &Prepared, from: &Archipelago) -> Stage {
    let front = from.progress.as_ref().map_or(0, |progress| progress.bytes);
    let memory_bytes = problem_bytes(prepared.original_size) + 3 * DECODED * front;
    let needs = Needs { memory_bytes, ..Needs::default() };
    stage("write", vec![prepared.original_size.tests], "tests", needs)
}

/// A problem, its transpose, and the working copies that are made of them.
pub fn problem_bytes(Size { tests, goals, entries }: Size) -> u64 {
    BUFFER_BYTES + 32 * entries + 200 * tests + 100 * goals
}
