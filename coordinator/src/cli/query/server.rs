//! `coordinator query --listen`: the same answers over HTTP.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use skerry_process::console::{printable, say};
use skerry_process::signals::stop_signal;
use skerry_proto::{Role, Token};
use skerry_workloads::triage::{self, Index, IndexError, LISTED, Question};
use tokio::sync::{Semaphore, watch};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tonic::transport::server::TcpIncoming;

use super::{Error, QueryError};
use crate::access::{Identity, SHORTEST_TOKEN};
use crate::cli::guard::is_loopback;
use crate::cli::serve::Listen;
use crate::client::decode_text;
use crate::service::{self, Tokens};

/// How often the folder is looked at for a newer index.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// The most queries that are being read or answered. Each may hold 4 MiB.
const MOST_QUERIES: usize = 64;
/// How long a query has to arrive.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Server")]
pub struct Options {
    /// Answer POST /query on this address. Any but loopback needs SKERRY_TOKEN
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1:7410")]
    pub listen: Option<String>,
    /// Serve HTTPS with this certificate, then its intermediates (PEM)
    #[arg(long, value_name = "FILE", requires_all = ["tls_key", "listen"])]
    tls_cert: Option<PathBuf>,
    /// Its private key (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

#[derive(Clone)]
struct Served {
    index: watch::Receiver<Arc<Index>>,
    room: Arc<Semaphore>,
    top: u8,
}

pub async fn serve(folder: PathBuf, options: &Options, top: u8) -> Result<(), Error> {
    let address = options.listen.as_deref().unwrap_or_default();
    let (listen, token) = (Listen::resolve("--listen", address).await?, Token::from_environment()?);
    let is_open = !is_loopback(&listen.addresses);
    if is_open && token.as_ref().is_none_or(|token| token.reveal().len() < SHORTEST_TOKEN) {
        return Err(QueryError::NoToken(address.to_owned()).into());
    }
    let files = options.tls_cert.as_ref().zip(options.tls_key.as_ref());
    let identity = files.map(|(chain, key)| Identity::read(chain, key, None)).transpose()?;
    if is_open && identity.is_none() {
        tracing::warn!("without --tls-cert, the token and the reports travel in the clear");
    }
    let listener = listen.bind()?;
    let (newest, index) = watch::channel(Arc::new(Index::open(&folder)?));
    let stop = stop_signal()?;
    tokio::spawn(follow(folder, newest));

    let scheme = if identity.is_some() { "https" } else { "http" };
    say(format_args!("listening on {scheme}://{}", listener.local_addr()?))?;
    let routes = Router::new()
        .route("/query", post(answer))
        .route("/healthz", get(health))
        .fallback(async || refusal(StatusCode::NOT_FOUND, "Send the report to POST /query."))
        .with_state(Served { index, room: Arc::new(Semaphore::new(MOST_QUERIES)), top });
    let tokens = Tokens(token.map(|token| (Role::Client, token)).into_iter().collect());
    let tls = identity.as_ref().map(Identity::config);
    service::serve_pages(routes, tokens, tls, TcpIncoming::from(listener), stop).await;
    Ok(())
}

/// Takes up each new index that a job leaves in the folder. The old one answers until then.
async fn follow(folder: PathBuf, newest: watch::Sender<Arc<Index>>) {
    let mut complaint = String::new();
    loop {
        sleep(BETWEEN_LOOKS).await;
        let (folder, held) = (folder.clone(), newest.borrow().stamp());
        let look = move || -> Result<_, IndexError> {
            (triage::stamp(&folder)? != held).then(|| Index::open(&folder)).transpose()
        };
        match spawn_blocking(look).await {
            Ok(Ok(Some(index))) => {
                tracing::info!("took up a new index of {} reports", index.reports());
                newest.send_replace(Arc::new(index));
                complaint.clear();
            }
            // A job may be halfway through replacing the files.
            Ok(Err(error)) if error.to_string() != complaint => {
                complaint = error.to_string();
                tracing::warn!("keeping the old index: {}", printable(&complaint));
            }
            Ok(Err(_)) => sleep(10 * BETWEEN_LOOKS).await,
            Ok(Ok(None)) | Err(_) => {}
        }
    }
}

fn refusal(status: StatusCode, message: impl ToString) -> Response {
    (status, Json(json!({ "error": message.to_string() }))).into_response()
}

async fn health(State(served): State<Served>) -> Response {
    Json(json!({ "reports": served.index.borrow().reports() })).into_response()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wishes {
    top: Option<u8>,
}

async fn answer(
    State(served): State<Served>,
    wishes: Result<Query<Wishes>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let top = wishes.ok().map(|wishes| wishes.top.unwrap_or(served.top).into());
    let Some(top) = top.filter(|top| (1..=LISTED).contains(top)) else {
        return refusal(StatusCode::BAD_REQUEST, "The only parameter is top, from 1 to 20.");
    };
    let Ok(place) = served.room.try_acquire_owned() else {
        return refusal(StatusCode::SERVICE_UNAVAILABLE, "Too many queries are open. Try again.");
    };
    let name = "the request";
    let body = match timeout(PATIENCE, to_bytes(body, Question::MOST_BYTES)).await {
        Ok(Ok(body)) => body,
        Ok(Err(_)) => {
            return refusal(StatusCode::PAYLOAD_TOO_LARGE, QueryError::TooLarge(name.into()));
        }
        Err(_) => {
            return refusal(StatusCode::REQUEST_TIMEOUT, "The request took over 30 s to arrive.");
        }
    };
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let (kind, index) = (kind.to_lowercase(), served.index.borrow().clone());
    let work = move || -> Result<String, Error> {
        let _place = place;
        let (text, _) = decode_text(&body).ok_or_else(|| QueryError::NotText(name.into()))?;
        let is_json =
            kind.contains("json") || (!kind.contains("text/plain") && Question::is_json(&text));
        let question =
            if is_json { Question::from_json(name, &text)? } else { Question::from_text(&text) };
        if question.is_blank() {
            return Err(QueryError::BlankRequest.into());
        }
        Ok(index.answer(&question, top)?.json())
    };
    let headers = [(CONTENT_TYPE, "application/json"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    match spawn_blocking(work).await {
        Ok(Ok(answer)) => (headers, answer).into_response(),
        Ok(Err(error)) => refusal(StatusCode::BAD_REQUEST, error),
        Err(_) => {
            refusal(StatusCode::INTERNAL_SERVER_ERROR, "The query failed. See the server's log.")
        }
    }
}
