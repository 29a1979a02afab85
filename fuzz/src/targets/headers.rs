//! Trackers' addresses and HTTP headers. Nothing here opens a connection.

use http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use skerry_import::plumbing::{Answer, Http, Setback, Site};
use skerry_import::{Kind, Options, Surroundings};

use super::import::Quiet;
use crate::input::{choice, files, text};
use crate::{Target, seeds};

pub const HEADERS: Target = Target { name: "headers", run, seeds: || seeds::written("headers") };

const AROUND: Quiet = Quiet { has_token: false };
const STATUSES: [u16; 4] = [200, 302, 403, 429];

/// An address, and the headers of an answer or a request. A link that is taken is only a path.
fn run(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let [address, lines] = files(bytes);
    let headers = headers(lines);

    let (mut request, ()) = Request::new(()).into_parts();
    request.headers = headers.clone();
    coordinator::offered_token(&request);

    let (mut response, ()) = Response::new(()).into_parts();
    (response.status, response.headers) = (STATUSES[choice / 3 % 4].try_into().unwrap(), headers);
    let own = site("http://tracker.invalid".into(), Kind::Jira).unwrap();
    let answer = Answer::new(format!("{}/rest/search", own.base()), response, b"{}", AROUND.now());
    _ = Setback::in_answer(&answer, "").map(|setback| setback.wait(1));
    let http = Http::new(&own.address, None, &AROUND);
    for link in answer.next_link().into_iter().chain(answer.redirect()) {
        assert!(http.local(&answer, link).ok().is_none_or(|target| target.starts_with('/')));
    }

    site(text(address), [Kind::Bugzilla, Kind::Jira, Kind::GitHub][choice % 3]).is_some()
}

/// Since the kind is given, no tracker is asked for it.
fn site(address: String, kind: Kind) -> Option<Site> {
    Site::find(&Options { address, kind: Some(kind), ..Options::default() }, &AROUND).ok()
}

fn headers(lines: &[u8]) -> HeaderMap {
    let header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
    };
    text(lines).lines().filter_map(header).collect()
}
