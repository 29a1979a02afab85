//! The findings that say what was not checked.

use skerry_openacc_findings::{Finding, NOT_CHECKED, Phase, Place, Severity};

pub fn first_line(file: &str) -> Place {
    Place { file: file.to_owned(), line: 1 }
}

/// A file that was not read at all.
pub fn file(place: Place, name: &str, cause: &str) -> Finding {
    finding(Phase::Static, place, format!("`{name}` was not checked: {cause}"))
}

/// A run that could not be made.
pub fn not_run(place: Place, cause: &str) -> Finding {
    finding(Phase::Dynamic, place, format!("the program's run was not checked: {cause}"))
}

pub fn cut_short(place: Place, cause: &str) -> Finding {
    finding(Phase::Dynamic, place, format!("the rest of a run was not checked: {cause}"))
}

pub fn finding(phase: Phase, place: Place, message: String) -> Finding {
    Finding {
        rule: NOT_CHECKED.name.to_owned(),
        severity: Severity::Warning,
        phase,
        place,
        message,
        variable: None,
        notes: Vec::new(),
        help: None,
    }
}

pub fn with_help(finding: Finding, help: &str) -> Finding {
    Finding { help: Some(help.to_owned()), ..finding }
}
