//! What a finished job says of itself: its part of `summary.json`, and its closing lines.

use serde_json::{Value, json};
use skerry_api::wording::{counted, grouped};
use skerry_api::{Blocks, Failure, Finished};
use skerry_tracker::Account;
use skerry_triage_views::Evaluation;

use crate::frames;
use crate::index::FORMAT_VERSION;
use crate::model::Learned;
use crate::steps::State;
use crate::write::Findings;

const BUILT_IN: &str = "There were no duplicate links to learn from, so the weights are built in.";

pub fn finish(state: State, findings: Findings, blocks: &dyn Blocks) -> Result<Finished, Failure> {
    let (job, State { read, done, inputs, .. }) = (state.file.check()?, state);
    let account = Account::load(blocks, &read.tracker.account)?;
    let learned: Learned = frames::get(blocks, &read.learned)?;
    let (weights, is_kept) = (&learned.weights, !inputs.earlier.is_empty());
    let mut warnings = Vec::from_iter((!weights.are_learned()).then(|| BUILT_IN.to_owned()));
    warnings.extend(learned.notes());
    let reports = u64::from(read.tracker.size.reports);
    if is_kept && reports > 2 * u64::from(learned.reports) {
        let fitted = counted(learned.reports.into(), "report");
        warnings.push(format!("The model was fitted to only {fitted}. A full run would renew it."));
    }

    let mut highlights = vec![account.counts.sentence()];
    if read.first > 0 {
        highlights
            .push(format!("Ranked only the latest {}.", grouped(reports - u64::from(read.first))));
    }
    if let Some(previous) = &read.previous {
        highlights.push(format!(
            "{} new or changed. Searched for {} and ranked {}; the rest are as before.",
            grouped(previous.changed_reports()),
            grouped(done.searched),
            grouped(done.ranks.ranked.into()),
        ));
    } else if is_kept {
        highlights.push("Kept the earlier run's model.".to_owned());
    } else if weights.are_learned() {
        let linked = counted(weights.learned_from.linked, "linked duplicate");
        highlights.push(format!("Learned the weights from {linked}."));
    }
    highlights.extend(learned.evaluation().filter(|_| !is_kept).iter().flat_map(accuracy));
    let flagged = counted(findings.flagged, "open report");
    highlights.push(format!("Found {flagged} that may be unlinked duplicates. See report.html."));
    for (probability, [(id, title), (earlier_id, earlier_title)]) in &findings.likeliest {
        let width = id.chars().count().max(earlier_id.chars().count());
        highlights.push(format!("  {probability:.3}  {id:width$}  {title}"));
        highlights.push(format!("         {earlier_id:width$}  {earlier_title}"));
    }

    let summary = json!({
        "reports": account.counts,
        "links": { "read": findings.links, "missing_reports": findings.missing, "groups": findings.groups },
        "result": {
            "format_version": FORMAT_VERSION,
            "bytes": done.files.iter().map(|file| file.blob.bytes()).sum::<u64>(),
            "candidates": done.ranks.candidate_rows,
            "assignees": done.ranks.assignee_rows,
            "likely_duplicates": findings.flagged,
        },
        "work": { "searched": done.searched, "ranked": done.ranks.ranked },
        "previous": read.previous.map(|it| json!({
            "new_or_changed": it.changed_reports(),
            "changed_or_gone": it.dropped,
        })),
        "model": {
            "weights": if weights.are_learned() { "learned" } else { "built-in" },
            "from_earlier_run": is_kept,
            "reports": learned.reports,
            "examples": weights.learned_from,
            "threshold": weights.threshold,
            "template_phrases": findings.template_phrases,
            "topics": findings.topics,
            "features": weights.named(),
        },
        "warnings": ([&job.warnings[..], &account.all_warnings(), &warnings].concat()),
        "settings": {
            "read": job.reading.options,
            "filter": job.reading.filter.settings(),
            "text": findings.text,
            "topics": { "count": job.topics },
            "evaluate": { "holdout": job.holdout },
            "rank": { "latest": job.latest },
            "assignees": { "ignore": job.placeholders },
        },
        "text": account.text,
        "read": account.read,
    });
    let Value::Object(summary) = summary else { unreachable!("it was written as an object") };
    Ok(Finished { files: done.files, summary, highlights, warnings, found_errors: false })
}

fn accuracy(evaluation: &Evaluation) -> Vec<String> {
    let Evaluation { methods, queries, assignees, .. } = evaluation;
    let recall = |name: &str| methods.iter().find(|(held, _)| held == name)?.1.recall.at_10;
    let duplicates = recall("fused").zip(recall("cosine")).map(|(fused, cosine)| {
        let queries = counted(*queries, "held-out duplicate");
        format!("Recall at 10 on {queries}: {fused:.3} (cosine alone: {cosine:.3}).")
    });
    let people = assignees.top1.zip(assignees.top5).map(|(first, five)| {
        let queries = counted(assignees.queries, "held-out report");
        format!("Assignees of {queries}: {first:.3} first, {five:.3} in the first five.")
    });
    duplicates.into_iter().chain(people).collect()
}
