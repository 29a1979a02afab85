//! Takes the paths of a job file that was written on Windows.

use std::path::Path;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WindowsPath {
    #[error(
        "{0:?} holds a control character, since a backslash in double quotes starts an escape. \
         Write / between folders."
    )]
    Escape(String),
    #[error(
        "'{0}' is on a Windows drive or share. Write the path that it has on this machine, such as \
         /mnt/c/... under WSL, or one relative to the job file."
    )]
    Drive(String),
}

/// `written` with `/` between its folders, unless `folder` has something of that very name.
pub fn with_slashes(folder: &Path, written: &str) -> Result<String, WindowsPath> {
    if folder.join(written).exists() {
        return Ok(written.to_owned());
    }
    match written.as_bytes() {
        _ if written.contains(char::is_control) => Err(WindowsPath::Escape(written.to_owned())),
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..] | [b'\\', ..] => {
            Err(WindowsPath::Drive(written.to_owned()))
        }
        _ => Ok(written.replace('\\', "/")),
    }
}
