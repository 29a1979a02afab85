//! Reads the events file that a checked process leaves: JSON Lines, written as the run goes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, iter};

use serde::{Deserialize, Serialize};
use skerry_openacc_findings::{Finding, Note, Phase, Place, Severity};

use crate::lines::{self, Frame};

const VERSION: u32 = 1;
/// Far above the run-time's thousand findings. The program itself could write more.
const MOST_BYTES: u64 = 64 << 20;

/// What one process showed.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub findings: Vec<Finding>,
    /// False if it was cut short, so that a part is unchecked.
    pub finished: bool,
    pub totals: Totals,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub regions: u64,
    pub iterations: u64,
    pub transfers: u64,
    pub bytes: u64,
    pub waits: u64,
}

impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |n: u64, noun| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
        write!(
            out,
            "{}, {}, {} of {}, {}",
            count(self.regions, "region"),
            count(self.iterations, "iteration"),
            count(self.transfers, "transfer"),
            count(self.bytes, "byte"),
            count(self.waits, "wait"),
        )
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Start { version: u32 },
    Finding(Found),
    End { finished: bool, totals: Totals },
}

#[derive(Deserialize)]
struct Found {
    rule: String,
    severity: Severity,
    variable: String,
    at: Where,
    message: String,
    notes: Vec<Remark>,
    help: String,
}

#[derive(Deserialize)]
struct Remark {
    at: Where,
    text: String,
}

#[derive(Deserialize)]
struct Where {
    /// Stands in if no frame is in the user's code.
    site: String,
    /// Innermost first.
    frames: Vec<Frame>,
}

impl Where {
    fn place(&self, places: &HashMap<Frame, Place>) -> Option<Place> {
        let own = self.frames.iter().find_map(|frame| places.get(frame).cloned());
        own.or_else(|| lines::parse_place(&self.site))
    }
}

/// The program that wrote the file must still exist, since it holds the lines.
pub fn read_events(path: &Path) -> io::Result<Run> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
    let (mut run, mut found, mut damaged) = (Run::default(), Vec::new(), false);
    for line in String::from_utf8_lossy(&bytes).lines() {
        match serde_json::from_str(line) {
            Ok(Event::Start { version: VERSION }) => {}
            Ok(Event::Start { version }) => {
                let message = format!("its format is version {version}. Build the program again");
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            Ok(Event::Finding(finding)) => found.push(finding),
            Ok(Event::End { finished, totals }) => (run.finished, run.totals) = (finished, totals),
            Err(_) => damaged = true,
        }
    }
    run.finished &= !damaged;

    let wheres = found.iter().flat_map(|f| iter::once(&f.at).chain(f.notes.iter().map(|n| &n.at)));
    let places = lines::locate(wheres.flat_map(|at| &at.frames))?;
    let program = path.file_stem().unwrap_or_default().to_string_lossy();
    let program = program.rsplit_once('-').map_or(&*program, |(name, _process)| name);
    run.findings = found.into_iter().map(|found| found.locate(&places, program)).collect();
    Ok(run)
}

impl Found {
    fn locate(self, places: &HashMap<Frame, Place>, program: &str) -> Finding {
        let located =
            |remark: Remark| Some(Note { place: remark.at.place(places)?, text: remark.text });
        Finding {
            rule: self.rule,
            severity: self.severity,
            phase: Phase::Dynamic,
            place: self.at.place(places).unwrap_or(Place { file: program.to_owned(), line: 1 }),
            message: self.message,
            variable: Some(self.variable).filter(|name| !name.is_empty()),
            notes: self.notes.into_iter().filter_map(located).collect(),
            help: Some(self.help),
        }
    }
}
