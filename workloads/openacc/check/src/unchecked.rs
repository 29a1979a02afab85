//! The findings that say what was not checked.

use skerry_openacc_findings::{Finding, NOT_CHECKED, Phase, Place, Severity};

pub fn first_line(file: &str) -> Place {
    Place { file: file.to_owned(), line: 1 }
}

/// A file that was not read at all.
pub fn file(place: Place, name: &str, cause: &str) -> Finding {
    finding(Phase::Static, place, format!("`{}` was not checked: {cause}", short(name)))
}

/// A file that was read, but that no run can check.
pub fn not_instrumented(place: Place, name: &str, cause: &str) -> Finding {
    let what = "was not checked in a run, since its instrumented build failed";
    let help = "see that the directives name only what is declared; \
                if they do, this is a limit of the checker";
    with_help(finding(Phase::Dynamic, place, format!("`{}` {what}: {cause}", short(name))), help)
}

/// A message stays as it is when its place is named from another folder.
fn short(name: &str) -> &str {
    name.rsplit('/').find(|part| !part.is_empty()).unwrap_or(name)
}

/// A run that could not be made.
pub fn not_run(place: Place, cause: &str) -> Finding {
    finding(Phase::Dynamic, place, format!("the program's run was not checked: {cause}"))
}

pub fn cut_short(place: Place, cause: &str) -> Finding {
    finding(Phase::Dynamic, place, format!("the rest of a run was not checked: {cause}"))
}

fn finding(phase: Phase, place: Place, message: String) -> Finding {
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
