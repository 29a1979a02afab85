//! Estimates a job: reads all its input, then times samples of scoring and writing.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skerry_api::{
    BlobWriter, BlockRef, Blocks, Context, Device, Estimate, Failure, Needs, Plan, Stage,
};
use skerry_kernels::similarity::{Against, Hit, Keep, Search};
use skerry_tracker::Inputs;
use skerry_tracker::score::failure;
use skerry_tracker::timed;

use crate::job::{Job, Lists, Scoring};
use crate::measure::Measure;
use crate::score::search::Searcher;
use crate::score::{self, Scorer, Shared, lists, matrix};
use crate::stages;
use crate::tracker::{Size, Tracker};
use crate::wording::{counted, grouped};
use crate::write::{Labels, zarr};

/// A tracker whose index would be larger is thinned, so that a laptop can plan a cluster's job.
const MAX_INDEX_BYTES: u64 = 2 << 30;

/// Sampling stops once it has taken this long.
const SAMPLING_TIME: Duration = Duration::from_secs(2);

/// Where samples are taken, as sixteenths of the job's pairs. Any first few are spread evenly.
const SIXTEENTHS: [u64; 8] = [9, 5, 13, 1, 11, 3, 15, 7];

/// The fewest and most rows that a threshold's result is sized from.
const COUNTED_ROWS: RangeInclusive<u32> = 256..=2048;

/// How many sampled list entries are kept, to time writing.
const KEPT_HITS: u64 = 1 << 18;

pub fn plan(job: &Job, inputs: &Inputs, context: Context<'_>) -> Result<Plan, Failure> {
    plan_within(MAX_INDEX_BYTES, job, inputs, context)
}

fn plan_within(
    max_index_bytes: u64,
    job: &Job,
    inputs: &Inputs,
    context: Context<'_>,
) -> Result<Plan, Failure> {
    let Job { reading, scoring, .. } = job;
    let (tracker, read_seconds) = timed(|| Tracker::read(inputs, job, context))?;
    let mut warnings = [scoring.warnings.clone(), tracker.account.all_warnings()].concat();
    // A plan writes no summary to look this up in.
    warnings.extend(tracker.account.read.skipped.first().map(|first| {
        format!("The first skipped record is {}, {}: {}", first.file, first.place, first.cause)
    }));
    let context = Context { blocks: &Discard, ..context };
    let (stored, store_seconds) = timed(|| tracker.store(context.blocks))?;
    let (size, lengths) = (tracker.size(), tracker.material.lengths());
    let store_bytes = stored.blobs.iter().map(|blob| blob.bytes()).sum();
    // Reading holds each report's draft beside its finished form.
    let memory_bytes = stages::BUFFER_BYTES + 2 * store_bytes + 256 * tracker.account.counts.read;
    let needs = Needs { memory_bytes, store_bytes, ..Needs::default() };
    let read = Estimate::of(Stage { needs, ..stages::read(inputs) }, read_seconds + store_seconds);

    let on_gpu = matches!(context.device, Device::Cuda { .. });
    let index_bytes = if on_gpu { stages::gpu_index_bytes } else { stages::index_bytes };
    let stride = index_bytes(size, scoring).div_ceil(max_index_bytes).max(1) as usize;
    let Tracker { material, ids, .. } = tracker;
    let (scorer, index_seconds) = timed(|| {
        let shared = Shared::new(material.thinned(stride), &scoring.measures, &reading.text)?;
        let scorer = Scorer::new(&shared, scoring.is_exhaustive(), context.device);
        warm(&scorer, scoring, context)?;
        Ok(scorer)
    })?;
    let sample = Sample::take(&scorer, scoring, context)?;
    let pairs = score::all_pairs(size.reports, scoring.against) as f64;
    let setup_seconds = index_seconds * stride as f64;
    let score_seconds = setup_seconds + sample.seconds * pairs / sample.pairs.max(1) as f64;
    let mut score = stages::score(size, scoring);

    let write = match scoring.lists {
        None => {
            let (_, seconds) = timed(|| Ok(zarr::frame(&ids, scoring)?))?;
            Estimate::of(stages::write_frame(size), seconds)
        }
        Some(Lists { search, format }) => {
            let rows = match search.keep {
                Keep::Top(k) => stages::most_rows(size, scoring, k),
                Keep::AtLeast { max_hits, .. } => {
                    let searcher = Searcher::new(&scorer, search, context.cancel);
                    let rows = (hits_a_pair(&searcher)? * pairs).round() as u64;
                    warnings.extend((rows > max_hits).then(|| past_max_pairs(rows, max_hits)));
                    rows
                }
            };
            score.needs = stages::list_needs(size, scoring, format, rows);
            let (labels, label_seconds) = timed(|| Ok(Labels::new(format, &ids, &lengths)))?;
            let seconds = label_seconds + rows as f64 * sample.seconds_a_row(&labels, stride)?;
            let units = rows.div_ceil(format.unit_rows()).clamp(1, score.costs.len() as u64);
            Estimate {
                units,
                units_at_once: units,
                setup_seconds: label_seconds,
                ..Estimate::of(stages::write_table(size, scoring, format, vec![rows]), seconds)
            }
        }
    };
    if let Some(gpu) = score.gpu.filter(|_| on_gpu) {
        score.needs.memory_bytes = gpu.memory_bytes;
    }
    let score = Estimate { setup_seconds, ..Estimate::of(score, score_seconds) };
    Ok(Plan { stages: vec![read, score, write], warnings })
}

fn past_max_pairs(rows: u64, max_pairs: u64) -> String {
    format!(
        "The result would have about {}, which is past scores.max_pairs ({}), so the job is \
         likely to be refused. Raise scores.min_score or scores.max_pairs, or use keep = \"top\".",
        counted(rows, "row"),
        grouped(max_pairs)
    )
}

/// What scoring a few units took and gave.
#[derive(Default)]
struct Sample {
    pairs: u64,
    seconds: f64,
    hits: u64,
    /// The first lists, up to about [`KEPT_HITS`] entries.
    lists: Vec<(u32, Measure, Vec<Hit>)>,
}

impl Sample {
    fn take(scorer: &Scorer, scoring: &Scoring, context: Context<'_>) -> Result<Self, Failure> {
        let Scoring { measures, against, .. } = scoring;
        let reports = scorer.reports();
        let stage = stages::score(Size { reports, ..Size::default() }, scoring);
        // Less than a batch would leave part of a GPU idle.
        let gpu = stage.gpu.filter(|_| matches!(context.device, Device::Cuda { .. }));
        let batch = gpu.map_or(1, |gpu| gpu.batch_units);
        let costs: Vec<u64> = stage.costs.chunks(batch as usize).map(|c| c.iter().sum()).collect();
        let (mut sample, start) = (Self::default(), Instant::now());
        for unit in sampled_units(&costs) {
            sample.pairs += costs[unit];
            if let Some(Lists { search, .. }) = scoring.lists {
                let searcher = Searcher::new(scorer, search, context.cancel);
                let rows = lists::rows(unit as u32 * batch..(unit as u32 + 1) * batch, reports);
                searcher.for_each_row(rows, |row, lists| {
                    for (&measure, list) in measures.iter().zip(lists) {
                        if sample.hits < KEPT_HITS {
                            sample.lists.push((row, measure, list.clone()));
                        }
                        sample.hits += list.len() as u64;
                    }
                    Ok(())
                })?;
            } else if let Some(strip) = matrix::strips(reports, *against).nth(unit) {
                strip.execute(scorer, *against, context)?;
            }
            if start.elapsed() > SAMPLING_TIME {
                break;
            }
        }
        Ok(Self { seconds: start.elapsed().as_secs_f64(), ..sample })
    }

    /// Times writing the kept lists, whose reports are every `stride`th of the tracker.
    fn seconds_a_row(mut self, labels: &Labels, stride: usize) -> Result<f64, Failure> {
        for (row, _, hits) in &mut self.lists {
            *row *= stride as u32;
            hits.iter_mut().for_each(|hit| hit.neighbour *= stride as u32);
        }
        let (_, seconds) = timed(|| {
            let mut out = BlobWriter::new(&Discard);
            let mut table = labels.table(&mut out, true)?;
            self.lists
                .iter()
                .try_for_each(|(row, measure, hits)| table.list(*row, *measure, hits))?;
            table.finish()?;
            out.finish()
        })?;
        let rows: usize = self.lists.iter().map(|(_, _, hits)| hits.len()).sum();
        Ok(seconds / rows.max(1) as f64)
    }
}

/// How many list entries a scored pair gives. Look-alike reports are filed in runs, which whole
/// units would miss or overweigh, so this scores single rows from all over the tracker.
fn hits_a_pair(searcher: &Searcher<'_>) -> Result<f64, Failure> {
    let reports = searcher.scorer.reports();
    let (mut hits, mut pairs, start) = (0, 0, Instant::now());
    for draw in 0..*COUNTED_ROWS.end() {
        if reports == 0 || draw >= *COUNTED_ROWS.start() && start.elapsed() > SAMPLING_TIME {
            break;
        }
        // Reversing the bits spreads any first few draws evenly.
        let row = ((u64::from(draw.reverse_bits()) * u64::from(reports)) >> u32::BITS) as u32;
        pairs += score::row_pairs(row, &(0..reports), searcher.search.against);
        searcher.for_each_row(row..row + 1, |_, lists| {
            hits += lists.iter().map(Vec::len).sum::<usize>();
            Ok(())
        })?;
    }
    Ok(hits as f64 / pairs.max(1) as f64)
}

/// Every unit of a small job, or else units spread evenly over the job's pairs.
fn sampled_units(costs: &[u64]) -> Vec<usize> {
    if costs.len() <= SIXTEENTHS.len() {
        return (0..costs.len()).rev().collect();
    }
    let sixteenth = costs.iter().sum::<u64>() / 16;
    let unit_at = |sixteenths: &u64| {
        let mut passed = 0;
        costs.iter().position(|cost| {
            passed += cost;
            passed > sixteenths * sixteenth
        })
    };
    SIXTEENTHS.iter().filter_map(unit_at).collect()
}

/// Scores the last row, which builds the index, so that samples time scoring alone.
fn warm(scorer: &Scorer, scoring: &Scoring, context: Context<'_>) -> Result<(), Failure> {
    let reports = scorer.reports();
    let Some(last) = reports.checked_sub(1) else { return Ok(()) };
    match scoring.lists {
        Some(Lists { search, .. }) => {
            let search = Search { keep: Keep::Top(1), ..search };
            scorer.neighbours(last..reports, search, context.cancel).map(drop).map_err(failure)
        }
        None => scorer.matrix(last..reports, 0..reports, Against::All, context.cancel).map(drop),
    }
}

/// Names blocks and keeps none.
struct Discard;

impl Blocks for Discard {
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure> {
        Err(Failure::Fatal(format!("block {} is not kept by a plan.", block.id)))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure> {
        Ok(BlockRef::of(&bytes))
    }
}

#[cfg(test)]
mod tests {
    use skerry_api::{Memo, MemoryBlocks, NamedBlob};
    use skerry_kernels::Isa;

    use super::*;
    use crate::job::JobFile;

    #[test]
    fn a_thinned_sample_sizes_the_whole_job() {
        let blocks: &dyn Blocks = &MemoryBlocks::default();
        let rows: String = (0..900).map(|id| format!("{id},crash w{id}\n")).collect();
        let blob = blocks.put_blob(format!("id,title\n{rows}").as_bytes()).unwrap();
        let reports = vec![NamedBlob { name: "a.csv".into(), blob }];
        let inputs = Inputs { reports, embeddings: None };
        let text = "kind = 'similarity'\ninput = 'a.csv'\noutput = 'out'\n[scores]\n\
                    measures = ['substring']\nkeep = 'threshold'\nmin_score = 0.5";
        let job = JobFile::new("job.toml", text).check().unwrap();
        let device = Device::Cpu { isa: Isa::best(), tile: None };
        let (memo, shared) = (&Memo::default(), &Memo::default());
        let context = Context { blocks, device, memo, shared, cancel: &false.into(), exec: None };
        let whole = stages::index_bytes(
            Size { reports: 900, words: 1800, ..Size::default() },
            &job.scoring,
        );
        let estimates = plan_within(whole / 7, &job, &inputs, context).unwrap().stages;
        // Every pair shares one word of two.
        assert_eq!([estimates[1].cost, estimates[2].cost], [900 * 899 / 2; 2]);
    }

    #[test]
    fn samples_follow_the_pairs() {
        assert_eq!(sampled_units(&[1; 160]), [90, 50, 130, 10, 110, 30, 150, 70]);
        assert_eq!(sampled_units(&[0, 5]), [1, 0]);
    }
}
