//! Links instrumented objects with the run-time.

use std::fs;
use std::path::Path;

use crate::CheckError;
use crate::compiler::{Compiler, Said};
use crate::file::Bench;
use crate::line::{Line, Role, Word, response};

/// More words than this go in a response file, well before the system would refuse them.
const LONGEST_LINE: usize = 100_000;
const GOMP: &str = "-lgomp";

/// Links what `line` names, to its output.
pub fn link(
    bench: &Bench,
    compiler: &Compiler,
    folder: &Path,
    line: &Line,
) -> Result<Said, CheckError> {
    // -fopenacc, which is left out, implies -pthread.
    let mut words = vec!["-pthread".to_owned()];
    for word in &line.words {
        match word {
            Word::Input(input) => words.extend(input.words()),
            Word::Flag(Role::Preprocess | Role::Common | Role::Link, flag) => {
                words.extend(flag.iter().cloned());
            }
            Word::Flag(..) => {}
        }
    }
    words.extend(line.output.iter().flat_map(|output| ["-o".to_owned(), output.clone()]));
    // gcc's own library has the acc_ routines too, so it must come after the checker's.
    let is_gomp = |word: &String| word == GOMP || word.contains("libgomp.");
    let (mut gomp, mut words): (Vec<_>, Vec<_>) = words.into_iter().partition(is_gomp);
    if words.iter().map(String::len).sum::<usize>() > LONGEST_LINE {
        let path = bench.scratch.join("link");
        fs::write(&path, response::written(&words)).map_err(CheckError::writing(&path))?;
        words = vec![format!("@{}", path.display())];
    }
    let attempt = |last: &[String]| {
        let mut arguments: Vec<_> = words.iter().map(Into::into).collect();
        arguments.extend(bench.runtime.link_flags());
        arguments.extend(last.iter().map(Into::into));
        compiler.run(folder, &arguments)
    };
    match attempt(&gomp)? {
        // -fopenacc brings that library along, and programs count on it for omp_get_wtime.
        Err(said) if ["`omp_", "`GOMP_", "`GOACC_"].iter().any(|it| said.0.contains(it)) => {
            gomp.push(GOMP.to_owned());
            attempt(&gomp)
        }
        said => Ok(said),
    }
}
