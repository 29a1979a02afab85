//! Stands in for one command of a build, and makes its objects and programs checked ones.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use skerry_openacc_rules::Settings;

use super::Project;
use crate::compiler::{Compiler, not_started};
use crate::file::{Bench, Passage, STACK_BYTES, Source};
use crate::line::{Input, Kind, Line, Role, Word, language_of_compiler};
use crate::names::Names;
use crate::{CheckError, FileReport, Report, link};

/// Every flag that gcc takes.
const FOR_GCC: &[Role] = &[Role::Preprocess, Role::Depend, Role::Common, Role::Link, Role::Plain];

pub struct Launched {
    /// The compiler's exit status. Findings do not change it.
    pub status: u8,
    /// On the files that it compiled.
    pub report: Report,
    /// What the linker said, if it failed. A compiler that fails speaks for itself.
    pub complaint: String,
}

/// Does what `compiler ARGUMENTS` would in the folder `here`, and keeps the results in `folder`.
///
/// When a program that this links has run, it starts `reporter`, with that folder and its events
/// file as two more arguments. That command should call [`Project::report_run`].
pub fn launch(
    here: &Path,
    folder: Option<&Path>,
    reporter: &[PathBuf],
    compiler: &str,
    arguments: &[String],
) -> Result<Launched, CheckError> {
    let line = Line::parse(arguments, here, language_of_compiler(compiler))?;
    let mut step =
        Step { here, program: compiler, line, files: Vec::new(), complaint: String::new() };
    let is_gcc = || Compiler::plain(compiler).is_gcc(here);
    let open = || {
        Project::create(&folder.map_or_else(|| Project::default_folder(here), |it| here.join(it)))
    };
    let status = if step.is_of_no_interest() {
        let foreign = !step.line.flags(&[Role::Foreign]).is_empty() && is_gcc()?;
        step.pass_on(if foreign { step.without_foreign_flags() } else { arguments.to_vec() })?
    } else if is_gcc()? {
        let project = open()?;
        let work = || step.build(&project, reporter);
        thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            let thread = thread.map_err(|error| not_started("a thread", error))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?
    } else if step.line.compile_only && step.line.inputs().all(|it| it.kind.refusal().is_some()) {
        let project = open()?;
        for input in step.line.clone().inputs() {
            step.refuse(&project, input)?;
        }
        step.pass_on(arguments)?
    } else {
        return Err(CheckError::NotGcc(compiler.to_owned()));
    };
    let report = Report::new(here, step.files, Vec::new(), None);
    Ok(Launched { status, report, complaint: step.complaint })
}

struct Step<'a> {
    here: &'a Path,
    program: &'a str,
    line: Line,
    files: Vec<FileReport>,
    complaint: String,
}

impl Step<'_> {
    /// Whether it makes no object or program of the project's own code.
    fn is_of_no_interest(&self) -> bool {
        let inputs = || self.line.inputs();
        let is_code =
            |it: &Input| matches!(it.kind, Kind::Source(_)) || it.kind.refusal().is_some();
        // What CMake and autoconf build to learn about the compiler.
        let is_probe = |input: &Input| {
            let path = self.here.join(&input.path);
            let probes = ["CMakeTmp", "CMakeScratch", "CompilerIdC", "CompilerIdCXX"];
            path.file_stem() == Some("conftest".as_ref())
                || path.iter().any(|part| probes.iter().any(|probe| part == *probe))
        };
        let objects = inputs().filter(|it| is_code(it)).count();
        !self.line.flags(&[Role::Divert]).is_empty()
            || inputs().all(|input| matches!(input.kind, Kind::Header(_)))
            || inputs().any(is_probe)
            || self.line.compile_only && objects == 0
            // gcc refuses this, in its own words.
            || self.line.compile_only && objects > 1 && self.line.output.is_some()
    }

    fn without_foreign_flags(&self) -> Vec<String> {
        let words = self.line.words.iter().flat_map(|word| match word {
            Word::Input(input) => input.words(),
            Word::Flag(Role::Foreign, _) => Vec::new(),
            Word::Flag(_, words) => words.clone(),
        });
        let output = self.line.output.iter().flat_map(|output| ["-o".to_owned(), output.clone()]);
        words.chain(self.line.compile_only.then(|| "-c".to_owned())).chain(output).collect()
    }

    /// Runs the compiler on the build's own standard streams.
    fn pass_on(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<u8, CheckError> {
        let status = Command::new(self.program).args(arguments).current_dir(self.here).status();
        let status = status.map_err(|error| not_started(self.program, error))?;
        Ok(status.code().map_or(1, |code| code as u8))
    }

    fn build(&mut self, project: &Project, reporter: &[PathBuf]) -> Result<u8, CheckError> {
        let runtime = project.install(reporter)?;
        let scratch = tempfile::Builder::new().prefix(".work-").tempdir_in(&project.folder);
        let scratch = scratch.map_err(CheckError::writing(&project.folder))?;
        let bench = Bench {
            runtime: &runtime,
            names: &Names::default(),
            scratch: scratch.path(),
            device_memory: device_memory(),
            memory_bytes: u64::MAX,
        };
        let mut linked = self.line.clone();
        for (index, word) in linked.words.iter_mut().enumerate() {
            let Word::Input(input) = word else { continue };
            let object = match self.line.compile_only {
                true => self.here.join(self.output(input)),
                false => bench.scratch.join(format!("{index}.o")),
            };
            let status = match input.kind {
                Kind::Source(_) if self.instrument(project, &bench, input, &object)? => 0,
                Kind::Linked | Kind::Unknown if !self.line.compile_only => continue,
                _ => self.compile_plainly(project, input, &object)?,
            };
            if status != 0 {
                return Ok(status);
            }
            *input =
                Input { path: object.display().to_string(), kind: Kind::Linked, language: None };
        }
        if !self.line.compile_only {
            if let Err(said) =
                link::link(&bench, &Compiler::plain(self.program), self.here, &linked)?
            {
                self.complaint = said.0;
                return Ok(1);
            }
            project.forget_killed_runs(linked.output.as_deref().unwrap_or("a.out").as_ref());
            project.refresh()?;
        }
        Ok(0)
    }

    /// What the build expects this command to make of `input`.
    fn output(&self, input: &Input) -> PathBuf {
        let name = Path::new(&input.path).file_name().unwrap_or_default();
        match &self.line.output {
            Some(output) => output.into(),
            None if self.line.compile_only => Path::new(name).with_extension("o"),
            None => "a.out".into(),
        }
    }

    /// Says whether `object` was made.
    fn instrument(
        &mut self,
        project: &Project,
        bench: &Bench,
        input: &Input,
        object: &Path,
    ) -> Result<bool, CheckError> {
        let Kind::Source(language) = input.kind else { return Ok(false) };
        let source = Source {
            folder: self.here.to_owned(),
            path: input.path.clone(),
            language,
            line: self.line.clone(),
            lenient: false,
            dependencies: self.dependencies(input),
        };
        let report =
            Passage::new(bench, &Compiler::plain(self.program), source).run(Some(object))?;
        let built = report.built;
        self.keep(project, input, report)?;
        Ok(built)
    }

    /// The flags with which the preprocessor alone writes the dependency file that was asked for.
    fn dependencies(&self, input: &Input) -> Vec<String> {
        let mut flags = self.line.flags(&[Role::Depend]);
        let has = |start: &str| flags.iter().any(|flag| flag.starts_with(start));
        let (named, aimed) = (has("-MF"), has("-MT") || has("-MQ"));
        if has("-MD") || has("-MMD") {
            let output = self.output(input);
            if !named {
                flags.extend(["-MF".into(), output.with_extension("d").display().to_string()]);
            }
            if !aimed {
                flags.extend(["-MQ".into(), output.display().to_string()]);
            }
            // The file may name the checker's openacc.h, and make must go on if that is deleted.
            flags.push("-MP".into());
        }
        flags
    }

    /// A broken file thus fails the build in gcc's own words.
    fn compile_plainly(
        &mut self,
        project: &Project,
        input: &Input,
        object: &Path,
    ) -> Result<u8, CheckError> {
        self.refuse(project, input)?;
        let mut words = self.line.flags(FOR_GCC);
        words.extend(
            self.dependencies(input).into_iter().skip(self.line.flags(&[Role::Depend]).len()),
        );
        words.extend(input.words());
        let last = ["-c".into(), "-o".into(), object.into()];
        self.pass_on(words.into_iter().map(OsString::from).chain(last))
    }

    /// Records the file as not checked, if it is in a language that may have directives.
    fn refuse(&mut self, project: &Project, input: &Input) -> Result<(), CheckError> {
        let Some(cause) = input.kind.refusal() else { return Ok(()) };
        let mut report = FileReport::new(Names::default().of(self.here.join(&input.path)));
        report.refuse(cause);
        self.keep(project, input, report)
    }

    fn keep(
        &mut self,
        project: &Project,
        input: &Input,
        report: FileReport,
    ) -> Result<(), CheckError> {
        project.record_file(&report, &self.here.join(self.output(input)))?;
        self.files.push(report);
        Ok(())
    }
}

/// The variable that the programs read too, so that the build and its runs agree.
fn device_memory() -> u64 {
    let given = std::env::var("SKERRY_CHECK_DEVICE_MEMORY").ok().and_then(|it| it.parse().ok());
    given.unwrap_or(Settings::default().device_memory)
}
