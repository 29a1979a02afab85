//! The one list of workloads.
