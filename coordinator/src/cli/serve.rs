//! `coordinator serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use skerry_api::{Workloads, duration};
use skerry_process::console::{printable, say};
use skerry_process::signals::stop_signal;
use skerry_proto::Keepalive;
use tokio::net::{TcpListener, TcpSocket, lookup_host};
use tokio::sync::oneshot;
use tonic::transport::server::TcpIncoming;

use super::Error;
use super::guard::GuardOptions;
use crate::access::Identity;
use crate::hub::{Hub, Settings};
use crate::service::{self, Admission, Health, Limits};
use crate::store::{Purpose, Store};

/// After a restart, every worker calls at once.
const BACKLOG: u32 = 4096;
const SHORTEST_LEASE: Duration = Duration::from_millis(100);
const BETWEEN_NOTICES: Duration = Duration::from_secs(86_400);

#[derive(clap::Args)]
pub struct Options {
    /// The folder for jobs' inputs, progress and results
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Any address but loopback gets TLS and tokens; port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7400")]
    listen: String,
    /// A further address with no token and no TLS, for gRPC health and /healthz only
    #[arg(long, value_name = "ADDR")]
    health: Option<String>,
    /// Give up a worker that has been silent for this long
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = lease)]
    lease: Duration,
    /// The share of tasks to run again on a second device and compare, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    verify: f64,
    /// How long ended jobs and their results stay
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = duration::parse)]
    keep: Duration,
    #[command(flatten)]
    guard: GuardOptions,
}

fn lease(text: &str) -> Result<Duration, String> {
    let lease = Some(duration::parse(text)?).filter(|&lease| lease >= SHORTEST_LEASE);
    lease.ok_or_else(|| "a lease must be at least 100ms.".to_owned())
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.trim().parse(),
    };
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("that is not a share from 0 to 1. Write it like 0.01 or 1%.")
}

pub async fn serve(options: &Options, workloads: Workloads) -> Result<(), Error> {
    let main = Listen::resolve("--listen", &options.listen).await?;
    let guard = options.guard.check(&main.addresses)?;
    let listener = main.bind()?;
    let bound = listener.local_addr()?;
    let (limits, health, stop) = (Limits::claim_files(), Health::default(), stop_signal()?);

    // Probes get an answer while the state is read, which may take a while.
    health.set(false).await;
    let (end_probes, probes_end) = oneshot::channel::<()>();
    let mut probes = None;
    if let Some(address) = &options.health {
        let listener = Listen::resolve("--health", address).await?.bind()?;
        let bound = listener.local_addr()?;
        probes = Some((bound, tokio::spawn(health.clone().serve(listener, probes_end))));
    }
    let store = Store::open(&options.state, Purpose::Standing)?;
    let (tokens, identity) = guard.set_up(&options.state, main.host(), bound)?;
    let Options { lease, verify, keep, .. } = *options;
    let allows_exec = !tokens.0.is_empty();
    let hub = Hub::open(store, workloads, Settings { lease, verify, keep, allows_exec })?;

    health.set(true).await;
    let scheme = if identity.is_some() { "https" } else { "http" };
    say(format_args!("listening on {scheme}://{bound}"))?;
    if let Some((bound, _)) = &probes {
        say(format_args!("health on {bound}"))?;
    }
    let tls = identity.as_ref().map(Identity::config);
    tokio::spawn(give_notice(identity));
    let keepalive = Some(Keepalive::within(options.lease));
    let admission = Admission { tokens, tls, keepalive, limits, health };
    service::serve(hub, admission, TcpIncoming::from(listener), stop).await;
    drop(end_probes);
    if let Some((_, serving)) = probes {
        // There is nothing left to do about a health port that failed.
        let _ = serving.await;
    }
    tracing::info!("stopped");
    Ok(())
}

/// Warns each day once the certificate is near its end.
async fn give_notice(identity: Option<Identity>) {
    let Some(identity) = identity else { return };
    loop {
        identity.notice().iter().for_each(|notice| tracing::warn!("{}", printable(notice)));
        tokio::time::sleep(BETWEEN_NOTICES).await;
    }
}

/// An address to listen on.
pub struct Listen<'a> {
    flag: &'static str,
    text: &'a str,
    pub addresses: Vec<SocketAddr>,
}

impl<'a> Listen<'a> {
    pub async fn resolve(flag: &'static str, text: &'a str) -> Result<Self, Error> {
        let schemes = ["http://", "https://"];
        let text = schemes.iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
        let found = lookup_host(text).await;
        let found = found.map_err(|source| Error::Listen { flag, address: text.into(), source })?;
        Ok(Self { flag, text, addresses: found.collect() })
    }

    fn host(&self) -> &str {
        self.text.rsplit_once(':').map_or(self.text, |(host, _)| host).trim_matches(['[', ']'])
    }

    /// Takes the first of the addresses that is free.
    pub fn bind(&self) -> Result<TcpListener, Error> {
        let mut bound = Err(std::io::Error::other("the name has no address"));
        for &address in &self.addresses {
            bound = bound.or_else(|_| {
                let socket =
                    if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
                socket.set_reuseaddr(true)?;
                socket.bind(address)?;
                socket.listen(BACKLOG)
            });
        }
        bound.map_err(|source| Error::Listen { flag: self.flag, address: self.text.into(), source })
    }
}
