//! `coordinator serve`.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use skerry_api::Workloads;
use skerry_proto::{Compression, Keepalive, Token};
use tokio::net::{TcpListener, lookup_host};
use tokio_stream::StreamExt;
use tonic::transport::server::TcpIncoming;
use worker::console::{say, stop_signal};

use super::Error;
use crate::hub::Hub;
use crate::service::{self, Admission};
use crate::store::Store;

/// Running out of file descriptors fails every `accept` at once, which must not spin.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

pub async fn serve(state: &Path, listen: &str, workloads: Workloads) -> Result<(), Error> {
    let token = Token::from_environment()?;
    if token.is_none() && std::env::var_os("SKERRY_TOKEN").is_some() {
        tracing::warn!("SKERRY_TOKEN is empty, so no token is required");
    }
    let listener = bind_loopback(listen).await?;
    let store = Store::open(state, Compression::Lz4)?;
    let stop = stop_signal()?;
    say(format_args!("listening on http://{}", listener.local_addr()?))?;

    let connections = TcpIncoming::from(listener).with_nodelay(Some(true)).then(|accepted| async {
        if let Err(error) = &accepted {
            tracing::warn!("cannot accept a connection: {error}");
            tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
        }
        accepted
    });
    let admission = Admission { token, keepalive: Some(Keepalive::USUAL) };
    let served = service::serve(Hub::new(store.clone(), workloads), admission, connections, stop);
    let served = served.await;
    store.close();
    tracing::info!("stopped");
    Ok(served?)
}

async fn bind_loopback(listen: &str) -> Result<TcpListener, Error> {
    let failed = |error| Error::Listen(listen.to_owned(), error);
    let address = listen.strip_prefix("http://").unwrap_or(listen);
    let addresses: Vec<SocketAddr> = lookup_host(address).await.map_err(failed)?.collect();
    if !addresses.iter().all(|address| address.ip().to_canonical().is_loopback()) {
        return Err(Error::NotLoopback(listen.to_owned()));
    }
    TcpListener::bind(&addresses[..]).await.map_err(failed)
}
