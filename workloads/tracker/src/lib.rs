//! What the jobs on bug reports share: their common keys, reading a tracker into time order,
//! storing its columns, and scoring it on whichever device a task has.

mod account;
mod cell;
mod columns;
pub mod embeddings;
mod filter;
mod keys;
mod read;
pub mod score;
pub mod topics;

use std::time::Instant;

use skerry_api::Failure;

pub use account::{Account, Counts};
pub use cell::push_cell;
pub use columns::{
    StoredTexts, Texts, get_numbers, get_vectors, lengths, offsets, put_numbers, put_vectors,
};
pub use filter::{Filter, WrittenFilter};
pub use keys::{BadKey, Inputs, Reading, add_embeddings, bad, paths};
pub use read::{Reports, ids_fit, read};
pub use skerry_api::damaged;

/// What a piece of a plan gives, and its seconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<(T, f64), Failure> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
