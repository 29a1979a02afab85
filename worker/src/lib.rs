//! The worker daemon: it dials a coordinator, runs the tasks that it is given, and caches blocks.

mod cache;
mod cancel;
mod check;
mod courier;
mod cpu;
mod crew;
mod daemon;
mod departure;
mod devices;
mod disk_cache;
mod exec;
mod gpu;
mod inheritance;
mod ledger;
mod memos;
mod options;
mod reports;
mod runner;
mod session;
mod shift;
mod streak;
#[cfg(test)]
mod tests;
mod transfer;

pub use check::{CheckFailure, check};
pub use cpu::Cpu;
pub use daemon::{Worker, WorkerError};
pub use departure::Leaving;
pub use devices::Devices;
pub use disk_cache::DiskCache;
pub use exec::ExecOptions;
pub use gpu::Gpu;
pub use options::{DeviceChoice, DeviceError, DeviceOptions, Hardware};
use skerry_process::{console, machine};
use skerry_proto::Backoff;
