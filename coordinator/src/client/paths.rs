//! What the paths that users write stand for.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("a path starts with ~, but there is no home folder. Set HOME, or write the path in full.")]
pub struct NoHome;

/// Where `written` starts from, and the rest of it. A leading `~` is the home folder.
pub fn split<'a>(folder: &Path, written: &'a Path) -> Result<(PathBuf, &'a Path), NoHome> {
    match written.strip_prefix("~") {
        Ok(rest) => Ok((std::env::home_dir().ok_or(NoHome)?, rest)),
        Err(_) => Ok((folder.to_owned(), written)),
    }
}

/// The path that `written` names, from `folder` if it is relative.
pub fn resolve(folder: &Path, written: &Path) -> Result<PathBuf, NoHome> {
    split(folder, written).map(|(start, rest)| start.join(rest))
}

/// The file beside `missing` whose name is most like its own, if any is much like it.
pub fn similar_file(missing: &Path) -> Option<PathBuf> {
    let wanted = missing.file_name()?.to_string_lossy().to_lowercase();
    let entries = Path::new(".").join(missing.parent()?).read_dir().ok()?;
    let scored = entries.flatten().map(|entry| {
        let name = entry.file_name();
        (strsim::jaro_winkler(&wanted, &name.to_string_lossy().to_lowercase()), name)
    });
    (scored.filter(|(likeness, _)| *likeness > 0.85))
        .map(|(likeness, name)| (likeness, missing.with_file_name(name)))
        .filter(|(_, path)| path.is_file())
        .max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1)))
        .map(|(_, path)| path)
}

/// Leaves out each `new/..` whose folder does not exist. Such a path leads nowhere until its
/// folders are made, and then to a place that may be in use. Any other `..` may follow a link.
pub fn without_detours(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for component in path.components() {
        let is_detour = component == Component::ParentDir
            && direct.file_name().is_some()
            && direct.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        if is_detour {
            direct.pop();
        } else {
            direct.push(component);
        }
    }
    if direct.as_os_str().is_empty() { ".".into() } else { direct }
}
