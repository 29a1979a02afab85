//! The ways to reach a coordinator, over TCP or inside one process, and the tuning of both ends.

use std::error::Error;
use std::time::Duration;
use std::{fmt, io};

use hyper_util::rt::TokioIo;
use tokio::io::DuplexStream;
use tokio::sync::mpsc;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint, Server, Uri};

use crate::{CHUNK_BYTES, Compression, Credentials, Token};

/// HTTP/2's own 64 KiB window would cost a round trip for every few packets of a block.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 32 << 20;
const FRAME_BYTES: u32 = 2 * CHUNK_BYTES as u32;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// An open connection whose calls carry the token and version.
pub type Connection = InterceptedService<Channel, Credentials>;

/// How soon a silent peer is given up. Pings are answered by threads that never compute.
#[derive(Clone, Copy, Debug)]
pub struct Keepalive {
    pub interval: Duration,
    pub timeout: Duration,
}

impl Keepalive {
    pub const USUAL: Self =
        Self { interval: Duration::from_secs(10), timeout: Duration::from_secs(20) };
}

/// The listening end of a [`Link`].
pub fn server(keepalive: Option<Keepalive>) -> Server {
    Server::builder()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
        .http2_keepalive_interval(keepalive.map(|keepalive| keepalive.interval))
        .http2_keepalive_timeout(keepalive.map(|keepalive| keepalive.timeout))
}

/// Why a text is not a coordinator's address.
#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("\"{0}\" is not a coordinator's address. Write it like http://127.0.0.1:7400.")]
    Unreadable(String),
    #[error("\"{0}\" asks for TLS, which this version does not have. Use http://.")]
    Tls(String),
}

/// Where a coordinator is, and how to be admitted.
#[derive(Clone)]
pub struct Link {
    endpoint: Endpoint,
    token: Option<Token>,
    /// Takes the far ends of new connections to a coordinator in this process.
    pipes: Option<mpsc::Sender<DuplexStream>>,
}

impl Link {
    /// A coordinator at `http://HOST:PORT`, or just `HOST:PORT`.
    pub fn remote(address: &str, token: Option<Token>) -> Result<Self, AddressError> {
        let unreadable = || AddressError::Unreadable(address.to_owned());
        let (scheme, rest) = address.trim().split_once("://").unwrap_or(("http", address.trim()));
        if scheme.eq_ignore_ascii_case("https") {
            return Err(AddressError::Tls(address.to_owned()));
        }
        let uri: Uri = format!("http://{rest}").parse().map_err(|_| unreadable())?;
        let has_host = uri.host().is_some_and(|host| !host.is_empty());
        let complete = has_host && uri.port().is_some() && uri.path() == "/";
        if !scheme.eq_ignore_ascii_case("http") || !complete {
            return Err(unreadable());
        }
        let endpoint = tuned(uri.into())
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(Keepalive::USUAL.interval)
            .keep_alive_timeout(Keepalive::USUAL.timeout);
        Ok(Self { endpoint, token, pipes: None })
    }

    /// A link that opens no port, and the connections that its coordinator is to serve.
    pub fn in_process() -> (Self, mpsc::Receiver<DuplexStream>) {
        let (pipes, incoming) = mpsc::channel(4);
        let endpoint = tuned(Endpoint::from_static("http://in-process"));
        (Self { endpoint, token: None, pipes: Some(pipes) }, incoming)
    }

    /// Whether the coordinator shares this process.
    pub fn is_in_process(&self) -> bool {
        self.pipes.is_some()
    }

    /// How blocks should travel: within a process, copying is several times cheaper than lz4.
    pub fn compression(&self) -> Compression {
        if self.is_in_process() { Compression::None } else { Compression::Lz4 }
    }

    /// Opens a connection of its own, which reconnects on the next call if it breaks.
    pub async fn connect(&self) -> Result<Connection, tonic::transport::Error> {
        let channel = match self.pipes.clone() {
            None => self.endpoint.connect().await?,
            Some(pipes) => {
                let connector = tower::service_fn(move |_| open_pipe(pipes.clone()));
                self.endpoint.connect_with_connector(connector).await?
            }
        };
        Ok(InterceptedService::new(channel, Credentials(self.token.clone())))
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.endpoint.uri().authority() {
            Some(authority) if !self.is_in_process() => write!(f, "http://{authority}"),
            _ => f.write_str("this process"),
        }
    }
}

fn tuned(endpoint: Endpoint) -> Endpoint {
    endpoint
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
}

async fn open_pipe(pipes: mpsc::Sender<DuplexStream>) -> io::Result<TokioIo<DuplexStream>> {
    let (near, far) = tokio::io::duplex(FRAME_BYTES as usize);
    pipes.send(far).await.map_err(|_| io::ErrorKind::ConnectionRefused)?;
    Ok(TokioIo::new(near))
}

/// The root cause of a transport error, whose outer layers say only "transport error".
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let text = match root.downcast_ref::<tonic::Status>() {
        Some(status) => status.message().to_owned(),
        None => root.to_string(),
    };
    text.trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_need_a_host_and_a_port() {
        for good in ["http://127.0.0.1:7400", "127.0.0.1:7400", " HTTP://127.0.0.1:7400/ "] {
            assert_eq!(Link::remote(good, None).unwrap().to_string(), "http://127.0.0.1:7400");
        }
        for bad in ["", "localhost", ":7400", "ftp://localhost:1", "localhost:1/jobs", "a b:1"] {
            assert!(matches!(Link::remote(bad, None), Err(AddressError::Unreadable(_))), "{bad}");
        }
        assert!(matches!(Link::remote("https://localhost:1", None), Err(AddressError::Tls(_))));
    }
}
