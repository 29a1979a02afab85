//! What to check, and under which limits.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// One program, and how to build and run it. Relative paths start from `folder`.
#[derive(Clone, Debug)]
pub struct Request {
    /// The working directory of the compiler and of the program.
    pub folder: PathBuf,
    /// Sources, and object files and libraries for the link.
    pub files: Vec<String>,
    /// For the compiler and the linker, after those of a file's entry in the database.
    pub flags: Vec<String>,
    pub database: DatabaseChoice,
    pub compilers: Compilers,
    /// With none, the program is only read: nothing is built.
    pub runs: Vec<Run>,
    /// How long one run may take before the watchdog ends it.
    pub timeout: Duration,
    /// The bytes of the device that is modelled.
    pub device_memory: u64,
    pub limits: ProgramLimits,
    pub environment: Environment,
    /// Where the build's own temporary folder is made. It is removed afterwards.
    pub scratch: PathBuf,
    /// How many files are worked on at once.
    pub threads: usize,
}

impl Request {
    /// One run with no arguments, built by gcc on all cores.
    pub fn new(folder: PathBuf, files: Vec<String>) -> Self {
        Self {
            folder,
            files,
            flags: Vec::new(),
            database: DatabaseChoice::None,
            compilers: Compilers::default(),
            runs: vec![Run::default()],
            timeout: Duration::from_secs(60),
            device_memory: crate::DEVICE_MEMORY,
            limits: ProgramLimits::default(),
            environment: Environment::Inherited,
            scratch: std::env::temp_dir(),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

/// Which `compile_commands.json` gives each file's own flags.
#[derive(Clone, Debug)]
pub enum DatabaseChoice {
    None,
    /// The nearest that lists the file: in its folder, in those above, or in their `build`.
    Nearest,
    /// This file, or the one in this folder. If no files are named, all its entries are checked.
    At(PathBuf),
}

/// Commands that start gcc, such as `gcc-13` or `ccache gcc`. One that is not given is the other's
/// sibling, or else `gcc` or `g++`.
#[derive(Clone, Debug, Default)]
pub struct Compilers {
    pub c: Option<String>,
    pub cxx: Option<String>,
}

/// One run of the program.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub arguments: Vec<String>,
    /// A file. With none, the program reads nothing.
    pub stdin: Option<PathBuf>,
}

/// What the program may use. The compiler has the same memory.
#[derive(Clone, Copy, Debug)]
pub struct ProgramLimits {
    pub memory_bytes: u64,
    /// Of standard output and standard error.
    pub output_bytes: u64,
    /// Of any one file that it writes.
    pub file_bytes: u64,
}

impl Default for ProgramLimits {
    /// A limit on the output alone, which is held in memory.
    fn default() -> Self {
        Self { memory_bytes: u64::MAX, output_bytes: 256 << 20, file_bytes: u64::MAX }
    }
}

/// The variables that the compiler and the program see, besides the checker's own.
#[derive(Clone, Debug)]
pub enum Environment {
    Inherited,
    Only(Vec<(OsString, OsString)>),
}
