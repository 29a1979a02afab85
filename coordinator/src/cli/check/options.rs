//! The flags of `coordinator check`.

use std::path::PathBuf;
use std::time::Duration;

use skerry_workloads::openacc_check::{Compilers, DatabaseChoice, Request, Run};

#[derive(clap::Args)]
pub struct Options {
    /// The program's C and C++ files, and any object files and libraries
    #[arg(value_name = "FILE", required_unless_present_any = ["database", "collect", "explain"])]
    files: Vec<String>,
    /// Only read the files: build and run nothing
    #[arg(long = "static", conflicts_with_all = ["arg", "args", "stdin"])]
    static_only: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print SARIF 2.1.0
    #[arg(long, conflicts_with = "json")]
    pub sarif: bool,
    /// How long a run may take before the watchdog ends it
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = timeout)]
    timeout: Duration,
    /// Write the reports, the instrumented source and the history log to this folder
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// One argument of the program; repeat it for more
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// All the program's arguments, quoted as for a shell; repeat it for more runs
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true, value_parser = words)]
    #[arg(conflicts_with = "arg")]
    args: Vec<Words>,
    /// A file for the program's standard input [default: none]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// The memory of the device that is modelled
    #[arg(long, value_name = "SIZE", default_value = "16Gi", value_parser = skerry_api::size::parse)]
    device_memory: u64,
    /// compile_commands.json, or its folder; with no FILE, read all that it lists
    /// [default: the nearest that lists FILE]
    #[arg(short = 'p', long, value_name = "DIR")]
    database: Option<PathBuf>,
    /// The gcc to use [default: CC and CXX, or gcc and g++]
    #[arg(long, value_name = "CC")]
    compiler: Option<String>,
    /// Report on a project that was built through `coordinator launch`, from that one's folder
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["files", "flags", "static_only", "output", "database", "arg", "args", "stdin"])]
    pub collect: Option<PathBuf>,
    /// Explain a rule, with an example and its fix
    #[arg(long, value_name = "RULE", exclusive = true)]
    pub explain: Option<String>,
    /// Flags for the compiler and the linker
    #[arg(last = true, value_name = "COMPILER_FLAGS")]
    flags: Vec<String>,
}

#[derive(Clone)]
struct Words(Vec<String>);

impl Options {
    pub fn request(&self, here: PathBuf) -> Request {
        let mut request = Request::new(here, self.files.clone());
        let run = |arguments: &Vec<String>| Run {
            arguments: arguments.clone(),
            stdin: self.stdin.clone(),
        };
        request.runs = match &self.args[..] {
            _ if self.static_only => Vec::new(),
            [] => vec![run(&self.arg)],
            several => several.iter().map(|words| run(&words.0)).collect(),
        };
        if !self.static_only {
            // A huge allocation then fails, and the machine does not.
            let memory = Some(skerry_process::machine::memory_bytes()).filter(|&known| known > 0);
            request.limits.memory_bytes = memory.map_or(u64::MAX, |memory| memory / 4 * 3);
        }
        request.compilers = match &self.compiler {
            Some(compiler) => Compilers { c: Some(compiler.clone()), cxx: None },
            None => Compilers { c: std::env::var("CC").ok(), cxx: std::env::var("CXX").ok() },
        };
        request.database =
            self.database.clone().map_or(DatabaseChoice::Nearest, DatabaseChoice::At);
        request.flags.clone_from(&self.flags);
        request.timeout = self.timeout;
        request.device_memory = self.device_memory;
        request
    }
}

fn timeout(text: &str) -> Result<Duration, String> {
    let length = skerry_api::duration::parse(text)?;
    if length.is_zero() { Err("a run needs more time than none.".into()) } else { Ok(length) }
}

fn words(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("a quote is never closed.")
}
