//! A command whose limits are in force before its first instruction.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::{Deref, DerefMut};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, Stdio};

use rustix::process::Pid;

use crate::Limits;

const LIMITS: &str = "SKERRY_LIMITS";
const PRELUDE: &str = r#"eval "$SKERRY_LIMITS" && unset SKERRY_LIMITS && exec "$@""#;

/// A [`process::Command`] to use as any other: set its arguments, environment, folder and standard
/// input, which is otherwise empty.
///
/// It is a type of its own because it starts as a shell, which sets the limits and then becomes the
/// program. The shell never interprets the arguments.
#[derive(Debug)]
pub struct Command {
    shell: process::Command,
    program: OsString,
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut shell = process::Command::new("/bin/sh");
        shell.args(["-c", PRELUDE, "sh"]).arg(&program).stdin(Stdio::null());
        Self { shell, program: program.as_ref().to_owned() }
    }

    /// Starts it in a process group.
    pub(crate) fn start(mut self, limits: &Limits, group: Pid) -> io::Result<Child> {
        // The shell would tell of this by a status that a program may have too.
        if !self.exists() {
            let message = format!("there is no program {}", self.program.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        }
        self.env(LIMITS, limits.script()).process_group(group.as_raw_pid());
        self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    }

    /// Whether there is such a program, on the `PATH` that it would have.
    pub fn exists(&self) -> bool {
        let here = self.get_current_dir().unwrap_or(Path::new("."));
        let runs = |folder: &Path| {
            let file = folder.join(&self.program).metadata();
            file.is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        if self.program.as_encoded_bytes().contains(&b'/') {
            return runs(here);
        }
        let path = match self.get_envs().find(|(name, _)| *name == "PATH") {
            Some((_, value)) => value.map(OsStr::to_owned),
            None => env::var_os("PATH"),
        };
        let path = path.unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        env::split_paths(&path).any(|folder| runs(&here.join(folder)))
    }
}

impl Deref for Command {
    type Target = process::Command;

    fn deref(&self) -> &Self::Target {
        &self.shell
    }
}

impl DerefMut for Command {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.shell
    }
}
