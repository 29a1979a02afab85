//! The command line: reads the arguments, runs one command, and chooses the exit status.

mod arguments;
mod check;
mod digest;
mod following;
mod guard;
mod import;
mod init;
mod jobs;
mod json;
mod plan;
mod progress;
mod query;
mod scaling;
mod select;
mod serve;
mod submit;
mod text;
mod tips;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use skerry_api::{Failure, Workloads};
use skerry_process::console;
use skerry_proto::{AddressError, LinkError, TokenError};
use worker::{DeviceError, WorkerError};

use self::arguments::Command;
use crate::access::SetupError;
use crate::client::ClientError;
use crate::store::StoreError;

const FOUND_ERRORS: u8 = 1;
const BAD_INPUT: u8 = 2;
const FAILED: u8 = 3;

/// Why a command did not succeed.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Worker(#[from] WorkerError),
    #[error(transparent)]
    Select(#[from] select::SelectFailure),
    #[error(transparent)]
    Import(#[from] skerry_import::ImportError),
    #[error(transparent)]
    Query(#[from] query::QueryError),
    #[error(transparent)]
    Index(#[from] skerry_workloads::triage::IndexError),
    #[error(transparent)]
    Check(#[from] skerry_workloads::openacc_check::CheckError),
    #[error("there is no rule `{name}`. The nearest is `{nearest}`.")]
    UnknownRule { name: String, nearest: &'static str },
    #[error("{0} is an earlier result, which this would replace. Choose another output folder.")]
    WouldReplace(String),
    /// The command has said all there is to say.
    #[error("it ended with status {status}.")]
    Told { status: u8 },
    #[error("{0}.")]
    Io(#[from] io::Error),
    #[error(
        "this needs a running coordinator. Give --server URL or --access FILE, \
         or set SKERRY_SERVER or SKERRY_ACCESS."
    )]
    NoServer,
    #[error(
        "SKERRY_TOKEN is too short to guard a network port. \
         Give it 16 characters or more, or unset it and use the access files."
    )]
    ShortToken,
    #[error("--advertise says http://, but this serves TLS. Write https://, or add --insecure.")]
    AdvertisedPlain,
    #[error("cannot listen on {address}: {source}. Give {flag} a free address, as HOST:PORT.")]
    Listen { flag: &'static str, address: String, source: io::Error },
    #[error("{} exists already. Move it, or run this in another folder.", .0.display())]
    Exists(PathBuf),
    #[error("job {0} was cancelled.")]
    Cancelled(String),
    #[error("the job found errors.")]
    JobFoundErrors,
    #[error("interrupted.")]
    Interrupted { signal: u8 },
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Client(failure.into())
    }
}

impl Error {
    fn exit_status(&self) -> u8 {
        match self {
            Self::Interrupted { signal } => 128 + signal,
            Self::JobFoundErrors => FOUND_ERRORS,
            Self::Client(error) if !error.is_bad_input() => FAILED,
            Self::Told { status } => *status,
            Self::Check(error) if !error.is_bad_input() => FAILED,
            Self::Import(error) if error.may_pass() => FAILED,
            Self::Worker(_) | Self::Io(_) | Self::Cancelled(_) => FAILED,
            _ => BAD_INPUT,
        }
    }
}

/// Runs the command in this process's arguments.
pub fn main(workloads: Workloads) -> ExitCode {
    let command = Command::read(workloads);
    let serving = matches!(command, Command::Serve(_));
    console::start_logging(match command {
        Command::Serve(_) | Command::Query(_) => "info",
        Command::Access(_) => "warn",
        _ => "error",
    });
    // Only a standing coordinator has traffic for more than one thread.
    let threads = if serving { 4 } else { 1 };
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let outcome = runtime.map_err(Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command, workloads));
        // An interrupted task may still be computing: neither wait for it nor pull its runtime away.
        std::mem::forget(runtime);
        outcome
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if !matches!(error, Error::Told { .. }) {
        console::note(format_args!("error: {error}"));
    }
    ExitCode::from(error.exit_status())
}

async fn run(command: Command, workloads: Workloads) -> Result<(), Error> {
    match command {
        Command::Submit { job, remote, detach, flags, device } => {
            until_stopped(submit::submit(&job, &remote, detach, &flags, &device, workloads)).await
        }
        Command::Plan { job, json, device } => {
            until_stopped(plan::plan(&job, json, &device, workloads)).await
        }
        Command::Init { kind } => init::init(&kind, workloads),
        Command::Import(options) => import::import(options),
        Command::Select(options) => select::select(&options),
        Command::Query(options) => query::query(*options).await,
        Command::Digest(options) => digest::digest(&options),
        Command::Check(options) => check::check(*options).await,
        Command::Launch(options) => check::launch::launch(&options),
        Command::ReportRun { folder, events } => check::launch::report_run(&folder, &events),
        Command::Serve(options) => serve::serve(&options, workloads).await,
        Command::Access(options) => guard::make_access(&options),
        Command::Jobs { remote } => jobs::list_jobs(&remote).await,
        Command::Workers { remote } => jobs::list_workers(&remote).await,
        Command::Status { job, remote } => jobs::status(&job, &remote).await,
        Command::Watch { job, remote, following } => {
            until_stopped(jobs::watch(&job, &remote, &following)).await
        }
        Command::Cancel { job, remote } => jobs::cancel(&job, &remote).await,
        Command::Fetch { job, output, remote, following } => {
            until_stopped(jobs::fetch(&job, output, &remote, &following)).await
        }
        Command::SelfHelp(help) => Ok(help.run(Command::grammar(workloads))?),
    }
}

/// Drops `command` on Ctrl-C or SIGTERM, which removes whatever it had half made.
async fn until_stopped(command: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    let stop = skerry_process::signals::stop_signal()?;
    tokio::select! {
        outcome = command => outcome,
        signal = stop => Err(Error::Interrupted { signal }),
    }
}
