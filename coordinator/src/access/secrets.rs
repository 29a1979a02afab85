//! `coordinator.access`: the two tokens, and a certificate with its key.

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use skerry_process::console::printable;
use skerry_proto::tls::{self, ServerName, UnixTime};
use skerry_proto::{AccessKeys, Role, Token};

use super::identity::{Identity, USUAL_NAME};
use super::{Proof, SetupError, Wanted};

/// Nothing slows a guesser down, so a token that guards a network port has to be long.
pub const SHORTEST_TOKEN: usize = 16;

const ROLE: &str = "coordinator";
const LIFETIME: Duration = Duration::from_secs(3653 * 86_400);
/// A new certificate starts this long ago, for peers whose clocks are behind.
const CLOCK_SKEW: Duration = Duration::from_secs(7 * 86_400);

pub struct Secrets {
    client: Token,
    worker: Token,
    pub identity: Option<Identity>,
}

impl Secrets {
    pub fn token(&self, role: Role) -> &Token {
        match role {
            Role::Client => &self.client,
            Role::Worker => &self.worker,
        }
    }

    pub(super) fn read(path: &Path) -> Result<Self, SetupError> {
        let keys = AccessKeys::read(path, ROLE)?;
        keys.warning.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
        let token = |key| match keys.token(key)? {
            token if token.reveal().len() >= SHORTEST_TOKEN => Ok(token),
            _ => Err(keys.wrong(key, "at least 16 characters long")),
        };
        let (client, worker) = (token("client_token")?, token("worker_token")?);
        if client == worker {
            return Err(keys.wrong("worker_token", "different from \"client_token\"").into());
        }
        let key = keys.optional("key", "an unencrypted private key in PEM form", tls::parse_key)?;
        let identity = match (keys.certificates("certificate")?, key) {
            (Some(chain), Some(key)) => {
                Some(Identity::new(path, chain, key, keys.certificates("ca")?)?)
            }
            (None, None) => None,
            (Some(_), None) => return Err(keys.wrong("key", "given with a certificate").into()),
            (None, Some(_)) => return Err(keys.wrong("certificate", "given with a key").into()),
        };
        Ok(Self { client, worker, identity })
    }

    /// The text of a new file.
    pub(super) fn generate(wanted: &Wanted<'_>) -> Result<String, SetupError> {
        let made = match wanted.proof {
            Proof::Own(_) => None,
            Proof::Stored | Proof::None => Some(certify(names(wanted)?, &random_text(6)?)?),
        };
        let keys = [
            ("client_token", Some(&*random_text(32)?)),
            ("worker_token", Some(&*random_text(32)?)),
            ("certificate", made.as_ref().map(|made| &*made.certificate)),
            ("key", made.as_ref().map(|made| &*made.key)),
            ("ca", made.as_ref().map(|made| &*made.ca)),
        ];
        Ok(AccessKeys::write(ROLE, "A Skerry coordinator's secrets. Give them to nobody.", &keys))
    }
}

fn random_text(bytes: usize) -> Result<String, SetupError> {
    let mut random = vec![0; bytes];
    let filled = tls::provider().secure_random.fill(&mut random);
    filled.map_err(|_| SetupError::Generate("the system gives no random bytes".into()))?;
    Ok(base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(random))
}

/// Skerry's own peers check only the first name. The others are for browsers and the like.
fn names(wanted: &Wanted<'_>) -> Result<Vec<String>, SetupError> {
    let is_name = |name: &str| ServerName::try_from(name.trim_start_matches("*.")).is_ok();
    if let Some(wrong) = wanted.names.iter().find(|name| !is_name(name)) {
        return Err(SetupError::Name(wrong.clone()));
    }
    let host = skerry_process::machine::host_name();
    let usual = [USUAL_NAME, "localhost", "127.0.0.1", "::1", &host, &wanted.server.host];
    let mut names = Vec::new();
    for name in usual.into_iter().chain(wanted.names.iter().map(String::as_str)) {
        if is_name(name) && !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

struct Certified {
    certificate: String,
    key: String,
    ca: String,
}

impl From<rcgen::Error> for SetupError {
    fn from(error: rcgen::Error) -> Self {
        Self::Generate(error.to_string())
    }
}

/// Makes an authority that signs one certificate. Its key is then dropped, so whoever trusts it
/// trusts nothing else.
fn certify(names: Vec<String>, label: &str) -> Result<Certified, SetupError> {
    let now = rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(UnixTime::now().as_secs());
    let (first, last) = (now - CLOCK_SKEW, now + LIFETIME);
    let parameters = |names, title: String| {
        let mut parameters = CertificateParams::new(names)?;
        (parameters.not_before, parameters.not_after) = (first, last);
        parameters.distinguished_name.push(DnType::CommonName, title);
        Ok::<_, rcgen::Error>(parameters)
    };
    // The default, P-384, signs far more slowly, and every worker connects at once after a restart.
    let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);
    let mut authority = parameters(Vec::new(), format!("Skerry authority {label}"))?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;

    let (mut own, key) = (parameters(names, "Skerry coordinator".into())?, new_key()?);
    own.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    own.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    own.use_authority_key_identifier_extension = true;
    let certificate = own.signed_by(&key, &authority)?.pem();
    Ok(Certified { certificate, key: key.serialize_pem(), ca: authority.pem() })
}
