//! What a finished job says of itself: its part of `summary.json`, and its closing lines.

use serde_json::{Map, Value, json};
use skerry_api::{Blocks, Failure, Finished, NamedBlob};
use skerry_kernels::models::Bm25f;
use skerry_tracker::topics;

use crate::job::Job;
use crate::measure::Measure;
use crate::score::{self, Found};
use crate::tracker::StoredTracker;
use crate::warnings;
use crate::wording::{counted, one_line};
use crate::write::{FORMAT_VERSION, zarr};

pub fn finish(
    job: &Job,
    tracker: &StoredTracker,
    found: &Found,
    mut files: Vec<NamedBlob>,
    blocks: &dyn Blocks,
) -> Result<Finished, Failure> {
    let Job { reading, scoring, .. } = job;
    let account = tracker.account(blocks)?;
    let warnings = warnings::after_scoring(&account, found);
    let all_warnings = [&scoring.warnings[..], &account.all_warnings(), &warnings].concat();
    let pairs = score::all_pairs(tracker.size.reports, scoring.against);
    let measures: Vec<_> = scoring.measures.iter().map(|measure| measure.name()).collect();
    let (file, entry) = match scoring.lists {
        Some(lists) => (lists.format.file_name(), "row"),
        None => (zarr::FOLDER, "non-zero score"),
    };

    let mut highlights = vec![
        account.counts.sentence(),
        format!("Scored {} by {}.", counted(pairs, "pair"), listed(&measures)),
        format!("Wrote {} to {file}.", counted(found.total(), entry)),
    ];
    let bytes: u64 = files.iter().map(|file| file.blob.bytes()).sum();
    if scoring.has(Measure::Topic) {
        let (name, topics) = (topics::FILE.to_owned(), tracker.topics(blocks)?);
        highlights.push(format!("Wrote {} to {name}.", counted(topics.len() as u64, "topic")));
        files.push(NamedBlob { name, blob: blocks.put_blob(&topics::csv(&topics))? });
    }
    highlights.extend(closest_lines(tracker, found, measures[0], blocks)?);

    let by_measure: Map<_, _> =
        measures.iter().zip(found.kept).map(|(&name, kept)| (name.into(), kept.into())).collect();
    let mut settings = json!({
        "read": crate::json(&reading.options)?,
        "filter": reading.filter.settings(),
        "text": crate::json(&reading.text)?,
        "scores": scoring.settings(),
    });
    for measure in &scoring.measures {
        let (key, value) = match measure {
            Measure::Bm25f => ("bm25f", crate::json(&Bm25f::default())?),
            Measure::Topic => ("topics", json!({ "count": job.topics })),
            Measure::Embedding => {
                ("embeddings", json!({ "dimensions": tracker.size.dimensions[1] }))
            }
            Measure::Cosine | Measure::Subsequence | Measure::Substring => continue,
        };
        settings[key] = value;
    }
    let result = json!({
        "file": file,
        "format_version": FORMAT_VERSION,
        "bytes": bytes,
        "scores": found.total(),
        "scores_by_measure": by_measure,
    });
    let summary: [(&str, Value); _] = [
        ("reports", crate::json(&account.counts)?),
        ("pairs", pairs.into()),
        ("result", result),
        ("warnings", all_warnings.into()),
        ("settings", settings),
        ("text", crate::json(&account.text)?),
        ("read", crate::json(&account.read)?),
    ];
    let summary = summary.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    Ok(Finished { files, summary, highlights, warnings, found_errors: false })
}

fn closest_lines(
    tracker: &StoredTracker,
    found: &Found,
    measure: &str,
    blocks: &dyn Blocks,
) -> Result<Vec<String>, Failure> {
    let pairs = found.closest.pairs();
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let reports: Vec<u32> = pairs.iter().flat_map(|pair| [pair.later, pair.earlier]).collect();
    let ids: Vec<_> =
        tracker.ids.pick(blocks, &reports)?.iter().map(|id| one_line(id, 30)).collect();
    let titles = tracker.titles.pick(blocks, &reports)?;
    let width = ids.iter().map(|id| id.chars().count()).max().unwrap_or(0);
    let line = |score: &str, index: usize| {
        let line = format!("  {score:5}  {:width$}  {}", ids[index], one_line(&titles[index], 72));
        line.trim_end().to_owned()
    };
    let mut lines = vec![format!("Closest pairs by {measure}:")];
    for (index, pair) in pairs.iter().enumerate() {
        let score = format!("{:.3}", f64::from(pair.millionths) / 1e6);
        lines.extend([line(&score, 2 * index), line("", 2 * index + 1)]);
    }
    Ok(lines)
}

fn listed(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
