//! The `worker` command.

use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::process::ExitCode;
use std::time::Instant;

use clap::{CommandFactory, Parser};
use skerry_process::console::{self, printable};
use skerry_process::{AccessOption, SelfHelp};
use skerry_proto::{LinkError, Role};
use worker::{
    CheckFailure, DeviceError, DeviceOptions, DiskCache, ExecOptions, Hardware, Leaving, Worker,
    WorkerError,
};

/// Lends this machine to a Skerry coordinator
#[derive(Parser)]
#[command(
    name = "worker",
    version,
    after_help = "To join a cluster: worker run --access worker.access"
)]
enum Command {
    /// Run a coordinator's tasks until stopped, waiting for it whenever it is away
    Run(Run),
    /// List the devices, test every kernel against its reference, and print speeds
    Check {
        #[command(flatten)]
        hardware: Hardware,
    },
    #[command(flatten)]
    SelfHelp(SelfHelp),
}

#[derive(clap::Args)]
struct Run {
    /// The coordinator's address, such as http://127.0.0.1:7400 [default: the access file's]
    #[arg(long, env = "SKERRY_SERVER", hide_env_values = true, value_name = "URL")]
    #[arg(alias = "server")]
    coordinator: Option<String>,
    #[command(flatten)]
    access: AccessOption,
    /// Keep downloaded blocks in this folder too; workers may share it
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The most that the cache folder holds
    #[arg(long, value_name = "SIZE", value_parser = skerry_api::size::parse, default_value = "10G")]
    cache_size: u64,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    leaving: Leaving,
    #[command(flatten)]
    exec: ExecOptions,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error("a worker needs a coordinator. Give --access FILE or --coordinator URL.")]
    NoCoordinator,
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Check(#[from] CheckFailure),
}

fn main() -> ExitCode {
    let command = Command::parse();
    console::start_logging("info");
    let outcome = match command {
        Command::Run(flags) => run(flags),
        Command::Check { hardware } => worker::check(&hardware).map_err(Error::from),
        Command::SelfHelp(help) => help.run(Command::command()).map_err(Error::from),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    console::note(format_args!("error: {error}"));
    ExitCode::from(match error {
        Error::Check(CheckFailure::Failed(_)) => 1,
        Error::Io(_) | Error::Check(CheckFailure::Io(_)) | Error::Worker(WorkerError::Spent(_)) => {
            3
        }
        _ => 2,
    })
}

fn run(flags: Run) -> Result<(), Error> {
    let Run { coordinator, access, cache, cache_size, device, leaving, exec } = flags;
    let started = Instant::now();
    let link = access.link(Role::Worker, coordinator.as_deref())?.ok_or(Error::NoCoordinator)?;
    let cache = cache.map(|folder| DiskCache::open(&folder, cache_size)).transpose()?;
    let work = async {
        // Caught before a driver starts, since a container's first process ignores them otherwise.
        let (stop, drain) = skerry_process::signals::stop_and_drain()?;
        let mut stop = pin!(stop);
        let devices = tokio::select! {
            opened = tokio::task::spawn_blocking(move || device.open()) => {
                opened.map_err(io::Error::from)??
            }
            _ = &mut stop => return Ok(()),
        };
        devices.absence.iter().for_each(|cause| tracing::info!("no GPU: {}", printable(cause)));
        devices.left_out.iter().for_each(|line| tracing::warn!("{}", printable(line)));
        tracing::info!("computing on {}", printable(&devices.to_string()));
        let worker = Worker::new(link, devices, skerry_workloads::ALL)?
            .allowing(exec.limits(skerry_workloads::ALL));
        Ok(worker.with_cache(cache).leaving(leaving, started).run_and_drain(stop, drain).await?)
    };
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A device may be in the middle of a task, which must not find its runtime gone.
    std::mem::forget(runtime);
    outcome
}
