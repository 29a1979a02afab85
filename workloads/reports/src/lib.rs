//! Readers for bug-tracker exports.
