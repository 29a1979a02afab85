//! `coordinator import`.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use skerry_import::{Kind, Surroundings, Tally};
use skerry_process::console::{note, say};

use super::Error;

#[derive(clap::Args)]
#[command(after_help = "Tokens come from the environment: GITHUB_TOKEN (github.com), \
    GH_ENTERPRISE_TOKEN, JIRA_API_TOKEN (with JIRA_USER on Jira Cloud) or BUGZILLA_API_KEY.")]
pub struct Options {
    /// The page of a GitHub repository, a Jira project, or a Bugzilla or its list of bugs
    #[arg(value_name = "URL")]
    address: String,
    /// The JSON Lines file to write, or to bring up to date
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// bugzilla, jira or github [default: detected]
    #[arg(long)]
    kind: Option<Kind>,
    /// Only this Bugzilla product or Jira project key; may be repeated [default: the address's]
    #[arg(long, visible_alias = "project", value_name = "NAME")]
    product: Vec<String>,
    /// Only reports filed on or after this date, such as 2024-01-31
    #[arg(long, value_name = "DATE", value_parser = skerry_import::parse_since)]
    since: Option<Timestamp>,
    /// Fetch everything again, and drop the reports that the tracker no longer lists
    #[arg(long)]
    full: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Process;

impl Surroundings for Process {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn say(&self, message: &str) {
        note(message);
    }
}

/// It catches no signal, since an import may be killed at any moment and go on from there.
pub fn import(options: Options) -> Result<(), Error> {
    let Options { address, output, kind, product: products, since, full, json } = options;
    let options = skerry_import::Options { address, output, kind, products, since, full };
    let tally = skerry_import::import(&options, &Process)?;
    if json {
        return Ok(say(serde_json::json!(tally))?);
    }
    let Tally { reports, added, changed, removed, skipped, .. } = tally;
    let further = [(removed, "removed"), (skipped, "unreadable")].into_iter();
    let further: String =
        further.filter(|(count, _)| *count > 0).map(|(n, word)| format!(", {n} {word}")).collect();
    let (file, plural) = (options.output.display(), if reports == 1 { "" } else { "s" });
    Ok(say(format!(
        "{file} holds {reports} report{plural}: {added} new, {changed} changed{further}."
    ))?)
}
