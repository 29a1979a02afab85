//! A shell that tidies up after this process, even if that is killed.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;

/// It leads a new process group, and runs its script once this is dropped or this process is gone.
#[derive(Debug)]
pub struct Undertaker(Child);

impl Undertaker {
    /// The script has `argument` as `$1`.
    pub fn start(script: &str, argument: impl AsRef<OsStr>) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("read -r _; {script}"), "sh"]).arg(argument).env_clear();
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.process_group(0).spawn().map(Self)
    }

    pub fn group(&self) -> Pid {
        Pid::from_child(&self.0)
    }
}

impl Drop for Undertaker {
    fn drop(&mut self) {
        // This closes its standard input first.
        let _ = self.0.wait();
    }
}
