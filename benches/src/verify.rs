//! Checks some reports' lists in a finished job's `neighbours.csv` against the reference.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use skerry_kernels::similarity::reference::Sieve;
use skerry_kernels::similarity::{Against, Hit, Measure};
use skerry_text::{TextSettings, Tokeniser};

use crate::random::Random;
use crate::{Result, tracker};

/// The places in each list, as in a job that does not set `scores.k`.
const K: usize = 20;

/// What was found equal.
#[derive(Debug, PartialEq, Serialize)]
pub struct Verified {
    pub reports: usize,
    pub entries: usize,
    /// Of the whole table.
    pub rows: u64,
}

/// Checks `count` random reports, for a job on `tracker` whose `[scores]` are the defaults.
pub fn verify(
    tracker: &Path,
    text: &TextSettings,
    table: &Path,
    count: usize,
    seed: u64,
) -> Result<Verified> {
    let tokeniser = Tokeniser::new(text);
    let (drafts, ids): (Vec<_>, Vec<String>) = tracker::read(tracker, None, |report| {
        (tokeniser.draft(&report.title, &report.description), report.id)
    })?
    .into_iter()
    .unzip();
    let corpus = tracker::corpus(tokeniser.finish(drafts), text.weights)?;
    let (mut random, mut chosen) = (Random::new(seed), BTreeSet::new());
    while chosen.len() < count.min(ids.len()) {
        chosen.insert(random.below(ids.len()) as u32);
    }

    let mut listed: HashMap<&[u8], Vec<String>> =
        chosen.iter().map(|&row| (ids[row as usize].as_bytes(), Vec::new())).collect();
    let file = File::open(table).map_err(|error| format!("{}: {error}", table.display()))?;
    let (mut reader, mut record, mut rows) =
        (csv::Reader::from_reader(file), csv::ByteRecord::new(), 0);
    while reader.read_byte_record(&mut record)? {
        rows += 1;
        if let Some(lines) = listed.get_mut(&record[0]) {
            lines
                .push(Vec::from_iter(record.iter().skip(1).map(String::from_utf8_lossy)).join(","));
        }
    }

    let sieve = Sieve::new(&corpus);
    let check = |&row: &u32| {
        let mut expected = Vec::new();
        for (measure, hits) in
            Measure::ALL.into_iter().zip(sieve.neighbours(row, Against::Earlier, K))
        {
            expected.extend((1..).zip(hits).map(|(rank, hit): (u32, Hit)| {
                let score = f64::from(corpus.score(measure, row, hit).scaled(1_000_000)) / 1e6;
                let length =
                    if measure == Measure::Cosine { String::new() } else { hit.value.to_string() };
                format!(
                    "{},{rank},{},{score:.6},{length}",
                    measure.name(),
                    ids[hit.neighbour as usize]
                )
            }));
        }
        let id = &ids[row as usize];
        let found = &listed[id.as_bytes()];
        let Some(at) =
            (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at))
        else {
            return Ok(expected.len());
        };
        let [found, expected] =
            [found, &expected].map(|lines| lines.get(at).map_or("nothing", String::as_str));
        Err(format!(
            "{}: report {id} has {found}, and the reference has {expected}",
            table.display()
        ))
    };
    let entries = chosen.par_iter().map(check).sum::<std::result::Result<usize, String>>()?;
    Ok(Verified { reports: chosen.len(), entries, rows })
}
