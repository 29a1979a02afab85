//! What both programs need of the system around them: the terminal, signals, the machine, and the
//! flags and commands that they have in common.

mod access;
pub mod console;
pub mod machine;
mod self_help;
pub mod signals;

pub use access::AccessOption;
pub use self_help::SelfHelp;
