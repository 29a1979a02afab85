//! Lists of neighbours: the units that make them, and their stored form.
//!
//! A unit is a run of rows against all their columns, so its lists are final. Its one blob has,
//! for each row and then each measure, a count and that many neighbours and values, all as
//! little-endian `u32`.

use std::io::{Read, Write};
use std::ops::Range;

use rayon::iter::Either;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_api::{Blob, BlobReader, BlobWriter, Blocks, Context, Failure, UnitOutput};
use skerry_kernels::similarity::{Against, Hit, Search};

use super::search::Searcher;
use super::{Found, Scorer, pairs};
use crate::measure::Measure;

/// The rows in a unit.
pub const UNIT_ROWS: u32 = 256;

/// The bytes of one stored entry.
pub const HIT_BYTES: u64 = 8;

/// The rows of a run of units.
pub fn rows(units: Range<u32>, reports: u32) -> Range<u32> {
    let row = |unit: u32| unit.saturating_mul(UNIT_ROWS).min(reports);
    row(units.start)..row(units.end)
}

/// The pairs in each unit. A tracker with no reports has one empty unit.
pub fn costs(reports: u32, against: Against) -> Vec<u64> {
    let units = 0..reports.div_ceil(UNIT_ROWS).max(1);
    units.map(|unit| pairs(rows(unit..unit + 1, reports), &(0..reports), against)).collect()
}

pub fn execute(
    scorer: &Scorer,
    search: Search,
    units: Range<u32>,
    context: Context<'_>,
) -> Result<Vec<UnitOutput>, Failure> {
    let measures = scorer.measures();
    let rows = rows(units.clone(), scorer.reports());
    let mut outputs = Vec::with_capacity(units.len());
    // The unit that the last call ended in the middle of.
    let mut unfinished = None;
    let searcher = Searcher::new(scorer, search, context.cancel);
    searcher.for_each_call(rows, |call, lists| {
        let touched = call.start / UNIT_ROWS..call.end.div_ceil(UNIT_ROWS);
        let draft = |unit| (unit, unfinished.take().unwrap_or_else(|| Draft::new(context.blocks)));
        let drafts: Vec<_> = touched.map(draft).collect();
        // A GPU has nothing to do meanwhile, so this takes every core.
        let filled = drafts.into_par_iter().map(|(unit, mut draft)| {
            let own = self::rows(unit..unit + 1, scorer.reports());
            for row in own.start.max(call.start)..own.end.min(call.end) {
                let place = (row - call.start) as usize * measures.len();
                draft.add(scorer, row, &lists[place..][..measures.len()])?;
            }
            Ok(if own.end <= call.end {
                Either::Left(draft.finish()?)
            } else {
                Either::Right(draft)
            })
        });
        for filled in filled.collect::<Result<Vec<_>, Failure>>()? {
            filled.either(|output| outputs.push(output), |draft| unfinished = Some(draft));
        }
        Ok(())
    })?;
    outputs.resize(units.len(), Draft::new(context.blocks).finish()?);
    Ok(outputs)
}

/// A unit's output, as its rows are added.
struct Draft<'a> {
    writer: BlobWriter<'a>,
    found: Found,
    /// One row's, kept for its capacity.
    bytes: Vec<u8>,
}

impl<'a> Draft<'a> {
    fn new(blocks: &'a dyn Blocks) -> Self {
        Self { writer: BlobWriter::new(blocks), found: Found::default(), bytes: Vec::new() }
    }

    fn add(&mut self, scorer: &Scorer, row: u32, lists: &[Vec<Hit>]) -> Result<(), Failure> {
        let Self { writer, found, bytes } = self;
        if let Some(&best) = lists[0].first() {
            let score = scorer.score(scorer.measures()[0], row, best);
            found.closest.offer(row, best.neighbour, score.scaled(1_000_000));
        }
        bytes.clear();
        for (list, kept) in lists.iter().zip(&mut found.kept) {
            *kept += list.len() as u64;
            bytes.extend((list.len() as u32).to_le_bytes());
            let packed = |hit: &Hit| u64::from(hit.neighbour) | u64::from(hit.value) << 32;
            bytes.extend(list.iter().flat_map(|hit| packed(hit).to_le_bytes()));
        }
        Ok(writer.write_all(bytes)?)
    }

    fn finish(self) -> Result<UnitOutput, Failure> {
        let (note, tally) = (self.found.note()?, self.found.total());
        Ok(UnitOutput { blobs: vec![self.writer.finish()?], note, tally, ..UnitOutput::default() })
    }
}

/// The stored lists of a run of rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    rows: Range<u32>,
    blob: Blob,
    /// The entries in its lists.
    pub hits: u64,
}

/// Joins the stage's outputs into parts, each but the last of at least `part_hits` entries.
pub fn gather(
    outputs: Vec<UnitOutput>,
    reports: u32,
    part_hits: u64,
) -> Result<(Vec<Part>, Found), Failure> {
    let (mut parts, mut found) = (Vec::<Part>::new(), Found::default());
    for (unit, output) in (0..).zip(outputs) {
        found.merge(&Found::from_note(&output.note)?);
        let rows = rows(unit..unit + 1, reports);
        let blocks = output.blobs.into_iter().flat_map(|blob| blob.0);
        match parts.last_mut().filter(|part| part.hits < part_hits) {
            Some(part) => {
                part.rows.end = rows.end;
                part.blob.0.extend(blocks);
                part.hits += output.tally;
            }
            None => parts.push(Part { rows, blob: Blob(blocks.collect()), hits: output.tally }),
        }
    }
    Ok((parts, found))
}

impl Part {
    /// Hands each list to `visit`, in order, holding one block at a time.
    pub fn for_each_list(
        &self,
        reports: u32,
        measures: &[Measure],
        context: Context<'_>,
        mut visit: impl FnMut(u32, Measure, &[Hit]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let damaged = || crate::damaged("a list of neighbours");
        let mut reader = BlobReader::new(context.blocks, &self.blob);
        let (mut bytes, mut hits) = (Vec::new(), Vec::new());
        for row in self.rows.clone() {
            context.check_cancel()?;
            for &measure in measures {
                let mut count = [0; 4];
                reader.read_exact(&mut count)?;
                let count = Some(u32::from_le_bytes(count)).filter(|&count| count < reports);
                bytes.resize(count.ok_or_else(damaged)? as usize * HIT_BYTES as usize, 0);
                reader.read_exact(&mut bytes)?;
                let packed = bytes.as_chunks().0.iter().map(|&hit| u64::from_le_bytes(hit));
                hits.clear();
                hits.extend(packed.map(|n| Hit { neighbour: n as u32, value: (n >> 32) as u32 }));
                if hits.iter().any(|hit| hit.neighbour >= reports) {
                    return Err(damaged());
                }
                visit(row, measure, &hits)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use skerry_api::{Device, Memo, MemoryBlocks};
    use skerry_kernels::Isa;
    use skerry_kernels::similarity::Keep;

    use super::*;
    use crate::score::search::CALL_HITS;

    #[test]
    fn a_unit_is_the_same_wherever_the_calls_of_the_kernel_end() {
        let reports: Vec<Vec<u32>> = (0..700).map(|i| vec![i % 50, 50 + i % 70]).collect();
        let device = Device::Cpu { isa: Isa::best(), tile: None };
        let scorer = Scorer::of(&reports, &[Measure::Cosine, Measure::Substring, Measure::Bm25f]);
        let (blocks, memo) = (&MemoryBlocks::default(), &Memo::default());
        let context =
            Context { blocks, device, memo, shared: memo, cancel: &false.into(), exec: None };
        // No list is full, so `k` only sets how many rows a call has.
        let in_calls_of = |rows: u64| {
            let keep = Keep::Top((CALL_HITS / 3 / rows) as u32);
            let search = Search { against: Against::All, keep, exhaustive: false };
            execute(&scorer, search, 0..3, context).unwrap()
        };
        let whole = in_calls_of(700);
        assert!(whole.iter().all(|output| output.tally > 0));
        [100, 256, 300].into_iter().for_each(|rows| assert_eq!(in_calls_of(rows), whole));
    }
}
