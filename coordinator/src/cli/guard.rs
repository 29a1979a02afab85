//! Decides how `serve` guards its port, and `coordinator access`, which makes the files for that.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use skerry_process::console::{note, printable, say};
use skerry_process::machine::host_name;
use skerry_proto::{Address, Role, Token};

use super::Error;
use crate::access::{Folder, Identity, Proof, SHORTEST_TOKEN, SetupError, Wanted};
use crate::service::Tokens;

const USUAL_PORT: u16 = 7400;

/// The flags of `serve` that concern TLS and tokens.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Security")]
pub struct GuardOptions {
    /// Use TLS and tokens on loopback too
    #[arg(long)]
    tls: bool,
    /// Use tokens but no TLS, behind a mesh or a proxy that encrypts
    #[arg(long, conflicts_with_all = ["tls", "tls_cert"])]
    insecure: bool,
    /// The folder of access files, which the first start fills [default: STATE/access]
    #[arg(long, value_name = "DIR")]
    access_dir: Option<PathBuf>,
    /// The address to write into new access files [default: https://HOSTNAME:PORT]
    #[arg(long, value_name = "URL")]
    advertise: Option<String>,
    /// Your own certificate, then its intermediates (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Its root, for new access files to trust (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_ca: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    /// No TLS, and no token but `SKERRY_TOKEN`.
    Open,
    Tokens,
    Tls,
}

/// The flags, checked as far as they can be without writing anything.
pub struct Guard<'a> {
    options: &'a GuardOptions,
    level: Level,
    shared: Option<Token>,
    own: Option<Identity>,
    advertised: Option<Address>,
}

pub fn is_loopback(addresses: &[SocketAddr]) -> bool {
    addresses.iter().all(|address| address.ip().to_canonical().is_loopback())
}

impl GuardOptions {
    fn level(&self, addresses: &[SocketAddr]) -> Level {
        let files =
            self.tls_cert.is_some() || self.access_dir.is_some() || self.advertise.is_some();
        match self.insecure {
            true => Level::Tokens,
            false if self.tls || files || !is_loopback(addresses) => Level::Tls,
            false => Level::Open,
        }
    }

    /// For a port on one of `addresses`.
    pub fn check(&self, addresses: &[SocketAddr]) -> Result<Guard<'_>, Error> {
        let (level, shared) = (self.level(addresses), Token::from_environment()?);
        let is_short = shared.as_ref().is_some_and(|token| token.reveal().len() < SHORTEST_TOKEN);
        if level != Level::Open && is_short {
            return Err(Error::ShortToken);
        }
        let advertised = self.advertise.as_deref().map(Address::parse).transpose()?;
        if level == Level::Tls && advertised.as_ref().is_some_and(|url| url.tls == Some(false)) {
            return Err(Error::AdvertisedPlain);
        }
        let files = self.tls_cert.as_ref().zip(self.tls_key.as_ref());
        let own = files.map(|(chain, key)| Identity::read(chain, key, self.tls_ca.as_deref()));
        let own = own.transpose()?;
        own.iter().try_for_each(Identity::check)?;
        Ok(Guard { options: self, level, shared, own, advertised })
    }
}

impl Guard<'_> {
    /// Reads or makes the access files, for a port that is `bound` to the address of `host`.
    pub fn set_up(
        self,
        state: &Path,
        host: &str,
        bound: SocketAddr,
    ) -> Result<(Tokens, Option<Identity>), Error> {
        let both = |token: &Token| Role::BOTH.map(|role| (role, token.clone()));
        let mut tokens: Vec<_> = self.shared.iter().flat_map(both).collect();
        if self.level == Level::Open {
            if tokens.is_empty() && std::env::var_os("SKERRY_TOKEN").is_some() {
                tracing::warn!("SKERRY_TOKEN is empty, so no token is required");
            }
            return Ok((Tokens(tokens), None));
        }
        if !tokens.is_empty() {
            tracing::warn!(
                "SKERRY_TOKEN admits as both client and worker, beside the access files"
            );
        }
        let tls = self.level == Level::Tls;
        if !tls {
            tracing::warn!("--insecure: tokens and data travel in the clear");
        }
        let host = if bound.ip().is_unspecified() { host_name() } else { host.to_owned() };
        let usual = Address { tls: None, host, port: bound.port() };
        let server = self.advertised.clone().unwrap_or(usual);
        let wanted = Wanted {
            proof: self
                .own
                .as_ref()
                .map_or(if tls { Proof::Stored } else { Proof::None }, Proof::Own),
            server: Address { tls: server.tls.or(Some(tls)), ..server },
            advertised: self.advertised.is_some(),
            names: &[],
        };
        let path = self.options.access_dir.clone().unwrap_or_else(|| state.join("access"));
        let folder = Folder::open(&path, &wanted)?;
        let identity = folder.identity(wanted.proof)?;
        identity.into_iter().try_for_each(Identity::check)?;
        for role in Role::BOTH {
            hand_out(&folder, role, &wanted, identity)?;
            tokens.push((role, folder.secrets.token(role).clone()));
        }
        Ok((Tokens(tokens), identity.cloned()))
    }
}

/// Makes or reviews the file of `role`. Once there are secrets, serving does not depend on it.
fn hand_out(
    folder: &Folder,
    role: Role,
    wanted: &Wanted<'_>,
    identity: Option<&Identity>,
) -> Result<(), SetupError> {
    let warning = match folder.complete(role, wanted) {
        Ok(true) => {
            let file = printable(&folder.file(role).to_string_lossy());
            tracing::info!("wrote {file}, which is all that a {role} needs");
            None
        }
        Ok(false) => folder.review(role, identity),
        Err(error) if folder.is_new => return Err(error),
        Err(SetupError::Write { source, .. })
            if matches!(
                source.kind(),
                ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied
            ) =>
        {
            None
        }
        Err(error) => Some(format!("{role}.access was not made: {error}")),
    };
    warning.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
    Ok(())
}

#[derive(clap::Args)]
pub struct AccessOptions {
    /// The folder for the three files; those that exist are kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The coordinator's address, to write into them [default: https://HOSTNAME:7400]
    #[arg(long, value_name = "URL")]
    advertise: Option<String>,
    /// A further name or IP address for the certificate, as browsers will use it
    #[arg(long = "name", value_name = "HOST")]
    names: Vec<String>,
}

/// `coordinator access`.
pub fn make_access(options: &AccessOptions) -> Result<(), Error> {
    let advertised = options.advertise.as_deref().map(Address::parse).transpose()?;
    let usual = Address { tls: None, host: host_name(), port: USUAL_PORT };
    let server = advertised.clone().unwrap_or(usual);
    let wanted = Wanted {
        proof: if server.tls == Some(false) { Proof::None } else { Proof::Stored },
        server: Address { tls: server.tls.or(Some(true)), ..server },
        advertised: advertised.is_some(),
        names: &options.names,
    };
    let folder = Folder::open(&options.folder, &wanted)?;
    let report = |is_new: bool, file: PathBuf| {
        say(format_args!("{} {}", if is_new { "wrote" } else { "kept" }, file.display()))
    };
    report(folder.is_new, folder.coordinator_file())?;
    if !folder.is_new && !options.names.is_empty() {
        note("warning: --name counts only for a new certificate, and the old one was kept.");
    }
    for role in Role::BOTH {
        report(folder.complete(role, &wanted)?, folder.file(role))?;
        if let Some(warning) = folder.review(role, folder.identity(wanted.proof).ok().flatten()) {
            note(format_args!("warning: {warning}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level(options: &GuardOptions, addresses: &[&str]) -> Level {
        options.level(&Vec::from_iter(addresses.iter().map(|text| text.parse().unwrap())))
    }

    #[test]
    fn every_address_but_loopback_gets_tls_and_tokens() {
        let usual = GuardOptions::default();
        for local in ["127.0.0.1:1", "127.8.0.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
            assert_eq!(level(&usual, &[local]), Level::Open, "{local}");
        }
        for other in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:192.0.2.1]:1", "[fe80::1]:1"] {
            assert_eq!(level(&usual, &[other]), Level::Tls, "{other}");
            assert_eq!(level(&usual, &["127.0.0.1:1", other]), Level::Tls, "{other}");
        }
    }

    #[test]
    fn no_flag_of_security_leaves_a_port_open() {
        let usual = GuardOptions::default;
        for (options, expected) in [
            (GuardOptions { tls: true, ..usual() }, Level::Tls),
            (GuardOptions { access_dir: Some("a".into()), ..usual() }, Level::Tls),
            (GuardOptions { advertise: Some("a:1".into()), ..usual() }, Level::Tls),
            (GuardOptions { tls_cert: Some("a".into()), ..usual() }, Level::Tls),
            (GuardOptions { insecure: true, ..usual() }, Level::Tokens),
        ] {
            assert_eq!(level(&options, &["127.0.0.1:1"]), expected);
            assert_eq!(level(&options, &["0.0.0.0:1"]), expected);
        }
    }
}
