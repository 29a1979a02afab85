//! The commands and their flags.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, FromArgMatches};
use skerry_api::Workloads;
use skerry_process::{AccessOption, SelfHelp};
use skerry_proto::{Link, Role};
use worker::DeviceOptions;

use super::following::{Following, Submitting};
use super::{Error, tips};
use crate::client::Client;

const FIRST_STEPS: &str = "\
To start, \"coordinator init KIND\" writes a job file, and \"coordinator submit job.toml\" runs it.

Exit status: 0 done, 1 a checker found errors, 2 bad usage or input, 3 the job failed.";

/// Runs Skerry jobs, on this machine alone or on a cluster of workers
#[derive(clap::Parser)]
#[command(name = "coordinator", version, after_help = FIRST_STEPS)]
pub enum Command {
    /// Run a job and write its results; without --server or --access, all inside this process
    Submit {
        /// The job file
        #[arg(value_name = "JOB_FILE")]
        job: PathBuf,
        #[command(flatten)]
        remote: Remote,
        /// Print the job's id and return at once; needs --server or --access
        #[arg(long)]
        detach: bool,
        #[command(flatten)]
        flags: Submitting,
        #[command(flatten)]
        device: DeviceOptions,
    },
    /// Check a job, and estimate its memory, its disk and the time of each stage
    Plan {
        /// The job file
        #[arg(value_name = "JOB_FILE")]
        job: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        device: DeviceOptions,
    },
    /// Write a commented job.toml in this folder
    #[command(arg_required_else_help = true)]
    Init {
        /// The kind of job
        kind: String,
    },
    /// Pull a tracker from Bugzilla, Jira or GitHub into JSON Lines, or bring that up to date
    Import(super::import::Options),
    /// Print the tests to run, from the results of a minimise job
    Select(super::select::Options),
    /// Find a new report's likely originals and assignees, from the results of a triage job
    Query(Box<super::query::Options>),
    /// List the new, open reports that may be duplicates, from the results of a triage job
    Digest(super::digest::Options),
    /// Check an OpenACC program for wrong data clauses, races and hangs; it needs no GPU
    Check(Box<super::check::Options>),
    /// Stand before gcc in a build, so that the programs which it makes check their OpenACC
    Launch(super::check::launch::Options),
    /// What such a program runs at its end
    #[command(name = super::check::launch::REPORT_RUN, hide = true)]
    ReportRun { folder: PathBuf, events: PathBuf },
    /// Run a coordinator for workers and clients to connect to
    Serve(super::serve::Options),
    /// Make a coordinator's tokens, certificate and access files before its first start
    Access(super::guard::AccessOptions),
    /// List a coordinator's jobs
    Jobs {
        #[command(flatten)]
        remote: Remote,
    },
    /// List a coordinator's workers
    Workers {
        #[command(flatten)]
        remote: Remote,
    },
    /// Show where a job stands
    Status {
        /// The job's id
        job: String,
        #[command(flatten)]
        remote: Remote,
    },
    /// Follow a job until it ends
    Watch {
        /// The job's id
        job: String,
        #[command(flatten)]
        remote: Remote,
        #[command(flatten)]
        following: Following,
    },
    /// Stop a job
    Cancel {
        /// The job's id
        job: String,
        #[command(flatten)]
        remote: Remote,
    },
    /// Download the results of a job that is done
    Fetch {
        /// The job's id
        job: String,
        /// Where to write them [default: the job's own output]
        #[arg(long, value_name = "DIR")]
        output: Option<PathBuf>,
        #[command(flatten)]
        following: Following,
        #[command(flatten)]
        remote: Remote,
    },
    #[command(flatten)]
    SelfHelp(SelfHelp),
}

impl Command {
    /// The whole command line. Only the binary knows which kinds of job there are.
    pub fn grammar(workloads: Workloads) -> clap::Command {
        let kinds = PossibleValuesParser::new(workloads.kinds());
        Self::command().mut_subcommands(|command| match command.get_name() {
            "init" => {
                command.mut_arg("kind", |kind| kind.value_parser(kinds.clone()).ignore_case(true))
            }
            _ => command,
        })
    }

    /// This process's arguments. It exits if they are wrong, or ask for help.
    pub fn read(workloads: Workloads) -> Self {
        let matches = Self::grammar(workloads).try_get_matches();
        matches.and_then(|matches| Self::from_arg_matches(&matches)).unwrap_or_else(|error| {
            let first = std::env::args_os().nth(1).unwrap_or_default();
            tips::improve(error, &first.to_string_lossy(), &workloads.kinds()).exit()
        })
    }
}

/// The flags of every command that talks to a coordinator.
#[derive(clap::Args)]
pub struct Remote {
    /// The coordinator's address, such as http://127.0.0.1:7400 [default: the access file's]
    #[arg(long, env = "SKERRY_SERVER", hide_env_values = true, value_name = "URL")]
    #[arg(alias = "coordinator")]
    server: Option<String>,
    #[command(flatten)]
    access: AccessOption,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Remote {
    pub fn link(&self) -> Result<Option<Link>, Error> {
        Ok(self.access.link(Role::Client, self.server.as_deref())?)
    }

    /// What a further command needs on its line, to reach the same coordinator.
    pub fn flags(&self) -> String {
        let access = self.access.path().map(|path| path.to_string_lossy());
        let flags = [
            ("--server", "SKERRY_SERVER", self.server.as_deref()),
            ("--access", "SKERRY_ACCESS", access.as_deref()),
        ];
        let written = flags.into_iter().filter_map(|(flag, variable, value)| {
            let value = value.filter(|&value| std::env::var(variable).as_deref() != Ok(value))?;
            Some(format!(" {flag} {}", shlex::try_quote(value).ok()?))
        });
        written.collect()
    }

    pub async fn connect(&self) -> Result<Client, Error> {
        Ok(Client::connect(&self.link()?.ok_or(Error::NoServer)?).await?)
    }
}
