//! The commands and their flags.

use std::path::PathBuf;

use skerry_proto::{Link, Role};
use worker::{AccessOption, DeviceOptions, SelfHelp};

use super::Error;
use super::following::{Following, Submitting};
use crate::client::Client;

/// Runs Skerry jobs, on this machine alone or on a cluster of workers
#[derive(clap::Parser)]
#[command(name = "coordinator", version)]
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
    Init {
        /// The kind of job, such as similarity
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

/// The flags of every command that talks to a coordinator.
#[derive(clap::Args)]
pub struct Remote {
    /// The coordinator's address, such as http://127.0.0.1:7400 [default: the access file's]
    #[arg(long, env = "SKERRY_SERVER", hide_env_values = true, value_name = "URL")]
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

    pub async fn connect(&self) -> Result<Client, Error> {
        Ok(Client::connect(&self.link()?.ok_or(Error::NoServer)?).await?)
    }
}
