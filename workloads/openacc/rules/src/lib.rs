//! The static rules, one to a file.

mod context;
mod data;
mod describe;
mod loops;

use std::collections::HashSet;

use skerry_openacc_findings::{Finding, NOT_CHECKED, Rule};
use skerry_openacc_source::{GapKind, Unit};

use context::{Context, StaticRule};
pub use describe::{RegionReport, VariableReport, describe};

/// Of the device that is modelled, unless the user says.
pub const DEVICE_MEMORY: u64 = 16 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// In bytes.
    pub device_memory: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { device_memory: DEVICE_MEMORY }
    }
}

fn static_rules() -> impl Iterator<Item = &'static StaticRule> {
    data::RULES.iter()
}

/// Every rule that reading a program can report under, `not-checked` aside.
pub fn rules() -> Vec<&'static Rule> {
    static_rules().map(|rule| rule.rule).chain(loops::rules()).collect()
}

/// By file and line. A rule reports once on each variable of a line, with its gravest finding.
pub fn check(unit: &Unit, settings: &Settings) -> Vec<Finding> {
    let context = Context::new(unit, settings);
    let mut findings = Vec::new();
    for gap in unit.gaps.iter().filter(|gap| gap.kind == GapKind::Unread) {
        context.warning(&NOT_CHECKED, gap.span, &gap.reason).report(&mut findings);
    }
    for rule in static_rules() {
        (rule.check)(&context, &mut findings);
    }
    loops::check(&context, &mut findings);
    findings.sort_by(|a, b| (&a.place, a.severity).cmp(&(&b.place, b.severity)));
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let subject = finding.variable.as_ref().unwrap_or(&finding.message);
        seen.insert((finding.place.clone(), finding.rule.clone(), subject.clone()))
    });
    findings
}
