//! Skerry's worker daemon.
