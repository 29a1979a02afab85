//! The parts of the benchmarks that need Skerry's own crates, and a generator of trackers.

pub mod fit;
pub mod generator;
pub mod gpu;
pub mod profile;
pub mod random;
pub mod searches;
pub mod spaces;
pub mod timing;
pub mod tracker;
pub mod verify;

/// A result whose error is a message for the user.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
