//! What `coordinator select` says of a selection: its summary, its warnings and its JSON.

use serde_json::{Value, json};
use skerry_process::console::printable;
use skerry_workloads::selection::{Coverage, Reason, Request, Runner, Selection};

use crate::units::{count, counted};

/// How many of a list a message names. The JSON has them all.
const EXAMPLES: usize = 5;

/// `only` is the index of the one shard that was asked for.
pub fn summary(selection: &Selection, request: &Request, only: Option<usize>) -> Vec<String> {
    let Selection { unit, tests, shards, suite: (measured, whole_cost), .. } = selection;
    let part = |reason| {
        let costs = || tests.iter().filter(|test| test.reason == reason).map(|test| test.cost);
        let cost = unit.display(costs().fold(0, u64::saturating_add));
        format!("{}, costing {cost}", counted(costs().count() as u64, "test"))
    };
    let mut lines = vec![match selection.solution {
        Some(solution) => format!("From solution {solution}: {}.", part(Reason::Solution)),
        None => format!("Kept by the job: {}.", part(Reason::Solution)),
    }];
    if let Some(changes) = &request.changes {
        let files = counted(changes.changed.len() as u64, "changed file");
        lines.push(format!("Added for {files}: {}.", part(Reason::Changed)));
    }
    if request.list.is_some() {
        lines.push(format!("Added as new: {} at the median.", part(Reason::New)));
    }
    lines.push(format!(
        "Selected {} (of {} measured), costing {} (of {}), covering {}.",
        counted(tests.len() as u64, "test"),
        count(*measured as u64),
        unit.display(selection.cost),
        unit.display(*whole_cost),
        goals(selection.coverage),
    ));
    let costs = || shards.iter().map(|shard| shard.cost);
    if let Some(index) = only {
        let tests = counted(shards[index].tests.len() as u64, "test");
        let (number, cost) = (index + 1, unit.display(shards[index].cost));
        lines.push(format!("Shard {number} of {}: {tests}, costing {cost}.", shards.len()));
    } else if let Some((least, most)) = costs().min().zip(costs().max()) {
        let (least, most) = (unit.display(least), unit.display(most));
        lines
            .push(format!("{}, costing {least} to {most}.", counted(shards.len() as u64, "shard")));
    }
    lines
}

pub fn warnings(selection: &Selection, only: Option<usize>) -> Vec<String> {
    let mut warnings = selection.warnings.clone();
    if !selection.vanished.is_empty() {
        let files = selection.lost_files.iter().map(|(file, goals)| format!("{file} ({goals})"));
        let loss = match (selection.lost.goals, examples(&Vec::from_iter(files))) {
            (0, _) => "No coverage went with that.".to_owned(),
            (_, files) => format!(
                "Coverage of {} went with that{}{files}. Measure and minimise again.",
                goals(selection.lost),
                if files.is_empty() { "" } else { ", in " },
            ),
        };
        let tests = counted(selection.vanished.len() as u64, "vanished test");
        warnings.push(format!("dropped {tests}: {}. {loss}", examples(&selection.vanished)));
    }
    if !selection.unreached.is_empty() {
        warnings.push(format!(
            "no test is known to reach {}: {}. If tests depend on such a file, run them all.",
            counted(selection.unreached.len() as u64, "changed file"),
            examples(&selection.unreached),
        ));
    }
    let empty = shards(selection, only).filter(|&shard| selection.shards[shard].tests.is_empty());
    let empty = Vec::from_iter(empty.map(|shard| format!("shard {}", shard + 1)));
    if selection.tests.is_empty() || !empty.is_empty() {
        let what =
            if selection.tests.is_empty() { "the selection".into() } else { examples(&empty) };
        warnings.push(match selection.runner {
            Runner::Names => format!(
                "there is no test in {what}. Most runners take an empty list to mean every test; \
                 --runner prints a form that runs none."
            ),
            _ => format!("there is no test in {what}, so the runner is told to run none."),
        });
    }
    warnings
}

/// A line for each test: the number of its shard, a tab, and its name.
pub fn shard_table(selection: &Selection) -> String {
    let rows = selection.shards.iter().zip(1..).flat_map(|(shard, number)| {
        shard.tests.iter().map(move |&test| (number, printable(&selection.tests[test].name)))
    });
    rows.map(|(number, name): (u32, _)| format!("{number}\t{name}\n")).collect()
}

pub fn json(
    selection: &Selection,
    request: &Request,
    only: Option<usize>,
    warnings: &[String],
) -> Value {
    let Selection { unit, tests, lost, .. } = selection;
    let shard = |index: usize| {
        let shard = &selection.shards[index];
        let names = Vec::from_iter(shard.tests.iter().map(|&test| &tests[test].name));
        json!({ "shard": index + 1, "cost": unit.value(shard.cost), "tests": names, "text": shard.text })
    };
    let tests = tests.iter().map(
        |test| json!({ "name": test.name, "cost": unit.value(test.cost), "reason": test.reason }),
    );
    let files =
        selection.lost_files.iter().map(|(file, goals)| json!({ "file": file, "goals": goals }));
    json!({
        "solution": selection.solution,
        "runner": selection.runner,
        "cost": unit.value(selection.cost),
        "cost_unit": unit.is_time().then_some("seconds"),
        "covered": selection.coverage.goals,
        "coverage": selection.coverage.fraction,
        "tests": Vec::from_iter(tests),
        "text": selection.text,
        "vanished": selection.vanished,
        "lost": { "goals": lost.goals, "coverage": lost.fraction, "files": Vec::from_iter(files) },
        "changed_files": request.changes.as_ref().map_or(&[][..], |changes| &changes.changed),
        "unreached_files": selection.unreached,
        "shards": Vec::from_iter(shards(selection, only).map(shard)),
        "warnings": warnings,
    })
}

fn shards(selection: &Selection, only: Option<usize>) -> std::ops::Range<usize> {
    only.map_or(0..selection.shards.len(), |shard| shard..shard + 1)
}

/// The percentage is rounded down, so that 100 means all.
fn goals(Coverage { goals, fraction }: Coverage) -> String {
    format!("{} ({:.2}%)", counted(goals, "goal"), (fraction * 1e4 + 1e-9).floor() / 100.0)
}

fn examples(all: &[String]) -> String {
    let shown = all[..all.len().min(EXAMPLES)].join(", ");
    match all.len().saturating_sub(EXAMPLES) {
        0 => shown,
        more => format!("{shown} and {} more", count(more as u64)),
    }
}
