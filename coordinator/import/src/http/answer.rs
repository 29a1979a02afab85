//! What a tracker answered.

use jiff::Timestamp;
use serde_json::Value;
use skerry_reports::parse_date;
use skerry_reports::plumbing::Json;
use ureq::http::HeaderMap;
use ureq::http::response::Parts;

use crate::ImportError;

pub struct Answer {
    /// The address that was asked, without its query.
    pub place: String,
    pub status: u16,
    /// Null if the body is not JSON.
    pub json: Value,
    /// Whether the body starts as JSON does, and then breaks off.
    pub is_cut: bool,
    /// By the tracker's clock, if it tells.
    pub made: Timestamp,
    headers: HeaderMap,
}

impl Answer {
    pub fn new(place: String, parts: Parts, body: &[u8], now: Timestamp) -> Self {
        let text = String::from_utf8_lossy(body);
        let json = serde_json::from_str(&text).ok().or_else(|| Json::checked(&text).map(mended));
        let date = parts.headers.get("date").and_then(|date| parse_date(date.to_str().ok()?).ok());
        Self {
            place,
            status: parts.status.as_u16(),
            is_cut: json.is_none() && text.trim_start().starts_with(['{', '[']),
            json: json.unwrap_or_default(),
            made: date.unwrap_or(now),
            headers: parts.headers,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// Bugzilla may refuse with status 200, and Jira goes on as nobody when a token is wrong.
    pub fn is_refusal(&self) -> bool {
        self.status != 200 || self.json["error"] == true || self.failed_sign_in()
    }

    fn failed_sign_in(&self) -> bool {
        let reason = self.header("x-seraph-loginreason").unwrap_or_default();
        reason.contains("FAILED") || reason.contains("DENIED")
    }

    /// What Bugzilla, GitHub, Jira or GraphQL says is wrong.
    pub fn message(&self) -> Option<&str> {
        let paths = ["/message", "/errorMessages/0", "/errors/0/message", "/error"];
        let said = paths.iter().find_map(|path| self.json.pointer(path)?.as_str());
        said.or(self.failed_sign_in().then_some("the sign-in failed"))
    }

    pub fn redirect(&self) -> Option<&str> {
        self.header("location").filter(|_| matches!(self.status, 301..=303 | 307 | 308))
    }

    /// The `Link` to the next page.
    pub fn next_link(&self) -> Option<&str> {
        let headers = self.headers.get_all("link").into_iter().filter_map(|it| it.to_str().ok());
        headers.flat_map(|header| header.split('<')).find_map(|link| {
            let (address, parameters) = link.split_once('>')?;
            parameters.replace('"', "").contains("rel=next").then_some(address)
        })
    }

    /// Takes the list of objects at a JSON pointer.
    pub fn take_list(&mut self, pointer: &str) -> Result<Vec<Value>, ImportError> {
        match self.json.pointer_mut(pointer).map(Value::take) {
            Some(Value::Array(items)) if items.iter().all(Value::is_object) => Ok(items),
            _ => Err(self.strange("JSON of another shape")),
        }
    }

    pub fn strange(&self, found: &'static str) -> ImportError {
        ImportError::Strange { place: self.place.clone(), found: found.to_owned() }
    }
}

/// The value of JSON that a strict parser refuses, for its control bytes or half an emoji.
fn mended(json: Json<'_>) -> Value {
    if json.is_object() {
        json.members().map(|(name, value)| (name, mended(value))).collect()
    } else if json.is_array() {
        json.items().map(mended).collect()
    } else {
        let text = || Value::from(json.scalar().unwrap_or(Some(json.source().into())));
        serde_json::from_str(json.source()).unwrap_or_else(|_| text())
    }
}
