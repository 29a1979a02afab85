//! Runs a program under limits on time, memory and output, and ends its process group afterwards.
//!
//! This holds a faulty program, not a hostile one: the program keeps the caller's user, files and
//! network.

mod command;
mod limits;
mod scratch;
mod undertaker;
mod watch;

use std::io;

pub use command::Command;
pub use limits::Limits;
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
pub use scratch::Scratch;
pub use watch::{End, Outcome, run};

/// Keeps this process's memory, environment and open files from the programs that it starts later,
/// unless they run as root. It then leaves no core dump either.
pub fn conceal_self() -> io::Result<()> {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
