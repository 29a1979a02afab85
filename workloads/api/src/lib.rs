//! The contract between a kind of job and the runner.
//!
//! A job is a sequence of stages, and a stage is a number of pure units. The scheduler and the
//! worker daemon see only this crate; a workload sees no network, and opens no path unless it
//! runs submitted code.

mod blocks;
mod context;
pub mod duration;
mod encoding;
mod failure;
pub mod job_file;
mod picture;
pub mod size;
mod stage;
pub mod wording;
mod workload;
mod workloads;

pub use blocks::{
    BLOCK_BYTES, Blob, BlobReader, BlobWriter, BlockId, BlockRef, Blocks, MemoryBlocks,
};
pub use context::{Context, Device, ExecLimits, Memo};
pub use encoding::{damaged, decode, decode_versioned, encode};
pub use failure::Failure;
pub use picture::{Front, Pairs, Picture};
pub use stage::{Finished, GpuUse, Needs, Stage, Step, TallyLimit, UnitOutput};
pub use workload::{Estimate, INCLUDED_KEY, JobPaths, NamedBlob, Plan, Submission, Workload};
pub use workloads::{Workloads, contain_panic};
