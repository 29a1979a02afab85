//! `coordinator check`: checks one OpenACC program, or reports on a project.

pub mod launch;
mod options;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use skerry_process::{console, signals};
use skerry_workloads::openacc_check::{self as openacc, Project, Report, Request, findings};

pub use self::options::Options;
use super::Error;
use crate::client::{ClientError, OutputFolder, Staging};
use crate::names::{SUMMARY, SUMMARY_FILES_KEY, SUMMARY_VERSION, SUMMARY_VERSION_KEY};

/// How much of a failed program's output is shown.
const TAIL_LINES: usize = 10;
const TAIL_BYTES: usize = 2000;

pub async fn check(options: Options) -> Result<(), Error> {
    if let Some(name) = &options.explain {
        return explain(name);
    }
    let here = std::env::current_dir()?;
    let output = options.output.as_deref().map(OutputFolder::check).transpose()?;
    let report = match &options.collect {
        Some(folder) => Project::open(folder)?.collect(&here)?,
        None => {
            let request = options.request(here);
            let replaced =
                |file: &&String| output.as_ref().is_some_and(|it| it.would_replace(file.as_ref()));
            if let Some(file) = request.files.iter().find(replaced) {
                return Err(Error::WouldReplace(file.clone()));
            }
            until_stopped(request).await?
        }
    };
    show_failed_runs(&report);
    if options.json || options.sarif {
        print(&(if options.json { report.json() } else { report.sarif() } + "\n"))?;
        report.remarks.iter().for_each(|remark| console::note(format_args!("note: {remark}")));
        console::note(report.summary());
    } else {
        print(&format!("{}{}\n", report.text(has_colour(&io::stdout())), report.summary()))?;
    }
    if let Some(output) = output {
        write(&report, output.path())?;
        console::note(format_args!("The reports are in {}.", output.path().display()));
    }
    verdict(report.status().code())
}

fn verdict(status: u8) -> Result<(), Error> {
    if status == 0 { Ok(()) } else { Err(Error::Told { status }) }
}

fn explain(name: &str) -> Result<(), Error> {
    let rules = openacc::rules();
    match rules.iter().find(|rule| rule.name == name) {
        Some(rule) => Ok(print(&openacc::explanation(rule))?),
        None => {
            let nearest = findings::nearest_rule(name, &rules).unwrap_or_default();
            Err(Error::UnknownRule { name: name.to_owned(), nearest })
        }
    }
}

/// On Ctrl-C or SIGTERM this waits until the program is killed and its build removed.
async fn until_stopped(request: Request) -> Result<Report, Error> {
    if !request.runs.is_empty() && !request.files.is_empty() && io::stderr().is_terminal() {
        let seconds = request.timeout.as_secs_f64();
        console::note(format_args!("Building the program, and running it for up to {seconds} s."));
    }
    let (stop, cancel) = (signals::stop_signal()?, Arc::new(AtomicBool::new(false)));
    let flag = Arc::clone(&cancel);
    let mut task = tokio::task::spawn_blocking(move || openacc::check(&request, &flag));
    tokio::select! {
        outcome = &mut task => Ok(outcome.map_err(io::Error::other)??),
        signal = stop => {
            cancel.store(true, Ordering::Relaxed);
            let _ = task.await;
            Err(Error::Interrupted { signal })
        }
    }
}

fn show_failed_runs(report: &Report) {
    for run in report.runs.iter().filter(|run| run.exit != Some(0)) {
        for (stream, bytes) in [("output", &run.stdout), ("error", &run.stderr)] {
            let end = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
            let lines: Vec<_> = end.lines().collect();
            let tail =
                lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n").replace('\t', " ");
            if !tail.trim().is_empty() {
                console::note(format_args!(
                    "The standard {stream} of `{}` ends:\n{tail}",
                    run.command()
                ));
            }
        }
    }
}

fn write(report: &Report, folder: &Path) -> Result<(), Error> {
    let mut outputs = report.outputs();
    let summary = serde_json::json!({
        SUMMARY_VERSION_KEY: SUMMARY_VERSION,
        "kind": "check",
        "status": report.status().code(),
        "summary": report.summary(),
        SUMMARY_FILES_KEY: Vec::from_iter(outputs.iter().map(|(name, _)| name)),
    });
    outputs.push((SUMMARY.to_owned(), format!("{summary:#}\n").into_bytes()));
    let mut staging = Staging::begin(folder)?;
    for (name, bytes) in &outputs {
        staging.create(name)?.write_all(bytes).map_err(ClientError::writing(&folder.join(name)))?;
    }
    for (old, new) in staging.commit()? {
        let (old, new) = (old.display(), new.display());
        console::note(format_args!("warning: {old} was in the way, and is now {new}."));
    }
    Ok(())
}

fn has_colour(stream: &impl IsTerminal) -> bool {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    stream.is_terminal() && set("NO_COLOR").is_none() && set("TERM").is_none_or(|it| it != "dumb")
}

/// For text that is printable already. A reader that has gone away is not an error.
fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
