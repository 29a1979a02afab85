//! The coordinator: scheduler, block store, gRPC services, and the command line that uses them.

pub mod cli;
pub mod client;
mod disk;
pub mod embedded;
pub mod hub;
mod ids;
mod names;
mod scheduler;
pub mod service;
pub mod store;
mod units;
