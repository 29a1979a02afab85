//! The ways to reach a coordinator: by TLS, by plain TCP, or inside one process.

use std::error::Error;
use std::sync::Arc;
use std::{fmt, io};

use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint, Uri};

use crate::tls::{ServerName, Trust};
use crate::tuning::{CONNECT_TIMEOUT, CONNECTION_WINDOW, FRAME_BYTES, STREAM_WINDOW};
use crate::{
    Access, AccessError, Address, AddressError, Compression, ConnectError, Credentials, Keepalive,
    Token, TokenError, dial,
};

/// An open connection whose calls carry the token and version.
pub type Connection = InterceptedService<Channel, Credentials>;

/// Why the user's settings name no way to a coordinator.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error(transparent)]
    Access(#[from] AccessError),
    #[error("the access file names no server. Set SKERRY_SERVER to the coordinator's address.")]
    NoServer,
    #[error("cannot set up TLS: {0}.")]
    Tls(#[from] rustls::Error),
}

#[derive(Clone)]
enum Route {
    Tls {
        address: Address,
        config: Arc<ClientConfig>,
        name: ServerName<'static>,
    },
    Plain {
        address: Address,
        only_loopback: bool,
    },
    /// Takes the far ends of new connections to a coordinator in this process.
    Pipes(mpsc::Sender<DuplexStream>),
}

/// Where a coordinator is, and how to be admitted.
#[derive(Clone)]
pub struct Link {
    endpoint: Endpoint,
    route: Route,
    token: Option<Token>,
}

impl Link {
    /// A coordinator known by its address alone. `HOST:PORT` means `http://`, but a token goes to
    /// another machine in the clear only if `http://` is written out.
    pub fn remote(address: &str, token: Option<Token>) -> Result<Self, LinkError> {
        let address = Address::parse(address)?;
        if address.tls == Some(true) {
            return Self::secure(address, token, Trust::new(None), None);
        }
        let only_loopback = token.is_some() && address.tls.is_none();
        Self::plain(address, token, only_loopback)
    }

    /// The coordinator of an access file, at `address` if one is given. Only a file whose own
    /// server is `http://` lets its token go to another machine in the clear.
    pub fn with_access(access: Access, address: Option<&str>) -> Result<Self, LinkError> {
        let Access { server, token, ca, server_name } = access;
        let insecure = server.as_ref().is_some_and(|server| server.tls == Some(false));
        let address = address.map(Address::parse).transpose()?;
        let address = address.or(server).ok_or(LinkError::NoServer)?;
        if address.tls.unwrap_or(!insecure) {
            Self::secure(address, Some(token), Trust::new(ca.as_ref()), server_name)
        } else {
            Self::plain(address, Some(token), !insecure)
        }
    }

    fn secure(
        address: Address,
        token: Option<Token>,
        trust: Trust,
        name: Option<ServerName<'static>>,
    ) -> Result<Self, LinkError> {
        let address = Address { tls: Some(true), ..address };
        let name = name.or_else(|| address.host.clone().try_into().ok());
        let name = name.ok_or_else(|| AddressError::Unreadable(address.to_string()))?;
        let (endpoint, config) = (endpoint(&address)?, Arc::new(trust.into_client()?));
        Ok(Self { endpoint, route: Route::Tls { address, config, name }, token })
    }

    fn plain(
        address: Address,
        token: Option<Token>,
        only_loopback: bool,
    ) -> Result<Self, LinkError> {
        let address = Address { tls: Some(false), ..address };
        Ok(Self {
            endpoint: endpoint(&address)?,
            route: Route::Plain { address, only_loopback },
            token,
        })
    }

    /// A link that opens no port, and the connections that its coordinator is to serve.
    pub fn in_process() -> (Self, mpsc::Receiver<DuplexStream>) {
        let (pipes, incoming) = mpsc::channel(4);
        let endpoint = tuned(Endpoint::from_static("http://in-process"));
        (Self { endpoint, route: Route::Pipes(pipes), token: None }, incoming)
    }

    /// Whether the coordinator shares this process.
    pub fn is_in_process(&self) -> bool {
        matches!(self.route, Route::Pipes(_))
    }

    /// How blocks should travel: within a process, copying is several times cheaper than lz4.
    pub fn compression(&self) -> Compression {
        if self.is_in_process() { Compression::None } else { Compression::Lz4 }
    }

    /// Opens a connection of its own, which reconnects on the next call if it breaks.
    pub async fn connect(&self) -> Result<Connection, ConnectError> {
        Ok(InterceptedService::new(self.channel().await?, Credentials(self.token.clone())))
    }

    /// The same, but its calls carry no token or version.
    pub async fn channel(&self) -> Result<Channel, ConnectError> {
        match self.route.clone() {
            Route::Pipes(pipes) => self.open(move || open_pipe(pipes.clone())).await,
            Route::Tls { address, config, name } => {
                let dial = move || dial::secure(address.clone(), config.clone(), name.clone());
                self.open(move || in_time(dial())).await
            }
            Route::Plain { address, only_loopback } => {
                let (verdicts, mut verdict) = mpsc::channel(1);
                let dial = move || dial::plain(address.clone(), only_loopback, verdicts.clone());
                let channel = self.open(move || in_time(dial())).await?;
                in_time(async { verdict.recv().await.unwrap_or(Ok(())) }).await?;
                Ok(channel)
            }
        }
    }

    async fn open<Io, Dialled>(
        &self,
        dial: impl Fn() -> Dialled + Send + 'static,
    ) -> Result<Channel, ConnectError>
    where
        Io: AsyncRead + AsyncWrite + Unpin + Send + 'static,
        Dialled: Future<Output = Result<Io, ConnectError>> + Send + 'static,
    {
        let connector = tower::service_fn(move |_| {
            let dialled = dial();
            async { dialled.await.map(TokioIo::new) }
        });
        let channel = self.endpoint.connect_with_connector(connector).await;
        channel.map_err(|error| ConnectError::behind(&error))
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.route {
            Route::Tls { address, .. } | Route::Plain { address, .. } => address.fmt(f),
            Route::Pipes(_) => f.write_str("this process"),
        }
    }
}

fn endpoint(address: &Address) -> Result<Endpoint, AddressError> {
    let uri = |text: String| text.parse::<Uri>().map_err(|_| AddressError::Unreadable(text));
    // Told of https://, tonic would add TLS of its own to the dialler's.
    Ok(tuned(uri(format!("http://{}", address.authority()))?.into())
        .origin(uri(address.to_string())?)
        .http2_keep_alive_interval(Keepalive::USUAL.interval)
        .keep_alive_timeout(Keepalive::USUAL.timeout))
}

fn tuned(endpoint: Endpoint) -> Endpoint {
    endpoint
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
}

async fn in_time<T>(
    step: impl Future<Output = Result<T, ConnectError>>,
) -> Result<T, ConnectError> {
    let late = |_| ConnectError::Absent(format!("no answer in {} s", CONNECT_TIMEOUT.as_secs()));
    timeout(CONNECT_TIMEOUT, step).await.map_err(late)?
}

async fn open_pipe(pipes: mpsc::Sender<DuplexStream>) -> Result<DuplexStream, ConnectError> {
    let (near, far) = tokio::io::duplex(FRAME_BYTES as usize);
    pipes.send(far).await.map_err(|_| io::Error::from(io::ErrorKind::ConnectionRefused))?;
    Ok(near)
}

/// Whether the link broke, or the coordinator is stopping or cannot write just now.
pub fn may_pass(status: &tonic::Status) -> bool {
    use tonic::Code::{Cancelled, Unavailable, Unknown};
    // Only a status that was made on this side, from a broken connection, has a source.
    status.source().is_some() || matches!(status.code(), Unavailable | Unknown | Cancelled)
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

    /// Where a link's token may go: by TLS, in the clear on loopback, or in the clear anywhere.
    fn reach(link: Result<Link, LinkError>) -> &'static str {
        match link.unwrap().route {
            Route::Tls { .. } => "tls",
            Route::Plain { only_loopback: true, .. } => "loopback",
            _ => "anywhere",
        }
    }

    #[test]
    fn a_token_travels_in_the_clear_only_on_request() {
        let token = Token::new("secret").unwrap();
        let alone = [("https://a:1", "tls"), ("a:1", "loopback"), ("http://a:1", "anywhere")];
        for (address, expected) in alone {
            assert_eq!(reach(Link::remote(address, Some(token.clone()))), expected, "{address}");
        }
        assert_eq!(reach(Link::remote("a:1", None)), "anywhere");

        for (server, address, expected) in [
            (Some("https://a:1"), None, "tls"),
            (Some("a:1"), None, "tls"),
            (Some("https://a:1"), Some("b:2"), "tls"),
            (Some("https://a:1"), Some("http://b:2"), "loopback"),
            (None, Some("b:2"), "tls"),
            (None, Some("http://b:2"), "loopback"),
            (Some("http://a:1"), None, "anywhere"),
            (Some("http://a:1"), Some("b:2"), "anywhere"),
            (Some("http://a:1"), Some("https://b:2"), "tls"),
        ] {
            let parsed = server.map(|server| Address::parse(server).unwrap());
            let access =
                Access { server: parsed, token: token.clone(), ca: None, server_name: None };
            assert_eq!(
                reach(Link::with_access(access, address)),
                expected,
                "{server:?} {address:?}"
            );
        }
    }
}
