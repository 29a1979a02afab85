//! The one list of workloads, which both binaries use.

use skerry_api::Workloads;
/// What `coordinator check` and `coordinator launch` do.
pub use skerry_openacc_check as openacc_check;
/// What `coordinator select` does with the results of a minimise job.
pub use skerry_selection as selection;
/// What `coordinator query` and `coordinator digest` do with the results of a triage job.
pub use skerry_triage as triage;

/// Every kind of job.
pub const ALL: Workloads = Workloads(&[
    &skerry_similarity::Similarity,
    &skerry_triage::Triage,
    &skerry_minimise::Minimise,
    &skerry_openacc::OpenAcc,
]);
