//! Brings the findings of many files and runs into one list.

use std::cmp::Reverse;

use crate::{Finding, NOT_CHECKED, Note, Severity, Sources, allow};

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
        let mut findings = Self::default();
        for group in all.chunk_by(|one, other| identity(one) == identity(other)) {
            let mut kept = group[0].clone();
            let mut named = vec![&group[0].variable];
            for other in &group[1..] {
                if other.variable == kept.variable && kept.help.is_none() {
                    kept.help.clone_from(&other.help);
                } else if other.variable.is_some() && !named.contains(&&other.variable) {
                    named.push(&other.variable);
                    let text = format!("also, {}", other.message);
                    kept.notes.push(Note { place: other.place.clone(), text });
                }
            }
            // The one that was dropped may be the one that points at the directive.
            match group.iter().any(|finding| allow::is_silenced(finding, sources)) {
                true => findings.silenced.push(kept),
                false => findings.shown.push(kept),
            }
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
