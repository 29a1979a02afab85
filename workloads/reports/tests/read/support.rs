//! Reads bytes in memory as if they were files called `a`, `b` and so on.

use std::io::Write;

use skerry_reports::{ReadError, ReadOptions, ReadSummary, Report, Source};

pub const SKIP: &str = "on_error = 'skip'";
pub type Reading = (Vec<Report>, ReadSummary);

/// `options` is the text of a `[read]` table.
pub fn try_read(files: &[&[u8]], options: &str) -> Result<Reading, ReadError> {
    let sources: Vec<_> = ('a'..)
        .zip(files)
        .map(|(name, &bytes)| Source {
            name: name.to_string(),
            open: Box::new(move || Ok(Box::new(bytes))),
        })
        .collect();
    let options: ReadOptions = toml::from_str(options).unwrap();
    let (reports, summary) = skerry_reports::read(&sources, &options, |report| report)?;
    let left_out = summary.repeats + summary.pull_requests + summary.unavailable;
    assert_eq!(summary.reports, reports.len() as u64);
    assert_eq!(summary.records, summary.reports + left_out + summary.skipped.len() as u64);
    Ok((reports, summary))
}

#[track_caller]
pub fn read(file: impl AsRef<[u8]>, options: &str) -> Reading {
    match try_read(&[file.as_ref()], options) {
        Ok(reading) => reading,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
pub fn reports(file: impl AsRef<[u8]>) -> Vec<Report> {
    read(file, "").0
}

/// Asserts that reading fails with a message that holds each of `parts`.
#[track_caller]
pub fn refused(file: impl AsRef<[u8]>, options: &str, parts: &[&str]) {
    let message = try_read(&[file.as_ref()], options).unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not in: {message}");
}

pub fn ids(reports: &[Report]) -> Vec<&str> {
    reports.iter().map(|report| report.id.as_str()).collect()
}

pub fn skipped_places(summary: &ReadSummary) -> Vec<&str> {
    summary.skipped.iter().map(|skipped| skipped.place.as_str()).collect()
}

pub fn report(id: &str, title: &str, description: &str, created: &str) -> Report {
    Report {
        id: id.into(),
        title: title.into(),
        description: description.into(),
        created: (!created.is_empty()).then(|| created.parse().unwrap()),
        ..Report::default()
    }
}

pub fn some(text: &str) -> Option<String> {
    Some(text.to_owned())
}

pub fn fixture(name: &str) -> String {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

pub const FIXTURES: [&str; 7] = [
    "bugzilla.xml",
    "bugzilla-bugs.json",
    "jira.csv",
    "jira-v3.json",
    "github.json",
    "gitlab.json",
    "gitlab.csv",
];

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
