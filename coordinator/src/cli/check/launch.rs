//! `coordinator launch`, and the command by which the programs that it links report.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skerry_process::console;
use skerry_workloads::openacc_check::{self as openacc, Project, Report, Status, findings};

use super::{Error, has_colour, verdict};

/// The name of the hidden command.
pub const REPORT_RUN: &str = "report-run";

#[derive(clap::Args)]
pub struct Options {
    /// The folder for the results [default: SKERRY_CHECK_OUTPUT, or skerry-check at the top of the
    /// CMake build tree or else in this folder]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// gcc or g++, and its arguments
    #[arg(
        value_name = "COMPILER",
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    command: Vec<String>,
}

pub fn launch(options: &Options) -> Result<(), Error> {
    let Some((compiler, arguments)) = options.command.split_first() else { return Ok(()) };
    let variable = std::env::var_os("SKERRY_CHECK_OUTPUT").filter(|value| !value.is_empty());
    let folder = options.output.clone().or(variable.map(PathBuf::from));
    let reporter = [std::env::current_exe()?, REPORT_RUN.into()];
    let here = std::env::current_dir()?;
    let launched = openacc::launch(&here, folder.as_deref(), &reporter, compiler, arguments)?;
    match launched.status {
        0 => show(&launched.report),
        _ => tell(&findings::printable(&launched.complaint)),
    }
    verdict(launched.status)
}

/// Exits with 1, which fails the program too, if its run had errors.
pub fn report_run(folder: &Path, events: &Path) -> Result<(), Error> {
    let (report, kept) = Project::open(folder)?.report_run(events);
    show(&report);
    if let Err(error) = kept {
        console::note(format_args!("warning: this run is missing from the reports: {error}"));
    }
    verdict(u8::from(report.status() == Status::Errors))
}

/// Standard output is the compiler's or the program's.
fn show(report: &Report) {
    tell(&report.text(has_colour(&io::stderr())));
}

fn tell(text: &str) {
    // In one write, so that a parallel build does not mix two files' findings.
    let _ = io::stderr().write_all(text.as_bytes());
}
