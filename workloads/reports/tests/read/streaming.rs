//! Large inputs: the same for any thread count, never held whole, and stopped by their source.

use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use skerry_reports::{ReadError, ReadOptions, Report, Source};

use crate::support::*;

const COUNT: usize = 12_000;

fn description(id: usize) -> String {
    format!("é{} end", " wörd".repeat(id * 7 % 131))
}

/// The same few megabytes of reports in each layout. `created` gives each one's date.
fn layouts(created: impl Fn(usize) -> &'static str) -> [String; 5] {
    let all = |write: fn(usize, String, &str) -> String, between: &str| {
        let records = (0..COUNT).map(|id| write(id, description(id), created(id)));
        records.collect::<Vec<_>>().join(between)
    };
    let json =
        |id, text, date: &str| format!(r#"{{"body":"{text}","created":"{date}","id":{id}}}"#);
    let row = |id, text, date: &str| format!("{id},\"{text}\",{date}");
    let bug = |id, text, date: &str| {
        format!(
            "<bug><bug_id>{id}</bug_id><creation_ts>{date}</creation_ts>\
             <long_desc><thetext>{text}</thetext></long_desc></bug>"
        )
    };
    [
        all(json, "\r\n"),
        format!("[{}]", all(json, ",")),
        format!("{{\"total\":{COUNT},\"issues\":[{}]}}", all(json, ",")),
        format!("id,body,created\r\n{}", all(row, "\r\n")),
        format!("<bugzilla>{}</bugzilla>", all(bug, "")),
    ]
}

#[test]
fn any_thread_count_gives_the_same_reports() {
    let one = |id: usize| report(&id.to_string(), "", &description(id), "2024-03-05T00:00:00Z");
    let expected: Vec<Report> = (0..COUNT).map(one).collect();
    for text in layouts(|_| "2024-03-05") {
        for threads in [1, 2, 5] {
            assert!(on_threads(threads, || reports(&text)) == expected, "{}", &text[..30]);
        }
    }
}

#[test]
fn any_thread_count_meets_the_same_first_fault() {
    let texts = layouts(|id| if id >= 7000 && id % 50 == 0 { "soon" } else { "2024-03-05" });
    let places = ["line 7001", "item 7001", "item 7001", "row 7002", "line 1"];
    for (text, place) in texts.iter().zip(places) {
        // The archive breaks off too, but later.
        let mut cut = gzip(text);
        cut.truncate(cut.len() * 7 / 10);
        let summaries = [1, 5].map(|threads| {
            on_threads(threads, || refused(&cut, "", &[&format!("a, {place}: \"soon\"")]));
            on_threads(threads, || refused(&cut, SKIP, &["gzip data is cut short"]));
            on_threads(threads, || read(text, SKIP).1)
        });
        assert_eq!((summaries[0].skipped.len(), &summaries[0]), (100, &summaries[1]));
    }
}

/// Counts the bytes that pass, and fails where they end if `fails`.
struct Watched<'a> {
    bytes: &'a [u8],
    given: &'a AtomicUsize,
    fails: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
struct Cancelled;

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.is_empty() && self.fails {
            // The kind that a decoder gives for a damaged archive.
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, Cancelled));
        }
        let count = self.bytes.read(buffer)?;
        self.given.fetch_add(count, Relaxed);
        Ok(count)
    }
}

fn watched<'a>(bytes: &'a [u8], given: &'a AtomicUsize, fails: bool) -> [Source<'a>; 1] {
    [Source {
        name: "a".into(),
        open: Box::new(move || Ok(Box::new(Watched { bytes, given, fails }))),
    }]
}

#[test]
fn reading_keeps_just_ahead_of_digesting() {
    for text in layouts(|_| "2024-03-05") {
        let given = AtomicUsize::new(0);
        let sources = watched(text.as_bytes(), &given, false);
        let read =
            || skerry_reports::read(&sources, &ReadOptions::default(), |_| given.load(Relaxed));
        let (given_by_then, _) = on_threads(1, read).unwrap();
        assert_eq!((given_by_then.len(), given.load(Relaxed)), (COUNT, text.len()));
        for (index, given) in given_by_then.into_iter().enumerate() {
            assert!(given < text.len() * index / COUNT + (2 << 20), "{given} bytes at {index}");
        }
    }
}

#[test]
fn a_scan_ahead_digests_nothing_twice() {
    let text = &layouts(|id| if id == COUNT - 1 { "13/02/2024" } else { "01/02/2024" })[3];
    let (given, calls) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let sources = watched(text.as_bytes(), &given, false);
    skerry_reports::read(&sources, &ReadOptions::default(), |_| calls.fetch_add(1, Relaxed))
        .unwrap();
    assert_eq!((calls.load(Relaxed), given.load(Relaxed)), (COUNT, 2 * text.len()));
}

#[test]
fn the_sources_own_error_comes_back_unchanged() {
    let options = toml::from_str(SKIP).unwrap();
    for date in ["2024-03-05", "01/02/2024"] {
        let text = &layouts(|_| date)[0];
        for bytes in [text.as_bytes().to_vec(), gzip(text), zstd(text)] {
            for length in [0, 3, 100, bytes.len() / 2, bytes.len()] {
                let given = AtomicUsize::new(0);
                match skerry_reports::read(&watched(&bytes[..length], &given, true), &options, drop)
                {
                    Err(ReadError::Io(error)) => assert!(error.downcast::<Cancelled>().is_ok()),
                    other => panic!("{:?}", other.err()),
                }
            }
        }
    }
}

#[test]
fn a_record_that_never_ends_is_refused() {
    let endless = || Ok(Box::new(b"id,title\n1,a\n2,\"".chain(io::repeat(b'x'))) as _);
    let sources = [Source { name: "a".into(), open: Box::new(endless) }];
    let message =
        skerry_reports::read(&sources, &ReadOptions::default(), drop).unwrap_err().to_string();
    assert!(
        message.starts_with("a, line 3: this record is larger than the limit of 256 MiB"),
        "{message}"
    );
}
