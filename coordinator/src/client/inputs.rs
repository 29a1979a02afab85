//! Turns the paths and globs of a job file into a list of files.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};

/// A file to upload.
#[derive(Clone, Debug)]
pub struct Input {
    /// The job key that names it.
    pub key: String,
    /// Its path as the job file would write it.
    pub name: String,
    pub path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("there is no file {}. Paths are relative to the job file.", .0.display())]
    Missing(PathBuf),
    #[error("no file matches {}. Paths are relative to the job file.", .0.display())]
    NoMatch(PathBuf),
    #[error("\"{0}\" is a folder. To read the files in it, write \"{0}/*\".")]
    Folder(String),
    #[error("\"{0}\" is neither a file nor a glob: {1}.")]
    BadGlob(String, &'static str),
    #[error("cannot read {}: {}.", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
}

/// The files that `patterns` name, each once, in the order written and then by name. A glob leaves
/// out the files for which `is_result` holds. An error comes with its job key.
pub fn find<'a>(
    folder: &Path,
    patterns: &'a [(String, String)],
    is_result: impl Fn(&Path) -> bool,
) -> Result<Vec<Input>, (&'a str, InputError)> {
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for (key, pattern) in patterns {
        for path in expand(folder, pattern, &is_result).map_err(|error| (key.as_str(), error))? {
            if seen.insert((key, path.canonicalize().unwrap_or_else(|_| path.clone()))) {
                let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
                inputs.push(Input { key: key.clone(), name, path });
            }
        }
    }
    Ok(inputs)
}

fn expand(
    folder: &Path,
    pattern: &str,
    is_result: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, InputError> {
    let literal = folder.join(pattern);
    match literal.metadata() {
        Ok(found) if found.is_dir() => {
            Err(InputError::Folder(pattern.trim_end_matches('/').into()))
        }
        Ok(_) => Ok(vec![literal]),
        Err(_) if pattern.contains(['*', '?', '[']) => {
            let mut paths = matches(folder, pattern)?;
            paths.retain(|path| !path.is_dir() && !is_result(path));
            paths.sort();
            if paths.is_empty() { Err(InputError::NoMatch(literal)) } else { Ok(paths) }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(InputError::Missing(literal)),
        Err(error) => Err(InputError::Unreadable(literal, error)),
    }
}

fn matches(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, InputError> {
    let bad = |why| InputError::BadGlob(pattern.to_owned(), why);
    let base = folder.to_str().ok_or_else(|| bad("the job file's folder has no Unicode name"))?;
    let whole = Path::new(&glob::Pattern::escape(base)).join(pattern);
    let found = glob::glob(&whole.to_string_lossy()).map_err(|error| bad(error.msg))?;

    // As in a shell, only a written dot matches a hidden name. The library's own option for that
    // panics on a name that is not UTF-8.
    let plain =
        |path: &Path| PathBuf::from_iter(path.components().filter(|&c| c != Component::CurDir));
    let visible = glob::Pattern::new(&plain(&whole).to_string_lossy()).map_err(|e| bad(e.msg))?;
    let mut options = glob::MatchOptions::new();
    (options.require_literal_separator, options.require_literal_leading_dot) = (true, true);

    let mut paths = Vec::new();
    for path in found {
        let path =
            path.map_err(|error| InputError::Unreadable(error.path().into(), error.into()))?;
        if visible.matches_with(&plain(&path).to_string_lossy(), options) {
            paths.push(path);
        }
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn names(patterns: &[&str]) -> Result<Vec<String>, InputError> {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("jobs [new]");
        for name in ["b.csv", "a.csv", "[a].csv", ".c.csv", "d/e.csv", ".f/g.csv", "out/n.csv"] {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), "").unwrap();
        }
        let patterns: Vec<_> = patterns.iter().map(|&one| ("input".into(), one.into())).collect();
        let inputs = find(&folder, &patterns, |path| path.ends_with("out/n.csv"));
        Ok(inputs.map_err(|(_, error)| error)?.into_iter().map(|input| input.name).collect())
    }

    #[test]
    fn globs_are_sorted_and_leave_out_hidden_files_and_earlier_results() {
        assert_eq!(names(&["**/*.csv"]).unwrap(), ["[a].csv", "a.csv", "b.csv", "d/e.csv"]);
        assert_eq!(names(&["b.csv", "./?.csv"]).unwrap(), ["b.csv", "a.csv"]);
        assert_eq!(names(&[".f/*", ".*.csv"]).unwrap(), [".f/g.csv", ".c.csv"]);
        assert_eq!(names(&["d/../d/*"]).unwrap(), ["d/../d/e.csv"]);
    }

    #[test]
    fn a_file_that_exists_is_not_read_as_a_glob() {
        assert_eq!(names(&["[a].csv"]).unwrap(), ["[a].csv"]);
        assert_eq!(names(&["[b].csv"]).unwrap(), ["b.csv"]);
    }

    #[test]
    fn a_path_that_gives_no_file_is_an_error() {
        assert!(matches!(names(&["a.csv", "z.csv"]), Err(InputError::Missing(_))));
        assert!(matches!(names(&["*.xml"]), Err(InputError::NoMatch(_))));
        assert!(matches!(names(&["d/"]), Err(InputError::Folder(_))));
        assert!(matches!(names(&["[a"]), Err(InputError::BadGlob(..))));
    }
}
