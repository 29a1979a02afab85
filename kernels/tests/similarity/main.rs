//! Every fast path against the reference, and the reference against the measures' definitions.

mod candidates;
mod cuda;
mod definitions;
mod fast_paths;
mod guests;
mod limits;
mod support;
mod vectors;
