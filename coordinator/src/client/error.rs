//! What can go wrong on the client's side, and the exit status of each.

use std::io;
use std::path::{Path, PathBuf};

use skerry_api::Failure;
use skerry_proto::{explain, may_pass, refusal};
use tonic::{Code, Status};

use super::paths::NoHome;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot read {}: {source}.", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write to {}: {source}.", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error(
        "cannot write results to {}: {source}. Choose another output folder.",
        path.display()
    )]
    Unwritable { path: PathBuf, source: io::Error },
    #[error(
        "{} is not empty, and holds no earlier results to replace. \
         Choose a new or empty output folder.",
        .0.display()
    )]
    Occupied(PathBuf),
    #[error(
        "{} holds results of a later version of Skerry. Choose another output folder.",
        .0.display()
    )]
    LaterResults(PathBuf),
    #[error(
        "{} is one of the earlier results that this job would replace. \
         Move it, or choose another output folder.",
        .0.display()
    )]
    WouldReplace(PathBuf),
    #[error(
        "the results take {needed}, but the disk of {} has only {free} free.",
        path.display()
    )]
    NoRoom { path: PathBuf, needed: String, free: String },
    #[error(
        "cannot reach a coordinator at {address}: {cause}. \
         Check the address, or start one with \"coordinator serve\"."
    )]
    Unreachable { address: String, cause: String },
    #[error("lost the coordinator: {0}.")]
    Lost(String),
    /// The job has to be watched, and then fetched from the start.
    #[error("the results were found damaged, and are being computed again.")]
    Redone,
    #[error("the coordinator sent {0}.")]
    Nonsense(String),
    /// The coordinator's own words on a request that it would not carry out.
    #[error("{0}")]
    Refused(String),
    /// The same, on one that it could not.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    NoHome(#[from] NoHome),
    #[error(transparent)]
    Job(#[from] Failure),
}

impl ClientError {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }

    /// Whether the user's request or input is at fault, rather than the run.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Job(failure) => matches!(failure, Failure::Input(_)),
            Self::Write { .. } | Self::Lost(_) | Self::Nonsense(_) | Self::Failed(_) => false,
            Self::Redone => false,
            _ => true,
        }
    }
}

impl From<Status> for ClientError {
    fn from(status: Status) -> Self {
        if let Some(message) = refusal(&status) {
            return Self::Refused(message);
        }
        let message = status.message().to_owned();
        match status.code() {
            _ if may_pass(&status) => Self::Lost(explain(&status)),
            Code::Unimplemented => {
                Self::Refused("that server is not a Skerry coordinator. Check --server.".into())
            }
            Code::DataLoss => Self::Redone,
            Code::Internal | Code::ResourceExhausted => Self::Failed(message),
            _ => Self::Refused(message),
        }
    }
}
