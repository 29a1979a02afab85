//! Lowers a run's errors to warnings where a directive that it did not see may explain them.

use skerry_openacc_findings::{Finding, NOT_CHECKED, Severity};

use super::RunReport;

/// The static rules whose directives are left out of a run.
const UNSEEN: [&str; 2] = [NOT_CHECKED.name, "invalid-directive"];
/// Such a directive may have moved data or waited, which no race between iterations depends on.
const OF_DATA: [&str; 9] = [
    "crash",
    "device-pointer",
    "not-present",
    "outside-section",
    "queue-race",
    "stale-device-read",
    "stale-host-read",
    "uninitialised-device-read",
    "uninitialised-host-read",
];

pub fn after_unseen_directives<'a>(
    mut of_files: impl Iterator<Item = &'a Finding>,
    runs: &mut [RunReport],
) {
    if !of_files.any(|finding| UNSEEN.contains(&finding.rule.as_str())) {
        return;
    }
    for finding in runs.iter_mut().flat_map(|run| &mut run.findings) {
        if OF_DATA.contains(&finding.rule.as_str()) && finding.severity == Severity::Error {
            finding.severity = Severity::Warning;
            finding.message += " (which may follow from a directive that was not run)";
        }
    }
}

#[cfg(test)]
mod tests {
    use skerry_openacc_findings::rules_named_in_merging;

    use super::*;
    use crate::file::DEVICE_MEMORY_RULE;

    #[test]
    fn every_rule_that_is_known_only_by_its_name_exists() {
        let rules = crate::rules();
        let named = rules_named_in_merging().chain(UNSEEN).chain(OF_DATA);
        for name in named.chain([DEVICE_MEMORY_RULE]) {
            assert!(rules.iter().any(|rule| rule.name == name), "there is no rule {name}");
        }
    }
}
