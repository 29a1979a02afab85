//! Builds, runs and reports on OpenACC programs: one at a time with [`check`], or a whole build's
//! through a [`Project`]. Nothing here prints.

mod compiler;
mod database;
mod error;
mod file;
mod line;
mod link;
mod names;
mod plan;
mod program;
mod project;
mod reference;
mod report;
mod request;
mod run;
mod unchecked;

pub use compiler::error_in;
pub use database::Database;
pub use error::CheckError;
pub use line::Kind as FileKind;
pub use program::check;
pub use project::{Launched, Project, launch};
pub use reference::{explanation, reference, rules};
pub use report::{FileReport, Report, RunReport, Status};
pub use request::{Compilers, DatabaseChoice, Environment, ProgramLimits, Request, Run};
pub use skerry_openacc_findings as findings;
pub use skerry_openacc_rules::DEVICE_MEMORY;
