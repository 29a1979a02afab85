//! The stages of a job, their units, and the memory and disk that each needs.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skerry_api::{BLOCK_BYTES, Failure, GpuUse, Needs, Pairs, Picture, Stage};
use skerry_kernels::{similarity, vectors};
use skerry_tracker::score::GPU_ROWS;

use crate::search::{LISTED, SEQUENCES};
use crate::steps::State;
use crate::tracker::Size;
use crate::units::{self, UNIT_ROWS};

/// Room for the buffers of any one stage.
const BUFFER_BYTES: u64 = 16 * BLOCK_BYTES as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Read,
    Fit,
    Score,
    Learn,
    Evaluate,
    Rank,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phase {
    pub kind: Kind,
    /// In the evaluation's stages, the number of reports that it trains on.
    pub cut: Option<u32>,
}

/// A job that keeps an earlier model `learns` nothing, and has no cut.
pub fn course(cut: Option<u32>, learns: bool) -> Vec<Phase> {
    let trial =
        [Kind::Fit, Kind::Score, Kind::Learn, Kind::Evaluate].map(|kind| Phase { kind, cut });
    let whole = [Kind::Fit, Kind::Score, Kind::Learn, Kind::Rank, Kind::Write].into_iter();
    let whole = whole.filter(|kind| learns || !matches!(kind, Kind::Fit | Kind::Learn));
    let plain = |kind| Phase { kind, cut: None };
    let trial = trial.into_iter().filter(|_| cut.is_some());
    [plain(Kind::Read)].into_iter().chain(trial).chain(whole.map(plain)).collect()
}

impl Phase {
    fn name(self) -> &'static str {
        match (self.kind, self.cut) {
            (Kind::Read, _) => "read",
            (Kind::Fit, Some(_)) => "test-fit",
            (Kind::Score, Some(_)) => "test-score",
            (Kind::Learn, Some(_)) => "test-learn",
            (Kind::Evaluate, _) => "evaluate",
            (Kind::Fit, None) => "fit",
            (Kind::Score, None) => "score",
            (Kind::Learn, None) => "learn",
            (Kind::Rank, _) => "rank",
            (Kind::Write, _) => "write",
        }
    }
}

/// Without its parameters. What reading needs is not known until it is done.
pub fn stage(state: &State, phase: Phase) -> Result<Stage, Failure> {
    let size = state.read.tracker.size;
    let (reports, first) = (size.reports, phase.cut.unwrap_or(state.read.first));
    let from = |first: u32, rows: Range<u32>| rows.start.max(first).min(rows.end)..rows.end;
    let units = || (0..units::count(reports)).map(|unit| units::rows(unit, reports));
    let (costs, cost_unit) = match phase.kind {
        Kind::Read => (vec![state.inputs.bytes()], "bytes"),
        Kind::Fit | Kind::Learn | Kind::Write => {
            (vec![phase.cut.unwrap_or(reports).into()], "reports")
        }
        Kind::Score => {
            (units().map(|rows| pairs(state, from(state.read.first, rows))).collect(), "pairs")
        }
        Kind::Evaluate | Kind::Rank => {
            let ranked = units().skip((phase.cut.unwrap_or(0) / UNIT_ROWS) as usize);
            (ranked.map(|rows| from(first, rows).len() as u64).collect(), "reports")
        }
    };
    let (name, cost_unit) = (phase.name().to_owned(), cost_unit.to_owned());
    let mut stage = Stage { name, costs, cost_unit, ..Stage::default() };
    let dimensions = state.file.check()?.topics as u64 + u64::from(size.dimensions);
    if phase.kind != Kind::Read {
        stage.needs = needs(size, (reports - state.read.first).into(), dimensions, phase.kind);
    }
    if phase.kind == Kind::Score {
        let memory_bytes = stage.needs.memory_bytes;
        stage.gpu = Some(GpuUse { memory_bytes, batch_units: GPU_ROWS / UNIT_ROWS });
        let pairs =
            Pairs { items: reports, triangle: true, unit_rows: UNIT_ROWS, unit_columns: reports };
        stage.picture = Some(Picture::Pairs(pairs));
    }
    Ok(stage)
}

/// The pairs of some rows that are sure to be scored: those with a new or changed report.
fn pairs(state: &State, rows: Range<u32>) -> u64 {
    let all = |rows: Range<u32>| rows.map(u64::from).sum();
    let Some(previous) = &state.read.previous else { return all(rows) };
    let runs = previous.changed.iter().take_while(|run| run.start < rows.end);
    let of_run = |run: &Range<u32>| {
        let later = (rows.start.max(run.end)..rows.end).len() as u64;
        all(rows.start.max(run.start)..rows.end.min(run.end)) + later * run.len() as u64
    };
    runs.map(of_run).sum::<u64>().min(all(rows.clone()))
}

/// Estimates, from what Titanium takes for each report and each word.
fn needs(size: Size, ranked: u64, dimensions: u64, kind: Kind) -> Needs {
    let (reports, words) = (u64::from(size.reports), size.words);
    // A report's distinct words are about two thirds of its words.
    let terms = words * 2 / 3;
    let encoded = 8 * words + 16 * terms + reports * (2 * dimensions + 300);
    let memory_bytes = match kind {
        Kind::Read | Kind::Fit => 8 * words + 200 * reports + 24 * words.min(10_000_000),
        Kind::Score => {
            let sparse = vectors::Scorer::estimate_bytes(reports, terms, 0);
            encoded
                + sparse
                + 8 * terms
                + similarity::Scorer::estimate_bytes(reports, words, &SEQUENCES)
        }
        // Each report's facts and opening, and the examples or the page.
        _ => {
            encoded + 200 * reports + 1000 * reports.min(100 * ranked) + 2500 * ranked.min(130_000)
        }
    };
    let id = size.id_bytes.div_ceil(reports.max(1));
    let each_ranked = LISTED as u64 * (2 * id + 100) + 5 * (id + 30) + 700;
    let output_bytes =
        ranked * each_ranked + reports * (100 + 2 * u64::from(size.dimensions)) + 2 * words;
    Needs {
        memory_bytes: BUFFER_BYTES + memory_bytes,
        store_bytes: if kind == Kind::Write { 0 } else { output_bytes },
        output_bytes,
        remedy: "Set rank.latest, keep fewer reports with a [filter], or lower text.max_words."
            .to_owned(),
        exec_time: None,
    }
}
