//! The token and version that calls carry, and the coordinator's check of them.

use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::{Request, Status};

use crate::clip;

/// The release that a worker and its coordinator must share.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

const TOKEN_KEY: &str = "authorization";
const VERSION_KEY: &str = "skerry-version";

/// A shared secret. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Token(AsciiMetadataValue);

/// A secret that cannot travel in a header.
#[derive(Debug, thiserror::Error)]
#[error("SKERRY_TOKEN may hold only printable ASCII characters. Choose another token.")]
pub struct TokenError;

impl Token {
    pub fn new(secret: &str) -> Result<Self, TokenError> {
        if !secret.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(TokenError);
        }
        let mut value: AsciiMetadataValue =
            format!("Bearer {secret}").parse().map_err(|_| TokenError)?;
        value.set_sensitive(true);
        Ok(Self(value))
    }

    /// The token in `SKERRY_TOKEN`, unless that is unset or empty.
    pub fn from_environment() -> Result<Option<Self>, TokenError> {
        let secret = std::env::var_os("SKERRY_TOKEN").unwrap_or_default();
        match secret.to_str().ok_or(TokenError)?.trim() {
            "" => Ok(None),
            secret => Self::new(secret).map(Some),
        }
    }

    fn matches(&self, offered: &AsciiMetadataValue) -> bool {
        // BLAKE3 hashes compare in constant time.
        blake3::hash(self.0.as_bytes()) == blake3::hash(offered.as_bytes())
    }
}

/// Adds the version, and the token if there is one, to each call.
#[derive(Clone)]
pub struct Credentials(pub Option<Token>);

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(VERSION_KEY, AsciiMetadataValue::from_static(VERSION));
        if let Some(token) = &self.0 {
            request.metadata_mut().insert(TOKEN_KEY, token.0.clone());
        }
        Ok(request)
    }
}

/// Refuses calls that lack the token, and workers of another version.
#[derive(Clone)]
pub struct Gate {
    token: Option<Token>,
    same_version: bool,
}

impl Gate {
    pub fn for_clients(token: Option<Token>) -> Self {
        Self { token, same_version: false }
    }

    pub fn for_workers(token: Option<Token>) -> Self {
        Self { token, same_version: true }
    }
}

impl Interceptor for Gate {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.token {
            let refusal = match request.metadata().get(TOKEN_KEY) {
                Some(offered) if token.matches(offered) => None,
                Some(_) => Some("the coordinator refused the token"),
                None => Some("the coordinator needs a token"),
            };
            if let Some(refusal) = refusal {
                return Err(Status::unauthenticated(format!(
                    "{refusal}. Set SKERRY_TOKEN to the one that it was started with."
                )));
            }
        }
        let version = request.metadata().get(VERSION_KEY).and_then(|value| value.to_str().ok());
        if self.same_version && version != Some(VERSION) {
            return Err(Status::failed_precondition(format!(
                "the coordinator is version {VERSION} and this worker is version {}. \
                 Install the same version on both.",
                clip(version.unwrap_or("unknown"), 40)
            )));
        }
        Ok(request)
    }
}

#[cfg(test)]
mod tests {
    use tonic::Code;

    use super::*;

    fn call_with(secret: Option<&str>) -> Request<()> {
        let token = secret.map(|secret| Token::new(secret).unwrap());
        Credentials(token).call(Request::new(())).unwrap()
    }

    #[test]
    fn only_the_right_token_passes() {
        let mut gate = Gate::for_clients(Some(Token::new("right").unwrap()));
        assert!(gate.call(call_with(Some("right"))).is_ok());
        for secret in [None, Some("wrong"), Some("righ")] {
            assert_eq!(gate.call(call_with(secret)).unwrap_err().code(), Code::Unauthenticated);
        }
    }

    #[test]
    fn only_workers_must_match_the_version() {
        let old = || {
            let mut request = call_with(None);
            request.metadata_mut().insert(VERSION_KEY, AsciiMetadataValue::from_static("0.0.1"));
            request
        };
        assert!(Gate::for_clients(None).call(old()).is_ok());
        assert!(Gate::for_workers(None).call(call_with(None)).is_ok());
        let refusal = Gate::for_workers(None).call(old()).unwrap_err();
        assert!(refusal.message().contains("0.0.1") && refusal.message().contains(VERSION));
    }
}
