//! The `worker` command.

use std::io;
use std::process::ExitCode;

use clap::Parser;
use skerry_api::Failure;
use skerry_kernels::{Isa, similarity};
use skerry_proto::{AddressError, Link, Token, TokenError};
use worker::console::{self, say};
use worker::{DeviceError, DeviceOptions, Worker, WorkerError, machine};

/// Lends this machine to a Skerry coordinator
#[derive(Parser)]
#[command(name = "worker", version)]
enum Command {
    /// Run a coordinator's tasks until stopped, waiting for it whenever it is away
    Run {
        /// The coordinator's address, such as http://127.0.0.1:7400
        #[arg(long, env = "SKERRY_SERVER", value_name = "URL")]
        coordinator: String,
        #[command(flatten)]
        device: DeviceOptions,
    },
    /// List the devices, test every kernel against its reference, and print speeds
    Check {
        /// CPU threads [default: all that this process is allowed]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
        threads: Option<u16>,
    },
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0} failed the check. Do not use it: choose another with --isa.")]
    Check(String),
}

fn main() -> ExitCode {
    let command = Command::parse();
    console::start_logging("info");
    let outcome = match command {
        Command::Run { coordinator, device } => run(&coordinator, &device),
        Command::Check { threads } => check(threads.map(usize::from)),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    console::note(format_args!("error: {error}"));
    ExitCode::from(match error {
        Error::Check(_) => 1,
        Error::Io(_) => 3,
        _ => 2,
    })
}

fn run(coordinator: &str, device: &DeviceOptions) -> Result<(), Error> {
    let link = Link::remote(coordinator, Token::from_environment()?)?;
    let cpu = device.open()?;
    tracing::info!("computing on {cpu}");
    let worker = Worker::new(link, cpu, skerry_workloads::ALL)?;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(async { Ok(worker.run(console::stop_signal()?).await?) });
    // A device may be in the middle of a task, which must not find its runtime gone.
    std::mem::forget(runtime);
    outcome
}

fn check(threads: Option<usize>) -> Result<(), Error> {
    let gibibytes = machine::memory_bytes() as f64 / f64::from(1 << 30);
    say(format_args!("{}: {gibibytes:.1} GiB of memory", machine::host_name()))?;
    let mut failed = Vec::new();
    for isa in Isa::available() {
        let cpu = worker::Cpu::new(threads, isa, None)?;
        say(format_args!("{cpu}{}", if isa == Isa::best() { " (the default)" } else { "" }))?;
        match cpu.run(|_| similarity::check(isa).map_err(|error| Failure::Fatal(error.to_string())))
        {
            Ok(speeds) => {
                for speed in speeds {
                    let millions = speed.pairs_per_second / 1e6;
                    say(format_args!(
                        "  {:<24} correct  {millions:>8.1} million pairs a second",
                        speed.kernel
                    ))?;
                }
            }
            Err(failure) => {
                say(format_args!("  FAILED: {failure}"))?;
                failed.push(cpu.backend());
            }
        }
    }
    say("cuda: this build has no CUDA back end")?;
    if failed.is_empty() { Ok(()) } else { Err(Error::Check(failed.join(", "))) }
}
