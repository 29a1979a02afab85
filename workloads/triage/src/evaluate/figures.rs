//! Sums up how the held-out reports fared, as `evaluation.json` gives it.

use jiff::Timestamp;
use skerry_api::wording::counted;
use skerry_api::{Blob, Blocks, Failure};
use skerry_triage_views::{self as views, AssigneeAccuracy, Evaluation, Fields, Method};

use super::{SEARCHED, Tested, detection};
use crate::frames;
use crate::history::Outcomes;
use crate::ranking::Weights;
use crate::text::Measure;
use crate::tracker::{Facts, Link};

/// With fewer queries, one of them moves recall by over a point.
const FEW_QUERIES: usize = 100;

fn frame(facts: &Facts, weights: &Weights, holdout: f64) -> Evaluation {
    let with_history = facts.reports.iter().filter(|fact| fact.has_history).count();
    Evaluation {
        format_version: Evaluation::FORMAT_VERSION,
        holdout,
        fields: match with_history {
            0 => Fields::Final,
            all if all == facts.reports.len() => Fields::Filing,
            _ => Fields::Mixed,
        },
        weights: if weights.are_learned() {
            views::Weights::Learned
        } else {
            views::Weights::BuiltIn
        },
        ..Evaluation::default()
    }
}

fn methods(has_embeddings: bool, tested: &[Tested]) -> Vec<(String, Method)> {
    let searched = Measure::present(has_embeddings).filter(|&it| (it as usize) < SEARCHED);
    let method = |(at, name): (usize, &str)| {
        let ranks = Vec::from_iter(tested.iter().filter_map(|it| Some(it.hits?[at])));
        (name.to_owned(), Method::from_ranks(&ranks))
    };
    searched.map(|it| (it as usize, it.name())).chain([(SEARCHED, "fused")]).map(method).collect()
}

/// For a job that holds no reports out.
pub fn no_evaluation(
    facts: &Facts,
    weights: &Weights,
    holdout: f64,
    has_embeddings: bool,
) -> Evaluation {
    let note = match holdout {
        0.0 => "Nothing was measured, because evaluate.holdout is 0.",
        _ => "Nothing was measured, because there are too few reports to hold some out.",
    };
    Evaluation {
        training_reports: facts.count().into(),
        methods: methods(has_embeddings, &[]),
        notes: vec![note.to_owned()],
        ..frame(facts, weights, holdout)
    }
}

/// `weights` are the training part's, and `tested` the stage's blobs.
pub fn evaluation(
    facts: &Facts,
    weights: &Weights,
    holdout: f64,
    has_embeddings: bool,
    tested: &[Blob],
    blocks: &dyn Blocks,
) -> Result<Evaluation, Failure> {
    let units = tested.iter().map(|blob| frames::get::<Vec<Tested>>(blocks, blob));
    let tested: Vec<Tested> = units.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let tested = frames::sound(tested, |all| (1..=facts.reports.len()).contains(&all.len()))?;
    let cut = facts.count() - tested.len() as u32;
    let training = Outcomes::before(facts, cut);
    let judged =
        tested.iter().filter_map(|it| Some((it.probability.into(), it.is_duplicate?, 1.0)));
    let listed = Vec::from_iter(tested.iter().filter_map(|it| it.assignee));
    let assignees = Method::from_ranks(&listed).recall;
    let split_at = facts.of(cut).created.and_then(|second| Timestamp::from_second(second).ok());
    let mut evaluation = Evaluation {
        training_reports: cut.into(),
        test_reports: tested.len() as u64,
        split_at: split_at.map(|time| time.to_string()),
        training_duplicates: (0..cut).filter(|&row| training.has_original(row)).count() as u64,
        queries: tested.iter().filter(|it| it.hits.is_some()).count() as u64,
        methods: methods(has_embeddings, &tested),
        detection: detection::measure(judged.collect(), weights.threshold),
        assignees: AssigneeAccuracy {
            queries: listed.len() as u64,
            top1: assignees.at_1,
            top5: assignees.at_5,
        },
        ..frame(facts, weights, holdout)
    };
    evaluation.notes = notes(&evaluation, facts, has_embeddings);
    Ok(evaluation)
}

fn notes(evaluation: &Evaluation, facts: &Facts, has_embeddings: bool) -> Vec<String> {
    let flatter = "Text, product, component, type and priority are final values, not those at \
                   filing, and earlier reports' links and assignees count as known from their \
                   filing. That flatters the fused and the assignee figures.";
    let without = facts.reports.iter().filter(|fact| !fact.has_history).count() as u64;
    let mut notes = vec![match evaluation.fields {
        Fields::Filing => "Fields were rolled back to their values at filing.".to_owned(),
        Fields::Final => format!("The export has no history. {flatter}"),
        Fields::Mixed => format!(
            "Fields were rolled back to their values at filing, but for {} without history. \
             For those: {flatter}",
            counted(without, "report")
        ),
    }];
    if evaluation.fields != Fields::Final {
        let descriptions = "Descriptions from GitHub and Bugzilla are final ones, since their \
                            histories lack the edits.";
        notes.push(descriptions.into());
        let untimed = |link: &&Link| {
            facts.of(link.from).has_history && facts.of(link.from).duplicate_at.is_none()
        };
        if let count @ 1.. = facts.links.iter().filter(untimed).count() as u64 {
            let links = counted(count, "link");
            notes.push(format!("The history has no time for {links}, taken as made at filing."));
        }
    }
    if has_embeddings {
        notes
            .push("Embeddings are used as given, and may be of text that was edited later.".into());
    }
    if evaluation.weights == views::Weights::BuiltIn {
        notes.push(
            "The training part has no links to learn from, so the weights are built in.".into(),
        );
    }
    match evaluation.queries {
        0 => notes.push("No held-out report has a linked original, so recall is unknown.".into()),
        few if few < FEW_QUERIES as u64 => {
            notes.push(format!("Recall rests on only {}.", counted(few, "duplicate")));
        }
        _ => {}
    }
    let undated = facts.reports.iter().filter(|fact| fact.created.is_none()).count() as u64;
    if undated > 0 {
        let undated = counted(undated, "report");
        notes.push(format!(
            "The split took {undated} without a date as the latest, in input order."
        ));
    }
    notes
}
