//! Takes a port's connections through TLS and HTTP, each on its own task and within limits.

use std::convert::Infallible;
use std::fmt::Display;
use std::future::pending;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use axum::http::request::Parts;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use skerry_process::console::printable;
use skerry_proto::tuning::{CONNECTION_WINDOW, FRAME_BYTES, STREAM_WINDOW};
use skerry_proto::{Keepalive, TLS_REQUIRED};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_stream::{Stream, StreamExt};
use tower::ServiceExt;

use super::gate::{Refusal, Tokens, is_grpc};
use super::lobby::{Limits, Lobby, Seat};

/// How long a connection has for its handshake and its first admitted request.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long a closing connection's open streams may go on.
const GRACE: Duration = Duration::from_secs(1);
/// Running out of file descriptors fails every `accept` at once, which must not spin.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);
/// Strangers must not be able to fill the log.
const BETWEEN_WARNINGS: Duration = Duration::from_secs(10);
const HEADER_BYTES: u32 = 64 << 10;
const TLS_HANDSHAKE: u8 = 0x16;

/// A connection over the network, or within this process.
pub trait Socket: AsyncRead + AsyncWrite + Unpin + Send + 'static {
    fn tcp(&self) -> Option<&TcpStream> {
        None
    }
}

impl Socket for DuplexStream {}

impl Socket for TcpStream {
    fn tcp(&self) -> Option<&TcpStream> {
        Some(self)
    }
}

/// What a port serves, and to whom.
pub struct Port {
    pub grpc: Router,
    pub pages: Router,
    /// `None` on the health port, where all are served but stay strangers.
    pub gate: Option<Tokens>,
    pub tls: Option<TlsAcceptor>,
    pub keepalive: Option<Keepalive>,
    pub limits: Limits,
}

struct Open {
    port: Port,
    http: Builder<TokioExecutor>,
    closing: watch::Sender<bool>,
    last_warning: Mutex<Option<Instant>>,
}

impl Port {
    /// Serves until `stop` completes, and then for at most [`GRACE`].
    pub async fn serve<Io: Socket>(
        self,
        connections: impl Stream<Item = io::Result<Io>>,
        stop: impl Future,
    ) {
        let (lobby, http) = (Lobby::new(self.limits), http(self.keepalive, self.limits.streams));
        let closing = watch::Sender::new(false);
        let open = Arc::new(Open { port: self, http, closing, last_warning: Mutex::default() });
        let mut tasks = JoinSet::new();
        let accepting = async {
            let mut connections = pin!(connections);
            while let Some(accepted) = connections.next().await {
                while tasks.try_join_next().is_some() {}
                match accepted.map(|socket| (socket, lobby.enter())) {
                    Ok((socket, Some(seat))) => drop(tasks.spawn(open.clone().host(socket, seat))),
                    Ok((_, None)) => open.warn(format_args!(
                        "turned a connection away: {} are open, which is the limit",
                        open.port.limits.connections
                    )),
                    Err(error) => {
                        open.warn(format_args!("cannot accept a connection: {error}"));
                        sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                    }
                }
                // A displaced stranger holds its file until its task has ended.
                while tasks.len() > open.port.limits.connections {
                    tasks.join_next().await;
                }
            }
            pending().await
        };
        tokio::select! {
            () = accepting => {}
            _ = stop => {}
        }
        open.closing.send_replace(true);
        // Dropping the tasks cuts whatever is still open.
        let _ = timeout(GRACE, async { while tasks.join_next().await.is_some() {} }).await;
    }
}

fn http(keepalive: Option<Keepalive>, streams: u32) -> Builder<TokioExecutor> {
    let mut http = Builder::new(TokioExecutor::new());
    // With a timer, an HTTP/1.1 connection that sends no request for 30 s is closed.
    http.http1().timer(TokioTimer::new()).max_buf_size(HEADER_BYTES as usize);
    http.http2()
        .timer(TokioTimer::new())
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
        .max_concurrent_streams(streams)
        .max_header_list_size(HEADER_BYTES);
    if let Some(Keepalive { interval, timeout }) = keepalive {
        http.http2().keep_alive_interval(interval).keep_alive_timeout(timeout);
    }
    http
}

/// One connection.
struct Visit {
    seat: Seat,
    peer: String,
    /// When it is closed, unless it has been admitted.
    deadline: Option<Instant>,
}

impl Open {
    async fn host<Io: Socket>(self: Arc<Self>, socket: Io, seat: Seat) {
        let peer = socket.tcp().and_then(|tcp| tcp.peer_addr().ok());
        let deadline =
            (peer.is_some() && self.port.gate.is_some()).then(|| Instant::now() + PATIENCE);
        let peer = peer.map_or_else(|| "this process".to_owned(), |peer| peer.to_string());
        let visit = Arc::new(Visit { seat, peer, deadline });
        tokio::select! {
            served = self.shake_hands(socket, &visit) => if let Err(error) = served {
                tracing::debug!("{} left: {}", visit.peer, printable(&error.to_string()));
            },
            () = visit.seat.displaced() => {
                let peer = &visit.peer;
                self.warn(format_args!("dropped {peer}: too many connections or requests lack a token"));
            }
        }
    }

    async fn shake_hands<Io: Socket>(&self, mut socket: Io, visit: &Arc<Visit>) -> io::Result<()> {
        let deadline = Instant::now() + PATIENCE;
        if let Some(tcp) = socket.tcp() {
            self.port.keepalive.unwrap_or(Keepalive::USUAL).tune(tcp)?;
            let mut first = [0];
            if timeout_at(deadline, tcp.peek(&mut first)).await?? == 0 {
                return Ok(());
            }
            if (first == [TLS_HANDSHAKE]) != self.port.tls.is_some() {
                return timeout_at(deadline, name_the_protocol(&mut socket, first[0])).await?;
            }
        }
        match &self.port.tls {
            Some(tls) => {
                self.converse(timeout_at(deadline, tls.accept(socket)).await??, visit).await
            }
            None => self.converse(socket, visit).await,
        }
    }

    async fn converse(
        &self,
        socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        visit: &Arc<Visit>,
    ) -> io::Result<()> {
        let service = hyper::service::service_fn(|request: Request<Incoming>| {
            let (head, body) = request.into_parts();
            let routed = self.route(&head, visit).cloned();
            async move {
                match routed {
                    Ok(router) => router.oneshot(Request::from_parts(head, body)).await,
                    Err(refusal) => Ok::<_, Infallible>(refusal.answer(&head)),
                }
            }
        });
        let mut connection = pin!(self.http.serve_connection(TokioIo::new(socket), service));
        let mut closing = self.closing.subscribe();
        tokio::select! {
            ended = &mut connection => return ended.map_err(io::Error::other),
            _ = closing.wait_for(|&closing| closing) => {}
            () = visit.overstays(Duration::ZERO) => {}
        }
        // Asked like this, a peer that was merely idle reconnects for its next call.
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            ended = connection => ended.map_err(io::Error::other),
            () = visit.overstays(GRACE) => Ok(()),
        }
    }

    fn route(&self, request: &Parts, visit: &Visit) -> Result<&Router, Refusal> {
        if let Some(gate) = &self.port.gate {
            gate.check(request).inspect_err(|refusal| {
                visit.seat.refuse();
                // Every browser asks without a token first.
                if matches!(refusal, Refusal::NoToken(_)) && !is_grpc(request) {
                    tracing::debug!("asked {} for a token", visit.peer);
                } else {
                    self.warn(format_args!("refused {}, saying: {refusal}", visit.peer));
                }
            })?;
            visit.seat.admit();
        }
        Ok(if is_grpc(request) { &self.port.grpc } else { &self.port.pages })
    }

    fn warn(&self, message: impl Display) {
        let mut last = self.last_warning.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|last| last.elapsed() >= BETWEEN_WARNINGS) {
            *last = Some(Instant::now());
            tracing::warn!("{}", printable(&message.to_string()));
        } else {
            tracing::debug!("{}", printable(&message.to_string()));
        }
    }
}

impl Visit {
    /// Completes if the peer is still a stranger `extra` after its deadline.
    async fn overstays(&self, extra: Duration) {
        if let Some(deadline) = self.deadline {
            sleep_until(deadline + extra).await;
            if !self.seat.is_admitted() {
                return;
            }
        }
        pending().await
    }
}

/// Answers a peer that began with TLS where there is none, or the reverse.
async fn name_the_protocol(socket: &mut impl Socket, first: u8) -> io::Result<()> {
    let (status, text) = match first {
        TLS_HANDSHAKE => ("HTTP/1.1 400 Bad Request", "This port has no TLS. Use http://.\n"),
        _ => (TLS_REQUIRED, "This port speaks TLS. Use https://.\n"),
    };
    let headers = format!("connection: close\r\ncontent-length: {}\r\n", text.len());
    socket.write_all(format!("{status}\r\n{headers}\r\n{text}").as_bytes()).await?;
    socket.shutdown().await?;
    // Closing with bytes unread would reset the connection, and might lose the answer.
    tokio::io::copy(&mut socket.take(HEADER_BYTES.into()), &mut tokio::io::sink()).await.map(drop)
}
