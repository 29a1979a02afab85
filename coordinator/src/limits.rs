//! The limits on a job that both the client and the server apply.

/// The longest job file. It travels in one message.
pub const JOB_FILE_BYTES: usize = 1 << 20;

/// Of all a job's inputs together.
pub const INPUT_BYTES: u64 = 1_000_000_000_000;
