//! Builds, runs and reports on one OpenACC program.
//!
//! `check(&Request, cancel: &AtomicBool) -> Result<Report, CheckError>` is the way in. Trouble with
//! the program is a finding; a `CheckError` is `Cancelled`, or trouble with the request or the
//! machine (`is_bad_input()` tells which). A `Report` needs nothing on disk, and has:
//!
//! - `findings: Findings`, whose `shown` and `silenced` are merged and sorted `Vec<Finding>`;
//! - `files: Vec<FileReport>`, and `runs: Vec<RunReport>` in the request's order (none if the
//!   program could not be built), each with `arguments`, `ending: String`, `exit: Option<i32>`,
//!   `finished: bool` and its own `findings`;
//! - `status() -> Status`: `Passed`, `Errors`, `NotChecked` or `CutShort`, with `code() -> u8`;
//! - `summary() -> String`, one line, and `text(colour: bool) -> String`;
//! - `outputs() -> Vec<(String, Vec<u8>)>`: the files of an output folder, by relative name.
//!
//! `rules() -> Vec<&'static Rule>` lists every rule. For many programs' findings together, the
//! findings crate has `json(&[Finding]) -> String` and `sarif(&Findings, &[&Rule]) -> String`.

mod request;

pub use request::{Compilers, DatabaseChoice, Environment, ProgramLimits, Request, Run};
