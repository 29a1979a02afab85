//! The limits on a job that both the client and the server apply.

pub use skerry_api::job_file::MAX_BYTES as JOB_FILE_BYTES;

/// Of all a job's inputs together.
pub const INPUT_BYTES: u64 = 1_000_000_000_000;
