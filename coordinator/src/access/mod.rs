//! The access folder: the coordinator's secrets, and the files that admit clients and workers.
//!
//! `coordinator.access` is written first, and the other two follow from it, so a crash between
//! them is mended by the next start. No file is ever overwritten.

mod identity;
mod secrets;

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use skerry_proto::tls::{Flaw, Trust, UnixTime};
use skerry_proto::{Access, AccessError, Address, Role};

pub use self::identity::Identity;
pub use self::secrets::{SHORTEST_TOKEN, Secrets};

const COORDINATOR_FILE: &str = "coordinator.access";

/// Why a coordinator's tokens or certificate cannot be made or used.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Read(#[from] AccessError),
    #[error("cannot write {}: {source}.", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error(
        "{} is there, but not the {COORDINATOR_FILE} that it belongs to. Restore that file, or \
         remove client.access and worker.access to have all three made anew.",
        .0.display()
    )]
    Orphan(PathBuf),
    #[error(
        "{} holds no certificate. Give --tls-cert and --tls-key, or --insecure behind a proxy.",
        .0.display()
    )]
    NoIdentity(PathBuf),
    #[error("{} holds no certificate in PEM form (BEGIN CERTIFICATE).", .0.display())]
    NoCertificate(PathBuf),
    #[error(
        "{} holds no private key in PEM form, or an encrypted one. \"openssl pkey\" converts it.",
        .0.display()
    )]
    NoKey(PathBuf),
    #[error(
        "the key does not belong to the certificate in {}. \
         Give that certificate's key, and put it first if there is a chain.",
        .0.display()
    )]
    WrongKey(PathBuf),
    #[error(
        "the key for {} is of a kind that cannot be used. \
         Use RSA of 2,048 to 4,096 bits, ECDSA on P-256 or P-384, or Ed25519.",
        .0.display()
    )]
    UnusableKey(PathBuf),
    #[error("the certificate in {} {flaw}. {}", path.display(), remedy(flaw))]
    Flawed { path: PathBuf, flaw: Flaw },
    #[error("\"{0}\" is not a host name or an IP address, so no certificate can carry it.")]
    Name(String),
    #[error("cannot make a key or a token: {0}.")]
    Generate(String),
}

fn remedy(flaw: &Flaw) -> &'static str {
    match flaw {
        Flaw::Untrusted => "Put its intermediates after it, and name its root as the CA.",
        Flaw::Name { .. } => "Give --advertise a name that it carries, or use another certificate.",
        Flaw::Expired(_) | Flaw::Early(_) => "Replace it, or correct this machine's clock.",
        Flaw::Other(_) => "Use another certificate.",
    }
}

/// How the coordinator proves who it is.
#[derive(Clone, Copy)]
pub enum Proof<'a> {
    /// By the certificate in `coordinator.access`.
    Stored,
    Own(&'a Identity),
    /// It does not: a mesh or a proxy does.
    None,
}

/// What goes into files that do not exist yet.
pub struct Wanted<'a> {
    pub proof: Proof<'a>,
    pub server: Address,
    /// Whether the user chose `server`, so that the certificate has to fit it.
    pub advertised: bool,
    /// Further names for a new certificate.
    pub names: &'a [String],
}

/// An access folder that has its `coordinator.access`.
pub struct Folder {
    path: PathBuf,
    pub secrets: Secrets,
    /// Whether `coordinator.access` was made just now.
    pub is_new: bool,
}

impl Folder {
    /// Reads `coordinator.access`, after making it if there is none.
    pub fn open(path: &Path, wanted: &Wanted<'_>) -> Result<Self, SetupError> {
        let file = path.join(COORDINATOR_FILE);
        // In this order, files that another process is writing never look like orphans.
        let other =
            Role::BOTH.map(|role| file_of(path, role)).into_iter().find(|file| exists(file));
        let is_new = match other {
            _ if exists(&file) => false,
            Some(orphan) => return Err(SetupError::Orphan(orphan)),
            None => {
                if let Proof::Own(identity) = wanted.proof {
                    identity.name_for(wanted)?;
                }
                create(&file, &Secrets::generate(wanted)?)?
            }
        };
        Ok(Self { path: path.to_owned(), secrets: Secrets::read(&file)?, is_new })
    }

    pub fn coordinator_file(&self) -> PathBuf {
        self.path.join(COORDINATOR_FILE)
    }

    pub fn file(&self, role: Role) -> PathBuf {
        file_of(&self.path, role)
    }

    /// The certificate to serve with, if any.
    pub fn identity<'a>(&'a self, proof: Proof<'a>) -> Result<Option<&'a Identity>, SetupError> {
        match (proof, &self.secrets.identity) {
            (Proof::None, _) => Ok(None),
            (Proof::Own(identity), _) | (Proof::Stored, Some(identity)) => Ok(Some(identity)),
            (Proof::Stored, None) => Err(SetupError::NoIdentity(self.coordinator_file())),
        }
    }

    /// Writes the file of `role` unless it exists, and says whether it did.
    pub fn complete(&self, role: Role, wanted: &Wanted<'_>) -> Result<bool, SetupError> {
        if exists(&self.file(role)) {
            return Ok(false);
        }
        let identity = self.identity(wanted.proof)?;
        let access = Access {
            server: Some(wanted.server.clone()),
            token: self.secrets.token(role).clone(),
            ca: identity.and_then(Identity::ca).cloned(),
            server_name: identity.map(|identity| identity.name_for(wanted)).transpose()?.flatten(),
        };
        create(&self.file(role), &access.to_text(role))
    }

    /// A warning, if the file of `role` is there but is exposed or would admit nobody.
    pub fn review(&self, role: Role, identity: Option<&Identity>) -> Option<String> {
        let file = self.file(role);
        let (access, exposed) = match Access::read(&file, role) {
            Ok(read) => read,
            Err(AccessError::Read { .. } | AccessError::Absent { .. }) => return None,
            Err(error) => return Some(error.to_string()),
        };
        let cause = match identity.and_then(|identity| flaw_seen_by(&access, identity)) {
            _ if access.token != *self.secrets.token(role) => "it holds another token".to_owned(),
            Some(flaw) => format!("by it, the certificate {flaw}"),
            None => return exposed,
        };
        Some(format!("{} is out of date: {cause}. Remove it to have it made anew.", file.display()))
    }
}

fn flaw_seen_by(access: &Access, identity: &Identity) -> Option<Flaw> {
    let dialled = || access.server.as_ref()?.host.clone().try_into().ok();
    let name = access.server_name.clone().or_else(dialled);
    let trusted = Trust::new(access.ca.as_ref()).check(identity.chain(), UnixTime::now());
    let named = name.map_or(Ok(()), |name| identity.chain().check_name(&name));
    trusted.and(named).err().map(|error| Flaw::from(&error))
}

fn file_of(folder: &Path, role: Role) -> PathBuf {
    folder.join(format!("{role}.access"))
}

/// A broken link counts, so that a volume which failed to mount is reported and not replaced.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Makes a whole file that only its owner can ever read. Gives false if another came first.
fn create(path: &Path, text: &str) -> Result<bool, SetupError> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let write = || {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = tempfile::Builder::new().prefix(".new-").tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
            persisted => persisted?,
        };
        // Some network file systems cannot sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(true)
    };
    write().map_err(|source| SetupError::Write { path: path.to_owned(), source })
}
