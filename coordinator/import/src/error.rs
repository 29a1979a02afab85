//! Why an import stopped, and whether running it again may help.

use std::io;
use std::path::PathBuf;

const AGAIN: &str = "Run the same command again: it goes on from where it stopped.";

/// No variant ever holds a token, or the query of an address.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("the tracker's address {0}.")]
    Address(&'static str),
    #[error(
        "no Bugzilla, Jira or GitHub answers at {0}. Paste the address of a repository, a project \
         or a list of bugs, or name the tracker with --kind."
    )]
    UnknownTracker(String),
    #[error("a GitHub import takes one whole repository, named in the address. Remove --product.")]
    ProductOfRepository,
    #[error("{variable} {fault}.")]
    Token { variable: &'static str, fault: &'static str },
    #[error(
        "{from} leads on to {to}, which is another site, so Skerry did not follow. If the tracker \
         has moved, give its new address. If that is a sign-in page, set a token."
    )]
    Elsewhere { from: String, to: String },
    #[error("{place} refused the request (HTTP {status}{said}). {remedy}")]
    Refused { place: String, status: u16, said: String, remedy: String },
    #[error(
        "{place} answered with {found}, not with what the tracker's API gives. Check the address \
         and --kind, and that no sign-in page or bot check stands before the API."
    )]
    Strange { place: String, found: String },
    #[error(
        "cannot trust {place}: {cause}. If your organisation signs its own certificates, name its \
         root in SSL_CERT_FILE."
    )]
    Untrusted { place: String, cause: String },
    #[error("cannot reach {place}: {cause}. Check the address, the network and any proxy.")]
    Unreachable { place: String, cause: String },
    #[error("gave up on {place} after {tries} tries: {cause}. {AGAIN}")]
    GaveUp { place: String, tries: u32, cause: String },
    #[error("{place} asks for a wait of {wait}, which is too long to stay. {AGAIN}")]
    LongWait { place: String, wait: String },
    #[error("the tracker's pages do not move on: it keeps giving the same ones. {AGAIN}")]
    Stuck,
    #[error("GitHub fails to give the links and history of even one issue at a time. {AGAIN}")]
    Partial,
    #[error(
        "the tracker lists no reports for {0}, so nothing was written. Check the names and \
         --since, and set a token if the reports are private."
    )]
    NoReports(String),
    #[error(
        "{} holds {held}, but this run asks for {asked}. Ask for the same, name another --output, \
         or add --full to start over.", .output.display()
    )]
    OtherScope { output: PathBuf, held: String, asked: String },
    #[error(
        "{} exists, and no import's state lies beside it. Move it, or name another --output.",
        .0.display()
    )]
    Taken(PathBuf),
    #[error("cannot write {}: {}. Name a file in a folder that exists.", .0.display(), .1)]
    BadOutput(PathBuf, &'static str),
    #[error("another import is using {}. Wait for it to end.", .0.display())]
    Busy(PathBuf),
    #[error("{} {cause}. Remove it and the output, and import again.", .path.display())]
    BadState { path: PathBuf, cause: String },
    #[error("cannot use {}: {source}. Check the disk and the folder's permissions. {AGAIN}", .path.display())]
    Disk { path: PathBuf, source: io::Error },
}

impl ImportError {
    /// Whether the same command may succeed later.
    pub fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. }
                | Self::GaveUp { .. }
                | Self::LongWait { .. }
                | Self::Stuck
                | Self::Partial
                | Self::Busy(_)
                | Self::Disk { .. }
        )
    }
}
