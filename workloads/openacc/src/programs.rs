//! Sorts a job's uploaded files into programs, and those into units.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use skerry_api::wording::{counted, grouped, one_line};
use skerry_api::{Blob, Failure, NamedBlob, Submission, job_file};
use skerry_openacc_check::FileKind;
use skerry_openacc_source::Language;

use crate::job::{INPUT, Job, ProgramTable, Settings, key};
use crate::names::{self, Folders};

const MOST_UNITS: usize = 100_000;

/// All that the stage `check` needs to know. Files go by their normal names.
#[derive(Debug, Serialize, Deserialize)]
pub struct Programs {
    pub settings: Settings,
    pub flags: Vec<String>,
    pub files: Files,
    /// The files that every program has at hand.
    pub shared: Vec<String>,
    pub programs: Vec<Program>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    /// Of its results, under `programs/`.
    pub folder: String,
    /// What the compiler is given.
    pub sources: Vec<String>,
    pub flags: Vec<String>,
    /// What it has at hand besides.
    pub files: Vec<String>,
    /// At least one, which a static check does not make.
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub arguments: Vec<String>,
    pub stdin: Option<String>,
}

type Files = BTreeMap<String, Blob>;
/// Normal names, by the key that they were uploaded under.
type Named<'a> = HashMap<&'a str, Vec<String>>;

impl Programs {
    pub fn of(submission: &Submission) -> Result<Self, Failure> {
        let Submission { job_name, job_text, inputs } = submission;
        let invalid = |key: &str, why: String| job_file::invalid(job_name, job_text, key, why);
        let job = Job::read(job_name, job_text)?;
        let (files, mut named) = gather(inputs).map_err(|(key, why)| invalid(key, why))?;
        let (mut shared, mut programs) = (named.remove(INPUT).unwrap_or_default(), Vec::new());
        if job.programs.is_empty() {
            programs.extend(shared.extract_if(.., |name| is_program(name)).map(|name| {
                let (sources, runs) = (vec![name.clone()], vec![Run::default()]);
                Program { name, sources, runs, ..Program::default() }
            }));
        }
        for (at, table) in job.programs.iter().enumerate() {
            let why = || format!("program {} has no source. {SOURCES}", at + 1);
            let program = Program::of(at, table, &mut named);
            programs.push(program.ok_or_else(|| invalid(&key::sources(at), why()))?);
        }
        let (settings, mut folders) = (job.settings(), Folders::default());
        for program in &mut programs {
            program.folder = folders.of(&program.name);
            program.runs.truncate(if settings.only_static { 1 } else { usize::MAX });
        }
        let all = Self { settings, flags: job.flags().to_vec(), files, shared, programs };
        match all.units().count() {
            0 => Err(invalid(INPUT, format!("input names no source. {SOURCES}"))),
            1..=MOST_UNITS => Ok(all),
            units => Err(Failure::Input(format!(
                "{job_name} asks for {}, and a job may have {}. Split it.",
                counted(units as u64, "run"),
                grouped(MOST_UNITS as u64)
            ))),
        }
    }

    /// The first source of `input` that no program is built from.
    pub fn unbuilt_source(&self) -> Option<&String> {
        let built: HashSet<_> = self.programs.iter().flat_map(|it| &it.sources).collect();
        self.shared.iter().find(|name| is_program(name) && !built.contains(name))
    }

    /// Each program with the place of each of its runs, in the order of the units.
    pub fn units(&self) -> impl Iterator<Item = (&Program, usize)> {
        self.programs.iter().flat_map(|it| (0..it.runs.len()).map(move |run| (it, run)))
    }
}

const SOURCES: &str = "Name files that end as C or C++ does, such as in .c or .cpp.";

impl Program {
    /// `None` if the table's files hold no source.
    fn of(at: usize, table: &ProgramTable, named: &mut Named) -> Option<Self> {
        let mut take = |key: String| named.remove(&*key).unwrap_or_default();
        let (mut files, more) = (take(key::sources(at)), take(key::files(at)));
        // A folder of sources holds other things too.
        let sources = Vec::from_iter(files.extract_if(.., |name| is_program(name)));
        let name = sources.first().map(|first| table.name.as_ref().unwrap_or(first))?.clone();
        files.extend(more);
        let mut runs = Vec::new();
        for (run, table) in table.runs.iter().enumerate() {
            let mut inputs = Vec::from_iter(take(key::stdin(at, run)).into_iter().map(Some));
            inputs.resize(inputs.len().max(1), None);
            let arguments = &table.arguments.0;
            runs.extend(
                inputs.into_iter().map(|stdin| Run { arguments: arguments.clone(), stdin }),
            );
        }
        runs.resize(runs.len().max(1), Run::default());
        let flags = table.flags().to_vec();
        Some(Self { name, folder: String::new(), sources, flags, files, runs })
    }
}

/// Fortran and CUDA count, so that they are reported as not checked rather than passed over.
fn is_program(name: &str) -> bool {
    let kind = FileKind::of_name(name, Language::C);
    matches!(kind, FileKind::Source(_)) || kind.refusal().is_some()
}

/// The files by their normal names, which must be able to stand in one folder together. An error
/// comes with its job key.
fn gather(inputs: &[(String, NamedBlob)]) -> Result<(Files, Named<'_>), (&str, String)> {
    let (mut files, mut named) = (BTreeMap::new(), Named::new());
    for (key, NamedBlob { name: written, blob }) in inputs {
        let name = names::normal(written);
        let is_in_a_file = name.match_indices('/').any(|(at, _)| files.contains_key(&name[..at]));
        let inside = format!("{name}/");
        let next = files.range(inside.clone()..).next();
        let holds_a_file = next.is_some_and(|(other, _): (&String, _)| other.starts_with(&inside));
        let problem = if !names::is_fit(&name) {
            "is not a name that a worker can give a file. Shorten it"
        } else if is_in_a_file || holds_a_file || files.get(&name).is_some_and(|it| it != blob) {
            "would take the place of another file. Name it without \"..\" after a link"
        } else {
            files.insert(name.clone(), blob.clone());
            named.entry(key).or_default().push(name);
            continue;
        };
        return Err((key, format!("\"{}\" {problem}.", one_line(written, 200))));
    }
    Ok((files, named))
}

#[cfg(test)]
mod tests {
    use skerry_api::BlockRef;

    use super::*;

    fn programs(keys: &str, files: &[(&str, &str)]) -> Result<Programs, Failure> {
        let file = |&(key, name): &(&str, &str)| {
            let blob = Blob(vec![BlockRef::of(name.as_bytes())]);
            (key.to_owned(), NamedBlob { name: name.to_owned(), blob })
        };
        Programs::of(&Submission {
            job_name: "job.toml".into(),
            job_text: format!("kind = 'openacc'\noutput = 'out'\n{keys}"),
            inputs: files.iter().map(file).collect(),
        })
    }

    #[test]
    fn without_tables_each_source_is_a_program_and_the_rest_is_shared() {
        let files = ["./a.c", "a.h", "d/b.cpp", "data.txt", "c.f90"].map(|name| (INPUT, name));
        let job = programs("input = '.'", &files).unwrap();
        assert!(job.units().map(|(it, _)| &it.name).eq(["a.c", "d/b.cpp", "c.f90"]));
        assert_eq!(job.shared, ["a.h", "data.txt"]);
        assert_eq!(job.unbuilt_source(), None);

        let files = [(INPUT, "a.c"), (INPUT, "b.c"), (&*key::sources(0), "a.c")];
        let job = programs("input = '.'\n[[program]]\nsources = 'a.c'", &files).unwrap();
        assert_eq!(job.unbuilt_source().unwrap(), "b.c");
    }

    #[test]
    fn a_table_has_a_unit_for_each_run_and_each_input_unless_it_is_only_read() {
        let table = "[[program]]\nsources = 's'\n[[program.run]]\n[[program.run]]\nstdin = '*.txt'";
        let (sources, stdin) = (&*key::sources(0), &*key::stdin(0, 1));
        let files = [(sources, "s/a.h"), (sources, "s/a.c"), (stdin, "1.txt"), (stdin, "2.txt")];
        let job = programs(table, &files).unwrap();
        let inputs = job.units().map(|(program, run)| program.runs[run].stdin.as_deref());
        assert!(inputs.eq([None, Some("1.txt"), Some("2.txt")]));
        assert_eq!([&job.programs[0].sources[..], &job.programs[0].files], [["s/a.c"], ["s/a.h"]]);
        assert_eq!(
            programs(&format!("static = true\n{table}"), &files).unwrap().units().count(),
            1
        );
    }

    #[test]
    fn names_that_cannot_be_laid_out_are_refused() {
        for (names, expected) in [
            (["a.h", "b.h"], "input names no source"),
            (["a.c", "../.."], "is not a name"),
            (["a.c", "link/../a.c"], "would take the place"),
            (["a.c", "a.c/b"], "would take the place"),
            (["a.c/b", "a.c"], "would take the place"),
        ] {
            let refusal = programs("input = '.'", &names.map(|name| (INPUT, name))).unwrap_err();
            assert!(matches!(&refusal, Failure::Input(why) if why.contains(expected)), "{refusal}");
        }
    }
}
