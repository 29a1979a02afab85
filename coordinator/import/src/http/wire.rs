//! One request and its answer, over TLS and through a proxy where those apply.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Request;
use ureq::http::response::Parts;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Error, Proxy};

use crate::address::Address;

const MOST_MIB: u64 = 256;
const MOST_BYTES: u64 = MOST_MIB << 20;
/// Two bytes of JSON take 32 or more once parsed, so the limit on bytes does not bound memory.
const MOST_MILLIONS: u64 = 4;
const MOST_VALUES: u64 = MOST_MILLIONS * 1_000_000;

/// Why an exchange gave no answer to read.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error(transparent)]
    Transport(#[from] Error),
    #[error("more than the limit of {MOST_MIB} MiB")]
    TooManyBytes,
    #[error("more than {MOST_MILLIONS},000,000 values")]
    TooManyValues,
}

pub fn agent(address: &Address) -> Agent {
    // At its finest level the client logs the bytes that it sends, tokens among them.
    log::set_max_level(log::max_level().min(log::LevelFilter::Info));
    let found = address.is_encrypted().then(rustls_native_certs::load_native_certs);
    let roots = found.iter().flat_map(|found| &found.certs);
    let roots = roots.map(|root| Certificate::from_der(root).to_owned()).collect();
    #[allow(deprecated, reason = "ring lacks post-quantum ciphers, but builds without cmake")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::Specific(Arc::new(roots)));
    Agent::config_builder()
        .tls_config(tls.build())
        // A proxy would carry a loopback request, and its token, off this machine.
        .proxy(Proxy::try_from_env().filter(|_| !address.is_loopback()))
        .user_agent(concat!("skerry-import/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(300)))
        .build()
        .new_agent()
}

pub fn exchange(
    agent: &Agent,
    url: &str,
    header: Option<&(&str, String)>,
    body: Option<&Value>,
) -> Result<(Parts, Vec<u8>), WireError> {
    let mut request =
        Request::get(url).header("accept", "application/json").header("accept-encoding", "gzip");
    if let Some((name, value)) = header {
        request = request.header(*name, value);
    }
    let response = match body {
        Some(body) => {
            let request = request.method("POST").header("content-type", "application/json");
            agent.run(request.body(body.to_string()).map_err(Error::from)?)
        }
        None => agent.run(request.body(()).map_err(Error::from)?),
    };
    let (parts, body) = response?.into_parts();
    let mut bytes = bounded(body.into_reader())?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        bytes = bounded(flate2::read::MultiGzDecoder::new(&bytes[..]))?;
    }
    if values(&bytes) > MOST_VALUES {
        return Err(WireError::TooManyValues);
    }
    Ok((parts, bytes))
}

/// How many items and members the JSON has, where an empty list or object counts as having one.
fn values(json: &[u8]) -> u64 {
    let (mut count, mut is_quoted, mut is_escaped) = (0, false, false);
    for byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_quoted,
            b'"' => is_quoted = !is_quoted,
            b',' | b'[' | b'{' if !is_quoted => count += 1,
            _ => {}
        }
    }
    count
}

fn bounded(reader: impl io::Read) -> Result<Vec<u8>, WireError> {
    let mut bytes = Vec::new();
    match reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(Error::from)? as u64 {
        ..=MOST_BYTES => Ok(bytes),
        _ => Err(WireError::TooManyBytes),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    fn fetch(json: String) -> Result<(Parts, Vec<u8>), WireError> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        thread::spawn(move || {
            let (mut wire, _) = listener.accept().unwrap();
            BufReader::new(&wire).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(wire, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{json}", json.len())
        });
        exchange(&Agent::config_builder().proxy(None).build().new_agent(), &url, None, None)
    }

    #[test]
    fn an_answer_of_too_many_values_is_refused_before_it_is_parsed() {
        let zeros = |count: u64| format!("[{}0]", "0,".repeat(count as usize - 1));
        assert!(fetch(zeros(MOST_VALUES)).is_ok());
        assert!(matches!(fetch(zeros(MOST_VALUES + 1)), Err(WireError::TooManyValues)));
    }

    #[test]
    fn punctuation_in_text_is_no_value() {
        assert_eq!(values(br#"{"a,": ["\\", "\",[{", 1], "b": 2}"#), 5);
    }
}
