//! The worker daemon: it dials a coordinator, runs the tasks that it is given, and caches blocks.

mod cache;
pub mod console;
mod cpu;
mod daemon;
pub mod machine;
mod runner;
mod session;
mod transfer;

pub use cpu::{Cpu, DeviceError, DeviceOptions};
pub use daemon::{Worker, WorkerError};
