//! The scratch folder of one unit: where its files go, and what its programs see.
//!
//! Names keep their places relative to one another. The working folder lies deep enough for those
//! that start with `..`, and absolute ones hang from a root of their own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use skerry_openacc_sandbox::{Command, Scratch};

use crate::names;

const USUAL_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Stands for each folder from the highest that a name reaches, down to the job file's.
const UNNAMED: &str = ".job";

pub struct Workspace {
    scratch: Scratch,
    /// Stands for the job file's folder.
    pub folder: PathBuf,
    pub temporary: PathBuf,
    /// Scratch paths and what the job calls them, with each before those that it starts with.
    aliases: Vec<(Vec<u8>, String)>,
}

impl Workspace {
    /// For names that climb at most `height` folders.
    pub fn new(height: usize) -> io::Result<Self> {
        let scratch = Scratch::new_in(&std::env::temp_dir())?;
        let mut folder = scratch.path().join("files");
        folder.extend(std::iter::repeat_n(UNNAMED, height));
        let temporary = scratch.path().join("tmp");
        for path in [&folder, &temporary, &scratch.path().join("home")] {
            fs::create_dir_all(path)?;
        }
        let levels = folder.ancestors().take(height + 1).zip(0..);
        let mut aliases = Vec::new();
        for (path, up) in levels {
            // SARIF has a scheme before an absolute path, and none before a relative one.
            let url = [b"file://".as_slice(), &with_slash(path)].concat();
            aliases.extend([url, with_slash(path)].map(|path| (path, "../".repeat(up))));
        }
        aliases.push((with_slash(&scratch.path().join("root")), "/".into()));
        aliases.push((with_slash(scratch.path()), "scratch/".into()));
        Ok(Self { scratch, folder, temporary, aliases })
    }

    /// What a program in the working folder calls the file of this normal name.
    pub fn spelling(&self, name: &str) -> String {
        match name.starts_with('/') {
            true => format!("{}/root{name}", self.scratch.path().display()),
            false => name.to_owned(),
        }
    }

    pub fn add(&self, name: &str, mut bytes: impl Read) -> io::Result<()> {
        let path = self.folder.join(self.spelling(name));
        let depth = self.folder.components().count() - self.scratch.path().components().count();
        if !names::is_fit(name) || names::height(name) >= depth {
            return Err(io::Error::other(format!("the name {name:?} leads out of the folder")));
        }
        path.parent().map(fs::create_dir_all).transpose()?;
        io::copy(&mut bytes, &mut File::create_new(path)?).map(drop)
    }

    /// Built from nothing, so that it holds none of the worker's secrets.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        vec![
            ("PATH".into(), std::env::var_os("PATH").unwrap_or_else(|| USUAL_PATH.into())),
            ("HOME".into(), self.scratch.path().join("home").into()),
            ("TMPDIR".into(), self.temporary.clone().into()),
            ("LANG".into(), "C.UTF-8".into()),
        ]
    }

    /// A text with the job's own names in place of scratch paths.
    pub fn renamed(&self, text: Vec<u8>) -> Vec<u8> {
        self.aliases.iter().fold(text, |text, (path, name)| {
            let (mut renamed, mut done) = (Vec::with_capacity(text.len()), 0);
            for start in memmem::find_iter(&text, path) {
                renamed.extend([&text[done..start], name.as_bytes()].concat());
                done = start + path.len();
            }
            renamed.extend(&text[done..]);
            renamed
        })
    }

    pub fn rename(&self, text: &mut String) {
        *text = String::from_utf8_lossy(&self.renamed(std::mem::take(text).into())).into_owned();
    }
}

fn with_slash(path: &Path) -> Vec<u8> {
    [path.as_os_str().as_bytes(), b"/"].concat()
}

/// A sentence on the first tool that checks need, and that is not on the `PATH`.
pub fn missing_tool() -> Option<String> {
    let missing = ["gcc", "g++", "addr2line"].into_iter().find(|it| !Command::new(it).exists())?;
    Some(format!(
        "{missing} is not on this machine's PATH, so OpenACC checks that need it will fail here. \
         Install gcc, g++ and binutils."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_stays_inside_and_comes_back_as_it_was() {
        let workspace = Workspace::new(2).unwrap();
        for name in ["a.c", "d/a.c", "../a.c", "../../d/a.c", "/a.c"] {
            workspace.add(name, name.as_bytes()).unwrap();
            let path = workspace.folder.join(workspace.spelling(name)).canonicalize().unwrap();
            assert!(path.starts_with(workspace.scratch.path()), "{name}");
            let mut message = format!("{0}:1 and {0}:2", path.display());
            workspace.rename(&mut message);
            assert_eq!(message, format!("{name}:1 and {name}:2"));
        }
        for name in ["../../../a.c", "d/../../../../a.c", "/../../a.c"] {
            assert!(workspace.add(name, io::empty()).is_err(), "{name}");
        }
    }
}
