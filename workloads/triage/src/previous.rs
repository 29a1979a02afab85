//! What a job takes over from an earlier run, and how it knows that this still holds.
//!
//! A report keeps its candidates unless a full search could give others: if it changed, if one of
//! them did, or if a report that changed, or that crossed the edge of a window, scores well enough
//! to be listed. It keeps its verdict if its situation has the same fingerprint.

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use skerry_api::{Blob, Blocks, Context, Failure, NamedBlob};

use crate::frames::{self, Unreadable};
use crate::index::{Opener, Part};
use crate::model::Learned;
use crate::rank::Record;
use crate::ranking::Verdict;
use crate::search::{Found, LISTS};
use crate::text::{Encoded, Language, Pair, PairScorer};
use crate::tracker::Facts;
use crate::units::{self, UNIT_ROWS};

/// Checking one pair by itself costs about as much as so many pairs of a search.
const CHECK_COST: usize = 60;
/// The kernel is quicker on a list, and a short one wastes little after the first that is admitted.
const CHECKED_AT_ONCE: usize = 32;

/// What is taken over for one report, under this run's row numbers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Carried {
    /// `None` if one of them has changed or gone.
    found: Option<Found>,
    /// For each of [`LISTS`], where its window started.
    starts: [u32; LISTS.len()],
    pub fingerprint: u64,
    pub verdict: Verdict,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    /// For each unit, a [`Carried`] or none for each report.
    carried: Vec<Blob>,
    /// The rows that are new or changed, as runs.
    pub changed: Vec<Range<u32>>,
    /// How many of the earlier run's reports are changed or gone.
    pub dropped: u32,
}

impl Stored {
    pub fn carried(&self, unit: u32, blocks: &dyn Blocks) -> Result<Vec<Option<Carried>>, Failure> {
        frames::get(blocks, &self.carried[unit as usize])
    }

    pub fn changed_reports(&self) -> u64 {
        self.changed.iter().map(|rows| rows.len() as u64).sum()
    }
}

/// The files of an earlier run: its model and, for `previous`, its reports and ranks.
pub struct Earlier<'a> {
    files: &'a [NamedBlob],
    opener: Opener,
    blocks: &'a dyn Blocks,
}

impl<'a> Earlier<'a> {
    pub fn new(files: &'a [NamedBlob], blocks: &'a dyn Blocks) -> Self {
        Self { files, opener: Opener::default(), blocks }
    }

    pub fn model(&mut self) -> Result<Option<(Language, Learned)>, Failure> {
        let Some(file) = self.files.first() else { return Ok(None) };
        let mut load = || {
            let mut frames = self.opener.blob(Part::Model, self.blocks, &file.blob)?;
            Ok(Some((Language::load(&mut frames)?, Learned::load(&mut frames)?)))
        };
        load().map_err(|error| refuse(file, error))
    }

    pub fn carry(mut self, facts: &Facts, context: Context<'_>) -> Result<Option<Stored>, Failure> {
        let [_, reports, ranks] = self.files else { return Ok(None) };
        let old = self.opener.blob(Part::Reports, self.blocks, &reports.blob).and_then(Facts::load);
        let numbers = match_up(&old.map_err(|error| refuse(reports, error))?, facts);
        let refuse = |error| refuse(ranks, error);
        let mut frames = self.opener.blob(Part::Ranks, self.blocks, &ranks.blob).map_err(refuse)?;

        // For each old row, the new row of the first from there on that has one.
        let mut onward = vec![facts.count(); numbers.len() + 1];
        (0..numbers.len())
            .rev()
            .for_each(|old| onward[old] = numbers[old].unwrap_or(onward[old + 1]));
        let mut out = Recut { rows: Vec::new(), blobs: Vec::new(), blocks: self.blocks };
        for unit in 0..units::count(numbers.len() as u32) {
            context.check_cancel()?;
            let rows = units::rows(unit, numbers.len() as u32);
            let records = frames.value::<Vec<Record>>();
            let records = records.and_then(|all| frames::sound(all, |all| all.len() == rows.len()));
            for (old, Record { found, fingerprint, verdict, .. }) in
                rows.zip(records.map_err(refuse)?)
            {
                let Some((row, found)) = numbers[old as usize].zip(found) else { continue };
                let found = found.renumbered(|it| *numbers[..old as usize].get(it as usize)?);
                let starts = LISTS.map(|list| onward[window_start(list.window, old) as usize]);
                out.skip_to(row)?;
                out.rows.push(Some(Carried { found, starts, fingerprint, verdict }));
            }
        }
        out.skip_to(facts.count())?;
        if !out.rows.is_empty() || out.blobs.is_empty() {
            out.blobs.push(frames::put(self.blocks, &out.rows)?);
        }

        let (mut changed, mut next) = (Vec::new(), 0);
        for row in numbers.iter().flatten().copied().chain([facts.count()]) {
            changed.extend(Some(next..row).filter(|rows| !rows.is_empty()));
            next = row + 1;
        }
        let dropped = numbers.iter().filter(|row| row.is_none()).count() as u32;
        Ok(Some(Stored { carried: out.blobs, changed, dropped }))
    }
}

fn refuse(file: &NamedBlob, error: Unreadable) -> Failure {
    match error {
        Unreadable::Io(error) => error.into(),
        error => Failure::Input(format!("{}: {}", file.name, error.with_remedy())),
    }
}

fn window_start(window: Option<u32>, row: u32) -> u32 {
    window.map_or(0, |window| row.saturating_sub(window))
}

/// The new row of each old report that has its id, date and content still. The rows rise.
fn match_up(old: &Facts, new: &Facts) -> Vec<Option<u32>> {
    let rows: HashMap<&str, u32> = new.ids.iter().map(String::as_str).zip(0..).collect();
    let mut least = 0;
    let number = |(id, was): (&String, &crate::tracker::Fact)| {
        let row = *rows.get(id.as_str())?;
        let is = new.of(row);
        // Reports of one date may have changed places.
        (row >= least && (is.created, is.content) == (was.created, was.content)).then(|| {
            least = row + 1;
            row
        })
    };
    old.ids.iter().zip(&old.reports).map(number).collect()
}

/// Cuts what is carried into this run's units.
struct Recut<'a> {
    rows: Vec<Option<Carried>>,
    blobs: Vec<Blob>,
    blocks: &'a dyn Blocks,
}

impl Recut<'_> {
    fn skip_to(&mut self, row: u32) -> Result<(), Failure> {
        while row / UNIT_ROWS > self.blobs.len() as u32 {
            self.rows.resize(UNIT_ROWS as usize, None);
            self.blobs.push(frames::put(self.blocks, &std::mem::take(&mut self.rows))?);
        }
        self.rows.resize(units::place(row), None);
        Ok(())
    }
}

/// For each of `rows`, its earlier candidates if a search would surely find the same.
pub fn still_found(
    carried: Vec<Option<Carried>>,
    rows: Range<u32>,
    changed: &[Range<u32>],
    encoded: &Encoded,
) -> Vec<Option<Found>> {
    let changed = changed.iter().cloned().flatten().take_while(|&row| row < rows.end);
    let changed = Vec::from_iter(changed);
    let mut scorer = PairScorer::new(encoded);
    let check = |(row, carried): (u32, Option<Carried>)| {
        let Carried { found, starts, .. } = carried?;
        let (found, changed) = (found?, &changed[..changed.partition_point(|&it| it < row)]);
        let start = |list: usize| window_start(LISTS[list].window, row);
        // The reports that have entered a list's window, or left it.
        let edge = |list: usize| start(list).min(starts[list])..start(list).max(starts[list]);
        let checks = changed.len() + (0..LISTS.len()).map(|list| edge(list).len()).sum::<usize>();
        if checks == 0 {
            return Some(found);
        }
        if checks * CHECK_COST > (row as usize).max(CHECK_COST * LISTS.len()) {
            return None;
        }
        let probe = encoded.probe(row);
        let scoring = scorer.of(&probe);
        let enters = |(&other, pair): (&u32, Pair)| {
            (0..LISTS.len()).any(|list| other >= start(list) && found.admits(list, &pair))
        };
        if changed.chunks(CHECKED_AT_ONCE).any(|it| it.iter().zip(scoring.pairs(it)).any(enters)) {
            return None;
        }
        let is_calm = |list: usize| {
            let pairs = scoring.pairs(&Vec::from_iter(edge(list)));
            pairs.iter().all(|pair| !found.admits(list, pair))
        };
        (0..LISTS.len()).all(is_calm).then_some(found)
    };
    rows.clone().zip(carried).map(check).collect()
}
