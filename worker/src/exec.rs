//! The flags that let a worker run submitted code.

use std::time::Duration;

use skerry_api::{ExecLimits, Workloads, duration, size};

use crate::machine;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Submitted code")]
pub struct ExecOptions {
    /// Build and run the programs that jobs submit, as this user
    #[arg(long)]
    allow_exec: bool,
    /// The longest that a program runs, whatever its job asks
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "1h")]
    #[arg(requires = "allow_exec")]
    exec_time: Duration,
    /// The most memory for a program, whatever its job asks [default: all of the worker's]
    #[arg(long, value_name = "SIZE", value_parser = size::parse, requires = "allow_exec")]
    exec_memory: Option<u64>,
}

impl ExecOptions {
    /// `None` unless code may run. Warns of each tool that is then needed and missing.
    pub fn limits(&self, workloads: Workloads) -> Option<ExecLimits> {
        if !self.allow_exec {
            return None;
        }
        let missing = workloads.0.iter().filter_map(|workload| workload.missing_tool());
        missing.for_each(|sentence| tracing::warn!("{sentence}"));
        let all = || Some(machine::memory_bytes()).filter(|&known| known > 0).unwrap_or(u64::MAX);
        Some(ExecLimits {
            time: self.exec_time,
            memory_bytes: self.exec_memory.unwrap_or_else(all),
        })
    }
}
