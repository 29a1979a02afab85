//! Which failures will pass, and how long to wait for that.

use std::time::Duration;

use jiff::Timestamp;
use skerry_reports::parse_date;
use ureq::Error;

use super::Answer;
use super::wire::WireError;
use crate::ImportError;

const SECOND: Duration = Duration::from_secs(1);
/// GitHub asks for at least this where it names no time, and Mozilla counts by the minute.
const AFTER_LIMIT: Duration = Duration::from_secs(60);
const LONGEST_GUESS: Duration = Duration::from_secs(15 * 60);

/// A reason to send a request again.
pub struct Setback {
    pub cause: String,
    /// How long the tracker says to wait.
    asked: Option<Duration>,
    is_limit: bool,
}

impl Setback {
    /// `said` is the tracker's own message, fit to show.
    pub fn in_answer(answer: &Answer, said: &str) -> Option<Self> {
        let (status, errors) = (answer.status, &answer.json["errors"][0]);
        let asked = retry_after(answer).max(until_allowance(answer));
        // Mozilla's Bugzilla tells of a limit in words alone, and GraphQL with status 200.
        let is_limit = status == 429
            || status == 403 && asked.is_some()
            || answer.is_refusal() && said.to_lowercase().contains("rate limit")
            || errors["type"].as_str().is_some_and(|kind| kind.starts_with("RATE_LIMIT"));
        // GraphQL says where a query is wrong, and what it will not show. All else is a time-out.
        let is_graph_fault = status == 200
            && answer.json["data"].is_null()
            && errors.as_object().is_some_and(|error| {
                ["locations", "extensions", "type"].iter().all(|name| !error.contains_key(*name))
            });
        let cause = if is_limit {
            "the rate limit is reached".to_owned()
        } else if matches!(status, 408 | 500 | 502..=599) || is_graph_fault {
            format!("it answered HTTP {status}{said}")
        } else if status == 200 && answer.is_cut {
            "its answer broke off".to_owned()
        } else {
            return None;
        };
        Some(Self { cause, asked, is_limit })
    }

    /// An error, if no further try can help.
    pub(super) fn on_wire(
        error: &WireError,
        cause: String,
        place: &str,
    ) -> Result<Self, ImportError> {
        let place = place.to_owned();
        let WireError::Transport(error) = error else {
            return Err(ImportError::Strange { place, found: error.to_string() });
        };
        let tls = match error {
            Error::Rustls(error) => Some(error),
            Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        match error {
            _ if matches!(tls, Some(rustls::Error::InvalidCertificate(_))) => {
                Err(ImportError::Untrusted { place, cause })
            }
            Error::Http(_) | Error::BadUri(_) => {
                Err(ImportError::Address("holds a character that must be escaped, such as a space"))
            }
            _ => Ok(Self { cause, asked: None, is_limit: false }),
        }
    }

    /// How long to wait after so many tries: what was asked, or else twice as long each time.
    pub fn wait(&self, tries: u32) -> Duration {
        let doubled = |first: Duration| (first * (1 << (tries - 1))).min(LONGEST_GUESS);
        match self.asked {
            Some(asked) => asked.max(doubled(SECOND)),
            None => doubled(if self.is_limit { AFTER_LIMIT } else { SECOND }),
        }
    }
}

/// How long until the allowance comes back, if it is spent.
pub fn until_allowance(answer: &Answer) -> Option<Duration> {
    let is_spent = answer.header("x-ratelimit-remaining") == Some("0");
    // GitHub gives Unix time, and Jira a date.
    let reset = parse_date(answer.header("x-ratelimit-reset").filter(|_| is_spent)?).ok()?;
    Some(until(reset, answer) + SECOND)
}

fn retry_after(answer: &Answer) -> Option<Duration> {
    let text = answer.header("retry-after")?;
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(until(parse_date(text).ok()?, answer)),
    }
}

/// Measured on the tracker's clock, so that ours may be wrong.
fn until(moment: Timestamp, answer: &Answer) -> Duration {
    moment.duration_since(answer.made).try_into().unwrap_or_default()
}

pub fn spoken(time: Duration) -> String {
    match time.as_secs_f64().ceil() as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds.div_ceil(60)),
        seconds => format!("{} h", seconds.div_ceil(3600)),
    }
}
