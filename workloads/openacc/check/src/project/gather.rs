//! Reports on a run that has just ended, and on the project as it now stands.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::records::{Record, Stamp, content_of, process_of, remove_with_history};
use super::{MARK, Project, RUNS};
use crate::names::Names;
use crate::run::events_in;
use crate::{CheckError, FileReport, Report, RunReport, unchecked};

/// The outputs that exist only once something has run.
const OF_RUNS: [&str; 3] = ["dynamic.txt", "dynamic.json", "history.log"];

impl Project {
    /// The findings of the process that wrote `events`, which waits for them. The second result
    /// says whether they were kept too.
    pub fn report_run(&self, events: &Path) -> (Report, Result<(), CheckError>) {
        let process = process_of(events).map(|(_, pid)| Process::of(pid)).unwrap_or_default();
        let run =
            read_run(events, process.program, process.arguments, "was stopped before its end");
        // A run whose binaries are unknown stays as it is, and goes with its program's next link.
        let kept = match process.binaries.is_empty() {
            true => Ok(()),
            false => self.record_run(&run, process.binaries).map(|()| remove_with_history(events)),
        };
        (
            Report::new(Path::new("/"), Vec::new(), vec![run], None),
            kept.and_then(|()| self.refresh()),
        )
    }

    /// The current findings, with files named from `here`. It writes the reports again too.
    pub fn collect(&self, here: &Path) -> Result<Report, CheckError> {
        let _turn = self.wait_for_turn()?;
        let report = self.gather(&Names::new(here, []))?;
        match report.files.is_empty() {
            true => Err(CheckError::NothingBuilt(self.folder.clone())),
            false => Ok(report),
        }
    }

    /// Writes the reports again, unless another process is waiting to. That one has yet to read
    /// the records, so it takes in this one's too, and a parallel build does not queue up here.
    pub(super) fn refresh(&self) -> Result<(), CheckError> {
        let mark = self.folder.join(MARK);
        let next_in_line = File::open(&mark).map_err(CheckError::reading(&mark))?;
        if matches!(next_in_line.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(());
        }
        let _turn = self.wait_for_turn()?;
        drop(next_in_line);
        self.gather(&Names::default()).map(drop)
    }

    /// Nothing else gathers until this is dropped.
    fn wait_for_turn(&self) -> Result<File, CheckError> {
        let folder = File::open(&self.folder).map_err(CheckError::reading(&self.folder))?;
        // Some network file systems have no locks, which is no reason to refuse them.
        let _ = folder.lock();
        Ok(folder)
    }

    fn gather(&self, names: &Names) -> Result<Report, CheckError> {
        let (mut files, mut runs) = self.current()?;
        for events in events_in(&self.folder.join(RUNS)) {
            if process_of(&events)
                .is_some_and(|(_, pid)| !Path::new(&format!("/proc/{pid}")).exists())
            {
                runs.push(read_run(&events, None, Vec::new(), "was killed"));
            }
        }
        for file in &mut files {
            names.apply(&mut file.findings);
            file.name = names.of(&file.name);
            file.own_files = file.own_files.iter().map(|name| names.of(name)).collect();
            file.regions.iter_mut().for_each(|it| it.place.file = names.of(&it.place.file));
        }
        runs.iter_mut().for_each(|run| names.apply(&mut run.findings));
        files.sort_by(|one, other| one.name.cmp(&other.name));
        runs.sort_by_cached_key(RunReport::command);

        let mut report = Report::new(names.folder(), files, runs, None);
        report.unmade_runs = report.files.iter().any(|file| file.checked && !file.built);
        let outputs = report.outputs();
        for name in OF_RUNS.iter().filter(|&name| outputs.iter().all(|(made, _)| made != name)) {
            let _ = fs::remove_file(self.folder.join(name));
        }
        outputs.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        Ok(report)
    }

    /// The records that still hold. The rest are removed.
    fn current(&self) -> Result<(Vec<FileReport>, Vec<RunReport>), CheckError> {
        let (mut files, mut runs, mut gone) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (path, record) in self.records() {
            match record {
                Some(Record::Run { mut report, binaries }) if binaries.iter().all(Stamp::holds) => {
                    report.history = fs::read(path.with_extension("history")).unwrap_or_default();
                    runs.push(report);
                }
                Some(Record::Run { .. }) => remove_with_history(&path),
                Some(Record::File { report, content, output }) => match content_of(&report) {
                    Some(now) if Some(&now) == content.as_ref() => files.push(report),
                    // Make removes the sources that it generated on the way.
                    None if content.is_some() && Path::new(&output).exists() => files.push(report),
                    Some(_) if Path::new(&output).exists() => {
                        let mut changed = FileReport::new(report.name);
                        changed
                            .refuse("it has changed since it was built; build the project again");
                        files.push(changed);
                    }
                    _ => {
                        gone.insert(report.name);
                        remove_with_history(&path);
                    }
                },
                None => return Err(CheckError::StaleRecord(path)),
            }
        }
        for name in gone.iter().filter(|&name| files.iter().all(|file| file.name != *name)) {
            let _ = fs::remove_file(self.instrumented(name));
        }
        Ok((files, runs))
    }
}

fn read_run(events: &Path, path: Option<String>, arguments: Vec<String>, cut: &str) -> RunReport {
    let name = process_of(events).map_or("program", |(name, _)| name);
    let place = unchecked::first_line(&path.unwrap_or_else(|| events.display().to_string()));
    let mut run = RunReport::new(name.to_owned(), arguments);
    run.absorb(events, &place);
    run.ending = if run.finished { "ran to its end" } else { cut }.to_owned();
    run.note_if_cut_short(&place, None);
    Names::default().apply(&mut run.findings);
    run
}

/// What the system says of a process that is still there.
#[derive(Default)]
struct Process {
    program: Option<String>,
    arguments: Vec<String>,
    /// The program and its shared libraries, since a new build of any makes the run stale.
    binaries: Vec<Stamp>,
}

impl Process {
    fn of(pid: u32) -> Self {
        let folder = PathBuf::from(format!("/proc/{pid}"));
        let read = |name| {
            String::from_utf8_lossy(&fs::read(folder.join(name)).unwrap_or_default()).into_owned()
        };
        let program = folder.join("exe").read_link().ok().map(|path| path.display().to_string());
        let maps = read("maps");
        let code =
            maps.lines().filter(|line| line.split(' ').nth(1).is_some_and(|it| it.contains('x')));
        let paths: BTreeSet<_> = code.filter_map(|line| Some(&line[line.find('/')?..])).collect();
        Self {
            program,
            arguments: read("cmdline").split_terminator('\0').skip(1).map(str::to_owned).collect(),
            binaries: paths.into_iter().filter_map(Stamp::of).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn of_those_who_wait_to_write_the_reports_one_does_it_for_all() {
        let folder = tempfile::tempdir().unwrap();
        let (project, (done, returned)) =
            (Project::create(folder.path()).unwrap(), mpsc::channel());
        let report = folder.path().join("static.txt");
        thread::scope(|scope| {
            let turn = project.wait_for_turn().unwrap();
            for _ in 0..3 {
                scope.spawn(|| done.send(project.refresh()));
            }
            for _ in 0..2 {
                returned.recv_timeout(Duration::from_secs(60)).unwrap().unwrap();
            }
            assert!(!report.exists());
            let mut late = FileReport::new(folder.path().join("late.c").display().to_string());
            fs::write(&late.name, "").unwrap();
            late.checked = true;
            project.record_file(&late, Path::new("late.o")).unwrap();
            drop(turn);
        });
        returned.recv().unwrap().unwrap();
        assert!(fs::read_to_string(report).unwrap().contains("late.c: 0 directives"));
    }
}
