//! The certificate that a coordinator serves with, checked as its peers will check it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use skerry_process::console::printable;
use skerry_proto::SecretFile;
use skerry_proto::tls::{self, Certificates, Flaw, ServerName, Trust, UnixTime};

use super::{SetupError, Wanted};

/// The name in every generated certificate, which holds whatever address leads to it.
pub const USUAL_NAME: &str = "skerry";

const NOTICE: Duration = Duration::from_secs(14 * 86_400);

#[derive(Clone)]
pub struct Identity {
    /// Where the certificate came from.
    path: PathBuf,
    chain: Certificates,
    /// What peers are to trust, unless the system's roots will do.
    ca: Option<Certificates>,
    config: Arc<ServerConfig>,
}

impl Identity {
    /// Reads the operator's own PEM files.
    pub fn read(certificate: &Path, key: &Path, ca: Option<&Path>) -> Result<Self, SetupError> {
        let certificates = |path: &Path| {
            let parsed = Certificates::parse(&SecretFile::read(path)?.text);
            parsed.ok_or_else(|| SetupError::NoCertificate(path.to_owned()))
        };
        let (chain, ca) = (certificates(certificate)?, ca.map(certificates).transpose()?);
        let SecretFile { text, warning } = SecretFile::read(key)?;
        let key = tls::parse_key(&text).ok_or_else(|| SetupError::NoKey(key.to_owned()))?;
        warning.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
        Self::new(certificate, chain, key, ca)
    }

    pub(super) fn new(
        path: &Path,
        chain: Certificates,
        key: PrivateKeyDer<'static>,
        ca: Option<Certificates>,
    ) -> Result<Self, SetupError> {
        let path = path.to_owned();
        let config = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()
            .and_then(|tls| tls.with_no_client_auth().with_single_cert(chain.der().to_vec(), key));
        let mut config = match config {
            Ok(config) => config,
            Err(rustls::Error::InconsistentKeys(_)) => return Err(SetupError::WrongKey(path)),
            Err(error @ rustls::Error::InvalidCertificate(_)) => {
                return Err(SetupError::Flawed { path, flaw: Flaw::from(&error) });
            }
            Err(_) => return Err(SetupError::UnusableKey(path)),
        };
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let is_public = || Trust::new(None).check(&chain, UnixTime::now()).is_ok();
        let ca = ca.or_else(|| (!is_public()).then(|| chain.last()));
        Ok(Self { path, chain, ca, config: Arc::new(config) })
    }

    pub fn chain(&self) -> &Certificates {
        &self.chain
    }

    pub fn ca(&self) -> Option<&Certificates> {
        self.ca.as_ref()
    }

    pub fn config(&self) -> Arc<ServerConfig> {
        self.config.clone()
    }

    /// Fails if peers would refuse the certificate now.
    pub fn check(&self) -> Result<(), SetupError> {
        let checked = Trust::new(self.ca()).check(&self.chain, UnixTime::now());
        checked.map_err(|error| self.flawed(&error))
    }

    /// A warning, if the certificate has less than two weeks left.
    pub fn notice(&self) -> Option<String> {
        let soon =
            UnixTime::since_unix_epoch(Duration::from_secs(UnixTime::now().as_secs()) + NOTICE);
        let error = Trust::new(self.ca()).check(&self.chain, soon).err()?;
        let Flaw::Expired(date) = Flaw::from(&error) else { return None };
        let path = self.path.display();
        Some(format!(
            "the certificate in {path} is valid only until {date}. Replace it, and restart."
        ))
    }

    /// The `server_name` of new access files, or `None` if their address has a name that will do.
    pub(super) fn name_for(
        &self,
        wanted: &Wanted<'_>,
    ) -> Result<Option<ServerName<'static>>, SetupError> {
        let as_name = |text: &str| ServerName::try_from(text.to_owned()).ok();
        if let Some(usual) = as_name(USUAL_NAME).filter(|name| self.chain.check_name(name).is_ok())
        {
            return Ok(Some(usual));
        }
        let host = &wanted.server.host;
        let host = as_name(host).ok_or_else(|| SetupError::Name(host.clone()))?;
        let Err(error) = self.chain.check_name(&host) else { return Ok(None) };
        match self.chain.names().iter().find_map(|name| as_name(name)) {
            Some(name) if !wanted.advertised => Ok(Some(name)),
            _ => Err(self.flawed(&error)),
        }
    }

    fn flawed(&self, error: &rustls::Error) -> SetupError {
        SetupError::Flawed { path: self.path.clone(), flaw: error.into() }
    }
}
