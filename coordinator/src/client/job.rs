//! Reads a job file, checks it, and finds the files and the folder that it names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use skerry_api::{Failure, INCLUDED_KEY, Workload, Workloads, job_file};

use super::{ClientError, Input, OutputFolder, inputs, paths, windows};
use crate::limits::{INPUT_BYTES, JOB_FILE_BYTES, inputs_too_large};
use crate::units::size;

/// A job that is fit to submit.
pub struct JobFile {
    pub name: String,
    pub text: String,
    pub workload: &'static dyn Workload,
    /// What the job's paths are relative to.
    pub folder: PathBuf,
    pub inputs: Vec<Input>,
    pub output: PathBuf,
    pub warnings: Vec<String>,
}

impl JobFile {
    /// Fails unless every key is right, every input is there, and the output folder may be used.
    pub fn open(path: &Path, workloads: Workloads) -> Result<Self, ClientError> {
        let name = path.display().to_string();
        let (text, encoding) = read_text(path)?;
        let workload = workloads.of_job(&name, &text)?;
        let mut written = workload.check(&name, &text)?;
        let invalid = |key: &str, message: String| job_file::invalid(&name, &text, key, message);
        if written.output.is_empty() {
            return Err(invalid("output", "output is empty. Name a folder.".into()).into());
        }

        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let inputs = written.inputs.iter_mut().map(|(key, path)| (key.as_str(), path));
        for (key, path) in inputs.chain([("output", &mut written.output)]) {
            *path =
                windows::with_slashes(&folder, path).map_err(|it| invalid(key, it.to_string()))?;
        }
        let earlier = OutputFolder::check(&paths::resolve(&folder, Path::new(&written.output))?)?;
        let output = earlier.path().to_owned();
        let is_result = |path: &Path| earlier.would_replace(path);
        let mut inputs =
            inputs::find(&folder, &written.inputs, workload.reads_folders(), is_result)
                .map_err(|(key, problem)| invalid(key, problem.to_string()))?;
        inputs.extend(included(workload, &text, &folder, &inputs));
        // The server would refuse it only once it had all been sent.
        check_size(&inputs).map_err(|(key, complaint)| invalid(key, complaint))?;
        let needed = inputs.iter().filter(|input| !workload.updates(&input.key));
        let needed = needed.map(|input| input.path.as_path()).chain([path]);
        if let Some(lost) = needed.into_iter().find(|path| earlier.would_replace(path)) {
            return Err(ClientError::WouldReplace(lost.to_owned()));
        }

        let guessed = format!("{name} is not UTF-8, so it was read as Windows-1252.");
        let warnings = Vec::from_iter((encoding == WINDOWS_1252).then_some(guessed));
        Ok(Self { name, text, workload, folder, inputs, output, warnings })
    }
}

/// A refusal comes with the key whose files take the most.
fn check_size(inputs: &[Input]) -> Result<(), (&str, String)> {
    let (mut by_key, mut all) = (BTreeMap::<&str, u64>::new(), 0u64);
    for input in inputs {
        let bytes = input.path.metadata().map_or(0, |file| file.len());
        let of_key = by_key.entry(&input.key).or_default();
        (*of_key, all) = (of_key.saturating_add(bytes), all.saturating_add(bytes));
    }
    let largest = by_key.into_iter().max_by_key(|&(_, bytes)| bytes);
    let Some((key, bytes)) = largest.filter(|_| all > INPUT_BYTES) else { return Ok(()) };
    let others =
        if bytes < all { format!(" and the rest {}", size(all - bytes)) } else { "".into() };
    Err((
        key,
        format!("the files of {key} take {}{others}, but {}", size(bytes), inputs_too_large()),
    ))
}

/// The files that `inputs` refer to, which the job file need not name.
fn included(workload: &dyn Workload, text: &str, folder: &Path, inputs: &[Input]) -> Vec<Input> {
    let named = Vec::from_iter(inputs.iter().map(|input| (&*input.key, &*input.name)));
    // Reading a pipe would use it up.
    let read = |name: &str| fs::read(Some(folder.join(name)).filter(|path| path.is_file())?).ok();
    let input = |name| Input { key: INCLUDED_KEY.to_owned(), path: folder.join(&name), name };
    workload.included(text, &named, &read).into_iter().map(input).collect()
}

fn read_text(path: &Path) -> Result<(String, &'static Encoding), ClientError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(JOB_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, error))?;
    let is_named_so = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("toml"));
    let problem = match decode_text(&bytes) {
        _ if bytes.len() > JOB_FILE_BYTES => "is over 1 MiB",
        Some(decoded) if is_named_so || sets_kind(&decoded.0) => return Ok(decoded),
        Some(_) => "sets no kind",
        None => "is not text",
    };
    let path = path.display();
    Err(Failure::Input(format!(
        "{path} {problem}, so it is not a job file. \"coordinator init KIND\" writes one, \
         whose input names your data."
    ))
    .into())
}

/// It is lax, so that the parser gets to explain a job file that is merely wrong.
fn sets_kind(text: &str) -> bool {
    let keys = text.lines().map(|line| line.split(['=', ':']).next().unwrap_or_default());
    let mut keys = keys.map(|key| key.trim_matches(|sign: char| !sign.is_alphabetic()));
    keys.any(|key| key.eq_ignore_ascii_case("kind"))
}

fn unreadable(path: &Path, error: io::Error) -> ClientError {
    let (cause, meant) = match error.kind() {
        ErrorKind::NotFound => ("there is no such file", paths::similar_file(path)),
        ErrorKind::IsADirectory => ("it is a folder", paths::similar_file(&path.join("job.toml"))),
        _ => return ClientError::reading(path)(error),
    };
    let remedy = match meant {
        Some(meant) => format!("The nearest is {}", meant.display()),
        None => "Name a job file, or write one with \"coordinator init KIND\"".to_owned(),
    };
    Failure::Input(format!("cannot read {}: {cause}. {remedy}.", path.display())).into()
}

/// Text in any encoding that an editor saves, with its lines ending in `\n`. `None` if it is binary.
pub fn decode_text(bytes: &[u8]) -> Option<(String, &'static Encoding)> {
    // Most texts start with an ASCII character, which gives UTF-16 away even without a mark.
    let unmarked = match bytes {
        [0, _, ..] => UTF_16BE,
        [_, 0, ..] => UTF_16LE,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, encoding, malformed) = unmarked.decode(bytes);
    (!malformed && !text.contains('\0'))
        .then(|| (text.replace("\r\n", "\n").replace('\r', "\n"), encoding))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let (clean, saved) = ("a = \"é\"\nb = 1\n", "a = \"é\"\r\nb = 1\r\n");
        for text in [saved.to_owned(), saved.replace('\n', ""), format!("\u{feff}{saved}")] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                assert_eq!(decode_text(bytes).unwrap().0, clean);
            }
        }
        assert_eq!(decode_text(b"a = \"\xe9\"\nb = 1\n"), Some((clean.to_owned(), WINDOWS_1252)));
        assert_eq!(decode_text(b"\x1f\x8b\x08\0\0\0"), None);
    }
}
