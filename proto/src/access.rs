//! Reads and writes access files. No error quotes a file's text, since any of it may be a secret.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::tls::{Certificates, ServerName};
use crate::{Address, Role, Token};

const FORMAT: i64 = 1;
/// Room for a whole bundle of roots.
const FILE_BYTES: u64 = 1 << 20;
const ROLES: [&str; 3] = ["client", "worker", "coordinator"];

/// Why an access file, a certificate or a key cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("cannot read {}: {source}.", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error(
        "cannot read {}: there is no such file. Copy {role}.access from the coordinator, whose \
         first start with TLS writes it to STATE/access/.",
        path.display()
    )]
    Absent { path: PathBuf, role: &'static str },
    #[error("--access and SKERRY_ACCESS take the path of an access file, not its text.")]
    NotAPath,
    #[error("{} is not an access file: {cause}. Copy it again from the coordinator.", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error(
        "{} has format {format}, from a later version of Skerry. Install that version.",
        path.display()
    )]
    Later { path: PathBuf, format: i64 },
    #[error(
        "{} is a {found}'s access file, and this needs a {wanted}'s. Use {wanted}.access.",
        path.display()
    )]
    Role { path: PathBuf, found: &'static str, wanted: &'static str },
    #[error("{}: \"{key}\" must be {expected}.", path.display())]
    Key { path: PathBuf, key: &'static str, expected: &'static str },
}

/// A small text file that may hold secrets, however an editor saved it.
pub struct SecretFile {
    pub text: String,
    /// Set if any user of the machine may read or change the file. Its group may, as in a
    /// Kubernetes volume.
    pub warning: Option<String>,
}

impl SecretFile {
    pub fn read(path: &Path) -> Result<Self, AccessError> {
        let read = || {
            let (file, mut bytes) = (File::open(path)?, Vec::new());
            if (&file).take(FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > FILE_BYTES {
                return Err(io::Error::other("it is larger than 1 MiB"));
            }
            Ok((file.metadata()?, bytes))
        };
        let (metadata, bytes) =
            read().map_err(|source| AccessError::Read { path: path.to_owned(), source })?;
        let exposed = metadata.is_file() && metadata.permissions().mode() & 0o006 != 0;
        let warning = exposed.then(|| {
            format!("{} holds a secret, and is open to all users. Run chmod 600.", path.display())
        });
        Ok(Self { text: decode(&bytes).replace("\r\n", "\n").replace('\r', "\n"), warning })
    }
}

fn decode(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit)))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// The keys of any role's access file. Unknown ones are passed over, so that more can be added.
pub struct AccessKeys {
    path: PathBuf,
    table: toml::Table,
    pub warning: Option<String>,
}

impl AccessKeys {
    pub fn read(path: &Path, role: &'static str) -> Result<Self, AccessError> {
        let name = path.to_string_lossy();
        if (name.contains('\n') || name.contains("token =")) && !path.exists() {
            return Err(AccessError::NotAPath);
        }
        let SecretFile { text, warning } = SecretFile::read(path)?;
        let path = path.to_owned();
        let malformed = |cause| AccessError::Malformed { path: path.clone(), cause };
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            malformed(format!("line {line} is not TOML"))
        })?;
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(FORMAT) => {}
            Some(format) if format > FORMAT => return Err(AccessError::Later { path, format }),
            _ => return Err(malformed(format!("it lacks the line format = {FORMAT}"))),
        }
        let written = table.get("role").and_then(toml::Value::as_str);
        match ROLES.into_iter().find(|&known| Some(known) == written) {
            Some(found) if found == role => Ok(Self { path, table, warning }),
            Some(found) => Err(AccessError::Role { path, found, wanted: role }),
            None => Err(malformed(format!("it lacks the line role = \"{role}\""))),
        }
    }

    /// The text of a file for `role`, with those of `keys` that have a value.
    pub fn write(role: &str, comment: &str, keys: &[(&str, Option<&str>)]) -> String {
        let mut text = format!("# {comment}\nformat = {FORMAT}\nrole = \"{role}\"\n");
        for (key, value) in keys.iter().filter_map(|&(key, value)| Some((key, value?))) {
            text += &format!("{key} = {}\n", toml::Value::from(value));
        }
        text
    }

    /// Reads a key that may be absent or empty.
    pub fn optional<T>(
        &self,
        key: &'static str,
        expected: &'static str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, AccessError> {
        match self.table.get(key).map(|value| value.as_str().map(str::trim)) {
            None | Some(Some("")) => Ok(None),
            Some(text) => text.and_then(read).map(Some).ok_or_else(|| self.wrong(key, expected)),
        }
    }

    pub fn token(&self, key: &'static str) -> Result<Token, AccessError> {
        let expected = "a token in quotes, of printable ASCII characters";
        let token = self.optional(key, expected, |text| Token::new(text).ok())?;
        token.ok_or_else(|| self.wrong(key, expected))
    }

    pub fn certificates(&self, key: &'static str) -> Result<Option<Certificates>, AccessError> {
        self.optional(key, "one or more whole certificates in PEM form", Certificates::parse)
    }

    pub fn server(&self) -> Result<Option<Address>, AccessError> {
        let expected = "an address such as \"https://HOST:7400\"";
        self.optional("server", expected, |text| Address::parse(text).ok())
    }

    pub fn wrong(&self, key: &'static str, expected: &'static str) -> AccessError {
        AccessError::Key { path: self.path.clone(), key, expected }
    }
}

/// All that a client or a worker needs to reach its coordinator.
#[derive(Clone)]
pub struct Access {
    pub server: Option<Address>,
    pub token: Token,
    /// The only roots to trust, in place of the system's.
    pub ca: Option<Certificates>,
    /// The name to find in the certificate, in place of the host that was dialled.
    pub server_name: Option<ServerName<'static>>,
}

impl Access {
    /// Also gives a warning, if the file is open to all users.
    pub fn read(path: &Path, role: Role) -> Result<(Self, Option<String>), AccessError> {
        let keys = AccessKeys::read(path, role.name()).map_err(|error| match error {
            AccessError::Read { path, source } if source.kind() == io::ErrorKind::NotFound => {
                AccessError::Absent { path, role: role.name() }
            }
            error => error,
        })?;
        let name = |text: &str| ServerName::try_from(text.to_owned()).ok();
        let access = Self {
            server: keys.server()?,
            token: keys.token("token")?,
            ca: keys.certificates("ca")?,
            server_name: keys.optional("server_name", "a host name", name)?,
        };
        Ok((access, keys.warning))
    }

    pub fn to_text(&self, role: Role) -> String {
        let server = self.server.as_ref().map(Address::to_string);
        let server_name = self.server_name.as_ref().map(ServerName::to_str);
        let keys = [
            ("server", server.as_deref()),
            ("token", Some(self.token.reveal())),
            ("server_name", server_name.as_deref()),
            ("ca", self.ca.as_ref().map(Certificates::pem)),
        ];
        let comment = format!("Admits a {role} to a Skerry coordinator. Keep it secret.");
        AccessKeys::write(role.name(), &comment, &keys)
    }
}
