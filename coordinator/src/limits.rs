//! The limits on a job that both the client and the server apply.

pub use skerry_api::job_file::MAX_BYTES as JOB_FILE_BYTES;

/// Of all a job's inputs together.
pub const INPUT_BYTES: u64 = 1_000_000_000_000;

/// Why inputs past [`INPUT_BYTES`] are refused, and what to do.
pub fn inputs_too_large() -> String {
    format!("a job's inputs may take {}. Compress them.", crate::units::size(INPUT_BYTES))
}
