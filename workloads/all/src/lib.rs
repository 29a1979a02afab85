//! The one list of workloads, which both binaries use.

use skerry_api::Workloads;

/// Every kind of job.
pub const ALL: Workloads = Workloads(&[&skerry_similarity::Similarity]);
