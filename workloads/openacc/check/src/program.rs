//! Checks one program: reads its files, builds it and runs it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use skerry_openacc_dynamic::Runtime;
use skerry_openacc_findings::{Finding, Place};
use skerry_openacc_source::Language;

use crate::compiler::{Compiler, Confinement};
use crate::file::{Bench, Passage, STACK_BYTES, Source};
use crate::line::{Input, Line, Role, Word};
use crate::names::resolved;
use crate::plan::Plan;
use crate::run::Program;
use crate::{CheckError, FileReport, Report, Request, link, unchecked};

/// Trouble with the program is a finding. Setting `cancel` kills whatever is running.
pub fn check(request: &Request, cancel: &AtomicBool) -> Result<Report, CheckError> {
    let Plan { names, sources, refused, link, whole_database, remarks } = Plan::new(request)?;
    for path in request.runs.iter().filter_map(|run| Some(request.folder.join(run.stdin.as_ref()?)))
    {
        // Opening a pipe would use it up.
        let opened = path.metadata().and_then(|file| match file.is_dir() {
            true => Err(io::ErrorKind::IsADirectory.into()),
            false => file.is_file().then(|| File::open(&path)).transpose(),
        });
        opened.map_err(CheckError::reading(&path))?;
    }
    let confinement = Confinement { request, cancel };
    let any_cxx = sources.iter().any(|(source, _)| source.language == Language::Cxx);
    // Either driver compiles both languages, since each file's is given.
    let language = if any_cxx { Language::Cxx } else { Language::C };
    let compiler = Compiler::confined(language, confinement)?;

    let scratch = tempfile::Builder::new().prefix("skerry-check-").tempdir_in(&request.scratch);
    let temporary = scratch.map_err(CheckError::writing(&request.scratch))?;
    let scratch = &resolved(temporary.path());
    let runtime =
        Runtime::install(&scratch.join("runtime")).map_err(CheckError::writing(scratch))?;
    let (device_memory, memory_bytes) = (request.device_memory, request.limits.memory_bytes);
    let bench = Bench { runtime: &runtime, names: &names, scratch, device_memory, memory_bytes };

    let building = !request.runs.is_empty() && !whole_database;
    let objects: Vec<_> = (sources.iter().enumerate())
        .map(|(index, (_, compiled))| {
            (building && *compiled).then(|| scratch.join(format!("{index}.o")))
        })
        .collect();
    let sources = sources.into_iter().map(|(source, _)| source).collect();
    let mut files = pass_all(&bench, &compiler, sources, &objects, request.threads)?;
    let all_built = files.iter().zip(&objects).all(|(file, object)| match object {
        Some(_) => file.built && file.checked,
        None => file.checked,
    });
    let runnable = building && all_built && refused.is_empty();
    files.extend(refused);

    let (mut runs, mut obstacle) = (Vec::new(), None);
    if runnable {
        let main = files.iter().find_map(|file| file.main.clone());
        let main = main.unwrap_or_else(|| unchecked::first_line(&files[0].name));
        let stem = Path::new(&main.file).file_stem().unwrap_or("program".as_ref());
        let path = scratch.join("program").join(stem);
        obstacle = match files.iter().find_map(|file| file.too_large.clone()) {
            Some(place) => Some(unchecked::not_run(place, "its data would not fit in memory here")),
            None => link_program(&bench, &compiler, link, &objects, &path, &main)?,
        };
        let program = Program { path: &path, main: &main, names: &names, confinement };
        for (index, run) in request.runs.iter().enumerate().filter(|_| obstacle.is_none()) {
            runs.push(program.run(run, &scratch.join(format!("run-{index}")))?);
        }
    }
    let mut report = Report::new(names.folder(), files, runs, obstacle);
    report.unmade_runs = building && report.runs.is_empty();
    report.remarks.extend(remarks);
    Ok(report)
}

fn pass_all(
    bench: &Bench,
    compiler: &Compiler,
    sources: Vec<Source>,
    objects: &[Option<PathBuf>],
    threads: usize,
) -> Result<Vec<FileReport>, CheckError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(sources.len()).max(1));
    let pool = pool.stack_size(STACK_BYTES).build().map_err(|error| CheckError::Start {
        program: "a thread".into(),
        source: io::Error::other(error),
    })?;
    let pass = |(source, object): (Source, &Option<PathBuf>)| {
        Passage::new(bench, compiler, source).run(object.as_deref())
    };
    pool.install(|| sources.into_par_iter().zip(objects).map(pass).collect())
}

/// Gives the reason, if there is no program afterwards.
fn link_program(
    bench: &Bench,
    compiler: &Compiler,
    mut line: Line,
    objects: &[Option<PathBuf>],
    path: &Path,
    main: &Place,
) -> Result<Option<Finding>, CheckError> {
    let folder = path.with_file_name("");
    std::fs::create_dir(&folder).map_err(CheckError::writing(&folder))?;
    let objects = objects.iter().flatten().map(|object| object.display().to_string());
    line.words.splice(..0, objects.map(|object| Word::Input(Input::new(&object, Language::C))));
    line.words.push(Word::Flag(Role::Link, vec!["-lm".into()]));
    line.remove("-shared");
    line.output = Some(path.display().to_string());
    let Err(complaint) = link::link(bench, compiler, bench.names.folder(), &line)? else {
        return Ok(None);
    };
    let (cause, help) = match complaint.first().1 {
        cause if cause.ends_with("`main'") && cause.starts_with("undefined") => (
            "it has no `main`".to_owned(),
            "name the file that has `main` too, or give --static to check without a run",
        ),
        cause => (
            format!("it does not link: {cause}"),
            "name all of the program's files, and give its libraries after `--`",
        ),
    };
    Ok(Some(unchecked::with_help(unchecked::not_run(main.clone(), &cause), help)))
}
