//! Talks to one origin, one request at a time, and waits when it is told to.
//!
//! Callers give paths, never whole addresses, so no answer can lead a token elsewhere.

mod answer;
mod patience;
mod wire;

use std::time::Duration;

pub use answer::Answer;
use jiff::Timestamp;
use serde_json::Value;
use skerry_reports::plumbing::quoted_up_to;

pub use self::patience::Setback;
use self::patience::spoken;
use crate::address::{Address, with_query, without_query};
use crate::secret::Secret;
use crate::{ImportError, Surroundings};

const MOST_REDIRECTS: u32 = 5;
const MOST_TRIES: u32 = 8;
/// A host that has never answered is more likely misspelt than busy.
const MOST_FIRST_TRIES: u32 = 3;
/// GitHub's allowance comes back within the hour.
const LONGEST_WAIT: Duration = Duration::from_secs(2 * 60 * 60);

pub struct Http<'a> {
    pub around: &'a dyn Surroundings,
    pub requests: u64,
    /// The variable to name when the tracker wants a token and none is set.
    pub wanted_variable: &'static str,
    /// The name under which the token also goes in each query.
    pub token_parameter: Option<&'static str>,
    agent: ureq::Agent,
    origin: String,
    secret: Option<Secret>,
    /// When the first answer was made, by the tracker's clock if it tells.
    first_answered: Option<Timestamp>,
    /// Until when the last answer said that the allowance is spent.
    spent_until: Option<Timestamp>,
}

impl<'a> Http<'a> {
    pub fn new(address: &Address, secret: Option<Secret>, around: &'a dyn Surroundings) -> Self {
        Self {
            around,
            requests: 0,
            wanted_variable: "a token",
            token_parameter: None,
            agent: wire::agent(address),
            origin: address.origin.clone(),
            secret,
            first_answered: None,
            spent_until: None,
        }
    }

    pub fn has_token(&self) -> bool {
        self.secret.is_some()
    }

    /// A time by which the tracker had told this run nothing.
    pub fn began(&self) -> Timestamp {
        self.first_answered.unwrap_or_else(|| self.around.now())
    }

    /// The tracker's last word on `target`, which may be a refusal.
    pub fn get(&mut self, target: &str) -> Result<Answer, ImportError> {
        self.follow(target, None)
    }

    pub fn post(&mut self, target: &str, body: &Value) -> Result<Answer, ImportError> {
        self.follow(target, Some(body))
    }

    /// The answer, if it is a success and holds JSON.
    pub fn accept(&self, answer: Answer) -> Result<Answer, ImportError> {
        if !answer.is_refusal() {
            return if answer.json.is_null() { Err(answer.strange("no JSON")) } else { Ok(answer) };
        }
        let remedy = match (answer.status, &self.secret) {
            (404 | 410, None) => {
                format!("Check the address. If it is private, set {}.", self.wanted_variable)
            }
            (401 | 403, None) => format!("Set {}.", self.wanted_variable),
            (_, None) => "Check the address, --product and --kind.".to_owned(),
            (_, Some(Secret { variable, .. })) => {
                format!(
                    "Check the address and --product, and that {variable} may read the reports."
                )
            }
        };
        let said = self.said(&answer);
        Err(ImportError::Refused { place: answer.place, status: answer.status, said, remedy })
    }

    /// The path and query of a link that `from` gives, unless it leaves the origin.
    pub fn local(&self, from: &Answer, link: &str) -> Result<String, ImportError> {
        let whole = match link.strip_prefix("//") {
            Some(_) => format!("{}:{link}", self.origin.split(':').next().unwrap_or_default()),
            None if link.starts_with('/') => format!("{}{link}", self.origin),
            None if without_query(link).contains("://") => link.to_owned(),
            None if link.starts_with('?') => format!("{}{link}", from.place),
            None => format!("{}/{link}", from.place.rsplit_once('/').unwrap_or_default().0),
        };
        let to = Address::parse(&whole).map_err(|_| from.strange("a link that is no address"))?;
        if to.origin != self.origin {
            return Err(ImportError::Elsewhere {
                from: from.place.clone(),
                to: self.hide(&to.origin),
            });
        }
        Ok(to.target)
    }

    fn follow(&mut self, target: &str, body: Option<&Value>) -> Result<Answer, ImportError> {
        let mut answer = self.insist(target, body)?;
        for _ in 0..MOST_REDIRECTS {
            let Some(link) = answer.redirect() else { return Ok(answer) };
            answer = self.insist(&self.local(&answer, link)?, body)?;
        }
        Err(answer.strange("one redirect after another"))
    }

    /// Sends a request until the answer is neither a rate limit nor a passing fault.
    fn insist(&mut self, target: &str, body: Option<&Value>) -> Result<Answer, ImportError> {
        let place = self.hide(&format!("{}{}", self.origin, without_query(target)));
        let spent = self.spent_until.take().map(|end| end.duration_since(self.around.now()));
        if let Some(wait) = spent.and_then(|wait| Duration::try_from(wait).ok()) {
            self.wait(wait, &place, "the rate limit is reached")?;
        }
        let mut tries = 0;
        loop {
            tries += 1;
            let setback = match self.send(target, body, &place) {
                Ok(answer) => match Setback::in_answer(&answer, &self.said(&answer)) {
                    Some(setback) => setback,
                    None => return Ok(answer),
                },
                Err(error) => Setback::on_wire(&error, self.hide(&error.to_string()), &place)?,
            };
            let (wait, cause) = (setback.wait(tries), setback.cause);
            if self.first_answered.is_none() && tries == MOST_FIRST_TRIES {
                return Err(ImportError::Unreachable { place, cause });
            } else if tries == MOST_TRIES {
                return Err(ImportError::GaveUp { place, tries, cause });
            }
            self.wait(wait, &place, &cause)?;
        }
    }

    fn send(
        &mut self,
        target: &str,
        body: Option<&Value>,
        place: &str,
    ) -> Result<Answer, wire::WireError> {
        let mut url = format!("{}{target}", self.origin);
        if let Some((name, secret)) = self.token_parameter.zip(self.secret.as_ref())
            && !target.contains(&format!("{name}="))
        {
            url = with_query(&url, &[(name, secret.token.clone())]);
        }
        self.requests += 1;
        let header = self.secret.as_ref().map(|secret| &secret.header);
        let (parts, bytes) = wire::exchange(&self.agent, &url, header, body)?;
        let now = self.around.now();
        let answer = Answer::new(place.to_owned(), parts, &bytes, now);
        self.first_answered.get_or_insert(answer.made);
        let spent = patience::until_allowance(&answer).filter(|_| !answer.is_refusal());
        self.spent_until = spent.and_then(|wait| now.checked_add(wait).ok());
        Ok(answer)
    }

    fn wait(&mut self, wait: Duration, place: &str, cause: &str) -> Result<(), ImportError> {
        if wait > LONGEST_WAIT {
            return Err(ImportError::LongWait { place: place.to_owned(), wait: spoken(wait) });
        }
        self.around.say(&format!("Waiting {} for {}: {cause}.", spoken(wait), self.origin));
        self.around.sleep(wait);
        self.spent_until = None;
        Ok(())
    }

    /// The tracker's own message after a colon, or nothing.
    fn said(&self, answer: &Answer) -> String {
        let quoted = |message| format!(": {}", quoted_up_to(&self.hide(message), 300));
        answer.message().map(quoted).unwrap_or_default()
    }

    fn hide(&self, text: &str) -> String {
        self.secret.as_ref().map_or_else(|| text.to_owned(), |secret| secret.hidden_in(text))
    }
}
