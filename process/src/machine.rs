//! Facts about the machine that this process runs on.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// The machine's memory, or this process's cgroup limit if that is lower. Zero if unknown.
pub fn memory_bytes() -> u64 {
    let Ok(mut system) = System::new() else { return 0 };
    system.refresh_memory();
    let pid = Pid::from_u32(std::process::id());
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    let limits = system.process(pid).and_then(|process| process.cgroup_limits());
    limits.map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory())
}
