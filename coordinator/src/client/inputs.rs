//! Turns the paths and globs of a job file into a list of files.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::paths::{self, NoHome};

const WILDCARDS: [char; 3] = ['*', '?', '['];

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
    #[error("there is no file {}. The nearest is {}.", .0.display(), .1.display())]
    Misspelt(PathBuf, PathBuf),
    #[error("no file matches {}. Paths are relative to the job file.", .0.display())]
    NoMatch(PathBuf),
    #[error("\"{0}\" is a folder. To read the files in it, write \"{0}/*\".")]
    Folder(String),
    #[error("the folder {} holds no files. Name hidden ones with a glob, such as \".*\".", .0.display())]
    EmptyFolder(PathBuf),
    #[error("\"{0}\" is neither a file nor a glob: {1}.")]
    BadGlob(String, &'static str),
    #[error("cannot read {}: {}.", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error(transparent)]
    NoHome(#[from] NoHome),
}

/// The files that `patterns` name, each once, in the order written and then by name. A glob or a
/// folder leaves out the files for which `is_result` holds. An error comes with its job key.
pub fn find<'a>(
    folder: &Path,
    patterns: &'a [(String, String)],
    reads_folders: bool,
    is_result: impl Fn(&Path) -> bool,
) -> Result<Vec<Input>, (&'a str, InputError)> {
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for (key, pattern) in patterns {
        let paths = expand(folder, pattern, reads_folders, &is_result);
        for path in paths.map_err(|error| (key.as_str(), error))? {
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
    reads_folders: bool,
    is_result: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, InputError> {
    let literal = paths::resolve(folder, Path::new(pattern))?;
    let files = |mut paths: Vec<PathBuf>| {
        paths.retain(|path| !path.is_dir() && !is_result(path));
        paths.sort();
        Some(paths).filter(|paths| !paths.is_empty())
    };
    match literal.metadata() {
        Ok(found) if found.is_dir() && reads_folders => {
            // The one hidden name that is an input: coverage.py's, in parallel mode with a suffix.
            let below = [matches(&literal, "**")?, matches(&literal, "**/.coverage")?];
            files([below.concat(), matches(&literal, "**/.coverage.*")?].concat())
                .ok_or(InputError::EmptyFolder(literal))
        }
        Ok(found) if found.is_dir() => {
            Err(InputError::Folder(pattern.trim_end_matches('/').into()))
        }
        Ok(_) => Ok(vec![literal]),
        Err(_) if pattern.contains(WILDCARDS) => {
            files(matches(folder, pattern)?).ok_or(InputError::NoMatch(literal))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(match paths::similar_file(&literal) {
                Some(similar) => InputError::Misspelt(literal, similar),
                None => InputError::Missing(literal),
            })
        }
        Err(error) => Err(InputError::Unreadable(literal, error)),
    }
}

/// Walks the folders here, because the library's own walk passes over names that are not UTF-8
/// and follows links in circles.
fn matches(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, InputError> {
    let (start, rest) = paths::split(folder, Path::new(pattern))?;
    let mut parts: Vec<_> = rest.iter().map(OsStr::to_string_lossy).collect();
    if parts.last().is_some_and(|last| last == "**") {
        parts.push("*".into());
    }
    let mut paths = vec![start];
    for part in parts {
        let mut next = Vec::new();
        if part == "**" {
            while let Some(path) = paths.pop() {
                let below = children(&path, |name| !name.starts_with('.'))?;
                paths.extend(below.into_iter().filter(|path| path.is_dir() && !path.is_symlink()));
                next.push(path);
            }
        } else if part.contains(WILDCARDS) {
            let glob = glob::Pattern::new(&part)
                .map_err(|error| InputError::BadGlob(pattern.to_owned(), error.msg))?;
            // As in a shell, only a written dot matches a hidden name.
            let wanted = |name: &str| {
                glob.matches(name) && (part.starts_with('.') || !name.starts_with('.'))
            };
            for path in &paths {
                next.extend(children(path, wanted)?);
            }
        } else {
            next.extend(paths.iter().map(|path| path.join(&*part)).filter(|path| path.exists()));
        }
        paths = next;
    }
    Ok(paths)
}

/// The wanted entries of `path`. A file has none.
fn children(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>, InputError> {
    let folder = Path::new(".").join(path);
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let names = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
        .map_err(|error| InputError::Unreadable(path.to_owned(), error));
    let names: Vec<OsString> = names?;
    let names = names.iter().filter(|name| wanted(&name.to_string_lossy()));
    Ok(names.map(|name| path.join(name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(patterns: &[&str]) -> Result<Vec<String>, InputError> {
        names_with(patterns, false)
    }

    fn names_with(patterns: &[&str], folders: bool) -> Result<Vec<String>, InputError> {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("jobs [new]");
        let hidden = [".c.csv", ".f/g.csv", ".h/.coverage.7", ".h/.coveragerc"];
        for name in ["b.csv", "a.csv", "[a].csv", "d/e.csv", "out/n.csv"].into_iter().chain(hidden)
        {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), "").unwrap();
        }
        let patterns: Vec<_> = patterns.iter().map(|&one| ("input".into(), one.into())).collect();
        let inputs = find(&folder, &patterns, folders, |path| path.ends_with("out/n.csv"));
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
    #[cfg(target_os = "linux")]
    fn an_absolute_glob_finds_names_of_any_encoding_and_survives_a_circle_of_links() {
        use std::os::unix::ffi::OsStrExt;

        let root = tempfile::tempdir().unwrap();
        let file = root.path().join(OsStr::from_bytes(b"caf\xe9.csv"));
        fs::write(&file, "").unwrap();
        std::os::unix::fs::symlink(".", root.path().join("again")).unwrap();
        let pattern = format!("{}/**", root.path().display());
        assert_eq!(expand(Path::new("elsewhere"), &pattern, false, |_| false).unwrap(), [file]);
    }

    #[test]
    fn a_folder_stands_for_the_files_below_it_where_the_workload_says_so() {
        assert_eq!(names_with(&["d/"], true).unwrap(), ["d/e.csv"]);
        assert_eq!(names_with(&[".h"], true).unwrap(), [".h/.coverage.7"]);
        assert_eq!(names_with(&["."], true).unwrap(), ["[a].csv", "a.csv", "b.csv", "d/e.csv"]);
        assert!(matches!(names_with(&["out"], true), Err(InputError::EmptyFolder(_))));
    }

    #[test]
    fn a_file_that_exists_is_not_read_as_a_glob() {
        assert_eq!(names(&["[a].csv"]).unwrap(), ["[a].csv"]);
        assert_eq!(names(&["[b].csv"]).unwrap(), ["b.csv"]);
    }

    #[test]
    fn a_path_that_gives_no_file_is_an_error() {
        assert!(matches!(names(&["a.csv", "z.xml"]), Err(InputError::Missing(_))));
        assert!(matches!(names(&["A.CSV"]), Err(InputError::Misspelt(..))));
        assert!(matches!(names(&["*.xml"]), Err(InputError::NoMatch(_))));
        assert!(matches!(names(&["d/"]), Err(InputError::Folder(_))));
        assert!(matches!(names(&["[a"]), Err(InputError::BadGlob(..))));
    }
}
