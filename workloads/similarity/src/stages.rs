//! Each stage's units, and the memory and disk that it needs.

use skerry_api::{BLOCK_BYTES, GpuUse, Needs, Pairs, Picture, Stage, TallyLimit};
use skerry_kernels::similarity::{Against, Keep, Scorer, cuda};
use skerry_kernels::vectors;
use skerry_tracker::Inputs;
use skerry_tracker::score::GPU_ROWS;

use crate::job::{Format, Lists, Scoring};
use crate::measure::{self, Measure};
use crate::score::lists::HIT_BYTES;
use crate::score::search::{CALL_HITS, too_many};
use crate::score::{self, lists, matrix};
use crate::tracker::Size;
use crate::write::zarr::CHUNK;

/// Room for the buffers of any one stage.
pub const BUFFER_BYTES: u64 = 8 * BLOCK_BYTES as u64;

fn stage(name: &str, costs: Vec<u64>, cost_unit: &str, needs: Needs) -> Stage {
    let (name, cost_unit) = (name.to_owned(), cost_unit.to_owned());
    Stage { name, costs, cost_unit, needs, ..Stage::default() }
}

/// What reading needs is not known until it is done, since an input may be compressed.
pub fn read(inputs: &Inputs) -> Stage {
    stage("read", vec![inputs.bytes()], "bytes", Needs::default())
}

/// The needs cover writing too, so that a result that cannot fit is refused before it is scored.
pub fn score(size: Size, scoring: &Scoring) -> Stage {
    let picture = |unit_rows, unit_columns| {
        let triangle = scoring.against != Against::All;
        Some(Picture::Pairs(Pairs { items: size.reports, triangle, unit_rows, unit_columns }))
    };
    let Some(Lists { search, format }) = scoring.lists else {
        let strips = matrix::strips(size.reports, scoring.against);
        let costs = strips.map(|strip| strip.pairs(scoring.against)).collect();
        let gpu = Some(gpu_use(size, scoring, 1));
        let picture = picture(CHUNK, matrix::UNIT_COLUMNS);
        return Stage {
            gpu,
            picture,
            ..stage("score", costs, "pairs", matrix_needs(size, scoring))
        };
    };
    // A threshold's result is sized once it is known; its worst case would refuse every large job.
    let (rows, limit) = match search.keep {
        Keep::Top(k) => (most_rows(size, scoring, k), None),
        Keep::AtLeast { min_score, max_hits } => {
            (0, Some(TallyLimit { most: max_hits, message: too_many(min_score, max_hits) }))
        }
    };
    let needs = list_needs(size, scoring, format, rows);
    let gpu = Some(gpu_use(size, scoring, GPU_ROWS / lists::UNIT_ROWS));
    Stage {
        gpu,
        limit,
        picture: picture(lists::UNIT_ROWS, size.reports),
        ..stage("score", lists::costs(size.reports, scoring.against), "pairs", needs)
    }
}

fn gpu_use(size: Size, scoring: &Scoring, batch_units: u32) -> GpuUse {
    GpuUse { memory_bytes: gpu_index_bytes(size, scoring) + call_bytes(scoring), batch_units }
}

/// Writing a table whose units have so many rows each.
pub fn write_table(size: Size, scoring: &Scoring, format: Format, rows: Vec<u64>) -> Stage {
    let bytes = table_bytes(size, format, rows.iter().sum());
    let needs = Needs {
        memory_bytes: label_bytes(size),
        store_bytes: bytes,
        output_bytes: bytes,
        remedy: remedy(scoring),
        exec_time: None,
    };
    stage("write", rows, "rows", needs)
}

/// Writing the matrix's ids and metadata. Its chunks are finished by scoring.
pub fn write_frame(size: Size) -> Stage {
    let needs = Needs { memory_bytes: label_bytes(size), ..Needs::default() };
    stage("write", vec![size.reports.into()], "ids", needs)
}

/// The rows of a table whose every list is as long as it can be.
pub fn most_rows(size: Size, scoring: &Scoring, k: u32) -> u64 {
    let columns = 0..size.reports;
    let longest = |row| score::row_pairs(row, &columns, scoring.against).min(k.into());
    columns.clone().map(longest).sum::<u64>() * scoring.measures.len() as u64
}

/// What scoring and writing a table of `rows` need.
pub fn list_needs(size: Size, scoring: &Scoring, format: Format, rows: u64) -> Needs {
    let output_bytes = table_bytes(size, format, rows);
    Needs {
        memory_bytes: index_bytes(size, scoring) + call_bytes(scoring),
        store_bytes: output_bytes.saturating_add(rows.saturating_mul(HIT_BYTES)),
        output_bytes,
        remedy: remedy(scoring),
        exec_time: None,
    }
}

/// Sized before compression, whose gain depends on the text.
fn matrix_needs(size: Size, scoring: &Scoring) -> Needs {
    let measures = scoring.measures.len() as u64;
    let bytes = score::all_pairs(size.reports, scoring.against).saturating_mul(2 * measures);
    Needs {
        memory_bytes: index_bytes(size, scoring) + call_bytes(scoring),
        store_bytes: bytes,
        output_bytes: bytes,
        remedy: remedy(scoring),
        exec_time: None,
    }
}

pub fn index_bytes(size: Size, scoring: &Scoring) -> u64 {
    let on_words = measure::on_words(&scoring.measures);
    Scorer::estimate_bytes(size.reports.into(), size.words, &on_words) + space_bytes(size, scoring)
}

/// What a worker holds in its own memory for all its GPUs.
pub fn gpu_index_bytes(size: Size, scoring: &Scoring) -> u64 {
    let (reports, on_words) = (size.reports.into(), measure::on_words(&scoring.measures));
    Scorer::estimate_bytes(reports, size.words, &[])
        + cuda::Index::estimate_bytes(reports, size.words, &on_words)
        + space_bytes(size, scoring)
}

/// What the measures that have vectors take, with their indexes. Those for GPUs are no larger.
fn space_bytes(size: Size, scoring: &Scoring) -> u64 {
    let bytes = |terms, dimensions: usize| {
        vectors::Scorer::estimate_bytes(size.reports.into(), terms, dimensions as u64)
    };
    // A report has no more distinct words than words.
    let sparse = scoring.has(Measure::Bm25f).then(|| bytes(size.words, 0));
    let dense = size.dimensions.into_iter().filter(|&count| count > 0).map(|count| bytes(0, count));
    dense.chain(sparse).sum()
}

/// What the results of one call of the kernels take on their way to being stored.
fn call_bytes(scoring: &Scoring) -> u64 {
    match scoring.lists {
        Some(_) => 2 * CALL_HITS * HIT_BYTES,
        None => 2 * scoring.measures.len() as u64 * matrix::PLANE_BYTES,
    }
}

fn label_bytes(size: Size) -> u64 {
    BUFFER_BYTES + 2 * size.id_bytes + 96 * u64::from(size.reports)
}

fn table_bytes(size: Size, format: Format, rows: u64) -> u64 {
    rows.saturating_mul(format.row_bytes(size.id_bytes.div_ceil(size.reports.max(1).into())))
}

fn remedy(scoring: &Scoring) -> String {
    let first = match scoring.lists.map(|lists| lists.search.keep) {
        Some(Keep::Top(_)) => "Lower scores.k",
        Some(Keep::AtLeast { .. }) => "Raise scores.min_score",
        None => "Use keep = \"top\" or \"threshold\"",
    };
    let parquet = match scoring.lists {
        Some(Lists { format: Format::Csv, .. }) => " set format = \"parquet\",",
        _ => "",
    };
    format!("{first},{parquet} list fewer scores.measures, or score fewer reports with a [filter].")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::JobFile;

    const MOZILLA: Size =
        Size { reports: 1_287_896, words: 80_000_000, id_bytes: 8_000_000, dimensions: [0; 2] };

    fn score_stage(scores: &str) -> Stage {
        let text = format!("kind = 'similarity'\ninput = 'a'\noutput = 'b'\n[scores]\n{scores}");
        score(MOZILLA, &JobFile::new("job.toml", &text).check().unwrap().scoring)
    }

    #[test]
    fn units_cover_every_pair_once() {
        for keep in ["top", "matrix"] {
            for (against, pairs) in [("earlier", 1), ("all", 2)] {
                let stage = score_stage(&format!("keep = '{keep}'\nagainst = '{against}'"));
                assert_eq!(stage.costs.iter().sum::<u64>(), pairs * 1_287_896 * 1_287_895 / 2);
            }
        }
    }

    #[test]
    fn the_picture_puts_each_unit_in_its_place() {
        for (name, against) in [("earlier", Against::Earlier), ("all", Against::All)] {
            let corners = |keep: &str| {
                let stage = score_stage(&format!("keep = '{keep}'\nagainst = '{name}'"));
                let Some(Picture::Pairs(pairs)) = stage.picture else { panic!("no picture") };
                assert_eq!(pairs.corners().count(), stage.costs.len());
                pairs.corners()
            };
            let strips = matrix::strips(MOZILLA.reports, against);
            assert!(corners("matrix").eq(strips.map(|one| (one.rows.start, one.columns.start))));
            assert_eq!(corners("top").nth(3), Some((lists::rows(3..4, MOZILLA.reports).start, 0)));
        }
    }

    #[test]
    fn a_huge_tracker_needs_terabytes_only_as_a_matrix() {
        let output = |scores| score_stage(scores).needs.output_bytes as f64;
        assert!((4.9e12..5.1e12).contains(&output("keep = 'matrix'")));
        assert!((2e9..5e9).contains(&output("keep = 'top'")));
        assert!(output("keep = 'threshold'\nmin_score = 0.9\nmax_pairs = 1000000000000") < 1e9);
    }
}
