//! The coordinator: durable state, gRPC services, and the command line that uses them.

mod access;
pub mod cli;
mod client;
mod dashboard;
mod disk;
mod embedded;
mod hub;
mod ids;
mod limits;
mod names;
mod service;
mod store;
#[cfg(test)]
mod tests;
mod units;

// For the fuzz targets.
pub use client::decode_text;
pub use service::offered_token;
pub use store::{Row, manifest_format};
