//! Runs an instrumented program, and reads what its processes recorded.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use skerry_openacc_dynamic::read_events;
use skerry_openacc_findings::{Finding, Place};
use skerry_openacc_sandbox::{self as sandbox, End, Limits};

use crate::compiler::Confinement;
use crate::names::Names;
use crate::{CheckError, Run, RunReport, unchecked};

/// How long the watchdog has to report, before the program is killed.
const GRACE: Duration = Duration::from_secs(10);
/// Of one run's history, the start is kept.
const HISTORY_BYTES: u64 = 16 << 20;

/// A built program. `main` is where findings on a whole run go.
pub struct Program<'a> {
    pub path: &'a Path,
    pub main: &'a Place,
    pub names: &'a Names,
    pub confinement: Confinement<'a>,
}

impl Program<'_> {
    /// `records` is a new folder for the run-time's files.
    pub fn run(&self, run: &Run, records: &Path) -> Result<RunReport, CheckError> {
        let Confinement { request, cancel } = self.confinement;
        fs::create_dir(records).map_err(CheckError::writing(records))?;
        let seconds = request.timeout.as_secs_f64().ceil().max(1.0);
        let mut command = self.confinement.command(self.path, &request.folder);
        command.args(&run.arguments);
        command.env("SKERRY_CHECK_TIMEOUT", seconds.to_string());
        command.env("SKERRY_CHECK_DEVICE_MEMORY", request.device_memory.to_string());
        command.env("SKERRY_CHECK_RUNS", records);
        if let Some(path) = run.stdin.as_ref().map(|path| request.folder.join(path)) {
            command.stdin(File::open(&path).map_err(CheckError::reading(&path))?);
        }
        let limits = Limits {
            time: request.timeout.saturating_add(GRACE),
            memory_bytes: request.limits.memory_bytes,
            output_bytes: request.limits.output_bytes,
            file_bytes: request.limits.file_bytes,
        };
        let name = self.path.file_name().unwrap_or_default().display().to_string();
        let outcome = sandbox::run(command, &limits, cancel)
            .map_err(|source| CheckError::Start { program: name.clone(), source })?;

        let mut report = RunReport::new(name, run.arguments.clone());
        let events = events_in(records);
        events.iter().for_each(|events| report.absorb(events, self.main));
        self.names.apply(&mut report.findings);
        report.finished &= !events.is_empty() && matches!(outcome.end, End::Exited(_));
        report.ending = match outcome.end {
            End::Cancelled => return Err(CheckError::Cancelled),
            End::Exited(status) if report.finished => {
                report.exit = Some(status);
                format!("exited with status {status}")
            }
            End::Exited(status) if events.is_empty() => {
                format!("ended with status {status} before the checker had started in it")
            }
            End::Exited(_) => "was stopped before its end".into(),
            End::Signalled(signal) => format!("was ended by signal {signal}"),
            End::TimedOut => format!("was killed after its {seconds} s"),
            End::TooMuchOutput => format!("printed over {} bytes", limits.output_bytes),
            End::FileTooLarge => "tried to write a file past the limit on its size".into(),
        };
        report.note_if_cut_short(self.main, remedy(outcome.end, &limits));
        (report.stdout, report.stderr) = (outcome.stdout, outcome.stderr);
        Ok(report)
    }
}

/// For a run that a limit has ended.
fn remedy(end: End, limits: &Limits) -> Option<String> {
    match end {
        End::TooMuchOutput => Some("have it print less, as with a smaller input".into()),
        End::FileTooLarge if limits.file_bytes == u64::MAX => {
            Some("raise `ulimit -f`, or give it a smaller input".into())
        }
        End::FileTooLarge => Some(format!(
            "a job's run may write files of {} MiB at most; give it a smaller input, or use \
             `coordinator check`, which sets no such limit",
            limits.file_bytes >> 20
        )),
        _ => None,
    }
}

/// The events files in a folder, one for each process.
pub fn events_in(folder: &Path) -> Vec<PathBuf> {
    files_in(folder, "events")
}

/// The files with this extension, in the order of their names.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let wanted =
        |path: &PathBuf| path.extension().is_some_and(|it| it == extension) && path.is_file();
    let mut paths: Vec<_> = paths.filter(wanted).collect();
    paths.sort();
    paths
}

impl RunReport {
    /// Takes in what one process recorded.
    pub(crate) fn absorb(&mut self, events: &Path, main: &Place) {
        match read_events(events) {
            Ok(run) => {
                self.findings.extend(run.findings);
                self.finished &= run.finished;
                self.totals.push(serde_json::json!(run.totals));
                self.totals_in_words.push(run.totals.to_string());
            }
            Err(error) => {
                self.finished = false;
                let cause = format!("its record cannot be read: {error}");
                self.findings.push(unchecked::not_run(main.clone(), &cause));
            }
        }
        let room = HISTORY_BYTES.saturating_sub(self.history.len() as u64);
        let path = Some(events.with_extension("history")).filter(|path| path.is_file());
        if let Some(Ok(file)) = path.map(File::open)
            && room > 0
            && file.take(room).read_to_end(&mut self.history).is_ok_and(|it| it as u64 == room)
        {
            self.history.extend(format!("\n(cut off at {} MiB)\n", HISTORY_BYTES >> 20).bytes());
        }
    }

    pub(crate) fn note_if_cut_short(&mut self, main: &Place, help: Option<String>) {
        if !self.finished {
            let cause = format!("`{}` {}", self.command(), self.ending);
            self.findings.push(Finding { help, ..unchecked::cut_short(main.clone(), &cause) });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use crate::{Request, Status, check};

    const WRITER: &str = "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>
        int main(void) {
            signal(SIGXFSZ, SIG_DFL);
            return ftruncate(fileno(fopen(\"large\", \"w\")), 3 << 20);
        }";

    #[test]
    fn a_file_past_its_limit_is_named_as_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.c"), WRITER).unwrap();
        let mut request = Request::new(folder.path().to_owned(), vec!["a.c".into()]);
        request.limits.file_bytes = 2 << 20;
        let report = check(&request, &AtomicBool::new(false)).unwrap();
        let text = report.text(false);
        assert_eq!(report.status(), Status::CutShort, "{text}");
        assert!(text.contains("`a` tried to write a file past the limit"), "{text}");
        assert!(text.contains("files of 2 MiB at most; give it a smaller input"), "{text}");
    }
}
