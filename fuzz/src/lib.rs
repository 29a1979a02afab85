//! A function for each parser and decoder, which libFuzzer and the ordinary tests both call.

mod frames;
mod input;
mod runner;
mod seeds;
mod targets;

pub use targets::TARGETS;

/// One kind of input.
pub struct Target {
    pub name: &'static str,
    /// Gives the bytes to Skerry, and says whether it took them. It panics if Skerry does, or if the
    /// result breaks a promise.
    pub run: fn(&[u8]) -> bool,
    /// Inputs that Skerry takes.
    pub seeds: fn() -> Vec<Vec<u8>>,
}
