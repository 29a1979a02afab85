//! `coordinator digest`.

use std::path::PathBuf;

use jiff::Timestamp;
use skerry_api::duration;
use skerry_process::console::say;
use skerry_workloads::triage::{self, DigestOptions};

use super::{Error, serve};

#[derive(clap::Args)]
pub struct Options {
    /// The output folder of a triage job
    #[arg(value_name = "OUT")]
    results: PathBuf,
    /// List reports filed from this date or time on (UTC unless it has a zone), or in the last 1d
    #[arg(long, value_name = "DATE", value_parser = since)]
    since: Timestamp,
    /// List at most so many reports [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// List only reports that are at least this likely to be duplicates
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = serve::share)]
    min_probability: f64,
    /// The candidates to show for each report, up to 5
    #[arg(long, value_name = "N", default_value = "3")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=DigestOptions::MOST_CANDIDATES as i64))]
    top: u8,
    /// Print JSON instead of Markdown
    #[arg(long)]
    json: bool,
}

fn since(text: &str) -> Result<Timestamp, String> {
    let is_length = text.trim().ends_with(['d', 'h', 'w', 'm']);
    let ago = duration::parse(text).ok().filter(|_| is_length);
    match ago.and_then(|ago| {
        Timestamp::from_second(Timestamp::now().as_second() - ago.as_secs() as i64).ok()
    }) {
        Some(time) => Ok(time),
        None => triage::parse_date(text).map_err(|error| {
            format!("that {error}. Write it like 2024-03-01, 2024-03-01T09:00+01:00, 1d or 36h.")
        }),
    }
}

pub fn digest(options: &Options) -> Result<(), Error> {
    let wanted = DigestOptions {
        since: options.since,
        limit: options.limit.unwrap_or(usize::MAX),
        least_probability: options.min_probability,
        candidates: options.top.into(),
    };
    let digest = triage::digest(&options.results, &wanted)?;
    let text = if options.json { digest.json() } else { digest.markdown() };
    Ok(text.lines().try_for_each(say)?)
}
