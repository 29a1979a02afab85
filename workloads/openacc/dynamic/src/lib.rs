//! The dynamic checks: the instrumenter, the run-time that it calls, and what a run reports.
//!
//! The run-time is C, in `runtime/`. It takes the place of gcc's thread sanitizer, so every load
//! and store reaches it, and keeps a device with its own memory, queues and parallel loops.

mod events;
mod instrument;
mod lines;
mod rules;
mod runtime;

pub use events::{Run, Totals, read_events};
pub use instrument::{Instrumented, instrument};
pub use rules::rules;
pub use runtime::{COMPILE_FLAGS, Runtime};
