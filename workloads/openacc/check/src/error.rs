//! Why a check could not be made. Trouble with the program itself is a finding instead.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error("there is no C or C++ source to check. Name one, or give -p and a build folder.")]
    NoSources,
    #[error("the compiler `{0}` was not found. Install gcc and g++, or name another gcc.")]
    NoCompiler(String),
    #[error(
        "`{0}` is not gcc, whose instrumentation the checker needs. Name a gcc instead, \
         whichever compiler the program is meant for."
    )]
    NotGcc(String),
    #[error("cannot read {}: {source}.", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} {problem}. Mend it, or have the build write it again.", path.display())]
    Malformed { path: PathBuf, problem: String },
    #[error(
        "there is no compile_commands.json at {}. CMake writes one with \
         -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and `bear -- make` writes one for make.",
        .0.display()
    )]
    NoDatabase(PathBuf),
    #[error(
        "{} is not empty, and is not a launcher's folder. Choose a new or empty output folder.",
        .0.display()
    )]
    Occupied(PathBuf),
    #[error(
        "{} holds no results of a build. Build the project afresh through `coordinator launch`, \
         and name the folder that this makes, by default skerry-check.",
        .0.display()
    )]
    NothingBuilt(PathBuf),
    #[error(
        "{} is damaged, or is another version's. Delete the launcher's folder, and build afresh.",
        .0.display()
    )]
    StaleRecord(PathBuf),
    #[error("cannot write {}: {source}.", path.display())]
    Unwritable { path: PathBuf, source: io::Error },
    #[error("cannot start {program}: {source}.")]
    Start { program: String, source: io::Error },
    #[error("the check was stopped.")]
    Cancelled,
}

impl CheckError {
    /// Whether the same request would fail again.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Unwritable { .. } | Self::Start { .. } | Self::Cancelled)
    }

    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Unreadable { path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Unwritable { path: path.to_owned(), source }
    }
}
