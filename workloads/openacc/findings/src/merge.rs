//! Brings the findings of many files and runs into one list.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::{Finding, NOT_CHECKED, Note, Phase, Place, Severity, Sources, allow};

const ALSO: &str = "also, ";

/// Rules of a run, and the static rules that give the cause of what they show.
const CAUSES: &[(&[&str], &[&str])] = &[
    (
        &["read-write-race", "write-write-race"],
        &[
            "missing-reduction",
            "missing-private",
            "loop-carried-dependence",
            "false-independent",
            "read-write-race",
            "write-write-race",
        ],
    ),
    (&["missing-reduction"], &["loop-carried-dependence", "false-independent"]),
    (
        &["stale-host-read", "stale-device-read", "uninitialised-device-read"],
        &["wrong-data-clause"],
    ),
    (&["outside-section"], &["section-too-small"]),
    (&["missing-data-clause"], &["missing-bounds"]),
    (&["missing-bounds"], &["missing-data-clause"]),
    (&["queue-race"], &["missing-wait"]),
    (&["watchdog"], &["endless-loop"]),
];

/// The two halves of a missing wait.
const OF_QUEUES: [&str; 2] = ["missing-wait", "queue-race"];
/// A run names data as it was mapped, which may be by another pointer, or as `this`.
const MAY_RENAME: [&str; 3] = ["read-write-race", "write-write-race", "outside-section"];

/// The rules that merging treats specially. They are defined in other crates, so only a test that
/// sees those can tell that each exists.
pub fn rules_named_in_merging() -> impl Iterator<Item = &'static str> {
    let related = CAUSES.iter().flat_map(|&(effects, causes)| effects.iter().chain(causes));
    related.copied().chain(OF_QUEUES).chain(MAY_RENAME)
}

/// One finding for each rule and line, in the order of files, lines and rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Findings {
    pub shown: Vec<Finding>,
    /// Those that a comment allows.
    pub silenced: Vec<Finding>,
}

impl Findings {
    /// Of those with one rule and line the gravest stays, and of those a run's, which has seen the
    /// values.
    pub fn merge(all: impl IntoIterator<Item = Finding>, sources: &Sources) -> Self {
        let mut all: Vec<_> = all.into_iter().collect();
        all.sort_by(|one, other| order(one).cmp(&order(other)));
        let mut merged = Vec::new();
        for group in all.chunk_by(|one, other| identity(one) == identity(other)) {
            let mut kept = group[0].clone();
            let mut named = vec![&group[0].variable];
            for other in &group[1..] {
                // Reading knows the operator and the section, so its remedy is the more exact.
                let better = kept.help.is_none()
                    || (other.phase, kept.phase) == (Phase::Static, Phase::Dynamic);
                if other.variable == kept.variable && better && other.help.is_some() {
                    kept.help.clone_from(&other.help);
                } else if other.variable.is_some() && !named.contains(&&other.variable) {
                    named.push(&other.variable);
                    let text = format!("{ALSO}{}", other.message);
                    kept.notes.push(Note { place: other.place.clone(), text });
                }
            }
            // The one that was dropped may be the one that points at the directive.
            merged.push((kept, group.iter().any(|finding| allow::is_silenced(finding, sources))));
        }
        let mut findings = Self::default();
        for (finding, silenced) in join_causes(merged) {
            if silenced { &mut findings.silenced } else { &mut findings.shown }.push(finding);
        }
        findings
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.shown.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Whether any part went unchecked, even if a comment hides the warning.
    pub fn has_gaps(&self) -> bool {
        self.shown.iter().chain(&self.silenced).any(|finding| finding.rule == NOT_CHECKED.name)
    }
}

/// Each cause of an unchecked part stands for itself, since many have no better line than the first.
fn identity(finding: &Finding) -> impl Ord {
    let cause = (finding.rule == NOT_CHECKED.name).then_some(&finding.message);
    (&finding.place, &finding.rule, cause)
}

fn order(finding: &Finding) -> impl Ord {
    (identity(finding), finding.severity, Reverse(finding.phase), &finding.message)
}

/// Makes a run's finding a note of the static one that gives its cause, so that one fault is one
/// finding, which one comment silences.
fn join_causes(mut all: Vec<(Finding, bool)>) -> Vec<(Finding, bool)> {
    let mut read = HashMap::<_, Vec<usize>>::new();
    for (at, (finding, _)) in all.iter().enumerate().filter(|it| it.1.0.phase == Phase::Static) {
        for place in places(finding) {
            read.entry(place.clone()).or_default().push(at);
        }
    }
    let mut joined = vec![false; all.len()];
    for at in 0..all.len() {
        let (effect, silenced) = all[at].clone();
        let mut here = places(&effect).filter_map(|place| read.get(place)).flatten();
        let Some(&cause) = here.find(|&&it| explains(&all[it].0, &effect)) else { continue };
        drop(here);
        let (cause, cause_silenced) = &mut all[cause];
        cause.severity = cause.severity.min(effect.severity);
        cause
            .notes
            .push(Note { place: effect.place, text: format!("in a run, {}", effect.message) });
        let new = |note: &Note| cause.notes.iter().all(|known| known.place != note.place);
        let others: Vec<_> = effect
            .notes
            .iter()
            .filter(|it| it.text.starts_with(ALSO) || new(it))
            .cloned()
            .collect();
        cause.notes.extend(others);
        *cause_silenced |= silenced;
        joined[at] = true;
    }
    all.into_iter().zip(joined).filter(|(_, joined)| !joined).map(|(kept, _)| kept).collect()
}

/// Where a finding may meet its other half. Reading puts a missing wait at a directive and a run at
/// an access, but both point to the work that is not waited for.
fn places(finding: &Finding) -> impl Iterator<Item = &Place> {
    let of_queues = OF_QUEUES.contains(&finding.rule.as_str());
    let notes = finding.notes.iter().filter(move |_| of_queues).map(|note| &note.place);
    [&finding.place].into_iter().chain(notes)
}

fn explains(cause: &Finding, effect: &Finding) -> bool {
    let renamed = cause.place == effect.place && MAY_RENAME.contains(&effect.rule.as_str());
    let one_variable = renamed
        || cause.variable == effect.variable
        || cause.variable.is_none()
        || effect.variable.is_none();
    let related = |(effects, causes): &(&[&str], &[&str])| {
        effects.contains(&effect.rule.as_str()) && causes.contains(&cause.rule.as_str())
    };
    effect.phase == Phase::Dynamic && one_variable && CAUSES.iter().any(related)
}
