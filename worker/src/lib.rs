//! The worker daemon: it dials a coordinator, runs the tasks that it is given, and caches blocks.

mod access;
mod backoff;
mod cache;
mod cancel;
mod check;
pub mod console;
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
pub mod machine;
mod memos;
mod options;
mod reports;
mod runner;
mod self_help;
mod session;
mod shift;
pub mod signals;
mod streak;
#[cfg(test)]
mod tests;
mod transfer;

pub use access::AccessOption;
pub use backoff::Backoff;
pub use check::{CheckFailure, check};
pub use cpu::Cpu;
pub use daemon::{Worker, WorkerError};
pub use departure::Leaving;
pub use devices::Devices;
pub use disk_cache::DiskCache;
pub use exec::ExecOptions;
pub use gpu::Gpu;
pub use options::{DeviceChoice, DeviceError, DeviceOptions, Hardware};
pub use self_help::SelfHelp;
pub use skerry_api::{duration, size};
