//! The one check in front of every route of the main port. What it does not allow, it refuses.

use std::net::IpAddr;

use axum::body::Body;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use skerry_proto::{Role, Token, VERSION, VERSION_KEY, clip};
use tonic::{Code, Status};

const WORKERS_PACKAGE: &str = "/skerry.internal.";

/// The tokens that admit, each with its role. With none, anybody on this machine is admitted.
#[derive(Clone, Default)]
pub struct Tokens(pub Vec<(Role, Token)>);

/// Why a request is turned away.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the coordinator needs a token. Give --access its {0}.access, or set SKERRY_TOKEN. \
         In a browser, the token is the password."
    )]
    NoToken(Role),
    #[error(
        "the coordinator refused the token. \
         Give --access its current {0}.access, or set SKERRY_TOKEN to the one that it has."
    )]
    WrongToken(Role),
    #[error("the coordinator refused the token, which is not a {0}'s. Use {0}.access.")]
    OtherRole(Role),
    #[error(
        "the coordinator is version {VERSION} and this worker is version {0}. \
         Install the same version on both."
    )]
    Version(String),
    #[error(
        "without a token, the coordinator serves pages only as localhost or by its IP address. \
         Use one of those, or start it with SKERRY_TOKEN set."
    )]
    Host,
}

/// Whether this is a gRPC call. A web page cannot make a browser send one to another site, so
/// only these may reach the gRPC services.
pub fn is_grpc(request: &Parts) -> bool {
    let kind = request.headers.get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    request.version == Version::HTTP_2 && kind.starts_with(b"application/grpc")
}

impl Tokens {
    pub fn check(&self, request: &Parts) -> Result<(), Refusal> {
        let for_workers = request.uri.path().starts_with(WORKERS_PACKAGE);
        let role = if for_workers { Role::Worker } else { Role::Client };
        if !self.0.is_empty() {
            self.check_token(request, role)?;
        } else if !is_grpc(request) && !is_addressed_directly(request) {
            return Err(Refusal::Host);
        }
        let version = request.headers.get(VERSION_KEY).and_then(|value| value.to_str().ok());
        if for_workers && version != Some(VERSION) {
            return Err(Refusal::Version(clip(version.unwrap_or("unknown"), 40)));
        }
        Ok(())
    }

    fn check_token(&self, request: &Parts, role: Role) -> Result<(), Refusal> {
        let offered = offered_token(request).ok_or(Refusal::NoToken(role))?;
        let held = self.0.iter().filter(|(_, token)| token.matches(&offered));
        match held.map(|&(held, _)| held == role).max() {
            Some(true) => Ok(()),
            Some(false) => Err(Refusal::OtherRole(role)),
            None => Err(Refusal::WrongToken(role)),
        }
    }
}

/// A browser adds a Basic password to other sites' requests too, so that serves only for reading.
pub fn offered_token(request: &Parts) -> Option<Vec<u8>> {
    let (scheme, value) = request.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(value.trim().into());
    }
    if !scheme.eq_ignore_ascii_case("basic") || !request.method.is_safe() || is_grpc(request) {
        return None;
    }
    let pair = base64::prelude::BASE64_STANDARD.decode(value.trim()).ok()?;
    Some(pair.splitn(2, |&byte| byte == b':').nth(1)?.trim_ascii().to_vec())
}

/// A site can point its own name at this machine (DNS rebinding), but not one of these.
fn is_addressed_directly(request: &Parts) -> bool {
    let header = || Authority::try_from(request.headers.get(HOST)?.as_bytes()).ok();
    request.uri.authority().cloned().or_else(header).is_some_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
    })
}

impl Refusal {
    /// The answer, in the protocol of the request.
    pub fn answer(&self, request: &Parts) -> Response {
        let (code, status) = match self {
            Self::NoToken(_) | Self::WrongToken(_) => {
                (Code::Unauthenticated, StatusCode::UNAUTHORIZED)
            }
            // After any other status, a browser would keep the password and never ask again.
            Self::OtherRole(_) => (Code::PermissionDenied, StatusCode::UNAUTHORIZED),
            Self::Version(_) => (Code::FailedPrecondition, StatusCode::BAD_REQUEST),
            Self::Host => (Code::PermissionDenied, StatusCode::FORBIDDEN),
        };
        if is_grpc(request) {
            return Status::new(code, self.to_string()).into_http::<Body>();
        }
        let challenge = [(WWW_AUTHENTICATE, "Basic realm=\"Skerry\"")];
        let challenge = (status == StatusCode::UNAUTHORIZED).then_some(challenge);
        (status, challenge, format!("{self}\n")).into_response()
    }
}

#[cfg(test)]
mod tests {
    use axum::http::Request;

    use super::*;

    fn request(method: &str, path: &str, headers: &[(&str, &str)]) -> Parts {
        let request = Request::builder().method(method).uri(path).version(Version::HTTP_2);
        let request =
            headers.iter().fold(request, |request, &(key, text)| request.header(key, text));
        request.body(()).unwrap().into_parts().0
    }

    #[test]
    fn a_browsers_password_serves_only_for_reading() {
        let tokens = Tokens(vec![(Role::Client, Token::new("a:b").unwrap())]);
        // "me:a:b"
        let (basic, grpc) =
            (("authorization", "basic bWU6YTpi"), ("content-type", "application/grpc"));
        assert_eq!(tokens.check(&request("GET", "/", &[basic])), Ok(()));
        for refused in [request("POST", "/", &[basic]), request("GET", "/", &[basic, grpc])] {
            assert_eq!(tokens.check(&refused), Err(Refusal::NoToken(Role::Client)));
        }
        for odd in ["Basic", "Basic !", "Basic YQ==", "Bearer ", "a:b", "Digest a:b"] {
            assert!(
                tokens.check(&request("GET", "/", &[("authorization", odd)])).is_err(),
                "{odd}"
            );
        }
    }

    #[test]
    fn without_tokens_pages_need_a_host_that_no_site_can_own() {
        let check = |host| Tokens::default().check(&request("GET", "/", &[("host", host)]));
        for host in ["localhost:7400", "LOCALHOST", "127.0.0.1:7400", "[::1]:7400"] {
            assert_eq!(check(host), Ok(()), "{host}");
        }
        for host in ["", "site.example", "localhost.example:7400", "127.0.0.1.example"] {
            assert_eq!(check(host), Err(Refusal::Host), "{host}");
        }
    }

    #[test]
    fn only_workers_must_match_the_version() {
        let check = |path, version| {
            let headers = [("content-type", "application/grpc"), (VERSION_KEY, version)];
            Tokens::default().check(&request("POST", path, &headers))
        };
        let work = "/skerry.internal.Workers/Work";
        assert_eq!(check("/skerry.v1.Coordinator/Status", "0.0.1"), Ok(()));
        assert_eq!(check(work, VERSION), Ok(()));
        assert_eq!(check(work, "0.0.1"), Err(Refusal::Version("0.0.1".into())));
    }
}
