//! Pulls a tracker from Bugzilla, Jira or GitHub into JSON Lines.
//!
//! A *sweep* lists the reports that changed since the last one began, in an order that changes do
//! not disturb. Each page goes into the `store` together with the cursor after it, so that a run
//! may be killed at any moment. The output is written from the store once a sweep is whole.

mod address;
mod error;
mod http;
mod line;
mod output;
mod position;
mod secret;
mod site;
mod state;
mod store;
mod sweep;
mod trackers;

/// The parsers of addresses and answers, for the fuzz targets.
pub mod plumbing {
    pub use crate::http::{Answer, Http, Setback};
    pub use crate::site::Site;
}

use std::path::PathBuf;
use std::time::Duration;

pub use error::ImportError;
use jiff::Timestamp;
pub use site::Kind;

use crate::http::Http;
use crate::output::Output;
use crate::secret::Secret;
use crate::site::Site;
use crate::state::Scope;
use crate::store::Store;
use crate::sweep::Sweeper;
use crate::trackers::{Bugzilla, GitHub, Jira};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Any page of the tracker, as a person would paste it.
    pub address: String,
    pub output: PathBuf,
    pub kind: Option<Kind>,
    /// Bugzilla's products or Jira's project keys, in place of those in the address.
    pub products: Vec<String>,
    /// Leaves out the reports filed before this.
    pub since: Option<Timestamp>,
    /// Fetches everything again, and drops what the tracker no longer lists.
    pub full: bool,
}

/// What an import needs of the process that runs it.
pub trait Surroundings {
    /// An environment variable.
    fn variable(&self, name: &str) -> Option<String>;
    fn now(&self) -> Timestamp;
    fn sleep(&self, time: Duration);
    /// Tells the user of progress, a wait or a doubt.
    fn say(&self, message: &str);
}

/// What one run did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tally {
    /// All that the output holds.
    pub reports: u64,
    pub added: u64,
    pub changed: u64,
    pub removed: u64,
    /// Reports that could not be read, each of which drew a warning.
    pub skipped: u64,
    pub requests: u64,
}

/// Reads the value of `--since`.
pub fn parse_since(text: &str) -> Result<Timestamp, String> {
    skerry_reports::parse_date(text).map_err(|error| format!("it {error}. Write it as 2024-01-31"))
}

pub fn import(options: &Options, around: &dyn Surroundings) -> Result<Tally, ImportError> {
    let output = Output::at(&options.output)?;
    if !output.state_path().exists() {
        output.refuse_if_taken()?;
    }
    let site = Site::find(options, around)?;
    let secret = Secret::find(&site, around)?;
    let scope = Scope::new(&site, options.since, secret.is_some());
    let mut http = Http::new(&site.address, secret, around);
    http.wanted_variable = secret::variables(&site)[0];
    let mut store = Store::open(&output.state_path())?;
    let outcome = pull(&site, scope, options.full, &mut http, &mut store, &output);
    if outcome.is_err() {
        store.remove_if_unused();
    }
    outcome
}

fn pull(
    site: &Site,
    scope: Scope,
    full: bool,
    http: &mut Http<'_>,
    store: &mut Store,
    output: &Output,
) -> Result<Tally, ImportError> {
    let around = http.around;
    let mut state = store.state()?;
    if !state.has_written {
        output.refuse_if_taken()?;
    }
    if state.adopt(scope, full, store.count()? > 0, output.path())? {
        store.clear(&state)?;
    }
    around.say(&format!("Importing {}.", state.scope));

    let sweeper = Sweeper { store, state: &mut state, tally: Tally::default() };
    let mut tally = match site.kind {
        Kind::Bugzilla => sweeper.run(Bugzilla::open(site, http)?, http),
        Kind::Jira => sweeper.run(Jira::open(site, http)?, http),
        Kind::GitHub => sweeper.run(GitHub::new(site, http), http),
    }?;

    state.has_written = true;
    store.save(&state)?;
    let products = output.write(store)?;
    // A tracker answers a misspelt name with no reports, not with an error.
    for product in &site.products {
        if site.products.len() > 1 && !products.contains(&product.to_lowercase()) {
            around.say(&format!("warning: no report is in {product:?}. Check the name."));
        }
    }
    (tally.reports, tally.requests) = (store.count()?, http.requests);
    Ok(tally)
}
