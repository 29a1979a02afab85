//! Starts gcc, and reads what it says.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{self, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use skerry_openacc_findings::Place;
use skerry_openacc_sandbox::{self as sandbox, End, Limits};
use skerry_openacc_source::Language;

use crate::line::{language_of_compiler, response};
use crate::{CheckError, Compilers, Environment, Request};

const TIME: Duration = Duration::from_secs(600);
/// The most that a file may preprocess to, and the largest object file or program.
const OUTPUT_BYTES: u64 = 256 << 20;
const FILE_BYTES: u64 = 4 << 30;

/// A request's limits and environment, and the flag that ends it.
#[derive(Clone, Copy)]
pub struct Confinement<'a> {
    pub request: &'a Request,
    pub cancel: &'a AtomicBool,
}

impl Confinement<'_> {
    pub fn command(self, program: impl AsRef<OsStr>, folder: &Path) -> sandbox::Command {
        let mut command = sandbox::Command::new(program);
        if let Environment::Only(variables) = &self.request.environment {
            command.env_clear().envs(variables.iter().cloned());
        }
        command.current_dir(folder);
        command
    }
}

pub struct Compiler<'a> {
    /// The program, and its first arguments.
    command: Vec<String>,
    /// A launcher has none: its compiler stays in the build's process group, which Ctrl-C reaches.
    confinement: Option<Confinement<'a>>,
}

/// What a compiler printed: its standard output, or why it failed.
pub type Said = Result<Vec<u8>, Complaint>;

impl<'a> Compiler<'a> {
    pub fn plain(program: &str) -> Self {
        Self { command: vec![program.to_owned()], confinement: None }
    }

    /// The request's compiler for a language. Fails unless it is there, and is gcc.
    pub fn confined(language: Language, confinement: Confinement<'a>) -> Result<Self, CheckError> {
        let command = choose(&confinement.request.compilers, language);
        let compiler = Self { command, confinement: Some(confinement) };
        match compiler.is_gcc(&confinement.request.folder)? {
            true => Ok(compiler),
            false => Err(CheckError::NotGcc(compiler.command.join(" "))),
        }
    }

    pub fn is_gcc(&self, folder: &Path) -> Result<bool, CheckError> {
        let said = self.start(folder, &["-v"])?.stderr;
        Ok(String::from_utf8_lossy(&said).lines().any(|line| line.starts_with("gcc version ")))
    }

    pub fn run(&self, folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Said, CheckError> {
        let outcome = self.start(folder, arguments)?;
        let text = match outcome.end {
            End::Exited(0) => return Ok(Ok(outcome.stdout)),
            End::Cancelled => return Err(CheckError::Cancelled),
            End::Exited(_) => String::from_utf8_lossy(&outcome.stderr).into_owned(),
            End::Signalled(signal) => format!("the compiler was ended by signal {signal}"),
            End::TimedOut => format!("the compiler took over {} seconds", TIME.as_secs()),
            End::TooMuchOutput => format!("the compiler printed over {} MiB", OUTPUT_BYTES >> 20),
            End::FileTooLarge => "the compiler tried to write too large a file".to_owned(),
        };
        Ok(Err(Complaint(text)))
    }

    fn start(
        &self,
        folder: &Path,
        arguments: &[impl AsRef<OsStr>],
    ) -> Result<sandbox::Outcome, CheckError> {
        let program = &self.command[0];
        let prepare = |command: &mut process::Command| {
            // Its messages are read, so they must not be translated.
            command.args(&self.command[1..]).args(arguments).env("LC_ALL", "C");
        };
        let outcome = if let Some(confinement) = self.confinement {
            let mut command = confinement.command(program, folder);
            prepare(&mut command);
            let memory_bytes = confinement.request.limits.memory_bytes;
            let limits = Limits {
                time: TIME,
                memory_bytes,
                output_bytes: OUTPUT_BYTES,
                file_bytes: FILE_BYTES,
            };
            sandbox::run(command, &limits, confinement.cancel)
        } else {
            let mut command = process::Command::new(program);
            prepare(command.current_dir(folder).stdin(Stdio::null()));
            command.output().map(|process::Output { status, stdout, stderr }| sandbox::Outcome {
                end: End::Exited(status.code().unwrap_or(1)),
                stdout,
                stderr,
            })
        };
        match outcome {
            Ok(outcome) if outcome.end == End::Cancelled => Err(CheckError::Cancelled),
            outcome => outcome.map_err(|error| not_started(program, error)),
        }
    }
}

pub fn not_started(program: &str, source: std::io::Error) -> CheckError {
    match source.kind() {
        std::io::ErrorKind::NotFound => CheckError::NoCompiler(program.to_owned()),
        _ => CheckError::Start { program: program.to_owned(), source },
    }
}

fn choose(compilers: &Compilers, language: Language) -> Vec<String> {
    let (own, other, usual) = match language {
        Language::C => (&compilers.c, &compilers.cxx, "gcc"),
        Language::Cxx => (&compilers.cxx, &compilers.c, "g++"),
    };
    let given = [own, other].into_iter().flatten().find(|text| !text.trim().is_empty());
    let Some(text) = given else { return vec![usual.to_owned()] };
    let split = if Path::new(text).is_file() { None } else { response::split(text) };
    let mut words = split.filter(|words| !words.is_empty()).unwrap_or_else(|| vec![text.clone()]);
    // CC may still name the launcher, from an earlier `make`.
    if words.len() > 2 && words[1] == "launch" {
        words.drain(..words.len() - 1);
    }
    // Each file's language is given by -x, so only the link needs the C++ driver.
    if language == Language::Cxx
        && let Some(name) = words.iter_mut().take_while(|word| !word.starts_with('-')).last()
        && language_of_compiler(name) == Language::C
    {
        let start = name.rfind('/').map_or(0, |slash| slash + 1);
        let sibling = match &name[start..] {
            base if base.contains("gcc") => base.replacen("gcc", "g++", 1),
            base => base.replacen("cc", "c++", 1),
        };
        name.replace_range(start.., &sibling);
    }
    words
}

/// The standard error of a compiler that failed.
#[derive(Debug)]
pub struct Complaint(pub String);

impl Complaint {
    /// The first error, with its place if it has one.
    pub fn first(&self) -> (Option<Place>, String) {
        let (place, text) = self.0.lines().find_map(error_in).unwrap_or_else(|| {
            (None, self.0.lines().next().unwrap_or("the compiler failed, and said nothing"))
        });
        (place, text.trim().chars().take(400).collect())
    }

    /// The flags that gcc does not know.
    pub fn unknown_flags(&self) -> impl Iterator<Item = &str> {
        let refusals = self.0.lines().filter(|line| line.contains(": error: unrecognized "));
        refusals.filter_map(|line| line.split('\'').nth(1))
    }
}

pub fn error_in(line: &str) -> Option<(Option<Place>, &str)> {
    let linkers = ["undefined reference", "multiple definition", "cannot find"];
    if let Some(start) = linkers.iter().find_map(|words| line.find(words)) {
        return Some((None, line[start..].split(';').next()?));
    }
    let marks = [": fatal error: ", ": error: ", ": internal compiler error: "];
    let (mut file, text) = marks.iter().find_map(|mark| line.split_once(mark))?;
    let mut number = None;
    // The line, and before that the column if there is one.
    for _ in 0..2 {
        if let Some((before, Ok(last))) = file.rsplit_once(':').map(|(a, b)| (a, b.parse())) {
            (file, number) = (before, Some(last));
        }
    }
    Some((number.map(|line| Place { file: file.to_owned(), line }), text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compiler_of_cxx_is_the_sibling_of_that_of_c() {
        for (c, cxx) in [
            ("ccache /opt/gcc/bin/gcc-13 -m64", "ccache /opt/gcc/bin/g++-13 -m64"),
            ("mpicc", "mpic++"),
            ("coordinator launch --output out gcc", "g++"),
            (" ", "g++"),
        ] {
            let compilers = Compilers { c: Some(c.into()), cxx: None };
            assert_eq!(choose(&compilers, Language::Cxx).join(" "), cxx);
        }
    }

    #[test]
    fn the_first_error_is_picked_out_with_its_place() {
        let said = "a.c: In function 'main':\na:b.c:3:7: error: expected ';'\na.c:9: error: more";
        let place = Place { file: "a:b.c".into(), line: 3 };
        assert_eq!(Complaint(said.into()).first(), (Some(place), "expected ';'".into()));
        let said = "ld: 0.o: in function `f':\na.c:2: undefined reference to `g'\nld: error: 1";
        assert_eq!(Complaint(said.into()).first(), (None, "undefined reference to `g'".into()));
    }
}
