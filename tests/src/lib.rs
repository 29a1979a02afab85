//! End-to-end tests on the real binaries.

pub mod data;
