//! Pure computation on plain arrays: no I/O, no async.
//!
//! Parallel functions run on the current rayon pool, so the caller chooses the threads.

pub mod candidates;
pub mod cuda;
mod isa;
pub mod minimise;
pub mod models;
mod simd;
pub mod similarity;
mod tiled;
pub mod vectors;

pub use isa::{Isa, IsaError};
