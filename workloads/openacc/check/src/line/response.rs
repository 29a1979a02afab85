//! Response files: `@FILE` stands for the words in that file.

use std::fs;
use std::path::Path;

use crate::CheckError;

/// gcc's own limit, which also ends a file that names itself.
const MOST_FILES: usize = 2000;

/// As for gcc, `@NAME` is a word like any other if there is no such file.
pub fn expand(arguments: &[String], folder: &Path) -> Result<Vec<String>, CheckError> {
    let mut waiting: Vec<_> = arguments.iter().rev().cloned().collect();
    let (mut words, mut files) = (Vec::new(), 0);
    while let Some(word) = waiting.pop() {
        let path = word.strip_prefix('@').map(|name| folder.join(name));
        let Some(path) = path.filter(|path| path.is_file()) else {
            words.push(word);
            continue;
        };
        files += 1;
        let inner = match split(&read_text(&path)?) {
            _ if files > MOST_FILES => Err("names itself, or too many other response files"),
            Some(inner) => Ok(inner),
            None => Err("has a quote that is never closed"),
        };
        let inner = inner.map_err(|it| CheckError::Malformed { path, problem: it.into() })?;
        waiting.extend(inner.into_iter().rev());
    }
    Ok(words)
}

/// The words of a command, as a shell would part them.
pub fn split(command: &str) -> Option<Vec<String>> {
    shlex::split(&command.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The text of a response file that holds `words`.
pub fn written(words: &[String]) -> String {
    let quoted =
        |word: &String| format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\""));
    words.iter().map(quoted).collect()
}

/// UTF-8, or what a byte order mark says.
pub fn read_text(path: &Path) -> Result<String, CheckError> {
    let bytes = fs::read(path).map_err(CheckError::reading(path))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(CheckError::Malformed { path: path.to_owned(), problem: "is not UTF-8".into() }),
    }
}
