//! The job file's keys.

mod values;

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skerry_api::job_file::{self, Strings};
use skerry_api::wording::one_line;
use skerry_api::{Failure, JobPaths};
use skerry_openacc_check::DEVICE_MEMORY;

use self::values::{Bytes, Time, Words};

pub const INPUT: &str = "input";
const LEAST_MEMORY: u64 = 64 << 20;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(default)]
    input: Strings,
    output: String,
    #[serde(default)]
    flags: Words,
    #[serde(default, rename = "static")]
    only_static: bool,
    timeout: Option<Time>,
    memory: Option<Bytes>,
    device_memory: Option<Bytes>,
    #[serde(default, rename = "program")]
    pub programs: Vec<ProgramTable>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramTable {
    pub name: Option<String>,
    #[serde(default)]
    sources: Strings,
    #[serde(default)]
    flags: Words,
    #[serde(default)]
    files: Strings,
    #[serde(default, rename = "run")]
    pub runs: Vec<RunTable>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunTable {
    #[serde(default)]
    pub arguments: Words,
    #[serde(default)]
    stdin: Strings,
}

/// What holds for all of a job's programs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub only_static: bool,
    pub timeout: Duration,
    /// If the job says. The default is no sign of what its programs need.
    pub memory: Option<u64>,
    pub device_memory: u64,
}

impl Settings {
    pub fn memory_limit(&self) -> u64 {
        self.memory.unwrap_or(8 << 30)
    }
}

/// The keys that a table's files are uploaded under. Tables are counted from 0.
pub mod key {
    pub fn sources(program: usize) -> String {
        format!("program.{program}.sources")
    }

    pub fn files(program: usize) -> String {
        format!("program.{program}.files")
    }

    pub fn stdin(program: usize, run: usize) -> String {
        format!("program.{program}.run.{run}.stdin")
    }
}

impl Job {
    pub fn read(job_name: &str, job_text: &str) -> Result<Self, Failure> {
        let job: Self = job_file::parse(job_name, job_text)?;
        let invalid = |key: &str, why: String| Err(job_file::invalid(job_name, job_text, key, why));
        if job.programs.is_empty() && job.input.0.is_empty() {
            let why = "nothing is named to check. Set input, or add a [[program]] table.";
            return invalid(INPUT, why.into());
        }
        if job.memory.as_ref().is_some_and(|bytes| bytes.0 < LEAST_MEMORY) {
            let why =
                "that is too little for a compiler. A bare number counts bytes: write \"2Gi\".";
            return invalid("memory", why.into());
        }
        let mut names = HashSet::new();
        for (program, number) in job.programs.iter().zip(1..) {
            let problem = match program.name.as_deref() {
                _ if program.sources.0.is_empty() => "has no sources. Name its files".to_owned(),
                Some(name) if name.trim().is_empty() => "has an empty name. Give it one".to_owned(),
                Some(name) if !names.insert(name) => {
                    format!("is not the first named \"{}\". Rename it", one_line(name, 60))
                }
                _ => continue,
            };
            return invalid(&key::sources(number - 1), format!("program {number} {problem}."));
        }
        Ok(job)
    }

    pub fn paths(self) -> JobPaths {
        let mut keys = vec![(INPUT.to_owned(), self.input)];
        for (at, program) in self.programs.into_iter().enumerate() {
            keys.extend([(key::sources(at), program.sources), (key::files(at), program.files)]);
            let runs = program.runs.into_iter().enumerate();
            keys.extend(runs.map(|(run, table)| (key::stdin(at, run), table.stdin)));
        }
        let each = |(key, paths): (String, Strings)| {
            paths.0.into_iter().map(move |path| (key.clone(), path))
        };
        JobPaths { inputs: keys.into_iter().flat_map(each).collect(), output: self.output }
    }

    pub fn settings(&self) -> Settings {
        Settings {
            only_static: self.only_static,
            timeout: self.timeout.as_ref().map_or(Duration::from_secs(60), |time| time.0),
            memory: self.memory.as_ref().map(|bytes| bytes.0),
            device_memory: self.device_memory.as_ref().map_or(DEVICE_MEMORY, |bytes| bytes.0),
        }
    }

    /// Those of every program, which come before its own.
    pub fn flags(&self) -> &[String] {
        &self.flags.0
    }
}

impl ProgramTable {
    pub fn flags(&self) -> &[String] {
        &self.flags.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(keys: &str) -> Result<Job, Failure> {
        Job::read("job.toml", &format!("kind = 'openacc'\noutput = 'out'\n{keys}"))
    }

    #[test]
    fn the_template_is_a_job_and_its_commented_values_are_the_defaults() {
        let template = include_str!("template.toml");
        let is_key = |line: &&str| line.contains(" = ") || line.starts_with("[[");
        let opened = template.lines().map(|it| it.strip_prefix("# ").filter(is_key).unwrap_or(it));
        let [plain, full] = [template, &Vec::from_iter(opened).join("\n")]
            .map(|text| Job::read("job.toml", text).unwrap());
        let values = |job: &Job| {
            let settings = job.settings();
            (
                settings.only_static,
                settings.timeout,
                settings.memory_limit(),
                settings.device_memory,
            )
        };
        assert_eq!(values(&plain), values(&full));
        assert_eq!((full.programs[0].runs.len(), full.paths().inputs.len()), (2, 5));
    }

    #[test]
    fn words_and_amounts_take_either_form() {
        for keys in [
            "flags = \"-O2 '-DA=b c'\"\ntimeout = 90\nmemory = 2147483648",
            "flags = ['-O2', '-DA=b c']\ntimeout = '1m30s'\nmemory = '2GiB'",
        ] {
            let job = read(&format!("input = 'a.c'\n{keys}")).unwrap();
            assert_eq!(job.flags(), ["-O2", "-DA=b c"]);
            assert_eq!(
                (job.settings().timeout.as_secs(), job.settings().memory),
                (90, Some(2 << 30))
            );
        }
    }

    #[test]
    fn a_mistake_is_placed_and_explained() {
        let twice = "[[program]]\nname = 'a'\nsources = 'a.c'\n".repeat(2);
        for (keys, expected) in [
            ("", "nothing is named to check"),
            ("timeout = 'soon'", "line 3: timeout: that is not a length of time"),
            ("timeout = 0", "line 3: timeout: that must be more than 0."),
            ("input = 'a.c'\nmemory = 2048", "line 4: that is too little"),
            ("memory = -1", "line 3: memory: that is not a size"),
            ("flags = '\"a'", "line 3: flags: a quotation mark is not closed."),
            ("flags = [\"\\u0000\"]", "cannot be given the character"),
            ("[program]\nsources = 'a.c'", "each is headed [[program]]"),
            ("statik = true", "The nearest is \"static\""),
            ("[[program]]\nname = 'a'", "line 3: program 1 has no sources."),
            (&twice, "line 8: program 2 is not the first named \"a\"."),
            (
                "[[program]]\nsource = 'a.c'",
                "line 4: program.0.source is not a known key. The near",
            ),
            (
                "[[program]]\n[[program.run]]\nargs = 1",
                "line 5: program.0.run.0.args is not a known",
            ),
            ("[[program]]\ntimeout = 1", "Move it to the top of the file"),
        ] {
            let message = read(keys).unwrap_err().to_string();
            assert!(message.contains(expected), "{keys:?} gave {message:?}");
        }
    }
}
