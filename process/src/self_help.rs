//! The commands by which either binary describes itself: to a shell, and to `man`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Command;
use clap_complete::Shell;

/// Both binaries flatten these into their own commands.
#[derive(clap::Subcommand)]
pub enum SelfHelp {
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Write a manual page for each command
    Manual {
        /// Where to write them, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl SelfHelp {
    /// Describes `binary`, the whole command line that this was parsed from.
    pub fn run(&self, binary: Command) -> io::Result<()> {
        match self {
            Self::Completions { shell } => print_completions(*shell, &binary),
            Self::Manual { folder } => write_manual(binary, folder).map_err(|error| {
                let message = format!("cannot write in {}: {error}", folder.display());
                io::Error::new(error.kind(), message)
            }),
        }
    }
}

fn print_completions(shell: Shell, binary: &Command) -> io::Result<()> {
    // The generator would offer hidden commands too.
    let shown = binary.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut offered = Command::new("skerry").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // It panics if a write fails, so it gets memory to write to.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut offered, binary.get_name(), &mut script);
    match io::stdout().write_all(&script) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

fn write_manual(binary: Command, folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(binary, folder)
}
