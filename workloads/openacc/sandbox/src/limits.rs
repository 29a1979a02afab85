//! What a program may use.

use std::time::Duration;

use rustix::process::{Resource, getrlimit};

/// What a program may use. `u64::MAX` sets no limit, and none is raised above the caller's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// By the clock.
    pub time: Duration,
    /// The address space of each process.
    pub memory_bytes: u64,
    /// Standard output and standard error together.
    pub output_bytes: u64,
    /// The size of each file that it writes.
    pub file_bytes: u64,
}

impl Limits {
    /// The shell commands that impose those which the kernel enforces.
    pub(crate) fn script(&self) -> String {
        // More than the clock allows, so it ends only a process that has got away from its watcher.
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        let cpu_seconds = self.time.as_secs().saturating_add(2).saturating_mul(cores);
        let mut script = String::from("ulimit -c 0");
        for (option, resource, wanted, unit) in [
            ('v', Resource::As, self.memory_bytes, 1024),
            ('f', Resource::Fsize, self.file_bytes, 512),
            ('t', Resource::Cpu, cpu_seconds, 1),
        ] {
            // The kernel takes some of these as signed, and counts time in nanoseconds.
            let most = if resource == Resource::Cpu { u32::MAX.into() } else { i64::MAX as u64 };
            if wanted < getrlimit(resource).current.unwrap_or(most) {
                script += &format!(" && ulimit -{option} {}", wanted / unit);
            }
        }
        script
    }
}
